package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
)

// A querier runs statements, on the pool or inside a write.
type querier struct{ executor }

type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// exec returns how many rows the statement changed. It takes no context, as a
// write that has begun is never abandoned.
func (q querier) exec(query string, args ...any) (int64, error) {
	result, err := q.ExecContext(context.Background(), query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// in gives the condition that a value is in the [list] at a parameter.
func (s *DB) in(value, parameter string) string {
	return value + " " + strings.Replace(s.dialect.inList, "?", parameter, 1)
}

func list(values []string) string {
	text, _ := json.Marshal(values) // strings always encode
	return string(text)
}

// storable replaces what PostgreSQL refuses in text. It is for the index: events keep their text whole.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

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
		if text, ok := arg.(string); ok {
			arg = storable(text)
		}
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
