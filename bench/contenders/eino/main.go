// Eino's ReAct agent.
package main

import (
	"context"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"example.com/warrant/bench/job"
)

func main() {
	j, ctx := job.Read(), context.Background()
	config := &react.AgentConfig{
		ToolCallingModel: job.Must(openai.NewChatModel(ctx, &openai.ChatModelConfig{BaseURL: j.URL, APIKey: "none", Model: "stand-in"})),
		MaxStep:          2*j.Steps + 10,
	}
	for i := range job.Tools {
		config.ToolsConfig.Tools = append(config.ToolsConfig.Tools, job.Must(utils.InferTool(job.ToolName(i), job.Description,
			func(context.Context, job.Arguments) (string, error) { return job.Result, nil })))
	}
	agent := job.Must(react.NewAgent(ctx, config))
	j.Time(func(ctx context.Context) (string, error) {
		stream := job.Must(agent.Stream(ctx, []*schema.Message{schema.SystemMessage(job.Instructions), schema.UserMessage(job.Question)}))
		return job.Must(schema.ConcatMessageStream(stream)).Content, nil
	})
}
