package research

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/warrant"
)

// rewrite runs the writer or the editor alone on the user's text, which is then all the evidence.
func (j *job) rewrite(ctx context.Context) (warrant.Outcome, error) {
	agent, task := *j.Writer, "Write a report from these notes."
	if j.Role == Editor {
		agent, task = *j.Editor, "Edit this draft."
	}
	if agent.Model.Name() == (policy{}).Name() {
		return warrant.Outcome{}, errors.New("fixed rules cannot write or edit. Name a model, such as --model ollama:qwen3:4b")
	}
	input := shelf{{passages: []warrant.Source{{ID: "input", Text: j.Input}}}}
	agent.Name, agent.Checks = j.Role, append(slices.Clip(agent.Checks), warrant.Check{
		Name: "report",
		Judge: func(_ context.Context, _ *warrant.Run, draft warrant.Draft) (warrant.Verdict, error) {
			for _, n := range citations(draft.Text) {
				if !slices.Contains(citations(j.Input), n) {
					return warrant.Verdict{Problem: fmt.Sprintf("The text that you were given has no citation [%d].", n)}, nil
				}
			}
			for _, block := range blocks(replaceCitations(draft.Text, func([]int) string { return "" })) {
				if problem := input.problem(j.topic, block, input.addresses()); problem != "" {
					return warrant.Verdict{Problem: problem + " Give the whole text again."}, nil
				}
			}
			if len(draft.Text) < min(minReportBytes, len(j.Input)/2) {
				return warrant.Verdict{Problem: "That is too short to be the report. Give the whole text."}, nil
			}
			return warrant.Verdict{}, nil
		},
	})
	question := fmt.Sprintf("%s%s\n\n%s\n\n# Your step\n\n%s Keep its citations and add none. Give the whole text in Markdown.", topicLabel, j.topic, j.Input, task)
	child, err := agent.Delegate(ctx, j.Role, warrant.Input{Question: question})
	if err != nil {
		return warrant.Outcome{}, err
	}
	if child.Status != warrant.Answered && refused(child) {
		return warrant.Outcome{Status: warrant.Failed, Answer: "The " + j.Role + "'s text did not pass the checks."}, nil
	}
	return child.Outcome, nil
}
