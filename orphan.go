package warrant

import (
	"context"
	"errors"
	"slices"
)

// childrenOf returns the children that were started by the calls that match. The caller holds mu.
func (r *Run) childrenOf(match func(Step) bool) (children []*Run) {
	for _, child := range r.Children {
		e := r.Events[slices.IndexFunc(r.Events, func(e Event) bool { return e.Kind == EventDelegated && e.Name == child.ID })]
		if slices.ContainsFunc(r.Steps, func(s Step) bool { return s.ID == e.Text && match(s) }) {
			children = append(children, child)
		}
	}
	return children
}

// hasUnfinishedChild reports whether a call has started a child that can still go on.
func (r *runner) hasUnfinishedChild(call Call) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.run.childrenOf(func(s Step) bool { return s.ID == call.ID }), func(c *Run) bool { return !c.Status.Final() })
}

// endOrphans ends the children whose call is over, such as one that timed out.
// Nothing would ever resume them, so their run would look ready for ever.
func (r *runner) endOrphans(ctx context.Context) error {
	r.mu.Lock()
	orphans := slices.DeleteFunc(r.run.childrenOf(func(s Step) bool { return s.Done }), func(c *Run) bool { return !c.Ready() })
	r.mu.Unlock()
	for _, orphan := range orphans {
		ended, err := r.endOrphan(ctx, orphan.ID)
		if err != nil {
			return err
		}
		r.mu.Lock()
		r.run.adopt(ended)
		r.mu.Unlock()
	}
	return nil
}

func (r *runner) endOrphan(ctx context.Context, id string) (_ *Run, err error) {
	const why = "the call that started this agent has ended"
	o := &runner{tree: r.tree, agent: new(Agent), parent: r}
	if o.epoch, err = claim(ctx, r.store, id); err != nil {
		return nil, err
	}
	if o.run, err = Load(ctx, r.store, id); err != nil {
		return nil, errors.Join(err, r.store.Release(ctx, id, o.epoch))
	}
	o.leased = true
	defer o.release(ctx)
	for i, child := range o.run.Children {
		if child.Ready() {
			if o.run.Children[i], err = o.endOrphan(ctx, child.ID); err != nil {
				return nil, err
			}
		}
	}
	for _, task := range o.run.Tasks {
		if task.Status != TaskApproved {
			continue
		}
		change := &Change{Task: task.ID, Status: TaskFailed, Note: why}
		if task.uncertain || task.inFlight {
			change.Note = outcomeUnknown + why
		}
		if err := o.record(ctx, Event{Kind: EventTask, Change: change}); err != nil {
			return nil, err
		}
	}
	return o.run, o.end(ctx, Outcome{Status: Failed, Answer: "The run failed: " + why + "."})
}
