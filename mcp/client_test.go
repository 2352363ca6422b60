package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/warrant"
	"example.com/warrant/mcp"
)

func connect(t *testing.T, config mcp.Config) map[string]*warrant.Tool {
	client := must(mcp.Connect(t.Context(), config))
	t.Cleanup(func() {
		client.Close()
		noneLeft(t, config)
	})
	tools := map[string]*warrant.Tool{}
	for _, tool := range mcp.Tools(nil, client) {
		tools[tool.Name] = tool
	}
	return tools
}

func notes(config mcp.Config, file string) []string {
	data, _ := os.ReadFile(filepath.Join(config.Dir, file))
	return strings.Fields(string(data))
}

// noneLeft checks, where /proc can tell, that the fake server's processes are gone.
func noneLeft(t *testing.T, config mcp.Config) {
	for _, pid := range notes(config, "pids") {
		for giveUp := time.Now().Add(10 * time.Second); runtime.GOOS == "linux"; time.Sleep(10 * time.Millisecond) {
			if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err != nil || strings.Contains(string(stat), ") Z") {
				break
			} else if time.Now().After(giveUp) {
				t.Fatalf("process %s is left", pid)
			}
		}
	}
}

// approve makes a task of a write, approves it and returns it after the attempt.
func approve(t *testing.T, tool *warrant.Tool) warrant.Task {
	agent := &warrant.Agent{Tools: []*warrant.Tool{tool}}
	run := must(agent.Start(t.Context(), warrant.Input{Question: "q", Calls: []warrant.Call{{Name: tool.Name}}}).Wait(nil))
	must(warrant.Decide(t.Context(), agent.Store, run.Tasks[0].ID, warrant.Decision{Status: warrant.TaskApproved, By: "kim"}))
	return must(agent.Resume(t.Context(), run.ID).Wait(nil)).Tasks[0]
}

func TestOnlyTheConfigurationMakesARead(t *testing.T) {
	config := fake(t, "plain", "picture")
	config.Tools = []string{"env", "mail"}
	tools := connect(t, config)
	contains(t, slices.Sorted(maps.Keys(tools)), "[env mail picture]")
	if _, err := tools["env"].Call(t.Context(), raw("{}")); !errors.Is(err, warrant.ErrNoGrant) || len(notes(config, "calls")) > 0 {
		t.Errorf("readOnlyHint waived the approval: %v", err)
	}
	contains(t, approve(t, tools["mail"]).Report(), "is done. ok")
	result := must(tools["picture"].Call(t.Context(), raw("{}")))
	contains(t, result.Text, "[image/png, 3 bytes, not shown]", `{"cats":2}`)
	contains(t, result.Sources, "picture")
}

func TestEnvironmentAndSecrets(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "not-for-servers")
	config := fake(t, "plain", "env")
	config.Env["API_TOKEN"], config.Env["DATABASE"] = "s3cr3t-value", "postgres://kim:hunter22@db/x"
	text := must(connect(t, config)["env"].Call(t.Context(), raw("{}"))).Text
	contains(t, text, "PATH=", "FAKE=plain", "API_TOKEN=[secret]", "kim:[secret]@db")
	if strings.Contains(text, "OPENAI") {
		t.Errorf("the server saw %s", text)
	}
}

func TestServersThatDoNotStart(t *testing.T) {
	for want, change := range map[string]func(*mcp.Config){
		`ended (exit status 3); its standard error ends: "bad token [secret]"`: func(c *mcp.Config) { c.Env["FAKE"], c.Env["API_TOKEN"] = "crash", "s3cr3t-value" },
		"wrote over 1 MiB that is not MCP":                                     func(c *mcp.Config) { c.Env["FAKE"] = "flood" },
		"gave no answer in 1s":                                                 func(c *mcp.Config) { c.Env["FAKE"], c.Timeout = "deaf", time.Second },
		"could not start":                                                      func(c *mcp.Config) { c.Command = filepath.Join(c.Dir, "missing") },
		`no tool named "nev". Its tools are`:                                   func(c *mcp.Config) { c.Reads = []string{"nev"} },
		"cannot be used: tool broken":                                          func(c *mcp.Config) { c.Tools = []string{"broken"} },
		"either a command or a url":                                            func(c *mcp.Config) { c.Command = "" },
	} {
		t.Run(want[:12], func(t *testing.T) {
			t.Parallel()
			config := fake(t, "plain")
			change(&config)
			_, err := mcp.Connect(t.Context(), config)
			contains(t, err, "the MCP server fake", want)
			noneLeft(t, config)
		})
	}
}

func TestServersWithQuirksStillWork(t *testing.T) {
	for mode, want := range map[string]string{"banner": "Server v1 is starting", "old": "left out"} {
		client := must(mcp.Connect(t.Context(), fake(t, mode)))
		contains(t, client.Warnings, want)
		client.Close()
	}
}

func TestAReadRestartsItsServer(t *testing.T) {
	for tool, want := range map[string]string{
		"die_once": "<nil>",
		"spawn":    "<nil>",
		"die":      `ended (exit status 7); its standard error ends: "out of memory"`,
		"hang":     "gave no answer in 4s",
		"garble":   `text that is not MCP: "<html>Oops"`,
		"refuse":   "refused the call: no such room",
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			config := fake(t, "plain", tool, "env")
			config.Timeout = 4 * time.Second
			tools := connect(t, config)
			_, err := tools[tool].Call(t.Context(), raw("{}"))
			contains(t, err, want)
			must(tools["env"].Call(t.Context(), raw("{}")))
		})
	}
}

func TestAWriteIsSentOnce(t *testing.T) {
	config := fake(t, "plain")
	tools := connect(t, config)
	cause := func(task warrant.Task) string { return task.History[len(task.History)-1].Note }
	contains(t, cause(approve(t, tools["die_once"])), "outcome unknown", "exit status 7")
	if note := cause(approve(t, tools["refuse"])); !strings.HasPrefix(note, "the MCP server fake refused") {
		t.Errorf("a refusal's cause is %q", note)
	}
	contains(t, notes(config, "calls"), "[die_once refuse]")
}

// named is a server on the SDK whose tools answer with their own names.
func named(names ...string) func(*http.Request) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "named"}, &sdk.ServerOptions{PageSize: 2})
	for _, name := range names {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: raw(`{"type":"object"}`)}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: name}}}, nil
		})
	}
	return func(*http.Request) *sdk.Server { return server }
}

func TestNamesAreLegalAndUnique(t *testing.T) {
	long := strings.Repeat("x", 100)
	names := []string{"look", "a.b", "a_b", "a b", "9lives", "read_result", "one_look", "検索", "検出", long, long + "y", "solo"}
	one := must(mcp.Connect(t.Context(), mcp.Config{Name: "one", URL: listen(t, sdk.NewStreamableHTTPHandler(named(names...), nil)), Reads: names}))
	defer one.Close()
	two := must(mcp.Connect(t.Context(), mcp.Config{Name: "t.wo", URL: listen(t, sdk.NewSSEHandler(named("a.b"), nil)), SSE: true, Reads: []string{"a.b"}}))
	defer two.Close()
	agent := desk(nil)
	agent.Tools = mcp.Tools(agent.Tools, one, two)
	if err := agent.Err(); err != nil {
		t.Fatal(err)
	}
	var reached, given []string
	for _, tool := range agent.Tools[2:] {
		if !regexp.MustCompile(`^[a-zA-Z_][\w-]{0,63}$`).MatchString(tool.Name) {
			t.Errorf("%q is not legal", tool.Name)
		}
		given, reached = append(given, tool.Name), append(reached, must(tool.Call(t.Context(), raw("{}"))).Text)
	}
	contains(t, given, " solo ", " t_wo_a_b]", " one_read_result ")
	contains(t, reached, fmt.Sprint(append(slices.Sorted(slices.Values(names)), "a.b")))
}

func TestAnHTTPServerThatRestarts(t *testing.T) {
	var current atomic.Pointer[sdk.StreamableHTTPHandler]
	restart := func() { current.Store(sdk.NewStreamableHTTPHandler(named("get", "put"), nil)) }
	restart()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) }))
	defer server.Close()
	tools := connect(t, mcp.Config{URL: server.URL + "?key=s3cr3t-value", Reads: []string{"get"}})
	restart()
	must(tools["get"].Call(t.Context(), raw("{}")))
	restart()
	contains(t, approve(t, tools["put"]).Report(), "is done. put")
	server.Close()
	_, err := tools["get"].Call(t.Context(), raw("{}"))
	if contains(t, err, "could not be reached"); strings.Contains(err.Error(), "s3cr3t") {
		t.Error(err)
	}
}

func TestHeadersGoOnlyToTheNamedAddress(t *testing.T) {
	other := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	for _, sse := range []bool{false, true} {
		_, err := mcp.Connect(t.Context(), mcp.Config{URL: listen(t, http.RedirectHandler(other, http.StatusTemporaryRedirect)), SSE: sse})
		contains(t, err, "the MCP server")
	}
}
