// Package worker works through the runs in a store, in the background and on
// any number of machines.
//
// The journal is the queue: a run is due when it can go on and nobody holds its
// lease. So a run is never lost between a database and a broker, and offering
// one twice is harmless. [Pool.Wake] offers a run at once; a sweep each second
// finds the rest, such as the runs of a dead process. On SQLite the offers wait
// in memory. On PostgreSQL each is a River job, which spreads them over machines.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"example.com/warrant"
	"example.com/warrant/store"
)

const (
	sweepEvery = time.Second
	maxBackoff = 5 * time.Minute
)

// Options say how a pool works.
type Options struct {
	// Agent gives the agent for a run; its Store must be the pool's. After an
	// error the run is left for another process, and tried again later.
	Agent func(context.Context, *warrant.Run) (*warrant.Agent, error)
	// Concurrency is the most runs at once. With 0 the pool only offers runs to others.
	Concurrency int
	// Watch sees the events of the runs worked on here, and Done each run that
	// ended or parked here. Both may be nil, and are called from many goroutines.
	Watch func(warrant.Event)
	Done  func(*warrant.Run)
	// Log defaults to [slog.Default].
	Log *slog.Logger
}

// A Pool works on runs until it is stopped.
type Pool struct {
	Options
	db    *store.DB
	queue queue

	work      context.Context // runs outlive the request that woke them
	interrupt context.CancelFunc
	endSweeps context.CancelFunc
	swept     chan struct{}
}

// A queue hands each run that it is offered to [Pool.resume], and again later if that fails.
type queue interface {
	offer(ctx context.Context, run string) error
	// sweep offers those of the due runs that it does not hold already.
	sweep(ctx context.Context, due []string) error
	// stop takes no more runs, and waits for those under way.
	stop() error
}

// Start starts a pool. Runs get the values of ctx, but only [Pool.Stop] ends them.
func Start(ctx context.Context, db *store.DB, options Options) (_ *Pool, err error) {
	if options.Concurrency < 0 || options.Concurrency > 0 && options.Agent == nil {
		return nil, errors.New("a pool needs a Concurrency of 0, or more and an Agent")
	}
	options.Log = cmp.Or(options.Log, slog.Default())
	p := &Pool{Options: options, db: db, swept: make(chan struct{})}
	p.work, p.interrupt = context.WithCancel(context.WithoutCancel(ctx))
	if db.Postgres() == nil {
		p.queue = newLocalQueue(p)
	} else if p.queue, err = newRiverQueue(ctx, p); err != nil {
		p.interrupt()
		return nil, fmt.Errorf("starting the job queue: %w", err)
	}
	ctx, p.endSweeps = context.WithCancel(p.work)
	go p.sweep(ctx)
	return p, nil
}

// Wake offers a run now, after [warrant.Agent.Submit] or [warrant.Decide]. If
// it fails, the next sweep still finds the run.
func (p *Pool) Wake(ctx context.Context, run string) error {
	return p.queue.offer(ctx, warrant.RootID(run))
}

// Stop takes no more runs and waits for those under way. When ctx ends it
// interrupts them, which leaves them for the next pool.
func (p *Pool) Stop(ctx context.Context) error {
	defer p.interrupt()
	defer context.AfterFunc(ctx, p.interrupt)()
	p.endSweeps()
	<-p.swept
	return p.queue.stop()
}

// Waiting counts the runs that are queued or being worked on, on all machines.
func Waiting(ctx context.Context, db *store.DB) (n int, err error) {
	err = db.SQL().QueryRowContext(ctx, "SELECT COUNT(*) FROM runs WHERE status = 'running' AND root = ''").Scan(&n)
	return n, err
}

func (p *Pool) sweep(ctx context.Context) {
	defer close(p.swept)
	failing := false
	for ticks := time.Tick(sweepEvery); p.Concurrency > 0; {
		due, err := p.db.Due(ctx)
		if len(due) > 0 {
			err = p.queue.sweep(ctx, due)
		}
		if err != nil && !failing && ctx.Err() == nil {
			p.Log.Warn("cannot look for runs", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// resume works on a run if it is still due. An error asks for another try.
func (p *Pool) resume(id string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if p.work.Err() != nil || errors.Is(err, warrant.ErrBusy) || errors.Is(err, warrant.ErrFenced) || errors.Is(err, warrant.ErrNotFound) {
			err = nil // it is another process's now, or erased
		} else if err != nil {
			p.Log.Warn("a run could not go on, and will be tried again", "run", id, "error", err)
		}
	}()
	if due, err := p.db.Due(p.work, id); len(due) == 0 {
		return err
	}
	run, err := warrant.Load(p.work, p.db, id)
	if err != nil {
		return err
	}
	agent, err := p.Agent(p.work, run)
	if err != nil {
		return err
	}
	worked := false // a run that another process finished first gives only its last event
	run, err = agent.Resume(p.work, id).Wait(func(e warrant.Event) {
		if worked = worked || e.Kind == warrant.EventStarted; worked && p.Watch != nil {
			p.Watch(e)
		}
	})
	if err == nil && worked && p.Done != nil {
		p.Done(run)
	}
	return err
}

// backoff is the wait after a run's nth failure in a row.
func backoff(n int) time.Duration { return min(time.Second<<min(n-1, 10), maxBackoff) }
