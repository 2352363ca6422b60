package ticket_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/warrant/ticket"
)

// gitea gives the configuration of a new repository on a real Gitea.
func gitea(t *testing.T) ticket.Config {
	c := ticket.Config{System: "gitea", URL: os.Getenv("WARRANT_TEST_GITEA"), Token: os.Getenv("WARRANT_TEST_GITEA_TOKEN"), Settle: time.Second}
	const need = "needs a Gitea server: .ci/steps/gitea.sh starts one and runs this test"
	if c.URL == "" && os.Getenv("WARRANT_TEST_REQUIRE") == "1" {
		t.Fatal(need)
	} else if c.URL == "" {
		t.Skip(need)
	}
	var repo struct {
		Name string `json:"full_name"`
	}
	_ = json.Unmarshal(api(t, c, http.MethodPost, "/user/repos", map[string]string{"name": rand.Text()}), &repo)
	c.Repo = repo.Name
	return c
}

func api(t *testing.T, c ticket.Config, method, path string, in map[string]string) []byte {
	t.Helper()
	body, _ := json.Marshal(in)
	req, _ := http.NewRequest(method, c.URL+"/api/v1"+path, bytes.NewReader(body))
	req.Header = http.Header{"Authorization": {"token " + c.Token}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err != nil || resp.StatusCode/100 != 2 {
		t.Fatalf("%s: %s %s, %v", path, resp.Status, body, err)
	}
	return body
}

func TestGiteaThroughAFaultyProxy(t *testing.T) {
	for name, fault := range map[string]func(forward func(), later *sync.WaitGroup){
		"reply dropped":   func(forward func(), _ *sync.WaitGroup) { forward() },
		"request dropped": func(func(), *sync.WaitGroup) {},
		"commits late": func(forward func(), later *sync.WaitGroup) {
			later.Go(func() { time.Sleep(1500 * time.Millisecond); forward() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := gitea(t)
			target, _ := url.Parse(c.URL)
			pass := httputil.NewSingleHostReverseProxy(target)
			var failed atomic.Bool
			var later sync.WaitGroup
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodPost || failed.Swap(true) {
					pass.ServeHTTP(w, r)
					return
				}
				body, _ := io.ReadAll(r.Body)
				held, _ := http.NewRequest(r.Method, r.URL.String(), bytes.NewReader(body))
				held.Header = r.Header.Clone()
				fault(func() { pass.ServeHTTP(httptest.NewRecorder(), held) }, &later)
				drop(w, r)
			}))
			defer proxy.Close()
			through := c
			if through.URL = proxy.URL; name == "commits late" {
				through.Settle = 0 // the default
			}
			task := draft(t, open(t, through)).approve(t)
			later.Wait()
			var issues []struct{ Body string }
			_ = json.Unmarshal(api(t, c, http.MethodGet, "/repos/"+c.Repo+"/issues?state=all", nil), &issues)
			if len(issues) != 1 || !strings.HasPrefix(task.Result, "Ticket #1 was created: http") {
				t.Fatalf("%s; %d issues", task.Report(), len(issues))
			}
			page := string(api(t, c, http.MethodPost, "/markdown", map[string]string{"Text": issues[0].Body, "Mode": "comment", "Context": c.Repo}))
			if strings.Contains(page, "<img") || strings.Contains(page, "<a ") || strings.Contains(page, task.Key) || !strings.Contains(page, "dana@example.org") {
				t.Errorf("the ticket is shown as %s", page)
			}
		})
	}
}

func TestGiteaFindsAClosedTicketOnALaterPage(t *testing.T) {
	c := gitea(t)
	system, since := open(t, c), time.Now()
	for _, key := range append([]string{"wanted"}, strings.Fields(strings.Repeat("filler ", 50))...) {
		if _, err := system.Create(t.Context(), ticket.Ticket{Key: key, Title: key, Body: description}); err != nil {
			t.Fatal(err)
		}
		if key == "wanted" {
			api(t, c, http.MethodPatch, "/repos/"+c.Repo+"/issues/1", map[string]string{"state": "closed"})
		}
	}
	if found, err := system.Find(t.Context(), "wanted", since); found == nil || found.ID != "#1" {
		t.Errorf("found %+v, %v", found, err)
	}
	if found, err := system.Find(t.Context(), "other", since); found != nil || err != nil {
		t.Errorf("a marker in the description found %+v, %v", found, err)
	}
	c.Token = "wrong-token"
	if _, err := open(t, c).Find(t.Context(), "wanted", since); err == nil {
		t.Error("a refused search passed for a miss")
	}
}
