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

var (
	stateWords = groups(`operational up working works running available online fine healthy normal normally ok okay functioning operating funktioniert verfugbar fonctionne funciona toimii,
down offline unavailable broken unreachable ausgefallen gestort panne caido alhaalla, outage outages ausfall storung, degraded slow, maintenance wartung,
issues problems incident incidents disruption disruptions`,
		func(n int, _ []string) state {
			return []state{up, down | maintenance, down, degraded, maintenance, troubled}[n]
		})
	// endings say that trouble is over.
	endings      = set(`resolved fixed restored over ended`)
	copulas      = set(`is are s re isn't aren't has have hasn't been remains seems appears looks shows show reports reported says experiencing having be`)
	needsCopula  = set(`up down running working available online fine normal ok okay slow offline`)
	stateFillers = set(`back still now all currently as and known reported ongoing active current experiencing status`)
	serviceWords = set(`it service services everything system systems there`)
	// notStates, after a state word, give it another sense: "the outage guide", "working on it".
	notStates = set(`guide page policy procedure section from via to with on`)
	// unsure words, before a state, keep it from being a claim about the present.
	unsure        = set(`if when whether unless until once during case may might could will would should sorry check confirm verify make ensure tell know say determine unknown wenn falls si jos`)
	foreignStates = set(`funktioniert verfugbar fonctionne funciona toimii ausgefallen gestort panne caido alhaalla`)
	// flatStates are what only a status check can know.
	flatStates = set(`down up operational outage`)
)

func serviceOf(source *warrant.Source) service {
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
	return s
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

// statusProblem compares what a sentence says of services with their status. It
// returns the statuses that it agrees with, and leaves it the words about other things.
func (c *corpus) statusProblem(s *sentence) (ties []tie, problem string) {
	var rest []word
	var subjects, waiting []service // waiting: named, with nothing said of them yet
	supposed := false
	for _, clause := range clauses(s.words) {
		named := c.servicesIn(clause)
		claimed, others := stateClaimed(clause)
		joined := clause[0].folded == "and"
		if supposed = anyOf(clause[:1], conditions()) || supposed && joined; supposed {
			claimed = 0
		}
		hasSubject := slices.ContainsFunc(others, func(w word) bool { return w.weight == topical })
		switch {
		case named != nil && joined:
			subjects = slices.Concat(waiting, named)
		case named != nil:
			subjects = named
		case claimed != 0 && hasSubject && c.isUnchecked(s, clause):
			return nil, "no status check says so: check the service's status, or do not say what it is"
		case hasSubject && !anyOf(clause[:1], serviceWords()) || !anyOf(clause, serviceWords()) && !joined && clause[0].folded != "but":
			claimed = 0
		case subjects == nil && len(c.services) == 1:
			subjects = c.services
		}
		if waiting = nil; len(clause) <= 3 && claimed == 0 {
			waiting = named
		}
		if claimed == 0 || subjects == nil {
			rest = append(rest, clause...)
			continue
		}
		for _, subject := range subjects {
			if subject.state&claimed == 0 {
				return nil, fmt.Sprintf("the status check says otherwise: %.200q", subject.source.Text)
			}
			ties = append(ties, tie{source: subject.source, end: len(subject.source.Text), strength: len(clause)})
		}
		rest = append(rest, others...)
	}
	s.words, s.anchors = rest, s.anchors+len(ties)
	return ties, ""
}

// servicesIn gives the latest reading of each service that a clause names.
func (c *corpus) servicesIn(clause []word) (named []service) {
	for _, s := range slices.Backward(c.services) {
		if s.namedIn(clause) && !slices.ContainsFunc(named, func(t service) bool { return t.name == s.name }) {
			named = append(named, s)
		}
	}
	return named
}

// isUnchecked reports whether a clause says "email is down", and no source does.
func (c *corpus) isUnchecked(s *sentence, clause []word) bool {
	last := clause[len(clause)-1]
	for i := len(clause) - 2; i > 0 && (last.weight <= filler || last.folded == "currently") && !flatStates()[last.folded]; i-- {
		last = clause[i] // "down right now"
	}
	if !flatStates()[last.folded] || clause[0].folded == "your" || !anyOf(clause, copulas()) {
		return false
	}
	return !slices.ContainsFunc(c.sources, func(source warrant.Source) bool { return source.Kind != kindDocument && source.Kind != kindStatus }) &&
		!slices.ContainsFunc(s.closest, func(p *passage) bool {
			claimed, _ := stateClaimed(p.words)
			return p.form != heading && claimed != 0 && p.source.Kind == kindDocument && slices.ContainsFunc(p.words, func(w word) bool { return w.folded == last.folded })
		})
}

// stateClaimed gives the states that would make a clause true, or 0 if it
// claims none, and the clause without the words that claim it.
func stateClaimed(clause []word) (claimed state, others []word) {
	var negative, stated bool
	for i, w := range clause {
		previous, next := wordAt(clause, i-1), wordAt(clause, i+1)
		if unsure()[w.folded] && claimed == 0 || (w.folded == "you" && previous.folded == "for") {
			return 0, clause
		}
		said := stateWords()[w.folded]
		switch {
		case endings()[w.folded] && stated && (w.folded != "over" || next.term == ""):
			said, claimed = up, 0
		// "Up" and "down" are states only after a form of "be": not in "set up" or "scroll down".
		case needsCopula()[w.folded] && (!stated || !copulas()[previous.folded] && !previous.negates && !stateFillers()[previous.folded] && !strings.HasSuffix(previous.folded, "ly")):
			said = 0
		case said == troubled && (anyOf(clause[:i], addressing()) || !negative && !anyOf(clause[:i], copulas())): // "you are having problems"
			said = 0
		}
		switch {
		case said == 0:
			negative, stated = negative || w.negates, stated || copulas()[w.folded] || w.folded == "due" || w.folded == "ongoing"
			if !serviceWords()[w.folded] && !stateFillers()[w.folded] {
				others = append(others, w)
			}
		case notStates()[next.folded] && (next.folded != "with" || w.folded == "working" || w.folded == "works") && (next.folded != "on" || wordAt(clause, i+2).folded != "our"):
		case claimed == 0 && negative && said == up && clause[0].folded == "your": // the user's own trouble
		case claimed == 0 && negative:
			if claimed = (up | troubled) &^ said; said&down != 0 {
				claimed = up | degraded&^said
			}
		case claimed == 0 || !negative && claimed&said != 0:
			claimed = said
		}
		stated = stated || w.folded == "works" || w.folded == "no" || said != 0 && foreignStates()[w.folded]
	}
	if !stated {
		return 0, clause
	}
	return claimed, others
}
