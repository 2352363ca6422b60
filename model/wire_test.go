package model_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"example.com/warrant"
	"example.com/warrant/model"
	"github.com/tidwall/gjson"
)

// recorded gives the response that a case in wire.jsonl describes.
func recorded(api string, reply gjson.Result) *http.Response {
	if reply.Get("status").Exists() {
		return respond(int(reply.Get("status").Int()), reply.Get("body").Raw, "Retry-After", reply.Get("headers.Retry-After").Str)
	}
	frame, chunks := "data: %s\n\n", reply.Get("chunks").Array()
	message, finish := reply.Get("message").Raw, reply.Get("finish_reason").Raw
	if api == "ollama" {
		frame = "%s\n"
	}
	if message != "" && api == "ollama" {
		chunks = gjson.Parse(`[{"message":` + message + `},{"done":true,"done_reason":` + finish + `}]`).Array()
	} else if message != "" {
		chunks = gjson.Parse(`[{"choices":[{"delta":` + message + `}]},{"choices":[{"finish_reason":` + finish + `}]},"data: [DONE]\n\n"]`).Array()
	}
	var body bytes.Buffer
	for _, chunk := range chunks {
		if chunk.Type == gjson.String {
			body.WriteString(chunk.Str)
		} else {
			fmt.Fprintf(&body, frame, chunk.Raw)
		}
	}
	resp := respond(200, body.String())
	if reply.Get("cut").Bool() {
		resp.Body = io.NopCloser(io.MultiReader(&body, iotest.ErrReader(io.ErrUnexpectedEOF)))
	}
	return resp
}

// Each case is a fault from a public bug report, played through a whole run.
func TestFaultsFromBugReports(t *testing.T) {
	data, err := os.ReadFile("testdata/wire.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		c := gjson.Parse(line)
		t.Run(c.Get("name").Str, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api, replies := c.Get("api").Str, c.Get("replies").Array()
				s := &server{reply: func(n int, _ gjson.Result) *http.Response { return recorded(api, replies[min(n, len(replies)-1)]) }}
				run, ran := play(t, s.open(t, api+":standin", model.Options{BaseURL: compatible}), deskTools)
				var want []string
				for _, call := range c.Get("expect.calls").Array() {
					want = append(want, canonical(call.Get("name").Str, []byte(call.Get("arguments").Raw)))
				}
				if slices.Sort(want); !slices.Equal(ran, want) {
					t.Errorf("ran %v, want %v", ran, want)
				}
				if answer := c.Get("expect.answer"); answer.Type == gjson.Null {
					if run.Status != warrant.Failed && run.Status != warrant.Stopped {
						t.Errorf("ended as %s: %q", run.Status, run.Answer)
					}
				} else if run.Status != warrant.Answered || run.Answer != answer.Str {
					t.Errorf("ended as %s: %q, want %q", run.Status, run.Answer, answer.Str)
				}
				for _, text := range c.Get("expect.sent_back").Array() {
					if !strings.Contains(s.requests[len(s.requests)-1].Raw, text.Str) {
						t.Errorf("%q was not sent back", text.Str)
					}
				}
			})
		})
	}
}

// Each fragment is what one chunk has in tool_calls.
func TestFragmentsFindTheirCall(t *testing.T) {
	const vpn, email = `check_service_status {"service":"vpn"}`, `check_service_status {"service":"email"}`
	part := func(head, name, arguments string) string {
		return fmt.Sprintf(`{%s"function":{"name":%q,"arguments":%q}}`, head, name, arguments)
	}
	const status, zero, one = "check_service_status", `"index":0,`, `"index":1,`
	const a, b = `"id":"a",`, `"id":"b",`
	const begin, endVPN, endEmail = `{"service":`, `"vpn"}`, `"email"}`
	for name, c := range map[string]struct{ fragments, want []string }{
		"indexes from one":        {[]string{part(one+a, status, begin), part(one, "", endVPN)}, []string{vpn}},
		"a negative index":        {[]string{part(`"index":-1,`+a, status, begin), part(`"index":-1,`, "", endVPN)}, []string{vpn}},
		"an index for each chunk": {[]string{part(zero+a, status, ""), part(one, "", begin), part(`"index":2,`, "", endVPN)}, []string{vpn}},
		"no index and no id":      {[]string{part("", status, begin), part("", "", endVPN), part("", status, begin+endEmail)}, []string{email, vpn}},
		"ids without indexes":     {[]string{part(a, status, begin), part(b, status, begin), part(a, "", endVPN), part(b, "", endEmail)}, []string{email, vpn}},
		"one id for two":          {[]string{part(zero+a, status, begin), part(one+a, status, begin), part(zero+a, "", endVPN), part(one+a, "", endEmail)}, []string{email, vpn}},
		"one id and one index":    {[]string{part(zero+a, status, begin+endVPN), part(zero+a, status, begin+endEmail)}, []string{email, vpn}},
		"two in one chunk":        {[]string{part(zero+a, status, begin+endVPN) + "," + part(zero+b, status, begin+endEmail)}, []string{email, vpn}},
		"a second with index 0":   {[]string{part(zero+a, status, begin+endVPN), part(zero+b, status, ""), part(one, "", begin+endEmail)}, []string{email, vpn}},
		"the name comes last":     {[]string{part(zero+a, "", begin+endVPN), part(zero, status, "")}, []string{vpn}},
		"all so far each time":    {[]string{part(zero+a, status, `{"ser`), part(zero, "", begin), part(zero, "", begin+endVPN)}, []string{vpn}},
		"whole again at the end":  {[]string{part(zero+a, status, begin), part(zero, "", endVPN), part(zero+a, status, begin+endVPN)}, []string{vpn}},
		"an empty object first":   {[]string{part(zero+a, status, "{}"), part(zero, "", begin), part(zero, "", endVPN)}, []string{vpn}},
		"an empty object last":    {[]string{part(zero+a, status, begin+endVPN), part(zero, "", "{}")}, []string{vpn}},
		"an empty one after":      {[]string{part(zero+a, status, begin+endVPN), part(one+`"id":"",`, "", "")}, []string{vpn}},
		"nulls":                   {[]string{part(zero+a, status, begin), `{"index":0,"id":null,"type":null,"function":{"name":null,"arguments":"\"vpn\"}"}}`, `{"index":0,"function":null}`}, []string{vpn}},
		"left open":               {[]string{part(zero+a, status, begin+`"vpn"`)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var body strings.Builder
			for _, fragment := range c.fragments {
				body.WriteString(`data: {"choices":[{"delta":{"tool_calls":[` + fragment + "]}}]}\n\n")
			}
			s := streams(body.String()+`data: {"choices":[{"finish_reason":"tool_calls"}]}`, stream(t, "chat", "answer"))
			run, ran := play(t, s.open(t, "openai:m", model.Options{BaseURL: compatible}), deskTools)
			if !slices.Equal(ran, c.want) || run.Status != warrant.Answered || len(run.Steps) != max(len(c.want), 1) {
				t.Errorf("%s after %v in %d steps, want %v", run.Status, ran, len(run.Steps), c.want)
			}
		})
	}
}

// No body makes a protocol panic, or give a call that is not an object.
func FuzzReply(f *testing.F) {
	for i, p := range providers[:4] {
		f.Add(uint8(i), stream(f, p.protocol, "calls"))
	}
	f.Fuzz(checkReply)
}

func checkReply(t *testing.T, which uint8, body string) {
	s := streams(body)
	m, req := s.open(t, providers[which%4].name, model.Options{BaseURL: providers[which%4].address, Retries: -1}), question()
	reply, err := m.Generate(t.Context(), req)
	if err != nil || reply.CutOff {
		return
	}
	for _, call := range reply.Calls {
		if !gjson.ValidBytes(call.Arguments) || call.Arguments[0] != '{' {
			t.Errorf("the arguments are %q", call.Arguments)
		}
	}
	req.Messages = append(req.Messages, &reply.Message)
	if _, err := m.Generate(t.Context(), req); err != nil {
		t.Errorf("the reply cannot be sent back: %v", err)
	}
}

// Events are repeated and moved, and their values change type.
func TestScrambledStreams(t *testing.T) {
	value := regexp.MustCompile(`:("(\\.|[^"\\])*"|\d+|\[]|\{})`)
	others := []string{":null", `:""`, ":-1", ":[]", ":{}", `:"{"`, ":[null]", `:[{"type":1}]`, ":true"}
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 2000 {
		events := strings.SplitAfter(stream(t, providers[n%4].protocol, "calls"), "\n")
		for range random.IntN(4) {
			events[random.IntN(len(events))] = events[random.IntN(len(events))]
		}
		body := value.ReplaceAllStringFunc(strings.Join(events, ""), func(old string) string {
			if random.IntN(20) > 0 {
				return old
			}
			return others[random.IntN(len(others))]
		})
		if checkReply(t, uint8(n%4), body); t.Failed() {
			t.Fatalf("the stream was\n%s", body)
		}
	}
}
