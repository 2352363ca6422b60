// Package eval measures an agent: run its cases, change one thing, run them
// again, and compare.
//
// Each run of a [Case] is a [Trial], scored from its journal. A trial works in
// a store of its own, and nobody approves its tasks, so an evaluation makes
// real reads and no write. Fixed tool results and switched-off helps reach
// child agents and flows through [warrant.Intercept].
//
// The case is the unit of evidence. Asking one question three times says less
// than asking three questions, so intervals and comparisons count cases, and
// give repeats only the weight that their spread earns. A server error says
// nothing about the agent: it is counted apart, and has no score.
//
// Package report prints results, and package evaltest makes each case a subtest.
package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/warrant"
	"golang.org/x/sync/errgroup"
)

// MaxRuns bounds cases times repeats, as a result is held in memory.
const MaxRuns = 1_000_000

// A Help is something that the runtime does in a model's place.
type Help string

// The helps, named after the fields of [warrant.Agent].
const (
	Prefetch Help = "prefetch"
	Require  Help = "require"
	Fallback Help = "fallback"
)

// Helps returns them all. Without them, the model works alone.
func Helps() []Help { return []Help{Prefetch, Require, Fallback} }

// An Evaluation is an agent and the cases to try it on. The rest is optional.
type Evaluation struct {
	Agent *warrant.Agent
	Cases []Case
	// Repeat is the runs of each case. The default is 3.
	Repeat int
	// Parallel is the most runs at once. The default is 1.
	Parallel int
	// Without switches helps off, in child agents too.
	Without []Help
	// Judge adds the metrics [Relevance] and [ToolAccuracy].
	Judge warrant.Model

	// Journals gets a copy of each finished run. It must not be the agent's own store.
	Journals warrant.Store
	// Checkpoint is a file that holds the trials so far. An evaluation with
	// the same [Evaluation.ID] goes on from it, and removes it at the end.
	Checkpoint string
	// Version stands for whatever else the result depends on, such as documents.
	Version string
	// Progress is called, never at once, at the start and when a trial is done. done includes resumed trials.
	Progress func(done, total int)
}

// ID is a hash of what the result depends on.
func (e Evaluation) ID() string {
	a := e.Agent
	hash := sha256.New()
	parts := []any{
		e.Version, e.Cases, cmp.Or(e.Repeat, 3), e.Without, nameOf(e.Judge), nameOf(a.Model), nameOf(a.Fallback),
		a.Name, a.Instructions, a.Origin, a.Limits, a.Prefetch, a.Require, a.Output, len(a.Checks),
	}
	for _, tool := range a.Tools {
		parts = append(parts, tool.Name, tool.Description, tool.Schema)
	}
	_ = json.NewEncoder(hash).Encode(parts) // Run refuses what cannot be encoded
	return fmt.Sprintf("%.4x", hash.Sum(nil))
}

func nameOf(model warrant.Model) string {
	if model == nil {
		return ""
	}
	return model.Name()
}

// Err reports what is wrong with the evaluation, if anything.
func (e Evaluation) Err() error {
	switch {
	case e.Agent == nil || len(e.Cases) == 0:
		return errors.New("an evaluation needs an agent and at least one case")
	case e.Repeat < 0 || e.Parallel < 0:
		return errors.New("repeat and parallel cannot be negative")
	case cmp.Or(e.Repeat, 3) > MaxRuns/len(e.Cases):
		return fmt.Errorf("an evaluation makes at most %d runs", MaxRuns)
	case e.Journals != nil && e.Journals == e.Agent.Store:
		return errors.New("an evaluation's journals must be kept apart from the agent's store, or its tasks would reach the inbox")
	}
	for _, help := range e.Without {
		if !slices.Contains(Helps(), help) {
			return fmt.Errorf("there is no help named %q; the helps are %s", help, Helps())
		}
	}
	for i := range e.Cases {
		if err := e.Cases[i].validate(); err != nil {
			return fmt.Errorf("case %d: %w", i+1, err)
		}
	}
	return e.Agent.Err()
}

// Run makes every trial. Wrong answers and server errors are in the result;
// an error means that the evaluation could not finish.
func (e Evaluation) Run(ctx context.Context) (*Result, error) {
	if err := e.Err(); err != nil {
		return nil, err
	}
	repeat := cmp.Or(e.Repeat, 3)
	result := &Result{Agent: e.Agent.Name, Model: nameOf(e.Agent.Model), Without: e.Without, Judge: nameOf(e.Judge), Repeat: repeat, Started: time.Now()}
	trials := make([]Trial, len(e.Cases)*repeat)
	saved, err := openCheckpoint(e, trials)
	if err != nil {
		return nil, err
	}
	defer saved.close()
	result.Resumed = saved.resumed

	var mu sync.Mutex
	var tools sync.Map // the names that some agent in some run had
	done := saved.resumed
	if e.Progress != nil {
		e.Progress(done, len(trials))
	}
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(max(e.Parallel, 1))
	for i := range trials {
		if trials[i].Run != "" || working.Err() != nil {
			continue
		}
		group.Go(func() (err error) {
			if trials[i], err = e.try(working, &e.Cases[i/repeat], &tools); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			if done++; e.Progress != nil {
				e.Progress(done, len(trials))
			}
			return saved.add(i, trials[i])
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	cases := slices.Clone(e.Cases)
	nameCases(cases)
	for i, c := range cases {
		result.Cases = append(result.Cases, CaseResult{c, trials[i*repeat : (i+1)*repeat]})
	}
	result.Notes = notes(e.Agent, cases, &tools)
	result.Summary = summarize(result.Cases)
	result.priceAsRun()
	return result, saved.remove()
}

// notes points at what a case asks for in vain.
func notes(agent *warrant.Agent, cases []Case, tools *sync.Map) (notes []string) {
	seen := map[string]bool{}
	for _, tool := range agent.Tools {
		seen["tool "+tool.Name] = true
	}
	for _, c := range cases {
		names := slices.Clone(c.ForbiddenTools)
		for _, call := range c.ExpectedTools {
			names = append(names, call.Tool)
		}
		for _, fixed := range c.ToolResults {
			names = append(names, fixed.Tool)
		}
		for _, name := range names {
			if _, known := tools.Load(name); !known && !seen["tool "+name] {
				seen["tool "+name] = true
				notes = append(notes, fmt.Sprintf("Case %s names the tool %s, which no agent in these runs has.", c.ID, name))
			}
		}
		for _, name := range c.ignored {
			if !seen["field "+name] {
				seen["field "+name] = true
				notes = append(notes, fmt.Sprintf("The field %q is not part of a case, and was ignored.", name))
			}
		}
	}
	return notes
}
