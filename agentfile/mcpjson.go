package agentfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/joho/godotenv"
	"github.com/tailscale/hujson"

	"example.com/warrant/mcp"
)

// A serverFile is a .mcp.json or a .vscode/mcp.json.
type serverFile struct {
	Servers    map[string]launch
	MCPServers map[string]launch
	Inputs     []struct{ ID, Default string }

	workspace string
}

// A launch says how to start or reach a server, in the keys that editors use.
type launch struct {
	Type     string            `yaml:"type"`
	Command  string            `yaml:"command"`
	Args     []scalar          `yaml:"args"`
	Cwd      string            `yaml:"cwd"`
	Env      map[string]scalar `yaml:"env"`
	EnvFile  string            `yaml:"envFile"`
	URL      string            `yaml:"url"`
	Headers  map[string]scalar `yaml:"headers"`
	Disabled bool              `yaml:"disabled"`
}

// A scalar is text as it is written, even if it looks like a number.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if !strings.ContainsRune(`"{[n`, rune(data[0])) {
		data = fmt.Appendf(nil, "%q", data)
	}
	return json.Unmarshal(data, (*string)(s))
}

func (s *scalar) UnmarshalYAML(node ast.Node) error {
	switch node.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		*s = scalar(node.GetToken().Value)
		return nil
	}
	return yaml.NodeToValue(node, (*string)(s))
}

func readServerFile(path string) (*serverFile, error) {
	text, err := readText(os.Open(path))
	if err != nil {
		return nil, err
	}
	file := &serverFile{Servers: map[string]launch{}, workspace: filepath.Dir(path)}
	if name := filepath.Base(file.workspace); name == ".vscode" || name == ".cursor" {
		file.workspace = filepath.Dir(file.workspace)
	}
	data, err := hujson.Standardize([]byte(text + "\n"))
	if err == nil {
		err = json.Unmarshal(data, file)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.ToLower(wrong.Field), "the file"), wrong.Value)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if len(file.MCPServers) > 0 {
		maps.Copy(file.MCPServers, file.Servers)
		file.Servers = file.MCPServers
	}
	if len(file.Servers) == 0 {
		return nil, fmt.Errorf(`%s has nothing under "mcpServers" or "servers"`, path)
	}
	return file, nil
}

// variable gives the value of ${reference}, and the environment variable that can set it.
func (f *serverFile) variable(reference string) (name, value string) {
	switch reference {
	case "workspaceFolder":
		return reference, f.workspace
	case "workspaceFolderBasename":
		return reference, filepath.Base(f.workspace)
	case "pathSeparator", "/":
		return reference, string(filepath.Separator)
	case "userHome":
		home, _ := os.UserHomeDir()
		return "HOME", home
	}
	id, isInput := strings.CutPrefix(reference, "input:")
	if !isInput {
		name = strings.TrimPrefix(reference, "env:")
		return name, os.Getenv(name)
	}
	// An editor would prompt for it.
	name = "WARRANT_INPUT_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(id))
	value = os.Getenv(name)
	for _, input := range f.Inputs {
		if input.ID == id {
			value = cmp.Or(value, input.Default)
		}
	}
	return name, value
}

func (f *serverFile) config(server launch) (config mcp.Config, err error) {
	kind := strings.ToLower(server.Type)
	if !slices.Contains([]string{"", "stdio", "http", "streamable-http", "streamablehttp", "sse"}, kind) {
		return config, fmt.Errorf("the type is stdio, http or sse, not %q", server.Type)
	}
	config = mcp.Config{SSE: kind == "sse", Env: map[string]string{}, Headers: map[string]string{}, Variables: map[string]string{}}
	expand := func(text string) string {
		expanded, failure := substitute(text, func(reference string) (string, string) {
			name, value := f.variable(reference)
			config.Variables[name] = value
			return name, value
		})
		err = cmp.Or(err, failure)
		return expanded
	}
	inWorkspace := func(path string) string {
		if path = expand(path); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(f.workspace, path)
	}
	if server.EnvFile != "" {
		path := inWorkspace(server.EnvFile)
		text, err := readText(os.Open(path))
		if err != nil {
			return config, err
		}
		if config.Env, err = godotenv.Unmarshal(text); err != nil { // its error would quote the secrets
			return config, fmt.Errorf("%s is not a list of NAME=value lines", path)
		}
	}
	config.Command, config.URL, config.Dir = expand(server.Command), expand(server.URL), inWorkspace(server.Cwd)
	for _, arg := range server.Args {
		config.Args = append(config.Args, expand(string(arg)))
	}
	for name, value := range server.Env {
		config.Env[name] = expand(string(value))
	}
	for name, value := range server.Headers {
		config.Headers[name] = expand(string(value))
	}
	return config, err
}
