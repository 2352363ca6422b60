package warrant

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// repeatsAllowed is how often the same calls may give the same results in a
	// row. The next time brings a nudge, and the one after that a stop.
	repeatsAllowed = 2
	nudge          = "this exact call was already made, and gave the same result each time. Use that result, try something else, or answer now"
	parallelReads  = 16
	maxTurnCalls   = 64
	maxResultBytes = 16 << 20
)

// admit gives each call a unique id and arguments that a journal and a provider can carry.
func (r *Run) admit(calls []Call) []Call {
	calls = slices.Clone(calls)
	for i := range calls {
		call := &calls[i]
		taken := func(c Call) bool { return c.ID == call.ID }
		for n := len(r.Steps) + i + 1; call.ID == "" || slices.ContainsFunc(calls[:i], taken) ||
			slices.ContainsFunc(r.Steps, func(s Step) bool { return taken(s.Call) }); n++ {
			call.ID = fmt.Sprintf("call%05d", n) // nine letters and digits, as the strictest provider wants
		}
		written := bytes.TrimSpace(call.Arguments)
		call.Arguments = json.RawMessage("{}")
		if compact, err := json.Marshal(json.RawMessage(written)); err == nil && compact[0] == '{' {
			call.Arguments = compact
		} else if len(written) > 0 && call.Problem == "" {
			call.Problem = "the arguments are not a JSON object: " + validText(clip(string(written), 200))
		}
		if i >= maxTurnCalls {
			call.Problem = fmt.Sprintf("one turn takes at most %d calls", maxTurnCalls)
		}
	}
	return calls
}

// repeats counts the latest turns in a row that made the same calls to the same effect.
func (r *Run) repeats() int {
	turn := r.Steps[r.turn:]
	if len(turn) == 0 {
		return 0
	}
	count := 1
	var seen []Step // the latest of these turns that really ran
	if turn[0].Done && turn[0].Error != nudge {
		seen = turn
	}
	for end := r.turn; end >= len(turn); end -= len(turn) {
		before := r.Steps[end-len(turn) : end]
		if !slices.EqualFunc(before, turn, func(a, b Step) bool { return !a.Runtime && a.same(b.Call) }) {
			break
		}
		if before[0].Error != nudge {
			if seen != nil && !slices.EqualFunc(before, seen, func(a, b Step) bool { return a.Result.Text == b.Result.Text && a.Error == b.Error }) {
				break
			}
			seen = before
		}
		if count++; count > repeatsAllowed+1 {
			break
		}
	}
	return count
}

// runTurn runs the turn's reads, makes tasks of its writes, and acts on the
// approved ones. If anything then still waits for a person, the run parks.
func (r *runner) runTurn(ctx context.Context) error {
	var reads, writes []Step
	repeated := r.run.repeats() > repeatsAllowed
	for _, step := range r.run.Steps[r.run.turn:] {
		if repeated && !step.Runtime {
			step.Problem = nudge
		}
		switch tool := r.agent.tool(step.Name); {
		case step.Done || step.Task != "":
		case tool != nil && !tool.Read && step.Problem == "":
			writes = append(writes, step)
		default:
			reads = append(reads, step)
		}
	}
	if err := r.readAll(ctx, reads); err != nil {
		return err
	}
	for _, step := range writes {
		if err := r.propose(ctx, step.Call); err != nil {
			return err
		}
	}
	for {
		i := slices.IndexFunc(r.run.Tasks, func(t Task) bool { return t.Status == TaskApproved })
		if i < 0 {
			break
		}
		if err := r.advance(ctx, r.run.Tasks[i]); err != nil {
			return err
		}
	}
	if r.run.midTurn() {
		return r.end(ctx, Outcome{Status: PendingApproval})
	}
	return nil
}

func (r *runner) readAll(ctx context.Context, steps []Step) error {
	if len(steps) == 1 {
		return r.read(ctx, steps[0].Call)
	}
	var wg sync.WaitGroup
	errs := make([]error, len(steps))
	slots := make(chan struct{}, parallelReads)
	for i, step := range steps {
		slots <- struct{}{}
		wg.Go(func() {
			errs[i] = r.read(ctx, step.Call)
			<-slots
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (r *runner) read(ctx context.Context, call Call) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	began := time.Now()
	var result Result
	switch tool := r.agent.tool(call.Name); {
	case call.Problem != "":
		err = errors.New(call.Problem)
	case call.Name == readResultSpec.Name:
		r.mu.Lock()
		result, err = r.run.readResult(call.Arguments)
		r.mu.Unlock()
	case tool == nil && r.hasUnfinishedChild(call): // not journalled, so that mending the agent saves the run
		return fmt.Errorf("the agent no longer has the tool %s, whose work is unfinished: put it back, and resume", call.Name)
	case tool == nil:
		err = fmt.Errorf("there is no tool named %q. %s", clip(call.Name, 100), r.agent.toolList())
	case tool.Timeout < 0: // a child run keeps to the time limit by itself
		result, err = tool.Call(r.scoped(ctx, call, nil), call.Arguments)
	default:
		callCtx, cancel := r.inTime(r.scoped(ctx, call, nil))
		defer cancel()
		result, err = tool.Call(callCtx, call.Arguments)
	}
	return r.finishCall(ctx, call, result, err, time.Since(began))
}

// finishCall journals a call's result or error. A call that was interrupted,
// or that waits for a child's approval, stays open and is made again on resume.
func (r *runner) finishCall(ctx context.Context, call Call, result Result, err error, took time.Duration) error {
	step := &Step{Call: Call{ID: call.ID, Name: call.Name}}
	switch {
	case errors.Is(err, ErrParked):
		return nil
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrBusy):
		return err
	case err != nil:
		step.Error = validText(clip(err.Error(), maxTurnBytes))
		if step.Error == "" {
			step.Error = "the tool failed"
		}
	case len(result.Text) > maxResultBytes:
		step.Error = fmt.Sprintf("the result has %d bytes, and the limit is %d", len(result.Text), maxResultBytes)
	default:
		step.Result = result
		step.Result.Text = validText(result.Text)
	}
	return r.record(ctx, Event{Kind: EventToolDone, Step: step, Took: took})
}

func (a *Agent) toolList() string {
	if len(a.Tools) == 0 {
		return "You have no tools."
	}
	names := make([]string, len(a.Tools))
	for i, tool := range a.Tools {
		names[i] = tool.Name
	}
	return "The tools are: " + strings.Join(names, ", ") + "."
}

// propose turns a valid write into a task. This is all that a model can cause.
func (r *runner) propose(ctx context.Context, call Call) error {
	tool := r.agent.tool(call.Name)
	err := tool.Validate(call.Arguments)
	for _, task := range r.run.Tasks {
		if call.same(Call{Name: task.Tool, Arguments: task.History[0].Arguments}) {
			err = fmt.Errorf("this repeats task %s, which is %s", task.ID, task.Status)
		}
	}
	var note string
	if err == nil && tool.Review != nil {
		note, err = guard(r.scoped(ctx, call, nil), -1, func(ctx context.Context) (string, error) { return tool.Review(ctx, call.Arguments) })
	}
	if err != nil {
		return r.finishCall(ctx, call, Result{}, err, 0)
	}
	number, err := r.store.NextTask(ctx)
	if err != nil {
		return err
	}
	return r.record(ctx, Event{Kind: EventTask, Change: &Change{
		Task: fmt.Sprintf("T-%03d", number), Status: TaskPending, Note: note, Call: call.ID, Arguments: call.Arguments,
		Key: strings.ToLower(rand.Text()), Fingerprint: tool.fingerprint(),
	}})
}
