package model

import (
	"context"
	"strings"
	"sync/atomic"

	"example.com/warrant"
	"example.com/warrant/model/internal/dialect"
	"example.com/warrant/model/internal/wire"
)

// recovering turns what a model wrote into what it meant.
type recovering struct {
	warrant.Model
	// unopened says that replies begin inside reasoning, as the template has
	// opened it. Only the closing tag shows that, too late for a stream, so it
	// is foreseen from the model's name and then learnt from its replies.
	unopened atomic.Bool
}

func newRecovering(m warrant.Model) *recovering {
	r := &recovering{Model: m}
	name := strings.ToLower(m.Name())
	r.unopened.Store(!strings.HasPrefix(name, "anthropic:") && wire.ContainsAny(name, "deepseek-r1", "qwq", "thinking"))
	return r
}

func (m *recovering) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	tools := req.Tools
	if req.Output != nil {
		tools = nil
	}
	var gate *dialect.Gate
	if req.OnText != nil {
		gate = &dialect.Gate{Show: req.OnText, Tools: tools}
		if m.unopened.Load() {
			gate.Closer = "</think>"
		}
		req = new(*req)
		req.OnText = gate.Write
	}
	reply, err := m.Model.Generate(ctx, req)
	if err != nil {
		return nil, err
	}
	reading := dialect.Read(reply.Text, tools)
	if reading.Unopened || reply.Reasoning != "" {
		m.unopened.Store(reading.Unopened)
	}
	apply(reading, reply)
	for i := range reply.Calls {
		if !reply.CutOff {
			reply.Repairs = append(reply.Repairs, dialect.Mend(&reply.Calls[i], req.Tools)...)
		}
	}
	if gate != nil && !reply.CutOff {
		gate.Close(reply.Text)
	}
	return reply, nil
}

func apply(reading dialect.Reading, reply *warrant.Reply) {
	note := func(repair string) { reply.Repairs = append(reply.Repairs, repair) }
	if reading.Reasoning != "" {
		reply.Reasoning = strings.TrimSpace(reply.Reasoning + "\n" + reading.Reasoning)
		note("moved reasoning out of the text")
	}
	switch {
	case reading.Calls == nil:
		if reading.Reasoning == "" && reading.Text != reply.Text {
			note("removed stray markers from the text")
		}
	case len(reply.Calls) > 0: // the server has read the calls, and this is their echo
		note("removed call markup from the text")
	default:
		reply.Calls = reading.Calls
		note("read calls that were written as text (" + reading.Dialect + ")")
	}
	reply.Text = reading.Text
}
