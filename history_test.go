package warrant_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"example.com/warrant"
	. "example.com/warrant/warranttest"
)

// page is a read that returns a guide of some size as evidence.
func page(size int) *warrant.Tool {
	return warrant.NewTool(warrant.Tool{Name: "echo", Read: true, Recall: func(s warrant.Source) json.RawMessage {
		if id, ok := strings.CutPrefix(s.ID, "guide-"); ok {
			return fmt.Appendf(nil, `{"text":%q}`, id)
		}
		return nil
	}}, func(_ context.Context, q query) (warrant.Result, error) {
		return warrant.Result{Text: strings.Repeat("wörd ", size/6), Sources: []warrant.Source{{ID: "guide-" + q.Text}}}, nil
	})
}

// wellFormed checks what strict servers demand of every request.
func wellFormed(t *testing.T, model *Model, window int) {
	t.Helper()
	for i, req := range model.Requests() {
		if n := Tokens(&req); n > window {
			t.Fatalf("request %d has %d tokens", i, n)
		}
		open := map[string]bool{}
		for _, m := range req.Messages {
			if m.Role == warrant.RoleTool && !open[m.CallID] || m.Role != warrant.RoleTool && len(open) > 0 {
				t.Fatalf("request %d: calls and results do not pair up", i)
			}
			delete(open, m.CallID)
			for _, call := range m.Calls {
				open[call.ID] = true
			}
		}
		if req.Messages[0].Role != warrant.RoleUser {
			t.Fatalf("request %d does not open with the user", i)
		}
	}
}

func TestLongRunFitsASmallWindow(t *testing.T) {
	model := &Model{Context: 4096, Turns: []Turn{counting}}
	run := ask(t, &warrant.Agent{Model: model, Tools: []*warrant.Tool{page(2000)}, Limits: warrant.Limits{Steps: new(200)}}, warrant.Stopped)
	wellFormed(t, model, 4096)
	requests := model.Requests()
	contains(t, requests[199].Messages[0].Text, "Please help.", "read_result", "guide-19")
	if len(run.Evidence()) != 200 {
		t.Errorf("%d sources are left", len(run.Evidence()))
	}
	n := 0
	for _, e := range run.Events {
		if e.Reply == nil {
			continue
		}
		shown, _ := json.Marshal(run.Before(e.Seq).Request())
		if sent, _ := json.Marshal(requests[n]); string(shown) != string(sent) {
			t.Fatalf("the journal does not give back request %d", n)
		}
		n++
	}
}

func TestLongSessionFitsASmallWindow(t *testing.T) {
	model := &Model{Context: 4096, Turns: []Turn{Call("echo", `{"text":"a"}`), Say(strings.Repeat("advice ", 300) + "\nSources: guide-a, status:vpn")}}
	agent := &warrant.Agent{Model: model, Tools: []*warrant.Tool{page(3000)}, Checks: []warrant.Check{forbid("secret")}}
	var run *warrant.Run
	for i := range 200 {
		run = finish(t, agent.Start(t.Context(), warrant.Input{Question: fmt.Sprint("question ", i), Session: "s"}), warrant.Answered)
	}
	wellFormed(t, model, 4096)
	sent, _ := json.Marshal(model.Requests()[398])
	contains(t, string(sent), "question 198", "question 199")
	if first := run.Steps[0]; !first.Runtime || string(first.Arguments) != `{"text":"a"}` || len(run.Steps) != 2 {
		t.Errorf("only the cited guide should be read again, got %+v", run.Steps)
	}
	other := finish(t, agent.Start(t.Context(), warrant.Input{Question: "mine", Session: "s", Asker: "eve"}), warrant.Answered)
	if len(other.Earlier) > 0 {
		t.Error("another asker saw the session")
	}
}

func TestHugeResultIsPaged(t *testing.T) {
	note := regexp.MustCompile(`\n\[Cut at byte (\d+) .*call_id "(\w+)".*\]$`)
	var seen strings.Builder
	pager := func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		text := req.Messages[len(req.Messages)-1].Text
		seen.WriteString(note.ReplaceAllString(text, ""))
		if m := note.FindStringSubmatch(text); m != nil {
			return Call("read_result", fmt.Sprintf(`{"call_id":%q,"offset":%s}`, m[2], m[1]))(ctx, req)
		}
		return Say("Read.")(ctx, req)
	}
	model := &Model{Context: 4096, Turns: []Turn{counting, pager}}
	run := ask(t, &warrant.Agent{Model: model, Tools: []*warrant.Tool{page(60_000)}, Limits: warrant.Limits{Steps: new(20)}}, warrant.Answered)
	wellFormed(t, model, 4096)
	if seen.String() != run.Steps[0].Result.Text {
		t.Errorf("the pages make %d bytes of %d", seen.Len(), len(run.Steps[0].Result.Text))
	}
}

func TestRefusedPromptIsShortened(t *testing.T) {
	upTo := func(limit int) Turn {
		return func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
			if Tokens(req) > limit {
				return nil, fmt.Errorf("400: %w", warrant.ErrContextFull)
			}
			return Say("Fits.")(ctx, req)
		}
	}
	tools := []*warrant.Tool{page(40_000)}
	ask(t, &warrant.Agent{Model: Script(counting, counting, upTo(1500)), Tools: tools}, warrant.Answered)
	contains(t, ask(t, &warrant.Agent{Model: Script(counting, upTo(1)), Tools: tools}, warrant.Failed).Answer, "context window")
}

func TestAQuestionThatCannotFitIsSentOnce(t *testing.T) {
	model := Script(Fail(warrant.ErrContextFull))
	finish(t, (&warrant.Agent{Model: model}).Start(t.Context(), warrant.Input{Question: strings.Repeat("why ", 9000)}), warrant.Failed)
	if n := len(model.Requests()); n != 1 {
		t.Errorf("it was sent %d times", n)
	}
}
