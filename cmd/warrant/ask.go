package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/warrant"
)

func (a *app) askCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Ask one question",
		Example: `  warrant ask "I forgot my password"
  warrant ask --docs ./guides --model ollama:qwen3:4b "How do I get a new badge?"
  warrant ask --session mine "And for guests?"
  warrant ask - < error.txt`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			question := strings.Join(args, " ")
			if question == "-" {
				data, err := io.ReadAll(io.LimitReader(os.Stdin, warrant.MaxQuestionBytes+1))
				if err != nil {
					return err
				}
				question = strings.TrimPrefix(string(data), "\ufeff")
			}
			agent, err := a.openAgent(cmd.Context())
			if err != nil {
				return err
			}
			run, err := a.follow(agent.Start(cmd.Context(), warrant.Input{Question: question, Asker: a.user, Session: a.session}))
			if err != nil {
				return err
			}
			a.hintAtTasks(run)
			return statusOf(run)
		},
	}
}

// follow shows a run's steps as they happen, and then its result.
func (a *app) follow(stream warrant.Stream) (*warrant.Run, error) {
	view := &liveView{app: a}
	run, err := stream.Wait(view.show)
	if err != nil && run != nil {
		if errors.Is(err, context.Canceled) {
			a.log.line(yellow, "\nInterrupted. To go on: warrant resume %s", run.ID)
		} else {
			err = fmt.Errorf("%w\nWhat was done so far is saved. To go on: warrant resume %s", err, run.ID)
		}
	}
	if err != nil {
		if a.json && run != nil {
			run.Outcome = warrant.Outcome{Status: warrant.Failed, Answer: err.Error()}
			_ = printJSON(run) // the error that matters is the run's
		}
		return run, err
	}
	return run, view.result(run)
}

// hintAtTasks says what a person can do about the tasks that a run waits for.
func (a *app) hintAtTasks(run *warrant.Run) {
	for _, task := range run.AllTasks() {
		switch {
		case a.json:
		case task.Status == warrant.TaskPending:
			a.log.line(dim, "\nTo decide: warrant approve %s (or reject), then warrant resume %[1]s", task.ID)
		case task.Status == warrant.TaskFailed:
			a.out.line(plain, "Cause: %s", brief(task.History[len(task.History)-1].Note, 2000))
			a.log.line(dim, "\nTo try again: warrant approve %s. If it did happen: warrant approve %[1]s --done. Then warrant resume %[1]s", task.ID)
		}
	}
}
