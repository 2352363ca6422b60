// Package anthropic speaks Anthropic's Messages API, version 2023-06-01.
//
// Prompt caching is always on. A thinking block's signature is bound to all
// that came before it, so each is kept with a checksum of that prefix and is
// sent back only while the prefix stands: compacting a history or changing its
// tools costs the old thinking, and not the run.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"example.com/warrant/model/provider"
	"github.com/tidwall/gjson"
)

var outputRules = wire.SchemaRules{Closed: true, Keep: []string{"type", "enum", "items", "properties", "required", "anyOf"}}

// A Model is one of Anthropic's models.
type Model struct {
	client    *wire.Client
	optional  wire.Params
	thinking  []byte
	maxTokens int
	effort    string
	budgeted  bool // it thinks within a budget, as models before 4.6 do
	tools     wire.ToolCache
}

// New makes a model without using the network.
func New(cfg provider.Config) *Model {
	c := wire.NewClient(cfg, "anthropic", "https://api.anthropic.com")
	c.BaseURL = strings.TrimSuffix(c.BaseURL, "/v1")
	c.Header.Del("Authorization")
	c.Header.Set("X-Api-Key", c.APIKey)
	c.Header.Set("Anthropic-Version", "2023-06-01")
	m := &Model{client: c, maxTokens: cmp.Or(c.MaxTokens, 8192)}
	switch {
	case c.Thinking == "":
		m.optional = c.Tuning()
	case wire.ContainsAny(c.Model, "claude-3", "-4-0", "-4-1", "-4-5", "-4-2025"):
		budget := cmp.Or(map[string]int{"minimal": 1024, "low": 2048, "on": 4096, "medium": 4096}[c.Thinking], 16384)
		m.budgeted, m.maxTokens = true, m.maxTokens+budget
		m.thinking = wire.JSONf(nil, `,"thinking":{"type":"enabled","budget_tokens":%s}`, budget)
	default:
		m.maxTokens, m.thinking = cmp.Or(c.MaxTokens, 32000), []byte(`,"thinking":{"type":"adaptive"}`)
		if c.Thinking != "on" {
			m.effort = strings.Replace(c.Thinking, "minimal", "low", 1)
		}
	}
	m.optional = append(m.optional, wire.Param{Name: "cache_control", Value: `{"type":"ephemeral"}`})
	return m
}

// Name is "anthropic:" and the model's name.
func (m *Model) Name() string { return m.client.Name() }

// Window is the configured context size.
func (m *Model) Window(context.Context) int { return m.client.Window }

// Generate streams one reply.
func (m *Model) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	reply, err := m.generate(ctx, req, true)
	if e, ok := errors.AsType[*provider.Error](err); ok && e.Status == http.StatusBadRequest &&
		wire.ContainsAny(e.Message, "signature", "different conversation", "redacted_thinking") {
		if reply, err = m.generate(ctx, req, false); err == nil {
			reply.Repairs = append(reply.Repairs, "left out earlier thinking, whose signature the server refused")
		}
	}
	return reply, err
}

func (m *Model) generate(ctx context.Context, req *warrant.Request, replay bool) (*warrant.Reply, error) {
	conversation, thinksOn := m.conversation(req, replay)
	r := &blockReader{tools: req.Tools}
	r.OnText = req.OnText
	reply, err := m.client.Generate(ctx, "/v1/messages", &r.Turn, m.optional, func(optional wire.Params) wire.Body {
		head := optional.Append(wire.JSONf(nil, `{"model":%s,"stream":true,"max_tokens":%s`, m.client.Model, m.maxTokens))
		if thinksOn || !m.budgeted {
			head = append(head, m.thinking...)
		}
		return slices.Concat(wire.Body{m.appendOutput(head, req)}, conversation, wire.Body{closeRequest})
	}, r.read)
	if err != nil {
		return nil, err
	}
	if content := r.finish(reply); content != nil {
		reply.Raw = wire.JSONf(nil, `{"prefix":%s,"content":%s}`, new(checksum).of(conversation), content)
	}
	return reply, nil
}

func (m *Model) appendOutput(head []byte, req *warrant.Request) []byte {
	if req.Output != nil && len(req.Tools) > 0 {
		head = append(head, `,"tool_choice":{"type":"none"}`...)
	}
	config := []byte("{")
	if m.effort != "" {
		config = wire.JSONf(config, `"effort":%s`, m.effort)
	}
	// Closing a map would leave the model only {} to say.
	if req.Output != nil && !strings.Contains(string(req.Output), `"additionalProperties":{`) && !wire.ContainsAny(m.client.Model, "claude-3", "-4-0", "-4-2025") {
		config = wire.JSONf(wire.Comma(config), `"format":{"type":"json_schema","schema":%s}`, outputRules.Adapt(req.Output))
	}
	if len(config) == 1 {
		return head
	}
	return wire.JSONf(head, `,"output_config":%s}`, config)
}

var (
	firstTurn     = []byte(`,"messages":[{"role":"user","content":[`)
	userTurn      = []byte(`]},{"role":"user","content":[`)
	assistantTurn = []byte(`]},{"role":"assistant","content":[`)
	closeRequest  = []byte("]}]}")
)

// conversation encodes all that a signature is bound to, and leaves its last
// turn open. thinksOn is false if the tool calls in progress began with no
// thinking, as the runtime's own do: a budgeted model cannot start it then.
func (m *Model) conversation(req *warrant.Request, replay bool) (body wire.Body, thinksOn bool) {
	body = append(make(wire.Body, 0, 2*len(req.Messages)+3), m.tools.Encode(req.Tools, `{"name":%s,"description":%s,"input_schema":%s}`, wire.SchemaRules{}))
	if strings.TrimSpace(req.Instructions) != "" {
		// A mark of its own lets other runs of the agent share the tools and instructions.
		body = append(body, wire.JSONf(nil, `,"system":[{"type":"text","text":%s,"cache_control":{"type":"ephemeral"}}]`, req.Instructions))
	}
	var sum checksum
	var inReply, inCalls bool
	opener, thinksOn := firstTurn, true
	for _, msg := range req.Messages {
		if wire.Blank(msg) {
			continue
		}
		fromModel := msg.Role == warrant.RoleAssistant
		key, encode := "anthropic", func(msg *warrant.Message) []byte { return blocks(msg, req.Tools) }
		signed := replay && msg.Raw != nil && msg.Model == m.Name() && int(gjson.GetBytes(msg.Raw, "prefix").Int()) == sum.of(body)
		if signed {
			key, encode = "anthropic, signed", func(msg *warrant.Message) []byte {
				if content := gjson.GetBytes(msg.Raw, "content"); wire.Replayable(msg, content, `#(type=="tool_use")#.id`) {
					return []byte("," + content.Raw[1:len(content.Raw)-1])
				}
				return blocks(msg, req.Tools)
			}
		}
		if msg.Role == warrant.RoleUser {
			inCalls, thinksOn = false, true
		} else if fromModel && !inCalls {
			inCalls, thinksOn = true, signed
		}
		if fromModel && !inReply {
			if opener != nil { // the user must speak first
				body = append(body, opener, []byte(`{"type":"text","text":"(earlier messages are left out)"}`))
			}
			opener = assistantTurn
		} else if !fromModel && inReply {
			opener = userTurn
		}
		if encoded := msg.Encoded(key, encode); opener != nil {
			body = append(body, opener, encoded[1:])
		} else {
			body = append(body, encoded)
		}
		opener, inReply = nil, fromModel
	}
	if opener != nil {
		body = append(body, opener)
	}
	return body, thinksOn
}

// blocks encodes a message's content, with a comma before each block.
func blocks(msg *warrant.Message, tools []warrant.ToolSpec) (out []byte) {
	if msg.Role == warrant.RoleTool {
		out = wire.JSONf(out, `,{"type":"tool_result","tool_use_id":%s,"content":[{"type":"text","text":%s}]`, wire.Plain(msg.CallID), visible(msg.Text))
		if msg.Failed {
			out = append(out, `,"is_error":true`...)
		}
		return append(out, '}')
	}
	if strings.TrimSpace(msg.Text) != "" || len(msg.Calls) == 0 {
		out = wire.JSONf(out, `,{"type":"text","text":%s}`, visible(msg.Text))
	}
	for _, call := range msg.Calls {
		out = wire.JSONf(out, `,{"type":"tool_use","id":%s,"name":%s,"input":%s}`, wire.Plain(call.ID), wire.ToolName(tools, call.Name), wire.Arguments(call))
	}
	return out
}

// visible stands in for blank text, which the API refuses.
func visible(text string) string {
	if strings.TrimSpace(text) == "" {
		return "(empty)"
	}
	return text
}

// A checksum follows a body as it grows.
type checksum struct {
	parts int
	crc   uint32
}

func (c *checksum) of(body wire.Body) int {
	for ; c.parts < len(body); c.parts++ {
		c.crc = crc32.Update(c.crc, crc32.IEEETable, body[c.parts])
	}
	return int(c.crc >> 1) // fits an int everywhere
}
