package agentfile_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/agents"
	"example.com/warrant/mcp"
	"example.com/warrant/store"
	"example.com/warrant/warranttest"
)

// loadTree writes pairs of a path and its text into a new folder, and loads that with rules.
func loadTree(t *testing.T, pathsAndTexts ...string) (*agentfile.Agent, error) {
	dir := t.TempDir()
	for i := 0; i < len(pathsAndTexts); i += 2 {
		path := filepath.Join(dir, pathsAndTexts[i])
		noFault(t, os.MkdirAll(filepath.Dir(path), 0o700))
		noFault(t, os.WriteFile(path, []byte(pathsAndTexts[i+1]), 0o600))
	}
	agent, err := agentfile.Load(t.Context(), dir, agentfile.Options{Model: "rules", CacheDir: t.TempDir()})
	if err == nil {
		t.Cleanup(func() { agent.Close() })
	}
	return agent, err
}

func noFault(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func says(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %q, want %q in it", fmt.Sprint(got), want)
		}
	}
}

// serveOverMCP gives the address of a server that wants the token "sesame".
func serveOverMCP(t *testing.T, agent *warrant.Agent) string {
	handler, err := mcp.NewServer(agent, mcp.ServerOptions{Token: "sesame"})
	noFault(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func builtInForMCP(t *testing.T, name string) *agentfile.Agent {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	noFault(t, err)
	agent, err := agentfile.Load(t.Context(), name, agentfile.Options{Model: "rules", Store: db, CacheDir: t.TempDir()})
	noFault(t, err)
	t.Cleanup(func() { agent.Close(); db.Close() })
	return agent
}

func TestTheHelpDeskIsTheSameOverMCP(t *testing.T) {
	local := builtInForMCP(t, "helpdesk")
	remote, err := loadTree(t, "agent.md", fmt.Sprintf(`---
mcpServers:
  desk:
    url: %s
    headers: {Authorization: Bearer sesame}
    tools: [draft_ticket]
    reads: [check_service_status, search_guides, read_guide]
evidence: true
prefetch: [check_service_status, search_guides]
contact: %q
---`, serveOverMCP(t, builtInForMCP(t, "helpdesk").Agent), local.Contact))
	noFault(t, err)

	conversations := [][]string{
		{"My VPN keeps dropping", "What if that does not work?", "Is it down?"},
		{"Outlook will not connect", "Is it back yet?"},
		{"The printer is jammed", "That did not help, please open a ticket"},
	}
	folder, _ := agents.Folder("helpdesk")
	cases, err := fs.ReadFile(folder, "cases.jsonl")
	noFault(t, err)
	for line := range strings.Lines(string(cases)) {
		var c struct{ Question string }
		noFault(t, json.Unmarshal([]byte(line), &c))
		conversations = append(conversations, []string{c.Question})
	}
	seen := map[warrant.Status]int{}
	for i, questions := range conversations {
		for _, question := range questions {
			var runs [2]*warrant.Run
			for side, agent := range []*agentfile.Agent{local, remote} {
				runs[side], err = agent.Start(t.Context(), warrant.Input{Question: question, Session: fmt.Sprint(i)}).Wait(nil)
				noFault(t, err)
			}
			if !reflect.DeepEqual(runs[0].Steps, runs[1].Steps) || !reflect.DeepEqual(runs[0].Outcome, runs[1].Outcome) {
				t.Errorf("%s\nbuilt in: %+v %+v\nover MCP: %+v %+v", question, runs[0].Outcome, runs[0].Steps, runs[1].Outcome, runs[1].Steps)
			}
			seen[runs[1].Status]++
		}
	}
	if seen[warrant.Answered] == 0 || seen[warrant.NeedsInfo] == 0 || seen[warrant.PendingApproval] == 0 {
		t.Errorf("the questions should reach each outcome: %v", seen)
	}
}

func TestAServersResultIsEvidence(t *testing.T) {
	sums := *builtInForMCP(t, "calculator").Agent
	sums.Checks = nil // as a server that names no sources
	agent, err := loadTree(t, "agent.md", "---\nevidence: true\nmcpServers:\n  sums: {url: "+serveOverMCP(t, &sums)+", headers: {Authorization: Bearer sesame}, reads: [calculate]}\n---")
	noFault(t, err)
	for answer, want := range map[string]warrant.Status{"It is 42.\nSources: calculate": warrant.Answered, "It is 57.\nSources: calculate": warrant.NeedsInfo, "It is 42.\nSources: atlas": warrant.NeedsInfo} {
		agent.Model = warranttest.Script(warranttest.Call("calculate", `{"expression":"6*7"}`), warranttest.Say(answer))
		run, err := agent.Ask(t.Context(), "What is 6*7?")
		if noFault(t, err); run.Status != want {
			t.Errorf("%q is %s: %s", answer, run.Status, run.Answer)
		}
	}
}

func TestEditorsFilesNameServers(t *testing.T) {
	t.Setenv("SUMS", serveOverMCP(t, builtInForMCP(t, "calculator").Agent))
	t.Setenv("WARRANT_INPUT_API_TOKEN", "sesame")
	for path, text := range map[string]string{
		".mcp.json": `{"mcpServers": {"sums": {"type": "http", "url": "${SUMS}", "headers": {"Authorization": "Bearer ${UNSET_TOKEN:-sesame}"}},
			"off": {"command": "${UNSET}", "disabled": true}}}`,
		".vscode/mcp.json": "\uFEFF{ // mine\r\n" + `"inputs": [{"id": "api-token", "type": "promptString"}, {"id": "scheme", "default": "Bearer"}],
			"servers": {"sums": {"url": "${env:SUMS}", /* the token */ "headers": {"Authorization": "${input:scheme} ${input:api-token}",},},},}`,
	} {
		for key, read := range map[string]bool{path: false, "{sums: {from: " + path + ", reads: [calculate]}}": true} {
			agent, err := loadTree(t, "agent.md", "---\nmcpServers: "+key+"\n---", path, text)
			noFault(t, err)
			if tool := agent.Tools[len(agent.Tools)-1]; tool.Name != "calculate" || tool.Read != read {
				t.Errorf("%s gave %s, a read: %v", key, tool.Name, tool.Read)
			}
		}
	}
}

func TestFaultsInServerEntries(t *testing.T) {
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer locked.Close()
	for _, c := range []struct{ key, file, want string }{
		{"{a: {comand: x}}", "", `agent.md:2: unknown key "comand"; the nearest is "command"`},
		{"{a: {}}", "", "give either a command or a url"},
		{"{a: {command: '${UNSET}'}}", "", "the server a: the environment variable UNSET is not set"},
		{"{a: {type: ws, url: x}}", "", "stdio, http or sse"},
		{"{a: {url: '" + locked.URL + "'}}", "", "Unauthorized"},
		{"{a: {from: m.json, command: x}}", "", "only tools, reads and timeout"},
		{"{b: {from: m.json}}", `{"servers": {"a": {}}}`, `has no server "b", only a`},
		{"gone.json", "", "gone.json"},
		{"m.json", "{\n\"servers\": {\"a\" {}}}", "m.json: line 2"},
		{"m.json", `{"servers": {"a": {"args": "x"}}}`, "args cannot be a JSON string"},
		{"m.json", `{"server": {}}`, `nothing under "mcpServers" or "servers"`},
		{"m.json", `{"servers": {"a": {"command": "${input:my-key}"}}}`, "WARRANT_INPUT_MY_KEY is not set"},
		{"m.json", `{"servers": {"a": {"command": "x", "envFile": "m.json"}}}`, "is not a list of NAME=value lines"},
	} {
		_, err := loadTree(t, "agent.md", "---\nmcpServers: "+c.key+"\n---", "m.json", c.file)
		says(t, err, c.want)
	}
}
