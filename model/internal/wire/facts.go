package wire

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"example.com/warrant/model/provider"
	"golang.org/x/sync/singleflight"
)

// Facts are what a server says about its model.
type Facts struct {
	Window  int
	NoTools bool
	// Remote says that the server passes prompts on to another host.
	Remote bool
}

// A Probe asks a server for facts once, however many runs want them.
type Probe struct {
	known  atomic.Pointer[Facts]
	flight singleflight.Group
}

// Known gives the facts without asking. They are zero until a probe has worked.
func (p *Probe) Known() Facts {
	if facts := p.known.Load(); facts != nil {
		return *facts
	}
	return Facts{}
}

// Get gives the facts, and asks if it has to. A failure is not remembered.
func (p *Probe) Get(ctx context.Context, ask func(context.Context) (Facts, error)) (Facts, error) {
	if facts := p.known.Load(); facts != nil {
		return *facts, nil
	}
	answer := p.flight.DoChan("", func() (any, error) {
		// Other runs share this request, so it must outlive the one that began it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		facts, err := ask(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			err = &provider.Error{Message: "the model server did not answer within 30s", Fix: "check that it is not stuck"}
		}
		if err == nil {
			p.known.Store(&facts)
		}
		return nil, err
	})
	select {
	case result := <-answer:
		return p.Known(), result.Err
	case <-ctx.Done():
		return Facts{}, ctx.Err()
	}
}

// Unsupported reports whether a probe failed only because the server has no such route.
func Unsupported(err error) bool {
	e, ok := errors.AsType[*provider.Error](err)
	return ok && (e.Status != 0 && !e.Retry || e.Status == 0 && e.Fix != "" && e.Err == nil)
}
