// Package research writes a cited report on a topic, with a team of five
// agents: a planner, a router, a researcher, a writer and an editor.
//
// The models write only the body. Code numbers the sources that tools returned,
// holds each paragraph against those that it cites, and adds the references,
// the limitations and the trail of every source. When a model's plan or text
// cannot pass, the result is a digest of quotations, and says so.
//
// The whole job is one run, and each role's work a child run, so a report that
// is interrupted goes on from the step that it had reached.
package research

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/warrant"
	"example.com/warrant/team"
)

// The roles that take steps.
const (
	Researcher = "researcher"
	Writer     = "writer"
	Editor     = "editor"
)

const minSteps = 3

// A brief starts with these.
const (
	topicLabel = "Topic: "
	stepLabel  = "Your step: "
)

// A Team is the agents and the settings for reports. Use [Team.Flow] as an
// agent's Flow: its question is the topic, and its answer the report in Markdown.
// If Planner's model is named "rules", code does all the work.
type Team struct {
	Planner, Router, Researcher, Writer, Editor *warrant.Agent
	Settings
}

// Settings are what a user chooses for one report.
type Settings struct {
	// Plan, if set, is used in place of the planner's. See [team.Crew.ParsePlan].
	Plan string `json:"plan,omitempty"`
	// MaxSteps bounds the planner's plan. The default is 4, and the least 3.
	MaxSteps int `json:"max_steps,omitempty"`
	// PlanOnly makes the plan the answer.
	PlanOnly bool `json:"plan_only,omitempty"`
	// Role, if set, works alone. The writer and the editor then work on Input.
	Role  string `json:"role,omitempty"`
	Input string `json:"input,omitempty"`
}

// A job is one pass of the flow. All that it holds comes from the journal.
type job struct {
	Team
	crew  *team.Crew
	topic string
	today string
	done  []team.Work
	// digest, if set, says why no model writes the report.
	digest string
	notes  []string // limitations
	window int      // the writer's, in tokens
}

// Err reports what is wrong with the settings, if anything.
func (t Team) Err() error {
	switch rewrites := t.Role == Writer || t.Role == Editor; {
	case t.MaxSteps != 0 && (t.MaxSteps < minSteps || t.MaxSteps > team.MaxPlanSteps):
		return fmt.Errorf("a plan has %d to %d steps, so its bound cannot be %d", minSteps, team.MaxPlanSteps, t.MaxSteps)
	case t.Role != "" && t.Role != Researcher && !rewrites:
		return fmt.Errorf("there is no role %q: the roles are researcher, writer and editor", t.Role)
	case t.Role != "" && (t.Plan != "" || t.PlanOnly):
		return errors.New("a role that works alone has no plan")
	case rewrites && strings.TrimSpace(t.Input) == "":
		return fmt.Errorf("to work alone, the %s needs a text as its input", t.Role)
	case !rewrites && t.Input != "":
		return errors.New("only the writer or the editor, working alone, takes an input")
	case t.Plan == "":
		return nil
	}
	_, err := t.job("").crew.ParsePlan(t.Plan)
	return err
}

func (t Team) job(topic string) *job {
	named := func(agent warrant.Agent, name string) *warrant.Agent {
		agent.Name = name
		return &agent
	}
	j := &job{Team: t, topic: topic}
	j.crew = &team.Crew{
		Planner: t.Planner, Router: t.Router, MinSteps: minSteps, MaxSteps: cmp.Or(t.MaxSteps, 4), Validate: validate, Guess: guess,
		Roles: []team.Role{
			{Agent: named(*t.Researcher, Researcher), Parallel: true, Brief: j.briefResearcher},
			{Agent: named(*t.Writer, Writer), Brief: j.briefAuthor},
			{Agent: named(*t.Editor, Editor), Brief: j.briefAuthor},
		},
	}
	return j
}

// Flow makes a report on the topic.
func (t Team) Flow(ctx context.Context, topic string) (warrant.Outcome, error) {
	j := t.job(strings.Join(strings.Fields(topic), " "))
	if t.Role == Writer || t.Role == Editor {
		return j.rewrite(ctx)
	}
	plan, halt, err := j.plan(ctx)
	switch {
	case err != nil:
		return warrant.Outcome{}, err
	case halt != nil:
		return *halt, nil
	case t.PlanOnly:
		return warrant.Outcome{Status: warrant.Answered, Answer: strings.TrimSpace(j.planNotice() + plan.String())}, nil
	}
	// Recorded, so that a report that is resumed tomorrow asks the same questions.
	if j.today, err = warrant.Record(ctx, "today", func(context.Context) (string, error) { return time.Now().Format(time.DateOnly), nil }); err != nil {
		return warrant.Outcome{}, err
	}
	if j.digest == "" {
		if j.window, err = warrant.Record(ctx, "window", func(ctx context.Context) (int, error) { return t.Writer.Model.Window(ctx), nil }); err != nil {
			return warrant.Outcome{}, err
		}
	}
	for len(plan) > 0 {
		if plan[0].Role != Researcher && (j.digest != "" || len(j.shelf()) == 0) {
			plan = plan[1:]
			continue
		}
		before := len(j.done)
		if j.done, err = j.crew.Next(ctx, j.topic, plan, j.done); err != nil {
			return warrant.Outcome{}, err
		}
		plan = plan[len(j.done)-before:]
		if last := j.done[len(j.done)-1]; last.Role != Researcher && last.Run.Status != warrant.Answered {
			break
		}
		if before == 0 && len(j.shelf()) == 0 {
			if err := j.tryAgain(ctx); err != nil {
				return warrant.Outcome{}, err
			}
		}
	}
	return j.report(), nil
}

// plan gives the steps with their roles, or the outcome of a planner that could not work.
func (j *job) plan(ctx context.Context) (plan team.Plan, halt *warrant.Outcome, err error) {
	if j.Planner.Model.Name() == (policy{}).Name() {
		j.doWithoutModels("no model was used")
	}
	most := team.MaxPlanSteps
	switch {
	case j.Role == Researcher:
		return standardPlan(j.topic)[:1], nil, nil
	case j.Plan != "":
		plan, err = j.crew.ParsePlan(j.Plan)
	case j.digest == "":
		var planner *warrant.Run
		if plan, planner, err = j.crew.Plan(ctx, "plan", topicLabel+j.topic); err == nil && plan == nil {
			if !refused(planner) {
				return nil, &planner.Outcome, nil
			}
			j.doWithoutModels("the model's plan did not pass the checks")
		}
		most = j.crew.MaxSteps
	}
	if err != nil {
		return nil, nil, err
	}
	plan, err = j.crew.Route(ctx, "route", plan)
	return complete(plan, j.topic, most), nil, err
}

func (j *job) doWithoutModels(why string) {
	j.digest, j.crew.Router = why, nil
	j.searchByRules()
}

// searchByRules gives all further research to the policy, which writes nothing that needs a check.
func (j *job) searchByRules() {
	researcher := j.crew.Roles[0].Agent
	researcher.Model, researcher.Checks, researcher.Require = policy{}, nil, nil
}

func (j *job) planNotice() string {
	if j.digest == "" || j.Plan != "" {
		return ""
	}
	return "# This is the standard plan: " + j.digest + ".\n"
}

// tryAgain follows research that found nothing. If no search was even made,
// code makes one. Otherwise the planner is asked, once, for other searches.
func (j *job) tryAgain(ctx context.Context) (err error) {
	tried := j.searches()
	if len(tried) == 0 && j.digest == "" {
		j.searchByRules()
		j.notes = append(j.notes, "The researcher made no search, so fixed rules did the searching.")
		j.done, err = j.crew.Next(ctx, j.topic, standardPlan(j.topic)[:1], j.done)
		tried = j.searches()
	}
	if err != nil || j.digest != "" || len(j.shelf()) > 0 {
		return err
	}
	goal := fmt.Sprintf("Topic: %s\n\nThese searches found nothing, so plan broader or differently worded research:\n%s", j.topic, strings.Join(tried, "\n"))
	plan, _, err := j.crew.Plan(ctx, "replan", goal)
	if err == nil {
		plan, err = j.crew.Route(ctx, "reroute", plan)
	}
	if plan = slices.DeleteFunc(plan, func(s team.Step) bool { return s.Role != Researcher }); err != nil || len(plan) == 0 {
		return err
	}
	j.notes = append(j.notes, "The first research found nothing, so it was planned again.")
	j.done, err = j.crew.Next(ctx, j.topic, plan, j.done)
	return err
}

// searches describes each call so far that had a query or an address.
func (j *job) searches() (calls []string) {
	for _, work := range j.done {
		for _, step := range work.Run.Steps {
			if string(step.Arguments) != "{}" && (step.Error == "" || outage(step) != "") {
				calls = append(calls, fmt.Sprintf("- %s %.200s %s", step.Name, step.Arguments, outage(step)))
			}
		}
	}
	return calls
}

// outage gives the error of a call to a service that was unavailable, without the advice to the model.
func outage(step warrant.Step) string {
	if !strings.Contains(step.Error, " is unavailable: ") && !strings.HasPrefix(step.Error, "timed out") {
		return ""
	}
	if strings.HasPrefix(step.Error, "timed out") {
		return step.Name + " " + step.Error + "."
	}
	return strings.TrimSuffix(step.Error, " Use another source")
}

// refused reports whether a run ended on what its model wrote, and not on a limit or a failing server.
func refused(run *warrant.Run) bool {
	return run.Status == warrant.NeedsInfo || run.Events[len(run.Events)-2].Kind == warrant.EventCheckFailed
}
