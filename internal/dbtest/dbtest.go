// Package dbtest gives tests empty databases of both kinds.
package dbtest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver
)

// SQLite returns the path for a new database.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "odd #?% name", "warrant.db") }

// Postgres returns the URL of a new schema on the server that
// WARRANT_TEST_POSTGRES names. Without one it skips the test.
func Postgres(t testing.TB) string {
	t.Helper()
	server := Need(t, "WARRANT_TEST_POSTGRES", "the URL of a PostgreSQL server")
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	exec := func(statement string) {
		db, err := sql.Open("pgx", server)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		if _, err := db.Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
	exec("CREATE SCHEMA " + schema)
	t.Cleanup(func() { exec("DROP SCHEMA " + schema + " CASCADE") })
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

// Each runs a test on each kind of database.
func Each(t *testing.T, test func(t *testing.T, address string)) {
	t.Run("SQLite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, Postgres(t)) })
}

// Need returns a variable that a test cannot do without. If it is unset the
// test is skipped, or fails under WARRANT_TEST_REQUIRE=1.
func Need(t testing.TB, variable, what string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" && os.Getenv("WARRANT_TEST_REQUIRE") == "1" {
		t.Fatalf("set %s to %s", variable, what)
	} else if value == "" {
		t.Skipf("set %s to %s", variable, what)
	}
	return value
}
