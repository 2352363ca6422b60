package dialect

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
)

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
	} else if !listed && strings.Contains(text, ")") {
		return ""
	}
	if name := p.word(); p.tool(name) != nil && (strings.HasPrefix(p.rest, `"`) || strings.HasPrefix(p.rest, "(")) {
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

// unopenedCall reads a call that stands on lines of its own, with only a closing marker.
func (r *reader) unopenedCall(before, after string) bool {
	if r.Calls != nil || r.misses > 0 {
		return false
	}
	start := strings.LastIndex(before, "\n{") + 1
	p := parser{rest: before[start:], tools: r.tools}
	calls, ok := p.calls()
	if !ok || trimLeft(p.rest) != "" || p.tool(calls[0].Name) == nil || isExample(before[:start], after) {
		return false
	}
	r.forget()
	r.show(before[:start])
	r.call("no opening tag", calls...)
	return true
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
