package warrant

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxDepth bounds delegation, and with it any cycle of agents.
const maxDepth = 6

// ErrParked is what [Agent.Delegate] returns while the child waits for an
// approval. A tool, check or flow returns it in turn, and its run parks too.
var ErrParked = errors.New("waiting for approval")

var errNoRun = errors.New("this context does not belong to a run")

type scopeKey struct{}

type scope struct {
	*runner
	call Call
	task *Task
}

func (r *runner) scoped(ctx context.Context, call Call, task *Task) context.Context {
	return context.WithValue(ctx, scopeKey{}, &scope{r, call, task})
}

// A Scope is what a tool, check or flow knows of the run that it works for.
type Scope struct {
	// Run is a copy of the run's state, with its Asker and Question.
	Run *Run
	// Call is the call that a tool is serving.
	Call Call
	// Task is the approved task that a write is carrying out, with its Key.
	Task *Task
	// Callers are copies of the runs above a child, the root first. Only the
	// root's question is surely a person's words.
	Callers []*Run
}

// Current returns the scope of a context that a run handed out, or the zero Scope.
func Current(ctx context.Context) Scope {
	s, ok := ctx.Value(scopeKey{}).(*scope)
	if !ok {
		return Scope{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	current := Scope{Run: s.run.snapshot(), Call: s.call, Task: s.task}
	for p := s.parent; p != nil; p = p.parent {
		current.Callers = slices.Insert(current.Callers, 0, p.run.snapshot())
	}
	return current
}

// Delegate runs the agent as a child of the run that ctx belongs to. The child
// shares that run's store and limits, and its tasks and evidence pass up. name
// identifies the child within its parent: asking again under the same name,
// as happens after a crash, resumes it or returns its result.
func (a *Agent) Delegate(ctx context.Context, name string, in Input) (*Run, error) {
	parent, ok := ctx.Value(scopeKey{}).(*scope)
	if !ok {
		return nil, errNoRun
	}
	a = a.intercepted(ctx)
	if err := a.Err(); err != nil {
		return nil, err
	}
	if strings.Count(parent.run.ID, ".") >= maxDepth {
		return nil, fmt.Errorf("agents may call one another at most %d deep", maxDepth)
	}
	id := parent.run.ID + "." + idPart(name)
	parent.mu.Lock()
	known := slices.ContainsFunc(parent.run.Events, func(e Event) bool { return e.Kind == EventDelegated && e.Name == id })
	parent.mu.Unlock()
	if !known {
		if err := parent.record(ctx, Event{Kind: EventDelegated, Name: id, Text: parent.call.ID}); err != nil {
			return nil, err
		}
	}
	in.Agent, in.Asker, in.Session, in.Question = a.Name, parent.run.Asker, "", validText(in.Question)
	child := &runner{tree: parent.tree, agent: a, parent: parent.runner}
	err := child.start(ctx, Event{Run: id, Seq: 1, Time: now(), Kind: EventAsked, Input: &in})
	if child.run != nil {
		parent.mu.Lock()
		parent.run.adopt(child.run)
		parent.mu.Unlock()
	}
	if err == nil && child.run.Status == PendingApproval {
		err = ErrParked
	}
	return child.run, err
}

// idPart makes any name safe inside an id, and keeps different names apart.
func idPart(name string) string {
	safe := strings.Map(func(r rune) rune {
		if strings.ContainsRune(idCharacters, r) {
			return r
		}
		return '-'
	}, name)
	if safe == name && len(name) <= 40 && name != "" {
		return name
	}
	return fmt.Sprintf("%s-%.4x", clip(safe, 30), sha256.Sum256([]byte(name)))
}

// Record runs fn once for the run that ctx belongs to and journals its value
// under name. When a flow runs again, it gets that value back. An error is not
// recorded. fn must not write: only an approved tool may.
func Record[T any](ctx context.Context, name string, fn func(context.Context) (T, error)) (value T, err error) {
	s, ok := ctx.Value(scopeKey{}).(*scope)
	if !ok {
		return value, errNoRun
	}
	s.mu.Lock()
	saved, ok := s.run.records[name]
	s.mu.Unlock()
	if !ok {
		if given := interceptor(ctx).Record; given != nil {
			saved, err = given(s.run.ID, name)
		} else if fresh, failed := fn(ctx); failed != nil {
			err = failed
		} else {
			saved, err = json.Marshal(fresh)
		}
		if err != nil {
			return value, err
		}
		if err := s.record(ctx, Event{Kind: EventRecorded, Name: name, Value: saved}); err != nil {
			return value, err
		}
	}
	// Decoded the first time too, so that a resumed flow sees the very same value.
	err = json.Unmarshal(saved, &value)
	return value, err
}

func (r *runner) flow(ctx context.Context) error {
	outcome, err := guard(ctx, -1, func(ctx context.Context) (Outcome, error) { return r.agent.Flow(ctx, r.run.Question) })
	if err == nil && !slices.Contains([]Status{Answered, NeedsInfo, Stopped, Failed}, outcome.Status) {
		err = fmt.Errorf("the flow returned the status %q", outcome.Status)
	}
	if err != nil {
		return r.fail(ctx, err)
	}
	return r.end(ctx, outcome)
}
