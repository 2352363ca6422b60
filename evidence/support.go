package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	wording
}

func (c Claim) failed() bool { return c.Problem != "" }

// An answer is what the checks of one sentence need to know of the whole text.
type answer struct {
	text    string
	english bool
	// values are its figures, and about the names in the question that tell sections apart.
	values, about map[string]bool
}

// A sentence is a claim under examination, without its literals.
type sentence struct {
	answer *answer
	form   form
	// step marks a numbered step.
	step  bool
	words []word
	terms map[string]bool
	// inLiterals are the words that its literals are made of.
	inLiterals []word
	// closest are the passages most like it.
	closest []*passage
	// anchors counts its literals, figures and statuses that were found in the sources.
	anchors int
	// counted is a passage that has one of its figures.
	counted *passage
	// translated says that no source is in its language, so that words cannot be compared.
	english, translated bool
}

// Support finds the claims in text and ties each to the passage of sources that
// supports it, or says why none does. Text may repeat the names and figures of
// question, but question supports nothing. Sentences that state nothing, such
// as greetings, are not among the claims.
func Support(question, text string, sources []warrant.Source) []Claim {
	if len(text) > MaxTextBytes {
		return []Claim{{Text: text, End: len(text), Problem: fmt.Sprintf("it has %d bytes, and the limit is %d", len(text), MaxTextBytes)}}
	}
	c := newCorpus(question, sources)
	whole := c.answerOf(text)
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
			c.examine(&claim, &sentence{answer: whole, form: s.form, step: !notDigit(rune(byteAt(body, s.start-3)))})
			claims = append(claims, claim)
		}
	}
	weigh(claims)
	missing := c.missingResult(whole.values)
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

func (c *corpus) answerOf(text string) *answer {
	a := &answer{text: text, values: map[string]bool{}, about: map[string]bool{}}
	signs := englishness(text)
	a.english = signs > 1 || signs >= 0 && (c.english || !c.foreign)
	for _, f := range figures(c.read(text, a.english)) {
		a.values[f.value] = true
	}
	for _, w := range firstOf(c.asked.words) {
		var heads, titles bool
		for _, at := range c.placesOf(w.term) {
			p := c.passages[at]
			heads, titles = heads || p.level > 1, titles || p.level == 1 || p.source == nil && p != c.asked
		}
		// A word of the question that heads a section, and that the source writes with a capital.
		if w.weight == topical && heads && !titles && !strings.Contains(c.text[:len(c.text)-len(c.question)], " "+w.folded+" ") && w.raw != strings.ToUpper(w.raw) {
			a.about[w.term] = true
		}
	}
	return a
}

func (c *corpus) hasKind(kind string) bool {
	return slices.ContainsFunc(c.sources, func(s warrant.Source) bool { return s.Kind == kind })
}

// examine runs the tests that one sentence can fail by itself. One that states nothing is left with no ties.
func (c *corpus) examine(claim *Claim, s *sentence) {
	text := claim.Text
	signs := englishness(text)
	s.english = signs > 1 || signs >= -1 && s.answer.english
	s.translated = s.english && !c.english && c.foreign || !s.english && !c.foreign
	all := topics(c.read(text, s.english != s.translated)) // in the language of the sources
	s.closest = c.closest(all)
	claim.ties = c.tiesTo(s.closest, all)
	if slices.ContainsFunc(s.closest, func(p *passage) bool { return p.form != heading && p.text() == text }) {
		return
	}
	if s.form == code {
		line, comment, _ := strings.Cut(" "+text, " # ")
		if !c.holdsLine(line) {
			claim.Problem = "this line of code is not in the sources in that exact form"
		}
		if claim.Problem != "" || comment == "" {
			return
		}
		text, s.form = comment, heading
	}
	rest, literals, missing := c.literals(text)
	if len(missing) > 0 {
		claim.Problem = notExact(missing[0])
		return
	}
	s.words, s.anchors = c.read(rest, s.english), len(literals)
	s.terms, s.inLiterals = topics(s.words), c.read(strings.Join(literals, " "), !c.foreign)
	if claim.Problem = cmp.Or(c.figureProblem(s), c.mixUp(s, literals)); claim.Problem != "" {
		return
	}
	if claim.ties == nil && s.counted != nil {
		claim.ties = []tie{s.counted.tie}
	}
	end := strings.TrimRight(text, `*_")`)
	asks := strings.HasSuffix(end, "?") || strings.HasSuffix(end, "？")
	if !asks {
		var statuses []tie
		if statuses, claim.Problem = c.statusProblem(s); claim.Problem != "" {
			return
		}
		claim.ties = append(statuses, claim.ties...)
		s.words = c.statements(s.words)
		claim.Problem = c.reversal(s)
	}
	// A question, a heading or a lead-in names what follows, in words of its own.
	leads := asks || s.form == heading || strings.HasSuffix(end, ":")
	if claim.Problem = cmp.Or(claim.Problem, c.nameProblem(s), c.actionProblem(s)); claim.Problem != "" {
		return
	}
	if claim.wording, claim.Problem = c.wordingOf(s, leads); claim.Problem == "" && !claim.states {
		claim.ties = nil
	}
}

func (c *corpus) tiesTo(closest []*passage, terms map[string]bool) (ties []tie) {
	for _, p := range closest {
		t := p.tie
		t.strength = overlap(p, terms, c.in)
		if !slices.ContainsFunc(ties, func(u tie) bool { return u.source.ID == t.source.ID }) && (ties == nil || t.strength*2 >= ties[0].strength) {
			ties = append(ties, t)
		}
	}
	return ties
}
