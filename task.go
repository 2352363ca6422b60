package warrant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// TaskStatus is where a [Task] stands.
type TaskStatus string

// The statuses of a task.
const (
	TaskPending  TaskStatus = "pending_approval"
	TaskApproved TaskStatus = "approved"
	TaskRejected TaskStatus = "rejected"
	TaskDone     TaskStatus = "done"
	TaskFailed   TaskStatus = "failed"
)

// Open reports whether a task with this status can still change.
func (s TaskStatus) Open() bool { return s != TaskDone && s != TaskRejected }

type move struct {
	from, to TaskStatus
	byPerson bool
}

// moves is every change that a task allows, and who may make it.
var moves = []move{
	{TaskPending, TaskApproved, true},
	{TaskPending, TaskRejected, true},
	{TaskApproved, TaskApproved, false}, // an attempt begins or ends
	{TaskApproved, TaskDone, false},
	{TaskApproved, TaskFailed, false},
	{TaskFailed, TaskApproved, true},
	{TaskFailed, TaskDone, true},
}

// ErrRefused is wrapped by the error for a decision that the task does not allow.
var ErrRefused = errors.New("refused")

// A Task is a write that a model proposed.
type Task struct {
	ID       string     `json:"id"`
	Status   TaskStatus `json:"status"`
	Run      string     `json:"run"`
	Question string     `json:"question"`
	Asker    string     `json:"asker,omitempty"`
	Tool     string     `json:"tool"`
	// Arguments are the latest version. History has each.
	Arguments json.RawMessage `json:"arguments"`
	// Key is random, and the same for every attempt.
	Key string `json:"key"`
	// Result is what the write returned.
	Result  string   `json:"result,omitempty"`
	History []Change `json:"history"`

	call        string
	fingerprint string
	tries       int  // since the last approval
	uncertain   bool // an attempt may have happened
	inFlight    bool // the last attempt has no recorded end
	overruled   bool // a person ordered a try since the last attempt
}

// A Change is one line of a task's history.
type Change struct {
	Task   string     `json:"task"`
	Status TaskStatus `json:"status"`
	Time   time.Time  `json:"time,omitzero"`
	// By is the person who decided. It is empty for the runtime's own changes.
	By   string `json:"by,omitempty"`
	Note string `json:"note,omitempty"`
	// Arguments is set in the proposal, and in a correction.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Attempt numbers an attempt that is about to be made.
	Attempt int `json:"attempt,omitempty"`
	// NoEffect says that the attempt before this change surely did nothing.
	NoEffect bool   `json:"no_effect,omitempty"`
	Result   string `json:"result,omitempty"`

	Call string `json:"call,omitempty"`
	Key  string `json:"key,omitempty"`
	// Fingerprint is a hash of the tool's name, schema and address.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// String says in a few words what happened.
func (c Change) String() string {
	text := string(c.Status)
	switch {
	case c.Call != "":
		text = "proposed"
	case c.Attempt > 0:
		text = fmt.Sprintf("attempt %d", c.Attempt)
	case c.By != "" && c.Arguments != nil:
		text += fmt.Sprintf(" by %s, corrected to %s", c.By, c.Arguments)
	case c.By != "":
		text += " by " + c.By
	case c.Status == TaskApproved:
		text = "the attempt failed"
	}
	if detail := strings.TrimSpace(c.Result + " " + c.Note); detail != "" {
		text += ": " + detail
	}
	return text
}

func (r *Run) task(id string) *Task {
	if i := slices.IndexFunc(r.Tasks, func(t Task) bool { return t.ID == id }); i >= 0 {
		return &r.Tasks[i]
	}
	return nil
}

func (r *Run) applyChange(e Event) {
	c := *e.Change
	c.Time = e.Time
	if c.Call != "" {
		step := r.step(c.Call)
		step.Task = c.Task
		r.Tasks = append(r.Tasks, Task{
			ID: c.Task, Run: r.ID, Question: r.Question, Asker: r.Asker, Tool: step.Name, Key: c.Key, call: c.Call,
		})
	}
	t := r.task(c.Task)
	t.Status, t.Result, t.History = c.Status, c.Result, append(t.History, c)
	if c.Arguments != nil {
		t.Arguments = c.Arguments
	}
	if c.Fingerprint != "" {
		t.fingerprint = c.Fingerprint
	}
	t.uncertain = t.uncertain || t.inFlight && !c.NoEffect
	t.inFlight = c.Attempt > 0
	if t.inFlight {
		t.tries, t.overruled = t.tries+1, false
	}
	if c.By != "" {
		t.tries, t.overruled = 0, true
	}
	if !t.Status.Open() {
		step := r.step(t.call)
		if t.Status == TaskDone {
			step.Result.Text = t.Report()
		} else {
			step.Error = t.Report()
		}
		r.finish(step)
	}
}

const (
	reportDone     = " was approved and is done."
	outcomeUnknown = "outcome unknown: "
)

// Report says in code's words what has happened to the task.
func (t Task) Report() string {
	last := t.History[len(t.History)-1]
	head := fmt.Sprintf("%s (%s)", t.ID, t.Tool)
	sentence := func(lead, text string) string {
		if text = strings.TrimSpace(text); text == "" {
			return ""
		}
		return lead + strings.TrimSuffix(text, ".") + "."
	}
	switch {
	case t.Status == TaskPending:
		return head + " is waiting for a person's approval. Nothing has been created or changed yet."
	case t.Status == TaskApproved:
		return head + " is approved, and will be carried out when the run is resumed."
	case t.Status == TaskRejected:
		return fmt.Sprintf("%s was rejected by %s, so nothing was created or changed.%s", head, last.By, sentence(" Their note: ", last.Note))
	case t.Status == TaskFailed && strings.HasPrefix(last.Note, outcomeUnknown):
		return head + " failed (outcome unknown), and is waiting for a person to look into it."
	case t.Status == TaskFailed && last.Fingerprint != "":
		return head + " was not carried out" + sentence(": ", last.Note)
	case t.Status == TaskFailed: // the cause may quote a service's internals, so it stays in the history
		return head + " failed, and is waiting for a person to look into it."
	case last.By != "":
		return fmt.Sprintf("%s is done: %s found that it did happen.%s", head, last.By, sentence(" Their note: ", last.Note))
	}
	report := head + reportDone
	if string(t.History[0].Arguments) != string(t.Arguments) {
		report += " The approver corrected it: " + corrections(t.History[0].Arguments, t.Arguments) + "."
	}
	return strings.TrimSpace(report + " " + clip(t.Result, maxTurnBytes))
}

// corrections lists the arguments that differ.
func corrections(proposed, approved json.RawMessage) string {
	var before, after map[string]json.RawMessage
	_, _ = json.Unmarshal(proposed, &before), json.Unmarshal(approved, &after) // both fit the tool's schema
	var changes []string
	for name, value := range after {
		if !(Call{Arguments: value}).same(Call{Arguments: before[name]}) {
			changes = append(changes, fmt.Sprintf("%s is %s", name, value))
		}
	}
	for name := range before {
		if after[name] == nil {
			changes = append(changes, name+" is left out")
		}
	}
	slices.Sort(changes)
	return strings.Join(changes, ", ")
}

// loadAlone reads a run without its children and earlier turns, which its tasks do not depend on.
func loadAlone(ctx context.Context, store Store, id string) (*Run, error) {
	events, err := eventsOf(ctx, store, id)
	if err != nil {
		return nil, err
	}
	run := newRun(events[0], nil)
	for _, e := range events[1:] {
		run.apply(e)
	}
	return run, nil
}

func loadTask(ctx context.Context, store Store, id string) (*Run, *Task, error) {
	id = strings.ToUpper(strings.TrimSpace(id))
	if id != "" {
		refs, err := store.Tasks(ctx, TaskFilter{ID: id})
		if err != nil {
			return nil, nil, err
		}
		if len(refs) > 0 {
			run, err := loadAlone(ctx, store, refs[0].Run)
			if err != nil {
				return nil, nil, err
			}
			return run, run.task(id), nil
		}
	}
	return nil, nil, fmt.Errorf("task %s: %w", id, ErrNotFound)
}

// LoadTask reads one task. An unknown id gives [ErrNotFound].
func LoadTask(ctx context.Context, store Store, id string) (Task, error) {
	_, task, err := loadTask(ctx, store, id)
	if err != nil {
		return Task{}, err
	}
	return *task, nil
}

// LoadTasks reads the tasks that match, oldest first.
func LoadTasks(ctx context.Context, store Store, filter TaskFilter) ([]Task, error) {
	refs, err := store.Tasks(ctx, filter)
	if err != nil {
		return nil, err
	}
	tasks := make([]Task, 0, len(refs))
	var run *Run
	for _, ref := range refs {
		if run == nil || run.ID != ref.Run {
			if run, err = loadAlone(ctx, store, ref.Run); isNotFound(err) {
				continue // pruned just now
			} else if err != nil {
				return nil, err
			}
		}
		tasks = append(tasks, *run.task(ref.ID))
	}
	return tasks, nil
}
