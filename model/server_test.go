package model_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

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
	followAll := func(*http.Request, []*http.Request) error { return nil }
	opts.Client, opts.APIKey = &http.Client{Transport: s, CheckRedirect: followAll}, testKey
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

// A slowBody gives each part after its pause, and then never ends.
type slowBody struct {
	ctx    context.Context
	parts  []string
	pauses []time.Duration
}

func (b *slowBody) Read(p []byte) (int, error) {
	if len(b.parts) == 0 {
		<-b.ctx.Done()
		return 0, b.ctx.Err()
	}
	select {
	case <-b.ctx.Done():
		return 0, b.ctx.Err()
	case <-time.After(b.pauses[0]):
	}
	n := copy(p, b.parts[0])
	b.parts, b.pauses = b.parts[1:], b.pauses[1:]
	return n, nil
}

func (b *slowBody) Close() error { return nil }

// stream reads one of the replies that interop/vendors also gives to the vendors' own clients.
func stream(t testing.TB, protocol, scene string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/streams/" + protocol + "-" + scene + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
