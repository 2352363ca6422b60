package warrant

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Run is the state of a run: a fold over its events.
type Run struct {
	ID string
	Input
	Setup Setup
	Outcome
	Steps []Step
	// Tasks are this run's own. [Run.AllTasks] adds its children's.
	Tasks    []Task
	Children []*Run
	// ModelCalls and Usage include the children's.
	ModelCalls int
	Usage      Usage
	// Elapsed is the time spent working, without waits for a person or a resume.
	Elapsed time.Duration
	Events  []Event

	history  history
	turn     int            // where the latest turn's calls start in Steps
	draft    *Reply         // a reply without calls that has not been judged
	fellBack bool           // the agent's Fallback replies in place of its Model
	failures map[string]int // failed checks by name
	cited    []Source       // what the last draft that failed had cited
	records  map[string]json.RawMessage
}

// Load reads a run and its children. An unknown id gives [ErrNotFound].
func Load(ctx context.Context, store Store, id string) (*Run, error) {
	events, err := eventsOf(ctx, store, id)
	if err != nil {
		return nil, err
	}
	run, err := begin(ctx, store, events[0])
	if err != nil {
		return nil, err
	}
	for _, e := range events[1:] {
		run.apply(e)
		if e.Kind != EventDelegated {
			continue
		}
		child, err := Load(ctx, store, e.Name)
		if isNotFound(err) { // a crash came before the child's first event
			continue
		} else if err != nil {
			return nil, err
		}
		run.adopt(child)
		run.ModelCalls += child.ModelCalls
		run.Usage = run.Usage.Plus(child.Usage)
	}
	return run, nil
}

func eventsOf(ctx context.Context, store Store, id string) ([]Event, error) {
	events, err := store.Events(ctx, id, 0)
	if err == nil && len(events) == 0 {
		err = fmt.Errorf("run %s: %w", id, ErrNotFound)
	}
	return events, err
}

// begin gives the state after the first event.
func begin(ctx context.Context, store Store, asked Event) (*Run, error) {
	earlier, err := recallTurns(ctx, store, asked)
	if err != nil {
		return nil, err
	}
	return newRun(asked, earlier), nil
}

func newRun(asked Event, earlier []Turn) *Run {
	run := &Run{ID: asked.Run, Input: *asked.Input, Events: []Event{asked}, failures: map[string]int{}}
	run.Status, run.Earlier = Running, earlier
	run.history.begin(earlier, run.Question)
	return run
}

// RootID gives the id of the run at the top of id's tree. A child's id is its
// parent's, a dot, and a name.
func RootID(id string) string {
	root, _, _ := strings.Cut(id, ".")
	return root
}

// apply folds one event into the state. It must stay free of effects.
func (r *Run) apply(e Event) {
	if r.Status == Running && e.Kind != EventStarted && (e.Change == nil || e.Change.By == "") {
		r.Elapsed += e.Time.Sub(r.Events[len(r.Events)-1].Time)
	}
	r.Events = append(r.Events, e)
	r.Outcome = Outcome{Status: Running}
	switch e.Kind {
	case EventStarted:
		if e.Setup != nil {
			r.Setup = *e.Setup
			r.history.fit(r.Setup)
		}
	case EventReplied:
		r.applyReply(e.Reply)
	case EventToolDone:
		step := r.step(e.Step.ID)
		step.Result, step.Error = e.Step.Result, e.Step.Error
		r.finish(step)
	case EventTask:
		r.applyChange(e)
	case EventCheckFailed:
		r.failures[e.Name]++
		if cited := parseDraft(r.draft.Text).Sources; len(cited) > 0 {
			r.cited = cited
		}
		r.draft = nil
		r.history.add(&Message{Role: RoleUser, Text: e.Text})
	case EventFellBack:
		r.fellBack, r.draft = true, nil
	case EventCompacted:
		r.history.compact(*e.Compaction, r.Steps)
	case EventRecorded:
		if r.records == nil {
			r.records = map[string]json.RawMessage{}
		}
		r.records[e.Name] = e.Value
	case EventEnded:
		r.Outcome = *e.Outcome
	}
}

func (r *Run) charge(reply *Reply) {
	if reply != nil && !reply.Runtime {
		r.ModelCalls++
		r.Usage = r.Usage.Plus(reply.Usage)
	}
}

func (r *Run) applyReply(reply *Reply) {
	r.charge(reply)
	r.turn = len(r.Steps)
	if len(reply.Calls) == 0 {
		r.draft = reply
		if reply.CutOff || strings.TrimSpace(reply.Text) == "" {
			return // providers refuse empty turns, and half a reply misleads
		}
	}
	message := reply.Message // a copy, so that its cached encoding dies with the run
	r.history.add(&message)
	for _, call := range reply.Calls {
		r.Steps = append(r.Steps, Step{Call: call, Runtime: reply.Runtime})
	}
}

// step finds a call of the latest turn.
func (r *Run) step(id string) *Step {
	turn := r.Steps[r.turn:]
	return &turn[slices.IndexFunc(turn, func(s Step) bool { return s.ID == id })]
}

// finish marks a step done. Results join the conversation together, in the
// order of their calls, so that it does not depend on which ended first.
func (r *Run) finish(step *Step) {
	step.Done = true
	if !r.midTurn() {
		r.history.addResults(r.Steps[r.turn:])
	}
}

func (r *Run) midTurn() bool {
	return slices.ContainsFunc(r.Steps[r.turn:], func(s Step) bool { return !s.Done })
}

func (r *Run) adopt(child *Run) {
	if i := slices.IndexFunc(r.Children, func(c *Run) bool { return c.ID == child.ID }); i >= 0 {
		r.Children[i] = child
	} else {
		r.Children = append(r.Children, child)
	}
}

// Ready reports whether resuming the run would do anything.
func (r *Run) Ready() bool {
	return r.Status == Running || !r.Status.Final() && slices.ContainsFunc(r.Children, (*Run).Ready)
}

// snapshot copies what the loop changes in place, for code that runs beside it.
func (r *Run) snapshot() *Run {
	c := *r
	c.Steps, c.Tasks, c.Children = slices.Clone(r.Steps), slices.Clone(r.Tasks), slices.Clone(r.Children)
	c.failures, c.records = maps.Clone(r.failures), nil
	return &c
}

// AllTasks returns the tasks of the run and its children.
func (r *Run) AllTasks() []Task {
	tasks := slices.Clone(r.Tasks)
	for _, child := range r.Children {
		tasks = append(tasks, child.AllTasks()...)
	}
	return tasks
}

// Evidence returns what the successful calls of the run and its children
// retrieved, and the results of the tasks done earlier in its session.
func (r *Run) Evidence() []Source {
	var all []Source
	for _, turn := range r.Earlier {
		all = append(all, turn.done...)
	}
	for i := range r.Steps {
		result := &r.Steps[i].Result
		for _, source := range result.Sources {
			if source.Text == "" {
				source.Text = result.Text
			}
			all = append(all, source)
		}
	}
	for _, child := range r.Children {
		all = append(all, child.Evidence()...)
	}
	return all
}

// Before returns the state just before the event numbered seq, without
// children. For a reply, its [Run.Request] is what the model was sent.
func (r *Run) Before(seq int) *Run {
	past := newRun(r.Events[0], r.Earlier)
	for _, e := range r.Events[1:min(max(seq-1, 1), len(r.Events))] {
		past.apply(e)
	}
	return past
}

// Request returns what the model would be sent next.
func (r *Run) Request() *Request {
	req := &Request{Instructions: r.Setup.Instructions, Messages: r.history.sent, Tools: r.Setup.Tools, Run: r}
	if r.history.shortened {
		req.Tools = append(slices.Clip(req.Tools), readResultSpec)
	}
	return req
}
