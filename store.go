package warrant

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Errors of a [Store].
var (
	ErrNotFound = errors.New("not found")
	// ErrConflict means that the journal already has an event with that number.
	ErrConflict = errors.New("the journal has moved on")
	// ErrBusy means that another process holds the run's lease.
	ErrBusy = errors.New("another process is working on this run")
	// ErrFenced means that the lease was lost to another process.
	ErrFenced = errors.New("another process has taken this run over")
)

func isNotFound(err error) bool { return errors.Is(err, ErrNotFound) }

// An Epoch goes up each time that a run's lease is taken.
type Epoch int64

// The epochs that [Store.Append] treats specially.
const (
	// NoLease appends without holding the lease, as a decision does.
	NoLease Epoch = 0
	// FirstEpoch, with a run's first event, creates the run with its lease held.
	FirstEpoch Epoch = 1
)

// A Store keeps journals. Package warranttest has the suite that each must pass.
type Store interface {
	// Append adds consecutive events of one run, all or none, and returns once
	// they are durable. It fails with [ErrFenced] unless epoch is [NoLease] or
	// the latest, and with [ErrConflict] unless the first event is the next in
	// the journal. An [EventEnded] releases the lease.
	Append(ctx context.Context, epoch Epoch, events ...Event) error
	// Events returns a run's events after the one numbered after; none for an unknown run.
	Events(ctx context.Context, run string, after int) ([]Event, error)
	// Claim takes a run's lease, or fails with [ErrBusy]. The store keeps the
	// lease alive until it is released or this process dies.
	Claim(ctx context.Context, run string) (Epoch, error)
	// Release gives up a lease, if it is still held at that epoch.
	Release(ctx context.Context, run string, epoch Epoch) error
	// Runs lists runs, newest first.
	Runs(ctx context.Context, filter RunFilter) ([]RunInfo, error)
	// Tasks lists tasks, oldest first.
	Tasks(ctx context.Context, filter TaskFilter) ([]TaskRef, error)
	// NextTask returns a number, from 1, that it has never returned before.
	NextTask(ctx context.Context) (int64, error)
}

// RunInfo is a run's row in a store's index.
type RunInfo struct {
	ID       string    `json:"id"`
	Agent    string    `json:"agent"`
	Question string    `json:"question"`
	Asker    string    `json:"asker,omitempty"`
	Session  string    `json:"session,omitempty"`
	Status   Status    `json:"status"`
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
}

// Apply updates the row for the next event of its run.
func (info *RunInfo) Apply(e Event) {
	if in := e.Input; in != nil {
		*info = RunInfo{ID: e.Run, Agent: in.Agent, Question: in.Question, Asker: in.Asker, Session: in.Session, Created: e.Time}
	}
	info.Status, info.Updated = Running, e.Time
	if e.Outcome != nil {
		info.Status = e.Outcome.Status
	}
}

// A RunFilter selects runs. A zero field matches all.
type RunFilter struct {
	Session, Asker string
	Status         Status
	// Children includes child runs.
	Children bool
	// Before keeps the runs created before this time.
	Before time.Time
	Limit  int
}

// A TaskFilter selects tasks. A zero field matches all.
type TaskFilter struct {
	ID, Asker string
	// Open leaves out done and rejected tasks.
	Open          bool
	Offset, Limit int
}

// A TaskRef says which run has a task.
type TaskRef struct{ ID, Run string }

// Resumable returns the ids of the runs that can go on, oldest first: those
// that were interrupted, and those with a new decision.
func Resumable(ctx context.Context, store Store) ([]string, error) {
	running, err := store.Runs(ctx, RunFilter{Status: Running, Children: true})
	if err != nil {
		return nil, err
	}
	var ids []string
	seen := map[string]bool{}
	for _, info := range slices.Backward(running) {
		id := RootID(info.ID)
		if seen[id] {
			continue
		}
		seen[id] = true
		if id != info.ID { // a child that its parent gave up on stays as it is
			root, err := Load(ctx, store, id)
			if err != nil {
				return nil, err
			}
			if !root.Ready() {
				continue
			}
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// now is the clock of the journal, at the precision that every store keeps.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
