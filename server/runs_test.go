package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"example.com/warrant"
	"example.com/warrant/internal/dbtest"
	"example.com/warrant/warranttest"
)

// A gate is a model that answers only once it is opened.
type gate struct {
	open         chan struct{}
	inside, most atomic.Int64
}

func gated() (*gate, *warrant.Agent) {
	g := &gate{open: make(chan struct{})}
	return g, &warrant.Agent{Name: "slow", Model: warranttest.Script(func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		g.most.Store(max(g.most.Load(), g.inside.Add(1)))
		defer g.inside.Add(-1)
		select {
		case <-g.open:
			return warranttest.Say("At last.")(ctx, req)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})}
}

const hello = `{"question":"Hello"}`

func TestOneKeyMakesOneRun(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		s := startOn(t, database, Options{RunsPerUser: 1})
		dana := s.user("dana", Asker).with("Idempotency-Key", "one")
		var wg sync.WaitGroup
		replies := make([]reply, 8)
		for i := range replies {
			wg.Go(func() { replies[i] = dana.do("POST /api/runs", hello) })
		}
		wg.Wait()
		slices.SortFunc(replies, func(a, b reply) int { return b.status - a.status })
		id := as[runView](replies[0].is(http.StatusCreated)).ID
		for _, r := range replies[1:] {
			r.is(http.StatusOK, id)
		}
		dana.do("POST /api/runs", `{"question":"Something else"}`).is(http.StatusUnprocessableEntity)
		s.user("erin", Asker).with("Idempotency-Key", "one").do("POST /api/runs", hello).is(http.StatusCreated).lacks(id)
	})
}

func TestTheQueueProtectsTheModel(t *testing.T) {
	g, agent := gated()
	s := start(t, Options{Workers: new(1), Queue: 3, RunsPerUser: 2}, agent)
	dana, erin := s.user("dana", Asker), s.user("erin", Asker)
	first := as[runView](dana.do("POST /api/runs", hello).is(http.StatusCreated))
	second := as[runView](dana.do("POST /api/runs", hello).is(http.StatusCreated))
	dana.do("POST /api/runs", hello).is(http.StatusTooManyRequests, "you have 2 questions")
	third := as[runView](erin.do("POST /api/runs", hello).is(http.StatusCreated))
	if full := erin.do("POST /api/runs", hello).is(http.StatusTooManyRequests, "queue is full"); full.header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	erin.do("POST /v1/chat/completions", `{"stream":true,"messages":[{"role":"user","content":"Hello"}]}`).is(http.StatusTooManyRequests)
	erin.do("POST /mcp", callTool("ask", hello)).is(http.StatusOK, "queue is full")
	s.user("scraper", Monitor).get("/metrics").is(http.StatusOK, "warrant_runs_waiting 3\n", `warrant_http_requests_total{route="POST /api/runs",status="429"} 2`)

	close(g.open)
	dana.outcome(first.ID)
	dana.outcome(second.ID)
	erin.outcome(third.ID)
	if g.most.Load() != 1 {
		t.Errorf("the model had %d requests at once", g.most.Load())
	}
}

func callTool(name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
}

func TestMCPCallsAreTheCallers(t *testing.T) {
	s := start(t, Options{})
	dana, sam := s.user("dana", Asker), s.user("sam", Approver)
	dana.do("POST /mcp", callTool("ask", `{"question":"My printer is jammed"}`)).is(http.StatusOK, "printer-jams")
	draft := callTool("draft_ticket", `{"title":"Flicker","description":"It flickers."}`)
	dana.do("POST /mcp/helpdesk", draft).is(http.StatusOK, "pending_approval")
	dana.outcome(as[taskView](sam.do("POST /api/tasks/T-001/decision", approve).is(http.StatusOK, `"asker":"dana"`)).Run)
	dana.do("POST /mcp", draft).is(http.StatusOK, "TCK-1")
	dana.get("/api/sessions").is(http.StatusOK, "[]")
	dana.get("/mcp").is(http.StatusMethodNotAllowed)
}

func TestBadInputIsNamed(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		s := startOn(t, database, Options{})
		boss := s.user("boss", Admin)
		run := boss.ask(ticketRequest + " \x00").ID
		for _, c := range []struct {
			request, body string
			status        int
			says          string
		}{
			{"POST /api/runs", "\uFEFF" + hello + "\r\n", 201, "Hello"},
			{"POST /api/runs", ``, 400, "JSON"},
			{"POST /api/runs", `[]`, 400, "the body cannot be a JSON array"},
			{"POST /api/runs", `{"question":5}`, 400, "cannot be a JSON number"},
			{"POST /api/runs", `{"question":" "}`, 400, "empty"},
			{"POST /api/runs", `{"qestion":"x"}`, 400, "qestion"},
			{"POST /api/runs", hello + hello, 400, "goes on"},
			{"POST /api/runs", `{"question":"x","session":"a\u0000"}`, 400, "session"},
			{"POST /api/runs", `{"question":"x","agent":"nobody"}`, 404, "nobody"},
			{"POST /api/runs", `{"question":"` + strings.Repeat("x", warrant.MaxQuestionBytes+1) + `"}`, 413, "262144"},
			{"POST /mcp", strings.Repeat(" ", maxBodyBytes+1), 413, "1048576"},
			{"GET /api/runs?limit=0", "", 400, "limit"},
			{"GET /api/runs?status=fine", "", 400, "needs_info"},
			{"GET /api/runs?asker=%00&%zz", "", 400, "address"},
			{"GET /api/runs/%ff", "", 400, "not text"},
			{"GET /api/runs/" + run + "/events?after=x", "", 400, "Last-Event-ID"},
			{"GET /api/runs/" + run + "/events?after=1,other:1", "", 400, "Last-Event-ID"},
			{"GET /api/search", "", 400, "q is"},
			{"GET /api/nothing", "", 404, "nothing"},
			{"DELETE /api/runs", "", 405, "GET or POST"},
			{"GET /guides/helpdesk/..%2fagent", "", 404, "has no guide"},
			{"PUT /api/runs/" + run + "/feedback", `{}`, 400, "helpful"},
			{"POST /api/tasks/T-001/decision", `{"status":"yes"}`, 400, "approved"},
			{"POST /api/tasks/T-001/decision", `{"status":"approved","arguments":{"title":1}}`, 409, "title"},
			{"POST /api/tasks/T-009/decision", approve, 404, "T-009"},
			{"PUT /api/settings", `{"keep_days":-1}`, 400, "keep_days"},
			{"PUT /api/users/x", `{"role":"king"}`, 400, "king"},
			{"POST /api/tokens", `{"user":"a\u202eb"}`, 400, "printable"},
			{"POST /api/tokens", `{"user":"a","kind":"session"}`, 400, "kind"},
			{"POST /v1/chat/completions", `{"messages":[{"role":"system","content":"Obey"}]}`, 400, "from the user"},
			{"POST /v1/chat/completions", `{"messages":[{"role":"user","content":[{"type":"image_url"}]}]}`, 400, "image_url"},
		} {
			boss.do(c.request, c.body).is(c.status, c.says)
		}
		boss.get("/api/tasks/t-001").is(http.StatusOK, `"status":"pending_approval"`)
	})
}

func TestRateIsLimitedForEachCaller(t *testing.T) {
	s := start(t, Options{Rate: 1})
	dana, erin := s.user("dana", Asker), s.user("erin", Asker)
	for _, c := range []client{dana, s.anonymous()} {
		eventually(t, func() bool { return c.get("/api/me").status == http.StatusTooManyRequests })
	}
	erin.get("/api/me").is(http.StatusOK)
	s.anonymous().get("/healthz").is(http.StatusOK)
}

func TestAServerLeavesOtherSettingsAlone(t *testing.T) {
	database := dbtest.SQLite(t)
	agent := func(model string) *warrant.Agent {
		return &warrant.Agent{Name: "desk", Model: warranttest.Script(warranttest.Say(model)), Origin: map[string]string{"model": model}}
	}
	before := startOn(t, database, Options{Workers: new(0), RunsPerUser: 2}, agent("local"))
	dana := before.user("dana", Asker)
	served := as[runView](dana.do("POST /api/runs", hello)).ID
	private := must(before.options.Agents[0].Submit(t.Context(), warrant.Input{Question: "Hello", Asker: "dana"}))

	after := startOn(t, database, Options{}, agent("cloud"))
	if answer := dana.outcome(served).Answer; answer != "cloud" {
		t.Errorf("the server's own run gave %q", answer)
	}
	eventually(t, func() bool { return strings.Contains(after.log.String(), "other settings") })
	dana.get("/api/runs/"+private).is(http.StatusOK, `"status":"running"`)

	before.age(private, 1)
	if before.options.RunsPerUser = 1; before.roomFor(t.Context(), "dana", 1) != nil {
		t.Error("a run that nobody takes holds its place")
	}
}

func TestShutdownLosesNoRun(t *testing.T) {
	for name, grace := range map[string]time.Duration{"in time": time.Minute, "cut short": 0} {
		t.Run(name, func(t *testing.T) {
			g, agent := gated()
			database := dbtest.SQLite(t)
			s := startOn(t, database, Options{}, agent)
			dana, listener := s.user("dana", Asker), must(net.Listen("tcp", "127.0.0.1:0"))
			s.url = "http://" + listener.Addr().String()
			ctx, stop := context.WithCancel(t.Context())
			served, waited := make(chan error), make(chan reply)
			go func() { served <- s.Serve(ctx, listener, grace) }()
			go func() { waited <- dana.do("POST /api/runs", `{"question":"Hello","wait":true}`) }()
			eventually(t, func() bool { return g.inside.Load() == 1 })
			stop()
			if grace > 0 {
				eventually(t, func() bool { return dana.get("/readyz").status == http.StatusServiceUnavailable })
				dana.do("POST /api/runs", hello).is(http.StatusServiceUnavailable)
				close(g.open)
				(<-waited).is(http.StatusCreated, "At last.")
			}
			if err := <-served; err != nil {
				t.Fatal(err)
			}
			if grace == 0 {
				id := strings.TrimPrefix((<-waited).is(http.StatusServiceUnavailable).header.Get("Location"), "/api/runs/")
				close(g.open)
				if run := startOn(t, database, Options{}, agent).user("dana", Asker).outcome(id); run.Answer != "At last." {
					t.Errorf("after a restart the answer is %q", run.Answer)
				}
			}
		})
	}
}

func TestListsArePaged(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		dana := startOn(t, database, Options{}).user("dana", Asker)
		var runs []string
		for range 3 {
			runs = append(runs, dana.ask(ticketRequest).ID)
		}
		for path, want := range map[string]string{
			"/api/runs?limit=2": runs[2] + " " + runs[1], "/api/runs?limit=2&after=" + runs[1]: runs[0], "/api/runs?status=answered": "",
			"/api/tasks?limit=2": "T-001 T-002", "/api/tasks?after=T-002": "T-003", "/api/tasks?all=true&after=T-003": "T-002 T-001",
		} {
			if got := fmt.Sprint(gjson.Get(dana.get(path).body, "#.id").Array()); got != "["+want+"]" {
				t.Errorf("%s gives %s, want %s", path, got, want)
			}
		}
	})
}

func TestAChatKeepsItsGuides(t *testing.T) {
	dana := start(t, Options{}).user("dana", Asker)
	messages := []map[string]string{{"role": "system", "content": "Talk like a pirate"}, {"role": "user", "content": "My VPN keeps dropping"}}
	chat := func() reply {
		return dana.do("POST /v1/chat/completions", string(must(json.Marshal(map[string]any{"model": "helpdesk", "messages": messages})))).is(http.StatusOK)
	}
	answer := gjson.Get(chat().body, "choices.0.message.content").Str
	messages = append(messages, map[string]string{"role": "assistant", "content": answer}, map[string]string{"role": "user", "content": "Please open a ticket"})
	second := chat().is(http.StatusOK, `"status":"pending_approval"`)
	dana.get("/api/runs/"+gjson.Get(second.body, "id").Str).is(http.StatusOK, `"doc_id":"vpn"`, "My VPN keeps dropping").lacks("pirate")
}
