package agentfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"example.com/warrant"
	"example.com/warrant/agents/rules"
	"example.com/warrant/knowledge"
	"example.com/warrant/mcp"
)

// serverList is the key mcpServers: the path of an editor's file, or entries by name.
type serverList struct {
	Path    string                 `yaml:"-"`
	Entries map[string]serverEntry `yaml:"mcpServers"`
	line    int
}

func (s *serverList) UnmarshalYAML(node ast.Node) error {
	s.line = node.GetToken().Position.Line
	if path, ok := node.(*ast.StringNode); ok {
		s.Path = path.Value
		return nil
	}
	return yaml.NodeToValue(node, &s.Entries, yaml.Strict())
}

// A serverEntry adds to a launch what only an agent file may say.
type serverEntry struct {
	Launch launch `yaml:",inline"`
	// From is an editor's file, whose server of the same name is used.
	From    string        `yaml:"from"`
	Tools   []string      `yaml:"tools"`
	Reads   []string      `yaml:"reads"`
	Timeout time.Duration `yaml:"timeout"`
}

// addServers starts the servers side by side, and adds their tools after the agent's own.
func (l *loader) addServers(ctx context.Context) error {
	configs, err := l.serverConfigs()
	if err != nil {
		return l.fault(l.file.Servers.line, err)
	}
	clients, errs := make([]*mcp.Client, len(configs)), make([]error, len(configs))
	var starting sync.WaitGroup
	for i, config := range configs {
		starting.Go(func() { clients[i], errs[i] = mcp.Connect(ctx, config) })
	}
	starting.Wait()
	for _, client := range clients {
		if client != nil {
			l.Servers, l.closers = append(l.Servers, client), append(l.closers, client.Close)
		}
	}
	l.Tools = mcp.Tools(l.Tools, l.Servers...)
	return errors.Join(errs...)
}

func (l *loader) serverConfigs() (configs []mcp.Config, err error) {
	entries := l.file.Servers.Entries
	if path := l.file.Servers.Path; path != "" {
		file, err := readServerFile(l.resolve(path))
		if err != nil {
			return nil, err
		}
		entries = map[string]serverEntry{}
		for name := range file.Servers {
			entries[name] = serverEntry{From: path}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[name]
		file := &serverFile{Servers: map[string]launch{name: entry.Launch}, workspace: l.Dir}
		if entry.From != "" {
			if !reflect.ValueOf(entry.Launch).IsZero() {
				return nil, fmt.Errorf("the server %s comes from %s, so only tools, reads and timeout go beside from", name, entry.From)
			}
			if file, err = readServerFile(l.resolve(entry.From)); err != nil {
				return nil, err
			}
		}
		server, ok := file.Servers[name]
		if !ok {
			return nil, fmt.Errorf("%s has no server %q, only %s", entry.From, name, strings.Join(slices.Sorted(maps.Keys(file.Servers)), ", "))
		}
		if server.Disabled {
			continue
		}
		config, err := file.config(server)
		if err != nil {
			return nil, fmt.Errorf("the server %s: %w", name, err)
		}
		config.Name, config.Tools, config.Reads, config.Timeout = name, entry.Tools, entry.Reads, entry.Timeout
		configs = append(configs, config)
	}
	return configs, nil
}

// deferModel leaves the model unopened until a run needs it, so that a server
// can offer its tools at once, and with a model that is slow, absent or lacks its key.
func (l *loader) deferModel(ctx context.Context) error {
	l.Origin["model"] = cmp.Or(l.opts.Model, l.file.Model)
	if l.parent != nil {
		l.Origin["model"] = cmp.Or(l.Origin["model"], l.parent.Origin["model"])
	}
	l.Model = lateModel(sync.OnceValues(func() (warrant.Model, error) {
		later := *l // runs read l's agent meanwhile
		later.Agent = &Agent{Agent: &warrant.Agent{Model: rules.Model{Tools: l.Tools}, Origin: map[string]string{}}}
		err := later.openModel(context.WithoutCancel(ctx))
		return later.Model, err
	}))
	return nil
}

type lateModel func() (warrant.Model, error)

func (open lateModel) Name() string {
	if m, err := open(); err == nil {
		return m.Name()
	}
	return "unavailable"
}

func (open lateModel) Window(ctx context.Context) int {
	if m, err := open(); err == nil {
		return m.Window(ctx)
	}
	return 0
}

func (open lateModel) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	m, err := open()
	if err != nil {
		return nil, err
	}
	return m.Generate(ctx, req)
}

// Resources gives the agent's documents for [mcp.ServerOptions], or nil if it has none.
func (a *Agent) Resources() *mcp.Documents {
	if a.Index == nil {
		return nil
	}
	return &mcp.Documents{
		List: func(ctx context.Context) (list []warrant.Source, err error) {
			documents, err := a.Index.Documents(ctx)
			for _, d := range documents {
				if d.LeftOut == "" {
					list = append(list, warrant.Source{ID: d.ID, Title: d.Title})
				}
			}
			return list, err
		},
		Read: func(ctx context.Context, id string) (string, error) {
			d, err := a.Index.Read(ctx, id)
			if errors.Is(err, knowledge.ErrNotFound) {
				err = warrant.ErrNotFound
			}
			return d.Markdown, err
		},
	}
}
