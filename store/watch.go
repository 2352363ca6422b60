package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"example.com/warrant/internal/sqlrows"
)

// watchEvery is how late an event from another process may be noticed. One query
// covers every watched run; NOTIFY would make all of PostgreSQL's commits take turns.
const watchEvery = 150 * time.Millisecond

type watch struct {
	signals map[chan struct{}]bool
	events  int64 // in the run's tree, at the last poll
}

// Changed returns a channel that is signalled when a run or one of its children
// may have new events, from this process or another. Call stop when done.
func (s *DB) Changed(run string) (signal <-chan struct{}, stop func()) {
	run = storable(run)
	c := make(chan struct{}, 1)
	s.watchMu.Lock()
	defer s.watchMu.Unlock()
	w := s.watches[run]
	if w == nil {
		w = &watch{signals: map[chan struct{}]bool{}, events: -1}
		s.watches[run] = w
	}
	w.signals[c] = true
	return c, func() {
		s.watchMu.Lock()
		defer s.watchMu.Unlock()
		if delete(w.signals, c); len(w.signals) == 0 && s.watches[run] == w {
			delete(s.watches, run)
		}
	}
}

func (s *DB) signal(run string) {
	s.watchMu.Lock()
	defer s.watchMu.Unlock()
	if w := s.watches[run]; w != nil {
		w.signal()
	}
}

func (w *watch) signal() {
	for c := range w.signals {
		select {
		case c <- struct{}{}:
		default:
		}
	}
}

func (s *DB) pollWatches(ctx context.Context) {
	s.watchMu.Lock()
	watched := maps.Clone(s.watches)
	s.watchMu.Unlock()
	if len(watched) == 0 {
		return
	}
	type journal struct {
		root   string
		events int64
	}
	journals, err := sqlrows.All(ctx, s.pooled, func(j *journal) []any { return []any{&j.root, &j.events} },
		"SELECT COALESCE(NULLIF(root, ''), id), (SELECT MAX(seq) FROM events WHERE run = n) FROM runs WHERE "+
			s.in("id", "$1")+" OR root <> '' AND "+s.in("root", "$1"), list(slices.Collect(maps.Keys(watched))))
	if err != nil {
		return // the next poll sees what this one missed
	}
	events := map[string]int64{}
	for _, j := range journals {
		events[j.root] += j.events
	}
	s.watchMu.Lock()
	defer s.watchMu.Unlock()
	for run, w := range watched {
		if w.events != events[run] {
			w.events = events[run]
			w.signal()
		}
	}
}
