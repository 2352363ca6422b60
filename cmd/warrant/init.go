package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"example.com/warrant/agents"
)

func (a *app) initCommand() *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:     "init DIR",
		Short:   "Copy a built-in agent into a folder, to make it your own",
		Example: "  warrant init desk\n  warrant init sums --from calculator",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := args[0]
			folder, ok := agents.Folder(from)
			if !ok {
				return badInput("there is no built-in agent %q; they are %s", from, strings.Join(agents.Names(), ", "))
			}
			// Checked first, so that a refusal leaves nothing half copied.
			err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
				if _, missing := os.Lstat(filepath.Join(dir, path)); missing == nil && !entry.IsDir() {
					return badInput("%s already exists, and init overwrites nothing", filepath.Join(dir, path))
				}
				return err
			})
			if err == nil {
				err = os.CopyFS(dir, folder)
			}
			if err == nil {
				err = a.writeEditorEntry(dir, from)
			}
			if err != nil {
				return inputError{err}
			}
			if _, builtIn := agents.Folder(dir); builtIn {
				dir = "./" + dir // the bare name would mean the built-in
			}
			a.out.line(plain, "Copied %s to %s. Edit agent.md there, then try:\n\n  warrant doctor --agent %[3]s\n  warrant chat --agent %[3]s", from, dir, shellWord(dir))
			return nil
		},
	}
	cmd.Flags().StringVar(&from, "from", "helpdesk", "the built-in to copy: "+strings.Join(agents.Names(), ", "))
	return cmd
}

// shellWord quotes a path that a shell would split or expand.
func shellWord(path string) string {
	switch {
	case !strings.ContainsAny(path, " \t\n'\"`$&|;<>()[]{}*?!#"):
		return path
	case runtime.GOOS == "windows":
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
