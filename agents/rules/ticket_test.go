package rules

import (
	"context"
	"encoding/json"
	"testing"

	"example.com/warrant"
)

func TestTicketsAreDraftedOnlyOnRequest(t *testing.T) {
	tools := []*warrant.Tool{warrant.NewTool(warrant.Tool{Name: ticketTool, Schema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, json.RawMessage) (string, error) { return "", nil })}
	for question, title := range map[string]string{
		"Please open a ticket: my screen is cracked":           "my screen is cracked",
		"The printer is on fire, can you raise an IT ticket?":  "The printer is on fire",
		"That did not help. Open a ticket please":              "My VPN drops",
		"I need a ticket for a new keyboard":                   "a new keyboard",
		"How do I open a ticket?":                              "",
		"Please don't open a ticket, just tell me what to do.": "",
		"What happened to my ticket?":                          "",
	} {
		run := &warrant.Run{Input: warrant.Input{Question: question, Earlier: []warrant.Turn{{Question: "My VPN drops"}}}}
		var got struct{ Title string }
		if reply := (turn{Run: run, tools: tools}).ticket(); reply != nil {
			if err := json.Unmarshal(reply.Calls[0].Arguments, &got); err != nil {
				t.Fatal(err)
			}
		}
		if got.Title != title {
			t.Errorf("%q drafts %q, want %q", question, got.Title, title)
		}
	}
}
