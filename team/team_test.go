package team_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/warrant"
	"example.com/warrant/team"
	wt "example.com/warrant/warranttest"
)

func guide() *warrant.Tool {
	return warrant.NewTool(warrant.Tool{Name: "read", Read: true}, func(context.Context, struct{}) (warrant.Result, error) {
		return warrant.Result{Text: "Restart the router.", Sources: []warrant.Source{{ID: "wifi", Title: "Wi-Fi", Kind: "document"}}}, nil
	})
}

func unlock(count *atomic.Int32) *warrant.Tool {
	type input struct {
		User string `json:"user"`
	}
	seen := map[string]bool{}
	return warrant.NewTool(warrant.Tool{Name: "unlock", Idempotent: true}, func(ctx context.Context, _ input) (string, error) {
		if key := warrant.Current(ctx).Task.Key; !seen[key] {
			seen[key] = true
			count.Add(1)
		}
		return "Unlocked.", nil
	})
}

// cited passes only citations of what the run or its children retrieved.
var cited = warrant.Check{Name: "cited", Judge: func(_ context.Context, run *warrant.Run, draft warrant.Draft) (warrant.Verdict, error) {
	for _, source := range run.Evidence() {
		if len(draft.Sources) > 0 && draft.Sources[0].ID == source.ID {
			return warrant.Verdict{}, nil
		}
	}
	return warrant.Verdict{Problem: "Cite a source."}, nil
}}

func network() *warrant.Agent {
	return &warrant.Agent{
		Name: "network", Tools: []*warrant.Tool{guide()}, Checks: []warrant.Check{cited},
		Model: wt.Script(wt.Call("read", "{}"), wt.Say("Restart the router.\nSources: wifi")),
	}
}

func accounts(count *atomic.Int32) *warrant.Agent {
	return &warrant.Agent{Name: "accounts", Tools: []*warrant.Tool{unlock(count)}, Model: wt.Script(wt.Call("unlock", `{"user":"dana"}`), wt.Say("Try again now."))}
}

func ask(t *testing.T, agent *warrant.Agent, want warrant.Status) *warrant.Run {
	t.Helper()
	run, err := agent.Ask(t.Context(), "Help me")
	if err != nil || run.Status != want {
		t.Fatalf("got %+v, %v; want %s", run.Outcome, err, want)
	}
	return run
}

func decide(t *testing.T, agent *warrant.Agent, run *warrant.Run, d warrant.Decision) *warrant.Run {
	t.Helper()
	d.By = "sam"
	tasks := run.AllTasks()
	if _, err := warrant.Decide(t.Context(), agent.Store, tasks[len(tasks)-1].ID, d); err != nil {
		t.Fatal(err)
	}
	run, err := agent.Resume(t.Context(), run.ID).Wait(nil)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestToolPassesEvidenceUp(t *testing.T) {
	run := ask(t, &warrant.Agent{
		Tools: []*warrant.Tool{team.Tool(network())}, Checks: []warrant.Check{cited},
		Model: wt.Script(wt.Call("ask_network", `{"question":"No Wi-Fi"}`), wt.Say("Restart it.\nSources: wifi")),
	}, warrant.Answered)
	if run.ModelCalls != 4 || run.Steps[0].Result.Text != "Restart the router.\nSources: wifi" || run.Children[0].Question != "No Wi-Fi" {
		t.Errorf("%d model calls, steps %+v", run.ModelCalls, run.Steps)
	}
}

func TestAFailedChildIsInformation(t *testing.T) {
	broken := &warrant.Agent{Name: "Net Ops", Model: wt.Script(wt.Fail(errors.New("down")))}
	run := ask(t, &warrant.Agent{Tools: []*warrant.Tool{team.Tool(broken)}, Model: wt.Script(wt.Call("ask_net_ops", `{"question":"?"}`), wt.Say("Sorry."))}, warrant.Answered)
	if !strings.Contains(run.Steps[0].Error, "ended as failed") {
		t.Errorf("error %q", run.Steps[0].Error)
	}
}

func TestHandoffGivesTheQuestionToOneAgent(t *testing.T) {
	var count atomic.Int32
	triage := &warrant.Agent{
		Tools: []*warrant.Tool{team.Handoff(network()), team.Handoff(accounts(&count))},
		Model: wt.Script(wt.Call("hand_to_network", `{"reason":"wifi"}`, "hand_to_accounts", "{}")),
	}
	run, err := triage.Start(t.Context(), warrant.Input{Question: "Still down", Asker: "dana", Earlier: []warrant.Turn{{Question: "No Wi-Fi", Answer: "Wait."}}}).Wait(nil)
	if err != nil || run.Answer != "Restart the router." || len(run.Sources) != 1 || len(run.Children) != 1 {
		t.Fatalf("got %+v, %v", run, err)
	}
	if child := run.Children[0]; child.Question != "Still down" || child.Asker != "dana" || len(child.Earlier) != 1 {
		t.Errorf("the child got %+v", child.Input)
	}
}

func TestCyclesAreBounded(t *testing.T) {
	pair := func(link func(*warrant.Agent) *warrant.Tool, prefix string, steps int) *warrant.Agent {
		agents := []*warrant.Agent{{Name: "a"}, {Name: "b"}}
		for i, agent := range agents {
			agent.Tools, agent.Limits.Steps = []*warrant.Tool{link(agents[1-i])}, &steps
			agent.Model = wt.Script(wt.Call(prefix+agents[1-i].Name, `{"question":"You do it"}`), wt.Say("Done."))
		}
		return agents[0]
	}
	run := ask(t, pair(team.Handoff, team.HandoffPrefix, 100), warrant.Answered)
	if b := run.Children[0]; len(b.Children) != 0 || !strings.Contains(b.Steps[0].Error, "already had this question") {
		t.Errorf("handing back gave %+v", b.Steps)
	}
	if run = ask(t, pair(team.Tool, team.ToolPrefix, 100), warrant.Answered); run.ModelCalls != 14 {
		t.Errorf("%d model calls, want two at each of seven levels", run.ModelCalls)
	}
	if run = ask(t, pair(team.Tool, team.ToolPrefix, 3), warrant.Stopped); run.ModelCalls != 3 {
		t.Errorf("%d model calls, want 3", run.ModelCalls)
	}
}

func TestParallelChildrenShareOneBudget(t *testing.T) {
	var calls []string
	for i := range 12 {
		calls = append(calls, "ask_network", fmt.Sprintf(`{"question":"%d"}`, i))
	}
	specialist := network()
	run := ask(t, &warrant.Agent{Tools: []*warrant.Tool{team.Tool(specialist)}, Model: wt.Script(wt.Call(calls...)), Limits: warrant.Limits{Steps: new(10)}}, warrant.Stopped)
	if sent := len(specialist.Model.(*wt.Model).Requests()); run.ModelCalls != 10 || sent != 9 {
		t.Errorf("%d model calls, %d by children; want 10 and 9", run.ModelCalls, sent)
	}
}

// A reply must not count twice, as made and as in flight, or a sibling stops early.
func TestParallelChildrenCanUseTheWholeBudget(t *testing.T) {
	var calls []string
	for i := range 8 {
		calls = append(calls, "ask_echo", fmt.Sprintf(`{"question":"%d"}`, i))
	}
	for range 300 {
		echo := &warrant.Agent{Name: "echo", Model: wt.Script(wt.Say("Yes."))}
		run := ask(t, &warrant.Agent{Tools: []*warrant.Tool{team.Tool(echo)}, Model: wt.Script(wt.Call(calls...)), Limits: warrant.Limits{Steps: new(9)}}, warrant.Stopped)
		for _, child := range run.Children {
			if child.Status != warrant.Answered {
				t.Fatalf("%s: %+v", child.ID, child.Outcome)
			}
		}
	}
}

// Each team is cut off at every append in turn, and must end as it does unharmed.
func TestCrashAtEveryEvent(t *testing.T) {
	teams := map[string]func(*atomic.Int32) *warrant.Agent{
		"tools": func(n *atomic.Int32) *warrant.Agent {
			return &warrant.Agent{
				Tools: []*warrant.Tool{team.Tool(network()), team.Tool(accounts(n))}, Checks: []warrant.Check{cited},
				Model: wt.Script(wt.Call("ask_network", `{"question":"a"}`, "ask_accounts", `{"question":"b"}`), wt.Say("Both.\nSources: wifi")),
			}
		},
		"handoffs": func(n *atomic.Int32) *warrant.Agent {
			desk := &warrant.Agent{Name: "desk", Tools: []*warrant.Tool{team.Handoff(accounts(n))}, Model: wt.Script(wt.Call("hand_to_accounts", "{}"))}
			return &warrant.Agent{Tools: []*warrant.Tool{team.Handoff(desk)}, Model: wt.Script(wt.Call("hand_to_desk", "{}"))}
		},
		"verifier": func(n *atomic.Int32) *warrant.Agent {
			agent := accounts(n)
			agent.Model = wt.Script(wt.Call("unlock", `{"user":"all"}`), wt.Call("unlock", `{"user":"dana"}`), wt.Say("Try again now."))
			agent.Limits.Steps = new(20)
			team.Verify(agent, verifier("all", "Try"))
			return agent
		},
		"crew": func(n *atomic.Int32) *warrant.Agent {
			crew := &team.Crew{
				Planner: &warrant.Agent{Model: wt.Script(wt.Say(`{"steps":[{"task":"a","role":"network"},{"task":"b"},{"task":"accounts: c"}]}`))},
				Router:  &warrant.Agent{Model: wt.Script(wt.Say(`{"role":"network"}`))},
				Roles:   []team.Role{{Agent: network(), Parallel: true}, {Agent: accounts(n)}},
			}
			return &warrant.Agent{Flow: crew.Flow}
		},
	}
	for name, build := range teams {
		t.Run(name, func(t *testing.T) {
			var want string
			for appends := 1000; ; appends++ {
				got, cut := finish(t, build, appends)
				if want == "" {
					want, appends = got, 0
					continue
				}
				if got != want {
					t.Fatalf("cut after %d appends:\n%s\nwant:\n%s", appends, got, want)
				}
				if !cut {
					if appends < 10 || !strings.HasPrefix(want, "answered, 1 writes") {
						t.Errorf("%d appends: %s", appends, want)
					}
					return
				}
			}
		})
	}
}

// finish takes a run to its end, approving each task, on a store that fails once.
func finish(t *testing.T, build func(*atomic.Int32) *warrant.Agent, appends int) (summary string, cut bool) {
	var writes atomic.Int32
	store := new(warrant.MemoryStore)
	agent := build(&writes)
	agent.Store = &wt.CutStore{Store: store, Appends: appends}
	for range 10 {
		run, err := agent.Start(t.Context(), warrant.Input{ID: "r", Question: "Help me"}).Wait(nil)
		switch {
		case errors.Is(err, wt.ErrCut):
			agent.Store, cut = store, true
			if ids, _ := warrant.Resumable(t.Context(), store); len(ids) != 1 {
				t.Fatalf("cut after %d appends: resumable runs %v", appends, ids)
			}
		case err != nil:
			t.Fatalf("cut after %d appends: %v", appends, err)
		case run.Status == warrant.PendingApproval:
			for _, task := range run.AllTasks() {
				if task.Status == warrant.TaskPending {
					if _, err := warrant.Decide(t.Context(), store, task.ID, warrant.Decision{Status: warrant.TaskApproved, By: "sam"}); err != nil {
						t.Fatal(err)
					}
				}
			}
		default:
			loaded, err := warrant.Load(t.Context(), store, "r")
			if err != nil || loaded.ModelCalls != run.ModelCalls || loaded.Usage != run.Usage {
				t.Fatalf("cut after %d appends: the journal has %d model calls, the run %d (%v)", appends, loaded.ModelCalls, run.ModelCalls, err)
			}
			answer := run.Answer
			for _, task := range run.AllTasks() {
				answer = strings.ReplaceAll(answer, task.ID, "T") // a crash may use up a number
			}
			return fmt.Sprintf("%s, %d writes, %d model calls, %d sources: %s", run.Status, writes.Load(), run.ModelCalls, len(run.Evidence()), answer), cut
		}
	}
	t.Fatalf("cut after %d appends: the run does not end", appends)
	return "", false
}
