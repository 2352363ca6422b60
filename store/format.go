package store

import (
	"context"
	"fmt"
	"strings"

	"example.com/warrant/internal/sqlrows"
)

// formats holds the statements that lead to each format version, from 1. A
// released entry never changes. Times are Unix microseconds.
var formats = []string{`
CREATE TABLE runs (
	n {serial}, id TEXT NOT NULL UNIQUE, root TEXT NOT NULL,
	agent TEXT NOT NULL, question TEXT NOT NULL, asker TEXT NOT NULL, session TEXT NOT NULL,
	status TEXT NOT NULL, created BIGINT NOT NULL, updated BIGINT NOT NULL,
	epoch BIGINT NOT NULL, lease_until BIGINT NOT NULL);
CREATE INDEX runs_by_root ON runs (root) WHERE root <> '';
CREATE INDEX runs_by_session ON runs (session, n) WHERE session <> '';
CREATE INDEX runs_by_asker ON runs (asker, n);
CREATE INDEX runs_by_status ON runs (status, n);
CREATE TABLE events (
	run BIGINT NOT NULL, seq INTEGER NOT NULL, time BIGINT NOT NULL, data TEXT NOT NULL,
	PRIMARY KEY (run, seq));
CREATE TABLE tasks (
	n {serial}, id TEXT NOT NULL UNIQUE, run TEXT NOT NULL, asker TEXT NOT NULL, status TEXT NOT NULL);
CREATE INDEX tasks_by_run ON tasks (run);
CREATE INDEX tasks_by_asker ON tasks (asker, n);
CREATE INDEX tasks_open ON tasks (n) WHERE ` + taskIsOpen + `;
CREATE TABLE last_task (n BIGINT NOT NULL);
INSERT INTO last_task VALUES (0);
CREATE TABLE tickets (
	id {serial}, task_key TEXT NOT NULL UNIQUE, title TEXT, body TEXT, priority TEXT, asker TEXT, created BIGINT)` + serverTables,
}

const taskIsOpen = "status <> 'done' AND status <> 'rejected'"

// migrate brings the database to the latest format, in one transaction.
func (s *DB) migrate(ctx context.Context) error {
	const current = "SELECT COALESCE(MAX(version), 0) FROM formats"
	if have, err := sqlrows.All(ctx, s.pooled, sqlrows.Column[int], current); err == nil && have[0] == len(formats) {
		return nil
	}
	return s.dialect.write(ctx, false, func(q querier) error {
		if s.postgres != nil { // SQLite has one writer anyway
			if _, err := q.exec("SELECT pg_advisory_xact_lock(hashtext('warrant format'))"); err != nil {
				return err
			}
		}
		if _, err := q.exec("CREATE TABLE IF NOT EXISTS formats (version INTEGER PRIMARY KEY)"); err != nil {
			return err
		}
		have, err := sqlrows.All(ctx, q, sqlrows.Column[int], current)
		if err != nil {
			return err
		}
		if have[0] > len(formats) {
			return fmt.Errorf("it has format %d, and this program knows formats up to %d: upgrade Warrant", have[0], len(formats))
		}
		for version := have[0] + 1; version <= len(formats); version++ {
			for statement := range strings.SplitSeq(strings.ReplaceAll(formats[version-1], "{serial}", s.dialect.serial), ";") {
				if _, err := q.exec(statement); err != nil {
					return fmt.Errorf("format %d: %w", version, err)
				}
			}
			if _, err := q.exec("INSERT INTO formats VALUES ($1)", version); err != nil {
				return err
			}
		}
		return nil
	})
}
