package server

import (
	"context"
	"strings"

	"example.com/warrant"
)

// prepare makes an agent's model wait its turn, since one run can ask many members at once.
func (s *Server) prepare(agent *warrant.Agent) {
	if s.options.Prepare != nil {
		s.options.Prepare(agent)
	}
	if agent.Model == nil {
		return
	}
	if provider, _, served := strings.Cut(agent.Model.Name(), ":"); served { // a policy in code has no server
		slots, _ := s.slots.LoadOrStore(provider, make(chan struct{}, *s.options.Workers))
		agent.Model = queuedModel{agent.Model, slots.(chan struct{})}
	}
}

// A queuedModel holds one of its server's slots during each request.
type queuedModel struct {
	warrant.Model
	slots chan struct{}
}

// holding marks a context that has a slot, so that a model inside another does not wait for itself.
type holding struct{ slots chan struct{} }

func (m queuedModel) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	if ctx.Value(holding{m.slots}) == nil {
		select {
		case m.slots <- struct{}{}:
			defer func() { <-m.slots }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return m.Model.Generate(context.WithValue(ctx, holding{m.slots}, true), req)
}
