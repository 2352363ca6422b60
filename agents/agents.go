// Package agents embeds the built-in agents. Each is an ordinary agent folder,
// which `warrant init` copies out.
package agents

import (
	"embed"
	"io/fs"
)

//go:embed helpdesk calculator research todo verifier
var folders embed.FS

// Names lists the built-in agents.
func Names() []string {
	entries, _ := folders.ReadDir(".")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// Folder returns a built-in agent's files, if there is one of that name. A
// member of a team has a name such as "research/writer".
func Folder(name string) (fs.FS, bool) {
	if _, err := fs.Stat(folders, name+"/agent.md"); err != nil {
		return nil, false
	}
	folder, err := fs.Sub(folders, name)
	return folder, err == nil
}
