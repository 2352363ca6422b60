package dialect

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
)

const maxDepth = 100

// A parser reads from the front of rest. After a failure, rest means nothing.
type parser struct {
	rest  string
	tools []warrant.ToolSpec
	// python is set inside a Python call, where a bare word is a variable and not a string.
	python bool
}

func (p *parser) space() {
	for {
		p.rest = trimLeft(p.rest)
		switch {
		case strings.HasPrefix(p.rest, "//"):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		case strings.HasPrefix(p.rest, "/*"):
			_, p.rest, _ = strings.Cut(p.rest, "*/")
		case strings.HasPrefix(p.rest, `\n`): // a line break that was escaped once too often
			p.rest = p.rest[2:]
		default:
			return
		}
	}
}

// take consumes the first of the tokens that comes next.
func (p *parser) take(tokens ...string) bool {
	rest := trimLeft(p.rest)
	for _, token := range tokens {
		if strings.HasPrefix(rest, token) {
			p.rest = rest[len(token):]
			return true
		}
	}
	return false
}

func (p *parser) word() string {
	p.rest = trimLeft(p.rest)
	n := len(p.rest) - len(strings.TrimLeftFunc(p.rest, inWord))
	word := p.rest[:n]
	p.rest = p.rest[n:]
	return word
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-.+$", r)
}

// value reads a literal of JSON, JavaScript, Python or Gemma and appends it as
// JSON. It never closes what was left open.
func (p *parser) value(dst []byte, depth int) ([]byte, bool) {
	p.space()
	switch {
	case depth > maxDepth:
		return nil, false
	case p.take("{{"): // a template showed the model its own escaped braces
		dst, ok := p.members(dst, depth)
		return dst, ok && (p.take("}") || depth == 0)
	case p.take("{"):
		return p.members(dst, depth)
	case p.take("["):
		return p.items(dst, "]", depth)
	case p.take("("):
		return p.items(dst, ")", depth)
	case p.atString():
		text, ok := p.text()
		return wire.Quote(dst, text), ok
	}
	switch word := p.word(); word {
	case "true", "True", "false", "False":
		return append(dst, strings.ToLower(word)...), true
	case "null", "None":
		return append(dst, "null"...), true
	case "", "NaN", "Infinity", "undefined", "nil", "none", "NULL", "TRUE", "FALSE":
		return nil, false
	default:
		if wire.Valid(word) {
			return append(dst, word...), true
		}
		first, _ := utf8.DecodeRuneInString(word)
		return wire.Quote(dst, word), unicode.IsLetter(first) && !p.python
	}
}

func (p *parser) members(dst []byte, depth int) ([]byte, bool) {
	dst = append(dst, '{')
	for ok := true; ; {
		if p.space(); p.take("}") {
			return append(dst, '}'), true
		}
		var key string
		if p.atString() {
			key, ok = p.text()
		} else if key = p.word(); key == "" {
			ok = false
		}
		if !ok || !p.take(":") {
			return nil, false
		}
		if dst, ok = p.value(wire.JSONf(wire.Comma(dst), "%s:", key), depth+1); !ok {
			return nil, false
		}
		before := len(p.rest)
		p.space()
		switch m := markerAt(p.rest); {
		case p.take(","), strings.HasPrefix(p.rest, "}"):
		case len(p.rest) < before && strings.HasPrefix(p.rest, `"`): // only the comma is missing
		case depth == 0 && dst[len(dst)-1] == '}' && m != nil && m.role == closesCall:
			return append(dst, '}'), true // the arguments are whole, and the marker closes their envelope
		default:
			return nil, false
		}
	}
}

func (p *parser) items(dst []byte, closer string, depth int) ([]byte, bool) {
	dst = append(dst, '[')
	for more := true; ; {
		if p.space(); p.take(closer) {
			return append(dst, ']'), true
		}
		var ok bool
		if dst, ok = p.value(wire.Comma(dst), depth+1); !ok || !more {
			return nil, false
		}
		p.space()
		more = p.take(",")
	}
}

var quotes = []struct {
	open, close string
	raw         bool
}{
	{`"""`, `"""`, false}, {`'''`, `'''`, false}, {`"`, `"`, false}, {`'`, `'`, false}, {"“", "”", false},
	{`<|"|>`, `<|"|>`, true}, {"<escape>", "<escape>", true},
}

func (p *parser) atString() bool {
	for _, q := range quotes {
		if strings.HasPrefix(p.rest, q.open) {
			return true
		}
	}
	return false
}

func (p *parser) text() (text string, ok bool) {
	for _, q := range quotes {
		if !p.take(q.open) {
			continue
		}
		if q.raw {
			text, p.rest, ok = strings.Cut(p.rest, q.close)
			return text, ok
		}
		for i := 0; i < len(p.rest); i++ {
			if p.rest[i] == '\\' {
				i++
			} else if strings.HasPrefix(p.rest[i:], q.close) {
				text, p.rest = p.rest[:i], p.rest[i+len(q.close):]
				return unescape(text)
			}
		}
		break
	}
	return "", false
}

// unescape keeps a backslash that begins no escape, as in C:\Users. Beside
// such a one, \n or \t could be meant either way, so the two do not mix.
func unescape(text string) (string, bool) {
	var out strings.Builder
	var stray, control bool
	for {
		before, rest, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found || rest == "" {
			return out.String(), !stray || !control
		}
		text = rest[1:]
		if i := strings.IndexByte(`"'\/bfnrt`, rest[0]); i >= 0 {
			out.WriteByte("\"'\\/\b\f\n\r\t"[i])
			control = control || i > 3
		} else if r, ok := hexRune(rest); ok {
			text = rest[5:]
			if low, ok := hexRune(strings.TrimPrefix(text, `\`)); ok && utf16.IsSurrogate(r) && text[0] == '\\' {
				r, text = utf16.DecodeRune(r, low), text[6:]
			}
			out.WriteRune(r)
		} else {
			out.WriteByte('\\')
			text, stray = rest, true
		}
	}
}

func hexRune(text string) (rune, bool) {
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(text[1:5], 16, 16)
	return rune(n), err == nil
}

// literal reads text that is one value and nothing else.
func literal(text string) ([]byte, bool) {
	p := parser{rest: text, python: true}
	value, ok := p.value(nil, 0)
	return value, ok && trimLeft(p.rest) == ""
}

// openFence consumes the opening of a code fence, with its language.
func (p *parser) openFence() bool {
	if !p.take("```") {
		return false
	}
	after := strings.TrimLeftFunc(p.rest, inWord)
	if !strings.HasPrefix(after, "(") {
		p.rest = after
	}
	return true
}
