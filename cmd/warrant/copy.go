package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"example.com/warrant/store"
)

func (a *app) copyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "copy FROM TO",
		Short: "Copy a database into an empty one: SQLite into PostgreSQL, or back",
		Long: "Copy a database into an empty one. Each is a SQLite path or a postgres:// URL.\n" +
			"Stop using the old one first: what is written to it later is not copied, and its open tasks would be open in both.",
		Example: "  warrant copy warrant.db postgres://warrant@db.example.org/warrant",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.db = args[0]
			from, err := a.openExistingStore(cmd)
			if err != nil {
				return err
			}
			to, err := store.Open(cmd.Context(), args[1])
			if err != nil {
				return err
			}
			if err := errors.Join(from.CopyTo(cmd.Context(), to), to.Close()); err != nil {
				return err
			}
			a.log.line(plain, "Copied to %s.", store.Redact(args[1]))
			return nil
		},
	}
}

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Save the database as a new SQLite file, even while it is in use",
		Example: "  warrant backup monday.db\n  warrant runs --db monday.db",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			db, err := a.openExistingStore(cmd)
			if err != nil {
				return err
			}
			if err := db.Backup(cmd.Context(), args[0]); errors.Is(err, os.ErrExist) || errors.Is(err, os.ErrNotExist) {
				return inputError{err}
			} else if err != nil {
				return err
			}
			a.log.line(plain, "Saved %s.", args[0])
			return nil
		},
	}
}

// openExistingStore keeps a mistyped path from giving an empty copy.
func (a *app) openExistingStore(cmd *cobra.Command) (*store.DB, error) {
	if _, err := os.Stat(a.db); err != nil && !store.IsURL(a.db) {
		return nil, badInput("there is no database at %s", a.db)
	}
	return a.openStore(cmd.Context())
}
