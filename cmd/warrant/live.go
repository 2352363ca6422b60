package main

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/warrant"
)

// A liveView prints one run as it goes.
type liveView struct {
	*app
	streamed string // text of the current reply that is already on the screen
	stepped  bool
	watched  bool // the run did work in this process
	list     liveList
}

func (v *liveView) show(e warrant.Event) {
	if e.Kind == warrant.EventText {
		// A pipe gets only the answer, which is not known until the reply ends.
		if v.out.terminal && !v.json && e.Run == warrant.RootID(e.Run) {
			v.streamed += e.Text
			v.out.write(plain, e.Text)
		}
		return
	}
	v.watched, v.list.log = true, v.log
	e = v.list.take(e)
	v.list.erase()
	defer v.list.draw()
	indent := strings.Repeat("  ", strings.Count(e.Run, "."))
	for _, line := range describe(e) {
		if v.streamed != "" {
			v.streamed = ""
			v.out.line(plain, "")
		}
		v.stepped = true
		v.log.line(line.style, "%s%s%s", indent, line.mark, brief(line.text, v.log.width-len(indent)-5))
	}
}

type styledLine struct {
	style      style
	mark, text string
}

// describe gives the lines that tell a person what an event did.
func describe(e warrant.Event) (lines []styledLine) {
	add := func(s style, mark, format string, args ...any) {
		lines = append(lines, styledLine{s, mark, fmt.Sprintf(format, args...)})
	}
	switch e.Kind {
	case warrant.EventAsked:
		if e.Run != warrant.RootID(e.Run) {
			add(cyan, "» ", "%s: %s", e.Input.Agent, e.Input.Question)
		}
	case warrant.EventEnded:
		if status := e.Outcome.Status; e.Run != warrant.RootID(e.Run) && status != warrant.Answered && status != warrant.PendingApproval {
			add(yellow, "« ", "%s: %s", status, e.Outcome.Answer)
		}
	case warrant.EventReplied:
		for _, repair := range e.Reply.Repairs {
			add(dim, "~ ", "repaired: %s", repair)
		}
		for _, call := range e.Reply.Calls {
			add(cyan, "→ ", "%s %s", call.Name, call.Arguments)
		}
	case warrant.EventToolDone:
		if e.Step.Error != "" {
			add(yellow, "✗ ", "%s: %s", e.Step.Name, e.Step.Error)
		} else {
			add(dim, "← ", "%s: %s", e.Step.Name, gist(e.Step.Result))
		}
	case warrant.EventTask:
		add(yellow, "• ", "%s %s", e.Change.Task, e.Change)
	case warrant.EventCheckFailed:
		add(yellow, "✗ ", "check %q failed: %s", e.Name, e.Text)
	case warrant.EventFellBack:
		add(yellow, "• ", "the fallback policy takes over from the model")
	case warrant.EventCompacted:
		add(dim, "• ", "older messages are left out, to fit the model's window")
	}
	return lines
}

// gist is a result in a few words: the documents found, or else its text.
func gist(result warrant.Result) string {
	var ids []string
	for _, source := range result.Sources {
		if source.Kind == "status" || source.Kind == "tool" {
			return cmp.Or(source.Text, result.Text)
		}
		if len(ids) == 0 || ids[len(ids)-1] != source.ID {
			ids = append(ids, source.ID)
		}
	}
	if len(ids) == 0 {
		return result.Text
	}
	return strings.Join(ids, ", ")
}

func (v *liveView) result(run *warrant.Run) error {
	if v.streamed != "" || (v.stepped || v.list.drawn > 0) && v.log.terminal {
		v.log.line(plain, "")
	}
	if run.Origin["report"] != "" {
		return v.deliver(run, v.watched)
	}
	if v.json {
		return printJSON(run)
	}
	if strings.TrimSpace(v.streamed) != run.Answer {
		v.out.line(map[warrant.Status]style{warrant.Failed: red, warrant.Stopped: yellow}[run.Status], "%s", run.Answer)
	}
	v.printSources(run.Outcome)
	return nil
}

func (a *app) printSources(outcome warrant.Outcome) {
	if len(outcome.Sources) > 0 {
		a.out.line(bold, "\nSources")
	}
	for _, source := range outcome.Sources {
		place := source.Title
		if heading := strings.Trim(strings.TrimPrefix(source.Heading, source.Title), " >›"); heading != "" {
			place += " › " + heading
		}
		if source.Page > 0 {
			place += fmt.Sprintf(", page %d", source.Page)
		}
		a.out.line(plain, "  %s: %s", source.ID, brief(place, 200))
		if source.Quote != "" {
			a.out.line(dim, "    “%s”", brief(source.Quote, 2*a.out.width-16))
		}
	}
}
