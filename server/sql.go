package server

import (
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/warrant/internal/sqlrows"
	"example.com/warrant/store"
)

// rows collects a query's rows, never as nil. columns says where each row's values go.
func rows[T any](ctx context.Context, db *store.DB, columns func(*T) []any, query string, args ...any) ([]T, error) {
	all, err := sqlrows.All(ctx, db.SQL(), columns, query, args...)
	if all == nil && err == nil {
		all = []T{}
	}
	return all, err
}

// row gives a query's first row, or the zero T if it has none.
func row[T any](ctx context.Context, db *store.DB, columns func(*T) []any, query string, args ...any) (first T, err error) {
	all, err := rows(ctx, db, columns, query, args...)
	if len(all) > 0 {
		first = all[0]
	}
	return first, err
}

// exec returns how many rows the statement changed.
func exec(ctx context.Context, db *store.DB, statement string, args ...any) (int64, error) {
	result, err := db.SQL().ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func setting[T any](ctx context.Context, db *store.DB, name string) (T, error) {
	return row(ctx, db, sqlrows.Column[T], "SELECT value FROM settings WHERE name = $1", name)
}

func putSetting(ctx context.Context, db *store.DB, name, value string) error {
	_, err := exec(ctx, db, "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", name, value)
	return err
}

// microseconds scans a time as the tables keep it, where 0 is none.
type microseconds time.Time

func (m *microseconds) Scan(value any) error {
	if n, _ := value.(int64); n != 0 {
		*m = microseconds(time.UnixMicro(n).UTC())
	}
	return nil
}

// A filter is the conditions of a query that are in use, so that the database can pick the index that fits.
type filter struct {
	where string
	args  []any
}

// and adds a condition on a value, unless the value is empty.
func (f *filter) and(condition, value string) {
	if value != "" {
		f.args = append(f.args, value)
		f.where += " AND " + strings.Replace(condition, "?", fmt.Sprintf("$%d", len(f.args)), 1)
	}
}
