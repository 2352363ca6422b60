package server

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/internal/dbtest"
	"example.com/warrant/store"
	"example.com/warrant/warranttest"
)

// The run, its task and its session are the owner's. Each caller has a site of their own.
func TestEveryRouteAgainstEveryRole(t *testing.T) {
	const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	callers := []User{{}, {"scraper", Monitor}, {"other", Asker}, {"owner", Asker}, {"sam", Approver}, {"boss", Admin}}
	cases := []struct {
		pattern, query, body string
		want                 [6]int // nobody, monitor, another asker, the owner, approver, admin
	}{
		{"GET /healthz", "", "", [6]int{200, 200, 200, 200, 200, 200}},
		{"GET /readyz", "", "", [6]int{200, 200, 200, 200, 200, 200}},
		{"GET /metrics", "", "", [6]int{401, 200, 403, 403, 403, 200}},
		{"GET /signin", "", "", [6]int{200, 200, 200, 200, 200, 200}},
		{"POST /signin", "", "code=wrong", [6]int{401, 401, 401, 401, 401, 401}},
		{"GET /signin/oidc", "", "", [6]int{404, 404, 404, 404, 404, 404}},
		{"GET /signin/callback", "", "", [6]int{404, 404, 404, 404, 404, 404}},
		{"POST /signout", "", "", [6]int{401, 303, 303, 303, 303, 303}},
		{"GET /{$}", "?session=chat", "", [6]int{303, 403, 200, 200, 200, 200}},
		{"GET /turns/{run}", "", "", [6]int{303, 403, 404, 200, 200, 200}},
		{"GET /guides/{agent}/{id...}", "", "", [6]int{303, 403, 200, 200, 200, 200}},
		{"GET /approvals", "", "", [6]int{303, 403, 403, 403, 200, 200}},
		{"GET /tasks/{task}", "", "", [6]int{303, 403, 404, 200, 200, 200}},
		{"GET /runs", "?asker=owner", "", [6]int{303, 403, 200, 200, 200, 200}},
		{"GET /runs/{run}", "", "", [6]int{303, 403, 404, 200, 200, 200}},
		{"GET /overview", "", "", [6]int{303, 403, 403, 403, 200, 200}},
		{"GET /admin", "", "", [6]int{303, 403, 403, 403, 403, 200}},
		{"GET /api/openapi.json", "", "", [6]int{401, 200, 200, 200, 200, 200}},
		{"GET /api/me", "", "", [6]int{401, 200, 200, 200, 200, 200}},
		{"GET /api/agents", "", "", [6]int{401, 403, 200, 200, 200, 200}},
		{"GET /api/search", "?q=vpn", "", [6]int{401, 403, 200, 200, 200, 200}},
		{"GET /api/runs", "?asker=owner", "", [6]int{401, 403, 200, 200, 200, 200}},
		{"GET /api/runs/{run}", "", "", [6]int{401, 403, 404, 200, 200, 200}},
		{"GET /api/runs/{run}/events", "", "", [6]int{401, 403, 404, 200, 200, 200}},
		{"PUT /api/runs/{run}/feedback", "", `{"helpful":true}`, [6]int{401, 403, 404, 204, 403, 403}},
		{"GET /api/runs/{run}/case", "", "", [6]int{401, 403, 403, 403, 200, 200}},
		{"GET /api/sessions", "", "", [6]int{401, 403, 200, 200, 200, 200}},
		{"GET /api/sessions/{session}", "", "", [6]int{401, 403, 404, 200, 404, 404}},
		{"POST /api/runs", "", `{"question":"Open a ticket about that","session":"chat","wait":true}`, [6]int{401, 403, 201, 201, 201, 201}},
		{"GET /api/tasks", "?asker=owner&all=true", "", [6]int{401, 403, 200, 200, 200, 200}},
		{"GET /api/tasks/{task}", "", "", [6]int{401, 403, 404, 200, 200, 200}},
		{"POST /api/tasks/{task}/decision", "", approve, [6]int{401, 403, 404, 403, 200, 200}},
		{"GET /api/overview", "", "", [6]int{401, 403, 403, 403, 200, 200}},
		{"GET /v1/models", "", "", [6]int{401, 403, 200, 200, 200, 200}},
		{"GET /v1/models/{agent}", "", "", [6]int{401, 403, 200, 200, 200, 200}},
		{"POST /v1/chat/completions", "", `{"model":"helpdesk","messages":[{"role":"user","content":"vpn"}]}`, [6]int{401, 403, 200, 200, 200, 200}},
		{"POST /mcp", "", listTools, [6]int{401, 403, 200, 200, 200, 200}},
		{"POST /mcp/{agent}", "", listTools, [6]int{401, 403, 200, 200, 200, 200}},
		{"GET /api/users", "", "", [6]int{401, 403, 403, 403, 403, 200}},
		{"PUT /api/users/{user}", "", `{"role":"admin"}`, [6]int{401, 403, 403, 403, 403, 200}},
		{"GET /api/tokens", "", "", [6]int{401, 403, 403, 403, 403, 200}},
		{"POST /api/tokens", "", `{"user":"new","kind":"link"}`, [6]int{401, 403, 403, 403, 403, 201}},
		{"DELETE /api/tokens/{token}", "", "", [6]int{401, 403, 403, 403, 403, 204}},
		{"GET /api/settings", "", "", [6]int{401, 403, 403, 403, 403, 200}},
		{"PUT /api/settings", "", `{"keep_days":30}`, [6]int{401, 403, 403, 403, 403, 200}},
		{"DELETE /api/runs/{run}", "", "", [6]int{401, 403, 403, 403, 403, 204}},
		{"DELETE /api/users/{user}", "", "", [6]int{401, 403, 403, 403, 403, 204}},
	}
	covered := map[string]bool{}
	for _, c := range cases {
		covered[c.pattern] = true
	}
	for _, route := range new(Server).routes() {
		if !covered[route.pattern] {
			t.Errorf("%s has no case", route.pattern)
		}
	}
	for i, who := range callers {
		t.Run(who.Name, func(t *testing.T) {
			dbtest.Each(t, func(t *testing.T, database string) {
				s := startOn(t, database, Options{})
				s.user("someone", Approver)
				owner, caller := s.user("owner", Asker), s.anonymous()
				if who.Name != "" {
					caller = s.user(who.Name, who.Role)
				}
				fill := strings.NewReplacer("{$}", "", "{run}", owner.ask(ticketRequest).ID, "{task}", "T-001", "{agent}", "helpdesk",
					"{id...}", "vpn", "{session}", "chat", "{user}", "owner", "{token}", owner.token.ID)
				for _, c := range cases {
					r := caller.do(fill.Replace(c.pattern)+c.query, c.body).is(c.want[i])
					if !who.isStaff() && who.Name != "owner" {
						r.lacks("flickers")
					}
				}
			})
		})
	}
}

func TestWhoMayDecideTheirOwnRequest(t *testing.T) {
	agent := func(name string, askerApproves bool) *warrant.Agent {
		return &warrant.Agent{Name: name, Model: warranttest.Script(warranttest.Call("act", "{}")),
			Tools: []*warrant.Tool{write(warrant.Tool{Name: "act", Final: true, AskerApproves: askerApproves}, succeed)}}
	}
	s := start(t, Options{}, agent("strict", false), agent("own", true))
	decide := func(c client, agent string) reply {
		run := as[runView](c.do("POST /api/runs", `{"question":"Do it","wait":true,"agent":"`+agent+`"}`))
		return c.do("POST /api/tasks/"+run.Tasks[0].ID+"/decision", approve)
	}
	boss := s.user("boss", Admin)
	s.user("scraper", Monitor)
	decide(boss, "strict").is(http.StatusOK) // the only person
	dana := s.user("dana", Asker)
	decide(boss, "strict").is(http.StatusForbidden, "another person")
	decide(dana, "strict").is(http.StatusForbidden)
	decide(dana, "own").is(http.StatusOK)

	run := as[runView](boss.do("POST /api/runs", `{"question":"Do it","wait":true,"agent":"own"}`))
	dana.do("POST /api/tasks/"+run.Tasks[0].ID+"/decision", approve).is(http.StatusNotFound)
}

func TestAMembersGuidesAndApproverAreItsOwn(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"agent.md":              {Data: []byte("---\nname: front\ndocs: guides\nhandoffs: [keys]\n---\nHand over.")},
		"guides/badges.md":      {Data: []byte("# Badges\n\nThe front desk knows nothing.")},
		"keys/agent.md":         {Data: []byte("---\nname: keys\ndocs: guides\ntools: [{name: draft_ticket, approver: asker}]\n---\nHelp.")},
		"keys/guides/badges.md": {Data: []byte("# Badges\n\nTo get a new badge, go to the porter with your passport.")},
	}); err != nil {
		t.Fatal(err)
	}
	db := must(store.Open(t.Context(), dbtest.SQLite(t)))
	t.Cleanup(func() { db.Close() })
	front := load(t, db, dir)
	front.Model = warranttest.Script(warranttest.Call(front.Tools[len(front.Tools)-1].Name, "{}"))
	s := serve(t, db, Options{Agents: []*agentfile.Agent{front}})
	dana := s.user("dana", Asker)
	s.user("sam", Approver)
	run := dana.ask("How do I get a new badge?")
	dana.get("/guides/front/badges?source=1&run="+run.ID).is(http.StatusOK, "<mark", "porter")
	dana.get("/guides/front/badges").is(http.StatusOK, "knows nothing")
	dana.do("POST /api/tasks/"+dana.ask(ticketRequest).Tasks[0].ID+"/decision", approve).is(http.StatusOK)
}

func (c client) signIn(code string) client {
	c.site.t.Helper()
	return c.withCookies(c.do("POST /signin", "code="+code).is(http.StatusSeeOther))
}

func (c client) withCookies(r reply) client {
	var pairs []string
	for _, line := range r.header.Values("Set-Cookie") {
		pair, _, _ := strings.Cut(line, ";")
		pairs = append(pairs, pair)
	}
	return c.with("Cookie", strings.Join(pairs, "; "))
}

func TestFirstLinkWorksOnce(t *testing.T) {
	s := start(t, Options{})
	missed, link := must(s.accounts.FirstLink(t.Context(), "boss")), must(s.accounts.FirstLink(t.Context(), "another"))
	if missed.User != "boss" || link.User != "boss" {
		t.Fatalf("the links are for %q and %q", missed.User, link.User)
	}
	nobody := s.anonymous()
	nobody.get(link.SignInURL("")).is(http.StatusOK, "Continue as boss") // as a chat program's preview would
	nobody.with("Authorization", "Bearer "+link.Secret).get("/api/me").is(http.StatusUnauthorized)
	browser := nobody.signIn(link.Secret)
	browser.get("/api/me").is(http.StatusOK, `"role":"admin"`)
	nobody.do("POST /signin", "code="+link.Secret).is(http.StatusUnauthorized, "not valid")
	if again := must(s.accounts.FirstLink(t.Context(), "boss")); again.Secret != "" {
		t.Error("a later start gives a link too")
	}
	browser.do("POST /signout", "").is(http.StatusSeeOther)
	browser.get("/api/me").is(http.StatusUnauthorized)
	if strings.Contains(s.log.String(), link.Secret) {
		t.Error("the log has the link")
	}
}

// filesHave reports whether any file of a SQLite database holds the text.
func filesHave(database, text string) bool {
	for _, file := range must(os.ReadDir(filepath.Dir(database))) {
		// Closing the database's own file here would drop this process's locks, which no other process needs.
		if strings.Contains(string(must(os.ReadFile(filepath.Join(filepath.Dir(database), file.Name())))), text) {
			return true
		}
	}
	return false
}

func TestTokensAreHashedAndEnd(t *testing.T) {
	database := dbtest.SQLite(t)
	s := startOn(t, database, Options{})
	boss, dana := s.user("boss", Admin), s.user("dana", Asker)
	browser := s.anonymous().signIn(dana.token.Secret)
	browser.get("/api/me").is(http.StatusOK, "dana")
	boss.get("/api/tokens").is(http.StatusOK, dana.token.ID).lacks("wrt_")
	if filesHave(database, "wrt_") {
		t.Error("the database has a secret")
	}
	boss.do("PUT /api/users/dana", `{"role":"approver"}`).is(http.StatusOK)
	browser.get("/approvals").is(http.StatusOK)
	boss.do("POST /api/tokens", `{"user":"dana","role":"admin"}`).is(http.StatusConflict, "has the role approver")
	boss.do("PUT /api/users/boss", `{"role":"asker"}`).is(http.StatusConflict)
	boss.do("DELETE /api/users/boss", "").is(http.StatusConflict)

	boss.do("DELETE /api/tokens/"+dana.token.ID, "").is(http.StatusNoContent)
	dana.get("/api/me").is(http.StatusUnauthorized)
	browser.get("/api/me").is(http.StatusUnauthorized)

	old := must(s.accounts.issue(t.Context(), Token{User: "dana", Kind: APIToken, Expires: time.Now().Add(-time.Second)}))
	s.anonymous().with("Authorization", "Bearer "+old.Secret).get("/api/me").is(http.StatusUnauthorized)
	s.anonymous().do("POST /signin", "code="+old.Secret).is(http.StatusUnauthorized)
}

func TestOtherHostsAndSitesAreRefused(t *testing.T) {
	s := start(t, Options{PublicURL: "https://Help.example.org:443/"})
	dana := s.user("dana", Asker)
	for host, want := range map[string]int{
		"help.example.org": 200, "HELP.example.org:443": 200, "localhost:1": 200, "[::1]:8470": 200,
		"other.example.org": 403, "help.example.org.other.example": 403, "127.0.0.1.other.example": 403, "192.0.2.1": 403,
	} {
		dana.with("Host", host).get("/api/me").is(want)
		dana.with("Host", host).get("/healthz").is(want)
	}
	const question = `{"question":"vpn"}`
	dana.with("Origin", "https://help.example.org").do("POST /api/runs", question).is(http.StatusCreated) // a proxy changed the Host
	for _, foreign := range []client{dana.with("Origin", "https://other.example"), dana.with("Origin", "null"),
		dana.with("Sec-Fetch-Site", "cross-site"), dana.with("Sec-Fetch-Site", "same-site")} {
		foreign.do("POST /api/runs", question).is(http.StatusForbidden)
		foreign.do("POST /signin", "code="+dana.token.Secret).is(http.StatusForbidden)
		foreign.get("/api/runs").is(http.StatusForbidden)
		foreign.with("Sec-Fetch-Dest", "iframe").get("/runs").is(http.StatusForbidden)
		foreign.with("Sec-Fetch-Dest", "document").get("/runs").is(http.StatusOK)
	}
	cookie := s.anonymous().do("POST /signin", "code="+dana.token.Secret).header.Get("Set-Cookie")
	for _, part := range []string{"__Host-", "Secure", "HttpOnly", "SameSite=Lax"} {
		if !strings.Contains(cookie, part) {
			t.Errorf("the cookie lacks %s: %s", part, cookie)
		}
	}
	dana.do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":"printer jam"}]}`).is(http.StatusOK, "(https://help.example.org/guides/helpdesk/")
}

func TestSignInLeadsOnlyToThisServer(t *testing.T) {
	s := start(t, Options{})
	secret := s.user("dana", Asker).token.Secret
	for next, want := range map[string]string{
		"/runs?status=failed": "/runs?status=failed", "": "/", "https://other.example": "/", "//other.example": "/",
		`/\other.example`: "/", "/\t/other.example": "/", `/a/../\other.example`: "/", "/.//other.example": "/other.example",
	} {
		r := s.anonymous().do("POST /signin", fmt.Sprintf("code=%s&next=%s", secret, url.QueryEscape(next)))
		if got := r.header.Get("Location"); got != want {
			t.Errorf("%q leads to %q, want %q", next, got, want)
		}
	}
}
