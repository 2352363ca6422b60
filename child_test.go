package warrant_test

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"example.com/warrant"
	. "example.com/warrant/warranttest"
)

// calling makes a tool of an agent.
func calling(name string, child *warrant.Agent, timeout time.Duration) *warrant.Tool {
	return warrant.NewTool(warrant.Tool{Name: name, Read: true, Timeout: timeout, Agent: child, Schema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, _ json.RawMessage) (string, error) {
		run, err := child.Delegate(ctx, name, warrant.Input{Question: "Go."})
		if err != nil {
			return "", err
		}
		return run.Answer, nil
	})
}

func noneResumable(t *testing.T, store warrant.Store) {
	t.Helper()
	if ids, err := warrant.Resumable(t.Context(), store); len(ids) > 0 || err != nil {
		t.Errorf("resumable: %v, %v", ids, err)
	}
}

func TestAChildThatTimedOutDoesNotKeepItsParentReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := &warrant.Agent{Model: Script(func(ctx context.Context, _ *warrant.Request) (*warrant.Reply, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		})}
		agent := &warrant.Agent{Tools: []*warrant.Tool{calling("ask", slow, time.Second), new(desk).tool()},
			Model: Script(Call("ask", "{}"), Call("open_ticket", `{"text":"x"}`))}
		if run := ask(t, agent, warrant.PendingApproval); run.Children[0].Status != warrant.Failed {
			t.Errorf("the child is %s", run.Children[0].Status)
		}
		noneResumable(t, agent.Store)
	})
}

func TestATaskThatNothingWillResumeGoesToAPerson(t *testing.T) {
	var d desk
	careless := warrant.NewTool(warrant.Tool{Name: "ask", Read: true}, func(ctx context.Context, _ struct{}) (string, error) {
		_, _ = d.agent().Delegate(ctx, "desk", warrant.Input{Question: "Go."})
		return "Asked.", nil
	})
	agent := &warrant.Agent{Tools: []*warrant.Tool{careless}, Model: Script(Call("ask", "{}"), Say("Fine."))}
	run := ask(t, agent, warrant.PendingApproval)
	decide(t, agent.Store, "T-001", approval)
	contains(t, lastNote(finish(t, agent.Resume(t.Context(), run.ID), warrant.PendingApproval).AllTasks()[0]), "has ended")
	noneResumable(t, agent.Store)
}

func TestAMissingMemberLeavesTheRunToBeMended(t *testing.T) {
	var d desk
	agent := &warrant.Agent{Tools: []*warrant.Tool{calling("ask", d.agent(), -1)}, Model: Script(Call("ask", "{}"), Say("Fine."))}
	run := ask(t, agent, warrant.PendingApproval)
	decide(t, agent.Store, "T-001", approval)
	broken := *agent
	broken.Tools = nil
	if _, err := broken.Resume(t.Context(), run.ID).Wait(nil); err == nil {
		t.Fatal("the run went on without the tool")
	}
	contains(t, finish(t, agent.Resume(t.Context(), run.ID), warrant.Answered).Answer, "TCK-1")
}

func TestAnAgentCannotClaimItsMembersWrites(t *testing.T) {
	agent := &warrant.Agent{Model: Script(Say("I opened a ticket for you."))}
	agent.Tools = []*warrant.Tool{calling("self", agent, -1), calling("ask", new(desk).agent(), -1)}
	contains(t, ask(t, agent, warrant.NeedsInfo).Answer, "not created")
}

func TestAskForKeepsItsSchemaAcrossAnApproval(t *testing.T) {
	agent := new(desk).agent(Say("Prose."), Say(`{"text":"typed"}`))
	_, run, err := warrant.AskFor[query](t.Context(), agent, "Go.")
	if err == nil {
		t.Fatal("a parked run gave a value")
	}
	decide(t, agent.Store, "T-001", approval)
	if got := finish(t, agent.Resume(t.Context(), run.ID), warrant.Answered).Answer; got != `{"text":"typed"}` {
		t.Errorf("got %q", got)
	}
}
