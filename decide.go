package warrant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Decision is a person's word on a task.
type Decision struct {
	// Status is TaskApproved, TaskRejected, or TaskDone for a failed task that did happen.
	Status TaskStatus
	By     string
	Note   string
	// Arguments, with TaskApproved, replaces the proposed arguments.
	Arguments json.RawMessage
	// Seen, if not 0, is how many lines of the task's History the person saw. A
	// task that has moved on since is refused, so a repeated approval cannot order a retry.
	Seen int
}

// Decide records a decision. It does not act: resuming the task's run does. A
// decision that the task does not allow wraps [ErrRefused] and changes nothing.
func Decide(ctx context.Context, store Store, id string, d Decision) (Task, error) {
	for {
		run, task, err := loadTask(ctx, store, id)
		if err != nil {
			return Task{}, err
		}
		change, err := run.decide(task, d)
		if err != nil {
			return *task, fmt.Errorf("%w: %w", ErrRefused, err)
		}
		e := Event{Run: run.ID, Seq: len(run.Events) + 1, Time: now(), Kind: EventTask, Change: change}
		if err := store.Append(ctx, NoLease, e); errors.Is(err, ErrConflict) {
			continue // the run moved on, so judge the decision again
		} else if err != nil {
			return *task, err
		}
		run.apply(e)
		return *task, nil
	}
}

func (r *Run) decide(t *Task, d Decision) (*Change, error) {
	if strings.TrimSpace(d.By) == "" {
		return nil, errors.New("a decision must say who made it")
	}
	if !slices.Contains(moves, move{t.Status, d.Status, true}) {
		return nil, fmt.Errorf("%s is %s, and a person cannot make it %s", t.ID, t.Status, d.Status)
	}
	if d.Seen != 0 && d.Seen != len(t.History) {
		return nil, fmt.Errorf("%s has changed since you saw it, and is now %s", t.ID, t.Status)
	}
	change := &Change{Task: t.ID, Status: d.Status, By: d.By, Note: d.Note}
	if d.Arguments == nil || (Call{Arguments: d.Arguments}).same(Call{Arguments: t.Arguments}) {
		return change, nil
	}
	if d.Status != TaskApproved {
		return nil, errors.New("only an approval can correct the arguments")
	}
	if t.uncertain {
		return nil, fmt.Errorf("an attempt at %s may have happened, so its arguments cannot change", t.ID)
	}
	i := slices.IndexFunc(r.Setup.Tools, func(s ToolSpec) bool { return s.Name == t.Tool })
	if i < 0 {
		return nil, fmt.Errorf("the agent no longer has the tool %s", t.Tool)
	}
	schema, err := compileSchema(r.Setup.Tools[i].Schema)
	if err == nil {
		err = schema.validate(d.Arguments)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid arguments for %s: %w", t.Tool, err)
	}
	change.Arguments, err = json.Marshal(d.Arguments)
	return change, err
}
