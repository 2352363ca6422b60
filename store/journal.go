package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/sqlrows"
)

// Append implements [warrant.Store].
func (s *DB) Append(ctx context.Context, epoch warrant.Epoch, events ...warrant.Event) error {
	first, last := events[0], events[len(events)-1]
	encoded := make([]string, len(events))
	indexed := false // most events leave the index as it is
	for i, e := range events {
		e.Run, e.Seq, e.Time = "", 0, time.Time{} // these are columns
		data, err := json.Marshal(e)
		if err != nil {
			return err
		}
		encoded[i] = string(data)
		indexed = indexed || e.Input != nil || e.Kind == warrant.EventStarted || e.Change != nil || e.Outcome != nil
	}
	plain := len(events) == 1 && !indexed
	if plain && s.dialect.insertPlain != nil {
		if added, err := s.dialect.insertPlain(first, encoded[0], epoch); added || err != nil {
			s.signal(warrant.RootID(first.Run))
			return err
		}
	}
	// A refusal changes nothing, and must not undo the writes that share the commit.
	var refusal error
	err := s.dialect.write(ctx, plain, func(q querier) error {
		if first.Seq == 1 {
			if created, err := s.create(q, epoch, first); !created {
				refusal = warrant.ErrConflict
				return err
			}
		}
		for i, e := range events {
			added, err := q.exec(`INSERT INTO events (run, seq, time, data)
				SELECT n, $2, $3, $4 FROM runs WHERE id = $1 AND (epoch = $5 OR $5 = 0)`+s.dialect.lockRow+" ON CONFLICT DO NOTHING",
				e.Run, e.Seq, e.Time.UnixMicro(), encoded[i], int64(epoch))
			if err != nil {
				return err
			}
			if added == 0 && i > 0 {
				return warrant.ErrFenced
			}
			if added == 0 {
				refusal = whyRefused(q, e.Run, epoch)
				return nil
			}
		}
		if !indexed {
			return nil
		}
		return index(q, events)
	})
	switch {
	case err != nil:
		return err
	case refusal != nil:
		return refusal
	case last.Kind == warrant.EventEnded:
		s.dropLease(last.Run, epoch)
	case first.Seq == 1 && epoch != warrant.NoLease:
		s.holdLease(first.Run, epoch)
	}
	s.signal(warrant.RootID(first.Run))
	return nil
}

func (s *DB) create(q querier, epoch warrant.Epoch, asked warrant.Event) (bool, error) {
	var info warrant.RunInfo
	info.Apply(asked)
	root := "" // set for a child
	if id := warrant.RootID(info.ID); id != info.ID {
		root = id
	}
	// An erased run's id can come back while a worker still holds its lease, so epochs must not repeat.
	first := int64(epoch)
	if epoch == warrant.NoLease {
		first = time.Now().UnixMicro()
	}
	added, err := q.exec(`INSERT INTO runs (id, root, agent, question, asker, session, status, created, updated, epoch, lease_until)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, $9, CASE WHEN $10 THEN `+s.leaseEnd()+` ELSE 0 END) ON CONFLICT DO NOTHING`,
		info.ID, root, storable(info.Agent), storable(info.Question), storable(info.Asker), storable(info.Session),
		string(info.Status), info.Created.UnixMicro(), first, epoch != warrant.NoLease)
	return added > 0, err
}

func whyRefused(q querier, run string, epoch warrant.Epoch) error {
	latest, err := sqlrows.All(context.Background(), q, sqlrows.Column[warrant.Epoch], "SELECT epoch FROM runs WHERE id = $1", run)
	switch {
	case err != nil:
		return err
	case len(latest) == 0:
		return fmt.Errorf("run %s: %w", run, warrant.ErrNotFound)
	case epoch != warrant.NoLease && epoch != latest[0]:
		return warrant.ErrFenced
	}
	return warrant.ErrConflict
}

func index(q querier, events []warrant.Event) (err error) {
	var info warrant.RunInfo
	for _, e := range events {
		info.Apply(e)
		switch c := e.Change; {
		case c == nil:
		case c.Call != "":
			_, err = q.exec("INSERT INTO tasks (id, run, asker, status) SELECT $1, id, asker, $3 FROM runs WHERE id = $2", c.Task, e.Run, string(c.Status))
		default:
			_, err = q.exec("UPDATE tasks SET status = $2 WHERE id = $1", c.Task, string(c.Status))
		}
		if err != nil {
			return err
		}
	}
	if events[0].Seq == 1 && info.Status == warrant.Running {
		return nil // as it was created
	}
	_, err = q.exec("UPDATE runs SET status = $2, updated = $3, lease_until = CASE WHEN $2 = 'running' THEN lease_until ELSE 0 END WHERE id = $1",
		events[0].Run, string(info.Status), info.Updated.UnixMicro())
	return err
}

// Events implements [warrant.Store].
func (s *DB) Events(ctx context.Context, run string, after int) ([]warrant.Event, error) {
	type row struct {
		seq  int
		time microseconds
		data []byte
	}
	found, err := sqlrows.All(ctx, s.pooled, func(r *row) []any { return []any{&r.seq, &r.time, &r.data} },
		"SELECT seq, time, data FROM events WHERE run = (SELECT n FROM runs WHERE id = $1) AND seq > $2 ORDER BY seq", storable(run), after)
	if err != nil {
		return nil, err
	}
	events := make([]warrant.Event, len(found))
	for i, r := range found {
		events[i] = warrant.Event{Run: run, Seq: r.seq, Time: time.Time(r.time)}
		if err := json.Unmarshal(r.data, &events[i]); err != nil {
			return nil, fmt.Errorf("event %d of run %s is damaged: %w", r.seq, run, err)
		}
	}
	return events, nil
}

type microseconds time.Time

func (m *microseconds) Scan(value any) error {
	n, ok := value.(int64)
	if !ok {
		return fmt.Errorf("%v is not a time", value)
	}
	*m = microseconds(time.UnixMicro(n).UTC())
	return nil
}

// Runs implements [warrant.Store].
func (s *DB) Runs(ctx context.Context, want warrant.RunFilter) ([]warrant.RunInfo, error) {
	var f filter
	f.add(want.Session != "", "session = ? AND session <> ''", want.Session)
	// Concatenation keeps the search on the session's index, which is far narrower.
	f.add(want.Asker != "" && want.Session != "", "asker || '' = ?", want.Asker)
	f.add(want.Asker != "" && want.Session == "", "asker = ?", want.Asker)
	f.add(want.Status != "", "status = ?", string(want.Status))
	f.add(!want.Children, "root = ''")
	f.add(!want.Before.IsZero(), "created < ?", want.Before.UnixMicro())
	query := f.query("SELECT id, agent, question, asker, session, status, created, updated FROM runs", "n DESC", 0, want.Limit)
	return sqlrows.All(ctx, s.pooled, func(r *warrant.RunInfo) []any {
		return []any{&r.ID, &r.Agent, &r.Question, &r.Asker, &r.Session, &r.Status, (*microseconds)(&r.Created), (*microseconds)(&r.Updated)}
	}, query, f.args...)
}

// Tasks implements [warrant.Store].
func (s *DB) Tasks(ctx context.Context, want warrant.TaskFilter) ([]warrant.TaskRef, error) {
	var f filter
	f.add(want.ID != "", "id = ?", want.ID)
	f.add(want.Asker != "", "asker = ?", want.Asker)
	f.add(want.Open, taskIsOpen)
	query := f.query("SELECT id, run FROM tasks", "n", want.Offset, want.Limit)
	return sqlrows.All(ctx, s.pooled, func(r *warrant.TaskRef) []any { return []any{&r.ID, &r.Run} }, query, f.args...)
}

// NextTask implements [warrant.Store].
func (s *DB) NextTask(ctx context.Context) (int64, error) {
	var next []int64
	err := s.dialect.write(ctx, true, func(q querier) (err error) {
		next, err = sqlrows.All(context.Background(), q, sqlrows.Column[int64], "UPDATE last_task SET n = n + 1 RETURNING n")
		return err
	})
	if err != nil {
		return 0, err
	}
	return next[0], nil
}
