package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/warrant"
	"example.com/warrant/warranttest"
)

// acting is an agent that proposes one write.
func acting(do func(json.RawMessage) (string, error)) *warrant.Agent {
	return &warrant.Agent{Name: "desk", Model: warranttest.Script(warranttest.Call("act", "{}"), warranttest.Say("Done.")), Tools: []*warrant.Tool{write(warrant.Tool{Name: "act"}, do)}}
}

// failedWrite gives a run whose approved write has failed with its outcome unknown.
func failedWrite(t *testing.T, writes *atomic.Int32) (dana, sam client, run string) {
	s := start(t, Options{}, acting(func(json.RawMessage) (string, error) {
		if writes.Add(1) == 1 {
			return "", errors.New("UNSEEN stack trace")
		}
		return "Ticket 7.", nil
	}))
	dana, sam = s.user("dana", Asker), s.user("sam", Approver)
	run = dana.ask("Go").ID
	sam.get("/tasks/T-001").is(http.StatusOK, `name="seen" value="1"`)
	sam.do("POST /api/tasks/T-001/decision", approve).is(http.StatusOK)
	eventually(t, func() bool {
		view := as[runView](sam.get("/api/runs/" + run))
		return view.Tasks[0].Status == warrant.TaskFailed && view.Status != warrant.Running
	})
	return dana, sam, run
}

func TestARepeatedApprovalDoesNotRepeatTheWrite(t *testing.T) {
	var writes atomic.Int32
	dana, sam, run := failedWrite(t, &writes)
	const decide = "POST /api/tasks/T-001/decision"
	sam.do(decide, approve).is(http.StatusConflict, "seen")
	sam.do(decide, `{"status":"approved","seen":1}`).is(http.StatusConflict, "changed")
	seen := len(as[taskView](sam.get("/api/tasks/T-001")).History)
	sam.get("/approvals").is(http.StatusOK, fmt.Sprintf(`name="seen" value="%d"`, seen), "Approved by sam")
	sam.do(decide, fmt.Sprintf(`{"status":"approved","seen":%d}`, seen)).is(http.StatusOK)
	if result := dana.outcome(run).Tasks[0].Result; result != "Ticket 7." || writes.Load() != 2 {
		t.Errorf("%d writes gave %q", writes.Load(), result)
	}
}

func TestAnAskerSeesNoCauseOfAFailedWrite(t *testing.T) {
	dana, sam, run := failedWrite(t, new(atomic.Int32))
	for _, path := range []string{"/?session=chat", "/turns/RUN", "/runs/RUN", "/tasks/T-001", "/api/runs/RUN", "/api/runs/RUN/events", "/api/sessions/chat", "/api/tasks"} {
		dana.get(strings.ReplaceAll(path, "RUN", run)).is(http.StatusOK, "outcome unknown").lacks("UNSEEN")
	}
	sam.get("/tasks/T-001").is(http.StatusOK, "UNSEEN stack trace")
}

func TestARepeatIsKnownAfterRedaction(t *testing.T) {
	agent := acting(succeed)
	agent.Redact = strings.NewReplacer("hunter2", "[secret]").Replace
	s := start(t, Options{}, agent)
	dana := s.user("dana", Asker).with("Idempotency-Key", "k")
	dana.do("POST /api/runs", `{"question":"It is hunter2"}`).is(http.StatusCreated)
	dana.do("POST /api/runs", `{"question":"It is hunter2"}`).is(http.StatusOK).lacks("hunter2")
	dana.do("POST /api/runs", `{"question":"Is it hunter2"}`).is(http.StatusUnprocessableEntity)

	for i, arguments := range []string{`{"a":"<hunter2>","b":1}`, `{"b": 1, "a": "<hunter2>"}`, `{"a":"other","b":1}`} {
		in := warrant.Input{ID: "call", Question: "Act", Asker: "dana", Calls: []warrant.Call{{Name: "act", Arguments: json.RawMessage(arguments)}}}
		if _, created, err := s.submit(t.Context(), s.options.Agents[0], in); created != (i == 0) || (err != nil) != (i == 2) {
			t.Errorf("%s: created %v, error %v", arguments, created, err)
		}
	}
}
