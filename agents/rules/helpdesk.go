package rules

import (
	"cmp"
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
	var d desk
	if missing := d.gather(t, t.lookups()); len(missing) > 0 {
		return calling(missing...)
	}
	var lines, cited, down []string
	for _, status := range d.statuses {
		lines, cited = append(lines, status.Text), append(cited, status.ID)
		if strings.Contains(status.Text, " has an outage") || strings.Contains(status.Text, " is under maintenance") {
			down = append(down, strings.TrimPrefix(status.ID, "status:"))
		}
	}
	var quotes []warrant.Source
	switch {
	case len(down) > 0:
		// The question's own words may not have reached that part of a long guide.
		if len(workarounds(d.found, down)) == 0 && t.tool(searchTool) != nil {
			if missing := d.gather(t, t.tool(searchTool).CallsFor(strings.Join(down, " ")+" outage workaround")); len(missing) > 0 {
				return calling(missing...)
			}
		}
		quotes = knowledge.Quote(t.Question, workarounds(d.found, down))
	case len(d.statuses) == 0:
		quotes = knowledge.Quote(t.Question, d.found)
	case !onlyAsksForStatus(t.Question):
		quotes = knowledge.Quote(t.Question, withoutWorkarounds(d.found))
	}
	for i, quote := range quotes {
		if i == 0 || quote.ID != quotes[i-1].ID {
			lines, cited = append(lines, `From "`+quote.Title+`":`), append(cited, quote.ID)
		}
		lines = append(lines, blockQuote(quote.Quote))
	}
	if len(quotes) > 0 || len(down) > 0 || len(d.statuses) > 0 && asksForStatus(t.Question) {
		// A guide must not be able to turn the answer into a question, which no check reads.
		return answering(strings.NewReplacer("NEED_INFO", "NEED INFO", `NEED\_INFO`, "NEED INFO").Replace(strings.Join(lines, "\n\n")), cited...)
	}
	return asking(strings.Join(slices.Concat(lines, d.failures, []string{closest(d.found)}), " "))
}

// A desk holds what the run's calls have brought.
type desk struct {
	statuses, found []warrant.Source
	failures        []string
}

// gather takes in the results of calls, and returns those that are yet to be made.
func (d *desk) gather(t turn, calls []warrant.Call) (missing []warrant.Call) {
	for _, call := range calls {
		switch step := t.made(call); {
		case step == nil:
			missing = append(missing, call)
		case step.Error != "":
			d.failures = append(d.failures, fmt.Sprintf("%s failed: %s.", step.Name, step.Error))
		case call.Name == statusTool:
			d.statuses = append(d.statuses, withText(step.Result)...)
		default:
			d.found = append(d.found, withText(step.Result)...)
		}
	}
	return missing
}

func blockQuote(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight("> "+line, " \t")
	}
	return strings.Join(lines, "\n")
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

func isWorkaround(source warrant.Source) bool {
	return mentionsAny(source.Heading, "outage", "workaround")
}

// workarounds are the sections, or failing that the guides, that say what to do
// while a service is down. The status vouches for them, whatever their scores.
func workarounds(found []warrant.Source, services []string) []warrant.Source {
	var sections, guides []warrant.Source
	for _, source := range found {
		source.Score = 1
		switch {
		case !mentionsAny(source.Title+"\n"+source.Heading, services...):
		case isWorkaround(source):
			sections = append(sections, source)
		case mentionsAny(source.Title, "outage", "workaround"):
			guides = append(guides, source)
		}
	}
	if len(sections) == 0 {
		return guides
	}
	return sections
}

// withoutWorkarounds hands a workaround's score to the best of the rest of its guide.
func withoutWorkarounds(found []warrant.Source) []warrant.Source {
	rest := slices.DeleteFunc(slices.Clone(found), isWorkaround)
	slices.SortStableFunc(rest, func(a, b warrant.Source) int { return cmp.Compare(b.Score, a.Score) })
	for _, source := range found {
		if i := slices.IndexFunc(rest, func(s warrant.Source) bool { return s.ID == source.ID }); i >= 0 {
			rest[i].Score = max(rest[i].Score, source.Score)
		}
	}
	return rest
}

func asksForStatus(question string) bool {
	return mentionsAny(question, "status", "outage") || slices.ContainsFunc(strings.FieldsFunc(question, isStop), onlyAsksForStatus)
}

func isStop(r rune) bool { return strings.ContainsRune(".,?!", r) }

// onlyAsksForStatus is true of "Is the VPN up?".
func onlyAsksForStatus(question string) bool {
	words := strings.Fields(question)
	return len(words) > 0 && len(words) <= 7 && mentionsAny(words[0], "is", "are") &&
		mentionsAny(question, "up", "down", "working", "back", "ok", "online", "offline", "outage", "fixed")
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
