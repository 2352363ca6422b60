package store

import (
	"path/filepath"
	"testing"

	"example.com/warrant"
	"example.com/warrant/warranttest"
)

func openAt(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func openNew(t *testing.T) *DB {
	return openAt(t, filepath.Join(t.TempDir(), "odd #?% name", "warrant.db"))
}

func TestSQLite(t *testing.T) {
	warranttest.TestStore(t, func(t *testing.T) warrant.Store { return openNew(t) })
}
