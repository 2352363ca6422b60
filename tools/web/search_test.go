package web

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/warrant/internal/standin"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestDuckDuckGoDropsAdsAndUnwrapsLinks(t *testing.T) {
	services := standin.Start()
	defer services.Close()
	tool, _ := Search(SearchOptions{URL: services.URL})
	result, err := tool.Call(t.Context(), []byte(`{"query":"!w kalman"}`))
	if err != nil || len(result.Sources) != 1 || result.Sources[0].URL != services.URL+"/tutorial" || !strings.Contains(result.Text, "ensemble Kalman filter") {
		t.Errorf("got %+v, %v", result, err)
	}
	if got := services.Requests()[0]; got != "/html/ w kalman" {
		t.Errorf("request %q", got)
	}
}

func TestThreeOutcomes(t *testing.T) {
	const one = `{"answer":"Made up.","results":[{"url":"https://example.org/kf","title":"Filters","content":"About"},{"url":"javascript:x()"}]}`
	for _, c := range []struct {
		engine      string
		status      int
		reply, want string
	}{
		{"duckduckgo", 202, ``, "unavailable: it is refusing"},
		{"duckduckgo", 200, `<form id="challenge-form"></form>`, "unavailable: it is refusing"},
		{"duckduckgo", 200, `<input value="anomaly-modal challenge-form"><div id="links"></div>`, "found nothing"},
		{"duckduckgo", 500, ``, "unavailable: it answered HTTP 500"},
		{"searxng", 200, one, "id: example.org/kf\ntitle: Filters\nurl: https://example.org/kf\nsnippet: About"},
		{"searxng", 200, `{"results":[]}`, "found nothing"},
		{"searxng", 200, `{"results":[],"unresponsive_engines":[["brave","CAPTCHA"]]}`, "unavailable: its engines did not respond (brave: CAPTCHA)"},
		{"searxng", 403, ``, "search.formats"},
		{"tavily", 200, one, "snippet: About"},
		{"tavily", 200, `{"results":[]}`, "found nothing"},
		{"tavily", 200, `{}`, "unavailable"},
		{"tavily", 401, `{"detail":{"error":"bad key tvly-secret"}}`, "check the key"},
	} {
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if sent := r.Header.Get("Authorization") == "Bearer tvly-secret"; sent != (c.engine == "tavily") {
				t.Errorf("%s: the key was sent: %v", c.engine, sent)
			}
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.reply)
		})
		tool, err := Search(SearchOptions{Engine: c.engine, URL: server.URL, Key: "tvly-secret"})
		if err != nil {
			t.Fatal(err)
		}
		result, err := tool.Call(t.Context(), []byte(`{"query":"kalman"}`))
		got := result.Text
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "secret") || strings.Contains(got, "Made up") || len(result.Sources) > 1 {
			t.Errorf("%s, %d %s: got %q, want %q", c.engine, c.status, c.reply, got, c.want)
		}
	}
}
