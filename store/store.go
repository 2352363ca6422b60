// Package store keeps journals in SQLite or PostgreSQL, so that runs survive a crash.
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
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/warrant"
)

// A DB is a [warrant.Store] in a SQL database. Many processes may share one.
type DB struct {
	db       *sql.DB
	pooled   querier // for reads
	dialect  dialect
	postgres *pgxpool.Pool

	leaseMu sync.Mutex
	leases  map[string]warrant.Epoch

	watchMu sync.Mutex
	watches map[string]*watch

	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// A dialect is what differs between databases.
type dialect struct {
	// serial is the column type of a key that counts up.
	serial string
	// now is the database's clock in milliseconds, which all processes share.
	now string
	// inList tests a value against the JSON array of strings in the parameter ?.
	inList string
	// lockRow ends a SELECT whose row must not change before the commit.
	lockRow string
	// write runs fn so that its statements take effect together, and durably.
	// single says that fn changes the database with at most one statement.
	write func(ctx context.Context, single bool, fn func(querier) error) error
	// insertPlain, if set, is a quicker way to add one event that leaves the index
	// as it is. If it does not add the event, it changes nothing.
	insertPlain func(e warrant.Event, data string, epoch warrant.Epoch) (added bool, err error)
	close       func() error
}

// Open opens a database: PostgreSQL for a postgres:// URL, and otherwise the
// SQLite file at that path, which it creates if it is missing.
func Open(ctx context.Context, address string) (*DB, error) {
	s := &DB{leases: map[string]warrant.Epoch{}, watches: map[string]*watch{}}
	open := s.openSQLite
	if IsURL(address) {
		open = s.openPostgres
	}
	if err := open(ctx, address); err != nil {
		return nil, fmt.Errorf("opening the database %s: %w", Redact(address), err)
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	if err := s.migrate(ctx); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("opening the database %s: %w", Redact(address), err)
	}
	s.every(background, renewEvery, s.renewLeases)
	s.every(background, watchEvery, s.pollWatches)
	return s, nil
}

// IsURL reports whether [Open] takes an address for a server's, and not for a path.
func IsURL(address string) bool { return strings.Contains(address, "://") }

// Redact gives an address without its user, password and options, fit to be shown.
func Redact(address string) string {
	scheme, rest, ok := strings.Cut(address, "://")
	if !ok {
		return address
	}
	// An @ after a ? may stand in a password on either side of it.
	if at, options := strings.LastIndex(rest, "@"), strings.Index(rest, "?"); options >= 0 && at > options {
		return scheme + "://…"
	}
	place, _, _ := strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
	return scheme + "://" + place
}

func (s *DB) every(ctx context.Context, period time.Duration, work func(context.Context)) {
	s.stopped.Go(func() {
		for ticks := time.Tick(period); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				work(ctx)
			}
		}
	})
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
