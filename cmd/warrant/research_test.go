package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/warrant/internal/standin"
)

func TestAReportKilledWhileEditingResumesWithoutItsResearch(t *testing.T) {
	const body = "The ensemble Kalman filter is a recursive filter for problems with many variables. It replaces the covariance matrix with the sample covariance of an ensemble"
	services := standin.Start()
	defer services.Close()
	script := &standIns{replies: []string{
		`{"steps":[{"task":"Find background on the filter","role":"researcher"},{"task":"Write a first draft","role":"writer"},{"task":"Edit the whole report","role":"editor"}]}`,
		`call search_wikipedia {"query":"ensemble Kalman filter"}`,
		body + `.\nSources: wikipedia:Ensemble_Kalman_filter`,
		body + " [1].",
	}}
	var calls, edits atomic.Int32
	editing := make(chan struct{})
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/chat/completions" {
			http.NotFound(w, r)
			return
		}
		calls.Add(1)
		if sent, _ := io.ReadAll(r.Body); strings.Contains(string(sent), "You edit a report") && edits.Add(1) == 1 {
			close(editing)
			<-r.Context().Done()
			return
		}
		script.reply(w, r)
	}))
	defer model.Close()

	home := t.TempDir()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "warrant", args...)
		// Each process has a cache of its own, so only the journal can spare a search.
		cmd.Env = append(os.Environ(), "WARRANT_DB="+filepath.Join(home, "db"), "XDG_CACHE_HOME="+t.TempDir(), "OPENAI_BASE_URL="+model.URL+"/v1",
			"WARRANT_ARXIV_URL="+services.URL, "WARRANT_WIKIPEDIA_URL="+services.URL, "WARRANT_SEARCH_URL="+services.URL)
		return cmd
	}
	page := filepath.Join(home, "report.html")
	first := command("research", "--model", "openai:script", "-o", page, "the ensemble Kalman filter for time series forecasting")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- first.Wait() }()
	select {
	case err := <-ended:
		t.Fatalf("it ended before the editing: %v", err)
	case <-editing:
		_ = first.Process.Kill()
		<-ended
	}

	out, err := command("resume", "--json").Output()
	var run struct{ Run, Status string }
	if err != nil || json.Unmarshal(out, &run) != nil || run.Status != "answered" {
		t.Fatalf("%v: %s", err, out)
	}
	if got := fmt.Sprint(len(services.Requests()), calls.Load()); got != "1 6" {
		t.Errorf("searches and model calls: %s", got)
	}
	if html, _ := os.ReadFile(page); !strings.Contains(string(html), "<p>"+body+" [1].</p>") {
		t.Errorf("the page is %s", html)
	}
	if out, err := command("replay", run.Run).CombinedOutput(); err != nil {
		t.Errorf("replay: %v: %s", err, out)
	}
}
