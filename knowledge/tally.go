package knowledge

import (
	"slices"
	"strings"
)

// A tally is what one text has of a question.
type tally struct {
	counts    []float64 // by concept
	length    int
	matched   float64 // how many of its terms are the question's
	phrases   float64 // the weight of the question's pairs of words that it has side by side
	dense     float64 // the most weight within a few words
	figure    float64 // the same, around a figure in the unit that was asked for
	hasFigure bool
}

func (q *query) tally(terms string) tally {
	const window = 8
	t := tally{counts: make([]float64, len(q.concepts))}
	var recent [2][]form
	var pairs [][2]int
	seen, number, named, figure := make([]int, len(q.concepts)), -window, -window, -window
	for term := range strings.FieldsSeq(terms) {
		t.length++
		forms := q.forms[term]
		for _, f := range forms {
			if seen[f.concept] = t.length; f.fit >= 0.7 {
				t.counts[f.concept] += f.fit
			} else { // many near words do not add up to the word itself
				t.counts[f.concept] = max(t.counts[f.concept], f.fit)
			}
			for _, before := range recent {
				for _, g := range before {
					if pair := [2]int{min(f.concept, g.concept), max(f.concept, g.concept)}; q.pairs[pair] && !slices.Contains(pairs, pair) {
						pairs = append(pairs, pair)
						t.phrases += min(q.concepts[f.concept].weight, q.concepts[g.concept].weight)
					}
				}
			}
		}
		recent[0], recent[1] = recent[1], forms
		if q.units != nil {
			unit := strings.TrimLeft(term, "0123456789")
			if unit != term || numberWords()[term] {
				number = t.length
			}
			if q.units[unit] {
				named = t.length
			}
			if named == t.length && named-number <= 2 || number == t.length && number-named == 1 { // "5 days", or "Days: 5"
				figure, t.hasFigure = t.length, true
			}
		}
		if len(forms) == 0 && figure != t.length {
			continue
		}
		t.matched += float64(min(len(forms), 1))
		around := 0.0
		for i, at := range seen {
			if at > 0 && t.length-at < window {
				around += q.concepts[i].weight * min(t.counts[i], 1)
			}
		}
		if t.dense = max(t.dense, around); t.length-figure < window {
			t.figure = max(t.figure, around)
		}
	}
	return t
}
