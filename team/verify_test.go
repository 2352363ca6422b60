package team_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/warrant"
	"example.com/warrant/team"
	wt "example.com/warrant/warranttest"
)

// verifier objects to any proposal that has one of the words.
func verifier(words ...string) *warrant.Agent {
	return &warrant.Agent{Name: "verifier", Model: wt.Script(func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		var c team.Case
		if err := json.Unmarshal([]byte(req.Run.Question), &c); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(words, func(w string) bool { return strings.Contains(c.Answer+string(c.Arguments), w) }) {
			return wt.Say(`{"agree":false,"reason":"The guide does not say so."}`)(ctx, req)
		}
		return wt.Say(`{"agree":true,"reason":""}`)(ctx, req)
	})}
}

func verified(v *warrant.Agent, answers ...string) *warrant.Agent {
	agent, turns := network(), []wt.Turn{wt.Call("read", "{}")}
	for _, answer := range answers {
		turns = append(turns, wt.Say(answer))
	}
	agent.Model = wt.Script(turns...)
	team.Verify(agent, v)
	return agent
}

func TestVerifierSendsAnAnswerBack(t *testing.T) {
	run := ask(t, verified(verifier("Buy"), "Buy a router.\nSources: wifi", "Restart it.\nSources: wifi"), warrant.Answered)
	if run.Answer != "Restart it." || len(run.Children) != 2 || !strings.Contains(run.Children[0].Question, "Restart the router.") {
		t.Errorf("answer %q, children %+v", run.Answer, run.Children)
	}
}

func TestLastingDisagreementGoesToAPerson(t *testing.T) {
	for name, c := range map[string]struct {
		decision warrant.Decision
		status   warrant.Status
		ending   string
	}{
		"approved":  {warrant.Decision{Status: warrant.TaskApproved}, warrant.Answered, "Buy a router."},
		"corrected": {warrant.Decision{Status: warrant.TaskApproved, Arguments: []byte(`{"answer":"Call us."}`)}, warrant.Answered, "Call us."},
		"rejected":  {warrant.Decision{Status: warrant.TaskRejected}, warrant.NeedsInfo, "what you need?"},
	} {
		t.Run(name, func(t *testing.T) {
			agent := verified(verifier("Buy"), "Buy a router.\nSources: wifi")
			run := ask(t, agent, warrant.PendingApproval)
			if task := run.AllTasks()[0]; strings.Contains(run.Answer, "Buy") || !strings.Contains(task.History[0].Note, "does not say so") {
				t.Errorf("answer %q, task %+v", run.Answer, task)
			}
			if run = decide(t, agent, run, c.decision); run.Status != c.status || !strings.HasSuffix(run.Answer, c.ending) {
				t.Errorf("got %+v", run.Outcome)
			}
		})
	}
}

func TestAnAnswerWithNoChanceLeftGoesToAPerson(t *testing.T) {
	ask(t, verified(verifier("Buy"), "No citation.", "Buy a router.\nSources: wifi"), warrant.PendingApproval)
}

func TestASilentVerifierIsNoAgreement(t *testing.T) {
	ask(t, verified(&warrant.Agent{Model: wt.Script(wt.Say("Looks fine!"))}, "Restart it.\nSources: wifi"), warrant.PendingApproval)
}

func TestVerifierReviewsWrites(t *testing.T) {
	for second, note := range map[string]string{"dana": "The verifier agrees.", "all": "The verifier does not agree: The guide does not say so."} {
		agent := accounts(new(atomic.Int32))
		agent.Model = wt.Script(wt.Call("unlock", `{"user":"all"}`), wt.Call("unlock", `{"user":"`+second+`"}`))
		team.Verify(agent, verifier("all"))
		run := ask(t, agent, warrant.PendingApproval)
		if len(run.Tasks) != 1 || run.Tasks[0].History[0].Note != note || !strings.Contains(run.Steps[0].Error, "sent this back") {
			t.Errorf("tasks %+v, steps %+v", run.Tasks, run.Steps)
		}
	}
}
