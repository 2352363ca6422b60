// Package store keeps journals in SQL, so that runs survive a crash.
//
// The events table is the truth. The runs and tasks tables are an index of it,
// written in the same transaction. An append returns only after its commit is
// on disk; appends that arrive together share one commit.
//
// A lease lasts a few seconds and is renewed while this process lives, so the
// runs of a killed process are free again soon. Each append checks the lease's
// epoch, which shuts out a process that was only paused.
package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"

	"example.com/warrant"
)

// A DB is a [warrant.Store] in a SQL database. Many processes may share one.
type DB struct {
	db      *sql.DB
	dialect dialect

	statements sync.Map // query → *sql.Stmt

	leaseMu sync.Mutex
	leases  map[string]warrant.Epoch
	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// A dialect is what differs between databases.
type dialect struct {
	// serial is the column type of a key that counts up.
	serial string
	// now is the database's clock in milliseconds, which all processes share.
	now string
	// write runs fn so that its statements take effect together, and durably.
	// single says that fn changes the database with at most one statement.
	write func(ctx context.Context, single bool, fn func(querier) error) error
	close func() error
}

// A querier runs prepared statements, on the pool or inside a write.
type querier func(query string) (*sql.Stmt, error)

// Open opens the SQLite database at path, and creates it if it is missing.
func Open(ctx context.Context, path string) (*DB, error) {
	s := &DB{leases: map[string]warrant.Epoch{}}
	if err := s.openSQLite(ctx, path); err != nil {
		return nil, fmt.Errorf("opening the database %s: %w", path, err)
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	if err := s.migrate(ctx); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("opening the database %s: %w", path, err)
	}
	s.stopped.Go(func() { s.renewLeases(background) })
	return s, nil
}

// Close closes the database. Leases that are still held expire.
func (s *DB) Close() error {
	s.stop()
	s.stopped.Wait()
	return s.dialect.close()
}

// Ping checks that the database takes a write.
func (s *DB) Ping(ctx context.Context) error {
	return s.dialect.write(ctx, true, func(q querier) error {
		_, err := q.exec("UPDATE last_task SET n = n")
		return err
	})
}

// SQL returns the connection pool, for tables that live beside the journal.
func (s *DB) SQL() *sql.DB { return s.db }

// pooled is the querier for reads.
func (s *DB) pooled(query string) (*sql.Stmt, error) {
	if stmt, ok := s.statements.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := s.db.Prepare(query)
	if err == nil {
		s.statements.Store(query, stmt)
	}
	return stmt, err
}

// exec returns how many rows the statement changed. It takes no context, as a
// write that has begun is never abandoned.
func (q querier) exec(query string, args ...any) (int64, error) {
	stmt, err := q(query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// rows collects a query's rows. columns says where each row's values go.
func rows[T any](ctx context.Context, q querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	stmt, err := q(query)
	if err != nil {
		return nil, err
	}
	result, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	var all []T
	for result.Next() {
		var row T
		if err := result.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, result.Err()
}

func oneColumn[T any](value *T) []any { return []any{value} }

// A filter builds a WHERE clause of only the conditions in use, so that the
// database can pick the index that fits.
type filter struct {
	conditions []string
	args       []any
}

func (f *filter) add(use bool, condition string, args ...any) {
	if !use {
		return
	}
	for _, arg := range args {
		f.args = append(f.args, arg)
		condition = strings.Replace(condition, "?", fmt.Sprintf("$%d", len(f.args)), 1)
	}
	f.conditions = append(f.conditions, condition)
}

// query puts the clause between selection and order, and adds paging.
func (f *filter) query(selection, order string, offset, limit int) string {
	if len(f.conditions) > 0 {
		selection += " WHERE " + strings.Join(f.conditions, " AND ")
	}
	if limit <= 0 {
		limit = 1<<31 - 1
	}
	f.args = append(f.args, limit, offset)
	return fmt.Sprintf("%s ORDER BY %s LIMIT $%d OFFSET $%d", selection, order, len(f.args)-1, len(f.args))
}
