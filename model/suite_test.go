package model_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"example.com/warrant"
	"example.com/warrant/model"
	"github.com/tidwall/gjson"
)

// A vendor is a provider under test. No address is dialled: a server stands in for the network.
type vendor struct{ name, address, protocol, url, keyHeader string }

// The first four have one protocol each.
var providers = []vendor{
	{"ollama:m", "http://models.test", "ollama", "http://models.test:80/api/chat", "Authorization"},
	{"openai:m", compatible, "chat", compatible + "/chat/completions", "Authorization"},
	{"openai:gpt-4.1", "https://api.openai.com", "responses", "https://api.openai.com/v1/responses", "Authorization"},
	{"anthropic:m", "https://api.anthropic.com", "anthropic", "https://api.anthropic.com/v1/messages", "X-Api-Key"},
	{"gemini:m", "", "chat", "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions", "Authorization"},
	{"openrouter:a/m", "", "chat", "https://openrouter.ai/api/v1/chat/completions", "Authorization"},
	{"azure:m", "https://r.openai.azure.com/", "responses", "https://r.openai.azure.com/openai/v1/responses", "Api-Key"},
	{"azure:old", "https://r.openai.azure.com/openai/deployments/d?api-version=1", "chat", "https://r.openai.azure.com/openai/deployments/d/chat/completions?api-version=1", "Api-Key"},
	{"llamacpp:m", "http://models.test", "chat", compatible + "/chat/completions", "Authorization"},
	{"vllm:m", "", "chat", "http://127.0.0.1:8000/v1/chat/completions", "Authorization"},
	{"lmstudio:m", "", "chat", "http://127.0.0.1:1234/v1/chat/completions", "Authorization"},
}

// everyProvider runs a test for each provider, on a fake clock.
func everyProvider(t *testing.T, test func(*testing.T, vendor)) {
	for _, p := range providers {
		t.Run(p.name, func(t *testing.T) {
			prefix, _, _ := strings.Cut(p.name, ":")
			t.Setenv(strings.ToUpper(prefix)+"_BASE_URL", "")
			synctest.Test(t, func(t *testing.T) { test(t, p) })
		})
	}
}

func (p vendor) on(t *testing.T, s *server, opts model.Options) warrant.Model {
	opts.BaseURL = p.address
	return s.open(t, p.name, opts)
}

func always(status int, body string, header ...string) *server {
	return &server{reply: func(int, gjson.Result) *http.Response { return respond(status, body, header...) }}
}

const answer = "The VPN is up ✓"

var bothCalls = []string{`check_service_status {"service":"vpn"}`, `search_guides {"k":2,"query":"café \"wifi\""}`}

func TestAReplyIsReadWhole(t *testing.T) {
	everyProvider(t, func(t *testing.T, p vendor) {
		s := &server{reply: func(int, gjson.Result) *http.Response {
			resp := respond(200, "")
			resp.Body = io.NopCloser(iotest.OneByteReader(strings.NewReader(stream(t, p.protocol, "calls"))))
			return resp
		}}
		var pieces []string
		req := question()
		req.OnText = func(text string) { pieces = append(pieces, text) }
		reply, err := p.on(t, s, model.Options{Price: &model.Price{Input: 10, Output: 100, Cached: 1}}).Generate(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		var calls []string
		for _, call := range reply.Calls {
			calls = append(calls, canonical(call.Name, call.Arguments))
		}
		if !slices.Equal(calls, bothCalls) || reply.Reasoning != "Status first." || reply.Text != "One moment." || reply.Repairs != nil || reply.CutOff {
			t.Errorf("got %+v", reply)
		}
		if len(pieces) != 2 || strings.Join(pieces, "") != reply.Text {
			t.Errorf("streamed %q", pieces)
		}
		if u := reply.Usage; u.InputTokens != 100 || u.CachedTokens != 60 || u.OutputTokens != 20 || math.Abs(*u.Cost-0.00246) > 1e-9 {
			t.Errorf("the usage is %+v at $%v", u, *u.Cost)
		}
		if got := s.last.URL.String(); got != p.url || !strings.HasSuffix(s.last.Header.Get(p.keyHeader), testKey) {
			t.Errorf("sent to %s with %v", got, s.last.Header)
		}
	})
}

func TestARunSendsItsHistoryBack(t *testing.T) {
	everyProvider(t, func(t *testing.T, p vendor) {
		s := streams(stream(t, p.protocol, "calls"), stream(t, p.protocol, "answer"))
		run, ran := play(t, p.on(t, s, model.Options{}), deskTools)
		if run.Status != warrant.Answered || run.Answer != answer || !slices.Equal(ran, bothCalls) {
			t.Fatalf("%s: %q after %v", run.Status, run.Answer, ran)
		}
		first, second := s.requests[0].Raw, s.requests[1].Raw
		if !strings.HasPrefix(second, strings.TrimRight(first, "]}")) {
			t.Errorf("a prompt cache would miss:\n%s\n%s", first, second)
		}
		for text, n := range map[string]int{`"call_1"`: 2, `"call_2"`: 2, `"ok"`: 2, "Status first.": 1, "One moment.": 1, "Help the user.": 1} {
			if strings.Count(second, text) != n {
				t.Errorf("%s is not %d times in %s", text, n, second)
			}
		}
		if (p.protocol == "anthropic" || p.protocol == "responses") != strings.Contains(second, "OPAQUE") {
			t.Errorf("the signature is wrong in %s", second)
		}
	})
}

func TestACutStreamIsNeverAReply(t *testing.T) {
	everyProvider(t, func(t *testing.T, p vendor) {
		whole := stream(t, p.protocol, "calls")
		proof := strings.LastIndex(whole, map[string]string{
			"ollama": `"done":true`, "chat": `"finish_reason":"tool_calls"`, "responses": "response.completed", "anthropic": "message_stop",
		}[p.protocol])
		for n := 0; n < proof; n += 23 {
			for _, body := range []string{whole[:n], whole[:strings.LastIndex(whole[:n], "\n")+1]} {
				if reply, err := p.on(t, streams(body), model.Options{Retries: -1}).Generate(t.Context(), question()); err == nil {
					t.Fatalf("%s\ngave %+v", body, reply)
				}
			}
		}
	})
}

func TestAReplyAtItsCapIsNoAnswer(t *testing.T) {
	everyProvider(t, func(t *testing.T, p vendor) {
		s := streams(stream(t, p.protocol, "length"))
		run, _ := play(t, p.on(t, s, model.Options{MaxTokens: 321, Temperature: new(0.25)}), deskTools)
		if run.Status != warrant.Stopped {
			t.Errorf("%s: %q", run.Status, run.Answer)
		}
		if sent := s.requests[0].Raw; !strings.Contains(sent, ":321") || !strings.Contains(sent, `"temperature":0.25`) {
			t.Errorf("sent %s", sent)
		}
	})
}

func TestTypedOutputIsConstrainedAfterTheTools(t *testing.T) {
	everyProvider(t, func(t *testing.T, p vendor) {
		text := stream(t, p.protocol, "answer")
		s := streams(stream(t, p.protocol, "calls"), text, strings.NewReplacer("The VPN ", `{\"up\":`, "is up ✓", "true}").Replace(text))
		agent := &warrant.Agent{Model: p.on(t, s, model.Options{}), Output: []byte(`{"type":"object","properties":{"up":{"type":"boolean"}},"required":["up"]}`)}
		agent.Tools = append(agent.Tools, warrant.NewTool(warrant.Tool{Name: "check_service_status", Read: true},
			func(context.Context, map[string]string) (string, error) { return "up", nil }))
		run, err := agent.Ask(t.Context(), "Is the VPN up?")
		if err != nil || run.Status != warrant.Answered || run.Answer != `{"up":true}` || run.Steps[0].Result.Text != "up" {
			t.Fatalf("%+v, %v", run, err)
		}
		path := map[string]string{"ollama": "format", "chat": "response_format.json_schema.schema", "responses": "text.format.schema", "anthropic": "output_config.format.schema"}[p.protocol]
		if first, last := s.requests[0], s.requests[2]; first.Get(path).Exists() || !last.Get(path+".properties.up").Exists() ||
			last.Get("tools").Exists() && !strings.Contains(last.Get("tool_choice").Raw, "none") {
			t.Errorf("sent %s\nand %s", first, last)
		}
	})
}

func TestFailuresAreToldApart(t *testing.T) {
	everyProvider(t, func(t *testing.T, p vendor) {
		for _, c := range []struct {
			status, tries int
			body, want    string
		}{
			{401, 1, `{"error":{"message":"Bad key ` + testKey + `"}}`, "Bad key [key] (check the API key)"},
			{400, 1, `[{"error":{"code":400,"message":"No\n\u001b[2Jgood"}}]`, "No [2Jgood"},
			{429, 1, `{"error":{"code":"insufficient_quota","message":"Pay"}}`, "billing"},
			{400, 1, `{"error":"the input length exceeds the context length"}`, "context length"},
			{503, 4, "<h1>Busy</h1>", "tried 4 times"},
			{200, 4, `data: {"error":{"type":"overloaded_error","message":"Busy ` + testKey + `"}}`, "Busy [key]"},
			{200, 4, "data: {broken\n\n", "not valid JSON"},
		} {
			s := always(c.status, c.body)
			_, err := p.on(t, s, model.Options{}).Generate(t.Context(), question())
			if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, testKey) || len(s.requests) != c.tries ||
				errors.Is(err, warrant.ErrContextFull) != (c.want == "context length") {
				t.Errorf("%s gave %q after %d tries", c.body, text, len(s.requests))
			}
		}
	})
}

func TestARedirectToAnotherHostIsNotFollowed(t *testing.T) {
	everyProvider(t, func(t *testing.T, p vendor) {
		s := always(307, "", "Location", "https://elsewhere.test/chat?key="+testKey)
		_, err := p.on(t, s, model.Options{}).Generate(t.Context(), question())
		if text := fmt.Sprint(err); len(s.requests) != 1 || !strings.Contains(text, "elsewhere.test") || strings.Contains(text, testKey) {
			t.Errorf("%d requests: %s", len(s.requests), text)
		}
	})
}

// slowly serves the first half of a stream after one pause, and the rest after another.
func slowly(body string, first, second time.Duration) *server {
	cut := strings.Index(body, "The VPN ")
	cut += strings.Index(body[cut:], "\n") + 1
	return &server{reply: func(int, gjson.Result) *http.Response {
		resp := respond(200, "")
		resp.Body = &slowBody{parts: []string{body[:cut], body[cut:]}, pauses: []time.Duration{first, second}}
		return resp
	}}
}

func TestASlowStartIsSparedAndAStallIsNot(t *testing.T) {
	everyProvider(t, func(t *testing.T, p vendor) {
		for _, c := range []struct {
			first, second time.Duration
			want          string
		}{{9 * time.Minute, 2 * time.Minute, "<nil>"}, {0, 4 * time.Minute, "stalled for 3m"}, {11 * time.Minute, 0, "did not begin"}} {
			_, err := p.on(t, slowly(stream(t, p.protocol, "answer"), c.first, c.second), model.Options{}).Generate(t.Context(), question())
			if !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("pauses of %v and %v gave %v", c.first, c.second, err)
			}
		}
	})
}

func TestCancellingEndsAnyWait(t *testing.T) {
	everyProvider(t, func(t *testing.T, p vendor) {
		for _, s := range []*server{slowly(stream(t, p.protocol, "answer"), 0, time.Minute), always(429, "", "Retry-After", "30")} {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			began := time.Now()
			if _, err := p.on(t, s, model.Options{}).Generate(ctx, question()); !errors.Is(err, context.Canceled) || time.Since(began) != time.Second {
				t.Errorf("%v after %v", err, time.Since(began))
			}
		}
	})
}

func TestToolsGoInThePromptWhenTheyAreRefused(t *testing.T) {
	everyProvider(t, func(t *testing.T, p vendor) {
		s := &server{reply: func(_ int, body gjson.Result) *http.Response {
			text := stream(t, p.protocol, "answer")
			switch {
			case body.Get("tools").Exists():
				return respond(400, `{"error":"m does not support tools"}`)
			case !strings.Contains(body.Raw, `\nok\n`):
				text = strings.NewReplacer("The VPN ", `<tool_call>{\"name\":`, "is up ✓", `\"list_services\"}</tool_call>`).Replace(text)
			}
			return respond(200, text)
		}}
		run, ran := play(t, p.on(t, s, model.Options{}), deskTools)
		if run.Answer != answer || !slices.Equal(ran, []string{"list_services {}"}) || len(s.requests) != 3 || !strings.Contains(s.requests[1].Raw, "tag_ticket") {
			t.Errorf("%s: %q after %v and %d requests", run.Status, run.Answer, ran, len(s.requests))
		}
	})
}
