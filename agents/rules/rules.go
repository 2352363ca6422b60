// Package rules is a model made of code. It goes by the tools that an agent
// offers: it searches and quotes, checks a service that the question names,
// drafts a ticket when asked for one, calculates, picks a specialist, and holds
// a proposal against the escalation policy. It writes no advice of
// its own, so it serves where no model is installed, and as the fallback for a
// model whose answers fail the checks.
package rules

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/tools/calculator"
	"example.com/warrant/tools/todo"
)

// Name is the model name of the policy.
const Name = "rules"

// Model is the policy, as a [warrant.Model].
type Model struct {
	// Tools are the agent's. They say which calls a question suggests.
	Tools []*warrant.Tool
}

// Name implements [warrant.Model].
func (Model) Name() string { return Name }

// Window implements [warrant.Model]. The policy reads the run, not a prompt.
func (Model) Window(context.Context) int { return 0 }

// Generate implements [warrant.Model].
func (m Model) Generate(_ context.Context, req *warrant.Request) (*warrant.Reply, error) {
	if req.Run == nil {
		return nil, errors.New("the rules policy works only inside a run")
	}
	t := turn{req.Run, m.Tools}
	// Each policy returns nil when its tools are missing or the question is not for it.
	for _, policy := range []func() *warrant.Reply{t.verify, t.triage, t.ticket, t.todo, t.calculate, t.helpDesk} {
		if reply := policy(); reply != nil {
			reply.Usage.Cost = new(0.0)
			return reply, nil
		}
	}
	return nil, errors.New("the rules policy cannot do this with the agent's tools. Name a model, such as --model ollama:qwen3:4b")
}

// A turn is what a policy decides from.
type turn struct {
	*warrant.Run
	tools []*warrant.Tool
}

func (t turn) tool(name string) *warrant.Tool {
	if i := slices.IndexFunc(t.tools, func(tool *warrant.Tool) bool { return tool.Name == name }); i >= 0 {
		return t.tools[i]
	}
	return nil
}

// made returns the step in which the run has already made this call, if it has.
func (t turn) made(call warrant.Call) *warrant.Step {
	for i, step := range t.Steps {
		if step.Name == call.Name && string(step.Arguments) == string(call.Arguments) {
			return &t.Steps[i]
		}
	}
	return nil
}

func newCall(name string, arguments map[string]string) warrant.Call {
	encoded, _ := json.Marshal(arguments)
	return warrant.Call{Name: name, Arguments: encoded}
}

func calling(calls ...warrant.Call) *warrant.Reply {
	return &warrant.Reply{Message: warrant.Message{Calls: calls}}
}

func asking(question string) *warrant.Reply {
	return &warrant.Reply{Message: warrant.Message{Text: "NEED_INFO: " + question}}
}

func answering(text string, sources ...string) *warrant.Reply {
	return &warrant.Reply{Message: warrant.Message{Text: text + "\n\nSources: " + strings.Join(sources, ", ")}}
}

func (t turn) calculate() *warrant.Reply {
	if t.tool("calculate") == nil || t.tool(todo.AddTool) != nil && t.tool(searchTool) == nil {
		return nil
	}
	expression, ok := calculator.Find(t.Question)
	if !ok {
		if t.tool(searchTool) != nil {
			return nil
		}
		return asking("I can only work out plain arithmetic, such as 12 - 7. What should I calculate?")
	}
	call := newCall("calculate", map[string]string{"expression": expression})
	switch step := t.made(call); {
	case step == nil:
		return calling(call)
	case step.Error != "":
		return asking("I could not work out " + expression + ": " + step.Error + ". Could you check the numbers?")
	default:
		return answering(step.Result.Text, step.Name)
	}
}
