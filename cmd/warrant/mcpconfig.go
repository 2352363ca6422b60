package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/warrant/agentfile"
)

// mcpClients says where each client keeps its servers.
var mcpClients = map[string]string{
	"claude": ".mcp.json, or Claude Desktop's claude_desktop_config.json",
	"codex":  "~/.codex/config.toml",
	"cursor": ".cursor/mcp.json",
	"vscode": ".vscode/mcp.json",
}

func (a *app) mcpConfigCommand() *cobra.Command {
	clients := slices.Sorted(maps.Keys(mcpClients))
	return &cobra.Command{
		Use:       "config [" + strings.Join(clients, "|") + "]",
		Short:     "Print the entry that lets an MCP client start this agent",
		ValidArgs: clients,
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			client := append(args, "claude")[0]
			a.options.LateModel = true
			agent, err := a.keep(agentfile.Load(cmd.Context(), a.agent, a.options))
			if err != nil {
				return err
			}
			// A client starts the server in another folder, and without this shell's variables.
			flags := []string{"--agent", agent.Origin["agent"]}
			for _, flag := range [][]string{{"--docs", agent.Origin["docs"]}, {"--model", a.options.Model}, {"--embed", a.options.Embed}} {
				if flag[1] != "" {
					flags = append(flags, flag...)
				}
			}
			for _, name := range []string{"max-steps", "bare", "user"} {
				if flag := cmd.Flag(name); flag.Changed {
					flags = append(flags, "--"+name+"="+flag.Value.String())
				}
			}
			if strings.Contains(a.db, "://") {
				a.log.line(plain, "The database's URL may hold a password, so it is left out: set WARRANT_DB under \"env\".")
			} else if db, err := filepath.Abs(a.db); err == nil {
				flags = append(flags, "--db", db)
			}
			command, err := os.Executable()
			if err != nil {
				return err
			}
			a.log.line(dim, "Add this to %s:", mcpClients[client])
			_, err = os.Stdout.Write(mcpEntry(client, agent.Name, command, flags...))
			return err
		},
	}
}

func mcpEntry(client, name, command string, flags ...string) []byte {
	args := append([]string{"mcp"}, flags...)
	if client == "codex" { // JSON's strings and lists are TOML's too
		quote := func(value any) []byte { data, _ := json.Marshal(value); return data }
		return fmt.Appendf(nil, "[mcp_servers.%s]\ncommand = %s\nargs = %s\n", quote(name), quote(command), quote(args))
	}
	type server struct {
		Type    string   `json:"type"`
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	key := "mcpServers"
	if client == "vscode" {
		key = "servers"
	}
	data, _ := json.MarshalIndent(map[string]map[string]server{key: {name: {"stdio", command, args}}}, "", "  ")
	return append(data, '\n')
}

// writeEditorEntry offers the agent in dir to VS Code, unless dir already has such a file.
func (a *app) writeEditorEntry(dir, name string) error {
	path := filepath.Join(dir, ".vscode", "mcp.json")
	if _, err := os.Lstat(path); err == nil {
		a.log.line(plain, "%s is left as it is. `warrant mcp config vscode` prints this agent's entry.", path)
		return nil
	}
	command, err := os.Executable()
	if err != nil {
		return err
	}
	if _, err := exec.LookPath("warrant"); err == nil {
		command = "warrant" // so that the file works on a colleague's machine
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, mcpEntry("vscode", name, command, "--agent", "${workspaceFolder}"), 0o666)
}
