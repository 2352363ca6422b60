package team

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/warrant"
)

// A Crew plans and executes: a planner lists steps, a router gives each step
// that names no role to one, and the roles carry the steps out. [Crew.Flow]
// does all three. A flow of your own can call them with its own logic between.
type Crew struct {
	Planner *warrant.Agent
	// Router picks a role for a step. It cannot change the step's task.
	Router *warrant.Agent
	Roles  []Role
	// MinSteps and MaxSteps bound the planner's plan. The defaults are 1 and 4.
	MinSteps, MaxSteps int
	// Validate, if set, says what is wrong with the planner's plan.
	Validate func(Plan) error
	// Guess, if set, names a step's role when the router is nil or makes no valid choice.
	Guess func(Step) string
}

// A Role is an agent that takes steps under its name.
type Role struct {
	Agent *warrant.Agent
	// Parallel says that this role's steps do not need one another, so
	// those that stand together in a plan run side by side.
	Parallel bool
	// Brief, if set, prepares a step from the work before it. It returns the
	// question, and may change its copy of the agent. By default the question
	// is the goal, the earlier answers and the task.
	Brief func(agent *warrant.Agent, goal string, step Step, before []Work) string
}

// Work is a step and the child run that took it, however that ended.
type Work struct {
	Step
	Run *warrant.Run
}

// Flow is a [warrant.Agent.Flow] that plans, routes and executes. Its outcome is
// the last step's, or that of the first step that ends without an answer.
func (c *Crew) Flow(ctx context.Context, goal string) (warrant.Outcome, error) {
	plan, planner, err := c.Plan(ctx, "plan", goal)
	if err != nil {
		return warrant.Outcome{}, err
	}
	if plan == nil && planner.Status == warrant.NeedsInfo {
		return warrant.Outcome{Status: warrant.Failed, Answer: "The planner gave no plan that could be used."}, nil
	} else if plan == nil {
		return planner.Outcome, nil
	}
	if plan, err = c.Route(ctx, "route", plan); err != nil {
		return warrant.Outcome{}, err
	}
	var done []Work
	for len(done) < len(plan) {
		if done, err = c.Next(ctx, goal, plan[len(done):], done); err != nil {
			return warrant.Outcome{}, err
		}
		if i := slices.IndexFunc(done, func(w Work) bool { return w.Run.Status != warrant.Answered }); i >= 0 {
			return done[i].Run.Outcome, nil
		}
	}
	return done[len(done)-1].Run.Outcome, nil
}

// Route returns the plan with a role for every step. The router is asked, in
// child runs whose names start with name, only about the steps that have none.
func (c *Crew) Route(ctx context.Context, name string, plan Plan) (Plan, error) {
	plan = slices.Clone(plan)
	names, _ := json.Marshal(c.roleNames())
	schema := fmt.Sprintf(`{"type":"object","properties":{"role":{"type":"string","enum":%s}},"required":["role"]}`, names)
	for i := range plan {
		step := &plan[i]
		step.ChosenBy = "plan"
		if step.Role == "" && c.Router != nil {
			var choice struct{ Role string }
			question := fmt.Sprintf("The roles are:\n%s\nWhich one takes this step?\n%s", c.roleList(), step.Task)
			if _, err := decide(ctx, *c.Router, fmt.Sprintf("%s-%d", name, i+1), question, schema, &choice); err != nil {
				return nil, err
			}
			step.Role, step.ChosenBy = choice.Role, "router"
		}
		if step.Role == "" && c.Guess != nil {
			step.Role, step.ChosenBy = c.Guess(*step), "rule"
		}
		if c.role(step.Role) == nil {
			return nil, fmt.Errorf("no valid role was chosen for step %d, %q", i+1, step.Task)
		}
	}
	return plan, nil
}

// Next executes the first step of a routed plan, together with those after it
// that can run beside it, and returns done with their work added.
func (c *Crew) Next(ctx context.Context, goal string, plan Plan, done []Work) ([]Work, error) {
	if len(plan) == 0 {
		return done, nil
	}
	role := c.role(plan[0].Role)
	if role == nil {
		return done, fmt.Errorf("there is no role named %q", plan[0].Role)
	}
	n := 1
	for role.Parallel && n < len(plan) && plan[n].Role == plan[0].Role {
		n++
	}
	brief := role.Brief
	if brief == nil {
		brief = plainBrief
	}
	work, errs := make([]Work, n), make([]error, n)
	var wg sync.WaitGroup
	for i, step := range plan[:n] {
		agent := *role.Agent
		question := brief(&agent, goal, step, done)
		wg.Go(func() {
			work[i].Step = step
			work[i].Run, errs[i] = agent.Delegate(ctx, fmt.Sprintf("%d-%s", len(done)+i+1, agent.Name), warrant.Input{Question: question})
		})
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		return done, err
	}
	return slices.Concat(done, work), nil
}

func plainBrief(_ *warrant.Agent, goal string, step Step, before []Work) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Goal: %s\n\n", goal)
	for i, work := range before {
		fmt.Fprintf(&text, "Step %d (%s): %s\n%s%s\n\n", i+1, work.Role, work.Task, work.Run.Answer, sourcesLine(work.Run.Sources))
	}
	return text.String() + "Your step: " + step.Task
}

// role finds a role by its name as people and models write it, such as "**Writer agent**".
func (c *Crew) role(name string) *Role {
	name = strings.ToLower(strings.Trim(name, " *_[]()"))
	for i, role := range c.Roles {
		if own := strings.ToLower(role.Agent.Name); name == own || name == own+" agent" || name == own+"_agent" {
			return &c.Roles[i]
		}
	}
	return nil
}

func (c *Crew) roleNames() (names []string) {
	for _, role := range c.Roles {
		names = append(names, role.Agent.Name)
	}
	return names
}

func (c *Crew) roleList() (list string) {
	for _, role := range c.Roles {
		list += fmt.Sprintf("- %s: %s\n", role.Agent.Name, role.Agent.Description)
	}
	return list
}
