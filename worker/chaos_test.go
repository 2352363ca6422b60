//go:build unix

package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/dbtest"
	"example.com/warrant/store"
	"example.com/warrant/warranttest"
)

// TestMain turns the test binary into a worker process when a test asks for one.
func TestMain(m *testing.M) {
	address := os.Getenv("CHAOS_DATABASE")
	if address == "" {
		os.Exit(m.Run())
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // until the test is gone
		os.Exit(0)
	}()
	for ctx := context.Background(); ; time.Sleep(200 * time.Millisecond) { // the database may be restarting
		db, err := store.Open(ctx, address)
		if err != nil {
			continue
		}
		agent := ordering(db, os.Getenv("CHAOS_SERVICE"))
		if _, err = Start(ctx, db, Options{Concurrency: 8, Log: slog.New(slog.DiscardHandler),
			Agent: func(context.Context, *warrant.Run) (*warrant.Agent, error) { return agent, nil }}); err == nil {
			select {}
		}
		db.Close()
	}
}

// ordering is an agent that thinks a little, orders what it was asked for, and answers.
func ordering(db *store.DB, service string) *warrant.Agent {
	type order struct{ Item string }
	tool := warrant.NewTool(warrant.Tool{Name: "order", Idempotent: true}, func(ctx context.Context, in order) (string, error) {
		req := must(http.NewRequestWithContext(ctx, http.MethodPost, service, strings.NewReader(in.Item)))
		req.Header.Set("Idempotency-Key", warrant.Current(ctx).Task.Key)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return "", err
		}
		defer resp.Body.Close()
		receipt, err := io.ReadAll(resp.Body)
		time.Sleep(100 * time.Millisecond) // widens the gap between the act and its record
		return string(receipt), err
	})
	return &warrant.Agent{Store: db, Tools: []*warrant.Tool{tool}, Model: warranttest.Script(
		func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
			time.Sleep(300 * time.Millisecond)
			return warranttest.Call("order", string(must(json.Marshal(order{req.Run.Question}))))(ctx, req)
		}, warranttest.Say("Anything else?"))}
}

// approveAll plays the approver. Errors are expected around the restart.
func approveAll(ctx context.Context, db *store.DB) {
	for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
		tasks, _ := warrant.LoadTasks(ctx, db, warrant.TaskFilter{Open: true})
		for _, task := range tasks {
			if task.Status == warrant.TaskPending || task.Status == warrant.TaskFailed {
				_, _ = warrant.Decide(ctx, db, task.ID, warrant.Decision{Status: warrant.TaskApproved, By: "Kim"})
			}
		}
	}
}

// TestChaos kills and pauses three workers at random, and restarts the
// database once, while 1,000 runs each make one approved write.
func TestChaos(t *testing.T) {
	const runs = 1000
	restart := dbtest.Need(t, "WARRANT_TEST_POSTGRES_RESTART", "a shell command that restarts the server of WARRANT_TEST_POSTGRES")
	address, ctx := dbtest.Postgres(t), t.Context()
	service := &warranttest.Service{HonoursKeys: true}
	serviceURL := service.Start(t)
	db := must(store.Open(ctx, address))
	defer db.Close()
	go func() { // spread out, so that every stage of a run meets the faults
		for i := 0; i < runs && ctx.Err() == nil; time.Sleep(30 * time.Millisecond) {
			if _, err := ordering(db, serviceURL).Submit(ctx, warrant.Input{ID: fmt.Sprint("r-", i), Question: fmt.Sprint("item ", i)}); err == nil {
				i++
			}
		}
	}()

	var workers [3]*exec.Cmd
	kill := func(i int) {
		_ = workers[i].Process.Kill()
		_ = workers[i].Wait()
	}
	launch := func(i int) {
		workers[i] = exec.Command(os.Args[0])
		workers[i].Env, workers[i].Stderr = append(os.Environ(), "CHAOS_DATABASE="+address, "CHAOS_SERVICE="+serviceURL), os.Stderr
		must(workers[i].StdinPipe())
		if err := workers[i].Start(); err != nil {
			t.Fatal(err)
		}
	}
	for i := range workers {
		launch(i)
		defer kill(i)
	}

	go approveAll(ctx, db)
	random := rand.New(rand.NewPCG(1, 2))
	var kills, pauses int
	for round, giveUp := 1, time.Now().Add(8*time.Minute); ; round++ {
		time.Sleep(time.Second)
		answered, _ := db.Runs(ctx, warrant.RunFilter{Status: warrant.Answered})
		if len(answered) == runs {
			break
		} else if time.Now().After(giveUp) {
			t.Fatalf("only %d runs ended", len(answered))
		}
		switch i := random.IntN(len(workers)); {
		case round == 15:
			if out, err := exec.Command("sh", "-c", restart).CombinedOutput(); err != nil {
				t.Fatalf("restarting: %v\n%s", err, out)
			}
		case len(answered) > runs*9/10:
		case round%7 == 0:
			paused := workers[i].Process
			_ = paused.Signal(syscall.SIGSTOP)
			time.AfterFunc(9*time.Second, func() { _ = paused.Signal(syscall.SIGCONT) }) // longer than a lease
			pauses++
		case round%5 == 0:
			kill(i)
			launch(i)
			kills++
		}
	}

	receipts := map[string]string{}
	for i, effect := range service.Effects() {
		if _, twice := receipts[string(effect.Body)]; twice {
			t.Errorf("%s was ordered twice", effect.Body)
		}
		receipts[string(effect.Body)] = fmt.Sprintf(`{"id":%d}`, i+1)
	}
	takeovers := 0
	for _, info := range must(db.Runs(ctx, warrant.RunFilter{})) {
		run := must(warrant.Load(ctx, db, info.ID))
		if len(run.Tasks) != 1 || run.Tasks[0].Result != receipts[run.Question] || run.ModelCalls != 2 {
			t.Errorf("%s: %d model calls, tasks %+v", run.Question, run.ModelCalls, run.Tasks)
		}
		for i, e := range run.Events[2:] {
			if before := run.Events[i+1]; e.Kind == warrant.EventStarted && (before.Change == nil || before.Change.By == "") {
				takeovers++
			}
		}
	}
	if len(receipts) != runs || takeovers == 0 || kills == 0 || pauses == 0 {
		t.Errorf("%d writes, %d takeovers", len(receipts), takeovers)
	}
	t.Logf("%d kills, %d pauses, %d takeovers, %d requests for %d writes", kills, pauses, takeovers, service.Requests(), len(receipts))
}
