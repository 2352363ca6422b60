package wikipedia

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/warrant/internal/standin"
)

func TestArticlesComeInRankOrderWithoutDisambiguations(t *testing.T) {
	services := standin.Start()
	defer services.Close()
	tool := Tool(Options{URL: services.URL, Interval: 1})
	result, err := tool.Call(t.Context(), []byte(`{"query":"kalman"}`))
	if err != nil || len(result.Sources) != 2 || result.Sources[0].ID != "wikipedia:Ensemble_Kalman_filter" || result.Sources[1].ID != "wikipedia:Kalman%2C_Rudolf" {
		t.Errorf("got %+v, %v", result.Sources, err)
	}
	if result, err = tool.Call(t.Context(), []byte(`{"query":"cows"}`)); err != nil || !strings.Contains(result.Text, "found nothing") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestRetryAfterIsKeptAndAnErrorIsNotCached(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.UserAgent() != "warrant/1 (ops@example.org)" {
			t.Errorf("User-Agent %q", r.UserAgent())
		}
		if requests.Add(1) <= 2 {
			_, _ = w.Write([]byte(`{"error":{"code":"x","info":"Pool queue is full"}}`))
			return
		}
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	tool := Tool(Options{URL: server.URL, Contact: "ops@example.org", Interval: time.Nanosecond})
	for _, want := range []string{"Pool queue is full", "Pool queue is full", "429", "429"} {
		if _, err := tool.Call(t.Context(), []byte(`{"query":"kalman"}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if requests.Load() != 3 {
		t.Errorf("%d requests", requests.Load())
	}
}
