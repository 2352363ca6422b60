// Package ollama speaks Ollama's native API.
//
// Left to itself, Ollama cuts a long prompt without a word and reloads the
// model whenever the context size changes. So every request here names one
// context size and forbids cutting, and an overflow is an error that the run
// can act on.
package ollama

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"example.com/warrant/model/provider"
	"github.com/tidwall/gjson"
)

// defaultWindow leaves a 4B model within the memory of an 8 GB laptop.
const defaultWindow = 8192

// Ollama decodes schemas into a struct that has only these.
var schemaRules = wire.SchemaRules{Keep: []string{"type", "enum", "items", "properties", "required", "anyOf"}}

// A Model is one model on an Ollama server.
type Model struct {
	client *wire.Client
	probe  wire.Probe
	tools  wire.ToolCache
}

// New makes a model without using the network. BaseURL is read as by
// [Address], and defaults to OLLAMA_HOST.
func New(cfg provider.Config) *Model {
	cfg.BaseURL = Address(cmp.Or(cfg.BaseURL, os.Getenv("OLLAMA_HOST")))
	m := &Model{client: wire.NewClient(cfg, "ollama", "")}
	m.client.IfDown = "start it with `ollama serve`, or set OLLAMA_HOST"
	m.client.IfMissing = "run `ollama pull " + cfg.Model + "`"
	if price := cfg.Price; price != nil {
		m.client.Price = func() (provider.Price, bool) {
			p, ok := price()
			return p, ok && (p != provider.Price{} || !m.probe.Known().Remote) // a cloud model is not free
		}
	}
	return m
}

// Name is "ollama:" and the model's name.
func (m *Model) Name() string { return m.client.Name() }

// Window is the context size that every request asks for: the configured one,
// the Modelfile's, OLLAMA_CONTEXT_LENGTH or 8,192, but no more than the model was trained on.
func (m *Model) Window(ctx context.Context) int {
	facts, _ := m.probe.Get(ctx, m.show)
	return cmp.Or(facts.Window, m.client.Window, defaultWindow)
}

func (m *Model) show(ctx context.Context) (wire.Facts, error) {
	c := m.client
	shown, err := c.JSON(ctx, c.BaseURL+"/api/show", wire.JSONf(nil, `{"model":%s}`, c.Model))
	// A proxy may pass on only the chat route. Ollama's own 404 quotes the model.
	if err != nil && (!wire.Unsupported(err) || strings.Contains(err.Error(), "model '")) {
		return wire.Facts{}, err
	}
	_, parameter, _ := strings.Cut(shown.Get("parameters").Str, "num_ctx")
	var own int
	_, _ = fmt.Sscan(parameter, &own)
	fromEnv, _ := strconv.Atoi(os.Getenv("OLLAMA_CONTEXT_LENGTH"))
	facts := wire.Facts{
		Window:  cmp.Or(c.Window, max(own, 0), max(fromEnv, 0), defaultWindow),
		NoTools: shown.Get("capabilities").IsArray() && !can(shown, "tools"),
		Remote:  shown.Get("remote_host").Str != "",
	}
	info := shown.Get("model_info")
	if trained := info.Get(gjson.Escape(info.Get(`general\.architecture`).Str + ".context_length")).Int(); trained > 0 {
		facts.Window = min(facts.Window, int(trained))
	}
	return facts, nil
}

func can(model gjson.Result, capability string) bool {
	return slices.ContainsFunc(model.Get("capabilities").Array(), func(c gjson.Result) bool { return c.Str == capability })
}

// Generate streams one reply.
func (m *Model) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	facts, err := m.probe.Get(ctx, m.show)
	if err != nil {
		return nil, err
	}
	if facts.NoTools && len(req.Tools) > 0 {
		return nil, fmt.Errorf("%s: %w", m.Name(), provider.ErrNoTools)
	}
	think := wire.Param{Name: "think", Value: "false"}
	if level := m.client.Thinking; level == "on" {
		think.Value = "true"
	} else if level != "" {
		think.Value = string(wire.Quote(nil, level))
	}
	turn := &wire.Turn{OnText: req.OnText}
	return m.client.Generate(ctx, "/api/chat", turn, wire.Params{think},
		func(optional wire.Params) wire.Body { return m.body(req, facts.Window, optional) },
		func(event gjson.Result) error { read(event, turn, req.Tools); return nil })
}

func (m *Model) body(req *warrant.Request, window int, optional wire.Params) wire.Body {
	c := m.client
	replyRoom := window / 4
	if c.Thinking != "" {
		replyRoom = window / 2
	}
	head := wire.JSONf(make([]byte, 0, 256+len(req.Instructions)*9/8),
		`{"model":%s,"stream":true,"truncate":false,"shift":false,"options":{"num_ctx":%s,"num_predict":%s`, c.Model, window, cmp.Or(c.MaxTokens, replyRoom))
	head = optional.Append(append(c.Tuning().Append(head), '}'))
	var tools []byte
	if req.Output != nil {
		head = wire.JSONf(head, `,"format":%s`, []byte(req.Output))
	} else {
		tools = m.tools.Encode(req.Tools, wire.FunctionFormat, schemaRules)
	}
	return wire.ChatBody(head, tools, req, m.Name(), func(msg *warrant.Message) []byte {
		out := wire.ChatMessage(msg)
		if msg.Role == warrant.RoleTool {
			out = wire.JSONf(out, `,"tool_name":%s`, wire.ToolName(req.Tools, msg.Tool))
		}
		if msg.Reasoning != "" && msg.Model == m.Name() {
			out = wire.JSONf(out, `,"thinking":%s`, msg.Reasoning)
		}
		if len(msg.Calls) > 0 {
			out = append(out, `,"tool_calls":[`...)
			for _, call := range msg.Calls {
				out = wire.JSONf(wire.Comma(out), `{"id":%s,"function":{"name":%s,"arguments":%s}}`, call.ID, wire.ToolName(req.Tools, call.Name), wire.Arguments(call))
			}
			out = append(out, ']')
		}
		return append(out, '}')
	})
}

func read(event gjson.Result, turn *wire.Turn, tools []warrant.ToolSpec) {
	message, done := event.Get("message"), event.Get("done").Bool()
	turn.Think(message.Get("thinking").Str)
	turn.Say(message.Get("content").Str)
	earlier := turn.Calls
	for _, raw := range message.Get("tool_calls").Array() {
		turn.Reach(wire.Writing)
		call := warrant.Call{
			ID:        wire.Text(raw.Get("id")),
			Name:      wire.OwnName(tools, raw.Get("function.name").Str),
			Arguments: []byte(wire.Text(raw.Get("function.arguments"))),
		}
		if (done || call.ID != "") && slices.ContainsFunc(earlier, func(c warrant.Call) bool { return wire.SameCall(c, call) }) {
			turn.Repairs = append(turn.Repairs, wire.SentTwice)
			continue
		}
		turn.Calls = append(turn.Calls, call)
	}
	if done {
		turn.Reach(wire.Ended)
		turn.CutOff = event.Get("done_reason").Str == "length"
		turn.Usage = wire.Usage(event, "prompt_eval_count", "eval_count", "prompt_eval_cached_count")
	}
}

// Embed gives a vector for each text. Only the start of a text that is longer
// than the model's window counts.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	return m.client.Embed(ctx, "/api/embed", texts, func(reply gjson.Result) []gjson.Result { return reply.Get("embeddings").Array() })
}
