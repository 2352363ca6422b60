package model

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"example.com/warrant"
	"example.com/warrant/model/provider"
)

const (
	firstPause = 500 * time.Millisecond
	// longestPause caps Retry-After. A server that asks for more is not asked again.
	longestPause = time.Minute
	// restAfterFailure is how long a failed model is passed over for its fallback.
	restAfterFailure = 30 * time.Second
)

// retry runs attempt until it works or cannot, and notes each failure that it got past.
func retry(ctx context.Context, retries int, attempt func() error) (notes []string, err error) {
	for n := 0; ; n++ {
		err = attempt()
		e, ok := errors.AsType[*provider.Error](err)
		switch {
		case !ok || !e.Retry:
			return notes, err
		case e.After > longestPause:
			return notes, fmt.Errorf("%w; it asks for a wait of %v", err, e.After.Round(time.Second))
		case n >= retries && n > 0:
			return notes, fmt.Errorf("%w; tried %d times", err, n+1)
		case n >= retries:
			return notes, err
		}
		pause := min(firstPause<<min(n, 8), longestPause)
		if e.After > 0 {
			pause = e.After + rand.N(firstPause/2) // runs that were refused together must not return together
		} else {
			pause -= rand.N(pause / 2)
		}
		select {
		case <-time.After(pause):
			notes = append(notes, "retried: "+e.Message)
		case <-ctx.Done():
			return notes, ctx.Err()
		}
	}
}

type retrying struct {
	warrant.Model
	retries int
}

func (m *retrying) Generate(ctx context.Context, req *warrant.Request) (reply *warrant.Reply, err error) {
	shown := echo{req: req}
	notes, err := retry(ctx, m.retries, func() error {
		reply, err = m.Model.Generate(ctx, shown.attempt())
		return err
	})
	if err != nil {
		return nil, err
	}
	reply.Repairs = append(notes, reply.Repairs...)
	return reply, nil
}

type retryingEmbedder struct {
	Embedder
	retries int
}

func (e retryingEmbedder) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	_, err = retry(ctx, e.retries, func() error {
		vectors, err = e.Embedder.Embed(ctx, texts)
		return err
	})
	return vectors, err
}

// fallback turns to a second model when the first fails.
type fallback struct {
	warrant.Model
	second   warrant.Model
	failedAt atomic.Pointer[time.Time]
}

func (m *fallback) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	shown := echo{req: req}
	why := fmt.Sprintf("%s failed a moment ago", m.Name())
	if at := m.failedAt.Load(); at == nil || time.Since(*at) > restAfterFailure {
		reply, err := m.Model.Generate(ctx, shown.attempt())
		if err == nil || ctx.Err() != nil || errors.Is(err, warrant.ErrContextFull) {
			return reply, err
		}
		m.failedAt.Store(new(time.Now()))
		why = err.Error()
	}
	reply, err := m.second.Generate(ctx, shown.attempt())
	if err != nil {
		m.failedAt.Store(nil)
		return nil, fmt.Errorf("%s; the fallback failed too: %w", why, err)
	}
	reply.Repairs = append([]string{"fell back to " + m.second.Name() + ": " + why}, reply.Repairs...)
	return reply, nil
}

// An echo keeps a second attempt from showing again what the first has shown.
// If the two differ, the second starts afresh in a new paragraph.
type echo struct {
	req   *warrant.Request
	shown strings.Builder
}

func (e *echo) attempt() *warrant.Request {
	if e.req.OnText == nil {
		return e.req
	}
	req, matched := *e.req, 0
	req.OnText = func(text string) {
		ahead := e.shown.String()[matched:]
		n := min(len(ahead), len(text))
		fresh := text[n:]
		if ahead[:n] != text[:n] {
			fresh = e.shown.String()[:matched] + text
			e.shown.Reset()
			e.req.OnText("\n\n")
		}
		if matched += len(text); fresh != "" {
			e.shown.WriteString(fresh)
			e.req.OnText(fresh)
		}
	}
	return &req
}
