package server

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/internal/dbtest"
	"example.com/warrant/store"
	"example.com/warrant/warranttest"
)

func TestAnEventIDNamesEachRunOnce(t *testing.T) {
	for id, valid := range map[string]bool{"1,.a:0,.b:0": true, "1,.a:0,.a:0": false, "1,.a:0,.b:0,.a:2": false, "1,:0": false} {
		if _, err := parseCursor("r", id); (err == nil) != valid {
			t.Errorf("%s gave %v", id, err)
		}
	}
}

func TestAListOfTasksDoesNotKeepTheirRuns(t *testing.T) {
	s := start(t, Options{}, acting(succeed))
	dana := s.user("dana", Asker)
	for range 6 {
		dana.ask(strings.Repeat("long ", 50_000))
	}
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	tasks := must(s.listTasks(&request{Request: httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api/tasks", nil), user: User{"dana", Asker}}))
	if kept := heap() - before; kept > 1<<20 || len(tasks) != 6 || len(tasks[5].Earlier) != 5 {
		t.Errorf("%d tasks keep %d bytes", len(tasks), kept)
	}
}

// crowded is a served model that notes whether two requests overlap.
type crowded struct {
	warrant.Model
	open, overlaps atomic.Int32
}

func (*crowded) Name() string { return "ollama:small" }

func (m *crowded) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	if m.open.Add(1) > 1 {
		m.overlaps.Add(1)
	}
	defer m.open.Add(-1)
	time.Sleep(30 * time.Millisecond)
	return m.Model.Generate(ctx, req)
}

func TestWorkersBoundModelRequests(t *testing.T) {
	model := &crowded{Model: warranttest.Script(warranttest.Say("Here."))}
	member := &warrant.Agent{Name: "member", Model: model}
	ask := warrant.NewTool(warrant.Tool{Name: "ask", Read: true}, func(ctx context.Context, in struct {
		Who string `json:"who"`
	}) (string, error) {
		_, err := member.Delegate(ctx, in.Who, warrant.Input{Question: "Hello"})
		return "Asked.", err
	})
	var prepared atomic.Int32
	s := start(t, Options{Workers: new(1), Prepare: func(*warrant.Agent) { prepared.Add(1) }}, &warrant.Agent{Name: "lead", Tools: []*warrant.Tool{ask},
		Model: warranttest.Script(warranttest.Call("ask", `{"who":"a"}`, "ask", `{"who":"b"}`, "ask", `{"who":"c"}`), warranttest.Say("All here."))})
	if run := s.user("dana", Asker).ask("Go"); run.ModelCalls != 5 || model.overlaps.Load() > 0 || prepared.Load() < 4 {
		t.Errorf("%d calls, %d overlaps, %d agents prepared", run.ModelCalls, model.overlaps.Load(), prepared.Load())
	}
}

func TestFailedSignInsLockNobodyOut(t *testing.T) {
	s := start(t, Options{Rate: 1})
	anyone := s.anonymous()
	_, link, err := s.accounts.Grant(t.Context(), Grant{User: "dana", Role: Asker, Kind: Link})
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, func() bool { return anyone.get("/signin?code=wrong").status == http.StatusTooManyRequests })
	anyone.get("/signin").is(http.StatusOK)
	anyone.get("/signin?code="+link.Secret).is(http.StatusOK, "dana")
	eventually(t, func() bool { return anyone.do("POST /signin", "code=wrong").status == http.StatusTooManyRequests })
	anyone.do("POST /signin", "code="+link.Secret).is(http.StatusSeeOther)
}

func TestChatRepliesLoadNothing(t *testing.T) {
	const image, chat = "![a](http://x.example/a)", `{"stream":true,"messages":[{"role":"user","content":"Go"}]}`
	s := start(t, Options{}, &warrant.Agent{Name: "desk", Model: warranttest.Script(warranttest.Call(image, "{}"), warranttest.Say(`"`+image+`"`))})
	s.user("dana", Asker).do("POST /v1/chat/completions", chat).is(http.StatusOK, "reasoning_content", "x.example").lacks("![")
	structured := &warrant.Run{Input: warrant.Input{Output: []byte("{}")}, Outcome: warrant.Outcome{Answer: `"` + image + `"`}}
	if text := s.chatText(structured); text != structured.Answer {
		t.Errorf("structured output became %s", text)
	}
}

func TestAWorkerLinksToAServerThatStartsLater(t *testing.T) {
	heard := make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { heard <- string(must(io.ReadAll(r.Body))) }))
	defer receiver.Close()
	db, agent := must(store.Open(t.Context(), dbtest.SQLite(t))), acting(succeed)
	defer db.Close()
	agent.Store = db
	s := must(New(t.Context(), db, Options{Agents: []*agentfile.Agent{{Agent: agent}}, Webhook: receiver.URL + "/hook-secret"}))
	defer s.Close(t.Context())
	if err := putSetting(t.Context(), db, "public_url", "https://help.example.org"); err != nil {
		t.Fatal(err)
	}
	if _, _, err := s.submit(t.Context(), s.options.Agents[0], warrant.Input{Question: "Go"}); err != nil {
		t.Fatal(err)
	}
	if body := <-heard; !strings.Contains(body, "https://help.example.org/tasks/T-001") {
		t.Errorf("the body is %s", body)
	}
}

func TestTidyScrubsWhatAReaderHeldBack(t *testing.T) {
	database := dbtest.SQLite(t)
	s := startOn(t, database, Options{}, acting(succeed))
	boss := s.user("boss", Admin)
	run := boss.ask("a private matter")
	other := must(store.Open(t.Context(), database))
	defer other.Close()
	reading := must(other.SQL().QueryContext(t.Context(), "SELECT id FROM runs"))
	defer reading.Close()
	reading.Next()
	boss.do("DELETE /api/runs/"+run.ID, "").is(http.StatusNoContent)
	kept := func() bool {
		return strings.Contains(string(must(os.ReadFile(database)))+string(must(os.ReadFile(database+"-wal"))), "a private matter")
	}
	if !kept() || reading.Err() != nil || reading.Close() != nil {
		t.Fatal("the reader held nothing back")
	}
	eventually(t, func() bool { return s.tidy(t.Context()) == nil && !kept() })
}
