package store

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/sqlrows"
)

const (
	leaseTime  = 6 * time.Second
	renewEvery = leaseTime / 4
)

func (s *DB) leaseEnd() string {
	return s.dialect.now + " + " + strconv.FormatInt(leaseTime.Milliseconds(), 10)
}

// Claim implements [warrant.Store].
func (s *DB) Claim(ctx context.Context, run string) (warrant.Epoch, error) {
	var claimed []warrant.Epoch
	err := s.dialect.write(ctx, true, func(q querier) (err error) {
		claimed, err = sqlrows.All(context.Background(), q, sqlrows.Column[warrant.Epoch],
			"UPDATE runs SET epoch = epoch + 1, lease_until = "+s.leaseEnd()+" WHERE id = $1 AND lease_until < "+s.dialect.now+" RETURNING epoch", run)
		return err
	})
	if err != nil {
		return 0, err
	}
	if len(claimed) > 0 {
		s.holdLease(run, claimed[0])
		return claimed[0], nil
	}
	known, err := sqlrows.All(ctx, s.pooled, sqlrows.Column[int64], "SELECT n FROM runs WHERE id = $1", run)
	if err != nil {
		return 0, err
	}
	if len(known) == 0 {
		return 0, fmt.Errorf("run %s: %w", run, warrant.ErrNotFound)
	}
	return 0, warrant.ErrBusy
}

// Release implements [warrant.Store].
func (s *DB) Release(ctx context.Context, run string, epoch warrant.Epoch) error {
	s.dropLease(run, epoch)
	return s.dialect.write(ctx, true, func(q querier) error {
		_, err := q.exec("UPDATE runs SET lease_until = 0 WHERE id = $1 AND epoch = $2", run, int64(epoch))
		return err
	})
}

func (s *DB) holdLease(run string, epoch warrant.Epoch) {
	s.leaseMu.Lock()
	defer s.leaseMu.Unlock()
	s.leases[run] = epoch
}

func (s *DB) dropLease(run string, epoch warrant.Epoch) {
	s.leaseMu.Lock()
	defer s.leaseMu.Unlock()
	if s.leases[run] == epoch {
		delete(s.leases, run)
	}
}

func (s *DB) renewLeases(ctx context.Context) {
	var runs, leases []string
	s.leaseMu.Lock()
	for run, epoch := range s.leases {
		runs, leases = append(runs, run), append(leases, fmt.Sprint(run, " ", epoch))
	}
	s.leaseMu.Unlock()
	if len(runs) == 0 {
		return
	}
	// A renewal that fails is tried again; if the lease lapses, the epoch keeps the journal safe.
	_ = s.dialect.write(ctx, true, func(q querier) error {
		_, err := q.exec("UPDATE runs SET lease_until = "+s.leaseEnd()+" WHERE lease_until > 0 AND "+
			s.in("id", "$1")+" AND "+s.in("id || ' ' || epoch", "$2"), list(runs), list(leases))
		return err
	})
}

// Due returns the runs that can go on and that no process is working on,
// oldest first: new ones, interrupted ones, and those with a new decision.
// With ids, it looks only at those.
func (s *DB) Due(ctx context.Context, ids ...string) ([]string, error) {
	// The concatenation steers a search by id away from the index of statuses.
	which, args := "r.status = 'running'", []any(nil)
	if len(ids) > 0 {
		which, args = "r.status || '' = 'running' AND ("+s.in("r.id", "$1")+" OR r.root <> '' AND "+s.in("r.root", "$1")+")", []any{list(ids)}
	}
	return sqlrows.All(ctx, s.pooled, sqlrows.Column[string], `SELECT top.id FROM runs r JOIN runs top ON top.id = COALESCE(NULLIF(r.root, ''), r.id)
		WHERE `+which+` AND top.status || '' IN ('running', 'pending_approval') AND top.lease_until < `+s.dialect.now+`
		GROUP BY top.id, top.n ORDER BY top.n`, args...)
}
