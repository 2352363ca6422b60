package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/warrant"
)

var errNotRecorded = errors.New("the recorded run did not do this, so there is nothing to play back")

// A tape stands in for the world outside a run. It is also the replay's store.
type tape struct {
	warrant.MemoryStore
	runs  map[string]*warrant.Run
	order []*warrant.Run // as they began
	tasks map[string]warrant.Task
}

func newTape(root *warrant.Run) *tape {
	t := &tape{runs: map[string]*warrant.Run{}, tasks: map[string]warrant.Task{}}
	var add func(*warrant.Run)
	add = func(run *warrant.Run) {
		t.runs[run.ID], t.order = run, append(t.order, run)
		for _, child := range run.Children {
			add(child)
		}
	}
	add(root)
	for _, task := range root.AllTasks() {
		t.tasks[task.ID] = task
	}
	return t
}

// rank orders runs as the recording does, with new ones last.
func (t *tape) rank(id string) int {
	if run := t.runs[id]; run != nil {
		return slices.Index(t.order, run)
	}
	return len(t.order)
}

// rewire cuts an agent off from everything but the tape.
func (t *tape) rewire(a *warrant.Agent) {
	setup := t.order[0].Setup
	if i := slices.IndexFunc(t.order, func(run *warrant.Run) bool { return run.Agent == a.Name }); i >= 0 {
		setup = t.order[i].Setup
	}
	a.Store, a.Model = t, player{t, setup, false}
	if a.Fallback != nil {
		a.Fallback = player{t, setup, true}
	}
	a.Tools = slices.Clone(a.Tools)
	for i, tool := range a.Tools {
		quiet := *tool
		quiet.Review, quiet.Lookup = t.reviewOf(tool), nil
		a.Tools[i] = &quiet
	}
}

// A player is a model that gives the recorded replies of a run's model, or of its fallback.
type player struct {
	*tape
	setup    warrant.Setup
	fallback bool
}

func (p player) Name() string { return p.setup.Model }

func (p player) Window(context.Context) int { return p.setup.Window }

func (p player) Generate(_ context.Context, req *warrant.Request) (*warrant.Reply, error) {
	recorded := p.runs[req.Run.ID]
	if recorded == nil {
		return nil, errNotRecorded
	}
	replies, played := p.replies(recorded), len(p.replies(req.Run))
	if played == len(replies) {
		if cause, ok := strings.CutPrefix(recorded.Answer, "The model gave no reply: "); ok && recorded.Status == warrant.Failed {
			return nil, errors.New(cause)
		}
		return nil, errNotRecorded
	}
	next := replies[played]
	if !p.fallback && compactions(req.Run.Events) < compactions(recorded.Events[:next.Seq]) {
		return nil, warrant.ErrContextFull // as the server did
	}
	return next.Reply, nil
}

func (p player) replies(run *warrant.Run) (replies []warrant.Event) {
	fellBack := false
	for _, e := range run.Events {
		fellBack = fellBack || e.Kind == warrant.EventFellBack
		if e.Reply != nil && fellBack == p.fallback && e.Reply.Runtime == p.fallback {
			replies = append(replies, e)
		}
	}
	return replies
}

func compactions(events []warrant.Event) (n int) {
	for _, e := range events {
		if e.Kind == warrant.EventCompacted {
			n++
		}
	}
	return n
}

// step finds the recorded step for the call that ctx serves. A call that the
// runtime made may have had another id.
func (t *tape) step(ctx context.Context) (*warrant.Run, *warrant.Step) {
	scope := warrant.Current(ctx)
	if scope.Run == nil || t.runs[scope.Run.ID] == nil {
		return nil, nil
	}
	run := t.runs[scope.Run.ID]
	var found *warrant.Step
	for i := range run.Steps {
		step := &run.Steps[i]
		if step.Name == scope.Call.Name && compact(step.Arguments) == compact(scope.Call.Arguments) && (found == nil || step.ID == scope.Call.ID) {
			found = step
		}
	}
	return run, found
}

func (t *tape) call(ctx context.Context, tool *warrant.Tool, _ json.RawMessage, proceed func() (warrant.Result, error)) (warrant.Result, error) {
	if task := warrant.Current(ctx).Task; task != nil {
		recorded := t.tasks[task.ID]
		if last := recorded.History[len(recorded.History)-1]; last.Status != warrant.TaskDone || last.By != "" {
			return warrant.Result{}, &warrant.NotDone{Err: errors.New(last.Note)}
		}
		return warrant.Result{Text: recorded.Result}, nil
	}
	switch run, step := t.step(ctx); {
	case step == nil || step.Name != tool.Name || step.Task != "":
	case tool.Read && delegated(run, step, tool):
		return proceed() // the child agent is replayed in its turn
	case step.Error != "":
		return warrant.Result{}, errors.New(step.Error)
	case step.Done:
		return step.Result, nil
	}
	return warrant.Result{}, errNotRecorded
}

// delegated reports whether a call started a child run. A journal does not say
// which of a turn's calls did: it is the only one, the one that the child is
// named after, or one that leaves its time limit to the child.
func delegated(run *warrant.Run, step *warrant.Step, tool *warrant.Tool) bool {
	var turn []warrant.Call
	for _, e := range run.Events {
		switch {
		case e.Reply != nil:
			turn = e.Reply.Calls
		case e.Step != nil && e.Step.ID == step.ID:
			return false
		case e.Kind == warrant.EventDelegated && slices.ContainsFunc(turn, func(c warrant.Call) bool { return c.ID == step.ID }):
			if len(turn) == 1 || tool.Timeout < 0 || strings.HasSuffix(e.Name, step.ID) {
				return true
			}
		}
	}
	return false
}

// reviewOf plays back a write's review, unless that was a child agent's work, as a verifier's is.
func (t *tape) reviewOf(tool *warrant.Tool) func(context.Context, json.RawMessage) (string, error) {
	return func(ctx context.Context, arguments json.RawMessage) (string, error) {
		switch run, step := t.step(ctx); {
		case step == nil:
		case tool.Review != nil && delegated(run, step, tool):
			return tool.Review(ctx, arguments)
		case step.Task == "" && step.Error != "":
			return "", errors.New(step.Error)
		}
		return "", nil
	}
}

func (t *tape) record(run, name string) (json.RawMessage, error) {
	if recorded := t.runs[run]; recorded != nil {
		for _, e := range recorded.Events {
			if e.Kind == warrant.EventRecorded && e.Name == name {
				return e.Value, nil
			}
		}
	}
	return nil, fmt.Errorf("%s: %w", name, errNotRecorded)
}

// NextTask gives a task the number that it had, as answers name it.
func (t *tape) NextTask(ctx context.Context) (int64, error) {
	if run := warrant.Current(ctx).Run; run != nil && t.runs[run.ID] != nil && len(run.Tasks) < len(t.runs[run.ID].Tasks) {
		return strconv.ParseInt(strings.TrimPrefix(t.runs[run.ID].Tasks[len(run.Tasks)].ID, "T-"), 10, 64)
	}
	const pastAnyRecorded = 1_000_000_000
	n, err := t.MemoryStore.NextTask(ctx)
	return pastAnyRecorded + n, err
}

// decide moves each open task towards where people left it, and reports whether any moved.
func (t *tape) decide(ctx context.Context, run *warrant.Run) (moved bool, err error) {
	for _, task := range run.AllTasks() {
		recorded, ok := t.tasks[task.ID]
		if !ok || recorded.Tool != task.Tool || recorded.Status == warrant.TaskPending || recorded.Status == warrant.TaskApproved {
			continue
		}
		last := recorded.History[len(recorded.History)-1]
		decision := warrant.Decision{Status: last.Status, By: last.By, Note: last.Note}
		switch {
		case task.Status == warrant.TaskPending && last.Status != warrant.TaskRejected:
			decision = warrant.Decision{Status: warrant.TaskApproved, By: "replay", Arguments: recorded.Arguments}
		case task.Status == warrant.TaskPending, task.Status == warrant.TaskFailed && last.By != "":
		default:
			continue
		}
		if _, err := warrant.Decide(ctx, t, task.ID, decision); err == nil {
			moved = true
		} else if !errors.Is(err, warrant.ErrRefused) { // a refusal shows as a difference
			return false, err
		}
	}
	return moved, nil
}
