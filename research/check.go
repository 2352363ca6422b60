package research

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/evidence"
	"example.com/warrant/internal/lazy"
)

// minReportBytes is less than any report, and more than "Looks good [1]."
const minReportBytes = 120

var referencesTitle = lazy.Regexp(`(?i)^[#*_\s\d.]*(references?|bibliography|sources|works cited|citations|further reading)[*_:\s]*(\n|$)`)

// check passes the paragraphs that the shelf supports. Once the chance at
// repair is spent, they are kept if they are most of the text.
func (s shelf) check(topic string) warrant.Check {
	return warrant.Check{Name: "report", Judge: func(_ context.Context, _ *warrant.Run, draft warrant.Draft) (verdict warrant.Verdict, _ error) {
		kept, problems, lost := s.vet(topic, draft.Text)
		switch {
		case len(citations(kept)) == 0 && problems == nil:
			problems = []string{"It cites nothing. Put the number of the evidence after each claim, as in [1]."}
		case len(kept) < minReportBytes && problems == nil:
			problems = []string{"It is too short to be the report."}
		case len(citations(kept)) > 0 && len(kept) >= max(minReportBytes, lost):
			verdict.Draft = &warrant.Draft{Text: kept}
		}
		if problems != nil {
			verdict.Problem = "Your text did not pass the checks:\n- " + strings.Join(problems[:min(len(problems), 8)], "\n- ") +
				"\nGive the whole text again, with only what the evidence says."
		}
		return verdict, nil
	}}
}

// vet returns the text without the paragraphs that have a problem, which were
// lost bytes, and without any reference list, since code writes that.
func (s shelf) vet(topic, body string) (kept string, problems []string, lost int) {
	if inner, ok := strings.CutPrefix(body, "```markdown\n"); ok {
		body = strings.TrimSuffix(inner, "```")
	}
	known := s.addresses()
	var passed []string
	inReferences := false
	for _, block := range blocks(body) {
		if listed := referencesTitle().MatchString(block); listed || headingLevel(block) > 0 {
			inReferences = listed
		}
		if inReferences {
			continue
		}
		if problem := s.problem(topic, block, known); problem != "" {
			problems, lost = append(problems, problem), lost+len(block)
		} else {
			passed = append(passed, block)
		}
	}
	for i := len(passed) - 1; i >= 0; i-- { // headings with nothing left under them
		if level := headingLevel(passed[i]); level > 0 && (i == len(passed)-1 || headingLevel(passed[i+1]) > 0 && headingLevel(passed[i+1]) <= level) {
			passed = slices.Delete(passed, i, i+1)
		}
	}
	return strings.Join(passed, "\n\n"), problems, lost
}

// addresses are the links that tools returned.
func (s shelf) addresses() map[string]bool {
	known := map[string]bool{}
	for _, ref := range s {
		for _, passage := range ref.passages {
			for _, link := range append(address().FindAllString(passage.Text, -1), passage.URL) {
				known[bare(link)] = link != ""
			}
		}
	}
	return known
}

// problem holds a paragraph against the sources that it cites, or against all if it cites none.
func (s shelf) problem(topic, block string, known map[string]bool) string {
	addresses, embeds := links(block)
	for _, link := range addresses {
		if !known[link] {
			return fmt.Sprintf("No tool returned the link %.200s.", link)
		}
	}
	if embeds {
		return fmt.Sprintf("Use no images, HTML or link definitions, as in %.80q.", block)
	}
	cited := citations(block)
	for _, n := range cited {
		if n < 1 || n > len(s) {
			return fmt.Sprintf("There is no evidence [%d].", n)
		}
	}
	var passages []warrant.Source
	for i, ref := range s {
		if cited == nil || slices.Contains(cited, i+1) {
			passages = append(passages, ref.passages...)
		}
	}
	for _, claim := range evidence.Support(topic, replaceCitations(block, func([]int) string { return "" }), passages) {
		if claim.Problem != "" {
			return fmt.Sprintf("%.200q is not supported by what its paragraph cites: %s", claim.Text, claim.Problem)
		}
	}
	return ""
}
