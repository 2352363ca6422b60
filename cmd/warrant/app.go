package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/user"
	"path/filepath"
	"slices"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/store"
)

// app is the flags that all commands share, and what they open.
type app struct {
	agent, db, session, user string
	options                  agentfile.Options
	maxSteps                 int
	json                     bool

	out, log *printer // results, and progress
	began    bool     // the command line was understood
	journal  *store.DB
	closers  []func() error
}

func newApp() *app { return &app{out: newPrinter(os.Stdout), log: newPrinter(os.Stderr)} }

func (a *app) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.agent, "agent", "", "a built-in agent's name, a folder or a file (WARRANT_AGENT; default helpdesk)")
	flags.StringVar(&a.options.Docs, "docs", "", "use this folder as the agent's documents")
	flags.StringVar(&a.options.Model, "model", "", "provider:name, or rules (WARRANT_MODEL)")
	flags.StringVar(&a.options.Embed, "embed", "", "an embedding model, as provider:name (WARRANT_EMBED)")
	flags.StringVar(&a.db, "db", "", "a SQLite path or a postgres:// URL (WARRANT_DB)")
	flags.IntVar(&a.maxSteps, "max-steps", 0, "the most model calls (default: the agent's)")
	flags.BoolVar(&a.options.Bare, "bare", false, "switch off the runtime's helps: prefetch, require and fallback")
	flags.StringVar(&a.session, "session", "", "go on with the conversation of this name")
	flags.StringVar(&a.user, "user", "", `who asks or decides, as "Name <address>" (WARRANT_USER; default: your login name and EMAIL)`)
	flags.BoolVar(&a.json, "json", false, "print JSON")
}

// begin fills in what the flags left open. Variables are read here, not as
// flag defaults, so that help never prints a database password.
func (a *app) begin(cmd *cobra.Command) {
	a.began = true
	a.agent = cmp.Or(a.agent, os.Getenv("WARRANT_AGENT"), "helpdesk")
	a.db = cmp.Or(a.db, os.Getenv("WARRANT_DB"), filepath.Join(xdg.DataHome, "warrant", "warrant.db"))
	a.options.Model = cmp.Or(a.options.Model, os.Getenv("WARRANT_MODEL"))
	a.options.Embed = cmp.Or(a.options.Embed, os.Getenv("WARRANT_EMBED"))
	a.options.CacheDir = filepath.Join(xdg.CacheHome, "warrant")
	a.options.Progress = a.log.progress
	a.options.Notice = func(text string) { a.log.line(dim, "%s", text) }
	if cmd.Flags().Changed("max-steps") {
		a.options.MaxSteps = &a.maxSteps
	}
	if a.user = cmp.Or(a.user, os.Getenv("WARRANT_USER")); a.user == "" {
		a.user = "unknown"
		if current, err := user.Current(); err == nil {
			a.user = current.Username
		}
		if address := os.Getenv("EMAIL"); address != "" {
			a.user += " <" + address + ">"
		}
	}
}

func (a *app) close() {
	for _, release := range slices.Backward(a.closers) {
		if err := release(); err != nil {
			a.log.line(red, "warrant: %v", err)
		}
	}
}

// openStore opens the database, once.
func (a *app) openStore(ctx context.Context) (_ *store.DB, err error) {
	if a.journal == nil {
		if a.journal, err = store.Open(ctx, a.db); err != nil {
			return nil, err
		}
		a.options.Store = a.journal
		a.closers = append(a.closers, a.journal.Close)
	}
	return a.journal, nil
}

// openAgent loads the agent that the flags name, on the database.
func (a *app) openAgent(ctx context.Context) (*agentfile.Agent, error) {
	if _, err := a.openStore(ctx); err != nil {
		return nil, err
	}
	return a.keep(agentfile.Load(ctx, a.agent, a.options))
}

// keep closes an agent when the command ends. One that cannot load is the user's to mend.
func (a *app) keep(agent *agentfile.Agent, err error) (*agentfile.Agent, error) {
	if err != nil {
		return nil, inputError{err}
	}
	a.closers = append(a.closers, agent.Close)
	return agent, nil
}

// loadRun reads the run that a run id or a task id stands for.
func (a *app) loadRun(ctx context.Context, id string) (*warrant.Run, error) {
	db, err := a.openStore(ctx)
	if err != nil {
		return nil, err
	}
	if task, err := warrant.LoadTask(ctx, db, id); err == nil {
		id = warrant.RootID(task.Run)
	} else if len(id) > 2 && (id[:2] == "T-" || id[:2] == "t-") {
		return nil, err
	}
	return warrant.Load(ctx, db, id)
}

// printJSON writes one value on one line.
func printJSON[T any](value T) error { return json.NewEncoder(os.Stdout).Encode(value) }

// printList prints rows as a JSON array, or as a table with a line for each.
func printList[T any](a *app, rows []T, whenEmpty string, header []string, cells func(T) []string) error {
	if a.json {
		return printJSON(append([]T{}, rows...))
	}
	if len(rows) == 0 {
		a.log.line(plain, "%s", whenEmpty)
		return nil
	}
	table := [][]string{header}
	for _, row := range rows {
		table = append(table, cells(row))
	}
	a.out.table(table)
	return nil
}
