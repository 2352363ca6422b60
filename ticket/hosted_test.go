package ticket_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/warrant"
	"example.com/warrant/ticket"
)

const token = "hush-hush-token"

// A standIn plays GitHub and Jira, after their documentation.
type standIn struct {
	first     http.HandlerFunc // answers the first create in place of the usual reply
	commits   bool             // whether the first create makes an issue
	lags      bool             // searches show nothing
	anonymous bool             // Jira's search ignores the token

	mu      sync.Mutex
	creates int
	issues  []created
}

type created struct {
	Title, Body string
	Fields      struct {
		Project     struct{ Key string }
		Summary     string
		Labels      []string
		Description json.RawMessage
	}
}

func (s *standIn) start(t *testing.T, system string) ticket.System {
	mux := http.NewServeMux()
	create := func(reply string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var issue created
			if err := json.NewDecoder(r.Body).Decode(&issue); err != nil || r.Header.Get("Idempotency-Key") != "" {
				t.Errorf("a bad create: %v, %v", err, r.Header)
			}
			if s.creates++; s.creates > 1 || s.first == nil || s.commits {
				s.issues = append(s.issues, issue)
			}
			if s.creates == 1 && s.first != nil {
				s.first(w, r)
				return
			}
			w.WriteHeader(http.StatusCreated)
			_, _ = io.WriteString(w, reply)
		}
	}
	mux.Handle("POST /repos/it/desk/issues", create(`{"id":901,"number":12,"html_url":"https://example.test/12"}`))
	mux.Handle("POST /rest/api/3/issue", create(`{"id":"10042","key":"IT-12"}`))
	mux.HandleFunc("GET /repos/it/desk/issues", func(w http.ResponseWriter, r *http.Request) {
		page := []map[string]any{}
		switch query := r.URL.Query(); {
		case s.lags || len(s.issues) == 0:
		case query.Get("page") == "1":
			page = append(page, map[string]any{"number": 14, "body": s.issues[0].Body, "pull_request": map[string]any{}}, map[string]any{"number": 13, "body": nil})
		case query.Get("page") == "2" && query.Get("state") == "all": // it has been closed
			page = append(page, map[string]any{"number": 12, "body": s.issues[0].Body, "html_url": "https://example.test/12"})
		}
		_ = json.NewEncoder(w).Encode(page)
	})
	mux.HandleFunc("POST /rest/api/3/search/jql", func(w http.ResponseWriter, r *http.Request) {
		var search struct{ JQL string }
		_ = json.NewDecoder(r.Body).Decode(&search)
		hits := ""
		if s.anonymous {
			w.Header().Set("X-Seraph-LoginReason", "AUTHENTICATED_FAILED")
		} else if !s.lags && len(s.issues) > 0 && strings.Contains(search.JQL, fmt.Sprintf("labels = %q", s.issues[0].Fields.Labels[0])) {
			hits = fmt.Sprintf(`{"key":"IT-12","fields":{"labels":%q}}`, s.issues[0].Fields.Labels)
		}
		fmt.Fprintf(w, `{"issues":[%s]}`, hits)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if system == "jira" && (user != "bot@example.test" || password != token) ||
			system == "github" && (r.Header.Get("Authorization") != "Bearer "+token || r.Header.Get("X-GitHub-Api-Version") == "") {
			t.Errorf("bad headers: %v", r.Header)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return open(t, ticket.Config{System: system, URL: server.URL + "/", Repo: "it/desk", Project: "it", Token: token, Email: "bot@example.test", Settle: time.Millisecond})
}

func (s *standIn) made() []created {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issues
}

func drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func reply(status int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"message":"you sent %s"}`, r.Header.Get("Authorization"))
	}
}

func TestHostedFaults(t *testing.T) {
	for _, system := range []string{"github", "jira"} {
		for name, c := range map[string]struct {
			service *standIn
			want    string
			issues  int
		}{
			"none":             {&standIn{}, "12 was created: http", 1},
			"lost reply":       {&standIn{first: drop, commits: true}, "12 was created: http", 1},
			"unreadable reply": {&standIn{first: reply(200), commits: true}, "12 was created: http", 1},
			"lost and lagging": {&standIn{first: drop, commits: true, lags: true}, "outcome unknown", 1},
			"502":              {&standIn{first: reply(502)}, "outcome unknown", 0},
			"429":              {&standIn{first: reply(429, "Retry-After", "0")}, "12 was created: http", 1},
			"quota spent":      {&standIn{first: reply(403, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", fmt.Sprint(time.Now().Unix()+3600))}, "asks to wait", 0},
			"bad token":        {&standIn{first: reply(401)}, "the service answered 401", 0},
		} {
			t.Run(system+"/"+name, func(t *testing.T) {
				t.Parallel()
				report := told(draft(t, c.service.start(t, system)).approve(t))
				if !strings.Contains(report, c.want) || len(c.service.made()) != c.issues || strings.Contains(report, "you sent") && !strings.Contains(report, `[secret]"}`) {
					t.Errorf("%s; %d issues", report, len(c.service.made()))
				}
			})
		}
	}
}

func TestAPersonOrdersAnotherTry(t *testing.T) {
	t.Parallel()
	service := &standIn{first: drop, anonymous: true}
	desk := draft(t, service.start(t, "jira"))
	if report := told(desk.approve(t)); !strings.Contains(report, "outcome unknown") || !strings.Contains(report, "anonymous") {
		t.Fatal(report)
	}
	if task := desk.approve(t); task.Status != warrant.TaskDone || len(service.made()) != 1 {
		t.Fatalf("%s; %d issues", task.Report(), len(service.made()))
	}
	fields := service.made()[0].Fields
	if doc := string(fields.Description); fields.Project.Key != "IT" || fields.Summary != "VPN drops" ||
		!strings.HasPrefix(doc, `{"type":"doc","version":1,"content":[{"type":"paragraph","content":[{"type":"text","text":"Asked by: Dana`) {
		t.Errorf("the fields are %s", fields)
	}
}

func TestLongLinesAreWrappedAtSpaces(t *testing.T) {
	service := new(standIn)
	text := strings.Repeat("café ", 60) + strings.Repeat("x", 120) + "\nend"
	if _, err := service.start(t, "github").Create(t.Context(), ticket.Ticket{Key: "k", Title: "t", Body: text}); err != nil {
		t.Fatal(err)
	}
	want := "```text\n" + strings.Repeat(strings.Repeat("café ", 14)+"café\n", 4) + strings.Repeat("x", 120) + "\nend\n```\n\n<!-- warrant-key:k -->"
	if got := service.made()[0].Body; got != want {
		t.Errorf("the body is\n%s", got)
	}
}
