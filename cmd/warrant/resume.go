package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"example.com/warrant"
	"example.com/warrant/agentfile"
)

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "resume [ID]",
		Short:   "Go on with a task or run, or with everything that can go on",
		Example: "  warrant resume T-001\n  warrant resume",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("model") {
				a.options.Model = "" // the run's own model goes before WARRANT_MODEL
			}
			if len(args) == 1 {
				return a.resume(cmd.Context(), args[0])
			}
			return a.resumeAll(cmd.Context())
		},
	}
}

func (a *app) resume(ctx context.Context, id string) error {
	run, err := a.loadRun(ctx, warrant.RootID(id))
	if err != nil {
		return err
	}
	if run.Ready() {
		var agent *agentfile.Agent
		if agent, err = agentfile.Reopen(ctx, run, a.options); err != nil {
			return badInput("run %s: %w", run.ID, err)
		}
		defer agent.Close()
		run, err = a.follow(agent.Resume(ctx, run.ID))
	} else { // saying where a run stands must work even if its agent is gone
		err = (&liveView{app: a}).result(run)
	}
	if err != nil {
		return err
	}
	a.hintAtTasks(run)
	return statusOf(run)
}

// resumeAll goes on past a run that fails, and exits as the first of those did.
func (a *app) resumeAll(ctx context.Context) (first error) {
	db, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	ids, err := warrant.Resumable(ctx, db)
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		a.log.line(plain, "Nothing can go on. `warrant tasks` lists what waits for a person.")
	}
	for _, id := range ids {
		a.log.line(bold, "%s", id)
		err := a.resume(ctx, id)
		if ctx.Err() != nil {
			return err
		}
		if errors.Is(err, warrant.ErrBusy) {
			a.log.line(dim, "Another process is working on it.")
			continue
		}
		if _, printed := errors.AsType[exitStatus](err); err != nil && !printed {
			a.log.line(red, "warrant: %v", err)
			err = exitStatus(1)
		}
		if first == nil {
			first = err
		}
	}
	return first
}
