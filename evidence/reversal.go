package evidence

import (
	"fmt"
	"slices"
)

// A stance is what a clause is about, and which parts of that it denies.
type stance struct {
	terms  map[string]bool
	denied []string
	// sides holds, for each pair of opposites that it uses, which of the two.
	sides    map[int]int
	negative bool
	// supposed marks a condition, which asserts nothing.
	supposed bool
}

func stanceOf(clause []word) stance {
	s := stance{terms: topics(clause), sides: map[int]int{}, supposed: conditions()[clause[0].folded]}
	reach := 0
	for i, w := range clause {
		var next string
		if i+1 < len(clause) {
			next = clause[i+1].folded
		}
		side, opposed := opposites()[w.folded+" "+next]
		if !opposed {
			side, opposed = opposites()[w.folded]
		}
		if opposed {
			s.sides[side/2] |= 1 << (side % 2)
			s.terms[fmt.Sprint("±", side/2)] = true
			delete(s.terms, w.term)
		}
		switch {
		case w.negates && !notDenials()[next]:
			s.negative, reach = true, 2
			delete(s.terms, w.term)
			if i > 0 && (foreignNegations()[w.folded] && !negations()[w.folded] || isDense([]rune(w.raw)[0]) || next == "") {
				s.denied = append(s.denied, clause[i-1].term, clause[max(i-2, 0)].term) // the verb may come first
			}
		case reach > 0 && opposed:
			s.denied, reach = append(s.denied, fmt.Sprint("±", side/2)), 0
		case reach > 0 && w.weight > grammar:
			s.denied, reach = append(s.denied, w.term), reach-1
		}
	}
	return s
}

// opposes reports whether two clauses about the same thing disagree.
func (s stance) opposes(t stance) bool {
	swapped := false
	for pair, side := range s.sides {
		swapped = swapped || side^t.sides[pair] == 3 && side != 3 && side != 0
	}
	if s.negative == t.negative || swapped {
		return swapped && s.negative == t.negative
	}
	if t.negative {
		s, t = t, s
	}
	return slices.ContainsFunc(s.denied, func(term string) bool { return t.terms[term] })
}

// reversal checks each clause of a sentence against the clause of the sources that is most like it.
func (c *corpus) reversal(words []word, closest []*passage) string {
	type statement struct {
		stance
		passage *passage
	}
	var statements []statement
	for _, p := range closest {
		if text := p.text(); text[len(text)-1] == '?' {
			continue
		}
		for _, clause := range p.clauses() {
			statements = append(statements, statement{clause, p})
		}
	}
	whole := topics(words)
	for _, clause := range clauses(words) {
		s := stanceOf(clause)
		if s.supposed {
			continue
		}
		var against *passage
		var bestFor, bestAgainst int
		for _, t := range statements {
			common := shared(s.terms, t.terms)
			likeness := 4*common + shared(whole, t.passage.terms)
			alike := common*3 >= len(s.terms)*2 && (common >= 2 && common*3 >= len(t.terms) || common >= 3 || common == 1 && len(t.terms) <= 2 && shared(whole, t.passage.terms) >= 2)
			switch {
			case !s.opposes(t.stance):
				if s.negative == t.negative || !s.negative && len(t.denied) > 0 && common >= len(s.terms) {
					bestFor = max(bestFor, likeness)
				}
			case alike && !t.supposed && likeness > bestAgainst:
				against, bestAgainst = t.passage, likeness
			}
		}
		if bestAgainst > bestFor {
			return fmt.Sprintf("the source says the opposite: %.200q", against.text())
		}
	}
	return ""
}

func (p *passage) clauses() []stance {
	if p.stances == nil {
		for _, clause := range clauses(p.words) {
			p.stances = append(p.stances, stanceOf(clause))
		}
	}
	return p.stances
}
