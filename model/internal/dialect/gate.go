package dialect

import (
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
)

// A Gate passes on a reply's text as it arrives, for as long as it is surely
// prose. From the first thing that may be a call or reasoning, it holds the
// rest until the reply has been read whole.
type Gate struct {
	Show  func(string)
	Tools []warrant.ToolSpec
	// Closer, if set, is the marker that ends the reasoning that the text is now in.
	Closer string

	text    strings.Builder
	from    int // where the prose begins
	checked int // how far it is known to be prose, or not to have Closer
	shown   int
	begun   bool
	held    bool
}

// openings are what an unmarked call, or gpt-oss text without its tokens, can begin with.
var openings = slices.Concat(prefixes, namespaces, []string{"{", "[", "```", "print(", "analysis", "commentary", "assistant", "to="})

// Write takes the next piece of the reply.
func (g *Gate) Write(piece string) {
	if g.held {
		return
	}
	g.text.WriteString(piece)
	text := g.text.String()
	if !g.begun && !g.begin(text) {
		return
	}
	for g.checked < len(text) {
		rest := text[g.checked:]
		if c := rest[0]; c == '<' || c == '[' || c == '`' || c == "◁"[0] {
			if g.held = markerAt(rest) != nil; g.held {
				return
			}
			if startsMarker(rest) {
				break
			}
		}
		g.checked++
	}
	if ready := strings.TrimRight(text[g.shown:g.checked], " \t\r\n"); ready != "" {
		g.shown += len(ready)
		g.Show(ready)
	}
}

// begin skips reasoning, and reports whether prose has begun.
func (g *Gate) begin(text string) bool {
	for {
		if g.Closer != "" {
			_, rest, closed := cutThought(text[g.checked:], g.Closer)
			// A backtick that is yet to come would make the closer a quotation.
			if !closed || rest == "" {
				g.checked = max(g.checked, len(text)-len(g.Closer)-1)
				g.checked = len(strings.TrimSuffix(text[:g.checked], "`"))
				return false
			}
			g.Closer, g.from = "", len(text)-len(rest)
		}
		rest := trimLeft(text[g.from:])
		g.from = len(text) - len(rest)
		g.checked, g.shown = g.from, g.from
		m := markerAt(rest)
		if m == nil || m.role != opensThought {
			break
		}
		g.Closer, g.checked = m.of, g.from+len(m.text)
	}
	rest := text[g.from:]
	undecided := startsMarker(rest)
	check := func(opening string) {
		g.held = g.held || !undecided && strings.HasPrefix(rest, opening)
		undecided = undecided || strings.HasPrefix(opening, rest)
	}
	for _, opening := range openings {
		check(opening)
	}
	for _, tool := range g.Tools {
		check(tool.Name)
		check(wire.Plain(tool.Name))
	}
	g.begun = !undecided && !g.held
	return g.begun
}

// Close shows what is left of the reply's text, now that it has been read.
func (g *Gate) Close(text string) {
	rest, ok := strings.CutPrefix(trimLeft(text), g.text.String()[min(g.from, g.shown):g.shown])
	if !ok && text != "" {
		rest = "\n\n" + text
	}
	if rest != "" {
		g.Show(rest)
	}
}
