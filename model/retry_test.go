package model_test

import (
	"context"
	"io"
	"time"
)

// A slowBody gives each part after its pause, and then never ends.
type slowBody struct {
	ctx    context.Context
	parts  []string
	pauses []time.Duration
}

func (b *slowBody) Read(p []byte) (int, error) {
	if len(b.parts) == 0 {
		<-b.ctx.Done()
		return 0, b.ctx.Err()
	}
	select {
	case <-b.ctx.Done():
		return 0, b.ctx.Err()
	case <-time.After(b.pauses[0]):
	}
	n := copy(p, b.parts[0])
	b.parts, b.pauses = b.parts[1:], b.pauses[1:]
	return n, nil
}

func (b *slowBody) Close() error { return nil }

var _ io.Reader
