// Package mcp_test tries Warrant's MCP server and client against other people's.
// .ci/steps/mcp.sh installs them, and names their folder in WARRANT_TEST_MCP.
package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	peers   = os.Getenv("WARRANT_TEST_MCP")
	python  = filepath.Join(peers, "venv", "bin", "python")
	binary  string // warrant, built from this tree
	address = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
)

var revisions = []string{"2025-11-25", "2026-07-28"}

func TestMain(m *testing.M) {
	if scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO"); scenario != "" {
		if err := playClient(scenario, os.Args[len(os.Args)-1]); err != nil {
			log.Fatal(err)
		}
		return
	}
	if peers != "" {
		dir := must(os.MkdirTemp("", "warrant"))
		defer os.RemoveAll(dir)
		binary = filepath.Join(dir, "warrant")
		if out, err := exec.Command("go", "build", "-C", "../..", "-o", binary, "./cmd/warrant").CombinedOutput(); err != nil {
			log.Panicf("%v\n%s", err, out)
		}
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func npmProgram(name string) string { return filepath.Join(peers, "node_modules", ".bin", name) }

func script(name string) string { return must(filepath.Abs(filepath.Join("testdata", name))) }

// A home is a user's empty folder, in which commands run.
type home struct {
	testing.TB
	dir  string
	env  []string
	last *exec.Cmd
}

func newHome(t testing.TB) *home {
	if peers == "" && os.Getenv("WARRANT_TEST_REQUIRE") == "1" {
		t.Fatal("WARRANT_TEST_MCP is not set")
	} else if peers == "" {
		t.Skip("the peers are not installed: run .ci/steps/mcp.sh")
	}
	dir := t.TempDir()
	return &home{TB: t, dir: dir, env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "NO_COLOR=1", "NODE_PATH=" + filepath.Join(peers, "node_modules")}}
}

func (h *home) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env, h.last = h.dir, h.env, cmd
	return cmd
}

// run gives the output of a command that must succeed.
func (h *home) run(args ...string) string {
	h.Helper()
	var stderr strings.Builder
	cmd := h.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		h.Fatalf("%q: %v\n%s\n%s", args, err, out, &stderr)
	}
	return string(out)
}

// serve starts an HTTP server that prints its address on standard error, and gives its MCP endpoint.
func (h *home) serve(args ...string) string {
	cmd := h.command(args...)
	lines := bufio.NewReader(must(cmd.StderrPipe()))
	if err := cmd.Start(); err != nil {
		h.Fatal(err)
	}
	h.Cleanup(func() { _ = cmd.Wait() })
	for seen := ""; ; {
		line, err := lines.ReadString('\n')
		if seen += line; err != nil {
			h.Fatalf("%q ended: %s", args, seen)
		}
		if url := address.FindString(line); url != "" {
			go io.Copy(io.Discard, lines) //nolint:errcheck // ends with the server
			return url + "/mcp"
		}
	}
}

func (h *home) write(name, text string) {
	path := filepath.Join(h.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		h.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		h.Fatal(err)
	}
}

func (h *home) contains(got string, wants ...string) {
	h.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			h.Errorf("want %q in:\n%s", want, got)
		}
	}
}

// obey starts a stand-in for a model, on Chat Completions. Asked "TOOL {…}",
// it makes that call if it was offered the tool, and then repeats the result.
func (h *home) obey() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Messages []struct{ Role, Content string }
			Tools    json.RawMessage
		}
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil || len(req.Messages) == 0 {
			http.NotFound(w, r)
			return
		}
		last := req.Messages[len(req.Messages)-1]
		delta, finish := fmt.Sprintf(`"content":%s`, must(json.Marshal(last.Content))), "stop"
		if tool, arguments, _ := strings.Cut(last.Content, " "); last.Role == "user" && strings.Contains(string(req.Tools), `"`+tool+`"`) {
			delta, finish = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"c1","type":"function","function":{"name":%q,"arguments":%q}}]`, tool, arguments), "tool_calls"
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"id":"1","object":"chat.completion.chunk","created":1,"model":"obey",`+
			`"choices":[{"index":0,"delta":{"role":"assistant",%s},"finish_reason":%q}]}`+"\n\ndata: [DONE]\n\n", delta, finish)
	}))
	h.Cleanup(server.Close)
	h.env = append(h.env, "OPENAI_BASE_URL="+server.URL+"/v1", "WARRANT_MODEL=openai:obey")
}
