package vendors

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"example.com/warrant"
	"example.com/warrant/model/provider"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"
)

func question() *warrant.Request {
	return &warrant.Request{
		Instructions: "Help the user.",
		Messages:     []*warrant.Message{{Role: warrant.RoleUser, Text: "Is the \"VPN\" up?\n"}},
		Tools: []warrant.ToolSpec{
			{Name: "check_service_status", Description: "One service's state.", Schema: []byte(`{"type":"object","properties":{"service":{"type":"string","enum":["vpn","email"]}},"required":["service"]}`)},
			{Name: "search_guides", Description: "Finds guides.", Schema: []byte(`{"type":"object","properties":{"query":{"type":"string"},"k":{"type":"integer","maximum":5}}}`)},
		},
	}
}

// Some members are in no request type: the clients add stream themselves, and
// reasoning_content goes back only to the servers that sent it.
var beyondTheTypes = []string{"stream", "reasoning_content"}

// lost lists what sent has and kept lacks. A vendor's type drops whatever it does not know.
func lost(path string, sent, kept any) (all []string) {
	switch sent := sent.(type) {
	case map[string]any:
		kept, _ := kept.(map[string]any)
		for name, value := range sent {
			if !slices.Contains(beyondTheTypes, name) {
				all = append(all, lost(path+"."+name, value, kept[name])...)
			}
		}
	case []any:
		kept, _ := kept.([]any)
		if len(kept) != len(sent) {
			return []string{path}
		}
		for i := range sent {
			all = append(all, lost(fmt.Sprint(path, ".", i), sent[i], kept[i])...)
		}
	default:
		if sent != kept {
			return []string{path}
		}
	}
	return all
}

// Three kinds of input have the type "message", and the client always decodes the first.
func readOutputMessages(t *testing.T, body []byte, items responses.ResponseInputParam) {
	for i, item := range gjson.GetBytes(body, "input").Array() {
		if item.Get("type").Str == "message" && item.Get("id").Exists() {
			items[i] = responses.ResponseInputItemUnionParam{OfOutputMessage: new(responses.ResponseOutputMessageParam)}
			must(t, json.Unmarshal([]byte(item.Raw), items[i].OfOutputMessage))
		}
	}
}

func TestTheVendorsTypesKeepAllThatWeSend(t *testing.T) {
	for _, p := range protocols {
		for _, cfg := range []provider.Config{
			{Model: "m", Temperature: new(0.5), MaxTokens: 2000},
			{Model: "m", Thinking: "high"},
			{Model: "claude-haiku-4-5", Thinking: "on"},
		} {
			t.Run(p.name+"/"+cfg.Thinking, func(t *testing.T) {
				s := serve(t, p.name, "calls")
				cfg.BaseURL = s.address
				m, req := p.ours(cfg), question()
				send := func() *warrant.Reply {
					reply, err := m.Generate(t.Context(), req)
					must(t, err)
					typed := p.request()
					must(t, json.Unmarshal(s.body, typed))
					if params, ok := typed.(*responses.ResponseNewParams); ok {
						readOutputMessages(t, s.body, params.Input.OfInputItemList)
					}
					again, err := json.Marshal(typed)
					must(t, err)
					var sent, kept any
					must(t, json.Unmarshal(s.body, &sent))
					must(t, json.Unmarshal(again, &kept))
					if missing := lost("", sent, kept); missing != nil {
						t.Errorf("%v is lost\nsent %s\nkept %s", missing, s.body, again)
					}
					return reply
				}
				results := func(ids ...string) {
					for i, id := range ids {
						req.Messages = append(req.Messages, &warrant.Message{Role: warrant.RoleTool, CallID: id, Tool: req.Tools[i].Name, Text: "down", Failed: i > 0})
					}
				}
				req.Messages = append(req.Messages, &send().Message)
				results("call_1", "call_2")
				send()
				// A call that the runtime made, an answer, and then typed output.
				req.Messages = append(req.Messages, &warrant.Message{Role: warrant.RoleAssistant, Calls: []warrant.Call{{ID: "own", Name: "check_service_status", Arguments: []byte(`{"service":"email"}`)}}})
				results("own")
				req.Messages = append(req.Messages, &warrant.Message{Role: warrant.RoleAssistant, Text: "No."}, &warrant.Message{Role: warrant.RoleUser, Text: "As JSON."})
				req.Output = []byte(`{"type":"object","properties":{"up":{"type":"boolean"}},"required":["up"],"additionalProperties":false}`)
				send()
			})
		}
	}
}
