package knowledge

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// format is part of an index's file name. Raise it when the schema changes, or
// the way that files are read, split or stemmed.
const format = 6

// A changed file gets a new id, so a key never names two texts.
const indexSchema = `
CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, name TEXT NOT NULL, stamp TEXT NOT NULL,
	hash BLOB, title TEXT NOT NULL, title_terms TEXT NOT NULL, passages INTEGER NOT NULL, problem TEXT NOT NULL);
CREATE INDEX files_by_name ON files (name);
CREATE TABLE passages (id INTEGER PRIMARY KEY, heading_terms TEXT, terms TEXT, heading TEXT, printed INTEGER, resume TEXT, text TEXT);
CREATE VIRTUAL TABLE pages USING fts5 (title, body, content='', contentless_delete=1, tokenize='ascii');
INSERT INTO pages (pages, rank) VALUES ('hashsize', 16000000);
CREATE TABLE terms (term TEXT PRIMARY KEY, passages INTEGER NOT NULL, pages INTEGER NOT NULL, uses INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE vectors (page INTEGER NOT NULL, model TEXT NOT NULL, width INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (page, model));
CREATE TABLE digests (name TEXT PRIMARY KEY, digest TEXT NOT NULL);`

// Keys nest, so that a file's pages and a page's passages are ranges.
const filePages = 1 << 20

func pageKey(file int64, n int) int64    { return file*filePages + int64(n) }
func passageKey(page int64, n int) int64 { return page*pagePassages + int64(n) }

// openDatabase opens the file at path, or a database in memory if path is empty.
func openDatabase(ctx context.Context, path, schema string) (*sql.DB, error) {
	name := ":memory:"
	if path != "" {
		address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
		name = address.String() + "?_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=synchronous(normal)&_pragma=journal_size_limit(16000000)"
	}
	db, err := sql.Open("sqlite", name)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(8)
	if path == "" {
		db.SetMaxOpenConns(1)
	}
	ready := func() bool {
		var version int
		return db.QueryRow(`PRAGMA user_version`).Scan(&version) == nil && version > 0
	}
	if !ready() {
		err = exclusively(ctx, path, func() error {
			if ready() {
				return nil
			}
			if _, err := db.Exec(`PRAGMA page_size=16384; PRAGMA journal_mode=wal`); err != nil {
				return err
			}
			return transact(db, nil, func(tx *sql.Tx) error {
				_, err := tx.Exec(schema + `PRAGMA user_version=1`)
				return err
			})
		})
	}
	if err != nil {
		db.Close()
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

// exclusively runs do while no other process does so for the database at path.
func exclusively(ctx context.Context, path string, do func() error) error {
	if path != "" {
		lock := flock.New(path + ".lock")
		if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return err
		}
		defer lock.Close()
	}
	return do()
}

func isDamage(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && (e.Code()&0xff == sqlite3.SQLITE_CORRUPT || e.Code() == sqlite3.SQLITE_NOTADB)
}

func removeDatabase(path string) {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		_ = os.Remove(path + suffix) // what stays is reported when it is opened
	}
}

// transact takes no context: its work is short, and an interrupted connection
// would take a database in memory with it.
func transact(db *sql.DB, opts *sql.TxOptions, do func(*sql.Tx) error) error {
	tx, err := db.BeginTx(context.Background(), opts)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// each scans every row of a query into columns, and then calls visit.
func each(q querier, query string, args, columns []any, visit func()) error {
	rows, err := q.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// storedDigest names the state of the folder that a kind of work last covered.
func (x *Index) storedDigest(name string) (digest string, err error) {
	err = each(x.db, `SELECT digest FROM digests WHERE name = ?`, []any{name}, []any{&digest}, func() {})
	return digest, err
}

func (x *Index) storeDigest(name, digest string) error {
	_, err := x.db.Exec(`INSERT OR REPLACE INTO digests VALUES (?, ?)`, name, digest)
	return err
}
