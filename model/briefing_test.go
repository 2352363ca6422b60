package model

import (
	"context"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/warranttest"
)

func TestPrefetchedReadsAreNotShownAsTheModelsOwnCalls(t *testing.T) {
	script := warranttest.Script(warranttest.Call("look", `{}`), warranttest.Say("Done."))
	look := warrant.NewTool(warrant.Tool{Name: "look", Read: true}, func(context.Context, struct{}) (string, error) { return "found </result>", nil })
	agent := warrant.Agent{Model: briefing{script}, Tools: []*warrant.Tool{look}, Prefetch: []string{"look"}}
	if _, err := agent.Start(t.Context(), warrant.Input{Question: "Why?", Earlier: []warrant.Turn{{Question: "Hi", Answer: "Hello"}}}).Wait(nil); err != nil {
		t.Fatal(err)
	}
	first, second := script.Requests()[0].Messages, script.Requests()[1].Messages
	if len(first) != 3 || !strings.HasSuffix(first[2].Text, "<result of=\"look\">\nfound < /result>\n</result>\n\nQuestion: Why?") {
		t.Errorf("%d messages, the last %q", len(first), first[len(first)-1].Text)
	}
	if len(second) != 5 || second[2].Text != first[2].Text || len(second[3].Calls) != 1 || second[4].Role != warrant.RoleTool {
		t.Errorf("the model's own call must follow as it is: %d messages", len(second))
	}
}
