package evidence

import (
	"fmt"
	"slices"
	"strings"
)

// An action is a kind of step that changes a system.
type action struct {
	// verbs name it in an answer. A source may also ask for it with others.
	verbs, others string
}

var actions = []action{
	{"restart reboot", "start open quit"},
	{"reinstall", ""},
	{"install download", "get"},
	{"uninstall", "delete"},
	{"update upgrade", "new"},
	{"downgrade", ""},
	{"reset", "change forget"},
	{"format reformat", ""},
	{"delete erase wipe remove clear flush", "purge clean empty pull take forget cancel"},
	{"disable deactivate", "turn switch uncheck set"},
	{"enable activate", "turn switch set"},
	{"unplug", "disconnect delete"},
	{"revoke", ""},
}

// urging words stand before a verb that the reader should carry out.
var urging = set(`then please first next finally also just simply now and or so try should must can could need you to`)

// actionProblem finds advice to change something that no passage speaks of changing.
// Such a step does most harm, and is too short for its words to weigh much.
func (c *corpus) actionProblem(s *sentence) string {
	if !s.english || s.translated {
		return ""
	}
	for _, clause := range clauses(s.words) {
		at := slices.IndexFunc(clause, func(w word) bool { return !urging()[w.folded] })
		if at < 0 || clause[0].folded == "to" { // "To reset it, …" names an aim
			continue
		}
		kind := slices.IndexFunc(actions, func(a action) bool { return standsIn(a.verbs, clause[at].folded) })
		if kind < 0 {
			continue
		}
		objects := slices.DeleteFunc(slices.Clone(clause[at+1:]), func(w word) bool { return w.weight < topical })
		if !slices.ContainsFunc(strings.Fields(actions[kind].verbs+" "+actions[kind].others), func(verb string) bool { return c.doneTo(verb, objects) }) {
			var step []string
			for _, w := range clause[at:min(at+6, len(clause))] {
				step = append(step, w.raw)
			}
			return fmt.Sprintf("the sources have no such step as %q", strings.Join(step, " "))
		}
	}
	return ""
}

// doneTo reports whether a source has a verb, and one of the objects with it.
func (c *corpus) doneTo(verb string, objects []word) bool {
	return slices.ContainsFunc(c.placesOf(termOf(verb)), func(at int) bool {
		p := c.passages[at]
		return p != c.asked && (len(objects) == 0 || slices.ContainsFunc(objects, func(w word) bool { return c.around(p, w.term) }))
	})
}
