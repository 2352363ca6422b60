package telemetry

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"example.com/warrant"
	"example.com/warrant/warranttest"
)

// The spans themselves are checked in interop/otlp, with OpenTelemetry's own types.

func ask(t *testing.T, x *Exporter, times int) {
	t.Helper()
	agent := &warrant.Agent{Name: "desk", Model: warranttest.Script(warranttest.Say("Fine.")), Store: x.Watch(new(warrant.MemoryStore))}
	for range times {
		if run, err := agent.Ask(t.Context(), "my question"); err != nil || run.Status != warrant.Answered {
			t.Fatal(run, err)
		}
	}
}

func TestFromEnv(t *testing.T) {
	requests := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.URL.Path + " " + r.Header.Get("Authorization") + " " + string(body)
	}))
	defer server.Close()
	for _, c := range []struct{ name, value, want, unwanted string }{
		{"OTEL_SERVICE_NAME", "our-desk", "our-desk", "my question"},
		{"OTEL_EXPORTER_OTLP_ENDPOINT", server.URL + "/v1/traces/", "/v1/traces ", "/v1/traces/"},
		{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", server.URL + "/own", "/own ", "/v1/traces"},
		{"OTEL_EXPORTER_OTLP_HEADERS", "a=b, Authorization=Basic%20a+b=", "/v1/traces Basic a+b= ", "%20"},
		{"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "True", "my question", "our-desk"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
			t.Setenv(c.name, c.value)
			x := FromEnv()
			ask(t, x, 1)
			if err := x.Close(time.Minute); err != nil {
				t.Fatal(err)
			}
			if got := <-requests; !strings.Contains(got, c.want) || strings.Contains(got, c.unwanted) {
				t.Errorf("%q", got)
			}
		})
	}
}

func TestNoEndpointNoExporter(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "")
	x := FromEnv()
	ask(t, x, 1)
	if x != nil || x.Close(0) != nil {
		t.Error("there is an exporter")
	}
}

func TestRunsDoNotWaitForACollectorThatHangs(t *testing.T) {
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer server.Close()
	defer close(release)
	x := New(Options{URL: server.URL})
	ask(t, x, 2*queueSize) // each ends while the collector still holds the first request
	if x.Close(time.Millisecond) == nil {
		t.Error("lost traces went unreported")
	}
}

func TestAFailingCollectorIsReportedWithoutItsKey(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect))
	check := func(url, want string) {
		t.Helper()
		x := New(Options{URL: url + "/?key=secret"})
		ask(t, x, 1)
		if err := x.Close(time.Minute); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	check(server.URL, "answered 307")
	check(strings.TrimPrefix(server.URL, "http://"), "must be a URL")
	server.Close()
	check(server.URL, "refused")
}
