// Package openai speaks OpenAI's two protocols: Responses, for OpenAI and
// Azure, and Chat Completions, for the many servers that copy it.
//
// The copies differ in small ways. One reader takes them all, and a parameter
// that a server refuses by name is left out from then on. What must be known
// before the first request goes by [provider.Config.Provider]: "azure",
// "gemini", "openrouter", "llamacpp", "vllm" or "lmstudio".
package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"example.com/warrant/model/provider"
	"github.com/tidwall/gjson"
)

func newClient(cfg provider.Config) *wire.Client {
	c := wire.NewClient(cfg, "openai", "https://api.openai.com/v1")
	// An Entra token is a JWT and goes as a bearer.
	if c.Provider == "azure" && !strings.HasPrefix(c.APIKey, "eyJ") {
		c.Header.Del("Authorization")
		c.Header.Set("Api-Key", c.APIKey)
	}
	return c
}

// Chat is a model behind Chat Completions.
type Chat struct {
	client   *wire.Client
	optional wire.Params
	rules    wire.SchemaRules
	tools    wire.ToolCache
	probe    wire.Probe
	gemini   bool
	llamaCpp atomic.Bool
	// What the server has asked for by refusing a request.
	wantsReasoning, refusesReasoning atomic.Bool
}

// NewChat makes a model without using the network.
func NewChat(cfg provider.Config) *Chat {
	c := newClient(cfg)
	m := &Chat{client: c, gemini: c.Provider == "gemini" || strings.Contains(c.BaseURL, "generativelanguage.googleapis.com")}
	m.llamaCpp.Store(c.Provider == "llamacpp")
	m.optional = append(c.Tuning(), wire.Param{Name: "stream_options", Value: `{"include_usage":true}`})
	add := func(name, format string, values ...any) {
		m.optional = append(m.optional, wire.Param{Name: name, Value: string(wire.JSONf(nil, format, values...))})
	}
	if c.MaxTokens > 0 {
		add("max_tokens", "%s", c.MaxTokens)
	}
	switch level := effort(c.Thinking); {
	case c.Provider == "llamacpp" || c.Provider == "vllm":
		add("chat_template_kwargs", `{"enable_thinking":`+strconv.FormatBool(level != "")+"}")
		if level != "" && c.Thinking != "on" {
			add("reasoning_effort", "%s", level)
		}
	case c.Provider == "openrouter":
		add("reasoning", `{"effort":%s}`, cmp.Or(level, "none"))
	case level != "":
		add("reasoning_effort", "%s", level)
	case m.gemini && strings.Contains(c.Model, "2.5-flash"):
		add("reasoning_effort", `"none"`)
	case m.gemini: // these cannot stop thinking
		add("reasoning_effort", `"low"`)
	}
	if m.gemini {
		m.rules = wire.SchemaRules{OneType: true, Keep: []string{"type", "enum", "items", "properties", "required", "anyOf", "minimum", "maximum", "minItems", "maxItems"}}
	}
	m.optional = slices.Clip(m.optional)
	return m
}

func effort(thinking string) string {
	if thinking == "on" {
		return "medium"
	}
	return thinking
}

// Name is the provider's name, a colon and the model's.
func (m *Chat) Name() string { return m.client.Name() }

// Generate streams one reply.
func (m *Chat) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	reply, err := m.generate(ctx, req)
	// DeepSeek wants reasoning_content beside every call, and others refuse it.
	if e, ok := errors.AsType[*provider.Error](err); ok && e.Status/100 == 4 && !e.Retry && strings.Contains(e.Message, "reasoning_content") {
		quirk := &m.refusesReasoning
		if wire.ContainsAny(strings.ToLower(e.Message), "missing", "must be passed", "required") {
			quirk = &m.wantsReasoning
		}
		quirk.Store(true)
		if reply, err = m.generate(ctx, req); err == nil {
			reply.Repairs = append(reply.Repairs, "sent reasoning_content as the server wants it")
		}
	}
	return reply, err
}

func (m *Chat) generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	if err := m.takesTools(ctx, req); err != nil {
		return nil, err
	}
	r := &chatReader{client: m.client, tools: req.Tools}
	r.OnText = req.OnText
	r.OnHeader = func(header http.Header) error {
		if header.Get("Server") != "llama.cpp" {
			return nil
		}
		m.llamaCpp.Store(true)
		return m.takesTools(ctx, req)
	}
	optional := m.optional
	if req.Output != nil {
		optional = append(optional, wire.Param{Name: "response_format", Value: string(wire.JSONf(nil,
			`{"type":"json_schema","json_schema":{%s}}`, outputFormat(req.Output, m.rules)))})
	}
	reply, err := m.client.Generate(ctx, "/chat/completions", &r.Turn, optional, func(optional wire.Params) wire.Body { return m.body(req, optional) }, r.read)
	if err == nil {
		r.finish(reply)
	}
	return reply, err
}

// takesTools fails if the server would drop the tools without a word, as llama.cpp does.
func (m *Chat) takesTools(ctx context.Context, req *warrant.Request) error {
	if len(req.Tools) == 0 || !m.llamaCpp.Load() {
		return nil
	}
	facts, err := m.probe.Get(ctx, m.askServer)
	if facts.NoTools {
		return fmt.Errorf("%s: %w", m.Name(), provider.ErrNoTools)
	}
	return err
}

// outputFormat gives the members that describe constrained output in both protocols.
func outputFormat(schema []byte, rules wire.SchemaRules) []byte {
	parsed := gjson.ParseBytes(schema)
	strict := parsed.Get("type").Str == "object" && wire.Strict(parsed)
	return wire.JSONf(nil, `"name":"answer","strict":`+strconv.FormatBool(strict)+`,"schema":%s`, rules.Adapt(schema))
}

func (m *Chat) body(req *warrant.Request, optional wire.Params) wire.Body {
	c := m.client
	head := optional.Append(wire.JSONf(make([]byte, 0, 192), `{"model":%s,"stream":true`, c.Model))
	if c.MaxTokens > 0 && !optional.Has("max_tokens") { // reasoning models know it only by this name
		head = wire.JSONf(head, `,"max_completion_tokens":%s`, c.MaxTokens)
	}
	var tools []byte
	if req.Output == nil {
		tools = m.tools.Encode(req.Tools, wire.FunctionFormat, m.rules)
	}
	key, wants, refuses := m.Name(), m.wantsReasoning.Load(), m.refusesReasoning.Load()
	if wants || refuses {
		key += fmt.Sprint(wants, refuses)
	}
	return wire.ChatBody(head, tools, req, key, func(msg *warrant.Message) []byte {
		out := wire.ChatMessage(msg)
		var kept gjson.Result
		if msg.Model == m.Name() {
			kept = gjson.ParseBytes(msg.Raw)
		}
		for _, name := range []string{"reasoning_details", "extra_content"} {
			if value := kept.Get(name); value.Exists() {
				out = wire.JSONf(out, ",%s:%s", name, []byte(value.Raw))
			}
		}
		if field := kept.Get("field").Str; field != "" && !refuses {
			out = wire.JSONf(out, ",%s:%s", field, msg.Reasoning)
		} else if wants && !refuses && msg.Role == warrant.RoleAssistant {
			out = append(out, `,"reasoning_content":" "`...)
		}
		if len(msg.Calls) > 0 {
			out = m.appendCalls(out, msg, req.Tools)
		}
		return append(out, '}')
	})
}

func (m *Chat) appendCalls(out []byte, msg *warrant.Message, tools []warrant.ToolSpec) []byte {
	out = append(out, `,"tool_calls":[`...)
	for i, call := range msg.Calls {
		out = wire.JSONf(wire.Comma(out), `{"id":%s,"type":"function","function":{"name":%s,"arguments":%s}`,
			call.ID, wire.ToolName(tools, call.Name), string(wire.Arguments(call)))
		if call.Raw != nil && msg.Model == m.Name() {
			out = wire.JSONf(out, `,"extra_content":%s`, []byte(call.Raw))
		} else if m.gemini && i == 0 { // a call that Gemini did not make has no signature
			out = append(out, `,"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`...)
		}
		out = append(out, '}')
	}
	return append(out, ']')
}
