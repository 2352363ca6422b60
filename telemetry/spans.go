package telemetry

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/warrant"
)

// Every name of the GenAI conventions is in this file, as they still change.
const schemaURL = "https://opentelemetry.io/schemas/1.41.1"

// maxContentBytes caps one text, as collectors refuse large requests.
const maxContentBytes = 16 << 10

// A tracer makes the spans of one stretch of work: from the question, or the
// last wait for a person, to the next outcome.
type tracer struct {
	trace        []byte
	after, until time.Time
	content      bool
	spans        message
}

func spansOf(root *warrant.Run, content bool) message {
	trace := sha256.Sum256(fmt.Append(nil, root.ID, root.Events[0].Time.UnixMicro()))
	t := &tracer{trace: trace[:16], until: root.Events[len(root.Events)-1].Time, content: content}
	var first []byte // later stretches hang under the first
	for _, e := range root.Events[:len(root.Events)-1] {
		if e.Kind == warrant.EventEnded {
			t.after, first = e.Time, t.id(root.Events[0])
		}
	}
	t.run(root, first)
	return t.spans
}

func (t *tracer) id(e warrant.Event) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%x %s %d", t.trace, e.Run, e.Seq))
	return sum[:8]
}

func (t *tracer) begin(operation, subject string, e warrant.Event, parent []byte) span {
	s := span{id: t.id(e), parent: parent, name: strings.TrimSpace(operation + " " + subject), kind: kindInternal, start: e.Time.Add(-e.Took), end: e.Time}
	s.text("gen_ai.operation.name", operation)
	return s
}

func (t *tracer) fail(s *span, kind, why string) {
	s.failed, s.why = true, t.private(why)
	s.text("error.type", kind)
}

// private gives text only to a user who asked for content.
func (t *tracer) private(text string) string {
	switch {
	case !t.content:
		return ""
	case len(text) > maxContentBytes:
		return strings.ToValidUTF8(text[:maxContentBytes], "") + "…"
	}
	return text
}

func (t *tracer) run(run *warrant.Run, parent []byte) {
	events := slices.DeleteFunc(slices.Clone(run.Events), func(e warrant.Event) bool { return !e.Time.After(t.after) || e.Time.After(t.until) })
	if len(events) == 0 {
		return
	}
	s := t.begin("invoke_agent", run.Agent, events[0], parent)
	provider, model := splitModel(run.Setup.Model)
	s.text("gen_ai.provider.name", provider)
	s.text("gen_ai.request.model", model)
	s.text("gen_ai.agent.name", run.Agent)
	s.text("gen_ai.conversation.id", run.Session)
	s.text("warrant.run.id", run.ID)
	attempts := map[string]time.Time{}
	for _, e := range events {
		var about attributes
		switch s.end = e.Time; e.Kind {
		case warrant.EventReplied:
			if !e.Reply.Runtime {
				t.chat(run, e, s.id)
			}
		case warrant.EventToolDone:
			step := run.Steps[slices.IndexFunc(run.Steps, func(s warrant.Step) bool { return s.ID == e.Step.ID })]
			t.tool(run, step, e, s.id)
		case warrant.EventTask:
			about.text("warrant.task.id", e.Change.Task)
			about.text("warrant.task.status", string(e.Change.Status))
			s.event("warrant.task", e.Time, about)
			t.write(run, e, attempts, s.id)
		case warrant.EventCheckFailed:
			about.text("gen_ai.evaluation.name", e.Name)
			about.text("gen_ai.evaluation.score.label", "fail")
			about.text("gen_ai.evaluation.explanation", t.private(e.Text))
			s.event("gen_ai.evaluation.result", e.Time, about)
		case warrant.EventFellBack, warrant.EventCompacted:
			s.event("warrant."+string(e.Kind), e.Time, nil)
		case warrant.EventStarted:
			if e.Seq > 2 && len(events) < len(run.Events) && s.start.Equal(events[0].Time) {
				s.start = e.Time // the wait between a decision and the resume is not work
			}
		}
	}
	if outcome := events[len(events)-1].Outcome; outcome != nil {
		s.text("warrant.run.status", string(outcome.Status))
		if outcome.Status == warrant.Failed || outcome.Status == warrant.Stopped {
			t.fail(&s, string(outcome.Status), outcome.Answer)
		}
		t.messages(&s, []*warrant.Message{{Role: warrant.RoleUser, Text: run.Question}}, &warrant.Message{Role: warrant.RoleAssistant, Text: outcome.Answer}, "stop")
	}
	t.spans = t.spans.span(t.trace, s)
	for _, child := range run.Children {
		t.run(child, s.id)
	}
}

// splitModel reads "ollama:qwen3:4b". A model without a provider, such as "rules", is Warrant's own.
func splitModel(name string) (provider, model string) {
	provider, model, ok := strings.Cut(name, ":")
	if !ok {
		return "warrant", name
	}
	return cmp.Or(map[string]string{"azure": "azure.ai.openai", "gemini": "gcp.gemini"}[provider], provider), model
}

func (t *tracer) chat(run *warrant.Run, e warrant.Event, parent []byte) {
	reply, finish := e.Reply, "stop"
	if reply.CutOff {
		finish = "length"
	} else if len(reply.Calls) > 0 {
		finish = "tool_call"
	}
	provider, model := splitModel(reply.Model)
	s := t.begin("chat", model, e, parent)
	s.kind = kindClient
	s.text("gen_ai.provider.name", provider)
	s.text("gen_ai.request.model", model)
	s.text("gen_ai.conversation.id", run.Session)
	s.texts("gen_ai.response.finish_reasons", finish)
	s.count("gen_ai.usage.input_tokens", reply.Usage.InputTokens)
	s.count("gen_ai.usage.output_tokens", reply.Usage.OutputTokens)
	if reply.Usage.CachedTokens > 0 {
		s.count("gen_ai.usage.cache_read.input_tokens", reply.Usage.CachedTokens)
	}
	if reply.Usage.Cost != nil {
		s.number("warrant.cost_usd", *reply.Usage.Cost)
	}
	if len(reply.Repairs) > 0 {
		s.count("warrant.repairs", len(reply.Repairs))
	}
	if t.content {
		sent := run.Before(e.Seq).Request()
		s.text("gen_ai.system_instructions", encode([]part{{Type: "text", Content: t.private(sent.Instructions)}}))
		t.messages(&s, sent.Messages, &reply.Message, finish)
	}
	t.spans = t.spans.span(t.trace, s)
}

func (t *tracer) tool(run *warrant.Run, step warrant.Step, e warrant.Event, parent []byte) {
	description, name := "", "unknown" // a name that the model made up is content
	if i := slices.IndexFunc(run.Setup.Tools, func(s warrant.ToolSpec) bool { return s.Name == step.Name }); i >= 0 {
		description, name = run.Setup.Tools[i].Description, step.Name
	} else if t.content || step.Error == "" {
		name = step.Name
	}
	s := t.begin("execute_tool", name, e, parent)
	s.text("gen_ai.tool.name", name)
	s.text("gen_ai.tool.type", "function")
	s.text("gen_ai.tool.description", description)
	s.text("gen_ai.tool.call.id", step.ID)
	s.text("gen_ai.tool.call.arguments", t.private(string(step.Arguments)))
	s.text("gen_ai.tool.call.result", t.private(step.Result.Text))
	s.text("warrant.task.id", step.Task)
	s.flag("warrant.runtime", step.Runtime)
	if step.Error != "" {
		t.fail(&s, "tool_error", step.Error)
	}
	t.spans = t.spans.span(t.trace, s)
}

// write makes a span of each attempt at an approved task, once it has ended.
func (t *tracer) write(run *warrant.Run, e warrant.Event, attempts map[string]time.Time, parent []byte) {
	change := e.Change
	began, open := attempts[change.Task]
	delete(attempts, change.Task)
	if change.Attempt > 0 {
		attempts[change.Task] = e.Time
	}
	if !open {
		return
	}
	step := run.Steps[slices.IndexFunc(run.Steps, func(s warrant.Step) bool { return s.Task == change.Task })]
	step.Arguments = run.Tasks[slices.IndexFunc(run.Tasks, func(t warrant.Task) bool { return t.ID == change.Task })].Arguments
	step.Result.Text, step.Error, e.Took = change.Result, "", e.Time.Sub(began)
	if change.Status != warrant.TaskDone {
		step.Error = cmp.Or(change.Note, "the outcome is unknown")
	}
	t.tool(run, step, e, parent)
}

type part struct {
	Type      string          `json:"type"`
	Content   string          `json:"content,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Response  *string         `json:"response,omitempty"`
}

type chatMessage struct {
	Role         warrant.Role `json:"role"`
	Parts        []part       `json:"parts"`
	FinishReason string       `json:"finish_reason,omitempty"`
}

func (t *tracer) messages(s *span, input []*warrant.Message, output *warrant.Message, finish string) {
	if !t.content {
		return
	}
	convert := func(m *warrant.Message, finish string) chatMessage {
		parts := []part{}
		if m.Role == warrant.RoleTool {
			parts = append(parts, part{Type: "tool_call_response", ID: m.CallID, Response: new(t.private(m.Text))})
		} else if m.Text != "" {
			parts = append(parts, part{Type: "text", Content: t.private(m.Text)})
		}
		for _, call := range m.Calls {
			parts = append(parts, part{Type: "tool_call", ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
		return chatMessage{m.Role, parts, finish}
	}
	var in []chatMessage
	for _, m := range input {
		in = append(in, convert(m, ""))
	}
	s.text("gen_ai.input.messages", encode(in))
	s.text("gen_ai.output.messages", encode([]chatMessage{convert(output, finish)}))
}

func encode[T part | chatMessage](list []T) string {
	text, _ := json.Marshal(list)
	return string(text)
}
