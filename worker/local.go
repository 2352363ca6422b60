package worker

import (
	"context"
	"sync"
	"time"
)

// localQueue keeps offers in memory, first come first served.
type localQueue struct {
	pool    *Pool
	working sync.WaitGroup

	mu      sync.Mutex
	waiting []string
	held    map[string]*hold
	workers int
	stopped bool
}

// A hold marks a run that is waiting, under way, or resting after a failure.
type hold struct {
	queued    bool
	again     bool // it was offered meanwhile, perhaps for a decision that came too late for this pass
	failures  int
	restUntil time.Time
}

func newLocalQueue(pool *Pool) *localQueue { return &localQueue{pool: pool, held: map[string]*hold{}} }

func (q *localQueue) offer(_ context.Context, run string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if h := q.held[run]; h != nil && h.queued {
		h.again = true
	} else {
		q.add(run)
	}
	return nil
}

func (q *localQueue) sweep(_ context.Context, due []string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, run := range due {
		if h := q.held[run]; h == nil || !h.queued && time.Now().After(h.restUntil) {
			q.add(run)
		}
	}
	for run, h := range q.held {
		if !h.queued && time.Since(h.restUntil) > maxBackoff { // no longer due
			delete(q.held, run)
		}
	}
	return nil
}

// add queues a run. The caller holds mu.
func (q *localQueue) add(run string) {
	if q.stopped || q.pool.Concurrency == 0 {
		return
	}
	if q.held[run] == nil {
		q.held[run] = new(hold)
	}
	q.held[run].queued, q.waiting = true, append(q.waiting, run)
	if q.workers < q.pool.Concurrency {
		q.workers++
		q.working.Go(q.drain)
	}
}

func (q *localQueue) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 && !q.stopped {
		run := q.waiting[0]
		h := q.held[run]
		q.waiting, h.again = q.waiting[1:], false
		q.mu.Unlock()
		err := q.pool.resume(run)
		q.mu.Lock()
		switch {
		case err != nil:
			h.failures++
			h.queued, h.restUntil = false, time.Now().Add(backoff(h.failures))
		case h.again:
			q.waiting = append(q.waiting, run)
		default:
			delete(q.held, run)
		}
	}
	q.workers--
}

func (q *localQueue) stop() error {
	q.mu.Lock()
	q.stopped = true
	q.mu.Unlock()
	q.working.Wait()
	return nil
}
