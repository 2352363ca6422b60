package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/warrant"
)

func (a *app) chatCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "chat",
		Short:   "Hold a conversation, and decide its tasks in place",
		Example: "  warrant chat\n  warrant chat --session mine --docs ./guides",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			agent, err := a.openAgent(cmd.Context())
			if err != nil {
				return err
			}
			c := &chat{app: a, agent: agent.Agent, lines: make(chan string)}
			go c.readLines()
			return c.run(cmd.Context())
		},
	}
}

type chat struct {
	*app
	agent   *warrant.Agent
	lines   chan string
	readErr error // set before lines is closed
}

// readLines reads beside the conversation, so that Ctrl-C works at a prompt.
func (c *chat) readLines() {
	defer close(c.lines)
	scanner := bufio.NewScanner(os.Stdin)
	scanner.Buffer(nil, warrant.MaxQuestionBytes)
	for scanner.Scan() {
		c.lines <- strings.TrimSpace(strings.TrimPrefix(scanner.Text(), "\ufeff"))
	}
	c.readErr = scanner.Err()
}

func (c *chat) prompt(ctx context.Context, text string) (line string, ok bool) {
	c.log.write(bold, text)
	select {
	case line, ok = <-c.lines:
	case <-ctx.Done():
	}
	if !ok || !c.log.terminal {
		c.log.line(plain, "")
	}
	return line, ok
}

func (c *chat) run(ctx context.Context) error {
	session := cmp.Or(c.session, "chat-"+strings.ToLower(rand.Text()[:8]))
	c.log.line(dim, "%s on %s, session %s. Type exit to leave.", c.agent.Name, c.agent.Origin["model"], session)
	for {
		question, ok := c.prompt(ctx, "\n> ")
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !ok:
			return c.readErr
		case slices.Contains([]string{"exit", "quit", "/exit", "/quit"}, strings.ToLower(question)):
			return nil
		case question == "":
			continue
		}
		run, err := c.follow(c.agent.Start(ctx, warrant.Input{Question: question, Asker: c.user, Session: session}))
		for err == nil && c.offerDecisions(ctx, run) {
			run, err = c.follow(c.agent.Resume(ctx, run.ID))
		}
		if err != nil {
			return err
		}
		c.hintAtTasks(run)
	}
}

// offerDecisions asks about each task that waits, and reports whether any was decided.
func (c *chat) offerDecisions(ctx context.Context, run *warrant.Run) (decided bool) {
	for _, task := range run.AllTasks() {
		if task.Status != warrant.TaskPending {
			continue
		}
		c.log.line(plain, "")
		printTask(c.log, task)
		for {
			decision, ok := c.askDecision(ctx, task)
			if !ok {
				break
			}
			_, err := warrant.Decide(ctx, c.journal, task.ID, decision)
			if err == nil {
				decided = true
				break
			}
			c.log.line(red, "%v", err)
			if !errors.Is(err, warrant.ErrRefused) || decision.Arguments == nil { // only a correction is worth another try
				break
			}
		}
	}
	return decided
}

func (c *chat) askDecision(ctx context.Context, task warrant.Task) (d warrant.Decision, ok bool) {
	d = warrant.Decision{Status: warrant.TaskApproved, By: c.user, Seen: len(task.History)}
	answer, ok := c.prompt(ctx, "Approve "+task.ID+"? [y]es, [n]o, [e]dit, or Enter for later: ")
	switch strings.ToLower(answer) {
	case "y", "yes":
	case "n", "no":
		d.Status = warrant.TaskRejected
		d.Note, _ = c.prompt(ctx, "Why not? ")
	case "e", "edit":
		answer, ok = c.prompt(ctx, "Change one argument, as NAME=VALUE: ")
		var err error
		if d.Arguments, err = corrected(task.Arguments, []string{answer}); ok && err != nil {
			c.log.line(red, "%v", err)
			return c.askDecision(ctx, task)
		}
	case "", "l", "later":
		return d, false
	default:
		return c.askDecision(ctx, task)
	}
	return d, ok
}
