package warrant

import (
	"context"
	"encoding/json"
)

// An Interceptor stands between runs and the world, in a run's children and
// flows as in the run itself. Evaluation and replay are built on it. Each
// field is optional, and must be safe for concurrent use.
type Interceptor struct {
	// Agent may change a copy of each agent before it works.
	Agent func(agent *Agent)
	// Call serves each tool call with valid arguments. To let the call through, it calls proceed.
	Call func(ctx context.Context, tool *Tool, arguments json.RawMessage, proceed func() (Result, error)) (Result, error)
	// Record gives the value for [Record], in place of its function.
	Record func(run, name string) (json.RawMessage, error)
}

type interceptorKey struct{}

// Intercept returns a context whose runs go through i.
func Intercept(ctx context.Context, i Interceptor) context.Context {
	return context.WithValue(ctx, interceptorKey{}, i)
}

func interceptor(ctx context.Context) Interceptor {
	i, _ := ctx.Value(interceptorKey{}).(Interceptor)
	return i
}

func (a *Agent) intercepted(ctx context.Context) *Agent {
	change := interceptor(ctx).Agent
	if change == nil {
		return a
	}
	defaultStore.Lock() // a first run elsewhere may be setting Store
	changed := *a
	defaultStore.Unlock()
	change(&changed)
	return &changed
}

func (t *Tool) runIntercepted(ctx context.Context, arguments json.RawMessage) (Result, error) {
	if serve := interceptor(ctx).Call; serve != nil {
		return serve(ctx, t, arguments, func() (Result, error) { return t.run(ctx, arguments) })
	}
	return t.run(ctx, arguments)
}
