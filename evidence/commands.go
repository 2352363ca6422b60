package evidence

import (
	"path"
	"slices"
	"strings"

	"example.com/warrant/internal/lazy"
)

// commands holds the sources' code as fields. It lets a command be checked with
// its placeholders filled in, and where an answer does not mark it as code.
type commands struct {
	// byFirst and bySecond list each line under its program and under the field after that.
	byFirst, bySecond map[string][][]string
	// names are the programs.
	names []string
}

func newCommands() commands {
	return commands{byFirst: map[string][][]string{}, bySecond: map[string][][]string{}}
}

func (c *commands) learn(text string, form form) {
	if form == code {
		c.learnLine(text)
		return
	}
	for i, bold := range strings.Split(text, "**") {
		if i%2 == 1 && strings.Contains(bold, "-") && !strings.Contains(bold, " ") {
			c.learnLine(bold)
		}
	}
	if !strings.Contains(text, "`") {
		return
	}
	for _, span := range inlineCode().FindAllString(text, -1) {
		c.learnLine(strings.Trim(span, "`"))
	}
}

func (c *commands) learnLine(line string) {
	fields := codeFields(line)
	if len(fields) == 0 || len(c.byFirst[fields[0]]) >= maxPlaces {
		return
	}
	if c.byFirst[fields[0]] == nil && len(c.names) < 8*maxPlaces {
		c.names = append(c.names, bare(fields[0]))
	}
	c.byFirst[fields[0]] = append(c.byFirst[fields[0]], fields)
	if len(fields) > 1 {
		second := bare(fields[1])
		c.bySecond[second] = append(c.bySecond[second], fields)
	}
}

// codeFields splits a line of code, without its prompt, its comment and its line breaks.
func codeFields(line string) []string {
	line, _, _ = strings.Cut(line, " # ")
	fields := slices.DeleteFunc(strings.Fields(line), func(field string) bool { return field == `\` })
	if end := slices.IndexFunc(fields[:min(len(fields), 3)], func(field string) bool { return strings.HasSuffix(field, "$") }); end >= 0 {
		return fields[end+1:]
	}
	return fields
}

// holdsCode reports whether code stands in the evidence, or is the start of a
// command there. Its placeholders may be renamed, or filled in with what the user said.
func (c *corpus) holdsCode(code string) bool {
	fields := codeFields(code)
	code = strings.Join(fields, " ")
	if len(fields) == 0 || standsIn(c.text, code) || standsIn(c.text, unescape(code)) || len(fields) == 1 && code[0] == '<' && isPlaceholder(code) {
		return true
	}
	if len(fields) == 1 && strings.ContainsAny(code, "/=") {
		start := code[:strings.IndexAny(code[1:], "/=<")+2]
		for at, n := 0, 0; n < maxPlaces && strings.Contains(c.text[at:], start); at, n = at+1, n+1 {
			at += strings.Index(c.text[at:], start)
			if original, _, _ := strings.Cut(c.text[at:], " "); !joins(byteAt(c.text, at-1)) && c.fills(code, bare(original)) {
				return true
			}
		}
	}
	return slices.ContainsFunc(c.commands.byFirst[fields[0]], func(known []string) bool {
		return len(known) >= len(fields) && slices.EqualFunc(fields, known[:len(fields)], c.fills)
	})
}

// holdsLine is holdsCode for a line of a block. That is run as it stands, so it may not stop short.
func (c *corpus) holdsLine(line string) bool {
	fields := codeFields(line)
	if len(fields) == 0 {
		return true
	}
	short := false
	for _, known := range c.commands.byFirst[fields[0]] {
		if len(known) >= len(fields) && slices.EqualFunc(fields, known[:len(fields)], c.fills) {
			if short = true; len(known) == len(fields) || strings.ContainsAny(known[len(fields)][:1], "&|[#") {
				return true
			}
		}
	}
	return !short && c.holdsCode(line)
}

// takes reports whether the evidence gives an option this value, or leaves its value open.
func (c *corpus) takes(option, value string) bool {
	return strings.Contains(c.text, option+" "+strings.Trim(value, `"'`)) || strings.Contains(c.text, option+" <") && !strings.Contains(value, "=") || standsIn(c.question, value)
}

var (
	placeholder = lazy.Regexp(`<[^<>]+>`)
	digitRun    = lazy.Regexp(`\d+`)
)

// fills reports whether a field of an answer's command may stand for the source's.
func (c *corpus) fills(field, original string) bool {
	given := func(value string) bool { return isPlaceholder(value) || standsIn(c.question, value) }
	switch {
	case field == original || strings.TrimSuffix(field, "/") == strings.TrimSuffix(original, "/"):
		return true
	case strings.Contains(original, "<"):
		values, ok := between(field, placeholder().Split(original, -1))
		return ok && !slices.ContainsFunc(values, func(value string) bool { return !given(value) })
	case isPlaceholder(original):
		return field != "" && field[0] == '<' && isPlaceholder(field) || standsIn(c.question, field)
	case strings.Contains(field, "<"): // a placeholder for the source's example
		values, ok := between(original, placeholder().Split(field, -1))
		return ok && !slices.ContainsFunc(values, isOption)
	case path.Ext(original) != "" && path.Ext(field) == path.Ext(original) && strings.Count(original, ".") == 1: // the user's own file
		return standsIn(c.question, field)
	}
	// The user's own numbers.
	theirs, ours := digitRun().FindAllString(original, -1), digitRun().FindAllString(field, -1)
	return theirs != nil && digitRun().ReplaceAllString(field, "0") == digitRun().ReplaceAllString(original, "0") &&
		slices.EqualFunc(ours, theirs, func(a, b string) bool { return a == b || standsIn(c.question, a) && !slices.Contains(theirs, a) })
}

// between gives what stands in text between the fixed parts. A value that ends text is one path part.
func between(text string, fixed []string) (values []string, ok bool) {
	text, ok = strings.CutPrefix(text, fixed[0])
	for i, part := range fixed[1:] {
		var value string
		if i == len(fixed)-2 {
			value, text = strings.TrimSuffix(text, "/"), ""
			var ends bool
			value, ends = strings.CutSuffix(value, strings.TrimSuffix(part, "/"))
			ok = ok && ends
		} else {
			var found bool
			value, text, found = strings.Cut(text, part)
			ok = ok && found
		}
		values, ok = append(values, value), ok && value != ""
	}
	return values, ok && text == ""
}

func isPlaceholder(field string) bool {
	lower := strings.ToLower(field)
	return strings.HasPrefix(field, "<") && strings.Index(field, ">") == len(field)-1 || strings.HasPrefix(lower, "your") && len(field) > 5 && !strings.ContainsAny(field, "/.") ||
		len(field) > 2 && strings.Trim(field, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" || lower == "username"
}

func isOption(field string) bool {
	name := strings.TrimLeft(field, "-")
	return name != field && name != "" && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z'
}
