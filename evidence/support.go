package evidence

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/warrant"
)

// MaxTextBytes is the size of the longest text that [Support] checks. A longer one fails whole.
const MaxTextBytes = 256 << 10

// A Claim is a sentence, table row, line of code or quotation that states something.
type Claim struct {
	// Text is the claim, and Start and End are its byte offsets in the whole text.
	Text       string
	Start, End int
	// Source supports the claim. It has its Quote, Heading and Page, and no Text.
	Source warrant.Source
	// Problem, if set, is why the claim has no support, and Source is empty.
	Problem string

	ties []tie // the best for each source, the best of all first
	// fresh are the words that neither the sources nor the question hold, out of weighed.
	fresh   []string
	weighed int
}

// Support finds the claims in text and ties each to the passage of sources that
// supports it, or says why none does. Text may also repeat what question says.
// Sentences that state nothing, such as greetings, are not among the claims.
func Support(question, text string, sources []warrant.Source) []Claim {
	if len(text) > MaxTextBytes {
		return []Claim{{Text: text, End: len(text), Problem: fmt.Sprintf("it has %d bytes, and the limit is %d", len(text), MaxTextBytes)}}
	}
	c := newCorpus(question, sources)
	english := isEnglish(text)
	var claims []Claim
	for _, region := range regions(text) {
		body := text[region.start:region.end]
		if strings.HasPrefix(strings.TrimSpace(body), ">") {
			if t, ok := c.verbatim(body); ok {
				claims = append(claims, Claim{Text: body, Start: region.start, End: region.end, ties: []tie{t}})
				continue
			}
		}
		if c.isAttribution(body) {
			continue
		}
		for _, s := range segment(body) {
			claim := Claim{Text: body[s.start:s.end], Start: region.start + s.start, End: region.start + s.end}
			if c.examine(&claim, s.form, english) {
				claims = append(claims, claim)
			}
		}
	}
	weigh(claims)
	missing := c.missingResult(text)
	for i := range claims {
		claim := &claims[i]
		if claim.Problem == "" && missing != "" && strings.ContainsAny(claim.Text, "0123456789") {
			claim.Problem = fmt.Sprintf("the result was %.200q", missing)
		}
		if claim.Problem == "" && len(claim.ties) > 0 {
			claim.Source = claim.ties[0].citation()
		}
	}
	return slices.DeleteFunc(claims, func(claim Claim) bool { return claim.Problem == "" && len(claim.ties) == 0 })
}

// regions splits text into blockquotes, the lines that introduce them, and the rest.
func regions(text string) (all []span) {
	at, previous := 0, ""
	for line := range strings.Lines(text) {
		kind := "prose"
		if strings.HasPrefix(strings.TrimLeft(line, " "), ">") {
			kind = "quote"
		} else if strings.HasPrefix(line, `From "`) {
			kind = "from"
		}
		if kind != previous {
			all = append(all, span{start: at})
		}
		at, previous = at+len(line), kind
		all[len(all)-1].end = at
	}
	return all
}

func (c *corpus) isAttribution(line string) bool {
	line = strings.TrimSpace(line)
	return slices.ContainsFunc(c.sources, func(s warrant.Source) bool {
		return line == `From "`+s.Title+`":` || line == fmt.Sprintf("From %q:", s.Title)
	})
}

// examine runs the tests that one sentence can fail by itself, and reports whether it states anything.
func (c *corpus) examine(claim *Claim, form form, english bool) bool {
	all := c.read(claim.Text, english)
	closest := c.closest(topics(all))
	claim.ties = tiesTo(closest, topics(all))
	if form == code {
		if !c.holdsCode(claim.Text) && !strings.HasPrefix(claim.Text, "# ") {
			claim.Problem = "this line of code is not in the sources in that exact form"
		}
		return true
	}
	for _, s := range c.services {
		if standsIn(s.source.Text, claim.Text) && strings.Contains(claim.Text, " ") {
			claim.ties = []tie{{source: s.source, end: len(s.source.Text), strength: len(all)}}
			return true
		}
	}
	rest, literals, problem := c.literalProblem(claim.Text)
	words := c.read(rest, english)
	if claim.Problem = problem; problem != "" {
		return true
	}
	if claim.Problem = c.figureProblem(words); claim.Problem != "" {
		return true
	}
	asks := strings.HasSuffix(strings.TrimRight(claim.Text, `*_")`), "?") || strings.HasSuffix(claim.Text, "？")
	if asks {
		return false
	}
	words, statuses, problem := c.statusProblem(words)
	if claim.Problem, claim.ties = problem, append(statuses, claim.ties...); problem != "" {
		return true
	}
	words = statements(words)
	anchors := len(literals) + len(statuses)
	for _, w := range words {
		if w.value != "" && len(c.stated[w.value]) > 0 {
			anchors++
		}
	}
	if claim.Problem = c.reversal(words, closest); claim.Problem != "" {
		return true
	}
	c.count(claim, words, english && form != heading)
	if claim.weighed += anchors; form == heading || strings.HasSuffix(strings.TrimRight(claim.Text, "*_"), ":") {
		// A heading or a lead-in names what follows, in words of its own.
		if anchors == 0 && len(claim.fresh) <= 3 {
			return claim.Problem != ""
		}
		claim.weighed += 2
	}
	if len(claim.ties) > 0 && claim.ties[0].source.Kind == kindTool {
		claim.weighed += 4 // data has few words, so prose about it must add some
	}
	return claim.Problem != "" || claim.weighed > 0 || len(topics(words)) >= 2 && len(claim.ties) > 0 && claim.ties[0].strength*3 >= len(topics(words))*2
}

func tiesTo(closest []*passage, terms map[string]bool) (ties []tie) {
	for _, p := range closest {
		t := p.tie
		t.strength = shared(terms, p.terms)
		if !slices.ContainsFunc(ties, func(u tie) bool { return u.source.ID == t.source.ID }) && (ties == nil || t.strength*2 >= ties[0].strength) {
			ties = append(ties, t)
		}
	}
	return ties
}

// statements drops the clauses that only greet, offer help, or say what the sources lack.
func statements(words []word) (kept []word) {
	aside := false
	for _, clause := range clauses(words) {
		aside = aside && !turns()[clause[0].folded] && !strings.ContainsAny(clause[0].before, ";:—") || isDisclaimer(clause)
		if !aside && !isCourtesy(clause) {
			kept = append(kept, clause...)
		}
	}
	return kept
}

func isDisclaimer(clause []word) bool {
	has := func(set map[string]bool) bool {
		return slices.ContainsFunc(clause, func(w word) bool { return set[w.folded] })
	}
	return has(aboutSources()) && has(telling()) && slices.ContainsFunc(clause, func(w word) bool { return w.negates })
}

func isCourtesy(clause []word) bool {
	return len(clause) <= 14 && slices.ContainsFunc(clause[:min(len(clause), 4)], func(w word) bool { return courtesies()[w.folded] })
}

// count weighs a sentence's words, and fails it for a name that the evidence lacks.
func (c *corpus) count(claim *Claim, words []word, capitalsAreNames bool) {
	seen := map[string]bool{}
	for i, w := range words {
		if w.weight < topical || seen[w.term] {
			continue
		}
		seen[w.term] = true
		claim.weighed++
		if c.known[w.term] || c.known[w.folded] || len(w.folded) >= 6 && c.known[prefix(w.folded, 6)] ||
			i > 0 && c.known[words[i-1].folded+w.folded] || i+1 < len(words) && c.known[w.folded+words[i+1].folded] {
			continue
		}
		claim.fresh = append(claim.fresh, w.raw)
		first, _ := utf8.DecodeRuneInString(w.raw)
		if capitalsAreNames && i > 0 && unicode.IsUpper(first) && !strings.ContainsAny(w.before, ":|.(") && !isTitle(words, i) && useNames {
			claim.Problem = fmt.Sprintf("the name %q is not in the sources", w.raw)
		}
	}
}

// isTitle reports whether a word is part of a label that opens its sentence, as in "Clear Your Cache: …".
func isTitle(words []word, at int) bool {
	for _, w := range words[at+1 : max(at+1, min(len(words), 7))] {
		if strings.Contains(w.before, ":") {
			return true
		}
	}
	return len(words) <= 7 && strings.ContainsAny(words[len(words)-1].after, ":")
}

var useNames = true
var pA, pB, pC, pD, pE = 0.5, 1.0, 0.25, 0.5, 99.0

// weigh fails the claims that add too much to the sources.
func weigh(claims []Claim) {
	excess := func(claim *Claim, share float64) float64 {
		return float64(len(claim.fresh)) - share*float64(claim.weighed)
	}
	var total float64
	suspect := false
	for i := range claims {
		claim := &claims[i]
		total += max(excess(claim, pC), 0)
		suspect = suspect || claim.Problem != "" || excess(claim, pA) >= pB
	}
	if !suspect && total < pE {
		return
	}
	for i := range claims {
		if claim := &claims[i]; claim.Problem == "" && len(claim.fresh) >= 2 && excess(claim, pC) >= pD {
			claim.Problem = "the sources say nothing of " + strings.Join(claim.fresh[:min(len(claim.fresh), 6)], ", ")
		}
	}
}
