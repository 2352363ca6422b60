// Package team lets agents work together: one calls another as a tool
// ([Tool]), hands it the question ([Handoff]), has its work checked by it
// ([Verify]), or carries out a plan with several ([Crew]).
//
// There is no graph language. Each of these is a few lines of Go over
// [warrant.Agent.Delegate], which makes the other agent a child run. So a team
// resumes after a crash, shares the limits of the run at its top, passes tasks
// and evidence up, and reads as one tree.
package team

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
)

// The names of the tools are these prefixes and the agent's name.
const (
	ToolPrefix    = "ask_"
	HandoffPrefix = "hand_to_"
)

// NoAnswer stands before the question in the result of a [Tool] whose agent needs to know more.
const NoAnswer = " agent has no answer, and asks: "

// Tool makes a tool that puts a question to agent and returns its answer. The
// caller goes on, and may cite what agent retrieved. The tool is a read, since
// each write of agent waits for its own approval.
func Tool(agent *warrant.Agent) *warrant.Tool {
	type input struct {
		Question string `json:"question" jsonschema:"The whole question. The agent sees nothing else of this conversation."`
	}
	spec := delegating(ToolPrefix, agent, "Ask the %s agent and get its answer.")
	return warrant.NewTool(spec, func(ctx context.Context, in input) (string, error) {
		if strings.TrimSpace(in.Question) == "" {
			return "", errors.New("the question is empty")
		}
		child, err := agent.Delegate(ctx, agent.Name+"-"+warrant.Current(ctx).Call.ID, warrant.Input{Question: in.Question})
		switch {
		case err != nil:
			return "", err
		case child.Status == warrant.NeedsInfo:
			return "The " + agent.Name + NoAnswer + child.Answer, nil
		case child.Status != warrant.Answered:
			return "", fmt.Errorf("the %s agent ended as %s: %s", agent.Name, child.Status, child.Answer)
		}
		return child.Answer + sourcesLine(child.Sources), nil
	})
}

// Handoff makes a tool that gives agent the question, word for word and with
// the conversation so far. The outcome of agent, under its own checks, ends the
// run. A question is never handed to an agent that has already passed it on.
func Handoff(agent *warrant.Agent) *warrant.Tool {
	spec := delegating(HandoffPrefix, agent, "Hand the question over to the %s agent, which then answers the user.")
	spec.Schema = json.RawMessage(`{"type":"object","properties":{}}`) // a reason that a model adds does no harm
	return warrant.NewTool(spec, func(ctx context.Context, _ json.RawMessage) (warrant.Result, error) {
		scope := warrant.Current(ctx)
		if scope.Run == nil {
			return warrant.Result{}, errors.New("only a run can be handed over")
		}
		for _, holder := range append(scope.Callers, scope.Run) {
			if holder.Agent == agent.Name && holder.Question == scope.Run.Question {
				return warrant.Result{}, fmt.Errorf("the %s agent has already had this question. Answer it, or say what you need to know", agent.Name)
			}
		}
		if first := firstHandoff(scope.Run); first.ID != "" && first.ID != scope.Call.ID {
			return warrant.Result{}, fmt.Errorf("a question goes to one agent, and %s was called first", first.Name)
		}
		child, err := agent.Delegate(ctx, agent.Name, warrant.Input{Question: scope.Run.Question, Earlier: scope.Run.Earlier})
		if err != nil {
			return warrant.Result{}, err
		}
		return warrant.Result{Text: "Handed to " + agent.Name + ".", Outcome: &child.Outcome}, nil
	})
}

// firstHandoff finds the first handoff of the latest reply, whose calls run side by side.
func firstHandoff(run *warrant.Run) warrant.Call {
	for _, e := range slices.Backward(run.Events) {
		if e.Reply == nil {
			continue
		}
		if i := slices.IndexFunc(e.Reply.Calls, func(c warrant.Call) bool { return strings.HasPrefix(c.Name, HandoffPrefix) }); i >= 0 {
			return e.Reply.Calls[i]
		}
		break
	}
	return warrant.Call{}
}

func delegating(prefix string, agent *warrant.Agent, purpose string) warrant.Tool {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(agent.Name))
	return warrant.Tool{
		Name:        prefix + name,
		Description: strings.TrimSpace(fmt.Sprintf(purpose, agent.Name) + " " + agent.Description),
		Read:        true,
		Timeout:     -1,
		Agent:       agent,
	}
}

func sourcesLine(sources []warrant.Source) string {
	var ids []string
	for _, source := range sources {
		if !slices.Contains(ids, source.ID) {
			ids = append(ids, source.ID)
		}
	}
	if ids == nil {
		return ""
	}
	return "\nSources: " + strings.Join(ids, ", ")
}

// decide delegates to a copy of agent whose answer must fit schema, and decodes
// that answer into value if the child's status is answered.
func decide[T any](ctx context.Context, agent warrant.Agent, name, question, schema string, value *T) (*warrant.Run, error) {
	agent.Output = json.RawMessage(schema)
	child, err := agent.Delegate(ctx, name, warrant.Input{Question: question})
	if err == nil && child.Status == warrant.Answered && json.Unmarshal([]byte(child.Answer), value) != nil {
		undecided := *child // such as a fallback's answer, which follows a notice
		undecided.Status = warrant.Failed
		return &undecided, nil //nolint:nilerr // the status says so
	}
	return child, err
}
