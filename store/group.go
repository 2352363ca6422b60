package store

import "sync"

// A group makes one commit of many writes: the first caller commits for all who
// queued up while the commit before was on its way to the disk.
type group[T any] struct {
	mu   sync.Mutex
	next *batch[T]

	committing sync.Mutex
}

type batch[T any] struct {
	writes []T
	done   chan struct{}
	err    error
}

// join returns once a batch with this write in it has been through the commit of its first caller.
func (g *group[T]) join(write T, commit func([]T) error) error {
	g.mu.Lock()
	leads := g.next == nil
	if leads {
		g.next = &batch[T]{done: make(chan struct{})}
	}
	b := g.next
	b.writes = append(b.writes, write)
	g.mu.Unlock()
	if !leads {
		<-b.done
		return b.err
	}
	g.committing.Lock()
	defer g.committing.Unlock()
	g.mu.Lock()
	g.next = nil
	g.mu.Unlock()
	defer close(b.done)
	b.err = commit(b.writes)
	return b.err
}
