// Package sqlrows reads a query's result into a slice.
package sqlrows

import (
	"context"
	"database/sql"
)

// A Querier is a database, a connection or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// All collects a query's rows. columns says where each row's values go.
func All[T any](ctx context.Context, q Querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	result, err := q.QueryContext(ctx, query, args...)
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

// Column is the columns of a row that is one value.
func Column[T any](value *T) []any { return []any{value} }
