package warrant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// work is the one loop. Each pass reads the run's state, does the next thing
// and journals it, until the run has an outcome.
func (r *runner) work(ctx context.Context) error {
	r.startClock()
	ctx = context.WithValue(ctx, scopeKey{}, &scope{runner: r})
	for r.run.Status == Running {
		err := r.halted(ctx)
		switch {
		case err != nil:
		case r.agent.Flow != nil && r.run.Calls == nil:
			err = r.flow(ctx)
		case r.run.midTurn():
			err = r.runTurn(ctx)
		case r.run.draft != nil:
			err = r.judge(ctx)
		default:
			err = r.nextTurn(ctx)
		}
		if err != nil && !errors.Is(err, errMovedOn) {
			return cmp.Or(r.halted(ctx), err)
		}
	}
	return nil
}

// nextTurn ends the run if the last turn settled it, and otherwise gets a reply.
func (r *runner) nextTurn(ctx context.Context) error {
	run := r.run
	if outcome, ok := r.settled(); ok {
		return r.end(ctx, outcome)
	}
	if len(run.Steps) == 0 && run.ModelCalls == 0 && !run.fellBack {
		calls := run.Calls
		if calls == nil && r.agent.maxSteps() > 0 {
			calls = r.agent.openingCalls(run)
		}
		if len(calls) > 0 {
			return r.recordReply(ctx, &Reply{Message: Message{Calls: calls}, Runtime: true}, "", 0)
		}
	}
	if run.fellBack {
		return r.askFallback(ctx)
	}
	if h := &run.history; h.room > 0 && h.size > h.room {
		if plan, ok := h.plan(h.room); ok {
			return r.record(ctx, Event{Kind: EventCompacted, Compaction: &plan})
		}
	}
	return r.askModel(ctx)
}

func (r *runner) askModel(ctx context.Context) error {
	if r.agent.Model == nil {
		return errNoModel
	}
	if limit := r.reserve(); limit != "" {
		return r.end(ctx, stopped(limit))
	}
	defer r.unreserve()
	req := r.run.Request()
	if r.agent.Output != nil && (len(req.Tools) == 0 || r.run.failures[checkOutput] > 0 || r.rambled()) {
		req.Output = r.agent.Output
	}
	if !r.agent.holdsAnswers() {
		req.OnText = func(text string) { r.announce(Event{Run: r.run.ID, Kind: EventText, Text: text}) }
	}
	callCtx, cancel := r.inTime(ctx)
	defer cancel()
	began := time.Now()
	reply, err := r.agent.Model.Generate(callCtx, req)
	switch {
	case err == nil:
		return r.recordReply(ctx, reply, r.run.Setup.Model, time.Since(began))
	case ctx.Err() != nil:
		return ctx.Err()
	case callCtx.Err() != nil:
		return nil // the next pass finds the time limit reached
	case errors.Is(err, ErrContextFull) && r.run.history.canShrink():
		h := &r.run.history
		room := h.size
		if h.room > 0 {
			room = min(room, h.room)
		}
		plan, _ := h.plan(room * 2 / 3)
		return r.record(ctx, Event{Kind: EventCompacted, Compaction: &plan})
	}
	return r.end(ctx, Outcome{Status: Failed, Answer: "The model gave no reply: " + err.Error()})
}

// rambled reports whether the model, with its required tools behind it, has just
// run into its length limit in prose. Constrained decoding then gets an answer.
func (r *runner) rambled() bool {
	for _, e := range slices.Backward(r.run.Events) {
		if e.Reply != nil {
			return e.Reply.CutOff && e.Reply.Text != "" && !slices.ContainsFunc(r.agent.Require, func(tool string) bool {
				_, ok := r.run.ran(tool)
				return !ok
			})
		}
	}
	return false
}

// fallbackTurns bounds a policy, which the step limit does not count.
const fallbackTurns = 8

func (r *runner) askFallback(ctx context.Context) error {
	since := slices.IndexFunc(r.run.Events, func(e Event) bool { return e.Kind == EventFellBack })
	turns := 0
	for _, e := range r.run.Events[since:] {
		if e.Kind == EventReplied {
			turns++
		}
	}
	if r.agent.Fallback == nil || turns >= fallbackTurns {
		return r.end(ctx, r.run.followUp())
	}
	reply, err := r.agent.Fallback.Generate(ctx, r.run.Request())
	if err != nil {
		return r.fail(ctx, err)
	}
	marked := *reply
	marked.Runtime = true
	return r.recordReply(ctx, &marked, r.agent.Fallback.Name(), 0)
}

func (r *runner) recordReply(ctx context.Context, from *Reply, model string, took time.Duration) error {
	reply := *from
	reply.Role, reply.Text = RoleAssistant, validText(reply.Text)
	if reply.Model == "" {
		reply.Model = model
	}
	if reply.CutOff {
		reply.Calls, reply.Raw = nil, nil
	}
	reply.Calls = r.run.admit(reply.Calls)
	return r.record(ctx, Event{Kind: EventReplied, Reply: &reply, Took: took})
}

// settled gives the outcome if the last turn's results end the run without the model.
func (r *runner) settled() (Outcome, bool) {
	turn := r.run.Steps[r.run.turn:]
	for _, step := range turn {
		if step.Result.Outcome != nil {
			return *step.Result.Outcome, true
		}
	}
	for _, step := range turn {
		if step.Task == "" {
			continue
		}
		// After a rejection the model could only argue, or claim that it acted.
		if tool := r.agent.tool(step.Name); step.Error != "" || tool == nil || tool.Final {
			return Outcome{Status: Answered}, true
		}
	}
	if r.run.Calls != nil && len(turn) > 0 {
		outcome := Outcome{Status: Answered}
		for _, step := range turn {
			if step.Task == "" {
				outcome.Answer = paragraphs(outcome.Answer, step.Result.Text, step.Error)
				if step.Error != "" {
					outcome.Status = Failed
				}
			}
		}
		return outcome, true
	}
	if r.run.repeats() > repeatsAllowed+1 && !r.run.fellBack {
		return stopped(fmt.Sprintf("I kept repeating the same %s call", turn[0].Name)), true
	}
	return Outcome{}, false
}

func (r *runner) fail(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrParked):
		return r.end(ctx, Outcome{Status: PendingApproval})
	case errors.Is(err, ErrBusy):
		return err
	}
	return r.end(ctx, Outcome{Status: Failed, Answer: "The run failed: " + err.Error()})
}

// end journals the outcome. What happened to tasks is told here, by code.
func (r *runner) end(ctx context.Context, outcome Outcome, before ...Event) error {
	if err := r.endOrphans(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	tasks := r.run.AllTasks()
	r.mu.Unlock()
	// An open task must stay within reach of its decision.
	if slices.ContainsFunc(tasks, func(t Task) bool { return t.Status.Open() }) {
		outcome = Outcome{Status: PendingApproval}
	}
	var reports []string
	for _, task := range tasks {
		if report := task.Report(); !strings.Contains(outcome.Answer, report) {
			reports = append(reports, report)
		}
	}
	if r.agent.Output == nil || outcome.Status != Answered || outcome.Answer == "" {
		outcome.Answer = paragraphs(append(reports, outcome.Answer)...)
	}
	if contact := r.agent.Contact; (outcome.Status == NeedsInfo || outcome.Status == Stopped) && !strings.Contains(outcome.Answer, contact) {
		outcome.Answer = paragraphs(outcome.Answer, "For more help: "+contact)
	}
	return r.record(ctx, append(before, Event{Kind: EventEnded, Outcome: &outcome})...)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n")
}
