package openai

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"example.com/warrant/model/provider"
	"github.com/tidwall/gjson"
)

// A chatReader gathers a reply from chunks, or from one whole completion.
type chatReader struct {
	wire.Turn
	client *wire.Client
	tools  []warrant.ToolSpec
	calls  []*partialCall

	// What goes back with the message.
	reasoningField string
	details        []map[string]json.RawMessage
	extraContent   string
}

func (r *chatReader) read(chunk gjson.Result) (err error) {
	for key, value := range chunk.All() {
		switch {
		case key.Str == "choices":
			err = r.readChoice(value.Get("0"))
		case key.Str == "usage" && value.IsObject():
			r.Usage = wire.Usage(value, "prompt_tokens", "completion_tokens", "prompt_tokens_details.cached_tokens")
			// Gemini counts thinking only in the total.
			r.Usage.OutputTokens = max(r.Usage.OutputTokens, int(value.Get("total_tokens").Int())-r.Usage.InputTokens)
			if cost := value.Get("cost"); cost.Type == gjson.Number {
				r.Usage.Cost = new(cost.Num)
			}
		}
	}
	return err
}

func (r *chatReader) readChoice(choice gjson.Result) error {
	var delta, whole, finish gjson.Result
	for key, value := range choice.All() {
		switch key.Str {
		case "delta":
			delta = value
		case "message":
			whole = value
		case "finish_reason":
			finish = value
		case "error":
			if value.IsObject() {
				return r.client.Failure(value.Raw)
			}
		}
	}
	r.readMessage(delta)
	// After deltas, a whole message only repeats them.
	if whole.IsObject() && r.State == wire.Waiting {
		r.readMessage(whole)
		if !delta.Exists() {
			r.Reach(wire.Finished)
		}
	}
	switch reason := strings.ToLower(finish.Str); {
	case reason == "" || reason == "null":
		return nil
	case wire.ContainsAny(reason, "error", "abort", "malformed", "insufficient_system_resource"):
		return &provider.Error{Message: r.client.Name() + " ended its reply with " + wire.Plain(reason), Retry: true}
	case wire.ContainsAny(reason, "length", "max_", "filter", "safety", "recitation", "prohibited", "blocklist", "context_window"):
		r.CutOff = true
	}
	r.Reach(wire.Finished)
	return nil
}

func (r *chatReader) readMessage(message gjson.Result) {
	thought := false // some servers fill both reasoning fields
	for key, value := range message.All() {
		if value.Type == gjson.Null {
			continue
		}
		switch key.Str {
		case "content", "refusal":
			r.readContent(value, r.Say)
		case "reasoning_content", "reasoning", "reasoning_text", "thinking":
			if value.Str != "" && !thought {
				thought, r.reasoningField = true, cmp.Or(r.reasoningField, key.Str)
				r.Think(value.Str)
			}
		case "reasoning_details":
			r.readDetails(value)
		case "extra_content":
			r.extraContent = value.Raw
		case "tool_calls":
			for _, call := range value.Array() {
				r.readCall(call, call.Get("function"))
			}
		case "function_call":
			if !message.Get("tool_calls.0").Exists() {
				r.readCall(gjson.Result{}, value)
			}
		}
	}
}

// readContent reads text, or a list of typed parts.
func (r *chatReader) readContent(content gjson.Result, add func(string)) {
	if content.Type != gjson.JSON {
		add(wire.Text(content))
		return
	}
	for _, part := range content.Array() {
		if kind := part.Get("type").Str; wire.ContainsAny(kind, "thinking", "reasoning") {
			r.Think(part.Get("text").Str)
			r.readContent(part.Get("thinking"), r.Think)
		} else {
			add(part.Str + part.Get("text").Str)
		}
	}
}

// readDetails joins OpenRouter's reasoning blocks, whose text comes in pieces.
func (r *chatReader) readDetails(list gjson.Result) {
	var details []map[string]json.RawMessage
	if json.Unmarshal([]byte(list.Raw), &details) != nil {
		return
	}
	for _, detail := range details {
		if n := len(r.details); n > 0 && detail["data"] == nil && r.details[n-1] != nil &&
			string(r.details[n-1]["type"]) == string(detail["type"]) && string(r.details[n-1]["index"]) == string(detail["index"]) {
			last := r.details[n-1]
			maps.DeleteFunc(detail, func(_ string, value json.RawMessage) bool { return string(value) == "null" || string(value) == `""` })
			for _, key := range []string{"text", "summary"} {
				if before, more := last[key], detail[key]; len(before) > 1 && before[0] == '"' && len(more) > 1 && more[0] == '"' {
					detail[key] = append(before[:len(before)-1], more[1:]...)
				}
			}
			maps.Copy(last, detail)
		} else {
			r.details = append(r.details, detail)
		}
	}
}

func (r *chatReader) finish(reply *warrant.Reply) {
	r.finishCalls(reply)
	if r.reasoningField != "" || r.details != nil || r.extraContent != "" {
		reply.Raw, _ = json.Marshal(struct {
			Field   string                       `json:"field,omitempty"`
			Details []map[string]json.RawMessage `json:"reasoning_details,omitempty"`
			Extra   json.RawMessage              `json:"extra_content,omitempty"`
		}{r.reasoningField, r.details, []byte(r.extraContent)})
	}
}
