package team_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/warrant"
	"example.com/warrant/team"
	wt "example.com/warrant/warranttest"
)

func scripted(name string, answers ...string) *warrant.Agent {
	model := wt.Script()
	for _, answer := range answers {
		model.Turns = append(model.Turns, wt.Say(answer))
	}
	return &warrant.Agent{Name: name, Model: model}
}

func crew() *team.Crew {
	return &team.Crew{Roles: []team.Role{{Agent: scripted("finder", "A fact."), Parallel: true}, {Agent: scripted("writer", "A text.")}}}
}

func TestParsePlan(t *testing.T) {
	want := team.Plan{{Task: "Find the facts: all of them", Role: "finder"}, {Task: "Write it up"}}
	for _, text := range []string{
		want.String(),
		"\uFEFF# Plan\r\n\r\n- **Finder agent:** Find the facts:\r\n  all of them\r\n- [ ] Write it up\r\n",
		"  FINDER: Find the facts: all of them\r  Step 2: Write it up\r  Write it up",
		`["1) finder: Find the facts: all of them", "", "Write it up"]`,
		`{"steps":[{"task":"Find the facts: all of them","role":"Finder"},{"task":"Write it up"}]}`,
	} {
		if got, err := crew().ParsePlan(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
	for text, problem := range map[string]string{
		"\n \n# Plan":                            "no steps",
		`[{"task":"a","role":"cook"}]`:           `step 1 names the role "cook"`,
		`["a",`:                                  "not valid JSON",
		strings.Repeat("a\nb\n", 16):             "the limit is 30",
		strings.Repeat("a", team.MaxPlanBytes+1): "bytes",
	} {
		if _, err := crew().ParsePlan(text); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("%.30q gave %v, want %q", text, err, problem)
		}
	}
}

func FuzzParsePlan(f *testing.F) {
	f.Add("1. finder: a\n   b\n- c")
	f.Add(`{"steps":["a",{"task":"b","role":"writer"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := crew().ParsePlan(text)
		if err == nil && (len(plan) == 0 || strings.Count(plan.String(), "\n") != len(plan)) {
			t.Errorf("%q gave %q", text, plan)
		}
	})
}

func TestFlowRepairsRoutesAndRunsInParallel(t *testing.T) {
	c := crew()
	c.Planner = scripted("planner", `{"steps":[]}`, `{"steps":[{"task":"one","role":"finder"},{"task":"two","role":"finder"},{"task":"Write 50 words"}]}`)
	c.Router = scripted("router", `{"role":"cook"}`, `{"role":"writer"}`)
	var both sync.WaitGroup
	both.Add(2)
	c.Roles[0].Agent.Model = wt.Script(func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		both.Done()
		both.Wait() // hangs unless the steps run side by side
		return wt.Say("A fact.")(ctx, req)
	})
	run := ask(t, &warrant.Agent{Flow: c.Flow}, warrant.Answered)
	brief := run.Children[len(run.Children)-1].Question
	if run.Answer != "A text." || run.ModelCalls != 7 || strings.Count(brief, "A fact.") != 2 || !strings.HasSuffix(brief, "Write 50 words") {
		t.Errorf("answer %q after %d model calls, from the brief %q", run.Answer, run.ModelCalls, brief)
	}
}

func TestAnInvalidRoleNeverRuns(t *testing.T) {
	c := crew()
	c.Planner, c.Router = scripted("planner", `{"steps":[{"task":"one"}]}`), scripted("router", `{"role":"cook"}`)
	if run := ask(t, &warrant.Agent{Flow: c.Flow}, warrant.Failed); len(run.Children) != 2 {
		t.Errorf("%d children", len(run.Children))
	}
	c.Guess = func(team.Step) string { return "writer" }
	ask(t, &warrant.Agent{Flow: c.Flow}, warrant.Answered)
}

func TestAnEmptyStepIsNoResult(t *testing.T) {
	c := crew()
	c.Planner, c.Roles[0].Agent = scripted("planner", `{"steps":[{"task":"finder: one"},{"task":"writer: two"}]}`), scripted("finder", "")
	ask(t, &warrant.Agent{Flow: c.Flow}, warrant.Failed)
}
