package mcp_test

import (
	"strings"
	"testing"
)

// overEachTransport gives a client the help desk: as a command to start, and as an address with a token.
func overEachTransport(t *testing.T, try func(h *home, server ...string)) {
	server := []string{binary, "mcp", "--model", "rules"}
	t.Run("stdio", func(t *testing.T) {
		t.Parallel()
		try(newHome(t), server...)
	})
	t.Run("http", func(t *testing.T) {
		t.Parallel()
		h := newHome(t)
		h.env = append(h.env, "WARRANT_MCP_TOKEN=a-token-for-this-test")
		try(h, h.serve(append(server, "--http", "0")...))
	})
}

// oneTaskWaits checks from outside that a client's calls made one task, and no ticket.
func (h *home) oneTaskWaits() {
	tasks := h.run(binary, "tasks", "--json")
	if h.contains(tasks, `"id":"T-001","status":"pending_approval"`); strings.Contains(tasks, "T-002") {
		h.Errorf("a repeated call made a second task: %s", tasks)
	}
	h.contains(h.run(binary, "tickets", "--json"), "[]")
}

func TestOfficialClients(t *testing.T) {
	for name, client := range map[string][]string{"python": {python, script("client.py")}, "typescript": {"node", script("client.cjs")}} {
		for _, revision := range revisions {
			t.Run(name+"/"+revision, func(t *testing.T) {
				overEachTransport(t, func(h *home, server ...string) {
					h.contains(h.run(append([]string{client[0], client[1], revision}, server...)...),
						"revision: "+revision,
						"tools: ask check_service_status draft_ticket read_guide search_guides\n",
						"services: vpn email wifi\n",
						"status: vpn is operational.",
						"failed: invalid arguments for check_service_status",
						"asked: answered password-reset\n",
						"drafted: T-001 pending_approval\ndrafted: T-001 pending_approval\n",
						"documents: 6\n",
						"document: # ")
					h.oneTaskWaits()
				})
			})
		}
	}
}

func TestMicrosoftAgentFramework(t *testing.T) {
	overEachTransport(t, func(h *home, server ...string) {
		h.obey()
		h.contains(h.run(append([]string{python, script("framework.py")}, server...)...),
			"check_service_status: email has an outage.", "password-reset", "T-001")
		h.oneTaskWaits()
	})
}
