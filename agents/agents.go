// Package agents embeds the built-in agents. Each is an ordinary agent folder,
// which `warrant init` copies out.
package agents

import (
	"embed"
	"io/fs"
	"slices"
)

//go:embed helpdesk calculator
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

// Folder returns a built-in agent's files, if there is one of that name.
func Folder(name string) (fs.FS, bool) {
	if !slices.Contains(Names(), name) {
		return nil, false
	}
	folder, err := fs.Sub(folders, name)
	return folder, err == nil
}
