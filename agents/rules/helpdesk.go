package rules

import (
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/knowledge"
)

const (
	searchTool = "search_guides"
	statusTool = "check_service_status"
)

// helpDesk checks the services that the question names, searches, and quotes.
func (t turn) helpDesk() *warrant.Reply {
	if t.tool(searchTool) == nil && t.tool(statusTool) == nil {
		return nil
	}
	var missing []warrant.Call
	var statuses, found []warrant.Source
	var failure string
	for _, call := range t.lookups() {
		switch step := t.made(call); {
		case step == nil:
			missing = append(missing, call)
		case step.Error != "":
			failure = fmt.Sprintf("%s failed: %s. ", step.Name, step.Error)
		case call.Name == statusTool:
			statuses = append(statuses, withText(step.Result)...)
		default:
			found = append(found, withText(step.Result)...)
		}
	}
	if len(missing) > 0 {
		return calling(missing...)
	}

	var lines, cited []string
	outage := false
	for _, status := range statuses {
		lines, cited = append(lines, status.Text), append(cited, status.ID)
		outage = outage || strings.Contains(status.Text, " has an outage") || strings.Contains(status.Text, " is under maintenance")
	}
	if quote, ok := t.quote(found, statuses, outage); ok {
		lines = append(lines, fmt.Sprintf("From \"%s\":\n\n> %s", quote.Title, strings.ReplaceAll(quote.Quote, "\n", "\n> ")))
		return answering(strings.Join(lines, "\n\n"), append(cited, quote.ID)...)
	}
	if len(statuses) > 0 && (outage || asksForStatus(t.Question)) {
		return answering(strings.Join(lines, "\n\n"), cited...)
	}
	return asking(strings.TrimSpace(strings.Join(lines, " ") + " " + failure + closest(found)))
}

// lookups are the calls whose results the answer is made from.
func (t turn) lookups() []warrant.Call {
	var calls []warrant.Call
	if tool := t.tool(statusTool); tool != nil {
		calls = tool.CallsFor(t.Question)
		// "Is it back yet?" is about the service of the question before.
		if len(calls) == 0 && len(t.Earlier) > 0 && mentionsAny(t.Question, "it", "that", "still") {
			calls = tool.CallsFor(t.Earlier[len(t.Earlier)-1].Question)
		}
	}
	if tool := t.tool(searchTool); tool != nil {
		calls = append(calls, tool.CallsFor(t.Question)...)
	}
	return calls
}

func withText(result warrant.Result) []warrant.Source {
	sources := slices.Clone(result.Sources)
	for i := range sources {
		if sources[i].Text == "" {
			sources[i].Text = result.Text
		}
	}
	return sources
}

// quote picks what to quote. During an outage that is only a workaround, and
// while the service is known to work it is anything else.
func (t turn) quote(found, statuses []warrant.Source, outage bool) (warrant.Source, bool) {
	if len(statuses) == 0 {
		return knowledge.Quote(t.Question, found)
	}
	var fitting []warrant.Source
	for _, source := range found {
		for _, part := range splitAtWorkarounds(source) {
			if part.workaround == outage {
				fitting = append(fitting, part.Source)
			}
		}
	}
	if !outage {
		return knowledge.Quote(t.Question, fitting)
	}
	for _, source := range fitting {
		about := func(status warrant.Source) bool {
			return warrant.Mentions(source.Title+"\n"+source.Heading, strings.TrimPrefix(status.ID, "status:"))
		}
		if slices.ContainsFunc(statuses, about) && source.Text != "" {
			source.Quote = source.Text
			return source, true
		}
	}
	return warrant.Source{}, false
}

type part struct {
	warrant.Source
	workaround bool
}

// splitAtWorkarounds parts a passage where its sub-headings turn to an outage, or away from one.
func splitAtWorkarounds(source warrant.Source) []part {
	isWorkaround := func(heading string) bool { return mentionsAny(heading, "outage", "workaround") }
	current := part{source, isWorkaround(strings.TrimPrefix(source.Heading, source.Title))}
	var parts []part
	var text strings.Builder
	flush := func() {
		if current.Text = strings.TrimSpace(text.String()); current.Text != "" {
			parts = append(parts, current)
		}
		text.Reset()
	}
	for line := range strings.Lines(source.Text) {
		if strings.HasPrefix(line, "##") && isWorkaround(line) != current.workaround {
			flush()
			current.workaround = !current.workaround
		}
		text.WriteString(line)
	}
	flush()
	return parts
}

func asksForStatus(question string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(question), " ")
	return mentionsAny(question, "status", "outage") ||
		mentionsAny(first, "is", "are") && mentionsAny(question, "up", "down", "working", "back", "ok")
}

func mentionsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return warrant.Mentions(text, word) })
}

// closest is the follow-up question when nothing can be quoted.
func closest(found []warrant.Source) string {
	var names []string
	for _, source := range found {
		if name := fmt.Sprintf("- %s (%s)", source.Title, source.ID); len(names) < 3 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "I found no guide for this. Could you tell me more, such as the system and the exact error message?"
	}
	return "I found no guide that clearly answers this. These come closest:\n\n" + strings.Join(names, "\n") +
		"\n\nIs one of them what you need? If not, could you tell me more?"
}
