package server

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/internal/dbtest"
	"example.com/warrant/store"
)

// A testSite is a server on loopback.
type testSite struct {
	*Server
	t   *testing.T
	url string
	log lockedText
}

type lockedText struct {
	sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(data []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(data)
}

func (l *lockedText) String() string {
	l.Lock()
	defer l.Unlock()
	return l.text.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, options Options, agents ...*warrant.Agent) *testSite {
	return startOn(t, dbtest.SQLite(t), options, agents...)
}

// startOn serves the agents, or with none the help desk on rules.
func startOn(t *testing.T, database string, options Options, agents ...*warrant.Agent) *testSite {
	t.Helper()
	db := must(store.Open(t.Context(), database))
	t.Cleanup(func() { db.Close() })
	for _, agent := range agents {
		own := *agent
		own.Store = db
		options.Agents = append(options.Agents, &agentfile.Agent{Agent: &own})
	}
	if agents == nil {
		options.Agents = append(options.Agents, load(t, db, "helpdesk"))
	}
	return serve(t, db, options)
}

func load(t *testing.T, db *store.DB, name string) *agentfile.Agent {
	agent := must(agentfile.Load(t.Context(), name, agentfile.Options{Model: "rules", Store: db, CacheDir: t.TempDir()}))
	t.Cleanup(func() { agent.Close() })
	return agent
}

func serve(t *testing.T, db *store.DB, options Options) *testSite {
	web := httptest.NewUnstartedServer(nil)
	s := &testSite{t: t, url: "http://" + web.Listener.Addr().String()}
	if options.PublicURL == "" {
		options.PublicURL = s.url
	}
	if options.Rate == 0 {
		options.Rate = 10000
	}
	options.Log = slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s.Server = must(New(t.Context(), db, options))
	web.Config.Handler = s.Server
	web.Start()
	t.Cleanup(func() {
		s.Close(t.Context()) // which has ended
		web.Close()
		if strings.Contains(s.log.String(), "level=ERROR") || strings.Contains(s.log.String(), "cannot tidy") {
			t.Errorf("the log has an error:\n%s", &s.log)
		}
	})
	return s
}

// A client is one user's requests.
type client struct {
	site   *testSite
	header http.Header
	token  Token
}

func (s *testSite) anonymous() client { return client{site: s, header: http.Header{}} }

func (s *testSite) user(name string, role Role) client {
	s.t.Helper()
	_, token, err := s.accounts.Grant(s.t.Context(), Grant{User: name, Role: role})
	if err != nil {
		s.t.Fatal(err)
	}
	c := s.anonymous().with("Authorization", "Bearer "+token.Secret)
	c.token = token
	return c
}

func (c client) with(header, value string) client {
	c.header = c.header.Clone()
	c.header.Set(header, value)
	return c
}

type reply struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

// do sends a request such as "GET /runs", and holds the reply against the OpenAPI file.
func (c client) do(request, body string) reply {
	c.site.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req := must(http.NewRequestWithContext(c.site.t.Context(), method, c.site.url+path, strings.NewReader(body)))
	req.Header, req.Host = c.header.Clone(), c.header.Get("Host")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if req.Header.Set("Content-Type", "application/json"); path == "/signin" {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		c.site.t.Errorf("%s: %v", request, err)
		return reply{t: c.site.t}
	}
	defer resp.Body.Close()
	r := reply{c.site.t, request, resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
	_, pattern := c.site.mux.Handler(req)
	if err := conforms(pattern, body, r); err != nil {
		c.site.t.Errorf("%s differs from openapi.yaml: %v", request, err)
	}
	return r
}

func (c client) get(path string) reply {
	c.site.t.Helper()
	return c.do("GET "+path, "")
}

// is checks the status, and that the body has each text.
func (r reply) is(status int, texts ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s gave %d, want %d: %.600s", r.request, r.status, status, r.main())
	}
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.t.Errorf("%s lacks %q: %.3000s", r.request, text, r.main())
		}
	}
	return r
}

func (r reply) lacks(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.body, text) {
			r.t.Errorf("%s has %q: %.3000s", r.request, text, r.main())
		}
	}
}

func (r reply) main() string { return r.body[max(0, strings.Index(r.body, "<main")):] }

func as[T any](r reply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		r.t.Fatalf("%s: %v", r.request, err)
	}
	return value
}

func (c client) ask(question string) runView {
	c.site.t.Helper()
	body := must(json.Marshal(map[string]any{"question": question, "session": "chat", "wait": true}))
	return as[runView](c.do("POST /api/runs", string(body)).is(http.StatusCreated))
}

// outcome waits for a run that is working.
func (c client) outcome(run string) runView {
	c.site.t.Helper()
	var view runView
	eventually(c.site.t, func() bool {
		view = as[runView](c.get("/api/runs/" + run).is(http.StatusOK))
		return view.Status.Final()
	})
	return view
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatal("the condition never held")
		}
	}
}

const (
	ticketRequest = "Please open a ticket: my monitor flickers"
	approve       = `{"status":"approved"}`
)

// write makes a write tool that takes any arguments.
func write(tool warrant.Tool, do func(json.RawMessage) (string, error)) *warrant.Tool {
	tool.Schema = json.RawMessage(`{"type":"object"}`)
	return warrant.NewTool(tool, func(_ context.Context, arguments json.RawMessage) (string, error) { return do(arguments) })
}

func succeed(json.RawMessage) (string, error) { return "It is done.", nil }
