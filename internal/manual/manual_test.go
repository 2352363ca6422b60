// Package manual_test runs the manual. On each page, in order and in one empty
// folder, it writes each block marked file=PATH, runs each console block, and
// builds each Go program in a module of its own. A program is also run if a text
// block follows it. "..." in an expected output stands for any text.
package manual_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

var root = must(filepath.Abs("../.."))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pages() []string {
	return append(must(filepath.Glob(root+"/*.md")), must(filepath.Glob(root+"/docs/*.md"))...)
}

var fence = regexp.MustCompile("(?ms)^```(\\w*)(?: file=(\\S+))?\n(.*?)^```$")

// A reader follows one page.
type reader struct {
	*testing.T
	folder string
	env    []string
}

func TestPagesWork(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the manual's commands are for a POSIX shell")
	}
	bin := t.TempDir()
	reader{t, root, os.Environ()}.run("go build -o '" + bin + "' ./cmd/warrant")
	ollama := httptest.NewServer(http.HandlerFunc(standInOllama))
	t.Cleanup(ollama.Close)
	goCache := strings.TrimSpace(reader{t, root, os.Environ()}.run("go env GOCACHE"))
	for _, page := range pages() {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			r := reader{t, t.TempDir(), []string{
				"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "GOCACHE=" + goCache, "OLLAMA_HOST=" + ollama.URL,
				"XDG_DATA_HOME=" + t.TempDir(), "XDG_CACHE_HOME=" + t.TempDir(), "WARRANT_USER=Dana <dana@example.org>",
			}}
			for _, variable := range os.Environ() {
				if strings.HasPrefix(variable, "GO") || strings.HasPrefix(variable, "CGO_") {
					r.env = append(r.env, variable)
				}
			}
			r.follow(fence.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1))
		})
	}
}

func (r reader) follow(blocks [][]string) {
	for i, block := range blocks {
		switch language, file, text := block[1], block[2], block[3]; {
		case file != "":
			r.write(file, text)
		case language == "console":
			for _, exchange := range strings.Split("\n"+strings.ReplaceAll(text, "\\\n", " "), "\n$ ")[1:] {
				command, want, _ := strings.Cut(exchange, "\n")
				r.expect(command, want)
			}
		case language == "go" && strings.HasPrefix(text, "package main"):
			module := strings.Replace(string(must(os.ReadFile(root+"/go.mod"))), "module example.com/warrant", "module reader", 1)
			r.write(".program/go.mod", fmt.Sprintf("%srequire example.com/warrant v0.0.0\nreplace example.com/warrant => %q\n", module, root))
			r.write(".program/go.sum", string(must(os.ReadFile(root+"/go.sum"))))
			r.write(".program/main.go", text)
			r.run("go build -C .program -buildvcs=false -ldflags=-w")
			if i+1 < len(blocks) && blocks[i+1][1] == "text" {
				r.expect(".program/reader", blocks[i+1][3])
			}
		}
	}
}

func (r reader) write(name, text string) {
	path := filepath.Join(r.folder, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // writing then fails too
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
}

func (r reader) command(line string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = r.folder, r.env
	return cmd
}

func (r reader) run(line string) string {
	out, err := r.command(line).CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// expect wants the lines that the page shows to be among what a command prints,
// whatever the spaces. A command with nothing shown must succeed.
func (r reader) expect(line, want string) {
	if strings.TrimSpace(want) == "" {
		r.run(line)
		return
	}
	out, _ := r.command(line).CombinedOutput()
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	rest := squeeze(string(out))
	for part := range strings.SplitSeq(want, "...") {
		var found bool
		if _, rest, found = strings.Cut(rest, squeeze(part)); !found {
			r.Fatalf("$ %s\nprinted\n%s\nwhich lacks\n%s", line, out, part)
		}
	}
}

// standInOllama lists no model. Asked anyway, it calls the first tool with the
// question's last word, and then repeats the result.
func standInOllama(w http.ResponseWriter, r *http.Request) {
	request := gjson.ParseBytes(must(io.ReadAll(r.Body)))
	last, tool := request.Get("messages|@reverse|0"), request.Get("tools.0.function")
	switch words := strings.Fields(last.Get("content").Str); {
	case r.URL.Path != "/api/chat":
		fmt.Fprint(w, `{"models":[],"capabilities":["completion","tools"]}`)
	case last.Get("role").Str == "user" && tool.Exists():
		fmt.Fprintf(w, `{"message":{"tool_calls":[{"function":{"name":%s,"arguments":{%s:%q}}}]},"done":true,"done_reason":"stop"}`+"\n",
			tool.Get("name").Raw, tool.Get("parameters.required.0").Raw, strings.Trim(words[len(words)-1], ".?"))
	default:
		fmt.Fprintf(w, `{"message":{"content":%s},"done":true,"done_reason":"stop"}`+"\n", last.Get("content").Raw)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	notInAnchor := regexp.MustCompile(`[^\pL\d \n#_-]`)
	for _, page := range pages() {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(fence.ReplaceAllString(string(must(os.ReadFile(page))), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			text, _ := os.ReadFile(target)
			anchors := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(text)), ""), " ", "-")
			if err != nil || match[2] != "" && !strings.Contains(anchors, "#-"+match[2]+"\n") {
				t.Errorf("%s: the link %s leads nowhere", filepath.Base(page), match[0])
			}
		}
	}
}
