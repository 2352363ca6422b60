package replay

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
)

// steps tells a run as lines that are the same whenever it did the same, in
// whatever order its parallel calls and children happened to finish.
func (t *tape) steps(run *warrant.Run) []string {
	lines := []string{}
	say := func(format string, values ...any) { lines = append(lines, where(run)+fmt.Sprintf(format, values...)) }
	var children []*warrant.Run
	var turn []warrant.Step
	rest := run.Steps
	endTurn := func() {
		slices.SortStableFunc(children, func(a, b *warrant.Run) int { return t.rank(a.ID) - t.rank(b.ID) })
		for _, child := range children {
			lines = append(lines, t.steps(child)...)
		}
		for _, step := range turn {
			switch {
			case step.Error != "":
				say("%s failed: %s", step.Name, step.Error)
			case step.Done:
				say("%s gave: %s", step.Name, step.Result.Text)
			case run.Status == warrant.Running:
				continue
			default:
				say("%s waits for a person", step.Name)
			}
		}
		children, turn = nil, nil
	}
	for i, e := range run.Events {
		switch e.Kind {
		case warrant.EventDelegated:
			if i := slices.IndexFunc(run.Children, func(c *warrant.Run) bool { return c.ID == e.Name }); i >= 0 {
				children = append(children, run.Children[i])
			}
		case warrant.EventAsked:
			say("asked: %s", e.Input.Question)
		case warrant.EventReplied:
			endTurn()
			say("%s", told(e.Reply))
			turn, rest = rest[:len(e.Reply.Calls)], rest[len(e.Reply.Calls):]
		case warrant.EventCheckFailed:
			endTurn()
			say("the check %q failed: %s", e.Name, e.Text)
		case warrant.EventFellBack:
			say("the fallback took over")
		case warrant.EventEnded:
			if i == len(run.Events)-1 {
				endTurn()
				say("ended as %s: %s%s", e.Outcome.Status, e.Outcome.Answer, cited(e.Outcome.Sources))
			}
		}
	}
	endTurn()
	return lines
}

func told(reply *warrant.Reply) string {
	who := "the model"
	if reply.Runtime {
		who = "the runtime"
	}
	if len(reply.Calls) == 0 {
		return who + " said: " + reply.Text
	}
	var calls []string
	for _, call := range reply.Calls {
		calls = append(calls, call.Name+" "+compact(call.Arguments))
	}
	return who + " called " + strings.Join(calls, ", ")
}

func cited(sources []warrant.Source) string {
	var ids []string
	for _, source := range sources {
		ids = append(ids, source.ID)
	}
	if ids == nil {
		return ""
	}
	return "\nSources: " + strings.Join(ids, ", ")
}

// where names a child run, as the start of a line.
func where(run *warrant.Run) string {
	if _, child, ok := strings.Cut(run.ID, "."); ok {
		return "[" + child + "] "
	}
	return ""
}

// compact spells JSON the way that a journal does.
func compact(value json.RawMessage) string {
	text, _ := json.Marshal(value)
	return string(text)
}
