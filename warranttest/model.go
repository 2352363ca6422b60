// Package warranttest helps to test agents without a model or a service: a
// scripted [Model], a [Service] that fails in the ways that real ones do, a
// store that crashes on cue ([CutStore]), and the suite that every store must
// pass ([TestStore]).
package warranttest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"example.com/warrant"
)

// A Turn makes one reply of a scripted model.
type Turn func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error)

// Say answers with text.
func Say(text string) Turn {
	return func(_ context.Context, req *warrant.Request) (*warrant.Reply, error) {
		if req.OnText != nil {
			req.OnText(text)
		}
		return &warrant.Reply{Message: warrant.Message{Text: text}}, nil
	}
}

// Call asks for tools. It takes pairs of a name and its arguments in JSON.
func Call(namesAndArguments ...string) Turn {
	return func(context.Context, *warrant.Request) (*warrant.Reply, error) {
		if len(namesAndArguments)%2 != 0 {
			return nil, errors.New("warranttest.Call takes pairs of a name and arguments")
		}
		reply := new(warrant.Reply)
		for pair := range slices.Chunk(namesAndArguments, 2) {
			reply.Calls = append(reply.Calls, warrant.Call{Name: pair[0], Arguments: json.RawMessage(pair[1])})
		}
		return reply, nil
	}
}

// Fail stands for a server that gives an error.
func Fail(err error) Turn {
	return func(context.Context, *warrant.Request) (*warrant.Reply, error) { return nil, err }
}

// A Model plays the same script in every run. It picks the turn by how many
// replies the run has had, so it serves parallel and resumed runs alike.
type Model struct {
	// Turns are the replies in order. The last one repeats.
	Turns []Turn
	// Context is the window in tokens.
	Context int

	mu       sync.Mutex
	requests []warrant.Request
}

// Script returns a model that plays the turns.
func Script(turns ...Turn) *Model { return &Model{Turns: turns} }

// Name implements [warrant.Model].
func (m *Model) Name() string { return "script" }

// Window implements [warrant.Model].
func (m *Model) Window(context.Context) int { return m.Context }

// Generate implements [warrant.Model]. Unless a turn sets its own usage, four
// bytes count as a token.
func (m *Model) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	if len(m.Turns) == 0 {
		return nil, errors.New("the script is empty")
	}
	m.mu.Lock()
	m.requests = append(m.requests, warrant.Request{Instructions: req.Instructions, Messages: req.Messages, Tools: req.Tools, Output: req.Output})
	m.mu.Unlock()
	played := 0
	if req.Run != nil {
		for _, e := range req.Run.Events {
			if e.Reply != nil && !e.Reply.Runtime {
				played++
			}
		}
	}
	reply, err := m.Turns[min(played, len(m.Turns)-1)](ctx, req)
	if err == nil && reply.Usage == (warrant.Usage{}) {
		reply.Usage = warrant.Usage{InputTokens: Tokens(req), OutputTokens: size(&reply.Message)/4 + 1}
	}
	return reply, err
}

// Requests returns what the model has been sent, in order.
func (m *Model) Requests() []warrant.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Tokens estimates the size of a request, at four bytes a token.
func Tokens(req *warrant.Request) int {
	n := len(req.Instructions)
	for _, tool := range req.Tools {
		n += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	for _, m := range req.Messages {
		n += size(m)
	}
	return n/4 + 1
}

func size(m *warrant.Message) int {
	n := len(m.Text)
	for _, call := range m.Calls {
		n += len(call.Name) + len(call.Arguments)
	}
	return n
}
