// Hello shows the four parts of an agent's work on a greeting tool: the intent,
// the plan, the tool call and the reflection on its result.
//
//	go run ./examples/hello Ada
//	go run ./examples/hello -fail Ada
//	go run ./examples/hello -model ollama:qwen3:4b Ada
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"example.com/warrant"
	"example.com/warrant/model"
)

type person struct {
	Name string `json:"name" jsonschema:"who to greet"`
}

func main() {
	modelName := flag.String("model", "", "a model such as ollama:qwen3:4b; by default a policy in code")
	fail := flag.Bool("fail", false, "make the tool fail")
	flag.Parse()
	name := cmp.Or(flag.Arg(0), "world")
	var brain warrant.Model = policy{person{name}}
	if *modelName != "" {
		var err error
		if brain, err = model.Open(*modelName, model.Options{}); err != nil {
			log.Fatal(err)
		}
	}
	if err := hello(os.Stdout, brain, name, *fail); err != nil {
		log.Fatal(err)
	}
}

func hello(w io.Writer, brain warrant.Model, name string, fail bool) error {
	greet := warrant.NewTool(warrant.Tool{Name: "greet", Description: "Make a greeting.", Read: true},
		func(_ context.Context, p person) (string, error) {
			if fail {
				return "", errors.New("the greeting service is down")
			}
			return "Hello, " + p.Name + "!", nil
		})
	agent := &warrant.Agent{
		Instructions: "Greet the person with the greet tool, and repeat its result.",
		Model:        brain,
		Tools:        []*warrant.Tool{greet},
		Require:      []string{"greet"}, // no answer counts unless the tool worked
	}
	run, err := agent.Start(context.Background(), warrant.Input{Question: "Greet " + name + "."}).Wait(func(e warrant.Event) {
		switch e.Kind {
		case warrant.EventAsked:
			fmt.Fprintln(w, "Intent:    ", e.Input.Question)
		case warrant.EventReplied:
			for _, call := range e.Reply.Calls {
				fmt.Fprintf(w, "Plan:       call %s with %s\n", call.Name, call.Arguments)
			}
		case warrant.EventToolDone:
			fmt.Fprintln(w, "Tool:      ", cmp.Or(e.Step.Result.Text, "error: "+e.Step.Error))
		}
	})
	if err != nil {
		return err
	}
	verdict := "not done"
	if run.Status == warrant.Answered {
		verdict = "done"
	}
	fmt.Fprintf(w, "Reflection: %s. %s\n", verdict, run.Answer)
	return nil
}

// policy shows how little a model is: it reads the conversation and proposes the next step.
type policy struct{ person person }

func (policy) Name() string               { return "policy" }
func (policy) Window(context.Context) int { return 0 }

func (p policy) Generate(_ context.Context, req *warrant.Request) (*warrant.Reply, error) {
	if last := req.Messages[len(req.Messages)-1]; last.Role == warrant.RoleTool {
		return &warrant.Reply{Message: warrant.Message{Text: last.Text}}, nil
	}
	arguments, err := json.Marshal(p.person)
	return &warrant.Reply{Message: warrant.Message{Calls: []warrant.Call{{Name: "greet", Arguments: arguments}}}}, err
}
