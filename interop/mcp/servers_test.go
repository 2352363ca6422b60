package mcp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEverythingServer(t *testing.T) {
	for name, kind := range map[string]string{"stdio": "stdio", "streamableHttp": "http", "sse": "sse"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.obey()
			entry := fmt.Sprintf("command: %q, env: {GIVEN: yes}", npmProgram("mcp-server-everything"))
			if kind != "stdio" {
				url := h.serve("node", "--require", script("loopback.cjs"), npmProgram("mcp-server-everything"), name)
				if kind == "sse" {
					url = strings.TrimSuffix(url, "mcp") + "sse"
				}
				entry = fmt.Sprintf("type: %s, url: %q", kind, url)
			}
			h.write("agent.md", "---\nmcpServers:\n  all: {"+entry+", reads: [get-sum, get-env, get-tiny-image, get-structured-content]}\n---\n")
			ask := func(question string) string { return h.run(binary, "ask", "--agent", ".", "--json", question) }

			report := h.run(binary, "doctor", "--agent", ".", "--offline")
			if h.contains(report, "all speaks 202", "READY"); strings.Contains(report, "left out") {
				t.Errorf("a tool cannot be used: %s", report)
			}
			h.contains(ask(`get-sum {"a": 2, "b": 40}`), `"status":"answered"`, "is 42")
			h.contains(ask(`get-sum {"a": "two"}`), "invalid arguments")
			h.contains(ask(`get-tiny-image {}`), "[image/png, ")
			h.contains(ask(`get-structured-content {"location": "Chicago"}`), "temperature")
			// The server marks echo as read-only, and the agent file does not.
			h.contains(ask(`echo {"message": "hi"}`), `"status":"pending_approval"`)
			if kind == "stdio" {
				env := ask(`get-env {}`)
				if h.contains(env, "GIVEN"); strings.Contains(env, "OPENAI_BASE_URL") {
					t.Errorf("the server saw our environment: %s", env)
				}
			}
		})
	}
}

func TestFilesystemServer(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.obey()
	h.write("files/hours.txt", "Open from 9 to 17.")
	h.write(".vscode/mcp.json", fmt.Sprintf(`{
		// As an editor has it.
		"servers": {"files": {"command": %q, "args": ["${workspaceFolder}/files"],}}
	}`, npmProgram("mcp-server-filesystem")))
	h.write("agent.md", "---\nmcpServers:\n  files: {from: .vscode/mcp.json, reads: [read_text_file]}\n---\n")
	ask := func(tool, file, more string) string {
		return h.run(binary, "ask", "--agent", ".", "--json", fmt.Sprintf(`%s {"path": %q%s}`, tool, filepath.Join(h.dir, "files", file), more))
	}
	holds := func(file, want string) {
		t.Helper()
		if got, _ := os.ReadFile(filepath.Join(h.dir, "files", file)); string(got) != want {
			t.Fatalf("%s holds %q, want %q", file, got, want)
		}
	}

	h.contains(ask("read_text_file", "hours.txt", ""), `"answer":"Open from 9 to 17."`)
	h.contains(ask("read_text_file", "missing.txt", ""), `"error":"ENOENT`)

	h.contains(ask("write_file", "note.txt", `, "content": "Closed on Friday."`), `"id":"T-001","status":"pending_approval"`)
	h.contains(ask("write_file", "hours.txt", `, "content": "Never open."`), `"id":"T-002","status":"pending_approval"`)
	h.run(binary, "resume", "T-001")
	h.run(binary, "approve", "T-001")
	h.run(binary, "reject", "T-002", "--note", "We are open.")
	holds("note.txt", "")

	h.contains(h.run(binary, "resume", "--json"), `"id":"T-001","status":"done"`, `"id":"T-002","status":"rejected"`)
	holds("note.txt", "Closed on Friday.")
	holds("hours.txt", "Open from 9 to 17.")

	h.write("files/note.txt", "Edited since.")
	h.run(binary, "resume", "T-001")
	holds("note.txt", "Edited since.")
}
