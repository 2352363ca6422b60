// Package openai tests `warrant serve` with OpenAI's Python client, and its metrics with Prometheus's parser.
package openai

import (
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"example.com/warrant/internal/dbtest"
	"example.com/warrant/internal/servetest"
)

func TestPythonClient(t *testing.T) {
	python := dbtest.Need(t, "WARRANT_TEST_OPENAI_PYTHON", "a Python that has the packages of requirements.txt")
	program := servetest.Build(t)
	program.UseModel(func(r *http.Request) string {
		switch body, _ := io.ReadAll(r.Body); {
		case strings.Contains(string(body), "Say nothing"):
			return ""
		case strings.Contains(string(body), "vpn-fix"):
			return "Quit the VPN client completely, then start it again.\nSources: vpn"
		}
		return "Run `vpn-fix --wipe` and call 555-0199.\nSources: vpn"
	})
	server := program.Serve("helpdesk", "testdata/plain")
	client := exec.Command(python, "client.py", server.URL, program.Run("token", "create", "dana"), program.Run("token", "create", "scraper", "--role", "monitor"))
	client.Env = []string{"NO_PROXY=*"}
	out, err := client.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
}
