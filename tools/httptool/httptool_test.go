package httptool_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/warrant"
	"example.com/warrant/tools/httptool"
	"example.com/warrant/warranttest"
)

func newTool(t *testing.T, spec warrant.Tool, e httptool.Endpoint) *warrant.Tool {
	t.Helper()
	spec.Name, spec.Schema, spec.Final = "tag", json.RawMessage(`{"type":"object"}`), true
	tool, err := httptool.New(spec, e)
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// write has an agent propose a call, approves it, and returns the task as it ends.
func write(t *testing.T, tool *warrant.Tool) warrant.Task {
	t.Helper()
	agent := &warrant.Agent{Model: warranttest.Script(warranttest.Call("tag", `{"id":"7"}`)), Tools: []*warrant.Tool{tool}}
	run, err := agent.Ask(t.Context(), "Tag it.")
	if err != nil || run.Status != warrant.PendingApproval {
		t.Fatalf("asking gave %+v, %v", run, err)
	}
	if _, err := warrant.Decide(t.Context(), agent.Store, run.Tasks[0].ID, warrant.Decision{Status: warrant.TaskApproved, By: "Sam"}); err != nil {
		t.Fatal(err)
	}
	for range 2 { // the second has nothing left to do
		if run, err = agent.Resume(t.Context(), run.ID).Wait(nil); err != nil {
			t.Fatal(err)
		}
	}
	return run.Tasks[0]
}

func TestNoFaultActsTwice(t *testing.T) {
	effectsWithNoRetry := map[warranttest.Fault]int{
		warranttest.TimesOut: 0, warranttest.FailsBefore: 0, warranttest.RateLimits: 0,
		warranttest.LosesReply: 1, warranttest.Slow: 1, warranttest.FailsAfter: 1,
	}
	for fault, effects := range effectsWithNoRetry {
		for _, safety := range []string{"key", "lookup", "neither"} {
			t.Run(string(fault)+"/"+safety, func(t *testing.T) {
				t.Parallel()
				service := &warranttest.Service{Faults: []warranttest.Fault{fault}, HonoursKeys: safety == "key", Delay: 1500 * time.Millisecond}
				spec := warrant.Tool{Idempotent: safety == "key", Timeout: time.Second}
				if safety == "lookup" {
					spec.Lookup = service.Lookup
				}
				task := write(t, newTool(t, spec, httptool.Endpoint{URL: service.Start(t)}))
				got := service.Effects()
				if safety == "neither" && fault != warranttest.RateLimits {
					if task.Status != warrant.TaskFailed || !strings.Contains(task.Report(), "outcome unknown") || service.Requests() != 1 || len(got) != effects {
						t.Fatalf("%s; %d requests, %d effects", task.Report(), service.Requests(), len(got))
					}
					return
				}
				if task.Result != `{"id":1}` || len(got) != 1 || string(got[0].Body) != `{"id":"7"}` {
					t.Fatalf("%s; effects %q", task.Report(), got)
				}
				if want := map[string]string{"key": task.Key}[safety]; got[0].Key != want {
					t.Errorf("the key was %q, want %q", got[0].Key, want)
				}
			})
		}
	}
}

func TestEveryRequestIsAJournalledAttempt(t *testing.T) {
	t.Parallel()
	// net/http resends a keyed POST only on a connection that it has used before.
	service := &warranttest.Service{Faults: []warranttest.Fault{"", warranttest.LosesReply}, HonoursKeys: true}
	endpoint := httptool.Endpoint{URL: service.Start(t), Client: &http.Client{Transport: new(http.Transport)}}
	if _, err := newTool(t, warrant.Tool{Read: true}, endpoint).Call(t.Context(), []byte("{}")); err != nil {
		t.Fatal(err)
	}
	attempts := 0
	for _, change := range write(t, newTool(t, warrant.Tool{Idempotent: true}, endpoint)).History {
		attempts = max(attempts, change.Attempt)
	}
	if attempts != 2 || service.Requests() != 3 {
		t.Errorf("%d attempts made %d requests", attempts, service.Requests()-1)
	}
}

func TestWritesAreNotRedirected(t *testing.T) {
	for status, unknown := range map[int]bool{301: false, 302: true, 303: true, 307: false, 308: false} {
		var requests atomic.Int32
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			http.Redirect(w, r, "/elsewhere", status)
		})
		task := write(t, newTool(t, warrant.Tool{}, httptool.Endpoint{URL: url}))
		if task.Status != warrant.TaskFailed || strings.Contains(task.Report(), "outcome unknown") != unknown || requests.Load() != 1 {
			t.Errorf("%d: %s; %d requests", status, task.Report(), requests.Load())
		}
	}
}

func TestReadsAreNotRedirectedToAnotherHost(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other host was called") })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusTemporaryRedirect) })
	if _, err := newTool(t, warrant.Tool{Read: true}, httptool.Endpoint{URL: url}).Call(t.Context(), []byte("{}")); err == nil {
		t.Error("a redirect passed for a result")
	}
}

func TestFailuresAreClassed(t *testing.T) {
	answer := func(status int, retryAfter string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(status)
		})
	}
	untrusted := httptest.NewTLSServer(nil)
	defer untrusted.Close()
	closed := httptest.NewServer(nil)
	cases := []struct{ url, want string }{
		{answer(400, ""), "not done"}, {answer(403, ""), "not done"}, {answer(409, ""), "not done"},
		{answer(408, ""), "retry after 0s"}, {answer(429, ""), "retry after 0s"}, {answer(429, "7"), "retry after 7s"},
		{answer(403, "9"), "retry after 9s"}, {answer(429, "1e30"), "retry after 8760h0m0s"},
		{answer(429, "Mon, 02 Jan 2006 15:04:05 GMT"), "retry after 0s"},
		{answer(500, ""), "unknown"}, {answer(503, "1"), "unknown"},
		{serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") }), "unknown"},
		{untrusted.URL, "not done"}, {closed.URL, "retry after 0s"},
	}
	closed.Close()
	for _, c := range cases {
		_, err := newTool(t, warrant.Tool{Read: true}, httptool.Endpoint{URL: c.url}).Call(t.Context(), []byte("{}"))
		got := "unknown"
		if e, ok := errors.AsType[*warrant.NotDone](err); ok && e.Retry {
			got = "retry after " + e.After.String()
		} else if ok {
			got = "not done"
		}
		if err == nil || got != c.want || strings.Contains(err.Error(), c.url) {
			t.Errorf("%v: %s, want %s", err, got, c.want)
		}
	}
}

func TestEchoedSecretsAreHidden(t *testing.T) {
	for _, status := range []int{200, 401, 500} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, "port 18080 ", r.RequestURI, r.Header)
			_ = json.NewEncoder(w).Encode(r.Header)
		})
		hook := url + "/hooks/hush-0123456789abcdef?t=hush%2Fa%2Bb"
		tool := newTool(t, warrant.Tool{Read: true}, httptool.Endpoint{
			URL: hook, Headers: map[string]string{"X-Key": "hush<&\"key>\n", "Authorization": "Bearer hush-bearer"},
			Secrets: []string{hook, "hush<&\"key>\n", "8080", ""},
		})
		result, err := tool.Call(t.Context(), []byte("{}"))
		if all := fmt.Sprint(result, err, tool.Address); strings.Contains(all, "hush") || !strings.Contains(all, "port 18080 /[secret]") {
			t.Error(all)
		}
	}
}

func TestAddressFollowsItsHiddenPart(t *testing.T) {
	address := func(url string) string {
		return newTool(t, warrant.Tool{}, httptool.Endpoint{URL: url, Secrets: []string{url}}).Address
	}
	if address("https://example.test/a") == address("https://example.test/b") {
		t.Error("an approval would outlive a change of address")
	}
}

func TestLongRepliesAreCutOutsideSecrets(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat(".", 512<<10-8)+"hush-hush-hush")
	})
	result, err := newTool(t, warrant.Tool{Read: true}, httptool.Endpoint{URL: url, Secrets: []string{"hush-hush-hush"}}).Call(t.Context(), []byte("{}"))
	if end := strings.TrimLeft(result.Text, "."); err != nil || end != "\n[The reply was cut at 512 KiB.]" || len(result.Sources) != 1 {
		t.Errorf("the result ends %q, %v", end, err)
	}
}

func TestBadEndpoints(t *testing.T) {
	for want, e := range map[string]httptool.Endpoint{
		"valid address":   {URL: "https://example.test/%zz-hush"},
		"http://":         {URL: "example.test/hush"},
		"line break":      {Headers: map[string]string{"X-Key": "hush\nhush"}},
		"header name":     {Headers: map[string]string{"X Key": "hush"}},
		"Idempotency-Key": {Headers: map[string]string{"idempotency-key": "hush"}},
	} {
		e.URL = cmp.Or(e.URL, "https://example.test")
		if _, err := httptool.New(warrant.Tool{Name: "tag"}, e); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
