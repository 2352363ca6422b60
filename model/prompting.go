package model

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"example.com/warrant/model/provider"
)

// prompting gives tools to a model whose server cannot. They are described in
// the prompt in the Hermes dialect, which small models have seen most often,
// and recovery reads the calls back.
type prompting struct {
	warrant.Model
	needed atomic.Bool
}

func (m *prompting) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	if m.needed.Load() {
		return m.Model.Generate(ctx, inPlainText(req))
	}
	reply, err := m.Model.Generate(ctx, req)
	if !errors.Is(err, provider.ErrNoTools) {
		return reply, err
	}
	if reply, err = m.Model.Generate(ctx, inPlainText(req)); err == nil {
		m.needed.Store(true)
		reply.Repairs = append(reply.Repairs, "described the tools in the prompt, as the model has no tool support")
	}
	return reply, err
}

const howToCall = `
To call a tool, reply with only this, and wait for its <tool_response>:
<tool_call>{"name": "the tool's name", "arguments": {"parameter": "value"}}</tool_call>
When you need no tool, answer in plain text.`

// inPlainText rewrites a request to have only user and assistant text, in
// strict turns, as some templates demand.
func inPlainText(req *warrant.Request) *warrant.Request {
	req = brief(req)
	plain := *req
	plain.Tools, plain.Messages = nil, nil
	if len(req.Tools) > 0 && req.Output == nil {
		prompt := []byte(req.Instructions + "\n\nYou have these tools:")
		for _, tool := range req.Tools {
			prompt = wire.JSONf(prompt, "\n"+`{"name":%s,"description":%s,"parameters":%s}`, tool.Name, tool.Description, wire.SchemaRules{}.Arguments(tool.Schema))
		}
		plain.Instructions = strings.TrimSpace(string(prompt) + howToCall)
	}
	for _, m := range req.Messages {
		role, text := m.Role, []byte(m.Text)
		if role == warrant.RoleTool {
			// A result must not be able to close its own fence.
			fenced := strings.ReplaceAll(m.Text, "tool_response>", "tool-response>")
			role, text = warrant.RoleUser, []byte("<tool_response>\n"+fenced+"\n</tool_response>")
		}
		for _, call := range m.Calls {
			text = wire.JSONf(text, "\n"+`<tool_call>{"name": %s, "arguments": %s}</tool_call>`, call.Name, wire.Arguments(call))
		}
		switch text, n := strings.TrimSpace(string(text)), len(plain.Messages); {
		case text == "":
		case n > 0 && plain.Messages[n-1].Role == role:
			plain.Messages[n-1].Text += "\n" + text
		default:
			plain.Messages = append(plain.Messages, &warrant.Message{Role: role, Text: text})
		}
	}
	return &plain
}
