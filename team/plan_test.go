package team_test

import (
	"slices"
	"testing"

	"example.com/warrant"
	"example.com/warrant/team"
)

// FuzzParsePlan holds that an accepted plan is within bounds, and has only real tasks and roles.
func FuzzParsePlan(f *testing.F) {
	for _, seed := range []string{"1. Writer: draft it\r\n   and more\r\n- find", `["a", {"task":"b","role":"writer"}]`, "\uFEFF# Plan\n[ ] one"} {
		f.Add(seed)
	}
	crew := &team.Crew{Roles: []team.Role{{Agent: &warrant.Agent{Name: "writer"}}}}
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := crew.ParsePlan(text)
		if err != nil {
			return
		}
		if len(plan) == 0 || len(plan) > team.MaxPlanSteps || slices.ContainsFunc(plan, func(s team.Step) bool { return s.Task == "" || s.Role != "" && s.Role != "writer" }) {
			t.Errorf("%q gave %+v", text, plan)
		}
	})
}
