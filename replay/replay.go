// Package replay runs an agent again on the replies and results in a run's
// journal, and finds the first step that comes out differently.
//
// What came from outside is played back: the replies of models, the results of
// tools, recorded values and people's decisions. What the agent's definition
// decides is done afresh: prefetches, schemas, checks, limits, flows and child
// agents. So a replay needs no model, has no effects, and shows what a change
// to the agent would have done to a past run.
package replay

import (
	"context"
	"fmt"
	"slices"

	"example.com/warrant"
)

// A Result says how a replay compares with its recording.
type Result struct {
	// Same says that Changes is empty and Difference is nil.
	Same bool `json:"same"`
	// Matched are the steps up to the first difference.
	Matched    []string    `json:"matched"`
	Difference *Difference `json:"difference,omitempty"`
	// Changes name what models are now told differently. A real one might
	// then have replied otherwise, which a replay cannot show.
	Changes []string `json:"changes,omitempty"`
}

// A Difference is the first step that is not as recorded. A side that has no such step is empty.
type Difference struct {
	Step     int    `json:"step"` // from 1
	Recorded string `json:"recorded"`
	Replayed string `json:"replayed"`
}

// Run replays a run, as [warrant.Load] gives it, on an agent. The agent's
// model is never called, and its store is not touched.
func Run(ctx context.Context, agent *warrant.Agent, recorded *warrant.Run) (*Result, error) {
	if root := warrant.RootID(recorded.ID); root != recorded.ID {
		return nil, fmt.Errorf("%s is a child run; replay %s", recorded.ID, root)
	}
	tape := newTape(recorded)
	ctx = warrant.Intercept(ctx, warrant.Interceptor{Agent: tape.rewire, Call: tape.call, Record: tape.record})
	in := warrant.Input{ID: recorded.ID, Question: recorded.Question, Asker: recorded.Asker, Earlier: recorded.Earlier, Calls: recorded.Calls}
	replayed, err := agent.Start(ctx, in).Wait(nil)
	for decided := true; err == nil && decided; {
		if decided, err = tape.decide(ctx, replayed); decided {
			replayed, err = agent.Resume(ctx, recorded.ID).Wait(nil)
		}
	}
	if err != nil {
		return nil, err
	}

	want, got := tape.steps(recorded), tape.steps(replayed)
	if recorded.Status == warrant.Running { // the recording breaks off, so the replay may know more
		got = got[:min(len(got), len(want))]
	}
	same := 0
	for same < min(len(want), len(got)) && want[same] == got[same] {
		same++
	}
	result := &Result{Matched: want[:same], Changes: tape.changes(replayed)}
	if same < max(len(want), len(got)) {
		result.Difference = &Difference{same + 1, append(want, "")[same], append(got, "")[same]}
	}
	result.Same = result.Difference == nil && result.Changes == nil
	return result, nil
}

// changes compares the setup of a run and its children with the recording's.
func (t *tape) changes(run *warrant.Run) (changes []string) {
	recorded := t.runs[run.ID]
	if recorded == nil {
		return nil
	}
	was, now := recorded.Setup, run.Setup
	add := func(format string, names ...any) {
		changes = append(changes, where(run)+fmt.Sprintf(format, names...))
	}
	find := func(tools []warrant.ToolSpec, name string) int {
		return slices.IndexFunc(tools, func(s warrant.ToolSpec) bool { return s.Name == name })
	}
	if was.Instructions != now.Instructions {
		add("the instructions changed")
	}
	for _, tool := range was.Tools {
		if i := find(now.Tools, tool.Name); i < 0 {
			add("the tool %s is gone", tool.Name)
		} else if now.Tools[i].Description != tool.Description || compact(now.Tools[i].Schema) != compact(tool.Schema) {
			add("the description or schema of %s changed", tool.Name)
		}
	}
	for _, tool := range now.Tools {
		if find(was.Tools, tool.Name) < 0 {
			add("the tool %s is new", tool.Name)
		}
	}
	for _, child := range run.Children {
		changes = append(changes, t.changes(child)...)
	}
	return changes
}
