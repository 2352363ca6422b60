package mcp

import (
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/warrant"
)

// What two Warrants tell each other in _meta. Other peers ignore it.
const (
	sourcesKey = "warrant/sources" // on a result: its []warrant.Source
	helpsKey   = "warrant/helps"   // on a read: its helps
	contextKey = "warrant/context" // on a call to such a read: a callContext
)

// earlierQuestions is how many a search needs to make sense of a follow-up.
const earlierQuestions = 3

// helps is what a read has beyond its schema, so that a run takes the same
// steps whether the tool is built in or remote.
type helps struct {
	// Sources says that results name their own sources, so one with none is not evidence.
	Sources bool `json:"sources,omitempty"`
	Suggest bool `json:"suggest,omitempty"`
	Recall  bool `json:"recall,omitempty"`
}

// A callContext with Suggest or Recall asks for arguments, in place of running the tool.
type callContext struct {
	Suggest string          `json:"suggest,omitempty"`
	Recall  *warrant.Source `json:"recall,omitempty"`
	Earlier []string        `json:"earlier,omitempty"`
}

// fromMeta decodes one value of a _meta. One that is missing or malformed is zero.
func fromMeta[T any](meta sdk.Meta, key string) (value T) {
	if item, ok := meta[key]; ok {
		var decoded T
		if data, err := json.Marshal(item); err == nil && json.Unmarshal(data, &decoded) == nil {
			value = decoded
		}
	}
	return value
}

func (s *Server) helpsOf(tool *warrant.Tool) sdk.Meta {
	h := helps{Sources: len(s.agent.Checks) > 0, Suggest: tool.Suggest != nil, Recall: tool.Recall != nil}
	if !tool.Read || h == (helps{}) {
		return nil
	}
	return sdk.Meta{helpsKey: h}
}

// answer gives the arguments that were asked for, or nil if the call is an ordinary one.
func (c callContext) answer(tool *warrant.Tool) *sdk.CallToolResult {
	var all []json.RawMessage
	switch {
	case c.Suggest != "" && tool.Suggest != nil:
		all = tool.Suggest(c.Suggest)
	case c.Recall != nil && tool.Recall != nil:
		if arguments := tool.Recall(*c.Recall); arguments != nil {
			all = append(all, arguments)
		}
	default:
		return nil
	}
	data, err := json.Marshal(all)
	return textResult(string(data), err != nil, nil)
}

// addHelps gives a remote read the helps that its server offers.
func (c *Client) addHelps(tool *warrant.Tool, remote remoteTool) {
	// A failure gives no calls, and the model is left to make its own.
	ask := func(question callContext) (all []json.RawMessage) {
		result, err := c.call(c.life, remote, &sdk.CallToolParams{Name: remote.Name, Meta: sdk.Meta{contextKey: question}})
		if err != nil || json.Unmarshal([]byte(textOf(result)), &all) != nil {
			return nil
		}
		return all
	}
	if remote.helps.Suggest {
		tool.Suggest = func(question string) []json.RawMessage { return ask(callContext{Suggest: question}) }
	}
	if remote.helps.Recall {
		tool.Recall = func(s warrant.Source) json.RawMessage {
			if all := ask(callContext{Recall: &warrant.Source{ID: s.ID, Kind: s.Kind, Heading: s.Heading, Page: s.Page}}); len(all) > 0 {
				return all[0]
			}
			return nil
		}
	}
}

// conversation gives a read that offers helps the run's last questions, and never its answers.
func (t remoteTool) conversation(ctx context.Context) sdk.Meta {
	run := warrant.Current(ctx).Run
	if t.helps == (helps{}) || run == nil || len(run.Earlier) == 0 {
		return nil
	}
	var c callContext
	for _, turn := range run.Earlier[max(len(run.Earlier)-earlierQuestions, 0):] {
		c.Earlier = append(c.Earlier, turn.Question)
	}
	return sdk.Meta{contextKey: c}
}
