// Fantasy's agent.
package main

import (
	"context"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openaicompat"

	"example.com/warrant/bench/job"
)

func main() {
	j := job.Read()
	provider := job.Must(openaicompat.New(openaicompat.WithBaseURL(j.URL), openaicompat.WithAPIKey("none")))
	var tools []fantasy.AgentTool
	for i := range job.Tools {
		tools = append(tools, fantasy.NewAgentTool(job.ToolName(i), job.Description,
			func(context.Context, job.Arguments, fantasy.ToolCall) (fantasy.ToolResponse, error) {
				return fantasy.NewTextResponse(job.Result), nil
			}))
	}
	agent := fantasy.NewAgent(job.Must(provider.LanguageModel(context.Background(), "stand-in")),
		fantasy.WithSystemPrompt(job.Instructions), fantasy.WithTools(tools...))
	j.Time(func(ctx context.Context) (string, error) {
		return job.Must(agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: job.Question})).Response.Content.Text(), nil
	})
}
