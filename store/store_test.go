package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/dbtest"
	"example.com/warrant/internal/sqlrows"
	"example.com/warrant/warranttest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openAt(t *testing.T, address string) *DB {
	t.Helper()
	db, err := Open(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// writing returns an agent that proposes one write and then answers.
func writing(db warrant.Store) *warrant.Agent {
	note := warrant.NewTool(warrant.Tool{Name: "note"}, func(context.Context, struct{}) (string, error) { return "N-1", nil })
	return &warrant.Agent{Store: db, Tools: []*warrant.Tool{note}, Model: warranttest.Script(warranttest.Call("note", "{}"), warranttest.Say("Fine."))}
}

func answering(db warrant.Store) *warrant.Agent {
	return &warrant.Agent{Store: db, Model: warranttest.Script(warranttest.Say("Fine."))}
}

func delegating(child *warrant.Agent) *warrant.Agent {
	return &warrant.Agent{Store: child.Store, Flow: func(ctx context.Context, question string) (warrant.Outcome, error) {
		run, err := child.Delegate(ctx, "child", warrant.Input{Question: question})
		if err != nil {
			return warrant.Outcome{}, err
		}
		return run.Outcome, nil
	}}
}

func approve(t *testing.T, db *DB, run *warrant.Run) {
	must(warrant.Decide(t.Context(), db, run.AllTasks()[0].ID, warrant.Decision{Status: warrant.TaskApproved, By: "Kim"}))
}

func TestSQLite(t *testing.T) {
	warranttest.TestStore(t, func(t *testing.T) warrant.Store { return openAt(t, dbtest.SQLite(t)) })
}

func TestPostgreSQL(t *testing.T) {
	warranttest.TestStore(t, func(t *testing.T) warrant.Store { return openAt(t, dbtest.Postgres(t)) })
}

func TestManyOpenANewDatabaseAtOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, address string) {
		var wg sync.WaitGroup
		for range 6 {
			wg.Go(func() {
				db, err := Open(t.Context(), address)
				if err != nil {
					t.Error(err)
					return
				}
				db.Close()
			})
		}
		wg.Wait()
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, address string) {
		must(openAt(t, address).db.Exec("INSERT INTO formats VALUES (99)"))
		if _, err := Open(t.Context(), address); err == nil || !strings.Contains(err.Error(), "upgrade Warrant") {
			t.Fatalf("got %v", err)
		}
	})
}

func TestErrorsHoldNoPassword(t *testing.T) {
	for _, address := range []string{
		"postgres://me:hunter2@127.0.0.1:x/db", "postgres://me:hunter2%zz@127.0.0.1/db", "mysql://me:hunter2@127.0.0.1/db",
		"postgres://127.0.0.1/db?password=hunter2&sslmode=odd", "postgres://me:a?hunter2@127.0.0.1/db", "postgres://127.0.0.1/db?sslmode=odd&password=a@hunter2",
	} {
		if _, err := Open(t.Context(), address); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestOddTextIsKept(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, address string) {
		db, ctx := openAt(t, address), t.Context()
		in := warrant.Input{Question: "a\x00b'; --", Asker: "k\x00m", Session: "s\xff"}
		run := must(answering(db).Start(ctx, in).Wait(nil))
		if got := must(warrant.Load(ctx, db, run.ID)).Question; got != in.Question {
			t.Errorf("the question came back as %q", got)
		}
		if runs := must(db.Runs(ctx, warrant.RunFilter{Asker: in.Asker, Session: in.Session})); len(runs) != 1 {
			t.Errorf("found %d runs", len(runs))
		}
		if _, err := warrant.Load(ctx, db, "r\x00"); !errors.Is(err, warrant.ErrNotFound) {
			t.Errorf("got %v", err)
		}
	})
}

func TestALeaseIsRenewedUntilItsProcessEnds(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, address string) {
		first, second, ctx := openAt(t, address), openAt(t, address), t.Context()
		first.stop() // the test renews by hand
		first.stopped.Wait()
		lapse := func() { must(second.db.Exec("UPDATE runs SET lease_until = 1")) }
		id := must(answering(first).Submit(ctx, warrant.Input{Question: "q"}))
		old := must(first.Claim(ctx, id))

		lapse()
		first.renewLeases(ctx)
		if _, err := second.Claim(ctx, id); !errors.Is(err, warrant.ErrBusy) {
			t.Fatalf("claiming a renewed lease: %v", err)
		}
		lapse()
		must(second.Claim(ctx, id))
		if err := first.Append(ctx, old, warrant.Event{Run: id, Seq: 2, Kind: warrant.EventStarted}); !errors.Is(err, warrant.ErrFenced) {
			t.Fatalf("the old holder's append: %v", err)
		}
		second.dropLease(id, old+1)
		lapse()
		first.renewLeases(ctx)
		if due := must(first.Due(ctx)); len(due) != 1 {
			t.Fatal("the old holder renewed a lease that was no longer its own")
		}
	})
}

func TestDue(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, address string) {
		db, ctx := openAt(t, address), t.Context()
		must(answering(db).Ask(ctx, "ended"))
		must(writing(db).Ask(ctx, "parked"))
		decided := must(delegating(writing(db)).Ask(ctx, "decided in a child"))
		approve(t, db, decided)
		fresh := must(answering(db).Submit(ctx, warrant.Input{Question: "new"}))
		held := must(answering(db).Submit(ctx, warrant.Input{Question: "held"}))
		must(db.Claim(ctx, held))
		if got := must(db.Due(ctx)); !slices.Equal(got, []string{decided.ID, fresh}) {
			t.Errorf("due: %v", got)
		}
		if got := must(db.Due(ctx, held, decided.ID)); !slices.Equal(got, []string{decided.ID}) {
			t.Errorf("due of two: %v", got)
		}
	})
}

func TestChangedSeesAnotherProcess(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, address string) {
		here, there := openAt(t, address), openAt(t, address)
		run := must(delegating(writing(there)).Ask(t.Context(), "q"))
		signal, stop := here.Changed(run.ID)
		<-signal // the first poll
		approve(t, there, run)
		select {
		case <-signal:
		case <-time.After(time.Minute):
			t.Fatal("no signal for a child's event")
		}
		if stop(); len(here.watches) > 0 {
			t.Error("the watch was kept")
		}
	})
}

func TestPruneKeepsWhatIsOpenOrNew(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, address string) {
		db, ctx := openAt(t, address), t.Context()
		must(delegating(answering(db)).Ask(ctx, "old"))
		must(delegating(writing(db)).Ask(ctx, "parked"))
		must(answering(db).Submit(ctx, warrant.Input{Question: "queued"}))
		time.Sleep(2 * time.Millisecond)
		cut := time.Now()
		must(answering(db).Ask(ctx, "new"))
		if n := must(db.Prune(ctx, cut)); n != 1 {
			t.Errorf("pruned %d", n)
		}
		var left []string
		for _, info := range must(db.Runs(ctx, warrant.RunFilter{Children: true})) {
			left = append(left, info.Question)
		}
		if want := []string{"new", "queued", "parked", "parked"}; !slices.Equal(left, want) {
			t.Errorf("left %v", left)
		}
		if orphans := must(sqlrows.All(ctx, db.pooled, sqlrows.Column[int], "SELECT 1 FROM events WHERE run NOT IN (SELECT n FROM runs)")); len(orphans) > 0 {
			t.Errorf("%d events of deleted runs are left", len(orphans))
		}
	})
}

func TestAFullDiskLosesNothingAcknowledged(t *testing.T) {
	address, ctx := dbtest.SQLite(t), t.Context()
	db := openAt(t, address)
	if err := db.dialect.write(ctx, true, func(q querier) error {
		_, err := q.exec("PRAGMA max_page_count = 120")
		return err
	}); err != nil {
		t.Fatal(err)
	}
	var acknowledged []string
	var err error
	for err == nil {
		var run *warrant.Run
		if run, err = writing(db).Ask(ctx, strings.Repeat("long ", 2000)); err == nil {
			acknowledged = append(acknowledged, run.Tasks[0].ID)
		}
	}
	if !strings.Contains(err.Error(), "full") || len(acknowledged) == 0 {
		t.Fatalf("after %d runs: %v", len(acknowledged), err)
	}
	roomy := openAt(t, address)
	for _, id := range acknowledged {
		if task := must(warrant.LoadTask(ctx, roomy, id)); task.Status != warrant.TaskPending {
			t.Errorf("%s is %s", id, task.Status)
		}
	}
}

func TestCopyAndBackup(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, address string) {
		source, ctx := openAt(t, dbtest.SQLite(t)), t.Context()
		var runs []*warrant.Run
		for i := range 2*copyRows + 1 {
			runs = append(runs, must(delegating(writing(source)).Ask(ctx, fmt.Sprint("q\x00", i))))
		}
		target := openAt(t, address)
		if err := source.CopyTo(ctx, target); err != nil {
			t.Fatal(err)
		}
		if err := source.CopyTo(ctx, target); err == nil || !strings.Contains(err.Error(), "not empty") {
			t.Errorf("copying twice: %v", err)
		}
		path := filepath.Join(t.TempDir(), "backup.db")
		if err := target.Backup(ctx, path); err != nil {
			t.Fatal(err)
		}
		if err := target.Backup(ctx, path); !errors.Is(err, os.ErrExist) {
			t.Errorf("a backup over a file: %v", err)
		}
		for _, db := range []*DB{target, openAt(t, path)} {
			for _, run := range runs {
				if got, want := must(warrant.Load(ctx, db, run.ID)), must(warrant.Load(ctx, source, run.ID)); !reflect.DeepEqual(got, want) {
					t.Fatalf("run %s differs", run.ID)
				}
			}
			approve(t, db, runs[0])
			if run := must(delegating(writing(db)).Resume(ctx, runs[0].ID).Wait(nil)); run.Status != warrant.Answered {
				t.Errorf("a copied run ended as %s", run.Status)
			}
			if id, want := must(writing(db).Ask(ctx, "next")).Tasks[0].ID, fmt.Sprintf("T-%03d", len(runs)+1); id != want {
				t.Errorf("the next task is %s, want %s", id, want)
			}
		}
	})
}

func TestARunOutlivesTheTurnsBeforeIt(t *testing.T) {
	db, ctx := openAt(t, dbtest.SQLite(t)), t.Context()
	in := warrant.Input{Question: strings.Repeat("long ", 500), Session: "s"}
	for range 6 {
		must(answering(db).Start(ctx, in).Wait(nil))
	}
	agent := writing(db)
	agent.Model.(*warranttest.Model).Context = 4096
	run := must(agent.Start(ctx, in).Wait(nil))
	if n := must(db.Prune(ctx, time.Now().Add(time.Hour))); n != 6 || !slices.ContainsFunc(run.Events, func(e warrant.Event) bool { return e.Compaction != nil }) {
		t.Fatalf("pruned %d, or nothing was compacted", n)
	}
	approve(t, db, run)
	if got := must(agent.Resume(ctx, run.ID).Wait(nil)); got.Status != warrant.Answered {
		t.Errorf("the run is %s", got.Status)
	}
}

func TestAnErasedRunsWorkerCannotWriteToItsNamesake(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, address string) {
		db, ctx := openAt(t, address), t.Context()
		claim := func(question string) warrant.Epoch {
			return must(db.Claim(ctx, must(answering(db).Submit(ctx, warrant.Input{ID: "same", Question: question}))))
		}
		old := claim("an erased secret")
		if err := db.Delete(ctx, "same"); err != nil {
			t.Fatal(err)
		}
		claim("new")
		if err := db.Append(ctx, old, warrant.Event{Run: "same", Seq: 2, Kind: warrant.EventFellBack}); !errors.Is(err, warrant.ErrFenced) {
			t.Errorf("got %v", err)
		}
		for _, file := range []string{address, address + "-wal"} {
			if data, _ := os.ReadFile(file); strings.Contains(string(data), "an erased secret") {
				t.Errorf("%s still has the text", file)
			}
		}
	})
}
