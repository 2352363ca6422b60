package warrant

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// MaxQuestionBytes is the size of the longest question that a run takes.
const MaxQuestionBytes = 256 << 10

const maxNameBytes = 500

const idCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

// ErrInvalid is wrapped by the error for an [Input] that cannot start a run.
var ErrInvalid = errors.New("invalid input")

// An Agent is a model, its tools and the rules that it works under. Only Model
// is required. An Agent may serve many runs at once, and may be copied.
type Agent struct {
	Name         string
	Description  string
	Instructions string
	Model        Model
	Tools        []*Tool
	Checks       []Check
	Limits       Limits
	// Output, if set, is the JSON Schema that an answer must fit. See [AskFor].
	Output json.RawMessage
	// Contact says where to turn. It is added to needs_info and stopped outcomes.
	Contact string
	// Redact, if set, takes secrets out of an [Input]'s question, turns and
	// calls, ahead of the journal and the model.
	Redact func(string) string

	// Prefetch names reads that code makes before the first model call, with
	// the arguments of [Tool.CallsFor].
	Prefetch []string
	// Require names tools that must have run without error before an answer.
	Require []string
	// Fallback, a policy in code, takes over when Model cannot give an answer
	// that passes the checks. Its own answer is checked too.
	Fallback Model

	// Flow, if set, runs in place of the model loop. After a crash or an
	// approval it runs again from the top, so it must do its work through
	// [Agent.Delegate] and [Record], and return their errors.
	Flow func(ctx context.Context, question string) (Outcome, error)

	// Store keeps the journals. If nil, the first run sets it to a [MemoryStore].
	Store Store
	// Origin is saved with each run, so that another process can build the same agent.
	Origin map[string]string
}

// Limits bound a run together with its children. Reaching one gives [Stopped].
type Limits struct {
	// Steps is the most model calls, as in new(20). The default is 8, or 100 for a Flow.
	Steps *int
	// Tokens, in and out, and Dollars are checked before each model call. Zero is no limit.
	Tokens  int
	Dollars float64
	// Time bounds the time spent working. Zero is no limit.
	Time time.Duration
}

// A Stream is the events of a run and its children as they happen. The run
// works while the stream is read; leaving early stops it, ready to be resumed.
// Unchecked text passes by in replies: only the last Outcome is the answer.
type Stream iter.Seq2[Event, error]

// Wait reads the stream to its end, showing each event to watch if it is not
// nil. After an error, such as cancellation, the run is as far as it got, or nil.
func (s Stream) Wait(watch func(Event)) (run *Run, err error) {
	for e, err := range s {
		if e.result != nil {
			run = e.result
		}
		if err != nil {
			return run, err
		}
		if watch != nil {
			watch(e)
		}
	}
	return run, nil
}

// Ask runs the agent on a question and waits for the outcome.
func (a *Agent) Ask(ctx context.Context, question string) (*Run, error) {
	return a.Start(ctx, Input{Question: question}).Wait(nil)
}

// AskFor runs the agent and decodes its answer, which must fit T's schema (see
// [NewTool]). Any outcome but [Answered] is an error.
func AskFor[T any](ctx context.Context, a *Agent, question string) (value T, run *Run, err error) {
	a.store()
	output, err := schemaFor(reflect.TypeFor[T]())
	if err != nil {
		return value, nil, err
	}
	typed := *a
	typed.Output = output.raw
	if run, err = typed.Ask(ctx, question); err != nil {
		return value, run, err
	}
	if run.Status != Answered {
		return value, run, fmt.Errorf("the run ended as %s: %s", run.Status, run.Answer)
	}
	err = json.Unmarshal([]byte(run.Answer), &value)
	return value, run, err
}

// Start begins a run.
func (a *Agent) Start(ctx context.Context, in Input) Stream {
	return a.stream(ctx, func(ctx context.Context, r *runner) error {
		asked, err := r.agent.asked(ctx, in)
		if err != nil {
			return err
		}
		return r.start(ctx, asked)
	})
}

// Resume goes on with a run from its journal. A run that has ended, or still
// waits for a person, gives its outcome again. If another process is working
// on it, Resume waits a few seconds and then fails with [ErrBusy].
func (a *Agent) Resume(ctx context.Context, run string) Stream {
	return a.stream(ctx, func(ctx context.Context, r *runner) error { return r.resume(ctx, RootID(run)) })
}

// Submit saves a question without working on it, for [Agent.Resume] here or
// elsewhere. It returns the run's id.
func (a *Agent) Submit(ctx context.Context, in Input) (string, error) {
	a = a.intercepted(ctx)
	asked, err := a.asked(ctx, in)
	if err != nil {
		return "", err
	}
	if err := a.store().Append(ctx, NoLease, asked); err != nil && !errors.Is(err, ErrConflict) {
		return "", err
	}
	return asked.Run, nil
}

func (a *Agent) stream(ctx context.Context, work func(context.Context, *runner) error) Stream {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		a := a.intercepted(ctx)
		t := &tree{store: a.store(), yield: yield, cancel: cancel}
		r := &runner{tree: t, agent: a}
		err := a.Err()
		if err == nil {
			err = work(ctx, r)
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		var last Event
		if err == nil {
			last = r.run.Events[len(r.run.Events)-1]
		}
		last.result = r.run
		if t.yield != nil {
			t.yield = nil
			yield(last, err)
		}
	}
}

func (a *Agent) asked(ctx context.Context, in Input) (Event, error) {
	var err error
	switch {
	case strings.TrimSpace(in.Question) == "":
		return Event{}, fmt.Errorf("%w: the question is empty", ErrInvalid)
	case len(in.Question) > MaxQuestionBytes:
		return Event{}, fmt.Errorf("%w: the question has %d bytes, and the limit is %d", ErrInvalid, len(in.Question), MaxQuestionBytes)
	case len(in.ID) > 64 || strings.Trim(in.ID, idCharacters) != "":
		return Event{}, fmt.Errorf("%w: a run id is up to 64 letters, digits, - and _", ErrInvalid)
	case max(len(in.Asker), len(in.Session)) > maxNameBytes:
		return Event{}, fmt.Errorf("%w: the name of an asker or a session has at most %d bytes", ErrInvalid, maxNameBytes)
	case in.Session != "" && in.Earlier == nil:
		in.Earlier, err = sessionRefs(ctx, a.store(), in)
	}
	if a.Redact != nil {
		in = in.redacted(a.Redact)
	}
	id := in.ID
	if id == "" {
		id = "r-" + strings.ToLower(rand.Text()[:12])
	}
	in.ID, in.Agent, in.Output, in.Origin, in.Question = "", a.Name, a.Output, a.Origin, validText(in.Question)
	return Event{Run: id, Seq: 1, Time: now(), Kind: EventAsked, Input: &in}, err
}

// validText makes text what it will be when it is read back from a journal.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

var defaultStore sync.Mutex

func (a *Agent) store() Store {
	defaultStore.Lock()
	defer defaultStore.Unlock()
	if a.Store == nil {
		a.Store = new(MemoryStore)
	}
	return a.Store
}

func (a *Agent) tool(name string) *Tool {
	if i := slices.IndexFunc(a.Tools, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return a.Tools[i]
	}
	return nil
}

// Err reports what is wrong with the agent's definition, if anything.
func (a *Agent) Err() error {
	if l := a.Limits; l.Steps != nil && *l.Steps < 0 || l.Tokens < 0 || l.Dollars < 0 || l.Time < 0 {
		return errors.New("a limit cannot be negative")
	}
	names := make(map[string]bool, len(a.Tools))
	for _, tool := range a.Tools {
		if err := tool.Err(); err != nil {
			return err
		}
		if names[tool.Name] || tool.Name == readResultSpec.Name {
			return fmt.Errorf("the tool name %s is already taken", tool.Name)
		}
		names[tool.Name] = true
	}
	for _, name := range slices.Concat(a.Prefetch, a.Require) {
		if !names[name] {
			return fmt.Errorf("%s is to be prefetched or required, but it is not one of the agent's tools", name)
		}
	}
	for _, name := range a.Prefetch {
		if !a.tool(name).Read {
			return fmt.Errorf("%s is a write, so it cannot be prefetched", name)
		}
	}
	return nil
}

func (a *Agent) setup(ctx context.Context) Setup {
	s := Setup{Instructions: a.Instructions, Tools: make([]ToolSpec, len(a.Tools))}
	for i, tool := range a.Tools {
		s.Tools[i] = ToolSpec{tool.Name, tool.Description, tool.Schema}
	}
	if a.Output != nil {
		s.Instructions += "\n\nGive your final answer as JSON that fits this schema:\n" + string(a.Output)
	}
	if a.Model != nil {
		s.Model = a.Model.Name()
		if a.Flow == nil && a.maxSteps() > 0 {
			s.Window = a.Model.Window(ctx)
		}
	}
	return s
}

func (s Setup) equal(t Setup) bool {
	return s.Model == t.Model && s.Window == t.Window && s.Instructions == t.Instructions &&
		slices.EqualFunc(s.Tools, t.Tools, func(a, b ToolSpec) bool { return reflect.DeepEqual(a, b) })
}
