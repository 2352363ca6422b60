package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"example.com/warrant"
	"example.com/warrant/internal/dbtest"
	"example.com/warrant/warranttest"
)

// nested is an agent whose child proposes a write. Only "The answer." passes its check.
func nested() *warrant.Agent {
	review := func(context.Context, json.RawMessage) (string, error) { return "UNSEEN review", nil }
	child := &warrant.Agent{Name: "child", Instructions: "UNSEEN instructions", Tools: []*warrant.Tool{write(warrant.Tool{Name: "act", Review: review}, succeed)},
		Model: warranttest.Script(warranttest.Call("act", `{"n":12345678901234567890,"to":"a\u202eb"}`), warranttest.Say("UNSEEN child's answer"))}
	delegate := warrant.NewTool(warrant.Tool{Name: "delegate", Read: true, Cite: true}, func(ctx context.Context, _ struct{}) (string, error) {
		run, err := child.Delegate(ctx, "child", warrant.Input{Question: "UNSEEN brief"})
		if err != nil {
			return "", err
		}
		return run.Answer, nil
	})
	broken := warrant.NewTool(warrant.Tool{Name: "broken", Read: true}, func(context.Context, struct{}) (string, error) { return "", errors.New("UNSEEN error") })
	check := warrant.Check{Name: "exact", Judge: func(_ context.Context, _ *warrant.Run, draft warrant.Draft) (warrant.Verdict, error) {
		if draft.Text != "The answer." {
			return warrant.Verdict{Problem: "You wrote " + draft.Text}, nil
		}
		return warrant.Verdict{}, nil
	}}
	return &warrant.Agent{Name: "parent", Tools: []*warrant.Tool{delegate, broken}, Checks: []warrant.Check{check},
		Model: warranttest.Script(warranttest.Call("broken", "{}"), warranttest.Say("UNSEEN draft"), warranttest.Call("delegate", "{}"), warranttest.Say("The answer."))}
}

func TestAnAskerSeesNoUncheckedText(t *testing.T) {
	s := start(t, Options{}, nested())
	dana, sam := s.user("dana", Asker), s.user("sam", Approver)
	dana.do("POST /v1/chat/completions", `{"stream":true,"messages":[{"role":"user","content":"Go"}]}`).is(http.StatusOK, "/tasks/T-001").lacks("UNSEEN")
	run := dana.ask("Go")
	sam.get("/tasks/T-002").is(http.StatusOK, "12345678901234567890", "a‹U&#43;202E›b")
	sam.do("POST /api/tasks/T-002/decision", approve).is(http.StatusOK)
	if answer := dana.outcome(run.ID).Answer; !strings.HasSuffix(answer, "The answer.") {
		t.Errorf("the answer is %q", answer)
	}
	for _, path := range []string{"/?session=chat", "/turns/RUN", "/runs/RUN", "/tasks/T-002", "/api/runs/RUN", "/api/runs/RUN/events", "/api/sessions/chat", "/api/tasks?all=true"} {
		dana.get(strings.ReplaceAll(path, "RUN", run.ID)).is(http.StatusOK).lacks("UNSEEN")
	}
	dana.get("/api/runs/" + run.ID + ".child").is(http.StatusNotFound)
	for _, path := range []string{"/runs/" + run.ID, "/api/runs/" + run.ID + "/events"} {
		sam.get(path).is(http.StatusOK, "UNSEEN draft", "UNSEEN error", "UNSEEN brief", "UNSEEN instructions", "UNSEEN child")
	}
}

func TestEventsResumeFromAnyID(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		s := startOn(t, database, Options{}, nested())
		dana, sam := s.user("dana", Asker), s.user("sam", Approver)
		run := dana.ask("Go")
		path := "/api/runs/" + run.ID + "/events"
		parked := streamed(dana.get(path).is(http.StatusOK))
		if last := parked[len(parked)-1]; last.id != run.LastEventID {
			t.Errorf("the stream ends at %s, and the run at %s", last.id, run.LastEventID)
		}
		dana.with("Last-Event-ID", run.LastEventID).get(path).is(http.StatusOK, "retry:").lacks("data:")
		sam.do("POST /api/tasks/T-001/decision", approve).is(http.StatusOK)
		dana.outcome(run.ID)

		all, journalled := streamed(dana.get(path)), 0
		for _, part := range tree(must(warrant.Load(t.Context(), s.db, run.ID))) {
			journalled += len(part.Events)
		}
		if len(all) != journalled || gjson.Get(all[len(all)-1].data, "outcome.status").Str != "answered" {
			t.Fatalf("%d events are journalled, and the stream is %v", journalled, all)
		}
		for i, e := range all {
			if rest := streamed(dana.with("Last-Event-ID", e.id).get(path)); !slices.Equal(rest, all[i+1:]) {
				t.Errorf("after %s came %v, want %v", e.id, rest, all[i+1:])
			}
		}
		dana.with("Last-Event-ID", all[len(all)-1].id).get(path).is(http.StatusNoContent)
	})
}

func FuzzCursor(f *testing.F) {
	for _, seed := range []string{"", "7", "7,.a:3,.a.b:0", "1,x:1", "-1", ":,:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		c, err := parseCursor("r-1", id)
		if err != nil {
			return
		}
		if slices.ContainsFunc(c, func(p position) bool { return warrant.RootID(p.run) != "r-1" }) || !slices.Equal(c, must(parseCursor("r-1", c.String()))) {
			t.Errorf("%q gives %v", id, c)
		}
	})
}

func TestOneServerFollowsWhatAnotherWorksOn(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		g, agent := gated()
		dana := startOn(t, database, Options{Workers: new(0)}, agent).user("dana", Asker)
		run := as[runView](dana.do("POST /api/runs", hello))
		followed := make(chan reply)
		go func() { followed <- dana.get("/api/runs/" + run.ID + "/events") }()
		startOn(t, database, Options{}, agent)
		eventually(t, func() bool { return g.inside.Load() == 1 })
		close(g.open)
		(<-followed).is(http.StatusOK, "At last.")
	})
}
