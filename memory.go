package warrant

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// keptInMemory bounds the finished runs of a [MemoryStore], so that a
// long-lived program does not grow for ever.
const keptInMemory = 1000

// A MemoryStore is a [Store] that lasts as long as its process. It forgets the
// oldest finished runs beyond a thousand. The zero value is ready to use.
type MemoryStore struct {
	mu       sync.Mutex
	runs     map[string]*memoryRun
	finished []string // root runs, in the order that they ended
	tasks    []*memoryTask
	created  int
	lastTask int64
}

type memoryRun struct {
	info   RunInfo
	order  int
	events []Event
	epoch  Epoch
	leased bool
}

type memoryTask struct {
	TaskRef
	asker  string
	status TaskStatus
}

// Append implements [Store].
func (s *MemoryStore) Append(_ context.Context, epoch Epoch, events ...Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, seq := events[0].Run, events[0].Seq
	run := s.runs[id]
	switch {
	case run == nil && seq == 1:
		if s.runs == nil {
			s.runs = map[string]*memoryRun{}
		}
		s.created++
		run = &memoryRun{order: s.created, epoch: epoch, leased: epoch != NoLease}
		s.runs[id] = run
	case run == nil:
		return fmt.Errorf("run %s: %w", id, ErrNotFound)
	case seq > 1 && epoch != NoLease && epoch != run.epoch:
		return ErrFenced
	case seq != len(run.events)+1:
		return ErrConflict
	}
	for _, e := range events {
		run.events = append(run.events, e)
		run.info.Apply(e)
		if c := e.Change; c != nil && c.Call != "" {
			s.tasks = append(s.tasks, &memoryTask{TaskRef{c.Task, id}, run.info.Asker, c.Status})
		} else if c != nil {
			s.tasks[slices.IndexFunc(s.tasks, func(t *memoryTask) bool { return t.ID == c.Task })].status = c.Status
		}
		run.leased = run.leased && e.Kind != EventEnded
	}
	if run.info.Status.Final() && id == RootID(id) {
		if s.finished = append(s.finished, id); len(s.finished) > keptInMemory {
			s.forget(s.finished[0])
			s.finished = s.finished[1:]
		}
	}
	return nil
}

func (s *MemoryStore) forget(id string) {
	run := s.runs[id]
	if run == nil {
		return
	}
	delete(s.runs, id)
	for _, e := range run.events {
		if e.Kind == EventDelegated {
			s.forget(e.Name)
		} else if e.Change != nil && e.Change.Call != "" {
			s.tasks = slices.DeleteFunc(s.tasks, func(t *memoryTask) bool { return t.ID == e.Change.Task })
		}
	}
}

// Events implements [Store].
func (s *MemoryStore) Events(_ context.Context, id string, after int) ([]Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run := s.runs[id]; run != nil && after < len(run.events) {
		return slices.Clone(run.events[after:]), nil
	}
	return nil, nil
}

// Claim implements [Store].
func (s *MemoryStore) Claim(_ context.Context, id string) (Epoch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := s.runs[id]
	if run == nil {
		return 0, fmt.Errorf("run %s: %w", id, ErrNotFound)
	}
	if run.leased {
		return 0, ErrBusy
	}
	run.leased = true
	run.epoch++
	return run.epoch, nil
}

// Release implements [Store].
func (s *MemoryStore) Release(_ context.Context, id string, epoch Epoch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run := s.runs[id]; run != nil && run.epoch == epoch {
		run.leased = false
	}
	return nil
}

// Runs implements [Store].
func (s *MemoryStore) Runs(_ context.Context, f RunFilter) ([]RunInfo, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var infos []RunInfo
	for id, run := range s.runs {
		if info := run.info; matches(f.Session, info.Session) && matches(f.Asker, info.Asker) && matches(f.Status, info.Status) &&
			(f.Children || id == RootID(id)) && (f.Before.IsZero() || info.Created.Before(f.Before)) {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b RunInfo) int { return s.runs[b.ID].order - s.runs[a.ID].order })
	return window(infos, 0, f.Limit), nil
}

// Tasks implements [Store].
func (s *MemoryStore) Tasks(_ context.Context, f TaskFilter) ([]TaskRef, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var refs []TaskRef
	for _, t := range s.tasks {
		if matches(f.ID, t.ID) && matches(f.Asker, t.asker) && (!f.Open || t.status.Open()) {
			refs = append(refs, t.TaskRef)
		}
	}
	return window(refs, f.Offset, f.Limit), nil
}

// NextTask implements [Store].
func (s *MemoryStore) NextTask(context.Context) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastTask++
	return s.lastTask, nil
}

func matches[T ~string](want, have T) bool { return want == "" || want == have }

func window[T any](all []T, offset, limit int) []T {
	all = all[min(offset, len(all)):]
	if limit > 0 && limit < len(all) {
		return all[:limit]
	}
	return all
}
