package main

import (
	"cmp"
	"maps"

	"github.com/spf13/cobra"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/agents/rules"
	"example.com/warrant/eval/report"
	"example.com/warrant/replay"
)

func (a *app) replayCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "replay RUN",
		Short: "Run the agent again on a run's recorded replies, and show the first step that differs",
		Long: `Run the agent again on a run's recorded replies and tool results, with no
model and no effects. The exit status is 1 if anything differs.`,
		Example: "  warrant replay r-k3v9x0abq2mz\n  warrant replay r-k3v9x0abq2mz --agent desk-reworded",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := a.loadRun(cmd.Context(), warrant.RootID(args[0]))
			if err != nil {
				return err
			}
			origin := map[string]string{}
			maps.Copy(origin, run.Origin)
			if cmd.Flags().Changed("agent") {
				origin["agent"] = a.agent
			}
			if a.options.Bare {
				origin["bare"] = "true"
			}
			if origin["agent"] == "" {
				return badInput("run %s was started by a Go program: replay it there with package replay, or name an agent with --agent", run.ID)
			}
			// No model is called, so none is opened that would need a key or a server.
			options := a.options
			options.Model, options.Embed, origin["embed"] = "ollama:recorded", "", ""
			if origin["model"] == rules.Name {
				options.Model = rules.Name
			}
			agent, err := a.keep(agentfile.Reopen(cmd.Context(), &warrant.Run{ID: run.ID, Input: warrant.Input{Origin: origin}}, options))
			if err != nil {
				return err
			}
			result, err := replay.Run(cmd.Context(), agent.Agent, run)
			if err != nil {
				return err
			}
			if a.json {
				err = printJSON(result)
			} else {
				a.printReplay(result)
			}
			if err == nil && !result.Same {
				return exitStatus(1)
			}
			return err
		},
	}
}

func (a *app) printReplay(r *replay.Result) {
	for i, step := range r.Matched {
		a.out.line(dim, "%3d  %s", i+1, brief(step, a.out.width-5))
	}
	if d := r.Difference; d != nil {
		a.out.line(bold, "\nStep %d differs.", d.Step)
		a.out.line(red, "Recorded: %s", cmp.Or(d.Recorded, "no further step"))
		a.out.line(green, "Now:      %s", cmp.Or(d.Replayed, "no further step"))
	} else {
		a.out.line(bold, "\nAll %s are the same.", report.Count(len(r.Matched), "step"))
	}
	for _, change := range r.Changes {
		a.out.line(yellow, "What the model is sent differs: %s.", change)
	}
}
