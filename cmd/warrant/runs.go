package main

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/warrant"
)

func (a *app) runsCommand() *cobra.Command {
	var filter warrant.RunFilter
	cmd := &cobra.Command{
		Use:     "runs",
		Short:   "List runs, newest first",
		Example: "  warrant runs\n  warrant runs --status needs_info -n 100\n  warrant runs prune --older-than 90d",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch filter.Status {
			case "", warrant.Running, warrant.Answered, warrant.NeedsInfo, warrant.PendingApproval, warrant.Stopped, warrant.Failed:
			default:
				return badInput("--status is running, answered, needs_info, pending_approval, stopped or failed")
			}
			db, err := a.openStore(cmd.Context())
			if err != nil {
				return err
			}
			filter.Session = a.session
			runs, err := db.Runs(cmd.Context(), filter)
			if err != nil {
				return err
			}
			return printList(a, runs, "There are no runs.", []string{"RUN", "ASKED", "AGENT", "STATUS", "QUESTION"}, func(r warrant.RunInfo) []string {
				return []string{r.ID, localTime(r.Created), r.Agent, string(r.Status), r.Question}
			})
		},
	}
	cmd.Flags().IntVarP(&filter.Limit, "limit", "n", 30, "how many to list; 0 for all")
	cmd.Flags().StringVar((*string)(&filter.Status), "status", "", "list only runs with this status")
	cmd.AddCommand(a.pruneCommand())
	return cmd
}

func (a *app) pruneCommand() *cobra.Command {
	olderThan := age(30 * 24 * time.Hour)
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Delete old finished runs; never one with an open task",
		Example: "  warrant runs prune --older-than 90d",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			db, err := a.openStore(cmd.Context())
			if err != nil {
				return err
			}
			deleted, err := db.Prune(cmd.Context(), time.Now().Add(-time.Duration(olderThan)))
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(map[string]int{"deleted": deleted})
			}
			a.out.line(plain, "Runs deleted: %d", deleted)
			return nil
		},
	}
	cmd.Flags().Var(&olderThan, "older-than", "how long ago a run must have ended, such as 90d or 12h")
	return cmd
}

// An age is a flag for a length of time, which may be given in days.
type age time.Duration

func (*age) Type() string { return "age" }

func (a *age) String() string {
	return strconv.FormatFloat(time.Duration(*a).Hours()/24, 'g', -1, 64) + "d"
}

func (a *age) Set(text string) error {
	const century = 36500
	d, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days int
		days, err = strconv.Atoi(number)
		d = time.Duration(max(min(days, century), -1)) * 24 * time.Hour
	}
	if err != nil || d < 0 {
		return badInput("give a time such as 90d or 12h")
	}
	*a = age(d)
	return nil
}
