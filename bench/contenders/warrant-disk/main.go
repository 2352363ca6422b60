// Warrant with its journal in a database. On PostgreSQL each run goes through the job queue.
package main

import (
	"context"
	"fmt"
	"sync"

	"example.com/warrant"
	"example.com/warrant/bench/contenders/subject"
	"example.com/warrant/bench/job"
	"example.com/warrant/store"
	"example.com/warrant/worker"
)

func main() {
	j, ctx := job.Read(), context.Background()
	db := job.Must(store.Open(ctx, j.Database))
	defer db.Close()
	agent := subject.Agent(j)
	if agent.Store = db; j.URL == "" {
		agent.Model = instant{j.Steps}
	}
	if db.Postgres() == nil {
		j.Time(subject.Ask(agent))
		return
	}
	var answers sync.Map // run id → chan string
	answer := func(id string) chan string {
		c, _ := answers.LoadOrStore(id, make(chan string, 1))
		return c.(chan string)
	}
	pool := job.Must(worker.Start(ctx, db, worker.Options{
		Concurrency: j.Workers,
		Agent:       func(context.Context, *warrant.Run) (*warrant.Agent, error) { return agent, nil },
		Done:        func(run *warrant.Run) { answer(run.ID) <- run.Answer },
	}))
	j.Time(func(ctx context.Context) (string, error) {
		id := job.Must(agent.Submit(ctx, warrant.Input{Question: job.Question}))
		job.Check(pool.Wake(ctx, id))
		return <-answer(id), nil
	})
	job.Check(pool.Stop(ctx))
}

// instant is a model in this process. Its reply and a tool's result are one durable step each, of 2 KB.
type instant struct{ steps int }

func (instant) Name() string               { return "instant" }
func (instant) Window(context.Context) int { return 0 }

func (m instant) Generate(_ context.Context, req *warrant.Request) (*warrant.Reply, error) {
	done := len(req.Run.Steps)
	if 2*done >= m.steps {
		return &warrant.Reply{Message: warrant.Message{Text: job.Answer}}, nil
	}
	call := warrant.Call{Name: job.ToolName(done % job.Tools), Arguments: fmt.Appendf(nil, `{"query":"vpn","limit":%d}`, done)}
	return &warrant.Reply{Message: warrant.Message{Text: job.Result, Calls: []warrant.Call{call}}}, nil
}
