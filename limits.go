package warrant

import (
	"context"
	"fmt"
	"time"
)

func (a *Agent) maxSteps() int {
	switch {
	case a.Limits.Steps != nil:
		return *a.Limits.Steps
	case a.Flow != nil:
		return 100
	}
	return 8
}

// limitReached names a limit of this run or an ancestor that allows no further
// model call. The caller holds mu.
func (r *runner) limitReached() string {
	for p := r; p != nil; p = p.parent {
		limits, used := p.agent.Limits, p.run.Usage
		switch tokens := used.InputTokens + used.OutputTokens; {
		case p.run.ModelCalls+p.calling >= p.agent.maxSteps():
			return fmt.Sprintf("I reached the step limit (%d)", p.agent.maxSteps())
		case limits.Tokens > 0 && tokens >= limits.Tokens:
			return fmt.Sprintf("I reached the token limit (%d)", limits.Tokens)
		case limits.Dollars > 0 && used.Cost != nil && *used.Cost >= limits.Dollars:
			return fmt.Sprintf("I reached the cost limit ($%g)", limits.Dollars)
		case limits.Dollars > 0 && used.Cost == nil && tokens > 0:
			return "there is a cost limit, and the model's price is not known"
		case limits.Time > 0 && !time.Now().Before(p.deadline):
			return fmt.Sprintf("I reached the time limit (%s)", limits.Time)
		}
	}
	return ""
}

// reserve counts a model call before it is made, so that parallel children
// cannot overspend together. It returns the limit that forbids the call, if any.
func (r *runner) reserve() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	limit := r.limitReached()
	for p := r; p != nil && limit == ""; p = p.parent {
		p.calling++
	}
	r.reserved = limit == ""
	return limit
}

func (r *runner) unreserve() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dropReservation()
}

// dropReservation ends the call in flight, if there is one. The caller holds mu.
func (r *runner) dropReservation() {
	for p := r; p != nil && r.reserved; p = p.parent {
		p.calling--
	}
	r.reserved = false
}

func (r *runner) startClock() {
	if limit := r.agent.Limits.Time; limit > 0 {
		r.deadline = time.Now().Add(limit - r.run.Elapsed)
	}
	if p := r.parent; p != nil && !p.deadline.IsZero() && (r.deadline.IsZero() || p.deadline.Before(r.deadline)) {
		r.deadline = p.deadline
	}
}

// inTime bounds one model call or read by the time limit.
func (r *runner) inTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.deadline.IsZero() {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, r.deadline)
}

func stopped(why string) Outcome {
	return Outcome{Status: Stopped, Answer: "Sorry, I had to stop before I had an answer: " + why + "."}
}
