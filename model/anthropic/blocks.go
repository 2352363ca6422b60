package anthropic

import (
	"cmp"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"github.com/tidwall/gjson"
)

// A blockReader gathers a reply from the events of the Messages API.
type blockReader struct {
	wire.Turn
	tools  []warrant.ToolSpec
	blocks []*block
	open   map[int64]*block
	// The API counts fresh input apart from what the cache read and stored.
	fresh int
}

type block struct {
	start     gjson.Result
	body      strings.Builder // text, thinking or input
	signature string
}

func (r *blockReader) read(event gjson.Result) error {
	switch event.Get("type").Str {
	case "message_start":
		r.readUsage(event.Get("message.usage"))
	case "content_block_start":
		if r.open == nil {
			r.open = map[int64]*block{}
		}
		r.open[event.Get("index").Int()] = r.begin(event.Get("content_block"))
	case "content_block_delta":
		if b := r.open[event.Get("index").Int()]; b != nil {
			r.add(b, event.Get("delta"))
		}
	case "message_delta":
		r.readEnd(event.Get("delta.stop_reason").Str, event.Get("usage"))
	case "message_stop":
		r.Reach(wire.Ended)
	case "message": // the server did not stream
		for _, content := range event.Get("content").Array() {
			r.begin(content)
		}
		r.readEnd(event.Get("stop_reason").Str, event.Get("usage"))
		r.Reach(wire.Ended)
	}
	return nil
}

func (r *blockReader) begin(start gjson.Result) *block {
	b := &block{start: start}
	r.blocks = append(r.blocks, b)
	r.add(b, start)
	return b
}

func (r *blockReader) add(b *block, delta gjson.Result) {
	for key, value := range delta.All() {
		switch key.Str {
		case "text":
			r.Say(value.Str)
		case "thinking":
			r.Think(value.Str)
		case "partial_json":
			r.Reach(wire.Writing)
		case "signature":
			b.signature += value.Str
			continue
		default:
			continue
		}
		b.body.WriteString(value.Str)
	}
}

func (r *blockReader) readEnd(reason string, usage gjson.Result) {
	r.CutOff = r.CutOff || wire.ContainsAny(reason, "max_tokens", "refusal", "context_window", "pause_turn")
	r.readUsage(usage)
}

// readUsage reads running totals, any of which may be absent.
func (r *blockReader) readUsage(usage gjson.Result) {
	now := wire.Usage(usage, "input_tokens", "output_tokens", "cache_read_input_tokens")
	r.fresh = cmp.Or(now.InputTokens, r.fresh)
	r.CacheWrites = cmp.Or(int(usage.Get("cache_creation_input_tokens").Int()), r.CacheWrites)
	r.Usage.OutputTokens = cmp.Or(now.OutputTokens, r.Usage.OutputTokens)
	r.Usage.CachedTokens = cmp.Or(now.CachedTokens, r.Usage.CachedTokens)
	r.Usage.InputTokens = r.fresh + r.CacheWrites + r.Usage.CachedTokens
}

// finish adds the calls to the reply. If the model thought, it returns the blocks to send back.
func (r *blockReader) finish(reply *warrant.Reply) []byte {
	content, thought := []byte("["), false
	for _, b := range r.blocks {
		switch body := b.body.String(); b.start.Get("type").Str {
		case "text":
			if strings.TrimSpace(body) != "" {
				content = wire.JSONf(wire.Comma(content), `{"type":"text","text":%s}`, body)
			}
		case "thinking":
			content, thought = wire.JSONf(wire.Comma(content), `{"type":"thinking","thinking":%s,"signature":%s}`, body, b.signature), true
		case "redacted_thinking":
			content, thought = append(wire.Comma(content), b.start.Raw...), true
		case "tool_use":
			name := b.start.Get("name").Str
			call := warrant.Call{ID: b.start.Get("id").Str, Name: wire.OwnName(r.tools, name), Arguments: []byte(cmp.Or(body, b.start.Get("input").Raw))}
			reply.Calls = append(reply.Calls, call)
			content = wire.JSONf(wire.Comma(content), `{"type":"tool_use","id":%s,"name":%s,"input":%s}`, call.ID, name, wire.Arguments(call))
		}
	}
	if !thought {
		return nil
	}
	return append(content, ']')
}
