package ticket

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"example.com/warrant"
)

const requestTimeout = 30 * time.Second

// Tool gives draft_ticket, a write that opens a ticket in the system once a
// person has approved it, and then ends the run.
func Tool(system System) *warrant.Tool {
	traits := system.Traits()
	return warrant.NewTool(warrant.Tool{
		Name:        "draft_ticket",
		Description: "Draft a ticket for the support team, when the guides did not help or the user asks for one. A person approves it before it is created.",
		Final:       true,
		Address:     traits.Address,
		Idempotent:  traits.Idempotent,
		Timeout:     2*requestTimeout + traits.Settle, // a look-up waits for the system to settle
		Review: func(_ context.Context, arguments json.RawMessage) (string, error) {
			var d draft
			if err := json.Unmarshal(arguments, &d); err != nil {
				return "", err
			}
			return "", d.check()
		},
		Lookup: func(ctx context.Context, task warrant.Task) (*warrant.Result, error) {
			found, err := lookUp(ctx, system, task)
			if found == nil {
				return nil, err
			}
			return &warrant.Result{Text: found.announce()}, nil
		},
	}, func(ctx context.Context, d draft) (string, error) {
		if err := d.check(); err != nil { // an approver may have corrected it
			return "", &warrant.NotDone{Err: err}
		}
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		scope := warrant.Current(ctx)
		made, err := system.Create(ctx, d.ticket(scope.Run, scope.Task.Key))
		if err != nil {
			return "", err
		}
		return made.announce(), nil
	})
}

func (t *Ticket) announce() string {
	if t.URL == "" {
		return "Ticket " + t.ID + " was created."
	}
	return "Ticket " + t.ID + " was created: " + t.URL
}

// lookUp searches until the ticket turns up or the system has settled.
func lookUp(ctx context.Context, system System, task warrant.Task) (*Ticket, error) {
	traits := system.Traits()
	first, last := attemptTimes(task)
	settled := last.Add(traits.Settle)
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		final := !time.Now().Before(settled) // a miss counts only if the search began late enough
		found, err := system.Find(ctx, task.Key, first)
		switch {
		case found != nil || err != nil || final && traits.Consistent:
			return found, err
		case final:
			return nil, errors.New("the ticket was not found, but this system can be slow to show a new one")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(pause, time.Until(settled))):
		}
	}
}

// attemptTimes gives when the first attempt began, and the latest moment at
// which one whose outcome is unknown can have ended.
func attemptTimes(task warrant.Task) (first, last time.Time) {
	for i, change := range task.History {
		if change.Attempt == 0 {
			continue
		}
		if first.IsZero() {
			first = change.Time
		}
		switch after := task.History[i+1:]; {
		case len(after) == 0: // the process died at some point of the request
			last = change.Time.Add(min(time.Since(change.Time), requestTimeout))
		case !after[0].NoEffect:
			last = after[0].Time
		}
	}
	return first, last
}
