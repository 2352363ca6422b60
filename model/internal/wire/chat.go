package wire

import (
	"bytes"
	"slices"
	"strings"

	"example.com/warrant"
	"github.com/tidwall/gjson"
)

// FunctionFormat is a tool in Chat Completions and in Ollama, which borrowed its shape.
const FunctionFormat = `{"type":"function","function":{"name":%s,"description":%s,"parameters":%s}}`

// SentTwice names a repair that several protocols make.
const SentTwice = "dropped a call that was sent twice"

var (
	openMessages  = []byte(`,"messages":[`)
	closeMessages = []byte("]}")
)

// ChatBody completes a request whose object was opened by head.
func ChatBody(head, tools []byte, req *warrant.Request, key string, encode func(*warrant.Message) []byte) Body {
	body := append(make(Body, 0, len(req.Messages)+5), head, tools, openMessages)
	if req.Instructions != "" {
		body = append(body, JSONf(nil, `{"role":"system","content":%s}`, req.Instructions))
	}
	return body.CloseList(req.Messages, key, encode)
}

// CloseList adds the messages to the list that is open, and ends the request.
// Each message is encoded once, with a comma before it.
func (b Body) CloseList(messages []*warrant.Message, key string, encode func(*warrant.Message) []byte) Body {
	first := len(b)
	for _, m := range messages {
		if !Blank(m) {
			b = append(b, m.Encoded(key, encode))
		}
	}
	if len(b) > first && bytes.HasSuffix(b[first-1], []byte("[")) {
		b[first] = b[first][1:]
	}
	return append(b, closeMessages)
}

// Replayable reports whether a reply can go back as the list that the provider
// sent. It cannot if the calls that ran are not the ones whose ids are at path.
func Replayable(m *warrant.Message, list gjson.Result, path string) bool {
	return list.Get("0").Exists() && list.IsArray() &&
		slices.EqualFunc(list.Get(path).Array(), m.Calls, func(id gjson.Result, call warrant.Call) bool { return id.Str == call.ID })
}

// ChatMessage opens a message for [ChatBody].
func ChatMessage(m *warrant.Message) []byte {
	// The encoding lives as long as its run, so it gets little room to spare.
	size := 64 + len(m.CallID) + len(m.Tool) + len(m.Text) + strings.Count(m.Text, "\n") + strings.Count(m.Text, `"`)
	for _, call := range m.Calls {
		size += 96 + len(call.ID) + len(call.Name) + len(call.Arguments)*5/4
	}
	out := JSONf(make([]byte, 0, size), `,{"role":%s,"content":%s`, string(m.Role), m.Text)
	if m.Role == warrant.RoleTool {
		out = JSONf(out, `,"tool_call_id":%s`, m.CallID)
	}
	return out
}

// Blank reports whether m is an empty reply, which strict servers refuse in a history.
func Blank(m *warrant.Message) bool {
	return m.Role == warrant.RoleAssistant && m.Text == "" && len(m.Calls) == 0
}

// SameCall reports whether two calls are one, down to the id.
func SameCall(a, b warrant.Call) bool {
	return a.ID == b.ID && a.Name == b.Name && bytes.Equal(a.Arguments, b.Arguments)
}

// Usage reads token counts from the three paths.
func Usage(from gjson.Result, input, output, cached string) warrant.Usage {
	count := func(path string) int { return max(int(from.Get(path).Int()), 0) }
	return warrant.Usage{InputTokens: count(input), OutputTokens: count(output), CachedTokens: count(cached)}
}
