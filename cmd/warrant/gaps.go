package main

import (
	"slices"

	"github.com/spf13/cobra"

	"example.com/warrant"
	"example.com/warrant/knowledge"
)

func (a *app) gapsCommand() *cobra.Command {
	const examples = 3
	var count int
	cmd := &cobra.Command{
		Use:     "gaps",
		Short:   "Group the unanswered questions, to show which guide to write next",
		Example: "  warrant gaps\n  warrant gaps -n 0 --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if count < 0 {
				return badInput("-n must not be negative")
			}
			db, err := a.openStore(cmd.Context())
			if err != nil {
				return err
			}
			runs, err := db.Runs(cmd.Context(), warrant.RunFilter{Status: warrant.NeedsInfo})
			if err != nil {
				return err
			}
			all := knowledge.Gaps(runs)
			gaps := all
			if count > 0 {
				gaps = all[:min(len(all), count)]
			}
			if a.json {
				return printJSON(gaps)
			}
			if len(gaps) == 0 {
				a.log.line(plain, "No question has gone unanswered.")
			}
			for _, gap := range gaps {
				a.out.line(bold, "%4d  %s", len(gap.Runs), brief(gap.Topic, 100))
				shown := []string{gap.Topic}
				for _, run := range gap.Runs {
					if question := brief(run.Question, a.out.width-6); len(shown) <= examples && !slices.Contains(shown, question) {
						shown = append(shown, question)
						a.out.line(dim, "      %s", question)
					}
				}
			}
			if len(gaps) < len(all) {
				a.log.line(plain, "Topics not shown: %d. Use -n 0 for all.", len(all)-len(gaps))
			}
			return nil
		},
	}
	cmd.Flags().IntVarP(&count, "limit", "n", 20, "how many topics to list; 0 for all")
	return cmd
}
