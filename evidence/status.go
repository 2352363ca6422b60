package evidence

import (
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
)

// A state is a set of the conditions that a service may be in.
type state int

const (
	up state = 1 << iota
	down
	degraded
	maintenance
	troubled = down | degraded | maintenance
)

// A service is what a status source says. Its state is 0 when it is unknown.
type service struct {
	name   string
	state  state
	source *warrant.Source
}

func serviceOf(source *warrant.Source) (service, bool) {
	if source.Kind != kindStatus {
		return service{}, false
	}
	s := service{name: strings.Map(func(r rune) rune {
		if !isWordRune(r) {
			return -1
		}
		return r
	}, fold(strings.TrimPrefix(source.ID, "status:"))), source: source}
	first := source.Text[:sentenceLength(source.Text)]
	if !strings.Contains(first, " is unknown") {
		for phrase, state := range map[string]state{"is operational": up, "has an outage": down, "is degraded": degraded, "is under maintenance": maintenance} {
			if strings.Contains(first, phrase) {
				s.state = state
			}
		}
	}
	return s, true
}

func (s service) namedIn(clause []word) bool {
	for i := range clause {
		joined := ""
		for _, w := range clause[i:min(i+4, len(clause))] {
			if joined += w.folded; joined == s.name || joined == s.name+"s" {
				return true
			}
		}
	}
	return false
}

// statusProblem compares what a sentence says of services with their status.
// It returns the words that are about something else, and the statuses that it agrees with.
func (c *corpus) statusProblem(words []word) (rest []word, ties []tie, problem string) {
	var subjects, waiting []service // waiting: named, with nothing said of them yet
	for _, clause := range clauses(words) {
		var named []service
		for _, s := range slices.Backward(c.services) { // the latest reading counts
			if s.namedIn(clause) && !slices.ContainsFunc(named, func(t service) bool { return t.name == s.name }) {
				named = append(named, s)
			}
		}
		claimed, others := stateClaimed(clause)
		vague := slices.ContainsFunc(clause, func(w word) bool { return serviceWords()[w.folded] })
		switch {
		case named != nil && clause[0].folded == "and":
			subjects = append(waiting, named...)
		case named != nil:
			subjects = named
		case !vague && clause[0].folded != "and" && clause[0].folded != "but":
			claimed = 0
		case subjects == nil && len(c.services) == 1 && vague && !slices.ContainsFunc(others, func(w word) bool { return w.weight == topical }):
			subjects = c.services
		}
		if waiting = nil; len(clause) <= 3 && claimed == 0 {
			waiting = named
		}
		if claimed == 0 || subjects == nil {
			rest = append(rest, clause...)
			continue
		}
		for _, s := range subjects {
			if s.state&claimed == 0 {
				return nil, nil, fmt.Sprintf("the status check says otherwise: %.200q", s.source.Text)
			}
			ties = append(ties, tie{source: s.source, end: len(s.source.Text), strength: len(clause)})
		}
		rest = append(rest, others...)
	}
	return rest, ties, ""
}

// stateClaimed gives the states that would make a clause true, or 0 if it
// claims none, and the clause without the words that claim it.
func stateClaimed(clause []word) (claimed state, others []word) {
	var negative, stated bool
	for i, w := range clause {
		if unsure()[w.folded] && claimed == 0 || w.folded == "you" && i > 0 && clause[i-1].folded == "for" {
			return 0, clause
		}
		said := stateWords()[w.folded]
		// "up" and "down" are states only after a form of "be": not in "set up" or "scroll down".
		if before := clause[max(i-1, 0)]; said != 0 && needsCopula()[w.folded] &&
			(!stated || !copulas()[before.folded] && !before.negates && !stateFillers()[before.folded] && !strings.HasSuffix(before.folded, "ly")) {
			said = 0
		}
		switch {
		case said == 0:
			negative, stated = negative || w.negates, stated || copulas()[w.folded]
			if !serviceWords()[w.folded] && !stateFillers()[w.folded] {
				others = append(others, w)
			}
		case i+1 < len(clause) && notStates()[clause[i+1].folded]: // "the outage guide", "available from"
		case claimed == 0 && negative && said == up && clause[0].folded == "your": // the user's own trouble
		case claimed == 0 && negative:
			claimed = (up | troubled) &^ said
			if said != up && said != degraded && said != maintenance {
				claimed = up
			}
		case claimed == 0 || !negative && claimed&said != 0:
			claimed = said
		}
	}
	if !stated && !slices.ContainsFunc(clause, func(w word) bool { return w.folded == "works" || w.folded == "no" }) {
		return 0, clause
	}
	return claimed, others
}
