package replay_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/warrant"
	"example.com/warrant/replay"
	"example.com/warrant/team"
	"example.com/warrant/warranttest"
)

var say, call = warranttest.Say, warranttest.Call

// A world counts everything that a replay must not cause.
type world struct{ effects atomic.Int64 }

func (w *world) agent(name string, turns ...warranttest.Turn) *warrant.Agent {
	for i, turn := range turns {
		turns[i] = func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
			w.effects.Add(1)
			return turn(ctx, req)
		}
	}
	type input struct {
		Text string `json:"text,omitempty"`
	}
	act := func(_ context.Context, in input) (int64, error) {
		n := w.effects.Add(1)
		if in.Text == "break" {
			return 0, &warrant.NotDone{Err: errors.New("it broke")}
		}
		return n, nil
	}
	return &warrant.Agent{Name: name, Model: warranttest.Script(turns...), Tools: []*warrant.Tool{
		warrant.NewTool(warrant.Tool{Name: "look", Read: true}, act), warrant.NewTool(warrant.Tool{Name: "save"}, act),
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func record(t *testing.T, agent *warrant.Agent, decisions ...warrant.Decision) *warrant.Run {
	run := must(agent.Ask(t.Context(), "question"))
	for _, decision := range decisions {
		must(warrant.Decide(t.Context(), agent.Store, run.AllTasks()[0].ID, decision))
		run = must(agent.Resume(t.Context(), run.ID).Wait(nil))
	}
	return must(warrant.Load(t.Context(), agent.Store, run.ID))
}

func TestAnUnchangedAgentReplaysTheSameWithNoEffects(t *testing.T) {
	w := new(world)
	approve := warrant.Decision{Status: warrant.TaskApproved, By: "dana"}
	writer := func(arguments string) *warrant.Agent { return w.agent("desk", call("save", arguments), say("Good.")) }
	boss := func(child *warrant.Agent) *warrant.Agent {
		a := w.agent("boss", call("look", `{}`, "ask_desk", `{"question":"inner"}`), say("Over."))
		a.Tools = append(a.Tools, team.Tool(child))
		return a
	}
	helped := w.agent("desk", say(""))
	helped.Prefetch, helped.Fallback = []string{"look"}, w.agent("", call("look", `{"text":"again"}`), say("By rule.")).Model
	verified := writer(`{}`)
	verifier := w.agent("verifier", say(`{"reason":"Fine.","agree":true}`))
	verifier.Tools = nil
	team.Verify(verified, verifier)
	flow := &warrant.Agent{Flow: func(ctx context.Context, _ string) (warrant.Outcome, error) {
		n, err := warrant.Record(ctx, "count", func(context.Context) (int64, error) { return w.effects.Add(1), nil })
		return warrant.Outcome{Status: warrant.Answered, Answer: strings.Repeat("x", int(n))}, err
	}}
	for name, c := range map[string]struct {
		agent     *warrant.Agent
		decisions []warrant.Decision
	}{
		"reads":          {agent: w.agent("desk", call("look", `{}`, "look", `{}`, "look", `{"text":"break"}`, "look", `{"text":1}`, "none", `{}`), call("look", `{}`), say("Done."))},
		"server error":   {agent: w.agent("desk", call("look", `{}`), warranttest.Fail(errors.New("503")))},
		"stopped":        {agent: w.agent("desk", call("look", `{}`))},
		"helps":          {agent: helped},
		"flow":           {agent: flow},
		"child":          {agent: boss(w.agent("desk", call("look", `{}`), say("Inner.")))},
		"child's write":  {boss(writer(`{}`)), []warrant.Decision{approve}},
		"verified":       {verified, []warrant.Decision{approve}},
		"parked":         {agent: writer(`{}`)},
		"approved":       {writer(`{}`), []warrant.Decision{approve}},
		"corrected":      {writer(`{}`), []warrant.Decision{{Status: warrant.TaskApproved, By: "dana", Arguments: json.RawMessage(`{"text":"better"}`)}}},
		"rejected":       {writer(`{}`), []warrant.Decision{{Status: warrant.TaskRejected, By: "dana", Note: "no"}}},
		"failed write":   {writer(`{"text":"break"}`), []warrant.Decision{approve}},
		"done by person": {writer(`{"text":"break"}`), []warrant.Decision{approve, {Status: warrant.TaskDone, By: "dana"}}},
	} {
		t.Run(name, func(t *testing.T) {
			run := record(t, c.agent, c.decisions...)
			before := w.effects.Load()
			if result := must(replay.Run(t.Context(), c.agent, run)); !result.Same || !strings.HasPrefix(result.Matched[len(result.Matched)-1], "ended as "+string(run.Status)) {
				t.Errorf("%+v\n%+v", result, result.Difference)
			}
			if w.effects.Load() != before || len(must(c.agent.Store.Events(t.Context(), run.ID, 0))) != len(run.Events) {
				t.Error("the replay reached a model, a tool or the store")
			}
		})
	}
}

func TestTheFirstDifference(t *testing.T) {
	refuse := warrant.Check{Name: "strict", Judge: func(context.Context, *warrant.Run, warrant.Draft) (warrant.Verdict, error) {
		return warrant.Verdict{Problem: "too short"}, nil
	}}
	for _, c := range []struct {
		change   func(*warrant.Agent)
		step     int
		replayed string
		changes  string
	}{
		{func(a *warrant.Agent) { a.Checks = []warrant.Check{refuse} }, 5, `the check "strict" failed: too short`, ""},
		{func(a *warrant.Agent) { a.Limits.Steps = new(1) }, 4, "ended as stopped", ""},
		{func(a *warrant.Agent) { a.Prefetch = []string{"look"} }, 2, "the runtime called look", ""},
		{func(a *warrant.Agent) { a.Tools = a.Tools[1:] }, 3, "look failed: there is no tool", "the tool look is gone"},
		{func(a *warrant.Agent) { a.Instructions = "Be brief." }, 0, "", "the instructions changed"},
	} {
		agent := new(world).agent("desk", call("look", `{}`), say("Done."))
		run := record(t, agent)
		c.change(agent)
		result := must(replay.Run(t.Context(), agent, run))
		var got replay.Difference
		if result.Difference != nil {
			got = *result.Difference
		}
		if result.Same || got.Step != c.step || !strings.HasPrefix(got.Replayed, c.replayed) || strings.Join(result.Changes, "; ") != c.changes {
			t.Errorf("want step %d %q and %q, got %+v and %q", c.step, c.replayed, c.changes, got, result.Changes)
		}
	}
}

func TestAnInterruptedRunReplaysAsFarAsItGot(t *testing.T) {
	agent := new(world).agent("desk", call("look", `{}`), say("Done."))
	var id string
	for e := range agent.Start(t.Context(), warrant.Input{Question: "question"}) {
		if id = e.Run; e.Kind == warrant.EventToolDone {
			break
		}
	}
	if result := must(replay.Run(t.Context(), agent, must(warrant.Load(t.Context(), agent.Store, id)))); !result.Same || len(result.Matched) < 3 {
		t.Errorf("%+v\n%+v", result, result.Difference)
	}
}
