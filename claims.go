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
	// deed matches "I tagged it" and "has been tagged", and captures the verb and the next word.
	deed = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:(?:i|we)(?:'ve| have)?|ha(?:s|ve) been) ` + adverbs + `(\pL+) ?(\pL*)`)
	})
	// notAsserted matches a clause that is a condition or a denial.
	notAsserted = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:if|once|when|after|until|unless|whether|nothing|no (?:\w+ )?(?:` + ticketNouns + `))\b(?: [^ ,;:]+){0,7}`)
	})
)

// withoutActionClaims removes the sentences in which a model says that it has
// acted, and returns the first. Only code may tell what happened to a task.
// The patterns know English only; the task's own report is always shown.
func (r *runner) withoutActionClaims(text string) (rest, claim string) {
	var writes [][]string // the words of each write's name
	for _, tool := range r.agent.writes() {
		writes = append(writes, strings.FieldsFunc(strings.ToLower(tool.Name), func(c rune) bool { return c == '_' || c == '-' || c == '.' }))
	}
	if len(writes) == 0 && len(r.agent.Checks) == 0 && len(r.run.AllTasks()) == 0 || r.agent.Output != nil {
		return text, ""
	}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		// Evidence checks hold a quotation to its source; without them, "> " would be a way round.
		quoting := strings.HasPrefix(line, ">") && len(r.agent.Checks) > 0
		for _, sentence := range sentences().FindAllString(line, -1) {
			if quoting || !claimsAction(sentence, writes) || r.reportsKnownFact(sentence) {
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
	}
	return strings.TrimSpace(kept.String()), claim
}

// reportsKnownFact reports whether a sentence is about something with an id that
// code has vouched for: in the report of an earlier turn's task or, if the model
// takes no credit, in a record that a read returned. A document is no record.
func (r *runner) reportsKnownFact(sentence string) bool {
	var known []string
	for _, turn := range r.run.Earlier {
		for paragraph := range strings.SplitSeq(turn.Answer, "\n\n") {
			if _, result, ok := strings.Cut(paragraph, reportDone); ok {
				known = append(known, result)
			}
		}
	}
	for _, step := range r.run.Steps {
		tool := r.agent.tool(step.Name)
		if tool != nil && tool.Read && tool.Agent == nil && !Mentions(sentence, "I") && !Mentions(sentence, "we") &&
			!slices.ContainsFunc(step.Result.Sources, func(s Source) bool { return s.Kind != "tool" }) {
			known = append(known, step.Result.Text)
		}
	}
	ids := slices.DeleteFunc(strings.Fields(sentence), func(word string) bool { return !strings.ContainsAny(word, "0123456789") })
	return len(ids) > 0 && slices.ContainsFunc(known, func(text string) bool {
		return !slices.ContainsFunc(ids, func(id string) bool { return !Mentions(text, id) })
	})
}

func claimsAction(sentence string, writes [][]string) bool {
	sentence = strings.NewReplacer("’", "'", "*", "", "`", "").Replace(strings.ToLower(sentence))
	if !mayClaim(sentence) {
		return false
	}
	sentence = notAsserted().ReplaceAllString(sentence, "")
	if ticketClaim().MatchString(sentence) {
		return true
	}
	for _, match := range deed().FindAllStringSubmatch(sentence, -1) {
		for _, name := range writes {
			for _, verb := range name {
				// One also opens a guide and runs a search, so these need the tool's object.
				object := func(word string) bool { return word != verb && Mentions(sentence, word) }
				if isPastOf(match[1], verb) && (verb != "open" && verb != "run" || match[2] == "it" || match[2] == "one" || slices.ContainsFunc(name, object)) {
					return true
				}
			}
		}
	}
	return false
}

// mayClaim spares most sentences the patterns.
func mayClaim(sentence string) bool {
	return slices.ContainsFunc([]string{"i ", "i'", "we ", "we'", "been", "ticket", "incident", "request", "case"},
		func(word string) bool { return strings.Contains(sentence, word) })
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
