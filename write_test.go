package warrant_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/warrant"
)

type busy time.Duration

func (busy) Error() string               { return "503" }
func (b busy) RetryAfter() time.Duration { return time.Duration(b) }

// failedTask approves the desk's write, and returns it after it has failed.
func failedTask(t *testing.T, d *desk) warrant.Task {
	agent := d.agent()
	run := ask(t, agent, warrant.PendingApproval)
	decide(t, agent.Store, "T-001", approval)
	return finish(t, agent.Resume(t.Context(), run.ID), warrant.PendingApproval).Tasks[0]
}

func lastNote(task warrant.Task) string { return task.History[len(task.History)-1].Note }

func TestAnUnknownOutcomeKeepsToRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		failedTask(t, &desk{Tool: warrant.Tool{Idempotent: true}, fail: busy(20 * time.Second)})
		if waited := time.Since(began); waited != time.Minute {
			t.Errorf("three waits took %s", waited)
		}
		contains(t, lastNote(failedTask(t, &desk{Tool: warrant.Tool{Idempotent: true}, fail: busy(time.Hour)})), "outcome unknown", "asks to wait 1h")
	})
}

func TestASureLookupLeavesNoDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		never := func(context.Context, warrant.Task) (*warrant.Result, error) { return nil, nil }
		if note := lastNote(failedTask(t, &desk{Tool: warrant.Tool{Lookup: never}, fail: errors.New("reset")})); !strings.HasPrefix(note, "gave up after 4") {
			t.Errorf("the note is %q", note)
		}
	})
}

func TestAnAttemptThatIsStillRunningIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts := make(chan bool, 10)
		notYet := func(context.Context, warrant.Task) (*warrant.Result, error) { return nil, nil }
		agent := new(desk).agent()
		agent.Tools[0] = warrant.NewTool(warrant.Tool{Name: "open_ticket", Timeout: time.Second, Lookup: notYet}, func(context.Context, query) (string, error) {
			attempts <- true
			time.Sleep(time.Hour)
			return "", nil
		})
		run := ask(t, agent, warrant.PendingApproval)
		decide(t, agent.Store, "T-001", approval)
		contains(t, finish(t, agent.Resume(t.Context(), run.ID), warrant.PendingApproval).Answer, "outcome unknown")
		if time.Sleep(2 * time.Hour); len(attempts) != 1 {
			t.Errorf("%d attempts", len(attempts))
		}
	})
}

func TestARepeatedKeyIsRefused(t *testing.T) {
	tool := new(desk).tool()
	for arguments, valid := range map[string]bool{`{"text":"a","text":"b"}`: false, `{"text":"a","t\u0065xt":"b"}`: false, `{"text":"\":\\"}`: true} {
		if err := tool.Validate([]byte(arguments)); (err == nil) != valid {
			t.Errorf("%s: got %v", arguments, err)
		}
	}
}

func TestAStaleApprovalOrdersNoRetry(t *testing.T) {
	agent := (&desk{fail: errors.New("reset")}).agent()
	run := ask(t, agent, warrant.PendingApproval)
	seen := approval
	seen.Seen = len(run.Tasks[0].History)
	decide(t, agent.Store, "T-001", seen)
	finish(t, agent.Resume(t.Context(), run.ID), warrant.PendingApproval)
	if _, err := warrant.Decide(t.Context(), agent.Store, "T-001", seen); !errors.Is(err, warrant.ErrRefused) {
		t.Errorf("got %v", err)
	}
}
