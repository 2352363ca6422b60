package todo_test

import (
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/tools/todo"
	wt "example.com/warrant/warranttest"
)

var add = wt.Call("add_todos", `{"items":["Wash"," Dry\n it ","Wash",""]}`, "close_todo", `{"number":1,"note":"clean"}`)

func work(t *testing.T, turns ...wt.Turn) *warrant.Run {
	agent := &warrant.Agent{Tools: todo.Tools(), Checks: []warrant.Check{todo.Check()}, Model: wt.Script(turns...)}
	run, err := agent.Ask(t.Context(), "Do the laundry")
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestAnOpenItemIsSentBack(t *testing.T) {
	run := work(t, add, wt.Say("All done."), wt.Call("close_todo", `{"number":2,"note":"it rains","skipped":true}`), wt.Say("Washed."))
	if want := "Washed.\n\nNot done: Dry it (it rains)"; run.Status != warrant.Answered || run.Answer != want {
		t.Errorf("got %+v", run.Outcome)
	}
	if got := todo.Of(run.Steps).String(); got != "1. [x] Wash → clean\n2. [-] Dry it → skipped: it rains" {
		t.Errorf("list %q", got)
	}
}

func TestARunCannotFinishWithAnOpenItem(t *testing.T) {
	if run := work(t, add, wt.Say("All done.")); run.Status != warrant.Failed || !strings.Contains(run.Answer, "2 (Dry it)") {
		t.Errorf("got %+v", run.Outcome)
	}
}

func TestBadCallsChangeNothing(t *testing.T) {
	run := work(t, add, wt.Call("close_todo", `{"number":3,"note":"x"}`, "close_todo", `{"number":2,"note":" "}`, "close_todo", `{"number":2,"note":"x","extra":1}`), wt.Say("Done."))
	for _, step := range run.Steps[2:] {
		if step.Error == "" {
			t.Errorf("%s was accepted", step.Arguments)
		}
	}
	if list := todo.Of(run.Steps); len(list) != 2 || list[1].Note != "" {
		t.Errorf("list %v", list)
	}
}
