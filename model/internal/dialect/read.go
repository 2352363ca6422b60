package dialect

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
)

// A Reading is a reply's text, taken apart.
type Reading struct {
	// Text is what the user may see. With calls, it is what came before them.
	Text      string
	Reasoning string
	Calls     []warrant.Call
	// Dialect names the form of the calls.
	Dialect string
	// Unopened says that reasoning ended with no marker at its start.
	Unopened bool
}

// maxMisses bounds the openers that turn out to be text, as each may be read far ahead.
const maxMisses = 100

type reader struct {
	Reading
	tools  []warrant.ToolSpec
	shown  strings.Builder // the prose so far
	lead   int             // how much of it came before the first call
	prose  bool            // some of it is not blank
	quoted bool            // an opening thought marker was only text, so its closer is too
	misses int
}

// Read takes a reply's text apart. With no tools, it looks only for reasoning.
func Read(text string, tools []warrant.ToolSpec) Reading {
	if !strings.ContainsAny(text, markerStarts+"({") && !hasStrippedHarmony(text) {
		return Reading{Text: text}
	}
	r := reader{tools: tools}
	for rest := restoreHarmony(text); rest != ""; {
		if !r.prose && r.Calls == nil && r.whole(rest) {
			break
		}
		n := strings.IndexAny(rest, markerStarts)
		if n < 0 {
			n = len(rest)
		}
		r.show(rest[:n])
		if rest = rest[n:]; rest != "" {
			rest = r.step(rest)
		}
	}
	if r.Text = r.shown.String(); r.Calls != nil {
		r.Text = r.Text[:r.lead] // the rest was written before any result, so it is a guess
	}
	if r.Text != text {
		r.Text = strings.TrimSpace(r.Text)
	}
	return r.Reading
}

func (r *reader) show(text string) {
	r.shown.WriteString(text)
	r.prose = r.prose || trimLeft(text) != ""
}

func (r *reader) think(text string) {
	if text = strings.TrimSpace(text); text != "" && r.Reasoning != "" {
		r.Reasoning += "\n"
	}
	r.Reasoning += text
}

func (r *reader) call(dialect string, calls ...warrant.Call) {
	if r.Calls == nil {
		r.lead, r.Dialect = r.shown.Len(), dialect
	}
	r.Calls = append(r.Calls, calls...)
}

// step reads what stands at a character that may begin a marker, and returns what is left.
func (r *reader) step(rest string) string {
	_, n := utf8.DecodeRuneInString(rest)
	m := markerAt(rest)
	if m == nil || r.misses > maxMisses {
		if rest[0] == '`' {
			n = codeLength(rest, atLineStart(r.shown.String()))
		}
		r.show(rest[:n])
		return rest[n:]
	}
	before, after := r.shown.String(), rest[len(m.text):]
	switch m.role {
	case opensThought:
		if r.prose && (!strings.HasPrefix(m.text, "<think") || inSentence(before)) {
			r.quoted = true
			break
		}
		thought, rest, _ := cutThought(after, m.of)
		r.think(thought)
		r.misses++
		return rest
	case closesThought:
		if r.quoted || mentioned(before, after) {
			r.quoted = false
			break
		}
		r.think(before) // the template opened it, in the prompt
		r.shown.Reset()
		r.Calls, r.Dialect, r.Unopened, r.prose = nil, "", r.Unopened || r.prose || r.Calls != nil, false
		r.misses++
		return after
	case harmony:
		if !mentioned(before, after) && r.harmony(rest) {
			return ""
		}
		fallthrough
	case closesCall, endsTurn:
		if r.Calls != nil && m.role == endsTurn || !inSentence(before) && skipClosers(after) == "" && (m.role != closesCall || !r.quoted && r.misses == 0) {
			return ""
		}
	default:
		if left, ok := r.marked(rest, m); ok {
			return left
		}
	}
	r.misses++
	r.show(m.text)
	return after
}

// cutThought cuts at the closer, unless the reasoning only quotes it.
func cutThought(text, closer string) (thought, rest string, closed bool) {
	for from := 0; ; {
		i := strings.Index(text[from:], closer)
		if i < 0 {
			return text, "", false
		}
		i, from = from+i, from+i+len(closer)
		if i == 0 || text[i-1] != '`' || !strings.HasPrefix(text[from:], "`") {
			return text[:i], text[from:], true
		}
	}
}

// whole reads text that is nothing but unmarked calls, or nothing but JSON data.
func (r *reader) whole(text string) bool {
	p := parser{rest: trimLeft(text), tools: r.tools}
	if m := markerAt(p.rest); m != nil {
		return false
	}
	if peek := p; len(r.tools) > 0 && peek.openFence() && markerAt(trimLeft(peek.rest)) != nil {
		if inner, ok := strings.CutSuffix(strings.TrimSpace(peek.rest), "```"); ok && r.misses == 0 && !strings.Contains(inner, "\n```") {
			if got := Read(inner, r.tools); got.Calls != nil && got.Text == "" {
				r.call(got.Dialect, got.Calls...)
				return true
			}
		}
	}
	calls, ok := p.calls()
	// An unknown name makes it data, unless it is a near miss that the model should hear of.
	if ok && skipClosers(strings.TrimLeft(p.rest, ";}")) == "" && slices.ContainsFunc(calls, func(c warrant.Call) bool { return resembles(r.tools, c) }) {
		r.call("unmarked", calls...)
		return true
	}
	if wire.Valid(text) {
		r.show(text)
		return true
	}
	if name := r.begins(text); !ok && name != "" && !strings.Contains(text, "</think") {
		r.call("unmarked", garbled(name))
		return true
	}
	return false
}

// begins names the tool whose unmarked call the text begins as, if any.
func (r *reader) begins(text string) string {
	p := parser{rest: text, tools: r.tools}
	p.openFence()
	listed := p.take("[")
	if peek := p; peek.take("{") {
		// A value that can be read is data, or an example with prose after it.
		if _, ok := p.value(nil, 0); ok || !peek.take(`"name"`) || !peek.take(":") || !peek.take(`"`) {
			return ""
		}
		p = peek
	} else if !listed {
		return ""
	}
	if name := p.word(); p.tool(name) != nil && p.take(`"`, "(") {
		return name
	}
	return ""
}

// marked reads the calls that begin at an opening marker, with any that follow at once.
func (r *reader) marked(text string, first *marker) (rest string, ok bool) {
	if len(r.tools) == 0 {
		return "", false
	}
	before := r.shown.String()
	var calls []warrant.Call
	rest = text
	for m := first; m != nil && m.role <= opensElement; m = markerAt(trimLeft(rest)) {
		body := skipOpeners(rest)
		p := parser{rest: body, tools: r.tools}
		more, ok := p.calls()
		if !ok {
			p.rest = body
			closed := indexCloser(body)
			begun := p.atCall() || p.take("<", "```") || p.take(prefixes...) || p.tool(p.word()) != nil
			if m.role == mayOpenCall || !begun && (inSentence(before) || body != "" && closed == len(body)) {
				break
			}
			more, p.rest = []warrant.Call{garbled(r.named(body[:closed]))}, body[closed:]
		}
		p.rest = strings.TrimLeft(p.rest, "}") // one brace too many
		if strings.HasPrefix(m.text, "```") {
			p.take("```")
		}
		calls, rest = append(calls, more...), skipOnly(p.rest, closesCall)
	}
	switch {
	case calls == nil:
		return "", false
	case isExample(before, rest):
		r.show(text[:len(text)-len(rest)])
	default:
		r.call(first.of, calls...)
	}
	return rest, true
}

// named gives the tool that text names first.
func (r *reader) named(text string) string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) }) {
		if tool := findTool(r.tools, word); tool != nil {
			return tool.Name
		}
	}
	return ""
}

func garbled(name string) warrant.Call {
	return warrant.Call{Name: cmp.Or(name, "unreadable_call"), Problem: "the call is incomplete or malformed, so it was not run. Send it again, whole"}
}

// resembles reports whether a call names a tool, or all but names one.
func resembles(tools []warrant.ToolSpec, call warrant.Call) bool {
	letters := func(name string) string {
		return strings.Map(func(r rune) rune {
			if !unicode.IsLetter(r) {
				return -1
			}
			return unicode.ToLower(r)
		}, name)
	}
	if findTool(tools, call.Name) != nil {
		return true
	}
	name := letters(call.Name)
	return call.Arguments != nil && slices.ContainsFunc(tools, func(t warrant.ToolSpec) bool {
		own := letters(t.Name)
		return 2*min(len(own), len(name)) > max(len(own), len(name)) && (strings.Contains(own, name) || strings.Contains(name, own))
	})
}

func skipOpeners(text string) string {
	for {
		text = trimLeft(text)
		m := markerAt(text)
		if m == nil || m.role > mayOpenCall {
			return text
		}
		text = strings.TrimPrefix(text[len(m.text):], ">")
	}
}

// skipOnly skips markers of these roles, and keeps the space after the last.
func skipOnly(text string, roles ...role) string {
	for {
		m := markerAt(trimLeft(text))
		if m == nil || !slices.Contains(roles, m.role) {
			return text
		}
		text = trimLeft(text)[len(m.text):]
	}
}

func skipClosers(text string) string {
	return trimLeft(strings.TrimSuffix(strings.TrimSpace(skipOnly(text, closesCall, endsTurn)), "</s>"))
}

// indexCloser finds where a call that cannot be read ends.
func indexCloser(text string) int {
	for i := range len(text) {
		if m := markerAt(text[i:]); m != nil && (m.role == closesCall || m.role == closesThought) {
			return i
		}
	}
	return len(text)
}
