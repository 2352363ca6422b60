package todo

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/warrant"
)

// questionMark stands where a model wrote NEED_INFO, which would end the run unchecked.
const questionMark = "QUESTION FOR THE USER"

// Autonomous makes an agent that has [Tools] work by itself: it must write a
// list and close it, and may not ask the user anything. Code adds to its answer
// an estimate that only a note admits, and says so if figures came from no calculator.
// It takes the place of [Check].
func Autonomous(agent *warrant.Agent) {
	if agent.Model != nil {
		agent.Model = unasking{agent.Model}
	}
	closed := Check()
	agent.Checks = append(slices.Clip(agent.Checks), warrant.Check{Name: closed.Name, Judge: func(ctx context.Context, run *warrant.Run, draft warrant.Draft) (warrant.Verdict, error) {
		list := Of(run.Steps)
		switch {
		case strings.Contains(draft.Text, questionMark) || strings.HasSuffix(draft.Text, "?") && !strings.Contains(draft.Text, ". ") && !strings.Contains(draft.Text, "\n"):
			return sendBack(run, "Nobody is there to answer. Estimate what is missing, say that you did, and go on.", errors.New("the model only asked questions"))
		case len(list) == 0:
			return sendBack(run, "First write your to-do list with "+AddTool+". Then work through it.", errors.New("the model wrote no to-do list, so it has done nothing that can be shown"))
		}
		for _, item := range list {
			if admitsEstimate(item.Text+item.Note) && !admitsEstimate(draft.Text) {
				draft.Text += "\n\nThis rests on an estimate. " + item.Text + ": " + item.Note
			}
		}
		if offered(run, "calculate") && strings.ContainsAny(draft.Text, "0123456789") &&
			!slices.ContainsFunc(run.Steps, func(s warrant.Step) bool { return s.Name == "calculate" && s.Error == "" }) {
			draft.Text += "\n\nThe calculator was not used, so these figures are the model's own."
		}
		return closed.Judge(ctx, run, draft)
	}})
}

func offered(run *warrant.Run, tool string) bool {
	return slices.ContainsFunc(run.Setup.Tools, func(t warrant.ToolSpec) bool { return t.Name == tool })
}

func admitsEstimate(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "estimat") || strings.Contains(text, "assum")
}

// sendBack gives the model its one chance, and after that fails the run.
func sendBack(run *warrant.Run, problem string, failure error) (warrant.Verdict, error) {
	if slices.ContainsFunc(run.Events, func(e warrant.Event) bool { return e.Kind == warrant.EventCheckFailed && e.Name == checkName }) {
		return warrant.Verdict{}, failure
	}
	return warrant.Verdict{Problem: problem}, nil
}

type unasking struct{ warrant.Model }

func (m unasking) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	reply, err := m.Model.Generate(ctx, req)
	if err != nil {
		return nil, err
	}
	changed := *reply
	changed.Text = strings.NewReplacer("NEED_INFO", questionMark, `NEED\_INFO`, questionMark).Replace(reply.Text)
	return &changed, nil
}
