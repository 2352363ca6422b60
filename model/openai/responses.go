package openai

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"example.com/warrant/model/provider"
	"github.com/tidwall/gjson"
)

// Responses is a model behind the Responses API. Nothing is stored on the
// server: reasoning comes back encrypted, and is sent again with the history.
type Responses struct {
	client   *wire.Client
	optional wire.Params
	tools    wire.ToolCache
}

// NewResponses makes a model without using the network.
func NewResponses(cfg provider.Config) *Responses {
	c := newClient(cfg)
	m := &Responses{client: c}
	level := cmp.Or(effort(c.Thinking), leastEffort(c.Model))
	if level == "" || level == "none" { // refused while a model reasons
		m.optional = c.Tuning()
	}
	if level != "" {
		m.optional = append(m.optional, wire.Param{Name: "reasoning", Value: string(wire.JSONf(nil, `{"effort":%s}`, level))})
	}
	if !strings.HasPrefix(c.Model, "gpt-4") {
		m.optional = append(m.optional, wire.Param{Name: "include", Value: `["reasoning.encrypted_content"]`})
	}
	return m
}

// leastEffort is the nearest that a model comes to not thinking, or "" to leave it be.
func leastEffort(model string) string {
	switch {
	case wire.ContainsAny(model, "-pro", "-chat", "deep-research"):
		return ""
	case strings.HasPrefix(model, "gpt-6"), strings.Contains(model, "codex"), len(model) > 1 && model[0] == 'o' && '1' <= model[1] && model[1] <= '9':
		return "low"
	case strings.HasPrefix(model, "gpt-5."):
		return "none"
	case strings.HasPrefix(model, "gpt-5"):
		return "minimal"
	}
	return ""
}

// Name is the provider's name, a colon and the model's.
func (m *Responses) Name() string { return m.client.Name() }

// Window is the configured context size, as the server does not tell.
func (m *Responses) Window(context.Context) int { return m.client.Window }

// Generate streams one reply.
func (m *Responses) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	r := &itemReader{client: m.client, tools: req.Tools}
	r.OnText = req.OnText
	return m.client.Generate(ctx, "/responses", &r.Turn, m.optional, func(optional wire.Params) wire.Body { return m.body(req, optional) }, r.read)
}

func (m *Responses) body(req *warrant.Request, optional wire.Params) wire.Body {
	c := m.client
	head := optional.Append(wire.JSONf(nil, `{"model":%s,"stream":true,"store":false`, c.Model))
	if req.Instructions != "" {
		head = wire.JSONf(head, `,"instructions":%s`, req.Instructions)
	}
	if c.MaxTokens > 0 {
		head = wire.JSONf(head, `,"max_output_tokens":%s`, max(c.MaxTokens, 16)) // the least that it takes
	}
	if req.Output != nil {
		head = wire.JSONf(head, `,"text":{"format":{"type":"json_schema",%s}}`, outputFormat(req.Output, wire.SchemaRules{}))
		if len(req.Tools) > 0 {
			head = append(head, `,"tool_choice":"none"`...)
		}
	}
	tools := m.tools.Encode(req.Tools, `{"type":"function","name":%s,"description":%s,"parameters":%s,"strict":false}`, wire.SchemaRules{})
	body := append(make(wire.Body, 0, len(req.Messages)+4), head, tools, []byte(`,"input":[`))
	key := "responses " + m.Name()
	return body.CloseList(req.Messages, key, func(msg *warrant.Message) (out []byte) {
		if msg.Role == warrant.RoleTool {
			return wire.JSONf(nil, `,{"type":"function_call_output","call_id":%s,"output":%s}`, msg.CallID, msg.Text)
		}
		if items := gjson.ParseBytes(msg.Raw); msg.Model == m.Name() && wire.Replayable(msg, items, `#(type=="function_call")#.call_id`) {
			return []byte("," + items.Raw[1:len(items.Raw)-1])
		}
		if msg.Text != "" || len(msg.Calls) == 0 {
			out = wire.JSONf(out, `,{"type":"message","role":%s,"content":%s}`, string(msg.Role), msg.Text)
		}
		for _, call := range msg.Calls {
			out = wire.JSONf(out, `,{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}`, call.ID, wire.ToolName(req.Tools, call.Name), string(wire.Arguments(call)))
		}
		return out
	})
}

// An itemReader gathers a reply from the events of the Responses API.
type itemReader struct {
	wire.Turn
	client   *wire.Client
	tools    []warrant.ToolSpec
	items    []gjson.Result
	streamed bool // the open item's text came as deltas
	aside    bool // the open item is commentary, not the answer
}

func (r *itemReader) read(event gjson.Result) error {
	switch event.Get("type").Str {
	case "response.output_item.added":
		r.streamed, r.aside = false, event.Get("item.phase").Str == "commentary"
	case "response.output_text.delta", "response.refusal.delta":
		r.streamed = true
		r.write(event.Get("delta").Str)
	case "response.function_call_arguments.delta":
		r.Reach(wire.Writing)
	case "response.output_item.done":
		r.readItem(event.Get("item"))
	case "response.completed", "response.incomplete", "response.failed":
		return r.finish(event.Get("response"))
	case "":
		if event.Get("output").IsArray() { // the server did not stream
			return r.finish(event)
		}
	}
	return nil
}

func (r *itemReader) write(text string) {
	if r.aside {
		r.Think(text)
	} else {
		r.Say(text)
	}
}

func (r *itemReader) readItem(item gjson.Result) {
	r.items = append(r.items, item)
	switch item.Get("type").Str {
	case "function_call":
		r.Calls = append(r.Calls, warrant.Call{
			ID:        item.Get("call_id").Str,
			Name:      wire.OwnName(r.tools, item.Get("name").Str),
			Arguments: []byte(wire.Text(item.Get("arguments"))),
		})
	case "reasoning":
		for _, part := range item.Get("summary").Array() {
			r.Think(part.Get("text").Str)
		}
	case "message":
		r.aside = item.Get("phase").Str == "commentary"
		for _, part := range item.Get("content").Array() {
			if !r.streamed {
				r.write(part.Get("text").Str + part.Get("refusal").Str)
			}
		}
		r.streamed = false
	}
}

func (r *itemReader) finish(response gjson.Result) error {
	status := response.Get("status").Str
	if status == "failed" || status == "cancelled" {
		return r.client.Failure(cmp.Or(wire.Text(response.Get("error")), status))
	}
	if output := response.Get("output").Array(); len(output) > len(r.items) {
		for _, item := range output[len(r.items):] {
			r.readItem(item)
		}
	}
	r.Reach(wire.Ended)
	r.CutOff = status == "incomplete"
	r.Usage = wire.Usage(response.Get("usage"), "input_tokens", "output_tokens", "input_tokens_details.cached_tokens")
	r.CacheWrites = int(response.Get("usage.input_tokens_details.cache_write_tokens").Int())
	// Reasoning with no encrypted copy refers to stored state, and there is none.
	lost := func(item gjson.Result) bool {
		return item.Get("type").Str == "reasoning" && item.Get("encrypted_content").Str == ""
	}
	special := func(item gjson.Result) bool {
		return item.Get("type").Str == "reasoning" || item.Get("phase").Str != ""
	}
	if slices.ContainsFunc(r.items, special) && !slices.ContainsFunc(r.items, lost) {
		r.Raw = []byte("[")
		for _, item := range r.items {
			r.Raw = append(wire.Comma(r.Raw), item.Raw...)
		}
		r.Raw = append(r.Raw, ']')
	}
	return nil
}
