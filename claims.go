package warrant

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	actionVerbs = `opened|created|filed|raised|submitted|logged|drafted|escalated|sent|made|placed|put in|entered|registered|forwarded`
	ticketNouns = `tickets?|incidents?|support (?:request|case)s?|service requests?`
	adverbs     = `(?:(?:just|now|also|already|successfully|therefore|gone ahead and|went ahead and) )*`
)

var (
	sentences = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s).+?(?:[.!?]+(?:\s+|$)|\n+|$)`) })
	// ticketClaim matches the usual ways to say that a ticket exists.
	ticketClaim = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:i|we)(?:'ve| have)? ` + adverbs + `(?:(?:` + actionVerbs + `)\b.{0,40}\b(?:` + ticketNouns + `)\b|escalated\b)` +
			`|\b(?:` + ticketNouns + `)\b.{0,40}\b(?:has been|have been|was|were|is now) ` + adverbs + `(?:` + actionVerbs + `|approved|open)\b` +
			`|^\W*(?:done\W+)?(?:(?:` + actionVerbs + `) (?:an? |the |your )?(?:\w+ )?(?:` + ticketNouns + `)\b|(?:` + ticketNouns + `) (?:\S*\d\S* )?(?:` + actionVerbs + `)\b)` +
			`|\byour (?:` + ticketNouns + `) (?:number |id )?is \S*\d`)
	})
	// deed matches "I tagged" and "has been tagged", and captures the verb.
	deed = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:(?:i|we)(?:'ve| have)?|ha(?:s|ve) been) ` + adverbs + `(\pL+)`)
	})
	// hedge matches a sentence that is a condition, a denial or a quotation.
	hedge = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*>|^\W*(?:if|once|when|after|until|unless|no|nothing)\b[^,;]*(?:,[^,;]*\byou[^,;]*)?$|\b(?:if|once|when|after|until|whether|no) (?:\S+ ){0,2}(?:` + ticketNouns + `)\b`)
	})
)

// withoutActionClaims removes the sentences in which a model says that it has
// acted, and returns the first. Only code may tell what happened to a task.
// The patterns know English only; the task's own report is always shown.
func (r *runner) withoutActionClaims(text string) (rest, claim string) {
	var verbs []string
	for _, tool := range r.agent.Tools {
		if !tool.Read {
			verbs = append(verbs, strings.FieldsFunc(strings.ToLower(tool.Name), func(c rune) bool { return c == '_' || c == '-' || c == '.' })...)
		}
	}
	if len(verbs) == 0 && len(r.agent.Checks) == 0 || r.agent.Output != nil {
		return text, ""
	}
	plain := strings.NewReplacer("’", "'", "*", "", "`", "")
	var kept strings.Builder
	for _, sentence := range sentences().FindAllString(text, -1) {
		words := plain.Replace(strings.ToLower(strings.TrimSpace(sentence)))
		claims := ticketClaim().MatchString(words) || slices.ContainsFunc(deed().FindAllStringSubmatch(words, -1), func(m []string) bool {
			return slices.ContainsFunc(verbs, func(verb string) bool { return isPastOf(m[1], verb) })
		})
		if !claims || hedge().MatchString(words) {
			kept.WriteString(sentence)
			continue
		}
		if claim == "" {
			claim = strings.TrimSpace(sentence)
		}
		if strings.HasSuffix(sentence, "\n") {
			kept.WriteString("\n")
		}
	}
	return strings.TrimSpace(kept.String()), claim
}

func isPastOf(word, verb string) bool {
	irregular := map[string]string{
		"send": "sent", "write": "wrote written", "make": "made", "buy": "bought", "pay": "paid", "run": "ran",
		"set": "set", "reset": "reset", "put": "put", "shut": "shut",
	}
	last := verb[len(verb)-1:]
	return slices.Contains(strings.Fields(irregular[verb]), word) ||
		word == verb+"ed" || word == verb+"d" || word == verb+last+"ed" || last == "y" && word == verb[:len(verb)-1]+"ied"
}
