package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/warrant/internal/sqlrows"
)

// copyRows is how many rows go into one INSERT.
const copyRows = 50

// CopyTo copies everything into an empty database of either kind, all or
// nothing. It copies the state at one moment, so others may go on writing.
func (s *DB) CopyTo(ctx context.Context, to *DB) error {
	snapshot := &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}
	return transact(ctx, s.db, snapshot, func(from querier) error {
		return to.dialect.write(ctx, false, func(into querier) error {
			if err := errors.Join(s.allowIdling(from), to.allowIdling(into)); err != nil {
				return err
			}
			for _, t := range tables() {
				if err := t.copy(ctx, from, into); err != nil {
					return err
				}
				if to.postgres != nil && t.serial != "" { // SQLite's counters follow by themselves
					if _, err := into.exec(fmt.Sprintf("SELECT setval(pg_get_serial_sequence('%s', '%s'), MAX(%[2]s)) FROM %[1]s", t.name, t.serial)); err != nil {
						return err
					}
				}
			}
			_, err := into.exec("UPDATE runs SET lease_until = 0 WHERE lease_until > 0")
			return err
		})
	})
}

func (s *DB) allowIdling(q querier) (err error) {
	if s.postgres != nil {
		_, err = q.exec("SET LOCAL idle_in_transaction_session_timeout = 0")
	}
	return err
}

// Backup copies everything into a new SQLite file, which appears only when it is whole.
func (s *DB) Backup(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w", path, os.ErrExist)
	}
	folder, err := os.MkdirTemp(filepath.Dir(path), ".warrant-backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	partial := filepath.Join(folder, "backup.db")
	backup, err := Open(ctx, partial)
	if err != nil {
		return err
	}
	err = s.CopyTo(ctx, backup)
	if err == nil { // Close would not report a checkpoint that failed
		_, err = backup.Scrub(ctx)
	}
	if err := errors.Join(err, backup.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// A table has the name of its counting key in serial, if it has one.
type table struct{ name, serial string }

// tables lists what the formats create.
func tables() (all []table) {
	for statement := range strings.SplitSeq(strings.Join(formats, ";"), ";") {
		words := strings.Fields(strings.NewReplacer("(", " ", ",", " ", ")", " ").Replace(statement))
		if len(words) < 3 || words[0] != "CREATE" || words[1] != "TABLE" {
			continue
		}
		t := table{name: words[2]}
		if i := slices.Index(words, "{serial}"); i > 0 {
			t.serial = words[i-1]
		}
		all = append(all, t)
	}
	return all
}

func (t table) copy(ctx context.Context, from, into querier) error {
	if _, err := into.exec("DELETE FROM last_task WHERE n = 0 AND $1 = 'last_task'", t.name); err != nil { // a new database's only row
		return err
	}
	if have, err := sqlrows.All(ctx, into, sqlrows.Column[int], "SELECT 1 FROM "+t.name+" LIMIT 1"); err != nil {
		return err
	} else if len(have) > 0 {
		return fmt.Errorf("the database to copy into is not empty: it has %s", t.name)
	}
	source, err := from.QueryContext(ctx, "SELECT * FROM "+t.name)
	if err != nil {
		return err
	}
	defer source.Close()
	columns, err := source.Columns()
	if err != nil {
		return err
	}
	var values []any
	size := 0
	flush := func() (err error) {
		if len(values) > 0 {
			_, err = into.exec(insertion(t.name, columns, len(values)), values...)
		}
		values, size = values[:0], 0
		return err
	}
	row, places := make([]any, len(columns)), make([]any, len(columns))
	for i := range row {
		places[i] = &row[i]
	}
	for source.Next() {
		if err := source.Scan(places...); err != nil {
			return err
		}
		for _, value := range row {
			if text, ok := value.(string); ok {
				value, size = storable(text), size+len(text)
			}
			values = append(values, value)
		}
		if len(values) == copyRows*len(columns) || size > 8<<20 {
			if err := flush(); err != nil {
				return fmt.Errorf("copying %s: %w", t.name, err)
			}
		}
	}
	return errors.Join(source.Err(), flush())
}

func insertion(table string, columns []string, values int) string {
	var query strings.Builder
	fmt.Fprintf(&query, "INSERT INTO %s (%s) VALUES ($1", table, strings.Join(columns, ", "))
	for i := 1; i < values; i++ {
		separator := ", "
		if i%len(columns) == 0 {
			separator = "), ("
		}
		fmt.Fprintf(&query, "%s$%d", separator, i+1)
	}
	return query.String() + ")"
}
