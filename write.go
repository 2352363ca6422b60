package warrant

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	maxAttempts  = 4 // for each approval
	maxLookups   = 3
	firstBackoff = 250 * time.Millisecond
	maxRetryWait = time.Minute
	// writeGrace lets a write that is under way end after Ctrl-C, as cutting
	// it off would leave its outcome unknown.
	writeGrace = 3 * time.Second
)

func (t *Tool) fingerprint() string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %s", t.Name, t.Address, t.Schema)))
}

// advance takes an approved task one step on: to an attempt, to done, or to failed.
func (r *runner) advance(ctx context.Context, task Task) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	change := func(c Change) error {
		if !slices.Contains(moves, move{task.Status, c.Status, false}) {
			return fmt.Errorf("%w: %s is %s", ErrRefused, task.ID, task.Status)
		}
		c.Task = task.ID
		return r.record(ctx, Event{Kind: EventTask, Change: &c})
	}
	inDoubt := task.uncertain || task.inFlight
	fail := func(c Change) error {
		if c.Status = TaskFailed; inDoubt {
			c.Note = outcomeUnknown + c.Note
		}
		return change(c)
	}
	tool := r.agent.tool(task.Tool)
	if tool == nil {
		return fail(Change{Note: "the agent no longer has this tool"})
	}
	if current := tool.fingerprint(); current != task.fingerprint {
		return fail(Change{Fingerprint: current, Note: "the tool's schema or address changed since the draft, so the approval no longer covers it"})
	}
	call := Call{ID: task.call, Name: task.Tool, Arguments: task.Arguments}
	ctx = r.scoped(ctx, call, &task)

	cause := task.History[len(task.History)-1].Note
	if task.inFlight {
		cause = "the process ended during an attempt"
	}
	if inDoubt {
		found, err := lookUp(ctx, tool, task)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case found != nil:
			return change(Change{Status: TaskDone, Result: validText(found.Text), Note: "found by its key"})
		case err != nil && !tool.Idempotent && !task.overruled:
			return fail(Change{Note: fmt.Sprintf("%s; %v", cause, err)})
		}
		inDoubt = err != nil
	}
	if task.tries >= maxAttempts {
		return fail(Change{Note: fmt.Sprintf("gave up after %d attempts: %s", task.tries, cause)})
	}

	// The intent is durable before the act, so a crash cannot hide an attempt.
	if err := change(Change{Status: TaskApproved, Attempt: task.tries + 1}); err != nil {
		return err
	}
	result, err := attempt(ctx, tool, call)
	if err == nil {
		return change(Change{Status: TaskDone, Result: validText(clip(result.Text, maxResultBytes))})
	}
	wait := firstBackoff<<task.tries + rand.N(firstBackoff)
	ended := Change{Status: TaskApproved, Note: validText(clip(err.Error(), 2000))}
	notDone, sure := errors.AsType[*NotDone](err)
	if sure {
		ended.NoEffect, wait = true, max(wait, notDone.After)
	} else if later, ok := errors.AsType[interface {
		error
		RetryAfter() time.Duration
	}](err); ok {
		wait = max(wait, later.RetryAfter())
	}
	if wait > maxRetryWait {
		ended.Note += fmt.Sprintf("; the service asks to wait %s", wait.Round(time.Second))
	}
	// No look-up can see what an attempt that is still running has yet to do.
	_, running := errors.AsType[leftBehind](err)
	if inDoubt = inDoubt || !sure; sure && !notDone.Retry || wait > maxRetryWait || running && !tool.Idempotent {
		return fail(ended)
	}
	if err := change(ended); err != nil {
		return err
	}
	if lastTry := task.tries+1 >= maxAttempts; lastTry && tool.Lookup == nil || !ended.NoEffect && !tool.Idempotent && tool.Lookup == nil {
		return nil // no retry follows
	}
	return sleep(ctx, wait)
}

func attempt(ctx context.Context, tool *Tool, call Call) (Result, error) {
	writeCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(writeGrace, cancel) })()
	return tool.Call(context.WithValue(writeCtx, grantKey{}, &grant{tool: call.Name, arguments: call.Arguments}), call.Arguments)
}

// lookUp asks whether an attempt happened. An error means that nobody can tell.
func lookUp(ctx context.Context, tool *Tool, task Task) (*Result, error) {
	if tool.Lookup == nil {
		return nil, errors.New("the tool has no way to find out, and another attempt could act twice")
	}
	for try := 1; ; try++ {
		found, err := guard(ctx, tool.Timeout, func(ctx context.Context) (*Result, error) { return tool.Lookup(ctx, task) })
		if err == nil {
			return found, nil
		}
		if try == maxLookups || sleep(ctx, firstBackoff<<try) != nil {
			return nil, fmt.Errorf("looking it up settled nothing: %w", err)
		}
	}
}
