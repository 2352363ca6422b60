package warrant_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"example.com/warrant"
	"example.com/warrant/warranttest"
)

func ExampleNewTool() {
	type forecast struct {
		City string `json:"city" jsonschema:"such as Oslo"`
		Unit string `json:"unit,omitempty" enum:"C,F"`
	}
	weather := warrant.NewTool(warrant.Tool{Name: "weather", Description: "Give today's weather.", Read: true},
		func(_ context.Context, f forecast) (string, error) { return "Snow in " + f.City, nil })
	fmt.Println(string(weather.Schema))
	// Output:
	// {"type":"object","properties":{"city":{"type":"string","description":"such as Oslo"},"unit":{"type":"string","enum":["C","F"]}},"required":["city"],"additionalProperties":false}
}

func ExampleAgent_Start() {
	clock := warrant.NewTool(warrant.Tool{Name: "clock", Read: true}, func(context.Context, struct{}) (string, error) { return "noon", nil })
	agent := &warrant.Agent{
		Model: warranttest.Script(warranttest.Call("clock", "{}"), warranttest.Say("It is noon.")),
		Tools: []*warrant.Tool{clock},
	}
	for event, err := range agent.Start(context.Background(), warrant.Input{Question: "What time is it?"}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(event.Kind, " ")
	}
	// Output: asked started replied tool_done text replied ended
}

func ExampleAskFor() {
	type triage struct {
		Team string `json:"team" enum:"network,accounts"`
	}
	agent := &warrant.Agent{Model: warranttest.Script(warranttest.Say(`{"team":"plumbing"}`), warranttest.Say(`{"team":"network"}`))}
	choice, run, err := warrant.AskFor[triage](context.Background(), agent, "The VPN is slow.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(choice.Team, "after", run.ModelCalls, "calls")
	// Output: network after 2 calls
}

func ExampleDecide() {
	ctx := context.Background()
	reboot := warrant.NewTool(warrant.Tool{Name: "reboot", Final: true},
		func(context.Context, struct{}) (string, error) { return "It is back up.", nil })
	agent := &warrant.Agent{Model: warranttest.Script(warranttest.Call("reboot", "{}")), Tools: []*warrant.Tool{reboot}}

	run, err := agent.Ask(ctx, "Reboot the print server.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Answer)

	if _, err := warrant.Decide(ctx, agent.Store, run.Tasks[0].ID, warrant.Decision{Status: warrant.TaskApproved, By: "Kim"}); err != nil {
		log.Fatal(err)
	}
	if run, err = agent.Resume(ctx, run.ID).Wait(nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Answer)
	// Output:
	// T-001 (reboot) is waiting for a person's approval. Nothing has been created or changed yet.
	// T-001 (reboot) was approved and is done. It is back up.
}

func ExampleCheck() {
	noPromises := warrant.Check{Name: "no promises", Judge: func(_ context.Context, _ *warrant.Run, draft warrant.Draft) (warrant.Verdict, error) {
		if strings.Contains(draft.Text, "guarantee") {
			return warrant.Verdict{Problem: "Promise nothing."}, nil
		}
		return warrant.Verdict{}, nil
	}}
	agent := &warrant.Agent{
		Model:  warranttest.Script(warranttest.Say("I guarantee a fix today."), warranttest.Say("We are working on it.")),
		Checks: []warrant.Check{noPromises},
	}
	run, err := agent.Ask(context.Background(), "When will it work?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Answer)
	// Output: We are working on it.
}
