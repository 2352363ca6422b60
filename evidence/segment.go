package evidence

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type form int

const (
	prose form = iota
	code       // a line of a fenced block
	heading
	row // of a table
)

// A span is a sentence, heading, table row or line of code, without its list marker.
type span struct {
	start, end int
	form       form
}

// segment splits Markdown or plain text into spans.
func segment(text string) []span {
	var blocks []span
	var fence string
	open, at := false, 0 // open: the last block is prose that a wrapped line may continue
	for line := range strings.Lines(text) {
		start := at
		at += len(line)
		body := strings.TrimLeft(line, " \t>\ufeff")
		start += len(line) - len(body)
		body = strings.TrimRightFunc(body, unicode.IsSpace)
		next := span{start: start, end: start + len(body)}
		marker := listMarker(body)
		switch rest := body[marker:]; {
		case fence != "" && strings.HasPrefix(body, fence):
			fence = ""
			continue
		case fence == "" && (strings.HasPrefix(rest, "~~~") || strings.HasPrefix(rest, "```") && !strings.Contains(strings.TrimLeft(rest, "`"), "`")):
			fence, open = rest[:3], false
			continue
		case fence != "" && body != "" && continued(text, blocks):
			blocks[len(blocks)-1].end = next.end
			continue
		case !strings.ContainsFunc(body, isWordRune):
			open = false
			continue
		case fence != "":
			next.form = code
		case body[0] == '#' && strings.HasPrefix(strings.TrimLeft(body, "#"), " "):
			next.form, next.start = heading, next.end-len(strings.TrimLeft(body, "# "))
		case body[0] == '|':
			next.form = row
		case marker > 0:
			next.start += marker
		case open && wraps(text[blocks[len(blocks)-1].start:blocks[len(blocks)-1].end], body):
			blocks[len(blocks)-1].end = next.end
			continue
		}
		blocks, open = append(blocks, next), next.form == prose
	}
	var spans []span
	for _, block := range blocks {
		for block.form == prose {
			length := sentenceLength(text[block.start:block.end])
			rest := strings.TrimLeft(text[block.start+length:block.end], " \t\r\n>")
			if rest == "" {
				break
			}
			spans = append(spans, span{block.start, block.start + length, prose})
			block.start = block.end - len(rest)
			block.start += listMarker(rest)
		}
		spans = append(spans, block)
	}
	return spans
}

// continued reports whether the last block is code that ends in a backslash.
func continued(text string, blocks []span) bool {
	return len(blocks) > 0 && blocks[len(blocks)-1].form == code && strings.HasSuffix(text[:blocks[len(blocks)-1].end], ` \`)
}

// listMarker gives the length of a bullet or a step's number, with the space after it.
func listMarker(line string) int {
	marker, rest, _ := strings.Cut(line, " ")
	digits := strings.Trim(marker, "*(.)")
	numbered := digits != "" && len(digits) <= 2 && strings.Trim(digits, "0123456789") == "" && strings.ContainsAny(marker, ".)")
	if rest != "" && (numbered || marker == "-" || marker == "*" || marker == "+" || marker == "•") {
		return len(line) - len(strings.TrimLeft(rest, " "))
	}
	return 0
}

// wraps reports whether line goes on with the paragraph before it.
func wraps(before, line string) bool {
	first, _ := utf8.DecodeRuneInString(line)
	return !strings.HasSuffix(before, ":") && (unicode.IsLower(first) || len(before) > 60)
}

func sentenceLength(text string) int {
	inCode := false
	for i, r := range text {
		switch {
		case r == '`':
			inCode = !inCode && strings.Contains(text[i+1:], "`")
		case inCode:
		case r == '。' || r == '！' || r == '？' || r == '।':
			return i + utf8.RuneLen(r)
		case r == '.' || r == '!' || r == '?':
			after := strings.TrimLeft(text[i+1:], `"')*_”’`)
			next := strings.TrimLeft(after, " \t\r\n")
			first, _ := utf8.DecodeRuneInString(next)
			if len(next) < len(after) && (r != '.' || !unicode.IsLower(first) && !abbreviated(text[:i])) {
				return len(text) - len(after)
			}
		}
	}
	return len(text)
}

// abbreviated reports whether a full stop after text would end an abbreviation or an ordinal.
func abbreviated(text string) bool {
	last := text[strings.LastIndexAny(text, " \n(.")+1:]
	dotted := len(last) == 1 && len(text) > 1 && text[len(text)-2] == '.' && unicode.IsLetter(rune(last[0]))
	return dotted || abbreviations()[strings.ToLower(last)]
}
