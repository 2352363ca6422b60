package team

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
)

// ReleaseTool names the task that puts a disputed answer before a person.
const ReleaseTool = "release_answer"

const (
	verifierCheck = "verifier"
	sentBack      = "The verifier sent this back: "
	caseBytes     = 24_000 // of evidence in one case
	opinionSchema = `{"type":"object","properties":{"reason":{"type":"string"},"agree":{"type":"boolean"}},"required":["reason","agree"]}`
)

// A Case is what a verifier is asked, as JSON: an answer, or a call that would write.
type Case struct {
	Question  string           `json:"question"`
	Earlier   []warrant.Turn   `json:"earlier,omitempty"`
	Evidence  []warrant.Source `json:"evidence"`
	Answer    string           `json:"proposed_answer,omitempty"`
	Tool      string           `json:"proposed_tool,omitempty"`
	Arguments json.RawMessage  `json:"proposed_arguments,omitempty"`
}

// An Opinion is a verifier's answer to a [Case].
type Opinion struct {
	Reason string `json:"reason"`
	Agree  bool   `json:"agree"`
}

// Verify has verifier judge each answer and each write that agent proposes,
// after agent's own checks. Call it once agent has all its tools and checks.
//
// What verifier objects to is sent back once. If it still objects, or gives no
// opinion, a person decides: a write becomes a task that carries the objection,
// and an answer is held as a [ReleaseTool] task.
func Verify(agent, verifier *warrant.Agent) {
	agent.Tools = slices.Clone(agent.Tools)
	for i, tool := range agent.Tools {
		if !tool.Read {
			agent.Tools[i] = reviewed(*tool, verifier)
		}
	}
	checks := []string{verifierCheck}
	for _, check := range agent.Checks {
		checks = append(checks, check.Name)
	}
	judge := func(ctx context.Context, run *warrant.Run, draft warrant.Draft) (warrant.Verdict, error) {
		if slices.ContainsFunc(run.AllTasks(), func(t warrant.Task) bool { return t.Tool == ReleaseTool && t.Status == warrant.TaskRejected }) {
			return warrant.Verdict{Problem: "A person has refused this run's answer."}, nil
		}
		if draft.Text == "" {
			return warrant.Verdict{}, nil
		}
		replies, repairSpent := 0, false
		for _, e := range run.Events {
			if e.Reply != nil {
				replies++
			}
			repairSpent = repairSpent || e.Kind == warrant.EventFellBack || e.Kind == warrant.EventCheckFailed && slices.Contains(checks, e.Name)
		}
		opinion, given, err := consult(ctx, verifier, fmt.Sprint("answer-", replies), Case{Answer: draft.Text}, draft.Sources)
		switch {
		case err != nil || opinion.Agree:
			return warrant.Verdict{}, err
		case given && !repairSpent:
			return warrant.Verdict{Problem: sentBack + opinion.Reason}, nil
		}
		return release(ctx, draft, opinion.Reason)
	}
	agent.Checks = append(slices.Clip(agent.Checks), warrant.Check{Name: verifierCheck, Judge: judge})
}

// reviewed adds the verifier to a write's own review.
func reviewed(tool warrant.Tool, verifier *warrant.Agent) *warrant.Tool {
	own := tool.Review
	tool.Review = func(ctx context.Context, arguments json.RawMessage) (note string, err error) {
		if own != nil {
			if note, err = own(ctx, arguments); err != nil {
				return "", err
			}
		}
		scope := warrant.Current(ctx)
		opinion, given, err := consult(ctx, verifier, scope.Call.ID, Case{Tool: tool.Name, Arguments: arguments}, nil)
		objectedBefore := slices.ContainsFunc(scope.Run.Steps, func(s warrant.Step) bool { return s.Name == tool.Name && strings.HasPrefix(s.Error, sentBack) })
		switch {
		case err != nil:
			return "", err
		case opinion.Agree:
			return strings.TrimSpace(note + " The verifier agrees."), nil
		case given && !objectedBefore:
			return "", errors.New(sentBack + opinion.Reason)
		}
		return strings.TrimSpace(note + " The verifier does not agree: " + opinion.Reason), nil
	}
	return &tool
}

// consult puts a case to the verifier, with the cited evidence, or all of it if
// none is cited. given is false if the verifier ended without an opinion.
func consult(ctx context.Context, verifier *warrant.Agent, name string, c Case, cited []warrant.Source) (opinion Opinion, given bool, err error) {
	run := warrant.Current(ctx).Run
	c.Question, c.Evidence = run.Question, []warrant.Source{}
	for _, turn := range run.Earlier {
		c.Earlier = append(c.Earlier, warrant.Turn{Question: turn.Question, Answer: turn.Answer})
	}
	for _, source := range run.Evidence() {
		source.Score = 0
		isCited := slices.ContainsFunc(cited, func(s warrant.Source) bool { return s.ID == source.ID })
		if (isCited || len(cited) == 0 || source.Kind == "status") && !slices.Contains(c.Evidence, source) {
			c.Evidence = append(c.Evidence, source)
		}
	}
	for i, source := range c.Evidence {
		c.Evidence[i].Text = fmt.Sprintf("%.*s", caseBytes/len(c.Evidence), source.Text)
	}
	question, err := json.Marshal(c)
	if err != nil {
		return opinion, false, err
	}
	child, err := decide(ctx, *verifier, "verify-"+name, string(question), opinionSchema, &opinion)
	if err != nil {
		return opinion, false, err
	}
	if child.Status != warrant.Answered {
		return Opinion{Reason: "It gave no opinion. " + child.Answer}, false, nil
	}
	opinion.Reason = cmp.Or(strings.TrimSpace(opinion.Reason), "It gave no reason.")
	return opinion, true, nil
}

// release holds a draft until a person approves it, corrects it or rejects it.
func release(ctx context.Context, draft warrant.Draft, objection string) (warrant.Verdict, error) {
	type answer struct {
		Answer string `json:"answer"`
	}
	tool := warrant.NewTool(warrant.Tool{
		Name:        ReleaseTool,
		Description: "Show the asker an answer that the verifier did not agree with.",
		Idempotent:  true,
		Review: func(context.Context, json.RawMessage) (string, error) {
			return "The verifier does not agree: " + objection, nil
		},
	}, func(context.Context, answer) (string, error) { return "", nil })
	arguments, _ := json.Marshal(answer{draft.Text})
	person := warrant.Agent{Name: "dispute", Tools: []*warrant.Tool{tool}}
	child, err := person.Delegate(ctx, "dispute", warrant.Input{
		Question: warrant.Current(ctx).Run.Question,
		Calls:    []warrant.Call{{Name: ReleaseTool, Arguments: arguments}},
	})
	if err != nil {
		return warrant.Verdict{}, err
	}
	var approved answer
	if len(child.Tasks) == 0 || child.Tasks[0].Status != warrant.TaskDone || json.Unmarshal(child.Tasks[0].Arguments, &approved) != nil {
		return warrant.Verdict{Problem: child.Answer}, nil //nolint:nilerr // the answer was not released
	}
	draft.Text = approved.Answer
	return warrant.Verdict{Draft: &draft}, nil
}
