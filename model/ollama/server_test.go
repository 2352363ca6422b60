package ollama_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"example.com/warrant/model/ollama"
	"example.com/warrant/model/provider"
)

func TestAddress(t *testing.T) {
	for host, want := range map[string]string{
		"": "http://127.0.0.1:11434", "box": "http://box:11434", `"box:9000"`: "http://box:9000", "box:99999": "http://box:11434",
		"http://box": "http://box:80", "https://box/llm/": "https://box:443/llm", "::1": "http://[::1]:11434", "[::1]": "http://[::1]:11434",
		"0.0.0.0": "http://127.0.0.1:11434", ":9000": "http://127.0.0.1:9000", "ollama.com": "https://ollama.com:443",
	} {
		if got := ollama.Address(host); got != want {
			t.Errorf("%q is %s, want %s", host, got, want)
		}
	}
}

func TestDetectTakesTheNewestLocalModelWithTools(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"models":[`+
			`{"name":"old:4b","modified_at":"2026-01-01T00:00:00Z","capabilities":["tools"]},`+
			`{"name":"good:latest","modified_at":"2026-02-01T00:00:00Z","capabilities":["tools"]},`+
			`{"name":"embed","modified_at":"2026-03-01T00:00:00Z","capabilities":["embedding"]},`+
			`{"name":"big","modified_at":"2026-04-01T00:00:00Z","capabilities":["tools"],"remote_host":"https://cloud.test"}]}`)
	}))
	defer s.Close()
	if name, ok := ollama.Detect(t.Context(), provider.Config{BaseURL: s.URL}); name != "good" || !ok {
		t.Errorf("detected %q", name)
	}
}
