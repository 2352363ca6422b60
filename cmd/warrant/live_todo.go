package main

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/term"

	"example.com/warrant"
	"example.com/warrant/tools/todo"
)

const struck style = "2;9"

// A liveList keeps a run's to-do list under its steps in a terminal. A pipe gets each item as it changes.
type liveList struct {
	log   *printer
	items []string
	drawn int // lines on the screen

	// A turn's calls can finish in any order, and each gives the list as of its own place.
	calls  []string
	latest int
}

func isListTool(name string) bool { return name == todo.AddTool || name == todo.CloseTool }

// take updates the list, and returns the event without what the list already shows.
func (l *liveList) take(e warrant.Event) warrant.Event {
	switch {
	case e.Kind == warrant.EventReplied:
		reply := *e.Reply
		for _, call := range reply.Calls {
			l.calls = append(l.calls, e.Run+call.ID)
		}
		reply.Calls = slices.DeleteFunc(slices.Clone(reply.Calls), func(c warrant.Call) bool { return isListTool(c.Name) })
		e.Reply = &reply
	case e.Kind == warrant.EventToolDone && isListTool(e.Step.Name) && e.Step.Error == "":
		if place := slices.Index(l.calls, e.Run+e.Step.ID) + 1; place >= l.latest {
			items := strings.Split(e.Step.Result.Text, "\n")
			for _, item := range items {
				if !l.log.terminal && !slices.Contains(l.items, item) {
					l.log.line(plain, "%s", item)
				}
			}
			l.items, l.latest = items, place
		}
		return warrant.Event{}
	}
	return e
}

func (l *liveList) erase() {
	if l.drawn > 0 {
		fmt.Fprintf(l.log.file, "\r\x1b[%dA\x1b[J", l.drawn)
		l.drawn = 0
	}
}

func (l *liveList) draw() {
	if !l.log.terminal || len(l.items) == 0 {
		return
	}
	// What scrolls off the screen or wraps could not be erased.
	width, height, _ := term.GetSize(int(l.log.file.Fd()))
	room, width := max(height-3, 5), max(width, 40)
	open := slices.IndexFunc(l.items, func(item string) bool { return strings.HasPrefix(strings.TrimLeft(item, "0123456789. "), "[ ]") })
	if open < 0 {
		open = len(l.items)
	}
	from := max(min(open-room/2, len(l.items)-room), 0)
	fmt.Fprint(l.log.file, "\x1b[?7l")
	l.log.line(bold, "\nTo do")
	for _, item := range l.items[from:min(from+room, len(l.items))] {
		printItem(l.log, brief(item, width-1))
		l.drawn++
	}
	l.drawn += 2
	fmt.Fprint(l.log.file, "\x1b[?7h")
}

// printItem strikes a closed item through, and leaves its note readable.
func printItem(p *printer, item string) {
	box, text, _ := strings.Cut(item, "] ")
	if strings.HasSuffix(box, " ") {
		p.line(plain, "%s", item)
		return
	}
	text, note, noted := strings.Cut(text, todo.NoteMark)
	p.write(map[bool]style{true: green, false: yellow}[strings.HasSuffix(box, "x")], box+"] ")
	if p.write(struck, text); noted {
		note = todo.NoteMark + note
	}
	p.line(plain, "%s", note)
}
