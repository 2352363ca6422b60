// Package servetest runs `warrant serve` as its users do: the built program, in a process of its own.
package servetest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Program is a built warrant with its own empty folders.
type Program struct {
	// DB is the path of its database, and Env may be added to.
	DB  string
	Env []string

	t    testing.TB
	path string
}

// Build compiles the program. Its model is rules unless Env says otherwise.
func Build(t testing.TB) *Program {
	t.Helper()
	dir := t.TempDir()
	p := &Program{t: t, path: filepath.Join(dir, "warrant.exe"), DB: filepath.Join(dir, "warrant.db")}
	_, root, _ := strings.Cut(output(t, exec.Command("go", "list", "-m", "-f", "={{.Dir}}", "example.com/warrant")), "=")
	output(t, exec.Command("go", "build", "-C", root, "-o", p.path, "./cmd/warrant"))
	p.Env = []string{"WARRANT_DB=" + p.DB, "XDG_CACHE_HOME=" + dir, "WARRANT_MODEL=rules", "WARRANT_USER=admin@example.org"}
	return p
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (p *Program) command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.path, args...)
	cmd.Env = p.Env
	return cmd
}

// Run gives what a command prints.
func (p *Program) Run(args ...string) string {
	p.t.Helper()
	return output(p.t, p.command(args...))
}

// A Server is a running `warrant serve`.
type Server struct {
	URL string
	// Link is the first admin's, if it was printed.
	Link string
	PID  int
}

// Serve starts a server on a free port, until the test ends.
func (p *Program) Serve(args ...string) Server {
	p.t.Helper()
	cmd := p.command(append([]string{"serve", "--addr", "127.0.0.1:0"}, args...)...)
	var log strings.Builder
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() {
		if cmd.Process.Signal(os.Interrupt) != nil { // Windows has no such signal
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		} else if err := cmd.Wait(); err != nil || p.t.Failed() {
			p.t.Errorf("the server ended with %v, and logged:\n%.20000s", err, &log)
		}
	})
	lines := bufio.NewScanner(stdout)
	next := func() string {
		if !lines.Scan() {
			p.t.Fatal("the server did not start")
		}
		return lines.Text()
	}
	server := Server{URL: strings.TrimPrefix(next(), "Warrant is at "), PID: cmd.Process.Pid}
	if strings.HasPrefix(next(), "Sign in") {
		server.Link = next()
	}
	return server
}

// UseModel makes the model a stand-in for an OpenAI-compatible server, which says what reply returns.
func (p *Program) UseModel(reply func(*http.Request) string) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			http.NotFound(w, r)
			return
		}
		text, _ := json.Marshal(reply(r))
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%s},"finish_reason":"stop"}],"usage":{"prompt_tokens":812,"completion_tokens":64}}`+"\n\ndata: [DONE]\n\n", text)
	}))
	p.t.Cleanup(model.Close)
	p.Env = append(p.Env, "WARRANT_MODEL=openai:stand-in", "OPENAI_BASE_URL="+model.URL+"/v1")
}
