package extract

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
)

// readMarkdown works line by line rather than through a parser and a renderer, so that
// all it does not know stays byte for byte as written.
func readMarkdown(_ context.Context, data []byte) (document, error) {
	text, err := decode(data)
	if err != nil {
		return document{}, err
	}
	title, body := frontMatter(text)
	page := markdownPage{inline: inlineCleaner{source: body}, marksLeft: strings.Count(body+"\n", "--8<--\n")}
	page.out.Grow(len(body))
	for line := range strings.SplitSeq(body, "\n") {
		page.add(line)
	}
	return document{title: title, body: page.out.String()}, nil
}

var metadataKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(#.*\s+)*([\w.-]+ *(:(\s|$)|=)|$)`)
})

// frontMatter cuts off a YAML or TOML header. Text between two rules is not one.
func frontMatter(text string) (title, body string) {
	mark, rest, _ := strings.Cut(strings.TrimLeft(text, " \n"), "\n")
	if mark = strings.TrimSpace(mark); mark != "---" && mark != "+++" {
		return "", text
	}
	end := 0
	for line := range strings.Lines(rest) {
		if closing := strings.TrimRight(line, " \t\n"); closing == mark || closing == "..." {
			if !metadataKey().MatchString(rest[:min(end, 1024)]) {
				break
			}
			return title, rest[end+len(line):]
		}
		end += len(line)
		if at := strings.IndexAny(line, ":="); at > 0 && strings.EqualFold(strings.TrimRight(line[:at], " "), "title") {
			title = scalar(strings.TrimSpace(line[at+1:]))
		} else if strings.HasPrefix(line, " ") && (strings.HasPrefix(title, ">") || strings.HasPrefix(title, "|")) {
			title = line
		}
	}
	return "", text
}

// scalar reads one value alone, so that a mistake elsewhere in the header costs nothing.
func scalar(value string) string {
	var unquoted string
	if strings.IndexAny(value, `"'`) == 0 && len(value) < 1024 && yaml.Unmarshal([]byte(value), &unquoted) == nil {
		return unquoted
	}
	return value
}

// A markdownPage flattens MkDocs blocks and cleans all that is not code.
type markdownPage struct {
	out       strings.Builder
	inline    inlineCleaner
	blocks    []int // the indent of each open admonition's or tab's header
	fence     fence
	inList    bool // where indented text is not code
	inText    bool // the last line written was not blank
	snippets  bool // within a list of included files
	marksLeft int  // that could open or close such a list
}

func (p *markdownPage) add(line string) {
	text := strings.TrimLeft(line, " \t")
	indent := width(line[:len(line)-len(text)])
	if p.fence == "" && text != "" {
		for len(p.blocks) > 0 && indent <= p.blocks[len(p.blocks)-1] {
			p.blocks = p.blocks[:len(p.blocks)-1]
		}
	}
	line = dedent(line, 4*len(p.blocks))
	margin := line[:len(line)-len(text)]
	switch {
	case !p.inline.hidden() && p.fence.holds(text):
		p.out.WriteString(line + "\n")
		p.inText = true
	case text == "":
		p.write("")
	case strings.HasPrefix(text, "--8<--"):
		p.snippets = !p.snippets && strings.TrimSpace(text) == "--8<--" && p.marksLeft > 1
		if text == "--8<--" {
			p.marksLeft--
		}
	case p.snippets, text == "[TOC]":
	case width(margin) >= 4 && !p.inList && !p.inText && !p.inline.hidden() && !p.inline.sawTag && label(text) == "":
		p.out.WriteString(line + "\n") // indented code
	default:
		if margin == "" || !p.inList {
			p.inList = startsItem(text) || p.inList && p.inText
		}
		if label := label(text); label != "" {
			p.blocks = append(p.blocks, indent)
			p.write("")
			p.write(margin + "**" + p.inline.clean(label) + "**")
			p.write("")
		} else if text = p.inline.clean(text); text != "" {
			p.write(margin + text)
		}
	}
}

func (p *markdownPage) write(line string) {
	if line != "" || p.inText {
		p.out.WriteString(line)
		p.out.WriteByte('\n')
	}
	p.inText = line != ""
}

var blockHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:!!!|\?\?\?\+?) *(?:([A-Za-z][\w-]*)(?: inline(?: end)?)?)? *(.*?)|===[!+]* +(".*"))\s*$`)
})

// label gives the caption of an admonition or a tab, or "" if text starts neither.
func label(text string) string {
	if !strings.HasPrefix(text, "!!!") && !strings.HasPrefix(text, "???") && !strings.HasPrefix(text, "=== ") {
		return ""
	}
	m := blockHeader().FindStringSubmatch(text)
	if m == nil {
		return ""
	}
	kind, caption := m[1], m[2]+m[3]
	if len(caption) > 1 && caption[0] == '"' && caption[len(caption)-1] == '"' {
		caption = caption[1 : len(caption)-1]
	} else if caption != "" {
		return strings.TrimSpace(kind + " " + caption)
	}
	if kind == "" || kind == "default" || strings.EqualFold(kind, caption) {
		return cmp.Or(caption, "Note")
	}
	return strings.TrimSuffix(strings.ToUpper(kind[:1])+kind[1:]+": "+caption, ": ")
}

// A fence is the mark that opened the current code block, or "" outside one.
type fence string

// holds takes the next line, without its indent, and reports whether it is fenced code.
func (f *fence) holds(text string) bool {
	text = strings.TrimLeft(text, "> ")
	if *f != "" {
		if strings.HasPrefix(text, string(*f)) && strings.Trim(text, string(*f)[:1]+" \t") == "" {
			*f = ""
		}
		return true
	}
	if startsItem(text) {
		text = strings.TrimLeft(text, "0123456789.)-+* ")
	}
	if strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~") {
		if info := strings.TrimLeft(text, text[:1]); !strings.Contains(info, "`") {
			*f = fence(text[:len(text)-len(info)])
		}
	}
	return *f != ""
}

// hasTitle reports whether Markdown has a first-level heading.
func hasTitle(text string) bool {
	var code fence
	for line := range strings.SplitSeq(text, "\n") {
		if !code.holds(line) && (strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "===") && strings.Trim(line, "= ") == "") {
			return true
		}
	}
	return false
}

func startsItem(text string) bool {
	marks := "-+*"
	rest := strings.TrimLeft(text, "0123456789")
	if rest != text {
		marks = ".)"
	}
	return len(rest) > 1 && strings.Contains(marks, rest[:1]) && (rest[1] == ' ' || rest[1] == '\t')
}

func width(indent string) int { return len(indent) + 3*strings.Count(indent, "\t") }

func dedent(line string, columns int) string {
	for columns > 0 && line != "" && (line[0] == ' ' || line[0] == '\t') {
		columns -= width(line[:1])
		line = line[1:]
	}
	return line
}
