package model_test

import (
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/warrant"
	"example.com/warrant/model"
	"github.com/tidwall/gjson"
)

func TestOpenSaysWhatIsWrong(t *testing.T) {
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "AZURE_OPENAI_ENDPOINT", "OLLAMA_HOST"} {
		t.Setenv(name, "")
	}
	for _, c := range []struct {
		name string
		opts model.Options
		want string
	}{
		{"qwen3:4b", model.Options{}, "write provider:name"},
		{"ollama:", model.Options{}, "write provider:name"},
		{"anthropic:m", model.Options{}, "set ANTHROPIC_API_KEY"},
		{"azure:m", model.Options{}, "set AZURE_OPENAI_ENDPOINT"},
		{"vllm:m", model.Options{BaseURL: "box:8000"}, "begins with http://"},
		{"ollama:m", model.Options{Thinking: "hard"}, "one of off, on, minimal"},
		{"ollama:m", model.Options{Temperature: new(math.NaN())}, "from 0 to 2"},
		{"ollama:m", model.Options{Window: -1}, "cannot be negative"},
		{"ollama:m", model.Options{Fallback: "m"}, "fallback: unknown model"},
	} {
		if _, err := model.Open(c.name, c.opts); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s with %+v gave %v, want %q", c.name, c.opts, err, c.want)
		}
	}
}

func TestPrices(t *testing.T) {
	t.Setenv("OLLAMA_HOST", "")
	t.Setenv("OPENAI_BASE_URL", "")
	for name, want := range map[string]string{
		"openai:gpt-4o-mini": "{0.15 0.6 0.075} true", "openai:gpt-4o-mini-2024-07-18": "{0.15 0.6 0.075} true",
		"ollama:qwen3:4b": "{0 0 0} true", "ollama:gpt-oss:120b-cloud": "{0 0 0} false", "openai:unheard-of": "{0 0 0} false",
	} {
		if got := fmt.Sprint(model.PriceOf(name)); got != want {
			t.Errorf("%s costs %s, want %s", name, got, want)
		}
	}
	t.Setenv("OPENAI_BASE_URL", "http://127.0.0.1:4000/v1")
	if _, known := model.PriceOf("openai:alias"); known {
		t.Error("a model behind a gateway has a price")
	}
	t.Setenv("OPENAI_BASE_URL", "")
	if window := streams().open(t, "openai:gpt-4o-mini", model.Options{}).Window(t.Context()); window != 128000 {
		t.Errorf("the window is %d", window)
	}
}

func TestEmbeddingKeepsTheOrder(t *testing.T) {
	s := &server{routes: map[string]string{
		"/api/embed":     `{"embeddings":[[1,0],[0,1]]}`,
		"/v1/embeddings": `{"data":[{"index":1,"embedding":[0,1]},{"index":0,"embedding":[1,0]}]}`,
	}}
	for _, p := range providers[:2] {
		e, err := model.OpenEmbedder(p.name, model.Options{BaseURL: p.address, Client: &http.Client{Transport: s}})
		if err != nil {
			t.Fatal(err)
		}
		if vectors, err := e.Embed(t.Context(), []string{"a", "b"}); fmt.Sprint(vectors) != "[[1 0] [0 1]]" {
			t.Errorf("%s gave %v, %v", p.name, vectors, err)
		}
		if _, err := e.Embed(t.Context(), []string{"a"}); !strings.Contains(fmt.Sprint(err), "2 vectors for 1 texts") {
			t.Errorf("%s gave %v", p.name, err)
		}
	}
}

func TestOneConnectionCarriesRequestsOfAnySize(t *testing.T) {
	var connections, requests atomic.Int32
	whole := stream(t, "chat", "answer")
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if body, err := io.ReadAll(r.Body); err != nil || !gjson.ValidBytes(body) {
			t.Errorf("the request is broken: %v", err)
		}
		_, _ = fmt.Fprint(w, whole)
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	s.Start()
	m, err := model.Open("openai:m", model.Options{BaseURL: s.URL, APIKey: testKey})
	if err != nil {
		t.Fatal(err)
	}
	req := question()
	for _, size := range []int{1, 4000, 300_000} {
		req.Messages = append(req.Messages, &warrant.Message{Role: warrant.RoleUser, Text: strings.Repeat("é", size)})
		if _, err := m.Generate(t.Context(), req); err != nil || m.Window(t.Context()) != 0 {
			t.Fatal(err)
		}
	}
	if connections.Load() != 1 || requests.Load() != 3 {
		t.Errorf("%d connections for %d requests", connections.Load(), requests.Load())
	}
	s.Close()
	m, _ = model.Open("ollama:m", model.Options{BaseURL: strings.Replace(s.URL, "//", "//me:secret@", 1)})
	if _, err := m.Generate(t.Context(), req); !strings.Contains(fmt.Sprint(err), "ollama serve") || strings.Contains(err.Error(), "secret") {
		t.Errorf("a server that is down gave %v", err)
	}
}

func TestAModelLinksNothingHeavy(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	allowed := []string{
		"example.com/warrant", "github.com/google/jsonschema-go", "github.com/tidwall/gjson", "github.com/tidwall/match", "github.com/tidwall/pretty",
		"golang.org/x/sync", "charm.land/catwalk", "github.com/charmbracelet/x/etag",
	}
	for module := range strings.FieldsSeq(string(out)) {
		if !slices.Contains(allowed, module) {
			t.Errorf("%s is linked", module)
		}
	}
}
