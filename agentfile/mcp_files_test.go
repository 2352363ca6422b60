package agentfile

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestAProgramsEntry(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, ".vscode", "mcp.json")
	_ = os.Mkdir(filepath.Dir(path), 0o700)
	_ = os.WriteFile(filepath.Join(dir, ".env"), []byte("# keys\r\nKEY='a b'\r\nPORT=1\r\n"), 0o600)
	_ = os.WriteFile(path, []byte(`{"servers": {"a": {"command": "run", "args": ["${workspaceFolder}", "$HOME", 1.10],
		"cwd": "sub", "envFile": "${workspaceFolder}/.env", "env": {"PORT": 8080, "DEBUG": true}, "dev": {"watch": "*"}}}}`), 0o600)
	file, err := readServerFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got, err := file.config(file.Servers["a"])
	if err != nil || got.Dir != filepath.Join(dir, "sub") || !reflect.DeepEqual(got.Args, []string{dir, "$HOME", "1.10"}) ||
		!reflect.DeepEqual(got.Env, map[string]string{"KEY": "a b", "PORT": "8080", "DEBUG": "true"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzServerFile(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": "${X:-y}", "args": [1, null, "${/}"], "env": {"A": false}}}} // c`)
	f.Add(`{"servers": {"a": null}, "inputs": [{"id": "x"}]}`)
	path := filepath.Join(f.TempDir(), "mcp.json")
	f.Fuzz(func(t *testing.T, text string) {
		_ = os.WriteFile(path, []byte(text), 0o600)
		file, err := readServerFile(path)
		if err != nil {
			return
		}
		for _, server := range file.Servers {
			server.EnvFile = "" // it could name any file
			if config, err := file.config(server); err == nil && len(config.Args) != len(server.Args) {
				t.Errorf("%q gave the arguments %q", text, config.Args)
			}
		}
	})
}

func FuzzSkillValue(f *testing.F) {
	f.Add("name: a # b\ndescription: >-\n  One\n\n  two.\n")
	f.Add("description: 'open")
	f.Fuzz(func(t *testing.T, head string) {
		if value := skillValue(head, "description"); strings.ContainsAny(value, "\r\n") {
			t.Errorf("%q is more than one line of the prompt", value)
		}
	})
}
