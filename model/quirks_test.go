package model_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/model"
	"github.com/tidwall/gjson"
)

func generate(t *testing.T, m warrant.Model, req *warrant.Request) *warrant.Reply {
	t.Helper()
	reply, err := m.Generate(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// followUp is the request that comes after a reply with calls.
func followUp(reply *warrant.Reply) *warrant.Request {
	req := question()
	req.Messages = append(req.Messages, &reply.Message)
	for _, call := range reply.Calls {
		req.Messages = append(req.Messages, &warrant.Message{Role: warrant.RoleTool, CallID: call.ID, Tool: call.Name, Text: "ok"})
	}
	return req
}

func TestEachServerIsAskedInItsOwnWords(t *testing.T) {
	t.Setenv("OLLAMA_CONTEXT_LENGTH", "")
	for _, c := range []struct{ name, thinking, path, want string }{
		{"ollama:m", "", "[think,truncate,shift,options]", `[false,false,false,{"num_ctx":8192,"num_predict":2048}]`},
		{"ollama:m", "on", "think", "true"},
		{"ollama:m", "high", "think", `"high"`},
		{"llamacpp:m", "", "chat_template_kwargs", `{"enable_thinking":false}`},
		{"openrouter:m", "low", "reasoning", `{"effort":"low"}`},
		{"azure:gpt-5.6-luna", "", "[store,reasoning,include]", `[false,{"effort":"none"},["reasoning.encrypted_content"]]`},
		{"azure:gpt-6-astra", "", "reasoning.effort", `"low"`},
		{"anthropic:claude-opus-4-8", "", "[thinking,cache_control,system.0.cache_control]", `[{"type":"ephemeral"},{"type":"ephemeral"}]`},
		{"anthropic:claude-opus-4-8", "high", "[thinking,output_config]", `[{"type":"adaptive"},{"effort":"high"}]`},
		{"anthropic:claude-haiku-4-5", "low", "[thinking.budget_tokens,max_tokens]", `[2048,10240]`},
	} {
		s := always(400, "No.")
		_, _ = s.open(t, c.name, model.Options{BaseURL: "http://models.test", Thinking: c.thinking}).Generate(t.Context(), question())
		if got := s.requests[0].Get(c.path).Raw; got != c.want {
			t.Errorf("%s thinking %q sent %s as %s, want %s", c.name, c.thinking, c.path, got, c.want)
		}
	}
}

func TestWindowsComeFromTheServer(t *testing.T) {
	t.Setenv("OLLAMA_CONTEXT_LENGTH", "")
	const trained = `"model_info":{"general.architecture":"q.3","q.3.context_length":%d}`
	for _, c := range []struct {
		name, path, reply string
		want              int
	}{
		{"ollama:m", "/api/show", "{" + fmt.Sprintf(trained, 2048) + "}", 2048},
		{"ollama:m", "/api/show", "{" + fmt.Sprintf(trained, 131072) + "}", 8192},
		{"ollama:m", "/api/show", `{"parameters":"top_k 20\nnum_ctx   16384",` + fmt.Sprintf(trained, 131072) + "}", 16384},
		{"llamacpp:m", "/props", `{"default_generation_settings":{"n_ctx":4096}}`, 4096},
		{"vllm:m", "/v1/models", `{"data":[{"id":"x","max_model_len":1},{"id":"m","max_model_len":32768}]}`, 32768},
		{"lmstudio:m", "/api/v0/models/m", `{"max_context_length":32768,"loaded_context_length":6000}`, 6000},
	} {
		s := &server{routes: map[string]string{c.path: c.reply}}
		m := s.open(t, c.name, model.Options{BaseURL: "http://models.test"})
		if m.Window(t.Context()); m.Window(t.Context()) != c.want || len(s.paths) != 1 {
			t.Errorf("%s has a window of %d after %v, want %d", c.name, m.Window(t.Context()), s.paths, c.want)
		}
	}
}

func TestAServerThatDropsToolsSilently(t *testing.T) {
	for _, name := range []string{"llamacpp:m", "openai:m"} {
		s := always(200, stream(t, "chat", "answer"), "Server", "llama.cpp")
		s.routes = map[string]string{"/props": `{"chat_template_caps":{"supports_tools":false}}`}
		reply := generate(t, s.open(t, name, model.Options{BaseURL: compatible}), question())
		last := s.requests[len(s.requests)-1]
		if last.Get("tools").Exists() || !strings.Contains(last.Get("messages.0.content").Str, "tag_ticket") || !strings.Contains(fmt.Sprint(reply.Repairs), "in the prompt") {
			t.Errorf("%s sent %s, with repairs %q", name, last, reply.Repairs)
		}
	}
}

func TestARefusedParameterIsLeftOutFromThenOn(t *testing.T) {
	s := &server{reply: func(_ int, body gjson.Result) *http.Response {
		if body.Get("max_tokens").Exists() {
			return respond(400, `{"error":{"message":"Unsupported parameter: 'max_tokens'."}}`)
		}
		return respond(200, stream(t, "chat", "answer"))
	}}
	m := providers[1].on(t, s, model.Options{MaxTokens: 50})
	first, second := generate(t, m, question()), generate(t, m, question())
	if len(first.Repairs) != 1 || second.Repairs != nil || len(s.requests) != 3 || s.requests[2].Get("max_completion_tokens").Int() != 50 {
		t.Errorf("sent %v, with repairs %q", s.requests, first.Repairs)
	}
}

func TestSignaturesGoOnlyWhereTheyHold(t *testing.T) {
	signed := map[string]string{
		"anthropic": stream(t, "anthropic", "calls"), "responses": stream(t, "responses", "calls"),
		"chat": strings.Replace(stream(t, "chat", "calls"), `"id":"call_1"`, `"id":"call_1","extra_content":{"google":{"thought_signature":"OPAQUE"}}`, 1),
	}
	for _, p := range providers[1:5] {
		s := streams(signed[p.protocol])
		m := p.on(t, s, model.Options{Thinking: "on"})
		reply := generate(t, m, question())
		changed := followUp(reply)
		changed.Instructions = "Be brief."
		generate(t, m, followUp(reply))
		generate(t, m, changed)
		generate(t, s.open(t, p.name+"2", model.Options{BaseURL: p.address}), followUp(reply))
		var sent []bool
		for _, request := range s.requests[1:] {
			sent = append(sent, strings.Contains(request.Raw, "OPAQUE"))
		}
		if want := []bool{true, p.protocol != "anthropic", false}; !slices.Equal(sent, want) {
			t.Errorf("%s sent it next, after a change, and to another model: %v, want %v", p.name, sent, want)
		}
	}
}

func TestNamesAndSchemasFitTheProvider(t *testing.T) {
	tools := []warrant.ToolSpec{{Name: "search.guides", Schema: []byte(
		`{"type":"object","properties":{"k":{"$ref":"#/$defs/count"}},"$defs":{"count":{"type":"integer","maximum":5}}}`)}}
	s := streams(stream(t, "ollama", "calls"))
	reply := generate(t, providers[0].on(t, s, model.Options{}), &warrant.Request{Tools: tools})
	const want = `{"name":"search_guides","description":"","parameters":{"type":"object","properties":{"k":{"type":"integer","description":"(maximum: 5)"}}}}`
	if sent := s.requests[0].Get("tools.0.function").Raw; sent != want || reply.Calls[1].Name != "search.guides" {
		t.Errorf("sent %s, and read %s", sent, reply.Calls[1].Name)
	}
}

func TestAModelStoppedForLoopingIsCutOff(t *testing.T) {
	piece := `{"message":{"content":"\n"},"done":false}` + "\n"
	for _, s := range []*server{
		always(200, strings.Repeat(piece, 31)),
		always(200, piece+`{"error":"prediction aborted, token repeat limit reached"}`),
	} {
		if reply := generate(t, s.open(t, "ollama:m", model.Options{}), question()); !reply.CutOff || reply.Repairs != nil {
			t.Errorf("got %+v", reply)
		}
	}
}
