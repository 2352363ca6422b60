package dialect

import (
	"strings"
	"unicode/utf8"

	"example.com/warrant"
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

// forget drops what was read so far, which has turned out not to be the reply.
func (r *reader) forget() {
	r.shown.Reset()
	r.Calls, r.Dialect, r.prose = nil, "", false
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
		r.Unopened = r.Unopened || r.prose || r.Calls != nil
		r.forget()
		r.misses++
		return after
	case harmony:
		if !mentioned(before, after) && r.harmony(rest) {
			return ""
		}
		fallthrough
	case closesCall, endsTurn:
		if m.role == closesCall && r.unopenedCall(before, after) {
			return after
		}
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
