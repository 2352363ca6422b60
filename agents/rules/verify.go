package rules

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/warrant"
	"example.com/warrant/evidence"
	"example.com/warrant/internal/secret"
	"example.com/warrant/team"
)

var wideLoss = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:every(?:one|body)|no ?(?:one|body)|(?:all|none) of us|(?:whole|entire|our) (?:\w+ )?(?:team|site|office|floor|department|building|company|school)` +
		`|(?:all|many|several|\d\d+) (?:\w+ )?(?:users|staff|people|colleagues|employees|students)|security|breach|phishing|ransomware|malware|stolen|hacked|compromised)\b`)
})

// verify gives an opinion on a [team.Case].
func (t turn) verify() *warrant.Reply {
	var c team.Case
	if !strings.Contains(t.Setup.Instructions, `"agree"`) || json.Unmarshal([]byte(t.Question), &c) != nil {
		return nil
	}
	c.Evidence = append(c.Evidence, t.Evidence()...)
	reasons := objections(c)
	opinion, _ := json.Marshal(team.Opinion{Agree: reasons == nil, Reason: strings.Join(reasons, " ")})
	return &warrant.Reply{Message: warrant.Message{Text: string(opinion)}}
}

func objections(c team.Case) (reasons []string) {
	told := c.Question // the priority rests on the asker's words, not on the model's
	for _, turn := range c.Earlier {
		told += "\n" + turn.Question
	}
	if c.Tool == "" {
		for _, claim := range evidence.Support(told, c.Answer, c.Evidence) {
			if claim.Problem != "" && len(c.Evidence) > 0 {
				return []string{"The guides do not support “" + claim.Text + "”."}
			}
		}
		return nil
	}
	var ticket struct{ Title, Description, Priority string }
	if c.Tool != ticketTool || json.Unmarshal(c.Arguments, &ticket) != nil {
		return nil
	}
	if slices.ContainsFunc(c.Evidence, func(s warrant.Source) bool {
		return s.Kind == "status" && strings.Contains(s.Text, " has an outage") &&
			(warrant.Mentions(told+"\n"+ticket.Title+"\n"+ticket.Description, strings.TrimPrefix(s.ID, "status:")))
	}) {
		reasons = append(reasons, "This is a known outage, which needs no ticket: give the status and the workaround.")
	}
	if text := ticket.Title + "\n" + ticket.Description; secret.Mask(text) != text {
		reasons = append(reasons, "A ticket must hold no password, code or key.")
	}
	if ticket.Priority == "high" && !wideLoss().MatchString(told) {
		reasons = append(reasons, "High priority is only for a whole team or site that cannot work, or a security incident.")
	}
	return reasons
}
