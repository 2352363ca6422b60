package warranttest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/warrant"
)

// ErrCut is the error of a [CutStore] that has crashed.
var ErrCut = errors.New("the process was cut off")

// A CutStore stands for a process that dies, or a disk that fills: it accepts
// a number of appends and fails all later ones. Resume the run on the Store
// underneath to see what the next process would do.
type CutStore struct {
	warrant.Store
	Appends int

	made atomic.Int64
}

// Append implements [warrant.Store].
func (s *CutStore) Append(ctx context.Context, epoch warrant.Epoch, events ...warrant.Event) error {
	if s.made.Add(1) > int64(s.Appends) {
		return ErrCut
	}
	return s.Store.Append(ctx, epoch, events...)
}

// TestStore checks the contract of [warrant.Store]. open returns an empty store.
func TestStore(t *testing.T, open func(*testing.T) warrant.Store) {
	for name, test := range map[string]func(suite){
		"events come back whole": suite.roundTrip, "appends conflict": suite.conflicts, "leases fence": suite.leases,
		"runs are listed": suite.runs, "tasks are listed": suite.tasks, "races have one winner": suite.races,
	} {
		t.Run(name, func(t *testing.T) { test(suite{t, open(t)}) })
	}
}

type suite struct {
	*testing.T
	store warrant.Store
}

var suiteTime = time.Date(2027, 1, 2, 3, 4, 5, 6000, time.UTC)

func at(run string, seq int, e warrant.Event) warrant.Event {
	e.Run, e.Seq, e.Time = run, seq, suiteTime.Add(time.Duration(seq)*time.Second)
	return e
}

func asked(run string, in warrant.Input) warrant.Event {
	return at(run, 1, warrant.Event{Kind: warrant.EventAsked, Input: &in})
}

func noted(run string, seq int) warrant.Event {
	return at(run, seq, warrant.Event{Kind: warrant.EventDelegated, Name: "child"})
}

func ended(run string, seq int, status warrant.Status) warrant.Event {
	return at(run, seq, warrant.Event{Kind: warrant.EventEnded, Outcome: &warrant.Outcome{Status: status}})
}

func (s suite) append(want error, epoch warrant.Epoch, events ...warrant.Event) {
	s.Helper()
	if err := s.store.Append(s.Context(), epoch, events...); !errors.Is(err, want) {
		s.Fatalf("appending event %d of %s at epoch %d: got %v, want %v", events[0].Seq, events[0].Run, epoch, err, want)
	}
}

func (s suite) claim(run string, want warrant.Epoch, wantErr error) {
	s.Helper()
	if epoch, err := s.store.Claim(s.Context(), run); epoch != want || !errors.Is(err, wantErr) {
		s.Fatalf("claiming %s: got %d, %v, want %d, %v", run, epoch, err, want, wantErr)
	}
}

func (s suite) roundTrip() {
	events := []warrant.Event{
		asked("a", warrant.Input{Question: "päivää \x00 <b> '; --", Origin: map[string]string{"agent": "x"}}),
		at("a", 2, warrant.Event{Kind: warrant.EventReplied, Took: time.Second, Reply: &warrant.Reply{
			Message: warrant.Message{Calls: []warrant.Call{{ID: "1", Name: "t", Arguments: []byte(`{"b":1,"a":12345678901234567890}`)}}},
			Usage:   warrant.Usage{InputTokens: 3, Cost: new(0.5)},
		}}),
	}
	s.append(nil, warrant.FirstEpoch, events...)
	for after := range events {
		if got, err := s.store.Events(s.Context(), "a", after); err != nil || !reflect.DeepEqual(got, events[after:]) {
			s.Errorf("events after %d: got %+v, %v, want %+v", after, got, err, events[after:])
		}
	}
	if got, err := s.store.Events(s.Context(), "unknown", 0); err != nil || len(got) > 0 {
		s.Errorf("an unknown run: got %v, %v", got, err)
	}
}

func (s suite) conflicts() {
	s.append(warrant.ErrNotFound, warrant.NoLease, noted("a", 2))
	s.append(nil, warrant.FirstEpoch, asked("a", warrant.Input{}))
	s.append(warrant.ErrConflict, warrant.FirstEpoch, asked("a", warrant.Input{}), noted("a", 2))
	s.append(nil, warrant.NoLease, noted("a", 2))
	s.append(warrant.ErrConflict, warrant.FirstEpoch, noted("a", 2), noted("a", 3))
	s.append(nil, warrant.FirstEpoch, noted("a", 3))
}

func (s suite) leases() {
	s.claim("a", 0, warrant.ErrNotFound)
	s.append(nil, warrant.FirstEpoch, asked("a", warrant.Input{}))
	s.claim("a", 0, warrant.ErrBusy)
	s.append(nil, 1, ended("a", 2, warrant.PendingApproval))
	s.claim("a", 2, nil)
	s.append(warrant.ErrFenced, 1, noted("a", 3))
	for epoch, want := range []error{warrant.ErrBusy, warrant.ErrBusy, nil} {
		if err := s.store.Release(s.Context(), "a", warrant.Epoch(epoch)); err != nil {
			s.Fatal(err)
		}
		if _, err := s.store.Claim(s.Context(), "a"); !errors.Is(err, want) {
			s.Fatalf("claiming after a release at epoch %d: got %v, want %v", epoch, err, want)
		}
	}
	s.append(nil, warrant.NoLease, asked("submitted", warrant.Input{}))
	epoch, err := s.store.Claim(s.Context(), "submitted")
	if err != nil || epoch < warrant.FirstEpoch {
		s.Fatalf("claiming a submitted run: got %d, %v", epoch, err)
	}
	s.append(nil, epoch, noted("submitted", 2))
}

func (s suite) runs() {
	s.append(nil, 1, asked("a", warrant.Input{Question: "q", Asker: "ann", Session: "s", Agent: "desk"}), ended("a", 2, warrant.Answered))
	s.append(nil, 1, asked("b", warrant.Input{Asker: "bo", Session: "s"}))
	s.append(nil, 1, asked("b.child", warrant.Input{Asker: "bo"}))
	for want, filter := range map[string]warrant.RunFilter{
		"[b a]": {Session: "s"}, "[a]": {Session: "s", Asker: "ann"}, "[b]": {Limit: 1}, "[]": {Before: suiteTime},
		"[b.child b]": {Status: warrant.Running, Children: true}, "[b.child b a]": {Children: true, Before: suiteTime.Add(time.Hour)},
	} {
		runs, err := s.store.Runs(s.Context(), filter)
		var ids []string
		for _, run := range runs {
			ids = append(ids, run.ID)
		}
		if err != nil || fmt.Sprint(ids) != want {
			s.Errorf("%+v: got %v, %v, want %s", filter, ids, err, want)
		}
	}
	want := []warrant.RunInfo{{
		ID: "a", Agent: "desk", Question: "q", Asker: "ann", Session: "s", Status: warrant.Answered,
		Created: suiteTime.Add(time.Second), Updated: suiteTime.Add(2 * time.Second),
	}}
	if got, err := s.store.Runs(s.Context(), warrant.RunFilter{Asker: "ann"}); err != nil || !reflect.DeepEqual(got, want) {
		s.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func (s suite) tasks() {
	change := func(run string, seq int, c warrant.Change) warrant.Event {
		return at(run, seq, warrant.Event{Kind: warrant.EventTask, Change: &c})
	}
	for _, run := range []string{"a", "b"} {
		s.append(nil, 1, asked(run, warrant.Input{Asker: run}))
		s.append(nil, 1, change(run, 2, warrant.Change{Task: "T-" + run, Call: "1", Status: warrant.TaskPending}), ended(run, 3, warrant.PendingApproval))
	}
	s.append(nil, warrant.NoLease, change("a", 4, warrant.Change{Task: "T-a", Status: warrant.TaskRejected, By: "ann"}))
	for filter, want := range map[warrant.TaskFilter]string{
		{}: "[{T-a a} {T-b b}]", {Open: true}: "[{T-b b}]", {ID: "T-a"}: "[{T-a a}]", {Asker: "b"}: "[{T-b b}]",
		{Limit: 1}: "[{T-a a}]", {Offset: 1}: "[{T-b b}]", {ID: "none"}: "[]",
	} {
		if got, err := s.store.Tasks(s.Context(), filter); err != nil || fmt.Sprint(got) != want {
			s.Errorf("%+v: got %v, %v, want %s", filter, got, err, want)
		}
	}
	if ids, err := warrant.Resumable(s.Context(), s.store); err != nil || fmt.Sprint(ids) != "[a]" {
		s.Errorf("after a decision, got %v, %v as resumable, want [a]", ids, err)
	}
}

func (s suite) races() {
	s.append(nil, warrant.NoLease, asked("a", warrant.Input{}))
	const racers = 16
	var claims, appends, numbers atomic.Int64
	var wg sync.WaitGroup
	for range racers {
		wg.Go(func() {
			if _, err := s.store.Claim(s.Context(), "a"); err == nil {
				claims.Add(1)
			}
			if s.store.Append(s.Context(), warrant.NoLease, noted("a", 2)) == nil {
				appends.Add(1)
			}
			if n, err := s.store.NextTask(s.Context()); err == nil {
				numbers.Or(1 << (n - 1))
			}
		})
	}
	wg.Wait()
	if claims.Load() != 1 || appends.Load() != 1 || numbers.Load() != 1<<racers-1 {
		s.Errorf("got %d claims, %d appends and the task numbers %b", claims.Load(), appends.Load(), numbers.Load())
	}
}
