package evidence

import (
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

// A stance is what a clause is about, and what it denies.
type stance struct {
	terms map[string]bool
	// denied are the first terms after its negation. Another clause contradicts it by having them all.
	denied []string
	// sides has a bit for each pair of opposites: set in the first or the second, as it uses them.
	sides [2]uint64
	// from and to are the terms of "from UDP to TCP".
	from, to string
	negative bool
	// supposed marks a condition, which asserts nothing.
	supposed bool
	// lacking marks "without the VPN", which does not forbid the VPN.
	lacking bool
}

func stancesOf(words []word) (all []stance) {
	for i, clause := range clauses(words) {
		s := stanceOf(clause)
		// "If it rains and is cold" is one condition.
		s.supposed = s.supposed || i > 0 && all[i-1].supposed && clause[0].folded == "and" && clause[0].before == " "
		all = append(all, s)
	}
	return all
}

func stanceOf(clause []word) stance {
	s := stance{terms: topics(clause), supposed: anyOf(clause[:min(len(clause), 2)], conditions()), lacking: clause[0].folded == "without"}
	denying := false
	for i, w := range clause {
		previous, next := wordAt(clause, i-1), wordAt(clause, i+1)
		term := w.term
		if side, ok := sideAt(clause, i); ok {
			term = "±" + strconv.Itoa(side/2)
			s.sides[side%2] |= 1 << (side / 2)
			delete(s.terms, w.term)
			s.terms[term] = true
		}
		if previous.folded == "from" && next.folded == "to" {
			s.from, s.to = w.term, wordAt(clause, i+2).term
		}
		switch first, _ := utf8.DecodeRuneInString(w.raw); {
		case w.negates && !notDenials()[next.folded], previous.folded == "rather" && w.folded == "than", previous.folded == "instead" && w.folded == "of":
			delete(s.terms, w.term)
			denying = !s.negative
			if s.negative = true; denying && previous.weight > grammar && (next.term == "" || isDense(first)) {
				s.denied = []string{previous.term} // the verb came first
			}
		case denying && pronouns()[w.folded] && previous.folded == "without":
			denying = false
		case denying && (term != w.term || w.weight > grammar):
			// "not use" says little until its object has come.
			s.denied, denying = append(s.denied, term), term == w.term && w.weight < topical && len(s.denied) == 0
		}
	}
	return s
}

// sideAt finds a word that has an opposite. "On" and "off" are such only as a state.
func sideAt(clause []word, at int) (side int, ok bool) {
	w, next := clause[at], wordAt(clause, at+1)
	if (w.folded == "on" || w.folded == "off") && (next.term == "" || next.folded == "again") && anyOf(clause[:at], switching()) {
		return opposites()["turn "+w.folded], true
	}
	if next.weight == grammar || w.weight == grammar {
		if side, ok = opposites()[w.folded+" "+next.folded]; ok {
			return side, true
		}
	}
	side, ok = opposites()[w.folded]
	return side, ok
}

var switching = set(`is are be turn turned switch switched stays`)

// opposes reports whether two clauses about the same thing disagree.
func (s stance) opposes(t stance) bool {
	swapped := s.from != s.to && s.from == t.to && s.to == t.from
	swapped = swapped || (s.sides[0]^s.sides[1])&(t.sides[0]^t.sides[1])&(s.sides[0]^t.sides[0]) != 0
	if s.negative == t.negative || swapped {
		return swapped && s.negative == t.negative
	}
	if t.negative {
		s, t = t, s
	}
	return len(s.denied) > 0 && !slices.ContainsFunc(s.denied, func(term string) bool { return !t.terms[term] })
}

// reversal checks each clause of a sentence against the clause of the sources that is most like it.
func (c *corpus) reversal(s *sentence) string {
	if s.translated {
		return ""
	}
	stances := stancesOf(s.words)
	// "If you do not, you will not" agrees with "you will".
	mirrored := slices.ContainsFunc(stances, func(own stance) bool { return own.supposed && own.negative })
	for _, own := range firstOf(stances) {
		// "A has it, while B does not."
		contrasts := len(own.denied) > 0 && anyOf(s.words, contrasting()) && slices.ContainsFunc(stances, own.opposes)
		if own.supposed || own.negative && mirrored || contrasts {
			continue
		}
		var against *passage
		var bestFor, bestAgainst int
		for _, p := range s.closest {
			if text := p.text(); text[len(text)-1] == '?' {
				continue
			}
			whole := overlap(p, s.terms, c.in)
			for _, theirs := range p.clauses() {
				common := shared(own.terms, theirs.terms)
				likeness := 4*common + whole
				switch {
				case !own.opposes(theirs):
					if own.negative == theirs.negative || !own.negative && common >= len(own.terms) {
						bestFor = max(bestFor, likeness)
					}
				case theirs.supposed || theirs.lacking || likeness <= bestAgainst:
				case common*3 < len(own.terms)*2 && (p.source.Kind != kindTool || whole < len(own.terms)): // data is not in clauses
				// "Do not accept it unless" agrees with "accept it only if".
				case own.negative != theirs.negative && anyOf(s.words, exceptions()) == own.negative && anyOf(p.words, exceptions()) == theirs.negative:
				case own.negative && !theirs.negative && c.narrows(own):
				case theirs.negative && !own.negative && (own.terms["prevent"] || deniedIn(stances, theirs.denied[0])):
				case common >= 2 && common*3 >= len(theirs.terms) || common >= 4 || common == 1 && len(theirs.terms) <= 2 && whole >= 2 && !own.lacking:
					against, bestAgainst = p, likeness
				}
			}
		}
		if bestAgainst > bestFor {
			return fmt.Sprintf("the source says the opposite: %.200q", collapse(against.text()))
		}
	}
	return ""
}

var (
	exceptions  = set(`unless until except`)
	contrasting = set(`while whereas but`)
	pronouns    = set(`it him her them you me us`)
)

// narrows reports whether a denial is about a case that the user raised and no source does: "not open on Saturday".
func (c *corpus) narrows(own stance) bool {
	return slices.ContainsFunc(firstOf(c.asked.words), func(w word) bool { return w.weight == topical && own.terms[w.term] && !c.inSources(w.term) })
}

func deniedIn(stances []stance, term string) bool {
	return slices.ContainsFunc(stances, func(s stance) bool { return !s.supposed && slices.Contains(s.denied, term) })
}

func (p *passage) clauses() []stance {
	if p.stances == nil {
		p.stances = firstOf(stancesOf(p.words))
	}
	return p.stances
}
