package knowledge

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// prose leaves out what a reader of the rendered page does not see: the
// targets of links, comments and common tags.
func prose(markdown string) string {
	var out strings.Builder
	for line := range strings.Lines(markdown) {
		if _, target, _ := strings.Cut(line, "]: "); line[0] == '[' && len(strings.Fields(target)) == 1 {
			continue
		}
		for {
			i := strings.IndexAny(line, "[]<")
			if i < 0 {
				break
			}
			out.WriteString(strings.TrimSuffix(line[:i], "!"))
			line = line[i:]
			skip := 1
			for _, h := range [][2]string{{"](", ")"}, {"][", "]"}, {"<!--", "-->"}, {"<a ", ">"}, {"</", ">"}, {"<img ", ">"}, {"<div", ">"}, {"<span", ">"}, {"<iframe", ">"}} {
				if strings.HasPrefix(line, h[0]) {
					if end := strings.Index(line[len(h[0]):min(len(line), passageBytes)], h[1]); end >= 0 {
						skip = len(h[0]) + end + len(h[1])
					}
				}
			}
			if skip == 1 && line[0] == '<' {
				out.WriteByte('<')
			}
			line = line[skip:]
		}
		out.WriteString(line)
	}
	return out.String()
}

// tidy leaves out what is of no use away from the page: pictures, rules,
// padding, wrapping, and the targets of links within the site. Code stays as it is.
func tidy(markdown string) string {
	var out []string
	fence := ""
	for line := range strings.Lines(markdown) {
		line = strings.TrimSuffix(line, "\n")
		text, afterBlank := strings.TrimSpace(line), len(out) == 0 || out[len(out)-1] == ""
		if isItem(text) && fence == "" {
			_, text, _ = strings.Cut(text, " ")
		}
		switch {
		case fence != "":
			if closesFence(text, fence) {
				fence = ""
			}
		case fenceMark(text) != "":
			fence = fenceMark(text)
		case afterBlank && text == "---":
			continue
		default:
			parts := strings.Split(line, "`")
			for i := 0; i < len(parts); i += 2 { // the odd ones are code
				if parts[i] = withoutLinks(parts[i]); strings.HasPrefix(text, "|") {
					parts[i] = squeeze(squeeze(parts[i], "  "), "----")
				}
			}
			if line = strings.TrimRight(strings.Join(parts, "`"), " \t"); line == "" && (afterBlank || text != "") {
				continue
			}
			if !afterBlank && wraps(out[len(out)-1], line) {
				out[len(out)-1] += " " + strings.TrimSpace(line)
				continue
			}
		}
		out = append(out, line)
	}
	return strings.TrimRight(strings.Join(out, "\n"), "\n")
}

// wraps reports whether next carries on a sentence from line. In doubt it does
// not, for plain text may have a command on each line.
func wraps(line, next string) bool {
	if len(line) < 50 || len(line) > passageBytes || next == "" {
		return false
	}
	line, next = strings.TrimSpace(line), strings.TrimSpace(next)
	plain := 0
	for w := range strings.FieldsSeq(line) {
		plain += btoi(len(w) > 1 && stopWords()[w])
	}
	first, _ := utf8.DecodeRuneInString(next)
	return plain >= 2 && !strings.ContainsAny(line[:1], "#|$>") && !strings.ContainsAny(line[len(line)-1:], ".:;?!\\\"'") &&
		!strings.Contains(line+next, " -") && !isItem(next) && (unicode.IsLetter(first) || unicode.IsDigit(first) || strings.ContainsRune("*_(`", first))
}

// squeeze shortens every run of one character to less than run.
func squeeze(text, run string) string {
	for strings.Contains(text, run) {
		text = strings.ReplaceAll(text, run, run[1:])
	}
	return text
}

func withoutLinks(text string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "](")
		target, after, closed := strings.Cut(rest, ")")
		if !closed {
			return out.String() + text
		}
		open := strings.LastIndexByte(before, '[')
		switch text = after; {
		case open > 0 && before[open-1] == '!':
			out.WriteString(before[:open-1])
		case open < 0 || open > 0 && !strings.ContainsRune(" \t(*_|", rune(before[open-1])) ||
			strings.ContainsAny(target, ":(") && target != before[open+1:]:
			out.WriteString(before + "](" + target + ")")
		default:
			out.WriteString(before[:open] + before[open+1:])
		}
	}
}
