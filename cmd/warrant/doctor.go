package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/agents/rules"
)

const (
	modelPatience = 5 * time.Minute
	// maxTalkBytes of text show that no call is coming. A weak model would go on for minutes.
	maxTalkBytes = 600

	installModel = "install Ollama and run: ollama pull qwen3:4b"
	otherModel   = "Do what the message says, or name another model with --model."
)

// A finding is one line of the doctor's report.
type finding struct {
	Check  string `json:"check"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

type doctor struct {
	*app
	findings []finding
}

// note records and prints a check: its detail if err is nil, and else err and the fix.
func (d *doctor) note(check, detail string, err error, fix string) bool {
	f := finding{Check: check, OK: true, Detail: detail}
	if err != nil {
		f = finding{Check: check, Detail: err.Error(), Fix: fix}
	}
	d.findings = append(d.findings, f)
	switch {
	case d.json:
	case f.OK:
		d.out.line(green, "✓ %-13s %s", check, detail)
	default:
		d.out.line(red, "✗ %-13s %s", check, f.Detail)
		d.out.line(plain, "  %-13s %s", "to fix", fix)
	}
	return f.OK
}

func (a *app) doctorCommand() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the set-up, and say how to fix what is wrong",
		Example: "  warrant doctor\n  warrant doctor --agent desk --offline",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d := &doctor{app: a}
			if d.examine(cmd.Context(), offline); cmd.Context().Err() != nil {
				return cmd.Context().Err()
			}
			ready := !slices.ContainsFunc(d.findings, func(f finding) bool { return !f.OK })
			switch {
			case a.json:
				if err := printJSON(struct {
					Ready  bool      `json:"ready"`
					Checks []finding `json:"checks"`
				}{ready, d.findings}); err != nil {
					return err
				}
			case ready:
				a.out.line(bold, "\nREADY")
			default:
				a.out.line(bold, "\nFix the above, then run doctor again.")
			}
			if !ready {
				return exitStatus(1)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "skip the model")
	return cmd
}

func (d *doctor) examine(ctx context.Context, offline bool) {
	db, err := d.openStore(ctx)
	if err == nil {
		err = db.Ping(ctx)
	}
	d.note("database", "opens, and takes writes", err, "Give a place that you may write to with --db or WARRANT_DB.")

	opts := d.options
	opts.Notice = nil
	if offline {
		opts.Model = rules.Name
	}
	agent, err := d.keep(agentfile.Load(ctx, d.agent, opts))
	if d.noteServerFaults(err) {
		return
	}
	modelErr := err
	if err != nil && !offline { // if it loads with no model, the fault is the model's
		opts.Model = rules.Name
		agent, err = d.keep(agentfile.Load(ctx, d.agent, opts))
	}
	if err != nil {
		d.note("agent", "", err, "Correct what the message names. `warrant init DIR` writes a working example.")
		return
	}
	d.note("agent", fmt.Sprintf("%s, tools: %d", agent.Name, len(agent.Tools)), nil, "")
	d.examineServers(agent.Servers)
	if agent.Index != nil {
		documents, err := agent.Index.Documents(ctx)
		in, out := sortOut(documents)
		if err == nil && len(in) == 0 {
			err = errors.New("the folder has no document that can be read")
		}
		d.note("documents", fmt.Sprintf("%d in the index, %d left out", len(in), len(out)), err, "Add guides to the folder. `warrant index` says why a file was left out.")
	}
	switch {
	case modelErr != nil:
		d.note("model", "", modelErr, otherModel)
	case offline || agent.Model == nil:
	case agent.Model.Name() == rules.Name:
		if err = nil; agent.Flow == nil {
			_, err = agent.Model.Generate(ctx, &warrant.Request{Run: &warrant.Run{Input: warrant.Input{Question: "Hello"}}})
		}
		d.note("model", "rules, which needs no server. For written answers, "+installModel, err, "For a model on this machine, "+installModel)
	default:
		d.examineModel(ctx, agent.Model)
	}
}

// examineModel makes one real request, which shows in turn that the server
// answers, that it has the model, and that the model calls a tool.
func (d *doctor) examineModel(ctx context.Context, m warrant.Model) {
	d.log.line(dim, "Asking %s to call a tool. The first reply can take a minute.", m.Name())
	ctx, cancel := context.WithTimeout(ctx, modelPatience)
	defer cancel()
	type lamp struct {
		Room string `json:"room" enum:"kitchen,hall"`
	}
	tool := warrant.NewTool(warrant.Tool{Name: "check_lamp", Description: "Tell whether the lamp in a room is on.", Read: true},
		func(context.Context, lamp) (string, error) { return "on", nil })
	said := ""
	reply, err := m.Generate(ctx, &warrant.Request{
		Instructions: "Use the tool to answer.",
		Messages:     []*warrant.Message{{Role: warrant.RoleUser, Text: "Is the lamp in the hall on?"}},
		Tools:        []warrant.ToolSpec{{Name: tool.Name, Description: tool.Description, Schema: tool.Schema}},
		OnText: func(text string) {
			if said += text; len(said) > maxTalkBytes {
				cancel()
			}
		},
	})
	switch _, unreachable := errors.AsType[net.Error](err); {
	case err != nil && len(said) > maxTalkBytes:
		reply, err = &warrant.Reply{Message: warrant.Message{Text: said}}, nil
	case errors.Is(ctx.Err(), context.Canceled) && err != nil: // Ctrl-C
		return
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		d.note("model", "", fmt.Errorf("%s did not finish a short reply in %v", m.Name(), modelPatience), "Use a smaller model, or a machine that is less busy.")
		return
	case unreachable:
		d.note("model server", "", err, "Start the server, or correct its address. With --model rules, no server is needed.")
		return
	case err == nil && reply.Model != "" && reply.Model != m.Name(): // a fallback must not hide the fault
		d.note("model", "", errors.New(strings.Join(reply.Repairs, "; ")), otherModel)
		return
	}
	d.note("model server", "answers", nil, "")
	if !d.note("model", m.Name()+" replies", err, otherModel) {
		return
	}
	err = fmt.Errorf("asked to use a tool, the model said: %s", brief(reply.Text, 100))
	if len(reply.Calls) > 0 {
		if call := reply.Calls[0]; call.Name != tool.Name || call.Problem != "" {
			err = fmt.Errorf("asked to use %s, the model called %s. %s", tool.Name, brief(call.Name, 40), call.Problem)
		} else {
			_, err = tool.Call(ctx, call.Arguments)
		}
	}
	d.note("tool call", strings.Join(append([]string{"the model made a valid one"}, reply.Repairs...), "; "), err,
		"Use a model that was trained on tools, such as: ollama pull qwen3:4b")
}
