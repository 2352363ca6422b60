package rules

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/warrant"
)

const (
	ticketTool  = "draft_ticket"
	titleLength = 80
)

var (
	ticketRequest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:\b(?:please|(?:can|could|would|will) you|i(?:'d| would) like(?: you)? to|i (?:want|need)(?: you)? to|so|and),? )*` +
			`\b(?:(?:open|create|file|raise|submit|log|draft|make|(?:i )?(?:need|want)|i(?:'d| would) like|can i (?:get|have)) (?:me )?(?:an? |the )(?:[\w-]+ ){0,3}ticket` +
			`|(?:open|create|raise) ticket|ticket,? please)\b` +
			`(?: for me)?(?:,? please)?(?: (?:for|about|because|that|saying)\b)?`)
	})
	// notARequest matches the start of a sentence that refuses a ticket, or asks how tickets work.
	notARequest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:(?:don['’]?t|do not|never|not|no need to|without|can['’]?t|cannot|unable to)\s+(?:\w+ ){0,2}|(?:how|when|where|why|should|do i)\b[^.!?,;]*)$`)
	})
)

// ticket drafts a ticket when the user asks for one.
func (t turn) ticket() *warrant.Reply {
	if t.tool(ticketTool) == nil || !warrant.Mentions(t.Question, "ticket") {
		return nil
	}
	at := ticketRequest().FindStringIndex(t.Question)
	if at == nil || notARequest().MatchString(t.Question[:at[0]]) {
		return nil
	}
	for _, step := range slices.Backward(t.Steps) {
		if step.Name == ticketTool {
			return asking("I could not draft the ticket: " + step.Error + step.Result.Text)
		}
	}
	subject, description := tidy(t.Question[:at[0]]+" "+t.Question[at[1]:]), t.Question
	// "That did not help, open a ticket" is about the question before.
	if len(t.Earlier) > 0 && (subject == "" || len(strings.Fields(subject)) <= 8 && mentionsAny(subject, "that", "it", "this", "still", "help", "yes")) {
		before := t.Earlier[len(t.Earlier)-1].Question
		subject, description = tidy(before), before+"\n\n"+description
	}
	if title := []rune(subject); len(title) > titleLength {
		subject = strings.TrimSpace(string(title[:titleLength-1])) + "…"
	}
	if subject == "" {
		subject = "Help requested"
	}
	// The approver, not a keyword, raises the priority.
	return calling(newCall(ticketTool, map[string]string{"title": subject, "description": description, "priority": "normal"}))
}

func tidy(text string) string {
	return strings.Trim(strings.Join(strings.Fields(text), " "), " .,:;!?-")
}
