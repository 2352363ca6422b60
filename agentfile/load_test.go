package agentfile_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/agents"
	"example.com/warrant/warranttest"
)

func loadText(t *testing.T, text string) (*agentfile.Agent, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "agent.md"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	agent, err := agentfile.Load(t.Context(), dir, agentfile.Options{Model: "rules", CacheDir: t.TempDir()})
	if err == nil {
		t.Cleanup(func() { agent.Close() })
	}
	return agent, err
}

func TestEveryBuiltInAgentLoads(t *testing.T) {
	for _, name := range agents.Names() {
		agent, err := agentfile.Load(t.Context(), name, agentfile.Options{Model: "rules", CacheDir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		if agent.Close(); agent.Name != name || agent.Description == "" {
			t.Errorf("%s is named %q and described as %q", name, agent.Name, agent.Description)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "---\nname: sums\nmaxTurns: 3\ntools:\n  - calculate\n---\nAdd.\n\nThen stop.\n"
	for name, text := range map[string]string{
		"clean":       clean,
		"BOM":         "\ufeff" + clean,
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":          strings.ReplaceAll(clean, "\n", "\r"),
		"no-break":    strings.ReplaceAll(clean, ": ", ":\u00a0"),
		"blank lines": "\n\n" + strings.Replace(clean, "tools", "\ntools", 1) + "\n\n",
		"spaces":      strings.ReplaceAll(clean, "---\n", "--- \n"),
		"letter case": strings.NewReplacer("maxTurns", "MaxTurns", "calculate", "Calculate").Replace(clean),
		"one line":    strings.Replace(clean, "\n  - ", " ", 1),
	} {
		agent, err := loadText(t, text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if agent.Name != "sums" || *agent.Limits.Steps != 3 || len(agent.Tools) != 1 || agent.Instructions != "Add.\n\nThen stop." {
			t.Errorf("%s: got %+v", name, agent.Agent)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for head, want := range map[string]string{
		"maxTruns: 3":                  `agent.md:2: unknown key "maxTruns"; the nearest is "maxTurns"`,
		"tools:\n  - serch_guides":     `agent.md:3: unknown tool "serch_guides"; the nearest is "search_guides"`,
		"maxTurns: many":               "agent.md:2: \"maxTurns: many\" needs a whole number",
		"maxTurns: -1":                 "negative",
		"tools: [search_guides]":       "needs documents",
		"tools: [calculate,calculate]": "already taken",
		"prefetch: [calculate]":        "not one of the agent's tools",
		"tools: [{name: a, url: 'http://127.0.0.1/${WARRANT_UNSET}'}]": "WARRANT_UNSET is not set",
		"tools: [{name: a, url: 'http://127.0.0.1/', effect: safe}]":   "read or write",
	} {
		if _, err := loadText(t, "---\n"+head+"\n---\n"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", head, err, want)
		}
	}
}

func TestASecretReachesNoJournal(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad token "+r.Header.Get("Authorization"), http.StatusForbidden)
	}))
	defer server.Close()
	t.Setenv("DESK_TOKEN", "s3cret-t0ken")
	agent, err := loadText(t, "---\ntools: [{name: peek, effect: read, url: '"+server.URL+"', headers: {Authorization: 'Bearer ${DESK_TOKEN}'}}]\n---\n")
	if err != nil {
		t.Fatal(err)
	}
	agent.Model = warranttest.Script(warranttest.Call("peek", "{}"), warranttest.Say("No luck."))
	run, err := agent.Ask(t.Context(), "Peek.")
	if err != nil || run.Status != warrant.Answered {
		t.Fatal(run, err)
	}
	if journal, _ := json.Marshal(run.Events); strings.Contains(string(journal), "s3cret") || !strings.Contains(string(journal), "bad token") {
		t.Errorf("the journal is %s", journal)
	}
}
