package knowledge

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

const (
	passageBytes = 1150 // what a small embedding model still reads whole
	pageBytes    = 8000 // one page of read_guide, and one row of the full-text index
	pagePassages = 64
	headingBytes = 200
)

// A passage is a run of lines under one heading. A document's passages,
// joined, are the document.
type passage struct {
	text    string
	heading string // the headings above it, outermost first, without the title
	printed int    // its page or slide, if the document has them
	// resume is set if it starts inside a list, table or code block. It is what
	// must stand before it when it is shown alone.
	resume string
}

// split cuts Markdown at every bond as weak as always, and longer pieces at
// their weakest. The title is the first heading, if that is of the first level.
func split(markdown string, always bond) (title string, passages []passage) {
	title, lines := outline(markdown)
	var divide func(lines []line, end int)
	divide = func(lines []line, end int) {
		start, weakest := lines[0].at, 0
		offCentre := func(l line) int { return max(l.at-start, end-l.at) }
		for i := 1; i < len(lines); i++ {
			if weakest == 0 || cmp.Or(cmp.Compare(lines[i].bond, lines[weakest].bond), offCentre(lines[i])-offCentre(lines[weakest])) < 0 {
				weakest = i
			}
		}
		if weakest > 0 && (end-start > passageBytes || lines[weakest].bond <= always) {
			divide(lines[:weakest], lines[weakest].at)
			divide(lines[weakest:], end)
			return
		}
		p := lines[len(lines)-1].passage
		p.resume = lines[0].resume
		for _, p.text = range breakLine(markdown[start:end]) {
			passages = append(passages, p)
			if p.resume = lines[len(lines)-1].resume; p.resume == "" && isItem(lines[0].text) {
				p.resume = omission + "\n\n"
			}
		}
	}
	if len(lines) > 0 {
		divide(lines, len(markdown))
	}
	return title, passages
}

// breakLine divides an overlong line evenly, between sentences if it can.
func breakLine(text string) (pieces []string) {
	for len(text) > passageBytes {
		even := len(text) / (len(text)/passageBytes + 1)
		at := breakBefore(text, min(passageBytes, even+even/8))
		pieces, text = append(pieces, text[:at]), text[at:]
	}
	return append(pieces, text)
}

// breakBefore finds the best place to cut text in the latter half of its first limit bytes.
func breakBefore(text string, limit int) int {
	for _, mark := range []string{"\n", ". ", "。", "? ", "; ", " "} {
		if i := strings.LastIndex(text[:limit], mark); i >= limit/2 {
			return i + len(mark)
		}
	}
	for i := 0; i < utf8.UTFMax-1 && !utf8.RuneStart(text[limit]); i++ {
		limit--
	}
	return limit
}

// shorten puts text on one line of about limit bytes at most.
func shorten(text string, limit int) string {
	if text = strings.Join(strings.Fields(text), " "); len(text) > limit {
		return strings.TrimSpace(text[:breakBefore(text, limit)]) + "…"
	}
	return text
}

// paginate groups passages into pages, which end with a section where they can.
func paginate(passages []passage) (pages [][]passage) {
	for len(passages) > 0 {
		n, size, section := 0, 0, 0
		for ; n < min(len(passages), pagePassages) && size+len(passages[n].text) <= pageBytes; n++ {
			size += len(passages[n].text)
			if n+1 == len(passages) || size > pageBytes/2 && passages[n+1].heading != passages[n].heading {
				section = n + 1
			}
		}
		n = cmp.Or(section, n)
		pages, passages = append(pages, passages[:n]), passages[n:]
	}
	return pages
}

// excerpt joins passages, and marks an edge that cuts a list, table or code block.
func excerpt(passages []passage, from, to int) string {
	text := strings.TrimLeft(join(passages[from:to]), "\n")
	mark, rest, _ := strings.Cut(text, "\n")
	if _, ok := pageMark(mark); ok {
		text = strings.TrimLeft(rest, "\n")
	}
	text = passages[from].resume + strings.TrimRight(text, " \n")
	if to < len(passages) && passages[to].resume != "" {
		opening, _, _ := strings.Cut(passages[to].resume, "\n")
		text = strings.TrimRight(text+"\n\n"+omission+"\n"+fenceMark(opening), "\n")
	}
	return text
}

func join(passages []passage) string {
	var text strings.Builder
	for _, p := range passages {
		text.WriteString(p.text)
	}
	return text.String()
}
