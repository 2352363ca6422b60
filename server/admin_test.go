package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/eval"
	"example.com/warrant/internal/dbtest"
	"example.com/warrant/internal/sqlrows"
	"example.com/warrant/store"
	"example.com/warrant/warranttest"
)

func TestErasingLeavesNoTrace(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		s := startOn(t, database, Options{})
		boss, dana, erin := s.user("boss", Admin), s.user("dana@example.org", Asker), s.user("erin", Asker)
		ticket := func(c client, about string) string {
			run := c.ask("Please open a ticket: " + about)
			boss.do("POST /api/tasks/"+run.Tasks[0].ID+"/decision", approve).is(http.StatusOK)
			c.outcome(run.ID)
			c.do("PUT /api/runs/"+run.ID+"/feedback", `{"helpful":false}`).is(http.StatusNoContent)
			return run.ID
		}
		ticket(dana, "my zeppelin leaks")
		dana.ask("Where do I moor a zeppelin?")
		regretted := as[runView](erin.do("POST /api/runs", `{"question":"Please open a ticket: my quokka bites","wait":true}`))
		boss.do("POST /api/tasks/"+regretted.Tasks[0].ID+"/decision", approve).is(http.StatusOK)
		erin.outcome(regretted.ID)
		kept := ticket(erin, "my monitor flickers")
		eventually(t, func() bool { return strings.Contains(boss.get("/overview").body, "moor a zeppelin") })

		boss.do("DELETE /api/runs/"+regretted.ID, "").is(http.StatusNoContent)
		boss.do("DELETE /api/users/dana@example.org", "").is(http.StatusNoContent)
		boss.do("DELETE /api/users/dana@example.org", "").is(http.StatusNotFound)
		dana.get("/api/me").is(http.StatusUnauthorized)
		erin.get("/api/runs/"+kept).is(http.StatusOK, "TCK-3")
		for _, path := range []string{"/overview", "/runs", "/approvals?all=true", "/admin"} {
			boss.get(path).is(http.StatusOK).lacks("zeppelin", "quokka", "dana")
		}
		for _, table := range []string{"tickets", "feedback", "runs", "tasks"} {
			if n := must(row(t.Context(), s.db, sqlrows.Column[int], "SELECT COUNT(*) FROM "+table)); n != 1 {
				t.Errorf("%s has %d rows", table, n)
			}
		}
		for _, text := range []string{"zeppelin", "quokka", "dana@"} {
			if !strings.Contains(database, "://") && filesHave(database, text) {
				t.Errorf("the files still have %q", text)
			}
		}
		if strings.Contains(s.log.String(), "zeppelin") {
			t.Error("the log has a question")
		}
	})
}

func (s *testSite) age(run string, days int) {
	then := time.Now().AddDate(0, 0, -days).UnixMicro()
	must(exec(s.t.Context(), s.db, "UPDATE runs SET created = $2, updated = $2 WHERE id = $1", run, then))
}

func TestRunsAreKeptAsLongAsSet(t *testing.T) {
	s := start(t, Options{})
	boss := s.user("boss", Admin)
	old, waiting, recent := boss.ask("printer jam").ID, boss.ask(ticketRequest).ID, boss.ask("printer jam").ID
	s.age(old, 31)
	s.age(waiting, 31)
	s.age(recent, 29)
	boss.do("PUT /api/settings", `{"keep_days":30}`).is(http.StatusOK)
	boss.get("/api/runs").is(http.StatusOK, waiting, recent).lacks(old)
	s.age(recent, 31)
	if err := s.tidy(t.Context()); err != nil {
		t.Fatal(err)
	}
	boss.get("/api/runs").is(http.StatusOK, waiting).lacks(recent)
}

func TestOverviewCounts(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		s := startOn(t, database, Options{})
		boss := s.user("boss", Admin)
		ask := func(question string) runView {
			return as[runView](boss.do("POST /api/runs", fmt.Sprintf(`{"question":%q,"wait":true}`, question)))
		}
		s.age(ask("My printer is jammed").ID, 2)
		s.age(ask("My printer is jammed").ID, 40)
		liked := ask("My printer is jammed").ID
		boss.do("PUT /api/runs/"+liked+"/feedback", `{"helpful":false}`)
		boss.do("PUT /api/runs/"+liked+"/feedback", `{"helpful":true}`)
		ask("How do I book a parking space?")
		ask("Is there a parking space for visitors?")
		ask(ticketRequest)
		decided := ask(ticketRequest)
		boss.do("POST /api/tasks/T-002/decision", `{"status":"rejected"}`).is(http.StatusOK)
		boss.outcome(decided.ID)

		s.overviews.forget()
		o := as[overview](boss.get("/api/overview"))
		if o.Total != (tally{Answered: 2, Unanswered: 2, Escalated: 2}) || o.Days[overviewDays-3].Answered != 1 || o.Helpful != 1 || o.NotHelpful != 0 {
			t.Errorf("the overview is %+v", o)
		}
		if len(o.Gaps) != 1 || o.Gaps[0].Topic != "parking space" || o.Gaps[0].Count != 2 {
			t.Errorf("the gaps are %+v", o.Gaps)
		}
		if c := as[eval.Case](boss.get("/api/runs/" + liked + "/case")); c.ID != liked {
			t.Errorf("the case is %+v", c)
		}
	})
}

func TestTheWebhookHearsOfEachTaskOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		var down atomic.Bool
		heard := make(chan string, 10)
		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body := must(io.ReadAll(r.Body)); down.Load() {
				http.Error(w, "no such hook: "+r.URL.Path, http.StatusBadGateway)
			} else {
				heard <- string(body)
			}
		}))
		defer receiver.Close()
		agent := &warrant.Agent{Name: "desk", Model: warranttest.Script(warranttest.Call("act", `{"text":"<!channel> private"}`)), Tools: []*warrant.Tool{
			write(warrant.Tool{Name: "act"}, func(json.RawMessage) (string, error) { return "", &warrant.NotDone{Err: errors.New("no")} }),
		}}
		options := Options{Webhook: receiver.URL + "/services/hook-secret", PublicURL: "https://help.example.org"}
		s, other := startOn(t, database, options, agent), startOn(t, database, options, agent)
		dana, sam := s.user("Dana <dana@example.org>", Asker), s.user("sam", Approver)

		dana.ask("private")
		body := <-heard
		if want := "T-001 needs approval: act, asked by Dana &lt;dana@example.org&gt;. https://help.example.org/tasks/T-001"; gjson.Get(body, "text").Str != want ||
			gjson.Get(body, "status").Str != "pending_approval" || strings.Contains(body, "private") {
			t.Errorf("the body is %s", body)
		}
		sam.do("POST /api/tasks/T-001/decision", approve).is(http.StatusOK)
		if body := <-heard; !strings.Contains(body, "T-001 failed") {
			t.Errorf("the body is %s", body)
		}

		down.Store(true)
		dana.ask("private")
		logs := func() string { return s.log.String() + other.log.String() }
		eventually(t, func() bool { return strings.Contains(logs(), "cannot tell the webhook") })
		down.Store(false)
		must(exec(t.Context(), s.db, "UPDATE notices SET due = 1 WHERE due > 0")) // a minute passes
		if err := errors.Join(other.announce(t.Context()), s.announce(t.Context())); err != nil {
			t.Fatal(err)
		}
		if body := <-heard; !strings.Contains(body, "T-002") || len(heard) > 0 || strings.Contains(logs(), "hook-secret") {
			t.Errorf("the body is %s, %d more came, and the log is %s", body, len(heard), logs())
		}
	})
}

func TestWrongOptionsAreNamed(t *testing.T) {
	db := must(store.Open(t.Context(), dbtest.SQLite(t)))
	defer db.Close()
	desk := []*agentfile.Agent{{Agent: &warrant.Agent{Name: "desk", Store: db}}}
	const home = "http://localhost"
	for says, options := range map[string]Options{
		"no agent":   {PublicURL: home},
		"two agents": {PublicURL: home, Agents: slices.Repeat(desk, 2)},
		"Store":      {PublicURL: home, Agents: []*agentfile.Agent{{Agent: &warrant.Agent{Name: "desk"}}}},
		"no path":    {PublicURL: home + "/desk", Agents: desk},
		"a scheme":   {PublicURL: "help.example.org", Agents: desk},
		"negative":   {PublicURL: home, Agents: desk, Queue: -1},
		"webhook":    {PublicURL: home, Agents: desk, Webhook: "ftp://localhost/x"},
		"domains":    {PublicURL: home, Agents: desk, OIDC: OIDC{Issuer: home, ClientID: "x"}},
	} {
		if _, err := New(t.Context(), db, options); !errors.Is(err, warrant.ErrInvalid) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want it to say %q", err, says)
		}
	}
}
