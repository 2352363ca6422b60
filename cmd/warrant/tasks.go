package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/warrant"
	"example.com/warrant/ticket"
)

func (a *app) tasksCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "tasks [ID]",
		Short:   "List the open tasks, or show one",
		Example: "  warrant tasks\n  warrant tasks --all --json\n  warrant tasks T-001",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			db, err := a.openStore(cmd.Context())
			if err != nil {
				return err
			}
			tasks := make([]warrant.Task, 1)
			if len(args) == 1 {
				tasks[0], err = warrant.LoadTask(cmd.Context(), db, args[0])
			} else {
				tasks, err = warrant.LoadTasks(cmd.Context(), db, warrant.TaskFilter{Open: !all})
			}
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(tasks)
			}
			if len(tasks) == 0 {
				a.log.line(plain, "No tasks are open.")
			}
			for i, task := range tasks {
				if i > 0 {
					a.out.line(plain, "")
				}
				printTask(a.out, task)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list done and rejected tasks")
	return cmd
}

// printTask shows every argument whole, as that is what an approval covers.
func printTask(p *printer, task warrant.Task) {
	p.line(bold, "%s  %s  %s", task.ID, task.Status, task.Tool)
	p.line(plain, "  %s asked: %s", brief(task.Asker, 100), brief(task.Question, 300))
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(task.Arguments, &fields) // a task's arguments are always an object
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		var text string
		if value[0] == '"' && json.Unmarshal(fields[name], &text) == nil {
			value = fmt.Sprintf("%q", text)
		}
		p.line(cyan, "  %s: %s", brief(name, 100), value)
	}
	for _, change := range task.History {
		p.line(dim, "  %s  %s", localTime(change.Time), brief(change.String(), 2000))
	}
}

func (a *app) approveCommand() *cobra.Command {
	var note, arguments string
	var changes []string
	var done bool
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Approve a task; resume then acts on it",
		Example: `  warrant approve T-001
  warrant approve T-001 --set priority=high --note "The whole floor is affected"
  warrant approve T-001 --done --note "It is ticket 4711"`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			decision := warrant.Decision{Status: warrant.TaskApproved, Note: note}
			if done {
				decision.Status = warrant.TaskDone
			}
			if cmd.Flags().Changed("arguments") {
				decision.Arguments = json.RawMessage(arguments)
			}
			return a.decide(cmd.Context(), args[0], decision, changes)
		},
	}
	cmd.Flags().StringVar(&note, "note", "", "a note to keep with the decision")
	cmd.Flags().StringArrayVar(&changes, "set", nil, "correct one argument, as NAME=VALUE")
	cmd.Flags().StringVar(&arguments, "arguments", "", "replace all the arguments with this JSON")
	cmd.Flags().BoolVar(&done, "done", false, "record that a failed task did happen")
	cmd.MarkFlagsMutuallyExclusive("set", "arguments", "done")
	return cmd
}

func (a *app) rejectCommand() *cobra.Command {
	var note string
	cmd := &cobra.Command{
		Use:     "reject ID",
		Short:   "Reject a task",
		Example: `  warrant reject T-001 --note "This is a known outage"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.decide(cmd.Context(), args[0], warrant.Decision{Status: warrant.TaskRejected, Note: note}, nil)
		},
	}
	cmd.Flags().StringVar(&note, "note", "", "the reason, which the asker is told")
	return cmd
}

func (a *app) decide(ctx context.Context, id string, decision warrant.Decision, changes []string) error {
	db, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	task, err := warrant.LoadTask(ctx, db, id)
	if err == nil && len(changes) > 0 {
		decision.Arguments, err = corrected(task.Arguments, changes)
	}
	if err != nil {
		return err
	}
	decision.By = a.user
	if task, err = warrant.Decide(ctx, db, id, decision); err != nil {
		return err
	}
	if a.json {
		return printJSON([]warrant.Task{task})
	}
	a.out.line(plain, "%s is %s. To go on: warrant resume %[1]s", task.ID, task.Status)
	return nil
}

func (a *app) ticketsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "tickets",
		Short:   "List the tickets of the built-in ticket system",
		Example: "  warrant tickets\n  warrant tickets --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			db, err := a.openStore(cmd.Context())
			if err != nil {
				return err
			}
			tickets, err := ticket.List(cmd.Context(), db.SQL())
			if err != nil {
				return err
			}
			return printList(a, tickets, "There are no tickets.", []string{"TICKET", "CREATED", "PRIORITY", "ASKER", "TITLE"},
				func(t ticket.Ticket) []string {
					return []string{t.ID, localTime(t.Created), t.Priority, t.Asker, t.Title}
				})
		},
	}
}

// corrected applies NAME=VALUE changes to arguments. A value is text where the
// argument is text or the value is not JSON.
func corrected(arguments json.RawMessage, changes []string) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &fields); err != nil {
		return nil, err
	}
	for _, change := range changes {
		name, value, ok := strings.Cut(change, "=")
		if !ok {
			return nil, badInput("%q is not NAME=VALUE", change)
		}
		isText := strings.HasPrefix(string(fields[name]), `"`)
		if fields[name] = json.RawMessage(value); isText || !json.Valid(fields[name]) {
			fields[name], _ = json.Marshal(value)
		}
	}
	return json.Marshal(fields)
}
