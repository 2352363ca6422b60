package knowledge

import (
	"slices"
	"strconv"
	"strings"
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

// A line is a place where a document could be cut.
type line struct {
	at   int
	bond bond
	passage
}

const headingSeparator = " > "

// An outliner follows the structure of Markdown from line to line.
type outliner struct {
	title    string
	headings [6]string
	path     string
	printed  int
	fence    string // of the open code block
	opening  string // the lines that opened the code block or table
	before   string // the last line that was not blank
	blank    bool   // a blank line came after it
	under    bool   // it was a heading or a page mark
	inList   bool
	headed   bool // there has been a heading
}

// outline describes each line that is not blank.
func outline(markdown string) (title string, lines []line) {
	o, at := outliner{blank: true}, 0
	for raw := range strings.Lines(markdown) {
		if strings.TrimSpace(raw) == "" {
			o.blank = true
		} else {
			l := o.next(raw, markdown[at+len(raw):])
			if len(lines) > 0 {
				l.at = at
			}
			lines = append(lines, l)
		}
		at += len(raw)
	}
	return o.title, lines
}

func (o *outliner) next(raw, rest string) line {
	text := strings.TrimSpace(raw)
	if o.fence == "" && (o.blank || text[0] != '|') {
		o.opening = ""
	}
	l, wasList, opens := line{bond: bondBlock}, o.inList, false
	if l.text = text; o.opening != "" {
		l.resume = o.opening + omission + "\n"
	}
	level, name := heading(raw)
	if underline, _, _ := strings.Cut(rest, "\n"); level == 0 && o.blank && len(text) < headingBytes && !isItem(text) && fenceMark(text) == "" && underlineLevel(underline) > 0 {
		level, name = heading(strings.Repeat("#", underlineLevel(underline)) + " " + text)
	}
	page, isPage := pageMark(text)
	switch {
	case o.fence != "":
		if closesFence(text, o.fence) {
			l.bond, o.fence, o.opening = bondHeading, "", ""
		}
	case isPage:
		l.bond, o.printed, opens = bondSection, page, true
	case level > 0:
		l.bond, o.inList, opens = bondSection, false, true
		o.enter(level, name)
	case o.under && underlineLevel(text) > 0:
		opens = true
	default:
		l.bond = o.body(text, raw[0] == ' ' || raw[0] == '\t')
	}
	if o.under && (!isPage || page == 1) {
		l.bond = bondHeading
	}
	if l.resume == "" && wasList && o.inList {
		l.resume = omission + "\n\n"
	}
	l.heading, l.printed = o.path, o.printed
	o.blank, o.under, o.before = false, opens, text
	return l
}

func (o *outliner) enter(level int, name string) {
	if !o.headed && level == 1 {
		o.title, name = name, ""
	}
	clear(o.headings[level-1:])
	o.headings[level-1], o.headed = name, true
	o.path = strings.Join(slices.DeleteFunc(slices.Clone(o.headings[:]), func(h string) bool { return h == "" }), headingSeparator)
}

// body takes a line that is neither a heading nor inside code.
func (o *outliner) body(text string, indented bool) bond {
	item, content := isItem(text), text
	if item {
		_, content, _ = strings.Cut(text, " ")
	}
	if o.fence = fenceMark(content); o.fence != "" {
		o.opening = o.fence + "\n"
	}
	switch {
	case text[0] == '|' && strings.Trim(text, "|-: ") == "" && o.opening == "" && !o.blank && len(o.before+text) < passageBytes:
		o.opening = o.before + "\n" + text + "\n"
		return bondHeading
	case item && o.inList:
		return bondStep
	case item:
		o.inList = true
		return bondLead
	case o.inList && (indented || o.fence != "" || !o.blank):
		return bondBlock
	case o.fence != "" || o.blank && leadsIn(o.before):
		o.inList = false
		return bondLead
	case o.blank:
		o.inList = false
		return bondParagraph
	}
	return bondBlock
}

// leadsIn reports whether a line only introduces what follows, as "Run:" and "**Note**" do.
func leadsIn(line string) bool {
	return strings.HasSuffix(line, ":") || strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**") && !strings.HasSuffix(line, ".**") && len(line) < 100
}

// underlineLevel is that of the heading above a line of "===" or "---".
func underlineLevel(line string) int {
	if line = strings.TrimSpace(line); len(line) < 3 || strings.Trim(line, line[:1]) != "" {
		return 0
	}
	return strings.IndexByte("=-", line[0]) + 1
}

// heading reads a line such as "## Name {#anchor}". Any other has level 0.
func heading(line string) (level int, name string) {
	rest := strings.TrimLeft(line, "#")
	if level = len(line) - len(rest); level == 0 || level > 6 || rest == "" || rest[0] != ' ' && rest[0] != '\t' {
		return 0, ""
	}
	rest, _, _ = strings.Cut(rest, "{#")
	rest = prose(rest)
	for _, mark := range []string{"**", "`", `\`} {
		rest = strings.ReplaceAll(rest, mark, "")
	}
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
	if strings.Contains(info, "`") || len(line)-len(info) > 32 {
		return ""
	}
	return line[:len(line)-len(info)]
}

func closesFence(line, mark string) bool {
	return strings.HasPrefix(line, mark) && strings.Trim(line, mark[:1]) == ""
}

func isItem(line string) bool {
	if rest := strings.TrimLeft(line, "0123456789"); rest != line {
		return len(line)-len(rest) <= 3 && (strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") "))
	}
	return strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ") || strings.HasPrefix(line, "+ ")
}
