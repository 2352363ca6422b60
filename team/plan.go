package team

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/warrant"
)

// Limits on any plan.
const (
	MaxPlanSteps = 30
	MaxPlanBytes = 64 << 10
)

// A Step is one piece of work for one role.
type Step struct {
	Task string `json:"task"`
	// Role is the name of a [Crew]'s agent. If empty, the router picks one.
	Role string `json:"role,omitempty"`
	// ChosenBy says where Role came from: "plan", "router" or "rule".
	ChosenBy string `json:"chosen_by,omitempty"`
}

// A Plan is steps in order.
type Plan []Step

// String gives a numbered list that [Crew.ParsePlan] reads back.
func (p Plan) String() string {
	var text strings.Builder
	for i, step := range p {
		fmt.Fprintf(&text, "%d. %s\n", i+1, strings.TrimPrefix(step.Role+": "+step.Task, ": "))
	}
	return text.String()
}

var listMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(?:[-*+•]|\d+[.)]|step \d+[.):]|\[[ x]\])(?:\s+|$))+`)
})

// ParsePlan reads a plan that a person wrote: one step a line, with or without
// list marks, and each with an optional "role:" in front. Headings are skipped,
// and an indented line goes on from the list item above. It also reads a JSON
// array of strings or of [Step] objects, alone or under "steps".
func (c *Crew) ParsePlan(text string) (Plan, error) {
	if len(text) > MaxPlanBytes {
		return nil, fmt.Errorf("the plan has %d bytes, and the limit is %d", len(text), MaxPlanBytes)
	}
	var plan Plan
	text = strings.TrimPrefix(text, "\uFEFF")
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[") && !listMarker().MatchString(trimmed) {
		if trimmed[0] == '[' {
			trimmed = `{"steps":` + trimmed + "}"
		}
		var file struct{ Steps Plan }
		if err := json.Unmarshal([]byte(trimmed), &file); err != nil {
			return nil, fmt.Errorf("the plan is not valid JSON: %w", err)
		}
		return c.tidy(file.Steps)
	}
	itemIndent := -1 // of the last list item
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		words := strings.TrimSpace(line)
		switch indent := strings.Index(line, words); {
		case words == "" || words[0] == '#':
		case itemIndent >= 0 && indent > itemIndent:
			plan[len(plan)-1].Task += " " + words
		default:
			if plan, itemIndent = append(plan, Step{Task: words}), -1; listMarker().MatchString(words) {
				itemIndent = indent
			}
		}
	}
	return c.tidy(plan)
}

// UnmarshalJSON takes a plain string as a step with no role.
func (s *Step) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &s.Task) == nil {
		return nil
	}
	type fields Step
	return json.Unmarshal(data, (*fields)(s))
}

// tidy mends what needs no second thought: list marks, a role's spelling or its
// place in the text, and empty or repeated steps.
func (c *Crew) tidy(written Plan) (Plan, error) {
	var plan Plan
	for i, step := range written {
		task := listMarker().ReplaceAllString(strings.Join(strings.Fields(step.Task), " "), "")
		role := c.role(step.Role)
		if role == nil && strings.TrimSpace(step.Role) != "" {
			return nil, fmt.Errorf("step %d names the role %q, and the roles are: %s", i+1, step.Role, strings.Join(c.roleNames(), ", "))
		}
		if lead, rest, ok := strings.Cut(task, ":"); ok && c.role(lead) != nil && (role == nil || role == c.role(lead)) {
			role, task = c.role(lead), strings.TrimLeft(rest, "* ")
		}
		step = Step{Task: task}
		if role != nil {
			step.Role = role.Agent.Name
		}
		if task != "" && (len(plan) == 0 || plan[len(plan)-1] != step) {
			plan = append(plan, step)
		}
	}
	switch {
	case len(plan) == 0:
		return nil, errors.New("the plan has no steps")
	case len(plan) > MaxPlanSteps:
		return nil, fmt.Errorf("the plan has %d steps, and the limit is %d", len(plan), MaxPlanSteps)
	}
	return plan, nil
}

// Plan asks the planner, as the child run name, for a plan that reaches goal. A
// plan that is out of bounds or fails Validate is sent back once. If there is
// still none, the plan is nil and the child run says why.
func (c *Crew) Plan(ctx context.Context, name, goal string) (Plan, *warrant.Run, error) {
	fewest, most := max(c.MinSteps, 1), min(cmp.Or(c.MaxSteps, 4), MaxPlanSteps)
	read := func(answer string) (Plan, error) {
		plan, err := c.ParsePlan(answer)
		switch {
		case err != nil:
			return nil, err
		case len(plan) < fewest || len(plan) > most:
			return nil, fmt.Errorf("it has %d different steps, and must have %d to %d", len(plan), fewest, most)
		case c.Validate != nil:
			return plan, c.Validate(plan)
		}
		return plan, nil
	}
	planner := *c.Planner
	if planner.Model != nil {
		planner.Model = mending{planner.Model, c}
	}
	planner.Checks = append(slices.Clip(planner.Checks), warrant.Check{
		Name: "plan",
		Judge: func(_ context.Context, _ *warrant.Run, draft warrant.Draft) (verdict warrant.Verdict, _ error) {
			if _, err := read(draft.Text); err != nil {
				verdict.Problem = fmt.Sprintf("That plan cannot be used: %v. Give the whole plan again.", err)
			}
			return verdict, nil
		},
	})
	// The role is a free string, so that code can mend its spelling.
	const schema = `{"type":"object","properties":{"steps":{"type":"array","items":` +
		`{"type":"object","properties":{"task":{"type":"string"},"role":{"type":"string"}},"required":["task"]}}},"required":["steps"]}`
	question := fmt.Sprintf("%s\n\nGive a plan of %d to %d steps. The roles are:\n%s", goal, fewest, most, c.roleList())
	child, err := decide(ctx, planner, name, question, schema, new(json.RawMessage))
	if err != nil || child.Status != warrant.Answered {
		return nil, child, err
	}
	plan, err := read(child.Answer)
	return plan, child, err
}

// mending gives the shape of the schema to a plan that came as any other list.
type mending struct {
	warrant.Model
	crew *Crew
}

func (m mending) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	reply, err := m.Model.Generate(ctx, req)
	if err != nil {
		return nil, err
	}
	text := reply.Text
	if parts := strings.Split(text, "```"); len(parts) == 3 {
		text = strings.TrimPrefix(parts[1], "json")
	}
	text = strings.TrimSpace(text)
	plan, unreadable := m.crew.ParsePlan(text)
	fits := strings.HasPrefix(text, "{") && strings.Contains(text, `"task"`)
	if unreadable == nil && !fits && (json.Valid([]byte(text)) || listMarker().MatchString(text)) {
		mended := *reply
		encoded, _ := json.Marshal(map[string]Plan{"steps": plan})
		mended.Text, mended.Repairs = string(encoded), append(slices.Clip(reply.Repairs), "the plan came as a plain list")
		reply = &mended
	}
	return reply, nil
}
