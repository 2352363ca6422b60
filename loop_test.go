package warrant_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/warrant"
	. "example.com/warrant/warranttest"
)

type query struct {
	Text string `json:"text" jsonschema:"what to look for"`
	Kind string `json:"kind,omitempty" enum:"guide,faq"`
}

func read(name string, fn func(context.Context, query) (string, error)) *warrant.Tool {
	return warrant.NewTool(warrant.Tool{Name: name, Read: true}, fn)
}

// echo is a read that counts its calls.
func echo(calls *atomic.Int64) *warrant.Tool {
	return read("echo", func(_ context.Context, q query) (string, error) {
		calls.Add(1)
		return q.Text, nil
	})
}

func ask(t *testing.T, agent *warrant.Agent, want warrant.Status) *warrant.Run {
	t.Helper()
	return finish(t, agent.Start(t.Context(), warrant.Input{Question: "Please help.", Asker: "dana"}), want)
}

func finish(t *testing.T, stream warrant.Stream, want warrant.Status) *warrant.Run {
	t.Helper()
	run, err := stream.Wait(nil)
	if err != nil {
		t.Fatal(err)
	}
	if run.Status != want {
		t.Fatalf("got %s (%q), want %s", run.Status, run.Answer, want)
	}
	return run
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func lastMessage(model *Model) *warrant.Message {
	requests := model.Requests()
	messages := requests[len(requests)-1].Messages
	return messages[len(messages)-1]
}

// counting calls echo with new arguments every turn.
func counting(_ context.Context, req *warrant.Request) (*warrant.Reply, error) {
	return Call("echo", fmt.Sprintf(`{"text":"%d"}`, len(req.Run.Steps)))(context.Background(), req)
}

func TestSchemaComesFromTheType(t *testing.T) {
	want := `{"type":"object","properties":{"text":{"type":"string","description":"what to look for"},"kind":{"type":"string","enum":["guide","faq"]}},"required":["text"],"additionalProperties":false}`
	if got := string(echo(nil).Schema); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestFailuresGoBackToTheModel(t *testing.T) {
	var calls atomic.Int64
	tools := []*warrant.Tool{
		echo(&calls),
		read("broken", func(context.Context, query) (string, error) { return "", errors.New("disk on fire") }),
		read("panics", func(context.Context, query) (string, error) { panic("oops") }),
		warrant.NewTool(warrant.Tool{Name: "hangs", Read: true, Timeout: time.Millisecond}, func(context.Context, query) (string, error) {
			<-t.Context().Done()
			return "", nil
		}),
	}
	for _, c := range []struct{ tool, arguments, want string }{
		{"broken", `{"text":"x"}`, "disk on fire"},
		{"panics", `{"text":"x"}`, "panic: oops"},
		{"hangs", `{"text":"x"}`, "timed out after 1ms"},
		{"ecko", `{}`, `no tool named "ecko". The tools are: echo, broken`},
		{"echo", `{}`, `missing properties: ["text"]`},
		{"echo", `{"text":"x","kind":"book"}`, "kind: enum: book does not equal any of: [guide faq]"},
		{"echo", `{"text":5}`, `text: type: 5 has type "integer", want "string"`},
		{"echo", `{"text":"cut sh`, "not a JSON object"},
		{"echo", `["x"]`, "not a JSON object"},
	} {
		model := Script(Call(c.tool, c.arguments), Say("Sorry."))
		ask(t, &warrant.Agent{Model: model, Tools: tools}, warrant.Answered)
		if m := lastMessage(model); !m.Failed || !strings.Contains(m.Text, c.want) {
			t.Errorf("%s %s: the model saw %q, want %q", c.tool, c.arguments, m.Text, c.want)
		}
	}
	if calls.Load() != 0 {
		t.Error("echo ran on invalid arguments")
	}
}

func TestReadsRunInParallelAndComeBackInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wait := read("wait", func(_ context.Context, q query) (string, error) {
			d, err := time.ParseDuration(q.Text)
			time.Sleep(d)
			return q.Text, err
		})
		model := Script(Call("wait", `{"text":"3s"}`, "wait", `{"text":"1s"}`), Say("Done."))
		run := ask(t, &warrant.Agent{Model: model, Tools: []*warrant.Tool{wait}}, warrant.Answered)
		if run.Elapsed != 3*time.Second || lastMessage(model).Text != "1s" {
			t.Errorf("took %s, and the last result is %q", run.Elapsed, lastMessage(model).Text)
		}
	})
}

func TestLimitsStop(t *testing.T) {
	priced := func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		time.Sleep(time.Second)
		reply, err := counting(ctx, req)
		reply.Usage = warrant.Usage{InputTokens: 90, OutputTokens: 10, Cost: new(0.25)}
		return reply, err
	}
	for want, c := range map[string]struct {
		limits warrant.Limits
		calls  int
	}{
		"step limit (0)": {warrant.Limits{Steps: new(0)}, 0}, "step limit (8)": {warrant.Limits{}, 8},
		"token limit": {warrant.Limits{Tokens: 250}, 3}, "cost limit": {warrant.Limits{Dollars: 0.5}, 2},
		"time limit": {warrant.Limits{Time: 4 * time.Second}, 4},
	} {
		synctest.Test(t, func(t *testing.T) {
			model := Script(priced)
			run := ask(t, &warrant.Agent{Model: model, Tools: []*warrant.Tool{echo(new(atomic.Int64))}, Limits: c.limits, Contact: "call 4357"}, warrant.Stopped)
			contains(t, run.Answer, want, "call 4357")
			if len(model.Requests()) != c.calls {
				t.Errorf("%s: %d model calls, want %d", want, len(model.Requests()), c.calls)
			}
		})
	}
}

func TestCostLimitWithoutAPriceStops(t *testing.T) {
	run := ask(t, &warrant.Agent{Model: Script(counting), Limits: warrant.Limits{Dollars: 1}}, warrant.Stopped)
	contains(t, run.Answer, "price is not known")
}

func TestIncompleteRepliesAreNeverAnswers(t *testing.T) {
	var calls atomic.Int64
	cutOff := func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		reply, err := Call("echo", `{"text":"x"}`)(ctx, req)
		reply.Text, reply.CutOff = "First, make sure", true
		return reply, err
	}
	tools := []*warrant.Tool{echo(&calls)}
	ask(t, &warrant.Agent{Model: Script(cutOff), Tools: tools}, warrant.Stopped)
	ask(t, &warrant.Agent{Model: Script(Say(" \n"))}, warrant.Failed)
	ask(t, &warrant.Agent{Model: Script(Say(""), Say("Now."))}, warrant.Answered)
	contains(t, ask(t, &warrant.Agent{Model: Script(Fail(errors.New("refused")))}, warrant.Failed).Answer, "refused")
	if calls.Load() != 0 {
		t.Error("a call in a cut-off reply ran")
	}
}

func TestRepeatingEndsInANudgeThenAStop(t *testing.T) {
	var calls atomic.Int64
	model := Script(Call("echo", `{"text":"x"}`))
	run := ask(t, &warrant.Agent{Model: model, Tools: []*warrant.Tool{echo(&calls)}}, warrant.Stopped)
	contains(t, lastMessage(model).Text, "already made")
	if calls.Load() != 2 || run.ModelCalls != 4 {
		t.Errorf("%d tool calls and %d model calls, want 2 and 4", calls.Load(), run.ModelCalls)
	}
}

func TestPollingIsNotRepeating(t *testing.T) {
	var polls atomic.Int64
	poll := read("poll", func(context.Context, query) (string, error) { return fmt.Sprint(polls.Add(1)), nil })
	ask(t, &warrant.Agent{Model: Script(Call("poll", `{"text":"job"}`)), Tools: []*warrant.Tool{poll}}, warrant.Stopped)
	if polls.Load() != 8 {
		t.Errorf("polled %d times, want 8", polls.Load())
	}
}

func TestCancellingLeavesARunThatResumes(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var once sync.Once
	var calls atomic.Int64
	deaf := read("deaf", func(context.Context, query) (string, error) {
		first := false
		once.Do(func() { first = true })
		if first {
			cancel()
			<-t.Context().Done()
		}
		return "heard", nil
	})
	model := Script(Call("echo", `{"text":"x"}`), Call("deaf", `{"text":"x"}`), Say("Done."))
	agent := &warrant.Agent{Model: model, Tools: []*warrant.Tool{deaf, echo(&calls)}}
	run, err := agent.Ask(ctx, "Go.")
	if !errors.Is(err, context.Canceled) || run.Status != warrant.Running {
		t.Fatalf("got %v, %v", run, err)
	}
	finish(t, agent.Resume(t.Context(), run.ID), warrant.Answered)
	if calls.Load() != 1 || len(model.Requests()) != 3 {
		t.Errorf("%d tool calls and %d model calls, want 1 and 3", calls.Load(), len(model.Requests()))
	}
}

func TestLeavingAStreamStopsTheRun(t *testing.T) {
	agent := &warrant.Agent{Model: Script(counting), Tools: []*warrant.Tool{echo(new(atomic.Int64))}}
	var id string
	for e := range agent.Start(t.Context(), warrant.Input{Question: "Go."}) {
		if id = e.Run; e.Kind == warrant.EventToolDone {
			break
		}
	}
	if run, err := warrant.Load(t.Context(), agent.Store, id); err != nil || run.ModelCalls != 1 || !run.Ready() {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestTextStreamsOnlyWhenNothingHoldsIt(t *testing.T) {
	for want, checks := range map[string][]warrant.Check{"Hi.": nil, "": {forbid("secret")}} {
		var streamed string
		agent := &warrant.Agent{Model: Script(Say("Hi.")), Checks: checks}
		_, _ = agent.Start(t.Context(), warrant.Input{Question: "Hi"}).Wait(func(e warrant.Event) {
			if e.Kind == warrant.EventText {
				streamed += e.Text
			}
		})
		if streamed != want {
			t.Errorf("streamed %q, want %q", streamed, want)
		}
	}
}

func TestStartingAnIDTwiceRunsOnce(t *testing.T) {
	model := Script(Say("Hi."))
	agent := &warrant.Agent{Model: model}
	for range 2 {
		finish(t, agent.Start(t.Context(), warrant.Input{ID: "once", Question: "Hi"}), warrant.Answered)
	}
	if len(model.Requests()) != 1 {
		t.Errorf("%d model calls", len(model.Requests()))
	}
}

func TestBadInputAndBadAgentsAreErrors(t *testing.T) {
	model := Script(Say("Hi."))
	for _, in := range []warrant.Input{{Question: " "}, {Question: strings.Repeat("x", warrant.MaxQuestionBytes+1)}, {Question: "q", ID: "a.b"}} {
		if _, err := (&warrant.Agent{Model: model}).Start(t.Context(), in).Wait(nil); !errors.Is(err, warrant.ErrInvalid) {
			t.Errorf("id %q, %d bytes: got %v", in.ID, len(in.Question), err)
		}
	}
	for want, agent := range map[string]*warrant.Agent{
		"no model":           {},
		"already taken":      {Model: model, Tools: []*warrant.Tool{echo(nil), echo(nil)}},
		"NewTool":            {Model: model, Tools: []*warrant.Tool{{Name: "bare"}}},
		"not one of":         {Model: model, Require: []string{"missing"}},
		"cannot be negative": {Model: model, Limits: warrant.Limits{Steps: new(-1)}},
	} {
		if _, err := agent.Ask(t.Context(), "q"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
