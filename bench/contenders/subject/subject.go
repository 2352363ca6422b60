// Package subject is the Warrant agent of the benchmarks.
package subject

import (
	"context"

	"example.com/warrant"
	"example.com/warrant/bench/job"
	"example.com/warrant/model"
)

// Agent returns an agent with the job's tools, and its model if it has one.
func Agent(j job.Job) *warrant.Agent {
	agent := &warrant.Agent{Instructions: job.Instructions, Limits: warrant.Limits{Steps: new(j.Steps + 1)}}
	if j.URL != "" {
		agent.Model = job.Must(model.Open("openai:stand-in", model.Options{BaseURL: j.URL, APIKey: "none"}))
	}
	for i := range job.Tools {
		agent.Tools = append(agent.Tools, warrant.NewTool(warrant.Tool{Name: job.ToolName(i), Description: job.Description, Read: true},
			func(context.Context, job.Arguments) (string, error) { return job.Result, nil }))
	}
	return agent
}

// Ask makes one run, reading every event.
func Ask(agent *warrant.Agent) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		run, err := agent.Start(ctx, warrant.Input{Question: job.Question}).Wait(func(warrant.Event) {})
		if err != nil {
			return "", err
		}
		return run.Answer, nil
	}
}
