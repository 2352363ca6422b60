package research

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant/team"
)

// standardPlan is the plan for a topic when nobody gives another.
func standardPlan(topic string) team.Plan {
	return team.Plan{
		{Role: Researcher, ChosenBy: "rule", Task: "Find sources on " + topic},
		{Role: Writer, ChosenBy: "rule", Task: "Write a draft from the findings."},
		{Role: Editor, ChosenBy: "rule", Task: "Check the draft against the evidence, and give the whole final report."},
	}
}

// guess picks a step's role by the first word in it that names a kind of work.
func guess(step team.Step) string {
	verbs := map[string]string{
		Researcher: "research search find gather collect look read identify investigate survey retrieve",
		Writer:     "write draft compose summarise summarize synthesise synthesize outline produce generate prepare",
		Editor:     "edit revise proofread polish finalise finalize refine critique",
	}
	for word := range strings.FieldsSeq(strings.ToLower(step.Task)) {
		for role, list := range verbs {
			if slices.Contains(strings.Fields(list), strings.Trim(word, ".,:;*")) {
				return role
			}
		}
	}
	if task := strings.ToLower(step.Task); strings.Contains(task, "draft") || strings.Contains(task, "the report") {
		return Editor // as in "Review the draft"
	}
	return Researcher
}

// validate says what is wrong with a planner's plan. A step with no role yet is judged by guess.
func validate(plan team.Plan) error {
	var roles []string
	for i, step := range plan {
		if len(strings.Fields(step.Task)) < 3 && len(step.Task) < 20 {
			return fmt.Errorf("step %d, %q, does not say what to do", i+1, step.Task)
		}
		_, next, chained := strings.Cut(strings.ToLower(step.Task), " then ")
		role := cmp.Or(step.Role, guess(step))
		if chained && role == Researcher && guess(team.Step{Task: next}) != Researcher {
			return fmt.Errorf("step %d is work for two roles, and must be two steps", i+1)
		}
		roles = append(roles, role)
	}
	if roles[0] != Researcher || !slices.Contains(roles, Writer) && !slices.Contains(roles, Editor) {
		return errors.New("it must start with research, go on to writing, and end with editing that gives the whole report")
	}
	return nil
}

// complete adds what a routed plan lacks: research first, writing before any
// editing, and editing last. Past most steps, neighbours of one role are merged.
func complete(plan team.Plan, topic string, most int) team.Plan {
	standard := standardPlan(topic)
	is := func(role string) func(team.Step) bool { return func(s team.Step) bool { return s.Role == role } }
	if len(plan) == 0 || plan[0].Role != Researcher {
		plan = slices.Insert(plan, 0, standard[0])
	}
	if plan[len(plan)-1].Role != Editor {
		plan = append(plan, standard[2])
	}
	if editing := slices.IndexFunc(plan, is(Editor)); !slices.ContainsFunc(plan[:editing], is(Writer)) {
		plan = slices.Insert(plan, editing, standard[1])
	}
	for i := len(plan) - 1; i > 0 && len(plan) > most; i-- {
		if plan[i].Role == plan[i-1].Role {
			plan[i-1].Task = strings.TrimSuffix(plan[i-1].Task, ".") + ". " + plan[i].Task
			plan = slices.Delete(plan, i, i+1)
		}
	}
	return plan
}
