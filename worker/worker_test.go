package worker

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/dbtest"
	"example.com/warrant/store"
	"example.com/warrant/warranttest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A rig is a database, an agent on it, and the runs that its pools finished.
type rig struct {
	*testing.T
	db    *store.DB
	agent *warrant.Agent
	done  chan *warrant.Run
}

func each(t *testing.T, test func(rig)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, address string) {
		db := must(store.Open(t.Context(), address))
		t.Cleanup(func() { db.Close() })
		test(rig{t, db, &warrant.Agent{Store: db, Model: warranttest.Script(warranttest.Say("Fine."))}, make(chan *warrant.Run, 100)})
	})
}

func (r rig) start(options Options) *Pool {
	if options.Agent == nil {
		options.Agent = func(context.Context, *warrant.Run) (*warrant.Agent, error) { return r.agent, nil }
	}
	options.Done, options.Log = func(run *warrant.Run) { r.done <- run }, slog.New(slog.DiscardHandler)
	pool := must(Start(r.Context(), r.db, options))
	r.Cleanup(func() { _ = pool.Stop(r.Context()) })
	return pool
}

func (r rig) submit(pool *Pool) string {
	id := must(r.agent.Submit(r.Context(), warrant.Input{Question: "q"}))
	if err := pool.Wake(r.Context(), id); err != nil {
		r.Fatal(err)
	}
	return id
}

func (r rig) next(want warrant.Status) *warrant.Run {
	r.Helper()
	select {
	case run := <-r.done:
		if run.Status != want {
			r.Fatalf("the run is %s, want %s: %s", run.Status, want, run.Answer)
		}
		return run
	case <-time.After(time.Minute):
		r.Fatal("no run ended")
		return nil
	}
}

func TestConcurrencyIsBoundedAndEachRunIsDoneOnce(t *testing.T) {
	each(t, func(r rig) {
		var now, calls atomic.Int64
		r.agent.Model = warranttest.Script(func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
			defer now.Add(-1)
			if calls.Add(1); now.Add(1) > 3 {
				r.Error("more than three runs at once")
			}
			time.Sleep(5 * time.Millisecond)
			return warranttest.Say("Fine.")(ctx, req)
		})
		pool := r.start(Options{Concurrency: 3})
		for range 30 {
			_ = pool.Wake(r.Context(), r.submit(pool))
		}
		for range 30 {
			r.next(warrant.Answered)
		}
		if err := pool.Stop(context.Background()); err != nil || calls.Load() != 30 || len(r.done) > 0 {
			r.Errorf("%d model calls, %d runs done twice, error %v", calls.Load(), len(r.done), err)
		}
	})
}

func TestADecisionMadeElsewhereIsActedOn(t *testing.T) {
	each(t, func(r rig) {
		r.agent.Tools = []*warrant.Tool{warrant.NewTool(warrant.Tool{Name: "note", Final: true}, func(context.Context, struct{}) (string, error) { return "N-1", nil })}
		r.agent.Model = warranttest.Script(warranttest.Call("note", "{}"))
		r.submit(r.start(Options{Concurrency: 1}))
		task := r.next(warrant.PendingApproval).Tasks[0]
		must(warrant.Decide(r.Context(), r.db, task.ID, warrant.Decision{Status: warrant.TaskApproved, By: "Kim"}))
		if got := r.next(warrant.Answered).Tasks[0].Result; got != "N-1" {
			r.Errorf("the result is %q", got)
		}
	})
}

func TestARunWhoseAgentFailsIsTriedAgain(t *testing.T) {
	each(t, func(r rig) {
		var tries atomic.Int64
		r.submit(r.start(Options{Concurrency: 1, Agent: func(context.Context, *warrant.Run) (*warrant.Agent, error) {
			switch tries.Add(1) {
			case 1:
				return nil, errors.New("not yet")
			case 2:
				panic("nor now")
			}
			return r.agent, nil
		}}))
		r.next(warrant.Answered)
	})
}

func TestStopLeavesAnInterruptedRunForTheNextPool(t *testing.T) {
	each(t, func(r rig) {
		began, stuck := make(chan struct{}), *r.agent
		stuck.Model = warranttest.Script(func(ctx context.Context, _ *warrant.Request) (*warrant.Reply, error) {
			close(began)
			<-ctx.Done()
			return nil, ctx.Err()
		})
		id := r.submit(r.start(Options{})) // this pool only offers
		if n := must(Waiting(r.Context(), r.db)); n != 1 {
			r.Errorf("%d runs wait", n)
		}
		pool := r.start(Options{Concurrency: 1, Agent: func(context.Context, *warrant.Run) (*warrant.Agent, error) { return &stuck, nil }})
		<-began
		now, cancel := context.WithCancel(r.Context())
		cancel()
		if err := pool.Stop(now); err != nil {
			r.Fatal(err)
		}
		r.start(Options{Concurrency: 1})
		if run := r.next(warrant.Answered); run.ID != id {
			r.Errorf("run %s ended, want %s", run.ID, id)
		}
	})
}
