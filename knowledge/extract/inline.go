package extract

import (
	"html"
	"regexp"
	"strings"
	"sync"
)

// An inlineCleaner takes HTML, attribute lists, icons and escapes out of lines of
// Markdown. Code spans stay, and so do placeholders such as <username>.
type inlineCleaner struct {
	source  string          // the whole page
	closed  map[string]bool // whether the page holds a given closing mark
	until   string          // the mark that ends the comment or script being skipped
	href    string          // of the open link
	pre     bool            // within <pre>
	sawTag  bool            // the last line had HTML, so indented text after it is not code
	inTable bool            // the line is a table row, which must stay one line
}

type inlinePatterns struct{ tag, attribute, attributeList, icon, entity *regexp.Regexp }

var patterns = sync.OnceValue(func() inlinePatterns {
	const item = `([.#][\w-]+|[\w-]+=("[^"]*"|'[^']*'|[^\s}]+))`
	return inlinePatterns{
		tag:           regexp.MustCompile(`^<(/?)([a-zA-Z][a-zA-Z0-9]*)(\s[^<>]*)?/?>`),
		attribute:     regexp.MustCompile(`\b(href|alt|src)=["']?([^"'>]*)`),
		attributeList: regexp.MustCompile(`^\{:?\s*(` + item + `[\s,;]*)+\}`),
		icon:          regexp.MustCompile(`^:(material|fontawesome|octicons|simple)-([a-z0-9-]+):`),
		entity:        regexp.MustCompile(`^&#?\w+;`),
	}
})

const htmlTags = " a abbr b big blockquote br caption center code dd del details div dl dt em figcaption figure font " +
	"h1 h2 h3 h4 h5 h6 hr i iframe img ins kbd li mark ol p pre s script section small span strike strong style " +
	"sub summary sup svg table tbody td tfoot th thead tr tt u ul video "

func (c *inlineCleaner) hidden() bool { return c.until != "" || c.pre }

func (c *inlineCleaner) clean(line string) string {
	const marks = "`<{&\\:"
	c.sawTag, c.inTable = false, strings.HasPrefix(line, "|")
	if c.until == "" && !strings.ContainsAny(line, marks) {
		return line
	}
	var out strings.Builder
	for at := 0; at < len(line); {
		if c.until != "" {
			_, rest, found := strings.Cut(line[at:], c.until)
			if at = len(line) - len(rest); found {
				c.until = ""
			}
			continue
		}
		next := strings.IndexAny(line[at:], marks)
		if next < 0 {
			out.WriteString(line[at:])
			break
		}
		out.WriteString(line[at : at+next])
		at += next
		// A bounded look ahead keeps the cost linear on a line full of unclosed marks.
		text, used := c.replace(line[:at], line[at:min(len(line), at+2048)])
		out.WriteString(text)
		at += used
	}
	return strings.TrimSpace(out.String())
}

// replace gives the text that stands for the first bytes of rest, and their number.
func (c *inlineCleaner) replace(before, rest string) (string, int) {
	switch rest[0] {
	case '`':
		ticks := len(rest) - len(strings.TrimLeft(rest, "`"))
		if end := strings.Index(rest[ticks:], rest[:ticks]); end >= 0 {
			return rest[:end+2*ticks], end + 2*ticks
		}
		return rest[:ticks], ticks
	case '\\':
		// Other backslashes are more often part of a Windows path than an escape.
		before = before[max(0, len(before)-256):]
		word := before[strings.LastIndexByte(before, ' ')+1:]
		if len(rest) > 1 && strings.ContainsAny(rest[1:2], "_*<>") && !strings.Contains(word, `:\`) && !strings.HasSuffix(word, ":") &&
			!strings.HasPrefix(word, `\`+`\`) && (before != "" || rest[1] == '_' || rest[1] == '<') {
			return rest[1:2], 2
		}
	case '&':
		if entity := patterns().entity.FindString(rest); entity != "" {
			if text := html.UnescapeString(entity); !strings.HasSuffix(text, ";") {
				return text, len(entity)
			}
		}
	case ':':
		if m := patterns().icon.FindStringSubmatch(rest); m != nil {
			if c.inTable { // where a tick or a cross is the content
				return "(" + m[2] + ")", len(m[0])
			}
			return "", len(m[0])
		}
	case '{':
		attached := before != "" && strings.ContainsAny(before[len(before)-1:], ")]:*`")
		if attached || strings.HasPrefix(before, "#") || strings.HasPrefix(rest, "{:") || strings.HasPrefix(rest, "{ .") {
			if list := patterns().attributeList.FindString(rest); list != "" {
				return "", len(list)
			}
		}
	case '<':
		if strings.HasPrefix(rest, "<!--") && c.closes("-->") {
			c.until = "-->"
			return "", 2
		}
		if m := patterns().tag.FindStringSubmatch(rest); m != nil {
			if name := strings.ToLower(m[2]); c.isHTML(name, m[3]) {
				c.sawTag = true
				return c.tag(m[1]+name, m[3]), len(m[0])
			}
		}
	}
	return rest[:1], 1
}

// isHTML tells a tag from a placeholder such as <table>, which is never closed.
func (c *inlineCleaner) isHTML(name, attributes string) bool {
	return strings.Contains(htmlTags, " "+name+" ") &&
		(name == "br" || name == "hr" || strings.Contains(attributes, "=") || c.closes("</"+name+">"))
}

func (c *inlineCleaner) closes(mark string) bool {
	if c.closed == nil {
		c.closed, c.source = map[string]bool{}, strings.ToLower(c.source)
	}
	if _, known := c.closed[mark]; !known {
		c.closed[mark] = strings.Contains(c.source, mark)
	}
	return c.closed[mark]
}

// tag gives the Markdown for an HTML tag, whose name starts with "/" if it closes.
func (c *inlineCleaner) tag(name, attributes string) string {
	newline := "\n"
	if c.inTable {
		newline = " "
	}
	switch name {
	case "script", "style", "svg":
		if c.closes("</" + name + ">") {
			c.until = "</" + name + ">"
		}
	case "a":
		if c.href = attributeValue(attributes, "href"); c.href != "" {
			return "["
		}
	case "/a":
		if href := c.href; href != "" {
			c.href = ""
			return "](" + href + ")"
		}
	case "img":
		return attributeValue(attributes, "alt")
	case "iframe":
		return attributeValue(attributes, "src")
	case "pre", "/pre":
		c.pre = name == "pre"
		return newline + "```" + newline
	case "code", "/code":
		if !c.pre {
			return "`"
		}
	case "del", "/del", "s", "/s", "strike", "/strike":
		return "~~"
	case "sup":
		return "^"
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return newline + strings.Repeat("#", int(name[1]-'0')) + " "
	case "li":
		return newline + "- "
	case "/td", "/th":
		return " | "
	case "br", "hr", "/p", "/div", "/tr", "/summary", "/dt", "/dd", "/h1", "/h2", "/h3", "/h4", "/h5", "/h6":
		return newline
	}
	return ""
}

func attributeValue(attributes, name string) string {
	for _, m := range patterns().attribute.FindAllStringSubmatch(attributes, -1) {
		if m[1] == name {
			return html.UnescapeString(m[2])
		}
	}
	return ""
}
