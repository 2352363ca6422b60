package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/sqlrows"
)

const (
	keepAliveEvery = 15 * time.Second
	maxCursorRuns  = 1000
)

// A cursor is how far each journal of a run's tree has been read, the root first.
type cursor []position

type position struct {
	run string
	seq int
}

// String gives an event id: the root's number, then each child's, as in "7,.plan:3".
func (c cursor) String() string {
	var id strings.Builder
	id.WriteString(strconv.Itoa(c[0].seq))
	for _, child := range c[1:] {
		fmt.Fprintf(&id, ",%s:%d", strings.TrimPrefix(child.run, c[0].run), child.seq)
	}
	return id.String()
}

// parseCursor reads an event id. It can name no run outside root's tree, and none twice.
func parseCursor(root, id string) (c cursor, err error) {
	for part := range strings.SplitSeq(":"+cmp.Or(id, "0"), ",") {
		suffix, number, _ := strings.Cut(part, ":")
		seq, err := strconv.ParseUint(number, 10, 31)
		repeated := slices.ContainsFunc(c, func(p position) bool { return p.run[len(root):] == suffix })
		if err != nil || repeated || len(c) > maxCursorRuns || len(c) > 0 && (!strings.HasPrefix(suffix, ".") || checkName("", suffix) != nil) {
			return nil, refuse(http.StatusBadRequest, "Last-Event-ID is not the id of an event")
		}
		c = append(c, position{root + suffix, int(seq)})
	}
	return c, nil
}

// advance shows each event that has not been read, in order of time, and moves past it.
func (c *cursor) advance(ctx context.Context, store warrant.Store, show func(warrant.Event)) (err error) {
	var unread [][]warrant.Event // by position
	for {
		for _, p := range (*c)[len(unread):] {
			events, err := store.Events(ctx, p.run, p.seq)
			if err != nil {
				return err
			}
			unread = append(unread, events)
		}
		next := -1
		for i, events := range unread {
			if len(events) > 0 && (next < 0 || events[0].Time.Before(unread[next][0].Time)) {
				next = i
			}
		}
		if next < 0 {
			return nil
		}
		e := unread[next][0]
		unread[next], (*c)[next].seq = unread[next][1:], e.Seq
		if e.Kind == warrant.EventDelegated && !slices.ContainsFunc(*c, func(p position) bool { return p.run == e.Name }) {
			*c = append(*c, position{run: e.Name})
		}
		show(e)
	}
}

// follow shows a run's events until it has an outcome. It calls quiet before each wait. Both may be nil.
func (s *Server) follow(ctx context.Context, c *cursor, show func(warrant.Event), quiet func()) (warrant.Status, error) {
	root := (*c)[0].run
	changed, stop := s.db.Changed(root)
	defer stop()
	for stopping := false; ; {
		// The status is read first, so that the events reach at least as far.
		status, err := row(ctx, s.db, sqlrows.Column[warrant.Status], "SELECT status FROM runs WHERE id = $1", root)
		if err == nil && show != nil {
			err = c.advance(ctx, s.db, show)
		}
		switch {
		case err != nil:
			return "", err
		case status == "":
			return "", errNoRun(root)
		case status != warrant.Running:
			return status, nil
		case stopping:
			return status, errStopping
		case quiet != nil:
			quiet()
		}
		select {
		case <-changed:
		case <-time.After(keepAliveEvery):
		case <-s.life.Done():
			stopping = true
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// await gives a run once it has an outcome.
func (s *Server) await(ctx context.Context, id string, show func(warrant.Event), quiet func()) (*warrant.Run, error) {
	if _, err := s.follow(ctx, &cursor{{run: id}}, show, quiet); err != nil {
		return nil, err
	}
	return warrant.Load(ctx, s.db, id)
}

// streamEvents ends at an outcome, so that a parked run holds no connection. A
// browser then comes back by itself, until 204 says that no more can happen.
func (s *Server) streamEvents(r *request) error {
	id := r.PathValue("run")
	if err := s.mayRead(r, id); err != nil {
		return err
	}
	c, err := parseCursor(id, cmp.Or(r.Header.Get("Last-Event-ID"), r.query("after")))
	if err != nil {
		return err
	}
	begin := func() {
		if r.w.status == 0 {
			r.beginStream()
			fmt.Fprint(r.w, "retry: 2000\n\n")
		}
	}
	status, err := s.follow(r.Context(), &c, func(e warrant.Event) {
		begin()
		r.send("id: "+c.String()+"\n", r.user.sees(e))
	}, func() {
		begin()
		r.keepAlive()
	})
	if status == warrant.PendingApproval || status == warrant.Running {
		begin()
		return nil
	}
	return err
}

// sees gives the part of an event that the user may read. An asker gets what
// was done and the outcome, but no text that has passed no check: no draft, no
// child's answer, no tool's result and no instructions. It copies what is
// allowed, so that a new field is hidden until someone decides otherwise.
func (u User) sees(e warrant.Event) warrant.Event {
	if u.isStaff() {
		return e
	}
	seen, root := warrant.Event{Run: e.Run, Seq: e.Seq, Time: e.Time, Kind: e.Kind, Took: e.Took, Name: e.Name}, e.Run == warrant.RootID(e.Run)
	switch {
	case e.Input != nil && root:
		seen.Input = &warrant.Input{Question: e.Input.Question, Agent: e.Input.Agent, Asker: e.Input.Asker, Session: e.Input.Session}
	case e.Input != nil:
		seen.Input = &warrant.Input{Agent: e.Input.Agent}
	case e.Reply != nil:
		seen.Reply = &warrant.Reply{Usage: e.Reply.Usage, Runtime: e.Reply.Runtime}
		for _, call := range e.Reply.Calls {
			seen.Reply.Calls = append(seen.Reply.Calls, warrant.Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
	case e.Step != nil:
		seen.Step = new(u.seesStep(*e.Step))
	case e.Change != nil:
		seen.Change = new(u.seesChange(*e.Change))
	case e.Outcome != nil && root:
		seen.Outcome = e.Outcome
	case e.Outcome != nil:
		seen.Outcome = &warrant.Outcome{Status: e.Outcome.Status}
	}
	return seen
}

func (u User) seesStep(step warrant.Step) warrant.Step {
	if u.isStaff() {
		return step
	}
	seen := warrant.Step{Call: warrant.Call{ID: step.ID, Name: step.Name, Arguments: step.Arguments}, Task: step.Task, Runtime: step.Runtime, Done: step.Done}
	if step.Error != "" {
		seen.Error = "the call failed"
	}
	for _, source := range step.Result.Sources {
		seen.Result.Sources = append(seen.Result.Sources, warrant.Source{ID: source.ID, Title: source.Title, Kind: source.Kind})
	}
	return seen
}

func (u User) seesChange(c warrant.Change) warrant.Change {
	if u.isStaff() {
		return c
	}
	// A note that no person wrote is a reviewer's, for the approver, or quotes a service's error.
	const unknown = "outcome unknown"
	switch c.Key, c.Fingerprint = "", ""; {
	case c.By != "":
	case c.Status == warrant.TaskFailed && strings.HasPrefix(c.Note, unknown):
		c.Note = unknown // an asker may be the one who decides whether to try again
	default:
		c.Note = ""
	}
	return c
}
