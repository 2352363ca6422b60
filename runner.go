package warrant

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// leaseWait outlasts the lease of a process that was killed.
const leaseWait = 8 * time.Second

// A tree is what a run and its children share while they work.
type tree struct {
	store  Store
	cancel context.CancelFunc

	// mu guards every run in the tree, as tools and children work in parallel.
	mu     sync.Mutex
	yield  func(Event, error) bool // nil once the stream's reader has left
	broken error                   // the store failed, so nothing more may happen
}

// A runner works on one run while it holds the lease.
type runner struct {
	*tree
	agent  *Agent
	parent *runner
	run    *Run
	epoch  Epoch
	leased bool

	calling  int       // model calls in flight, here and in children
	reserved bool      // one of them is this run's own
	deadline time.Time // zero without a time limit
}

// start creates a run and works on it. If the id exists, it resumes that run.
func (r *runner) start(ctx context.Context, asked Event) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if r.agent.Model == nil && r.agent.Flow == nil && asked.Input.Calls == nil {
		return errNoModel
	}
	run, err := begin(ctx, r.store, asked)
	if err != nil {
		return err
	}
	setup := r.agent.setup(ctx)
	started := Event{Run: run.ID, Seq: 2, Time: now(), Kind: EventStarted, Setup: &setup}
	if err := r.store.Append(context.WithoutCancel(ctx), FirstEpoch, asked, started); errors.Is(err, ErrConflict) {
		return r.resume(ctx, run.ID)
	} else if err != nil {
		return err
	}
	run.apply(started)
	r.run, r.epoch, r.leased = run, FirstEpoch, true
	defer r.release(ctx)
	r.announce(asked, started)
	return r.work(ctx)
}

var errNoModel = errors.New("the agent has no model")

func (r *runner) resume(ctx context.Context, id string) (err error) {
	if r.run, err = Load(ctx, r.store, id); err != nil || !r.run.Ready() {
		return err
	}
	if r.epoch, err = claim(ctx, r.store, id); err != nil {
		return err
	}
	r.leased = true
	defer r.release(ctx)
	// The process that held the lease may have done the work meanwhile.
	if r.run, err = Load(ctx, r.store, id); err != nil || !r.run.Ready() {
		return err
	}
	if r.agent.Output == nil && r.run.Output != nil { // it was started by AskFor
		typed := *r.agent
		typed.Output, r.agent = r.run.Output, &typed
	}
	started := Event{Kind: EventStarted}
	if setup := r.agent.setup(ctx); !setup.equal(r.run.Setup) {
		started.Setup = &setup
	}
	if err := r.record(ctx, started); err != nil {
		return err
	}
	return r.work(ctx)
}

func claim(ctx context.Context, store Store, id string) (Epoch, error) {
	for giveUp := time.Now().Add(leaseWait); ; {
		epoch, err := store.Claim(ctx, id)
		if !errors.Is(err, ErrBusy) || time.Now().After(giveUp) {
			return epoch, err
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return 0, err
		}
	}
}

func (r *runner) release(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.leased {
		r.leased = false
		_ = r.store.Release(context.WithoutCancel(ctx), r.run.ID, r.epoch) // otherwise it expires
	}
}

// errMovedOn says that a decision arrived while the run was about to park.
var errMovedOn = errors.New("the run has a new decision")

// record journals events, folds them in and streams them, in that order: nothing
// is acted on or shown before it is durable. Cancelling does not stop it, so
// that finished work is kept.
func (r *runner) record(ctx context.Context, events ...Event) error {
	ctx = context.WithoutCancel(ctx)
	ending := events[len(events)-1].Kind == EventEnded
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.broken != nil {
		return r.broken
	}
	if !r.leased { // a tool that outlived its run
		return ErrFenced
	}
	for {
		for i := range events {
			events[i].Run, events[i].Seq, events[i].Time = r.run.ID, len(r.run.Events)+1+i, now()
		}
		err := r.store.Append(ctx, r.epoch, events...)
		if err == nil {
			break
		}
		if errors.Is(err, ErrConflict) {
			err = r.catchUp(ctx)
		}
		if err != nil {
			r.broken = fmt.Errorf("saving run %s: %w", r.run.ID, err)
			r.cancel()
			return r.broken
		}
		if ending {
			return errMovedOn
		}
	}
	r.leased = !ending
	r.dropReservation() // with the charge, or a sibling would see the call twice
	for _, e := range events {
		r.run.apply(e)
		for p := r.parent; p != nil; p = p.parent {
			p.run.charge(e.Reply)
		}
		if e.Kind != EventEnded || r.parent != nil { // the stream itself sends its last event
			r.emit(e)
		}
	}
	return nil
}

// catchUp folds in decisions, the only events that others append during a lease.
func (r *runner) catchUp(ctx context.Context) error {
	events, err := r.store.Events(ctx, r.run.ID, len(r.run.Events))
	if err == nil && len(events) == 0 {
		return ErrConflict
	}
	for _, e := range events {
		r.run.apply(e)
		r.emit(e)
	}
	return err
}

// emit streams an event. The caller holds mu.
func (t *tree) emit(e Event) {
	if t.yield != nil && !t.yield(e, nil) {
		t.yield = nil
		t.cancel()
	}
}

func (t *tree) announce(events ...Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range events {
		t.emit(e)
	}
}

// halted returns why work must end without an outcome, if it must.
func (t *tree) halted(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.broken != nil {
		return t.broken
	}
	return ctx.Err()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
