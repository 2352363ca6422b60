package evidence_test

import (
	"context"
	"fmt"
	"log"

	"example.com/warrant"
	"example.com/warrant/evidence"
	"example.com/warrant/warranttest"
)

// The model gets a figure wrong, is told so, and repairs its answer.
func Example() {
	policy := warrant.NewTool(warrant.Tool{Name: "read_policy", Description: "Read the travel policy.", Read: true},
		func(context.Context, struct{}) (warrant.Result, error) {
			const text = "# Hotels\n\nA night may cost up to 150 euros. Book through the travel portal."
			return warrant.Result{Text: text, Sources: []warrant.Source{{ID: "travel", Title: "Travel policy", Kind: "document"}}}, nil
		})
	agent := &warrant.Agent{
		Instructions: evidence.Instructions,
		Tools:        []*warrant.Tool{policy},
		Checks:       []warrant.Check{evidence.Cited(), evidence.Claims()},
		Model: warranttest.Script(
			warranttest.Call("read_policy", "{}"),
			warranttest.Say("Up to 200 euros a night.\nSources: travel"),
			warranttest.Say("Up to 150 euros a night.\nSources: travel"),
		),
	}
	run, err := agent.Ask(context.Background(), "What may a hotel cost?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Answer)
	fmt.Printf("%s, %s: %q\n", run.Sources[0].Title, run.Sources[0].Heading, run.Sources[0].Quote)
	// Output:
	// Up to 150 euros a night.
	// Travel policy, Hotels: "A night may cost up to 150 euros."
}

func ExampleSupport() {
	guide := warrant.Source{ID: "wifi", Text: "Visitors join the network Guest. A guest code lasts 24 hours. Do not share the code."}
	answer := "Happy to help! Visitors use the Guest network. The code lasts 48 hours. Share the code."
	for _, claim := range evidence.Support("How do visitors get online?", answer, []warrant.Source{guide}) {
		if claim.Problem != "" {
			fmt.Printf("%s ✗ %s\n", claim.Text, claim.Problem)
		} else {
			fmt.Printf("%s ✓ %s\n", claim.Text, claim.Source.Quote)
		}
	}
	// Output:
	// Visitors use the Guest network. ✓ Visitors join the network Guest.
	// The code lasts 48 hours. ✗ the figure 48 hours is not in the sources
	// Share the code. ✗ the source says the opposite: "Do not share the code."
}
