// Package todo gives an agent a to-do list: the tools add_todos and close_todo,
// and a check that no answer leaves an item open.
//
// The list is kept nowhere. It is a fold over the run's calls, so it survives a
// crash, belongs to one run, and can be drawn by any reader of the journal.
package todo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
)

// The names of the tools.
const (
	AddTool   = "add_todos"
	CloseTool = "close_todo"
)

// NoteMark stands between an item and its note.
const NoteMark = " → "

const checkName = "to-do list"

// MaxItems bounds a list.
const MaxItems = 50

// An Item is one thing to do. It is open until it has a Note.
type Item struct {
	Text string
	// Note is what came of the item or, if it was Skipped, why it was not done.
	Note    string
	Skipped bool
}

// A List is items in the order that they were added.
type List []Item

type addInput struct {
	Items []string `json:"items" jsonschema:"The things to do, in order."`
}

type closeInput struct {
	Number  int    `json:"number" jsonschema:"The item's number, from 1."`
	Note    string `json:"note" jsonschema:"What you found, or why you skipped it."`
	Skipped bool   `json:"skipped,omitempty" jsonschema:"True if the item was not done."`
}

// Tools returns add_todos and close_todo. They are reads: they change nothing outside the run.
func Tools() []*warrant.Tool {
	return []*warrant.Tool{
		tool[addInput](AddTool, "Add items to your to-do list."),
		tool[closeInput](CloseTool, "Mark one item of your to-do list as done or skipped, with a note."),
	}
}

func tool[In any](name, description string) *warrant.Tool {
	return warrant.NewTool(warrant.Tool{Name: name, Description: description, Read: true}, func(ctx context.Context, _ In) (string, error) {
		scope := warrant.Current(ctx)
		if scope.Run == nil {
			return "", errors.New("a to-do list belongs to a run")
		}
		// A turn's calls run side by side, but count in the order that they were written.
		steps := scope.Run.Steps
		list := Of(steps[:slices.IndexFunc(steps, func(s warrant.Step) bool { return s.ID == scope.Call.ID })])
		list, err := list.With(scope.Call)
		return list.String(), err
	})
}

// Of returns the list that a run's steps have made.
func Of(steps []warrant.Step) (list List) {
	for _, step := range steps {
		if step.Error == "" && step.Problem == "" {
			list, _ = list.With(step.Call)
		}
	}
	return list
}

// With returns the list after a call. A call of another tool leaves it as it
// is, and so does one that gives an error.
func (l List) With(call warrant.Call) (List, error) {
	switch call.Name {
	case AddTool:
		var in addInput
		if err := json.Unmarshal(call.Arguments, &in); err != nil {
			return l, err
		}
		longer := slices.Clone(l)
		for _, text := range in.Items {
			text = strings.Join(strings.Fields(text), " ")
			if text != "" && !slices.Contains(longer, Item{Text: text}) {
				longer = append(longer, Item{Text: text})
			}
			if len(longer) > MaxItems {
				return l, fmt.Errorf("a list has at most %d items", MaxItems)
			}
		}
		if len(longer) == 0 {
			return l, errors.New("give at least one item")
		}
		return longer, nil
	case CloseTool:
		var in closeInput
		err := json.Unmarshal(call.Arguments, &in)
		switch note := strings.Join(strings.Fields(in.Note), " "); {
		case err != nil:
			return l, err
		case in.Number < 1 || in.Number > len(l):
			return l, fmt.Errorf("there is no item %d: the list has %d", in.Number, len(l))
		case note == "":
			return l, errors.New("the note is empty: say what you found, or why you skipped the item")
		default:
			l = slices.Clone(l)
			l[in.Number-1].Note, l[in.Number-1].Skipped = note, in.Skipped
		}
	}
	return l, nil
}

// String gives the list, an item a line.
func (l List) String() string {
	lines := make([]string, len(l))
	for i, item := range l {
		lines[i] = fmt.Sprintf("%d. %s", i+1, item)
	}
	return strings.Join(lines, "\n")
}

// String gives the item with a box in front: empty, "x" for done or "-" for skipped.
func (item Item) String() string {
	switch {
	case item.Note == "":
		return "[ ] " + item.Text
	case item.Skipped:
		return "[-] " + item.Text + NoteMark + "skipped: " + item.Note
	}
	return "[x] " + item.Text + NoteMark + item.Note
}

// Check refuses an answer while an item is open. If the model does not close
// it when told, the run fails and names it. Skipped items are added to the answer.
func Check() warrant.Check {
	return warrant.Check{Name: checkName, Judge: func(_ context.Context, run *warrant.Run, draft warrant.Draft) (warrant.Verdict, error) {
		var open []string
		for i, item := range Of(run.Steps) {
			if item.Note == "" {
				open = append(open, fmt.Sprintf("%d (%s)", i+1, item.Text))
			} else if item.Skipped && !json.Valid([]byte(draft.Text)) {
				draft.Text += fmt.Sprintf("\n\nNot done: %s (%s)", item.Text, item.Note)
			}
		}
		if open == nil {
			return warrant.Verdict{Draft: &draft}, nil
		}
		items := strings.Join(open, ", ")
		return sendBack(run, fmt.Sprintf("These items are still open: %s. Do each and call %s, or skip it and say why. Then answer.", items, CloseTool),
			fmt.Errorf("the model left these items open, and gave no reason: %s", items))
	}}
}
