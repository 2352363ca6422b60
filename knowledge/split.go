package knowledge

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	passageBytes = 1000 // what a small embedding model still reads whole
	pageBytes    = 8000 // one page of read_guide, and one row of the full-text index
	pagePassages = 64
	headingBytes = 200
)

// A bond is how strongly a line holds on to the one before it.
type bond int

const (
	bondSection   bond = iota // a heading or a printed page starts
	bondParagraph             // after a blank line
	bondLead                  // code or a list after the sentence that introduces it
	bondStep                  // the next item of a list
	bondBlock                 // inside a paragraph, table, item or code
	bondHeading               // right under a heading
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

// A line is a place where a document could be cut.
type line struct {
	at   int
	bond bond
	passage
}

const headingSeparator = " > "

// split cuts Markdown at its headings, and longer sections at their weakest
// bonds. The title is empty unless the document opens with a heading.
func split(markdown string) (title string, passages []passage) {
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
		if weakest > 0 && (end-start > passageBytes || lines[weakest].bond == bondSection) {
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

// outline gives each line that is not blank its bond, heading and printed page.
func outline(markdown string) (title string, lines []line) {
	var (
		at, printed          int
		headings             [6]string
		path, fence, before  string
		opening              string // of the table or code block
		blank, inList, under bool
		hasText              bool
	)
	for raw := range strings.Lines(markdown) {
		l, text := line{at: at, bond: bondBlock}, strings.TrimSpace(raw)
		at += len(raw)
		if text == "" {
			blank = true
			continue
		}
		level, name := heading(raw)
		page, isPage := pageMark(text)
		wasList, opens := inList, fence == "" && (level > 0 || isPage)
		resume := ""
		if fence == "" && (blank || text[0] != '|' || !strings.HasPrefix(before, "|")) {
			opening = ""
		}
		if opening != "" {
			resume = opening + omission + "\n"
		} else if text[0] == '|' && strings.HasPrefix(before, "|") && strings.Trim(text, "|-: ") == "" && len(before+text) < passageBytes/2 {
			opening, l.bond = before+"\n"+text+"\n", bondHeading
		}
		switch {
		case fence != "":
			if strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "" {
				fence, opening, l.bond = "", "", bondHeading
			}
		case isPage:
			l.bond, printed = bondSection, page
		case level > 0:
			l.bond, inList = bondSection, false
			if !hasText {
				title, name = name, ""
			}
			clear(headings[level-1:])
			headings[level-1] = name
			path = strings.Join(slices.DeleteFunc(slices.Clone(headings[:]), func(h string) bool { return h == "" }), headingSeparator)
		default:
			if fence = fenceMark(text); fence != "" {
				opening = fence + "\n"
			}
			indented := raw[0] == ' ' || raw[0] == '\t'
			switch {
			case isItem(text) && inList:
				l.bond = bondStep
			case isItem(text):
				l.bond, inList = bondLead, true
			case inList && (indented || fence != "" || !blank):
			case fence != "" || blank && strings.HasSuffix(before, ":"):
				l.bond, inList = bondLead, false
			case blank:
				l.bond, inList = bondParagraph, false
			}
		}
		if under && (!isPage || printed == 1) {
			l.bond = bondHeading
		}
		if resume == "" && wasList && inList {
			resume = omission + "\n\n"
		}
		l.passage = passage{text, path, printed, resume}
		lines = append(lines, l)
		blank, under, before, hasText = false, opens, text, hasText || !isPage
	}
	if len(lines) > 0 {
		lines[0].at = 0
	}
	return title, lines
}

// heading reads a line such as "## Name {#anchor}". Any other has level 0.
func heading(line string) (level int, name string) {
	rest := strings.TrimLeft(line, "#")
	if level = len(line) - len(rest); level == 0 || level > 6 || rest == "" || rest[0] != ' ' && rest[0] != '\t' {
		return 0, ""
	}
	rest, _, _ = strings.Cut(rest, "{#")
	rest = strings.NewReplacer("**", "", "`", "", "\\", "").Replace(prose(rest))
	return level, shorten(strings.TrimSuffix(strings.TrimSpace(rest), " "+line[:level]), headingBytes)
}

func pageMark(line string) (int, bool) {
	rest, ok := strings.CutPrefix(line, "<!-- page ")
	if !ok {
		return 0, false
	}
	page, err := strconv.Atoi(strings.TrimSuffix(rest, " -->"))
	return page, err == nil
}

// fenceMark returns the backticks or tildes with which line opens a code block.
func fenceMark(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if strings.Contains(info, "`") {
		return ""
	}
	return line[:len(line)-len(info)]
}

func isItem(line string) bool {
	if rest := strings.TrimLeft(line, "0123456789"); rest != line {
		return len(line)-len(rest) <= 3 && (strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") "))
	}
	return strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ") || strings.HasPrefix(line, "+ ")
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

// prose leaves out what a reader of the rendered page does not see: the
// targets of links, comments and common tags.
func prose(markdown string) string {
	var out strings.Builder
	for line := range strings.Lines(markdown) {
		if line[0] == '[' && strings.Contains(line, "]: ") && len(strings.Fields(line[strings.Index(line, "]: "):])) == 2 {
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
