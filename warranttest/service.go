package warranttest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/warrant"
)

// A Fault is how a [Service] fails one request. The zero Fault is none.
type Fault string

// The faults of real services.
const (
	// TimesOut does no work, and holds the request until the caller gives up.
	TimesOut Fault = "times out before the work"
	// LosesReply does the work, and closes the connection without a reply.
	LosesReply Fault = "loses the reply"
	// Slow does the work after the service's Delay, even if the caller has gone.
	Slow Fault = "slow"
	// RateLimits does no work, and answers 429 with Retry-After: 1.
	RateLimits Fault = "429"
	// FailsBefore does no work, and answers 503.
	FailsBefore Fault = "503 before the work"
	// FailsAfter does the work, and answers 502.
	FailsAfter Fault = "502 after the work"
)

// A Service is a loopback HTTP server that takes each request as a write and
// counts its effects. Point a tool at it to see that a fault never makes the
// tool act twice. A request that works is answered with {"id":N}.
type Service struct {
	// Faults are applied to the requests in order. Later requests work.
	Faults []Fault
	// HonoursKeys makes requests with the same Idempotency-Key act once.
	HonoursKeys bool
	// Delay is how long a Slow request takes. The default is half a second.
	Delay time.Duration

	mu       sync.Mutex
	changed  sync.Cond
	requests int
	working  int // requests that have yet to act
	effects  []Effect
}

// An Effect is a write that a [Service] carried out.
type Effect struct {
	// Key is the request's Idempotency-Key, if it had one.
	Key  string
	Body []byte
}

// Start serves until the test ends, and returns the service's address.
func (s *Service) Start(t testing.TB) string {
	s.changed.L = &s.mu
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func (s *Service) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	switch fault := s.next(); fault {
	case TimesOut:
		<-r.Context().Done()
	case RateLimits:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "too many requests", http.StatusTooManyRequests)
	case FailsBefore:
		http.Error(w, "unavailable", http.StatusServiceUnavailable)
	default:
		if fault == Slow {
			time.Sleep(cmp.Or(s.Delay, time.Second/2))
		}
		reply := s.act(Effect{r.Header.Get("Idempotency-Key"), body})
		switch fault {
		case LosesReply:
			panic(http.ErrAbortHandler)
		case FailsAfter:
			http.Error(w, "bad gateway", http.StatusBadGateway)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, reply)
		}
	}
}

func (s *Service) next() (fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests < len(s.Faults) {
		fault = s.Faults[s.requests]
	}
	s.requests++
	if fault != TimesOut && fault != RateLimits && fault != FailsBefore {
		s.working++
	}
	return fault
}

func (s *Service) act(e Effect) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.effects, func(old Effect) bool { return old.Key == e.Key })
	if !s.HonoursKeys || e.Key == "" || i < 0 {
		i, s.effects = len(s.effects), append(s.effects, e)
	}
	s.working--
	s.changed.Broadcast()
	return receipt(i)
}

func receipt(index int) string { return fmt.Sprintf(`{"id":%d}`, index+1) }

// Requests counts the requests so far, failed ones included.
func (s *Service) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Effects waits for slow requests to act, and returns the writes in order.
func (s *Service) Effects() []Effect {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.working > 0 {
		s.changed.Wait()
	}
	return slices.Clone(s.effects)
}

// Lookup serves as a [warrant.Tool]'s Lookup. It goes by the task's key or,
// for requests that had none, by its arguments.
func (s *Service) Lookup(_ context.Context, task warrant.Task) (*warrant.Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, e := range s.effects {
		if e.Key == task.Key || e.Key == "" && bytes.Equal(e.Body, task.Arguments) {
			return &warrant.Result{Text: receipt(i)}, nil
		}
	}
	if s.working > 0 {
		return nil, errors.New("a request is still being worked on")
	}
	return nil, nil
}
