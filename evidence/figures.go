package evidence

import (
	"fmt"
	"slices"
	"strings"
)

// A figure must stand in the sources for the same thing. These are scores of [corpus.fit].
const (
	leastFit = 4
	// A rival that fits this well, and by this much better, is the figure that was meant.
	rivalFit, rivalMargin = 10, 4
	sectionBonus          = 12
)

// figureProblem checks that each figure of a sentence stands in the evidence, for the same thing.
func (c *corpus) figureProblem(s *sentence) string {
	for _, f := range figures(s.words) {
		if isLabel(s.words, f.at) || f.vague && f.unit == nil {
			continue
		}
		name := s.words[f.at].raw
		if next := wordAt(s.words, f.at+1); next.unit != nil && next.unit == f.unit {
			name += " " + next.raw
		} else if f.unit != nil {
			name += " (" + f.unit.name + ")"
		}
		context := contextOf(s.words, f.at)
		for _, w := range firstOf(s.inLiterals) {
			if w.weight == topical {
				context[w.term] = max(context[w.term], 1)
			}
		}
		fit, placed, asked := -1, 0, false // placed is fit with the section bonus
		for _, g := range slices.Concat(firstOf(c.stated[f.value]), firstOf(c.stated[f.duration()])) {
			switch {
			case !c.agree(s, f, g):
			case g.passage == c.asked:
				fit, asked = max(fit, 0), true
			default:
				score := max(c.fit(s, f, context, g), 0)
				fit, placed = max(fit, score), max(placed, score+c.section(s, g.passage))
				if g.passage.source != nil {
					s.counted = g.passage
				}
			}
		}
		loose := f.vague || f.spelt && f.unit == nil // "two ways", "once a day"
		if fit < 0 && !loose {
			return fmt.Sprintf("the figure %s is not in the sources", name)
		}
		if fit >= 0 {
			s.anchors++
		}
		if s.translated || asked && anyOf(s.words[max(f.at-4, 0):f.at], addressing()) {
			continue
		}
		if rival := c.rival(s, f, context, placed, asked); rival != nil {
			return fmt.Sprintf("the source gives another figure than %s: %.200q", name, collapse(rival.text()))
		}
		if fit < leastFit && f.unit == nil && !loose && !asked && len(context) >= 3 && !c.hasKind(kindTool) {
			return fmt.Sprintf("the sources give the figure %s for something else", name)
		}
	}
	for i, w := range s.words {
		if w.unit != nil && w.unit.seconds > 0 && w.folded == w.unit.name && someWords()[wordAt(s.words, i-1).folded] && !s.translated && c.places[w.term] == nil {
			return fmt.Sprintf("the sources give no time in %s", w.raw)
		}
	}
	return ""
}

// agree reports whether two figures of one value can count the same thing.
func (c *corpus) agree(s *sentence, f, g figure) bool {
	switch {
	case f.unit != nil && g.unit != nil:
		return f.unit == g.unit && f.value == g.value || f.duration() != "" && f.duration() == g.duration() || f.unit == g.unit && f.duration() == ""
	case s.translated || g.passage.source != nil && g.passage.source.Kind == kindTool:
		return true
	case f.unit != nil:
		return c.impliesUnit(g, f.unit)
	case g.unit != nil:
		return f.noun == "" && f.label == "" || g.unit.isMonth() && len(f.value) == 4 || s.terms[g.unit.name] || g.unit.dimension == "heat"
	}
	return true
}

// impliesUnit reports whether a number that has no unit beside it may be in this one.
func (c *corpus) impliesUnit(g figure, u *unit) bool {
	p, next := g.passage, wordAt(g.passage.words, g.at+1)
	switch {
	case u.isMonth():
		return c.around(p, u.name) && (len(g.value) == 4 || g.label == "" && g.noun == "")
	case u.dimension == "heat", next.before == "" && len(next.folded) == 1 && strings.EqualFold(next.folded, u.name[:1]): // "80 degrees", "10G"
		return true
	case p.form == row || p.form == code:
		return c.around(p, u.name)
	}
	return next.term == "" && c.in(p, u.name) || // "The size in GB is 10."
		slices.ContainsFunc(p.words[max(g.at-4, 0):min(g.at+6, len(p.words))], func(w word) bool { return w.unit == u })
}

// rival finds a passage that gives another figure for what f is said of.
func (c *corpus) rival(s *sentence, f figure, context map[string]int, fit int, asked bool) (found *passage) {
	best := fit + rivalMargin - 1
	for _, kind := range f.kinds() {
		for _, g := range firstOf(c.rivals[kind]) {
			// The user's own figure may stand beside the source's: "25 GB is over the limit of 10".
			if g.value == f.value && g.unit == f.unit || g.passage.source == nil || g.vague && !f.spelt || f.vague && !g.vague && fit > 0 || asked && s.answer.values[g.value] {
				continue
			}
			score, least := c.fit(s, f, context, g), rivalFit
			if kind == anyNumber && g.passage.form != row {
				score -= rivalMargin
			} else if fit == 0 {
				least -= rivalMargin
			}
			total := score + c.section(s, g.passage)
			// Code is mostly a worked example, and a figure that the sentence also gives has its own place in it.
			if g.passage.form == code && kind != anyNumber || s.terms[g.value] {
				total -= rivalMargin
			}
			if total > best && score >= least {
				best, found = total, g.passage
			}
		}
	}
	return found
}

// section favours a passage under a heading that the question names. Sections often differ in nothing else.
func (c *corpus) section(s *sentence, p *passage) int {
	for term := range s.answer.about {
		if c.under(p, term) {
			return sectionBonus
		}
	}
	return 0
}

// contextOf gives the terms around a word: 2 for those of its clause, and 1 for the others.
func contextOf(words []word, at int) map[string]int {
	context := map[string]int{}
	for _, step := range []int{-1, 1} {
		worth := 2
		for i := at + step; i >= max(at-14, 0) && i < min(at+10, len(words)); i += step {
			if words[max(i, i-step)].opensClause() {
				worth = 1
			}
			if w := words[i]; w.weight > filler && w.unit == nil && w.value == "" {
				context[w.term] = max(context[w.term], worth)
			}
		}
	}
	return context
}

// fit scores how well the words around g in its source match those around f in a sentence.
func (c *corpus) fit(s *sentence, f figure, context map[string]int, g figure) (score int) {
	p := g.passage
	if f.unit != nil && f.unit == g.unit {
		score += 2
	} else if f.noun != "" && len(g.noun) > 2 && !slices.ContainsFunc(s.words[f.at:min(f.at+5, len(s.words))], func(w word) bool { return w.term == g.noun }) {
		score -= 4
	}
	for _, step := range []int{-1, 1} {
		for n := step; n*step <= 3; n += step {
			if w := wordAt(s.words, f.at+n); w.term == "" || w.term != wordAt(p.words, g.at+n).term {
				break
			}
			score += 2
		}
	}
	near := p.words[max(g.at-8, 0):min(g.at+6, len(p.words))]
	for term, worth := range context {
		switch {
		case !c.around(p, term):
		case p.form == row && (c.in(p, term) || headsColumn(g, term)):
			score += 4 * worth
		case slices.ContainsFunc(near, func(w word) bool { return w.term == term }):
			score += 2 * worth
		default:
			score += worth
		}
	}
	return score
}

// headsColumn reports whether a term stands in the header of a figure's table column.
func headsColumn(g figure, term string) bool {
	if g.passage.lead == nil || g.passage.lead.form != row {
		return false
	}
	column := 0
	for _, w := range firstOf(g.passage.words[:g.at+1]) {
		column += strings.Count(w.before, "|")
	}
	for _, w := range firstOf(g.passage.lead.words) {
		if column -= strings.Count(w.before, "|"); column == 0 && w.term == term {
			return true
		}
	}
	return false
}

// isLabel reports whether a number only points at something: "step 3", "sources 1 and 2", "[4]".
func isLabel(words []word, at int) bool {
	w, next := words[at], wordAt(words, at+1)
	switch {
	case len(w.value) > 2 || w.value == "" || next.unit != nil && next.adjoins():
		return false
	case strings.HasSuffix(w.before, "["), strings.HasSuffix(w.before, "(") && strings.HasPrefix(next.before+w.after, ")"), labels()[next.folded]:
		return true
	}
	for _, w := range slices.Backward(words[max(at-6, 0):at]) {
		if w.value == "" && w.folded != "and" && w.folded != "or" {
			return labels()[w.folded]
		}
	}
	return false
}

// missingResult names a calculator's last result if an answer gives none that was computed.
func (c *corpus) missingResult(given map[string]bool) (missing string) {
	for _, source := range c.sources {
		_, result, ok := strings.Cut(source.Text, " = ")
		if source.Kind != kindTool || !ok || strings.Contains(result, " ") {
			continue
		}
		if computed := figures(c.read(result, true)); len(computed) == 1 {
			if slices.ContainsFunc(computed[0].readings(true), func(value string) bool { return given[value] }) {
				return ""
			}
			missing = source.Text
		}
	}
	return missing
}
