package model_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"example.com/warrant"
	"example.com/warrant/model"
	"github.com/tidwall/gjson"
)

// A server answers requests in memory, so tests can run on a fake clock.
type server struct {
	mu sync.Mutex
	// reply answers the nth request for a reply, from 0.
	reply func(n int, body gjson.Result) *http.Response
	// routes answer other requests, by path.
	routes   map[string]string
	requests []gjson.Result
	last     *http.Request
	paths    []string
}

func (s *server) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body)
		if !json.Valid(body) || int64(len(body)) != req.ContentLength {
			return respond(400, "the request is not JSON: "+string(body)), nil
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paths = append(s.paths, req.URL.Path)
	if text, ok := s.routes[req.URL.Path]; ok {
		return respond(200, text), nil
	}
	if !slices.ContainsFunc([]string{"/chat", "/completions", "/responses", "/messages"}, func(end string) bool { return strings.HasSuffix(req.URL.Path, end) }) {
		return respond(404, "404 page not found"), nil
	}
	s.requests, s.last = append(s.requests, gjson.ParseBytes(body)), req
	resp := s.reply(len(s.requests)-1, gjson.ParseBytes(body))
	if slow, ok := resp.Body.(*slowBody); ok {
		slow.ctx = req.Context()
	}
	return resp, nil
}

func respond(status int, body string, header ...string) *http.Response {
	resp := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	for pair := range slices.Chunk(header, 2) {
		resp.Header.Set(pair[0], pair[1])
	}
	return resp
}

// streams serves the bodies in turn, and the last one again and again.
func streams(bodies ...string) *server {
	return &server{reply: func(n int, _ gjson.Result) *http.Response { return respond(200, bodies[min(n, len(bodies)-1)]) }}
}

const testKey = "sk-test-0123456789"

func (s *server) open(t testing.TB, name string, opts model.Options) warrant.Model {
	t.Helper()
	opts.Client, opts.APIKey = &http.Client{Transport: s}, testKey
	m, err := model.Open(name, opts)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

const compatible = "http://models.test/v1"

var deskTools = []warrant.ToolSpec{
	{Name: "check_service_status", Schema: []byte(`{"type":"object","properties":{"service":{"type":"string","enum":["vpn","email","wifi"]}},"required":["service"]}`)},
	{Name: "search_guides", Schema: []byte(`{"type":"object","properties":{"query":{"type":"string"},"k":{"type":"integer"}},"required":["query"]}`)},
	{Name: "list_services", Schema: []byte(`{"type":"object","properties":{}}`)},
	{Name: "tag_ticket", Schema: []byte(`{"type":"object","properties":{"id":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}},"urgent":{"type":"boolean"}},"required":["id","tags"]}`)},
}

func question() *warrant.Request {
	return &warrant.Request{Instructions: "Help the user.", Tools: deskTools, Messages: []*warrant.Message{{Role: warrant.RoleUser, Text: "Please help."}}}
}

// canonical writes a call so that equal calls are equal strings.
func canonical(name string, arguments []byte) string {
	var value any
	if err := json.Unmarshal(arguments, &value); err != nil {
		return name + " " + string(arguments)
	}
	sorted, _ := json.Marshal(value)
	return name + " " + string(sorted)
}

// play runs an agent with the tools, and returns the calls that really ran, sorted.
func play(t *testing.T, m warrant.Model, specs []warrant.ToolSpec) (*warrant.Run, []string) {
	t.Helper()
	var mu sync.Mutex
	var ran []string
	agent := &warrant.Agent{Name: "check", Instructions: "Help the user.", Model: m}
	for _, spec := range specs {
		agent.Tools = append(agent.Tools, warrant.NewTool(warrant.Tool{Name: spec.Name, Schema: spec.Schema, Read: true},
			func(_ context.Context, arguments json.RawMessage) (string, error) {
				mu.Lock()
				defer mu.Unlock()
				ran = append(ran, canonical(spec.Name, arguments))
				return "ok", nil
			}))
	}
	run, err := agent.Ask(t.Context(), "Please help.")
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(ran)
	return run, ran
}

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
