package warrant

import (
	"context"
	"slices"
	"strings"
)

// sessionTurns bounds how much of a conversation a new question sees.
const sessionTurns = 10

// sessionRefs names the latest runs of in's session, oldest first.
func sessionRefs(ctx context.Context, store Store, in Input) ([]Turn, error) {
	runs, err := store.Runs(ctx, RunFilter{Session: in.Session, Asker: in.Asker, Limit: sessionTurns})
	var turns []Turn
	for _, info := range slices.Backward(runs) {
		if info.Asker == in.Asker { // an empty filter matches every asker
			turns = append(turns, Turn{Run: info.ID})
		}
	}
	return turns, err
}

// recallTurns reads each earlier turn as it stood when the question was asked,
// so that a resumed run sends the same history. Deleted runs are left out.
func recallTurns(ctx context.Context, store Store, asked Event) ([]Turn, error) {
	var turns []Turn
	for _, turn := range asked.Input.Earlier {
		if turn.Run != "" && turn.Question == "" {
			events, err := store.Events(ctx, turn.Run, 0)
			if err != nil {
				return nil, err
			}
			for _, e := range events {
				if c := e.Change; c != nil && c.Status == TaskDone && !e.Time.After(asked.Time) {
					turn.done = append(turn.done, Source{ID: c.Task, Title: "Task " + c.Task, Kind: "task", Text: c.Task + reportDone + " " + c.Result})
				}
				if e.Kind == EventEnded && !e.Time.After(asked.Time) {
					turn.Question, turn.Answer, turn.Sources = events[0].Input.Question, e.Outcome.Answer, e.Outcome.Sources
				}
			}
		}
		if strings.TrimSpace(turn.Question) != "" {
			turns = append(turns, turn)
		}
	}
	return turns, nil
}

// openingCalls are the reads that code makes before the first model call: the
// sources that the last cited answer used, and the agent's Prefetch.
func (a *Agent) openingCalls(run *Run) []Call {
	var calls []Call
	for _, turn := range slices.Backward(run.Earlier) {
		for _, source := range turn.Sources {
			for _, tool := range a.Tools {
				if tool.Recall == nil || !tool.Read {
					continue
				}
				call := Call{Name: tool.Name, Arguments: tool.Recall(source)}
				if call.Arguments != nil && !slices.ContainsFunc(calls, call.same) {
					calls = append(calls, call)
				}
			}
		}
		if len(turn.Sources) > 0 {
			break
		}
	}
	for _, name := range a.Prefetch {
		calls = append(calls, a.tool(name).CallsFor(run.Question)...)
	}
	return calls
}
