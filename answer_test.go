package warrant_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/warrant"
	. "example.com/warrant/warranttest"
)

// forbid fails a draft that has the word, and keeps what stands before it.
func forbid(word string) warrant.Check {
	return warrant.Check{Name: "no " + word, Judge: func(_ context.Context, _ *warrant.Run, d warrant.Draft) (warrant.Verdict, error) {
		before, _, found := strings.Cut(d.Text, word)
		switch {
		case !found:
			return warrant.Verdict{}, nil
		case before == "":
			return warrant.Verdict{Problem: "Leave out " + word}, nil
		}
		return warrant.Verdict{Problem: "Leave out " + word, Draft: &warrant.Draft{Text: before}}, nil
	}}
}

func TestChecksGiveOneChanceAtRepair(t *testing.T) {
	for _, c := range []struct {
		second, want string
		status       warrant.Status
	}{
		{"Fine.", "Fine.", warrant.Answered},
		{"Fine.secret", "Fine.", warrant.Answered},
		{"secret", "could not find an answer", warrant.NeedsInfo},
		{"rumour", "could not find an answer", warrant.NeedsInfo},
		{"It is a secret. **NEED_INFO:** Which laptop?", "Which laptop?\n\nFor more help: call us", warrant.NeedsInfo},
	} {
		model := Script(Say("A secret."), Say(c.second))
		run := ask(t, &warrant.Agent{Model: model, Checks: []warrant.Check{forbid("secret"), forbid("rumour")}, Contact: "call us"}, c.status)
		if !strings.Contains(run.Answer, c.want) || strings.Contains(run.Answer, "secret") || run.ModelCalls != 2 {
			t.Errorf("%q: got %q after %d calls", c.second, run.Answer, run.ModelCalls)
		}
		contains(t, lastMessage(model).Text, "Leave out secret")
	}
}

func TestSourcesLine(t *testing.T) {
	for reply, want := range map[string]string{
		"Do it.\nSources: a, b/c":              "Do it.|[a b/c]",
		"Do it.\r\n\r\n**Sources:** a; b\r\n":  "Do it.|[a b]",
		"Do it. Sources: a":                    "Do it.|[a]",
		"Do it.\n\nsource: a":                  "Do it.|[a]",
		"Do it.\nSources:\n- a\n- b":           "Do it.|[a b]",
		"Sources: are listed here.\nThen act.": "Sources: are listed here.\nThen act.|[]",
		"Pick the data source: local":          "Pick the data source: local|[]",
	} {
		run := ask(t, &warrant.Agent{Model: Script(Say(reply)), Checks: []warrant.Check{forbid("secret")}}, warrant.Answered)
		var ids []string
		for _, source := range run.Sources {
			ids = append(ids, source.ID)
		}
		if got := fmt.Sprint(run.Answer, "|", ids); got != want {
			t.Errorf("%q: got %q, want %q", reply, got, want)
		}
	}
}

func TestFallback(t *testing.T) {
	agent := func(turns ...Turn) *warrant.Agent {
		return &warrant.Agent{Model: Script(turns...), Fallback: Script(Say("Quoted.")), Checks: []warrant.Check{forbid("secret")}}
	}
	run := ask(t, agent(Say("secret")), warrant.Answered)
	contains(t, run.Answer, "fixed rules", "Quoted.")
	if run.ModelCalls != 2 {
		t.Errorf("the fallback was counted: %d model calls", run.ModelCalls)
	}
	ask(t, agent(Say("NEED_INFO: Which?")), warrant.NeedsInfo)
	ask(t, agent(Fail(errors.New("unreachable"))), warrant.Failed)
	failing := agent(Say("secret"))
	failing.Fallback = Script(Say("secret too"))
	ask(t, failing, warrant.NeedsInfo)
}

func TestPrefetchAndRequire(t *testing.T) {
	type service struct {
		Name string `json:"name" enum:"vpn,wifi,email"`
	}
	status := warrant.NewTool(warrant.Tool{Name: "status", Read: true}, func(_ context.Context, s service) (string, error) { return s.Name, nil })
	agent := &warrant.Agent{Model: Script(Say("Hi.")), Tools: []*warrant.Tool{status, echo(new(atomic.Int64))}, Require: []string{"echo"}}
	contains(t, ask(t, agent, warrant.NeedsInfo).Events[3].Text, "must call echo")

	agent.Prefetch = []string{"status", "echo"}
	run := finish(t, agent.Start(t.Context(), warrant.Input{Question: "Wi-Fi and VPN fail"}), warrant.Answered)
	var got []string
	for _, step := range run.Steps {
		got = append(got, fmt.Sprint(step.Result.Text, " ", step.Runtime))
	}
	if want := "[vpn true wifi true Wi-Fi and VPN fail true]"; fmt.Sprint(got) != want || run.ModelCalls != 1 {
		t.Errorf("got %v after %d model calls, want %s", got, run.ModelCalls, want)
	}
}

func TestTypedOutputWithTools(t *testing.T) {
	type triage struct {
		Team string `json:"team" enum:"network,accounts"`
	}
	model := Script(Call("echo", `{"text":"x"}`), Say(`{"team":"sales"}`), Say("```json\n{\"team\":\"network\"}\n```"))
	got, _, err := warrant.AskFor[triage](t.Context(), &warrant.Agent{Model: model, Tools: []*warrant.Tool{echo(new(atomic.Int64))}}, "VPN")
	requests := model.Requests()
	if err != nil || got.Team != "network" || requests[1].Output != nil || requests[2].Output == nil {
		t.Errorf("got %v, %v; only the repair should be constrained", got, err)
	}
	if _, run, err := warrant.AskFor[triage](t.Context(), &warrant.Agent{Model: Script(Say("prose"))}, "VPN"); err == nil || run.Status != warrant.Failed {
		t.Errorf("prose: got %s, %v", run.Status, err)
	}
}

func TestClaimedActionsAreNotShown(t *testing.T) {
	tools := []*warrant.Tool{new(desk).tool(), warrant.NewTool(warrant.Tool{Name: "send_mail"}, func(context.Context, query) (string, error) { return "", nil })}
	for text, claims := range map[string]bool{
		"I opened a ticket for you.":                        true,
		"Sorry! I’ve just **created** a new support ticket": true,
		"Your ticket has been submitted.":                   true,
		"Ticket #4711 created.":                             true,
		"Done, opened a ticket.":                            true,
		"Your ticket number is TCK-9.":                      true,
		"I have escalated this to IT.":                      true,
		"I sent the message.":                               true,
		"I opened a ticket, so wait if you can.":            true,
		"I can open a ticket if you like.":                  false,
		"I have not opened a ticket.":                       false,
		"No ticket has been created.":                       false,
		"Once the ticket has been created, IT replies.":     false,
		"Open a ticket at the portal.":                      false,
		"I opened the VPN guide, which says to restart.":    false,
		"> I opened a ticket.":                              true,
		"No problem, I opened a ticket.":                    true,
		"Once the file has been opened, save it.":           false,
	} {
		run, err := (&warrant.Agent{Model: Script(Say(text)), Tools: tools}).Ask(t.Context(), "Help")
		if err != nil || (run.Answer != text) != claims || (run.Status == warrant.Answered) == claims {
			t.Errorf("%q: got %s %q, %v", text, run.Status, run.Answer, err)
		}
	}
}

func TestAFollowUpThatFailsItsCheckIsNotShown(t *testing.T) {
	noLinks := warrant.Check{Name: "links", FollowUp: func(_ *warrant.Run, question string) string {
		if strings.Contains(question, "://") {
			return "it has a link"
		}
		return ""
	}}
	for question, shown := range map[string]bool{"Which printer?": true, "Did you sign in at https://made.up?": false} {
		run := ask(t, &warrant.Agent{Model: Script(Say("NEED_INFO: " + question)), Checks: []warrant.Check{noLinks}}, warrant.NeedsInfo)
		if (run.Answer == question) != shown || run.ModelCalls != 1 {
			t.Errorf("%q became %q after %d calls", question, run.Answer, run.ModelCalls)
		}
	}
}

func TestRamblingTurnsOnConstrainedDecoding(t *testing.T) {
	model := Script(func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		if req.Output == nil {
			return &warrant.Reply{Message: warrant.Message{Text: "Well, let me see"}, CutOff: true}, nil
		}
		return Say(`{"text":"yes"}`)(ctx, req)
	})
	got, _, err := warrant.AskFor[query](t.Context(), &warrant.Agent{Model: model, Tools: []*warrant.Tool{page(1)}}, "Well?")
	if err != nil || got.Text != "yes" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestKnownTicketsMayBeSpokenOf(t *testing.T) {
	tools := []*warrant.Tool{new(desk).tool(), read("history", func(context.Context, query) (string, error) { return "Ticket 42: created on Monday", nil })}
	earlier := []warrant.Turn{{Question: "Open one.", Answer: "T-001 (open_ticket) was approved and is done. Ticket TCK-7 was created."}}
	for text, shown := range map[string]bool{
		"Your ticket number is TCK-7.":     true,
		"I opened ticket TCK-7 earlier.":   true,
		"Ticket 42 was created on Monday.": true,
		"I opened ticket 42.":              false,
		"Your ticket number is TCK-8.":     false,
	} {
		agent := &warrant.Agent{Model: Script(Call("history", `{"text":""}`), Say(text)), Tools: tools}
		if run, err := agent.Start(t.Context(), warrant.Input{Question: "Which?", Earlier: earlier}).Wait(nil); err != nil || (run.Answer == text) != shown {
			t.Errorf("%q: got %q, %v", text, run.Answer, err)
		}
	}
}

func TestWhatCountsAsAFollowUp(t *testing.T) {
	for reply, want := range map[string]string{
		"No guide has it. NEED_INFO: Tell me the model.": "Tell me the model.",
		"> NEED_INFO: Which one?":                        "Which one?",
		"It says:\n> Write NEED_INFO: here.":             "It says:\n> Write NEED_INFO: here.",
		"Sure.\nNEED_INFO: 100%.":                        "Second try.",
	} {
		if run, err := (&warrant.Agent{Model: Script(Say(reply), Say("Second try."))}).Ask(t.Context(), "Help"); err != nil || run.Answer != want {
			t.Errorf("%q became %q, %v", reply, run.Answer, err)
		}
	}
}

func TestRedactCoversTheWholeInput(t *testing.T) {
	agent := new(desk).agent()
	agent.Redact = strings.NewReplacer("hunter\n2", "[removed]").Replace
	run := finish(t, agent.Start(t.Context(), warrant.Input{
		Question: "hunter\n2", Earlier: []warrant.Turn{{Question: "hunter\n2", Answer: "hunter\n2"}},
		Calls: []warrant.Call{{Name: "open_ticket", Arguments: []byte(`{"text":"\"hunter\n2\""}`)}},
	}), warrant.PendingApproval)
	if journal, _ := json.Marshal(run.Events); strings.Contains(string(journal), "hunter") {
		t.Error(string(journal))
	}
}
