// Package agentfile turns a folder with agent.md into an agent.
//
// The file is YAML front matter and then the instructions. It can name
// programs and addresses, so it is loaded only when the caller names it, never
// because it lies in the working folder. A loaded agent records where it came
// from in each run, so that [Reopen] can build it again in another process.
package agentfile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/warrant"
	"example.com/warrant/agents"
	"example.com/warrant/internal/secret"
	"example.com/warrant/knowledge"
	"example.com/warrant/mcp"
	"example.com/warrant/model"
)

// Options override the file, and say where things are kept.
type Options struct {
	// Model and Embed are names such as "ollama:qwen3:4b". With no Model here
	// or in the file, a tool-capable model in Ollama is used, or else rules.
	Model, Embed string
	// Docs is a folder to use as the agent's documents.
	Docs     string
	MaxSteps *int
	// Bare switches off the runtime's helps: prefetch, require and fallback.
	Bare bool
	// LateModel puts off finding and opening the model until a run needs it.
	LateModel bool
	// Sources override the file's, and Report is for an agent with "flow: research".
	Sources Sources
	Report  Report

	// Store keeps the journals, and the local tickets if it is a SQL store.
	Store warrant.Store
	// CacheDir holds the indexes of documents.
	CacheDir string
	// Progress is told how indexing goes, and Notice of a choice made for the user.
	Progress func(stage string, done, total int)
	Notice   func(string)

	recorded string // the model of a run that is being resumed
}

// An Agent is a loaded agent. Close it after use.
type Agent struct {
	*warrant.Agent
	// Index is the agent's documents, or nil.
	Index *knowledge.Index
	// Servers are the MCP servers that its tools come from.
	Servers []*mcp.Client
	// Members are the agents that it names, and those that they name. Closing it closes them.
	Members []*Agent
	// Files is the agent's folder, and Dir its path unless it is built in.
	Files fs.FS
	Dir   string

	closers []func() error
}

// Close releases the index and all else that the agent holds.
func (a *Agent) Close() (err error) {
	for _, release := range slices.Backward(a.closers) {
		err = errors.Join(err, release())
	}
	return err
}

// A loader builds one agent.
type loader struct {
	*Agent
	file    *file
	path    string // of the file, for errors
	opts    Options
	secrets []string // values taken from the environment

	parent *loader // the agent that named this one
	team   *shared
}

// Load builds the agent that name stands for: a built-in's name, a folder or a file.
func Load(ctx context.Context, name string, opts Options) (*Agent, error) {
	l := &loader{Agent: &Agent{Agent: &warrant.Agent{Store: opts.Store}}, opts: opts}
	if err := l.read(name); err != nil {
		return nil, err
	}
	l.team = &shared{root: l, members: map[string]*loader{l.path: l}, searches: map[string]*warrant.Tool{}}
	if err := l.assemble(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l.Agent, nil
}

func (l *loader) assemble(ctx context.Context) error {
	openModel := l.openModel
	if l.opts.LateModel {
		openModel = l.deferModel
	}
	for _, step := range []func(context.Context) error{
		l.openDocs, l.addTools, l.addSkills, l.addServers, openModel, l.addMembers, l.addChecks, l.addList, l.addHelps, l.addVerifier, l.addFlow,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := l.Err(); err != nil {
		return l.fault(0, err)
	}
	return nil
}

// OpenDocs opens an agent's documents alone, with no model and no tools.
func OpenDocs(ctx context.Context, name string, opts Options) (*knowledge.Index, error) {
	l := &loader{Agent: &Agent{Agent: new(warrant.Agent)}, opts: opts}
	if err := l.read(name); err != nil {
		return nil, err
	}
	if err := l.openDocs(ctx); err != nil {
		return nil, err
	}
	if l.Index == nil {
		return nil, fmt.Errorf("the agent %s has no documents: add docs: FOLDER, or use --docs", l.Name)
	}
	return l.Index, nil
}

// Reopen builds the agent of a recorded run. A Model or Embed in opts replaces the recorded one.
func Reopen(ctx context.Context, run *warrant.Run, opts Options) (*Agent, error) {
	origin := run.Origin
	if origin["agent"] == "" {
		return nil, fmt.Errorf("run %s was started by a Go program, which must resume it", run.ID)
	}
	opts.Model, opts.recorded = cmp.Or(opts.Model, origin["team_model"]), origin["model"]
	opts.Embed = cmp.Or(opts.Embed, origin["embed"])
	err := errors.Join(json.Unmarshal([]byte(cmp.Or(origin["sources"], "{}")), &opts.Sources), json.Unmarshal([]byte(cmp.Or(origin["report"], "{}")), &opts.Report))
	if err != nil {
		return nil, err
	}
	opts.Docs, opts.Bare = origin["docs"], origin["bare"] != ""
	if steps, err := strconv.Atoi(origin["steps"]); err == nil && opts.MaxSteps == nil {
		opts.MaxSteps = &steps
	}
	return Load(ctx, origin["agent"], opts)
}

func (l *loader) read(name string) (err error) {
	base := "agent.md"
	if folder, ok := agents.Folder(name); ok {
		l.Files, l.path = folder, name+"/"+base
	} else {
		if name, err = locate(name); err != nil {
			return err
		}
		l.path, l.Dir, base = name, filepath.Dir(name), filepath.Base(name)
		l.Files = os.DirFS(l.Dir)
	}
	text, err := readText(l.Files.Open(base))
	if err != nil {
		return err
	}
	if l.file, err = parse(text); err != nil {
		return fmt.Errorf("%s:%w", l.path, err)
	}
	f := l.file
	l.Name = cmp.Or(f.Name, filepath.Base(filepath.Dir(l.path)))
	l.Description, l.Instructions, l.Contact, l.Output = f.Description, f.instructions, f.Contact, json.RawMessage(f.Output)
	l.Limits = warrant.Limits{Steps: cmp.Or(l.opts.MaxSteps, f.MaxTurns), Tokens: f.Limits.Tokens, Dollars: f.Limits.Dollars, Time: f.Limits.Time}
	if f.MaskSecrets {
		l.Redact = secret.Mask
	}
	l.Origin = map[string]string{"agent": name}
	if l.opts.MaxSteps != nil {
		l.Origin["steps"] = strconv.Itoa(*l.opts.MaxSteps)
	}
	return nil
}

// locate gives the absolute path of the agent file that a path stands for.
func locate(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no agent %q: give a folder, a file, or one of %s", path, strings.Join(agents.Names(), ", "))
	} else if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return filepath.Abs(path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "agent.md") && !e.IsDir() })
	if i < 0 {
		return "", fmt.Errorf("the folder %s has no agent.md; for a folder of documents, use --docs", path)
	}
	return locate(filepath.Join(path, entries[i].Name()))
}

// fault places an error in the file. A line of 0 is unknown.
func (l *loader) fault(line int, err error) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", l.path, err)
	}
	return fmt.Errorf("%s:%d: %w", l.path, line, err)
}

// resolve makes a path in the file relative to the file.
func (l *loader) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.Dir, filepath.FromSlash(path))
}

func (l *loader) openDocs(ctx context.Context) (err error) {
	if l.parent != nil && l.sharesDocs() {
		l.Index = l.parent.Index
		return nil
	}
	if l.opts.Docs == "" && l.file.Docs == "" || l.parent != nil && l.file.Docs == "" {
		return nil
	}
	opts := knowledge.Options{CacheDir: l.opts.CacheDir, Progress: l.opts.Progress}
	if name := cmp.Or(l.opts.Embed, l.file.Embed); name != "" {
		l.Origin["embed"] = name
		if opts.Embedder, err = model.OpenEmbedder(name, model.Options{}); err != nil {
			return err
		}
	}
	switch {
	case l.opts.Docs != "":
		if l.Origin["docs"], err = filepath.Abs(l.opts.Docs); err == nil {
			l.Index, err = knowledge.Open(ctx, l.Origin["docs"], opts)
		}
	case l.Dir != "":
		l.Index, err = knowledge.Open(ctx, l.resolve(l.file.Docs), opts)
	default:
		var folder fs.FS
		if folder, err = fs.Sub(l.Files, l.file.Docs); err == nil {
			l.Index, err = knowledge.OpenFS(ctx, folder, opts)
		}
	}
	if err == nil {
		l.closers = append(l.closers, l.Index.Close)
	}
	return err
}
