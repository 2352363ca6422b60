package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"example.com/warrant"
	"example.com/warrant/agentfile"
)

// admission keeps requests that arrive together from passing a limit together.
type admission struct {
	users    sync.Map // name → *sync.Mutex
	entering atomic.Int64
}

// runID gives the id that the request's Idempotency-Key stands for, or none.
func (r *request) runID() string {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		return ""
	}
	return fmt.Sprintf("r-%.10x", sha256.Sum256(fmt.Appendf(nil, "%q %q", r.user.Name, key)))
}

// submit queues a run, unless in.ID says that it is there already.
func (s *Server) submit(ctx context.Context, agent *agentfile.Agent, in warrant.Input) (id string, created bool, err error) {
	if len(in.Question) > warrant.MaxQuestionBytes {
		return "", false, refuse(http.StatusRequestEntityTooLarge, "a question may have at most %d bytes", warrant.MaxQuestionBytes)
	}
	lock, _ := s.admission.users.LoadOrStore(in.Asker, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if in.ID != "" {
		events, err := s.db.Events(ctx, in.ID, 0)
		if err != nil {
			return "", false, err
		}
		if len(events) > 0 {
			return in.ID, false, checkRepeat(ctx, *agent.Agent, in, events[0].Input)
		}
	}
	entering := s.admission.entering.Add(1)
	defer s.admission.entering.Add(-1)
	if err := s.roomFor(ctx, in.Asker, int(entering)); err != nil {
		return "", false, err
	}
	marked := *agent.Agent
	marked.Origin = map[string]string{servedMark: "true"}
	maps.Copy(marked.Origin, agent.Origin)
	if id, err = marked.Submit(ctx, in); err != nil {
		return "", false, err
	}
	s.wake(ctx, id)
	return id, true, nil
}

// checkRepeat refuses an input that is not the one saved under its id. What was
// saved is redacted, so it is compared with what the agent would save now.
func checkRepeat(ctx context.Context, agent warrant.Agent, in warrant.Input, was *warrant.Input) error {
	agent.Store = new(warrant.MemoryStore)
	if _, err := agent.Submit(ctx, in); err != nil {
		return err
	}
	events, err := agent.Store.Events(ctx, in.ID, 0)
	if err != nil {
		return err
	}
	now := events[0].Input
	if was.Question != now.Question || was.Session != now.Session || was.Agent != now.Agent || was.Asker != now.Asker || !slices.EqualFunc(was.Calls, now.Calls, sameCall) {
		return refuse(http.StatusUnprocessableEntity, "this Idempotency-Key was used for another request")
	}
	return nil
}

func sameCall(a, b warrant.Call) bool {
	return a.Name == b.Name && reflect.DeepEqual(gjson.ParseBytes(a.Arguments).Value(), gjson.ParseBytes(b.Arguments).Value())
}

func (s *Server) roomFor(ctx context.Context, user string, entering int) error {
	if s.draining.Err() != nil {
		return errStopping
	}
	// A run that no worker takes, such as one left by the command line, must not hold a place for ever.
	var all, own int
	err := s.db.SQL().QueryRowContext(ctx, "SELECT COUNT(*), COUNT(*) FILTER (WHERE asker = $1) FROM runs WHERE status = 'running' AND root = '' AND updated > $2",
		user, time.Now().Add(-time.Hour).UnixMicro()).Scan(&all, &own)
	switch {
	case err != nil:
		return err
	case own >= s.options.RunsPerUser:
		return refuse(http.StatusTooManyRequests, "you have %d questions under way, which is the limit; wait for an answer", own)
	case all+entering > s.options.Queue:
		return refuse(http.StatusTooManyRequests, "the queue is full, at %d questions; try again shortly", s.options.Queue)
	}
	return nil
}

func (s *Server) wake(ctx context.Context, run string) {
	if err := s.pool.Wake(context.WithoutCancel(ctx), run); err != nil {
		s.options.Log.Warn("a run waits for the next sweep", "run", run, "error", err)
	}
}
