package ticket

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"example.com/warrant"
)

var errNoDatabase = errors.New("local tickets are kept in the journal's database, and this agent has none")

// local keeps tickets in a table that the store's migration makes.
type local struct{ db *sql.DB }

func (local) Traits() Traits { return Traits{Address: "local", Idempotent: true, Consistent: true} }

func (l local) Create(ctx context.Context, t Ticket) (*Ticket, error) {
	if l.db == nil {
		return nil, &warrant.NotDone{Err: errNoDatabase}
	}
	_, err := l.db.ExecContext(ctx, `insert into tickets (task_key, title, body, priority, asker, created)
		values ($1, $2, $3, $4, $5, $6) on conflict (task_key) do nothing`,
		t.Key, t.Title, t.Body, t.Priority, t.Asker, time.Now().UnixMicro())
	if err != nil {
		return nil, fmt.Errorf("saving the ticket: %w", err)
	}
	return l.Find(ctx, t.Key, time.Time{})
}

func (l local) Find(ctx context.Context, key string, _ time.Time) (*Ticket, error) {
	found, err := query(ctx, l.db, "where task_key = $1", key)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

// List reads the local system's tickets, oldest first.
func List(ctx context.Context, db *sql.DB) ([]Ticket, error) { return query(ctx, db, "order by id") }

func query(ctx context.Context, db *sql.DB, clause string, values ...any) ([]Ticket, error) {
	if db == nil {
		return nil, errNoDatabase
	}
	rows, err := db.QueryContext(ctx, "select id, task_key, title, body, priority, asker, created from tickets "+clause, values...)
	if err != nil {
		return nil, fmt.Errorf("reading tickets: %w", err)
	}
	defer rows.Close()
	tickets := []Ticket{}
	for rows.Next() {
		var t Ticket
		var id, created int64
		if err := rows.Scan(&id, &t.Key, &t.Title, &t.Body, &t.Priority, &t.Asker, &created); err != nil {
			return nil, err
		}
		t.ID, t.Created = fmt.Sprintf("TCK-%d", id), time.UnixMicro(created).UTC()
		tickets = append(tickets, t)
	}
	return tickets, rows.Err()
}
