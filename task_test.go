package warrant_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"example.com/warrant"
	. "example.com/warrant/warranttest"
)

// A desk is a ticket system that can be told to fail.
type desk struct {
	warrant.Tool
	mu      sync.Mutex
	tickets []string // "title asker key"
	fail    error
}

func (d *desk) tool() *warrant.Tool {
	d.Name = "open_ticket"
	return warrant.NewTool(d.Tool, func(ctx context.Context, q query) (string, error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.fail != nil {
			return "", d.fail
		}
		scope := warrant.Current(ctx)
		if entry := fmt.Sprint(q.Text, " ", scope.Run.Asker, " ", scope.Task.Key); !d.Idempotent || !slices.Contains(d.tickets, entry) {
			d.tickets = append(d.tickets, entry)
		}
		return fmt.Sprintf("Ticket TCK-%d was created.", len(d.tickets)), nil
	})
}

func (d *desk) agent(then ...Turn) *warrant.Agent {
	if then == nil {
		then = []Turn{Say("Anything else?")}
	}
	turns := append([]Turn{Call("open_ticket", `{"text":"VPN"}`)}, then...)
	return &warrant.Agent{Model: Script(turns...), Tools: []*warrant.Tool{d.tool()}}
}

func decide(t *testing.T, store warrant.Store, id string, d warrant.Decision) {
	t.Helper()
	d.By = "sam"
	if _, err := warrant.Decide(t.Context(), store, id, d); err != nil {
		t.Fatal(err)
	}
}

var approval = warrant.Decision{Status: warrant.TaskApproved, By: "sam"}

func TestAModelCanOnlyPropose(t *testing.T) {
	var d desk
	run := ask(t, d.agent(), warrant.PendingApproval)
	contains(t, run.Answer, "T-001", "Nothing has been created")
	if len(d.tickets) > 0 || string(run.Tasks[0].Arguments) != `{"text":"VPN"}` {
		t.Errorf("tickets %v, task %+v", d.tickets, run.Tasks[0])
	}
}

func TestResumeGoesByTheSavedStatus(t *testing.T) {
	var d desk
	agent := d.agent(Say("I opened it anyway."))
	run := ask(t, agent, warrant.PendingApproval)
	if again := finish(t, agent.Resume(t.Context(), run.ID), warrant.PendingApproval); len(again.Events) != len(run.Events) {
		t.Error("resuming a waiting run changed its journal")
	}
	decide(t, agent.Store, "t-001", warrant.Decision{Status: warrant.TaskRejected, Note: "Known outage"})
	run = finish(t, agent.Resume(t.Context(), run.ID), warrant.Answered)
	if want := "T-001 (open_ticket) was rejected by sam, so nothing was created or changed. Their note: Known outage."; run.Answer != want || len(d.tickets) > 0 {
		t.Errorf("got %q and tickets %v", run.Answer, d.tickets)
	}
}

func TestAWriteNeedsAGrant(t *testing.T) {
	var d desk
	write, arguments := d.tool(), json.RawMessage(`{"text":"VPN"}`)
	disguised := *write
	disguised.Read = true
	var errs []error
	try := func(ctx context.Context, _ query) (string, error) {
		for _, tool := range []*warrant.Tool{write, &disguised} {
			_, err := tool.Call(ctx, arguments)
			errs = append(errs, err)
		}
		return "tried", nil
	}
	_, _ = try(t.Context(), query{})
	// Neither a read nor another approved write can lend its context.
	agent := &warrant.Agent{
		Model: Script(Call("look", string(arguments), "other", string(arguments)), Say("Hm.")),
		Tools: []*warrant.Tool{read("look", try), warrant.NewTool(warrant.Tool{Name: "other"}, try)},
	}
	run := ask(t, agent, warrant.PendingApproval)
	decide(t, agent.Store, "T-001", approval)
	finish(t, agent.Resume(t.Context(), run.ID), warrant.Answered)
	if len(errs) != 6 || len(d.tickets) > 0 || slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, warrant.ErrNoGrant) }) {
		t.Errorf("errors %v, tickets %v", errs, d.tickets)
	}
}

func TestCodeTellsWhatHappened(t *testing.T) {
	for reply, want := range map[string]string{
		"I opened ticket TCK-99. Use webmail meanwhile.": "\n\nUse webmail meanwhile.",
		"secret": "", "": "",
	} {
		var d desk
		agent := d.agent(Say(reply))
		agent.Checks = []warrant.Check{forbid("secret")}
		run := ask(t, agent, warrant.PendingApproval)
		decide(t, agent.Store, "T-001", approval)
		run = finish(t, agent.Resume(t.Context(), run.ID), warrant.Answered)
		if want = "T-001 (open_ticket) was approved and is done. Ticket TCK-1 was created." + want; run.Answer != want {
			t.Errorf("got %q, want %q", run.Answer, want)
		}
		if fmt.Sprint(d.tickets) != "[VPN dana "+run.Tasks[0].Key+"]" {
			t.Errorf("got tickets %v", d.tickets)
		}
	}
}

func TestCorrectedArguments(t *testing.T) {
	var d desk
	agent := d.agent()
	run := ask(t, agent, warrant.PendingApproval)
	correction := approval
	for _, bad := range []string{`{"text":5}`, `{"text":"x","more":1}`, `{`, ``} {
		correction.Arguments = json.RawMessage(bad)
		if _, err := warrant.Decide(t.Context(), agent.Store, "T-001", correction); !errors.Is(err, warrant.ErrRefused) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
	correction.Arguments = json.RawMessage(`{ "text": "Wi-Fi" }`)
	decide(t, agent.Store, "T-001", correction)
	history := finish(t, agent.Resume(t.Context(), run.ID), warrant.Answered).Tasks[0].History
	if !strings.HasPrefix(d.tickets[0], "Wi-Fi ") || fmt.Sprintf("%s %s", history[0].Arguments, history[1].Arguments) != `{"text":"VPN"} {"text":"Wi-Fi"}` {
		t.Errorf("tickets %v, history %+v", d.tickets, history)
	}
}

func TestApprovalLapsesWhenTheToolChanges(t *testing.T) {
	for _, changed := range []warrant.Tool{{Address: "elsewhere"}, {Schema: json.RawMessage(`{"type":"object"}`)}} {
		var d desk
		agent := d.agent()
		run := ask(t, agent, warrant.PendingApproval)
		decide(t, agent.Store, "T-001", approval)
		d.Tool = changed
		agent.Tools[0] = d.tool()
		contains(t, finish(t, agent.Resume(t.Context(), run.ID), warrant.PendingApproval).Answer, "no longer covers")
		if len(d.tickets) > 0 {
			t.Fatal("the changed tool ran")
		}
		decide(t, agent.Store, "T-001", approval)
		finish(t, agent.Resume(t.Context(), run.ID), warrant.Answered)
	}
}

func TestTwoReadsAndTwoWrites(t *testing.T) {
	var d desk
	var reads atomic.Int64
	agent := &warrant.Agent{Tools: []*warrant.Tool{d.tool(), echo(&reads)}, Model: Script(
		Call("echo", `{"text":"a"}`, "open_ticket", `{"text":"a"}`, "echo", `{"text":"b"}`, "open_ticket", `{"text":"b"}`, "open_ticket", `{"text": "b"}`),
		Say("Both."))}
	run := ask(t, agent, warrant.PendingApproval)
	decide(t, agent.Store, "T-002", approval)
	contains(t, finish(t, agent.Resume(t.Context(), run.ID), warrant.PendingApproval).Answer, "T-001 (open_ticket) is waiting", "TCK-1")
	decide(t, agent.Store, "T-001", approval)
	run = finish(t, agent.Resume(t.Context(), run.ID), warrant.Answered)
	if reads.Load() != 2 || len(run.Tasks) != 2 || len(d.tickets) != 2 {
		t.Errorf("%d reads, %d tasks, tickets %v", reads.Load(), len(run.Tasks), d.tickets)
	}
}

func TestADecisionMadeWhileTheRunWorksIsNotLost(t *testing.T) {
	var d desk
	agent := d.agent()
	run, err := agent.Start(t.Context(), warrant.Input{Question: "Ticket"}).Wait(func(e warrant.Event) {
		if e.Change != nil && e.Change.Status == warrant.TaskPending {
			decide(t, agent.Store, e.Change.Task, approval)
		}
	})
	if err != nil || run.Status != warrant.Answered || len(d.tickets) != 1 {
		t.Errorf("got %s, %v and tickets %v", run.Status, err, d.tickets)
	}
}

func TestResumesAtOnceActOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d desk
		agent := d.agent()
		run := ask(t, agent, warrant.PendingApproval)
		decide(t, agent.Store, "T-001", approval)
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				if run, err := agent.Resume(t.Context(), run.ID).Wait(nil); err != nil || run.Status != warrant.Answered {
					t.Errorf("got %v, %v", run, err)
				}
			})
		}
		wg.Wait()
		if len(d.tickets) != 1 {
			t.Errorf("got tickets %v", d.tickets)
		}
	})
}

func TestCutAfterEveryEvent(t *testing.T) {
	for _, idempotent := range []bool{true, false} {
		for appends, cut := 1, true; cut; appends++ {
			d := desk{Tool: warrant.Tool{Idempotent: idempotent}}
			var reads atomic.Int64
			model := Script(Call("echo", `{"text":"a"}`), Say("secret"), Call("open_ticket", `{"text":"VPN"}`), Say("Bye."))
			store := new(warrant.MemoryStore)
			agent := &warrant.Agent{
				Model: model, Tools: []*warrant.Tool{d.tool(), echo(&reads)}, Checks: []warrant.Check{forbid("secret")},
				Store: &CutStore{Store: store, Appends: appends},
			}
			cut = false
			var run *warrant.Run
			for run == nil || !run.Status.Final() {
				var err error
				if run, err = agent.Start(t.Context(), warrant.Input{ID: "run", Question: "Help"}).Wait(nil); errors.Is(err, ErrCut) {
					cut, agent.Store = true, store
				} else if err != nil {
					t.Fatal(err)
				} else if task := run.Tasks[0]; task.Status == warrant.TaskPending {
					decide(t, store, task.ID, approval)
				} else if task.Status == warrant.TaskFailed && !idempotent {
					contains(t, run.Answer, "outcome unknown")
					decide(t, store, task.ID, warrant.Decision{Status: warrant.TaskDone})
				}
			}
			// Only the one call whose result was being saved may be made again.
			if work := len(model.Requests()) + int(reads.Load()); run.Status != warrant.Answered || !strings.HasSuffix(run.Answer, "Bye.") ||
				len(d.tickets) != 1 || run.ModelCalls != 4 || work > 6 {
				t.Errorf("cut after %d appends: %s %q, tickets %v, %d calls", appends, run.Status, run.Answer, d.tickets, work)
			}
		}
	}
}

func TestTaskTable(t *testing.T) {
	const pending, approved, rejected, done, failed = warrant.TaskPending, warrant.TaskApproved, warrant.TaskRejected, warrant.TaskDone, warrant.TaskFailed
	allowed := map[warrant.TaskStatus][]warrant.TaskStatus{pending: {approved, rejected}, failed: {approved, done}}
	property := rapid.Custom(func(t *rapid.T) bool {
		ctx := context.Background()
		var d desk
		agent := d.agent()
		run, _ := agent.Ask(ctx, "Ticket")
		want, tickets := pending, 0
		for _, step := range rapid.SliceOfN(rapid.SampledFrom([]warrant.TaskStatus{pending, approved, rejected, done, failed, "works", "breaks"}), 1, 12).Draw(t, "steps") {
			before, _ := warrant.LoadTask(ctx, agent.Store, "T-001")
			if step == "works" || step == "breaks" {
				d.fail = map[warrant.TaskStatus]error{"breaks": errors.New("reset")}[step]
				_, _ = agent.Resume(ctx, run.ID).Wait(nil)
				if want == approved && d.fail == nil {
					want, tickets = done, 1
				} else if want == approved {
					want = failed
				}
			} else if after, err := warrant.Decide(ctx, agent.Store, "T-001", warrant.Decision{Status: step, By: "sam"}); slices.Contains(allowed[want], step) {
				want = step
			} else if !errors.Is(err, warrant.ErrRefused) || len(after.History) != len(before.History) {
				t.Fatalf("%s to %s: got %v", want, step, err)
			}
			if task, _ := warrant.LoadTask(ctx, agent.Store, "T-001"); task.Status != want || len(d.tickets) != tickets {
				t.Fatalf("after %s: got %s and tickets %v, want %s", step, task.Status, d.tickets, want)
			}
		}
		return true
	})
	for seed := range 500 {
		property.Example(seed)
	}
}
