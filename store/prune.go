package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/warrant/internal/sqlrows"
)

// Prune deletes the runs that ended before a time, with their children, and
// returns how many. A run that can go on or has an open task is never deleted.
func (s *DB) Prune(ctx context.Context, before time.Time) (int, error) {
	ids, err := sqlrows.All(ctx, s.pooled, sqlrows.Column[string], `SELECT id FROM runs
		WHERE root = '' AND updated < $1 AND status NOT IN ('running', 'pending_approval')
		AND id NOT IN (SELECT COALESCE(NULLIF(root, ''), id) FROM runs WHERE id IN (SELECT run FROM tasks WHERE `+taskIsOpen+`))`, before.UnixMicro())
	if err != nil {
		return 0, err
	}
	return len(ids), s.Delete(ctx, ids...)
}

// Delete erases runs with their children and tasks, whatever their status.
func (s *DB) Delete(ctx context.Context, runs ...string) error {
	const tree = "FROM runs WHERE id = $1 OR root = $1 AND root <> ''"
	// Small transactions, so that running agents are not held up.
	for chunk := range slices.Chunk(runs, 200) {
		err := s.dialect.write(ctx, false, func(q querier) error {
			for _, id := range chunk {
				for _, statement := range []string{
					"DELETE FROM events WHERE run IN (SELECT n " + tree + ")",
					"DELETE FROM tasks WHERE run IN (SELECT id " + tree + ")",
					"DELETE " + tree,
				} {
					if _, err := q.exec(statement, id); err != nil {
						return err
					}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	_, err := s.Scrub(ctx)
	return err
}

// Scrub empties SQLite's log, which still has the pages of what was deleted. It
// does not wait: while another connection reads, done is false, and it is to be
// called again. PostgreSQL reuses such space when it vacuums.
func (s *DB) Scrub(ctx context.Context) (done bool, err error) {
	if s.postgres != nil {
		return true, nil
	}
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	q := querier{conn}
	if _, err := q.exec("PRAGMA busy_timeout = 100"); err != nil {
		return false, err
	}
	var busy, pages int
	err = conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &pages, &pages)
	_, restored := q.exec(fmt.Sprint("PRAGMA busy_timeout = ", busyTimeout.Milliseconds()))
	return err == nil && busy == 0, errors.Join(err, restored)
}
