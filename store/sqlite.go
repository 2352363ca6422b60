package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const busyTimeout = 30 * time.Second

func (s *DB) openSQLite(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// Journals hold people's questions, so only their owner may read them.
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Only a new file is opened here: closing an existing one would drop the
	// locks that this process holds on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{"_pragma": {
		"busy_timeout(30000)", "journal_mode(WAL)", "synchronous(FULL)", "secure_delete(ON)",
	}, "_txlock": {"immediate"}}.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	w := new(writer)
	var conn *sql.Conn
	// Switching a new file to WAL ignores the busy time-out.
	for giveUp := time.Now().Add(busyTimeout); ; time.Sleep(5 * time.Millisecond) {
		conn, err = db.Conn(ctx)
		if e, ok := errors.AsType[*sqlite.Error](err); !ok || e.Code()&0xff != sqlite3.SQLITE_BUSY || time.Now().After(giveUp) {
			break
		}
	}
	if err != nil {
		return errors.Join(err, db.Close())
	}
	writes := &prepared{prepare: conn.PrepareContext}
	w.q = querier{writes}
	s.db, s.pooled = db, querier{&prepared{prepare: db.PrepareContext}}
	s.dialect = dialect{
		serial: "INTEGER PRIMARY KEY AUTOINCREMENT",
		now:    "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
		inList: "IN (SELECT value FROM json_each(?))",
		write:  w.write,
		close: func() error {
			w.committing.Lock()
			defer w.committing.Unlock()
			for _, stmt := range writes.statements.Range {
				stmt.(*sql.Stmt).Close()
			}
			return errors.Join(conn.Close(), db.Close())
		},
	}
	return nil
}

// A writer is SQLite's one writing connection.
type writer struct {
	group[func(querier) error]
	q querier
}

func (w *writer) write(_ context.Context, single bool, fn func(querier) error) error {
	return w.join(fn, func(writes []func(querier) error) error {
		if single && len(writes) == 1 {
			return fn(w.q)
		}
		return w.commit(writes)
	})
}

func (w *writer) commit(writes []func(querier) error) error {
	q := w.q
	_, err := q.exec("BEGIN IMMEDIATE")
	for i := 0; i < len(writes) && err == nil; i++ {
		err = writes[i](q)
	}
	if err == nil {
		_, err = q.exec("COMMIT")
	}
	if err != nil {
		_, _ = q.exec("ROLLBACK") // SQLite may have done so already
	}
	return err
}

// prepared keeps each statement, as SQLite's driver would parse it again every time.
type prepared struct {
	prepare    func(context.Context, string) (*sql.Stmt, error)
	statements sync.Map // query → *sql.Stmt
}

func (p *prepared) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := p.statements.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := p.prepare(ctx, query)
	if err == nil {
		p.statements.Store(query, stmt)
	}
	return stmt, err
}

func (p *prepared) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	stmt, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(ctx, args...)
}

func (p *prepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	stmt, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args...)
}
