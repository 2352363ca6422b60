package warrant

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"
)

// A Tool is something that a model may ask for. Make one with [NewTool].
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments. By default it comes from the function's input type.
	Schema json.RawMessage
	// Read declares that the tool changes nothing, so it runs at once. Any
	// other tool is a write: each call waits for a person's approval.
	Read bool
	// Timeout bounds one call. The default is a minute, and a negative one is none.
	Timeout time.Duration

	// Agent is the agent that the tool delegates to, if any. Its writes then
	// count as this agent's when a model claims to have acted.
	Agent *Agent

	// Cite makes a result that has no sources count as evidence under the tool's name.
	Cite bool
	// Recall gives the arguments that read a source again for a follow-up
	// question, or nil if the source is not this tool's.
	Recall func(Source) json.RawMessage
	// Suggest replaces the default of [Tool.CallsFor]. It returns each call's arguments.
	Suggest func(question string) []json.RawMessage

	// Address names where a write goes. An approval lapses if it or the schema changes.
	Address string
	// Idempotent declares that attempts with the same [Task.Key] act once, so a retry is safe.
	Idempotent bool
	// Lookup finds out whether an earlier attempt at the task happened. It
	// returns the result if so, nil if surely not, and an error if it cannot tell.
	Lookup func(ctx context.Context, task Task) (*Result, error)
	// Review sees a write before it becomes a task. An error goes back to the
	// model, and a note goes to the approver.
	Review func(ctx context.Context, arguments json.RawMessage) (note string, err error)
	// Final ends the run when the write is done, with no further model call.
	Final bool
	// AskerApproves lets askers approve their own calls on a server.
	AskerApproves bool

	schema *schema
	run    func(context.Context, json.RawMessage) (Result, error)
	err    error
}

// A Result is what a tool returns. A function may also return a string, or a
// value that the model sees as JSON.
type Result struct {
	Text string `json:"text,omitempty"`
	// Sources are the evidence in Text. One with no text of its own stands for all of Text.
	Sources []Source `json:"sources,omitempty"`
	// Outcome, if set, ends the run with it, as a handoff does.
	Outcome *Outcome `json:"outcome,omitempty"`
}

// NotDone is the error of a write that surely had no effect. Any other error
// from a write means that its outcome is unknown; one with the method
// RetryAfter() time.Duration puts the next attempt off.
type NotDone struct {
	Err error
	// Retry says that another attempt may work, no sooner than After.
	Retry bool
	After time.Duration
}

func (e *NotDone) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *NotDone) Unwrap() error { return e.Err }

// ErrNoGrant is what a write returns to any caller but a run that acts on an approved task.
var ErrNoGrant = errors.New("a write runs only for an approved task")

// NewTool makes a tool of a function. The schema comes from In: a field's
// `jsonschema` tag describes it, an `enum:"a,b"` tag lists its values, and
// `json:",omitempty"` makes it optional. With t.Schema set, In may be
// [json.RawMessage]. A fault in t is reported by [Tool.Err], and when a run starts.
func NewTool[In, Out any](t Tool, fn func(context.Context, In) (Out, error)) *Tool {
	if t.Schema == nil {
		t.schema, t.err = schemaFor(reflect.TypeFor[In]())
	} else {
		t.schema, t.err = compileSchema(t.Schema)
	}
	if t.err == nil {
		t.Schema = t.schema.raw
	}
	// Fixed here, so that setting Read later cannot unlock a write.
	write := !t.Read
	t.run = func(ctx context.Context, arguments json.RawMessage) (Result, error) {
		if write && !useGrant(ctx, t.Name, arguments) {
			return Result{}, &NotDone{Err: ErrNoGrant}
		}
		var in In
		if err := json.Unmarshal(arguments, &in); err != nil {
			return Result{}, &NotDone{Err: fmt.Errorf("invalid arguments: %w", err)}
		}
		out, err := fn(ctx, in)
		if err != nil {
			return Result{}, err
		}
		switch out := any(out).(type) {
		case Result:
			return out, nil
		case string:
			return Result{Text: out}, nil
		}
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(out)
		return Result{Text: string(bytes.TrimSpace(text.Bytes()))}, err
	}
	return &t
}

// Err reports what is wrong with the tool's definition, if anything.
func (t *Tool) Err() error {
	switch {
	case t.Name == "":
		return errors.New("a tool has no name")
	case t.err != nil:
		return fmt.Errorf("tool %s: %w", t.Name, t.err)
	case t.run == nil:
		return fmt.Errorf("tool %s was not made by NewTool", t.Name)
	}
	return nil
}

// Validate says why the arguments do not fit the tool's schema, if they do not.
func (t *Tool) Validate(arguments json.RawMessage) error {
	if err := t.Err(); err != nil {
		return err
	}
	if err := t.schema.validate(arguments); err != nil {
		return fmt.Errorf("invalid arguments for %s: %w", t.Name, err)
	}
	return nil
}

// Call validates the arguments and runs a read. A panic or a time-out comes
// back as an error. A write returns [ErrNoGrant].
func (t *Tool) Call(ctx context.Context, arguments json.RawMessage) (Result, error) {
	if err := t.Validate(arguments); err != nil {
		return Result{}, &NotDone{Err: err}
	}
	result, err := guard(ctx, t.Timeout, func(ctx context.Context) (Result, error) { return t.runIntercepted(ctx, arguments) })
	if err != nil {
		return Result{}, err
	}
	if t.Cite && len(result.Sources) == 0 {
		result.Sources = []Source{{ID: t.Name, Title: t.Name, Kind: "tool"}}
	}
	return result, nil
}

// guard runs a user's function so that it cannot crash or hang the run. A
// function that ignores its context is left behind.
func guard[T any](ctx context.Context, timeout time.Duration, fn func(context.Context) (T, error)) (T, error) {
	if timeout == 0 {
		timeout = time.Minute
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, timedOut(timeout))
		defer cancel()
	}
	var value, zero T
	done := make(chan error, 1)
	go func() {
		err := errors.New("the tool ended without a result")
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v", p)
			}
			done <- err
		}()
		value, err = fn(ctx)
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
	}
	select { // a function that heeds its context gets a moment to finish its journal
	case err := <-done:
		if err == nil || !errors.Is(err, ctx.Err()) {
			return value, err
		}
	case <-time.After(200 * time.Millisecond):
		return zero, leftBehind{context.Cause(ctx)}
	}
	return zero, context.Cause(ctx)
}

// leftBehind is the error of a function that is still running.
type leftBehind struct{ error }

func (e leftBehind) Unwrap() error { return e.error }

type timedOut time.Duration

func (d timedOut) Error() string { return "timed out after " + time.Duration(d).String() }

// A grant lets one write run once, on exactly the approved arguments. Only
// this package can put one in a context.
type grant struct {
	tool      string
	arguments json.RawMessage
	used      atomic.Bool
}

type grantKey struct{}

func useGrant(ctx context.Context, tool string, arguments json.RawMessage) bool {
	g, _ := ctx.Value(grantKey{}).(*grant)
	return g != nil && g.tool == tool && bytes.Equal(g.arguments, arguments) && g.used.CompareAndSwap(false, true)
}
