package warrant

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// The runtime's own checks. The agent's checks share one chance at repair, and
// each of these has its own.
const (
	checkComplete = "complete"
	checkRequired = "required tools"
	checkOutput   = "output schema"
	checkActions  = "claimed action"
)

const fallbackNotice = "The model gave no answer that passed the checks, so this one comes from fixed rules."

var (
	sourcesLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:(?:^|\n)[ \t*_#(\[]*sources?|[.!?)][ \t]+[*_(]*(?-i:Sources))[*_]*[ \t]*:[*_]*([^\n]*(?:\n+[ \t]*[-*•][^\n]*)*)$`)
	})
	needInfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[*_]*\bNEED\\?_INFO\b[*_]*:?[*_]*`) })
)

// parseDraft splits the last line, "Sources: a, b", from an answer.
func parseDraft(text string) Draft {
	text = strings.TrimSpace(text)
	at := sourcesLine().FindStringSubmatchIndex(text)
	if at == nil {
		return Draft{Text: text}
	}
	end := at[0]
	if strings.ContainsRune(".!?)", rune(text[end])) {
		end++
	}
	draft := Draft{Text: strings.TrimSpace(text[:end])}
	for id := range strings.FieldsFuncSeq(text[at[2]:at[3]], func(r rune) bool { return r == ',' || r == ';' || r == '\n' }) {
		if id = strings.Trim(strings.TrimLeft(id, " \t-•"), " \t\r*"); id != "" {
			draft.Sources = append(draft.Sources, Source{ID: id})
		}
	}
	return draft
}

// holdsAnswers reports whether a reply might be refused for what it says, so
// that its text must not be streamed.
func (a *Agent) holdsAnswers() bool {
	return len(a.Checks) > 0 || len(a.Require) > 0 || a.Output != nil || len(a.writes()) > 0
}

// writes returns the writes of the agent and of all that it delegates to.
func (a *Agent) writes() (writes []*Tool) {
	agents := []*Agent{a}
	for i := 0; i < len(agents); i++ {
		for _, tool := range agents[i].Tools {
			if !tool.Read {
				writes = append(writes, tool)
			}
			if tool.Agent != nil && !slices.Contains(agents, tool.Agent) {
				agents = append(agents, tool.Agent)
			}
		}
	}
	return writes
}

// judge decides what becomes of a reply that calls no tool.
func (r *runner) judge(ctx context.Context) error {
	run, reply := r.run, r.run.draft
	text := strings.TrimSpace(reply.Text)
	if reply.CutOff {
		return r.refuse(ctx, checkComplete, "Your reply was cut off at its length limit, and nothing in it was used. Reply again, more briefly.",
			stopped("the model's reply was cut off at its length limit"))
	}
	if text == "" {
		return r.refuse(ctx, checkComplete, "Your reply was empty. Call a tool, or give your answer.",
			Outcome{Status: Failed, Answer: "The model's reply was empty."})
	}
	if rest, claim := r.withoutActionClaims(text); claim != "" {
		if !r.acted() {
			return r.refuse(ctx, checkActions, fmt.Sprintf("You wrote %q, but no such action has been carried out. "+
				"To act, call the tool: a person must approve it first. Otherwise answer without that claim.", claim),
				Outcome{Status: NeedsInfo, Answer: "I have not created or changed anything for this request. What would you like me to do?"})
		}
		text = rest
	}
	// Only the question is shown: what stands before it has passed no check.
	if question, ok := followUpIn(text); ok {
		return r.askUser(ctx, question)
	}
	for _, name := range r.agent.Require {
		if failure, ok := run.ran(name); failure != "" {
			return r.conclude(ctx, Outcome{Status: NeedsInfo, Answer: fmt.Sprintf("I could not finish this, because %s failed: %s. Could you check the request?", name, failure)})
		} else if !ok {
			return r.refuse(ctx, checkRequired, fmt.Sprintf("You must call %s before you answer. Call it now.", name), run.followUp())
		}
	}
	return r.check(ctx, text)
}

// followUpIn finds what follows NEED_INFO. In a quotation it is a document's word, not the model's.
func followUpIn(text string) (question string, ok bool) {
	if !strings.Contains(text, "_INFO") {
		return "", false
	}
	for _, at := range needInfo().FindAllStringIndex(text, -1) {
		if line := text[strings.LastIndex(text[:at[0]], "\n")+1:]; !strings.HasPrefix(line, ">") || at[0] <= len("> ") {
			return parseDraft(text[at[1]:]).Text, true
		}
	}
	return "", false
}

// askUser ends the run with the model's follow-up question, if it may be shown.
func (r *runner) askUser(ctx context.Context, question string) error {
	if question == "" {
		return r.conclude(ctx, r.run.followUp())
	}
	if !strings.ContainsFunc(question, unicode.IsLetter) { // a small model copying the format
		return r.refuse(ctx, checkComplete, "NEED_INFO must be followed by a question for the user. Ask one, or give your answer.", r.run.followUp())
	}
	for _, check := range r.agent.Checks {
		if check.FollowUp == nil {
			continue
		}
		if problem := check.FollowUp(Current(ctx).Run, question); problem != "" {
			return r.end(ctx, r.run.followUp(), Event{Kind: EventCheckFailed, Name: check.Name, Text: problem})
		}
	}
	return r.conclude(ctx, Outcome{Status: NeedsInfo, Answer: question})
}

// check runs the output schema and the agent's checks.
func (r *runner) check(ctx context.Context, text string) error {
	run, draft := r.run, Draft{Text: text}
	if len(r.agent.Checks) > 0 {
		draft = parseDraft(text)
	}
	if r.agent.Output != nil {
		schema, err := compileSchema(r.agent.Output)
		if err != nil {
			return r.fail(ctx, err)
		}
		draft.Text = unfence(draft.Text)
		if err := schema.validate([]byte(draft.Text)); err != nil {
			return r.refuse(ctx, checkOutput, "Your answer does not fit the schema: "+err.Error()+". Reply with only the JSON.",
				Outcome{Status: Failed, Answer: "The model's answer did not fit the output schema: " + err.Error()})
		}
		if draft.Sources == nil {
			draft.Sources = run.cited // constrained decoding leaves no room for a Sources line
		}
	}
	for _, check := range r.agent.Checks {
		verdict, err := guard(ctx, -1, func(ctx context.Context) (Verdict, error) { return check.Judge(ctx, Current(ctx).Run, draft) })
		if err != nil {
			return r.fail(ctx, err)
		}
		// Part of a JSON value is no answer.
		if verdict.Problem != "" && (verdict.Draft == nil || r.agent.Output != nil || r.mayRepair(check.Name)) {
			return r.refuse(ctx, check.Name, verdict.Problem, run.followUp())
		}
		if verdict.Draft != nil {
			draft = *verdict.Draft
		}
	}
	if draft.Text == "" && !r.acted() {
		return r.refuse(ctx, checkComplete, "Your reply had sources but no answer. Give the answer.", run.followUp())
	}
	outcome := Outcome{Status: Answered, Answer: draft.Text, Sources: slices.Clone(draft.Sources)}
	for i := range outcome.Sources {
		outcome.Sources[i].Text, outcome.Sources[i].Score = "", 0 // the step has them
	}
	return r.conclude(ctx, outcome)
}

// mayRepair reports whether the model still has its chance at this check.
func (r *runner) mayRepair(check string) bool {
	own := []string{checkComplete, checkRequired, checkOutput, checkActions}
	for name := range r.run.failures {
		if name == check || !slices.Contains(own, name) && !slices.Contains(own, check) {
			return false
		}
	}
	return !r.run.fellBack && (!r.acted() || r.agent.Output != nil)
}

// refuse records a failed check. If the model has no chance left, the fallback
// takes over, or else the run ends with otherwise.
func (r *runner) refuse(ctx context.Context, check, problem string, otherwise Outcome) error {
	failed := Event{Kind: EventCheckFailed, Name: check, Text: problem}
	switch {
	case r.mayRepair(check):
		return r.record(ctx, failed)
	case r.acted() && r.agent.Output == nil:
		otherwise = Outcome{Status: Answered} // the task's report is the answer
	case r.agent.Fallback != nil && !r.run.fellBack:
		return r.record(ctx, failed, Event{Kind: EventFellBack})
	}
	return r.end(ctx, otherwise, failed)
}

func (r *runner) conclude(ctx context.Context, outcome Outcome) error {
	if r.run.fellBack {
		outcome.Answer = paragraphs(fallbackNotice, outcome.Answer)
	}
	return r.end(ctx, outcome)
}

// acted reports whether a write of this run or a child is done.
func (r *runner) acted() bool {
	return slices.ContainsFunc(r.run.AllTasks(), func(t Task) bool { return t.Status == TaskDone })
}

// ran reports whether a tool has succeeded, and else how it last failed on valid arguments.
func (r *Run) ran(tool string) (failure string, ok bool) {
	for _, step := range r.Steps {
		switch {
		case step.Name != tool:
		case step.Error == "":
			return "", true
		case step.Problem == "" && step.Error != nudge && !strings.HasPrefix(step.Error, "invalid arguments"):
			failure = strings.TrimSuffix(step.Error, ".")
		}
	}
	return failure, false
}

// followUp is the outcome when there is no answer to show.
func (r *Run) followUp() Outcome {
	var looked []string
	for _, source := range r.Evidence() {
		name := fmt.Sprintf("%s (%s)", source.Title, source.ID)
		if source.Kind == "document" && len(looked) < 5 && !slices.Contains(looked, name) {
			looked = append(looked, name)
		}
	}
	text := "I could not find an answer that I can back up."
	if len(looked) > 0 {
		text += " I looked at: " + strings.Join(looked, "; ") + "."
	}
	return Outcome{Status: NeedsInfo, Answer: text + " Could you tell me more about what you need?"}
}

// unfence takes JSON out of a Markdown code block.
func unfence(text string) string {
	if body, ok := strings.CutPrefix(text, "```"); ok {
		return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(body, "json"), "```"))
	}
	return text
}
