package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/warrant"
	"example.com/warrant/tools/todo"
)

func (a *app) showCommand() *cobra.Command {
	var sent bool
	cmd := &cobra.Command{
		Use:     "show RUN",
		Short:   "Show what happened in a run, step by step",
		Example: "  warrant show r-k3v9x0abq2mz\n  warrant show T-001\n  warrant show r-k3v9x0abq2mz --sent",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := a.loadRun(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(traceOf(run, sent))
			}
			a.out.line(bold, "%s  %s  %s on %s", run.ID, run.Status, run.Agent, run.Setup.Model)
			a.out.line(plain, "%s, %s asked: %s\n", localTime(run.Events[0].Time), run.Asker, run.Question)
			a.printTrace(run, "", sent)
			if list := todo.Of(run.Steps); list != nil {
				a.out.line(bold, "\nTo do")
				for item := range strings.SplitSeq(list.String(), "\n") {
					printItem(a.out, item)
				}
			}
			if run.Answer != "" {
				a.out.line(plain, "\n%s", run.Answer)
			}
			if run.Origin["report"] == "" { // a report lists its own
				a.printSources(run.Outcome)
			}
			a.out.line(dim, "\nModel calls: %d. Tokens: %s. Time: %s.", run.ModelCalls, describeUsage(run.Usage), rounded(run.Elapsed))
			return nil
		},
	}
	cmd.Flags().BoolVar(&sent, "sent", false, "also show all that was sent to the model at each call, and its whole reply")
	return cmd
}

// A trace is a run for --json.
type trace struct {
	Summary  *warrant.Run       `json:"summary"`
	Events   []warrant.Event    `json:"events"`
	Sent     []*warrant.Request `json:"sent,omitempty"`
	Children []trace            `json:"children,omitempty"`
}

func traceOf(run *warrant.Run, sent bool) trace {
	t := trace{Summary: run, Events: run.Events}
	for _, e := range run.Events {
		if sent && e.Reply != nil && !e.Reply.Runtime {
			t.Sent = append(t.Sent, run.Before(e.Seq).Request())
		}
	}
	for _, child := range run.Children {
		t.Children = append(t.Children, traceOf(child, sent))
	}
	return t
}

func (a *app) printTrace(run *warrant.Run, indent string, sent bool) {
	for _, e := range run.Events {
		lines := describe(e)
		switch e.Kind {
		case warrant.EventStarted:
			if e.Seq > 2 {
				lines = []styledLine{{dim, "• ", "resumed at " + localTime(e.Time)}}
			}
		case warrant.EventReplied:
			head := styledLine{plain, "", fmt.Sprintf("%s: %s", e.Reply.Model, describeUsage(e.Reply.Usage))}
			if e.Reply.Runtime {
				head.text = "the runtime, with no model call"
			} else if sent {
				a.printRequest(run.Before(e.Seq).Request(), e.Reply)
			}
			if e.Reply.Text != "" {
				lines = slices.Insert(lines, 0, styledLine{dim, "“ ", e.Reply.Text})
			}
			lines = slices.Insert(lines, 0, head)
		case warrant.EventRecorded:
			lines = []styledLine{{dim, "• ", fmt.Sprintf("%s: %s", e.Name, e.Value)}}
		case warrant.EventDelegated:
			if i := slices.IndexFunc(run.Children, func(c *warrant.Run) bool { return c.ID == e.Name }); i >= 0 {
				a.printTrace(run.Children[i], indent+"│ ", sent)
			}
		case warrant.EventEnded:
			lines = []styledLine{{bold, "", string(e.Outcome.Status)}}
			if len(e.Outcome.Sources) > 0 {
				lines[0].text += ": the checks passed"
			} else if indent != "" && e.Outcome.Status != warrant.Answered {
				lines[0].text += ": " + e.Outcome.Answer
			}
		}
		took := ""
		if e.Took > 0 {
			took = rounded(e.Took)
		}
		for _, line := range lines {
			a.out.line(line.style, "%8s  %s%s%s", took, indent, line.mark, brief(line.text, a.out.width-len(indent)-13))
			took = ""
		}
	}
}

func (a *app) printRequest(req *warrant.Request, reply *warrant.Reply) {
	a.out.line(bold, "──── sent: instructions")
	a.out.line(plain, "%s", req.Instructions)
	for _, tool := range req.Tools {
		a.out.line(bold, "──── sent: tool %s", tool.Name)
		a.out.line(plain, "%s\n%s", tool.Description, tool.Schema)
	}
	printMessage := func(label string, m *warrant.Message) {
		a.out.line(bold, "──── %s", strings.TrimSpace(label+" "+m.CallID))
		if text := strings.TrimSpace(m.Reasoning + "\n" + m.Text); text != "" {
			a.out.line(plain, "%s", text)
		}
		for _, call := range m.Calls {
			a.out.line(cyan, "%s: %s %s", call.ID, call.Name, call.Arguments)
		}
	}
	for _, m := range req.Messages {
		printMessage("sent: "+string(m.Role), m)
	}
	printMessage("reply", &reply.Message)
	a.out.line(bold, "────")
}

func describeUsage(u warrant.Usage) string {
	text := fmt.Sprintf("%d in, %d out", u.InputTokens, u.OutputTokens)
	switch {
	case u.Cost == nil && u.InputTokens > 0:
		return text + ", price unknown"
	case u.Cost != nil && *u.Cost > 0:
		return text + fmt.Sprintf(", $%.5f", *u.Cost)
	}
	return text
}

func rounded(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}
