package research

import (
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"

	"example.com/warrant/internal/lazy"
)

var (
	markdown = sync.OnceValue(func() parser.Parser { return parser.New(parser.WithExtensions(extension.NewGFMParser())) })

	// citation also matches code and escapes, so that a[0] in code is passed over.
	citation    = lazy.Regexp("(?s)\\\\.|```.*?```|`[^`\n]+`|( ?)\\[\\^?(\\d+(?:\\s*[-–,;]\\s*\\d+)*)\\]")
	number      = lazy.Regexp(`(\d+)(?:\s*[-–]\s*(\d+))?`)
	address     = lazy.Regexp("(?i)\\b(?:[a-z]+://|www\\.|doi:\\s*)[^\\s<>\"`\\]]+")
	inlineLink  = lazy.Regexp(`!?\[([^\]]*)\]\((?:[^()]|\([^()]*\))*\)(?:\{[^}]*\})?`)
	special     = lazy.Regexp("`[^`|]+`|< |[\\\\`<|]|\\[[\\d^]|\\][(:]|&#?\\w+;")
	sentenceEnd = lazy.Regexp(`[^\s.]{2}[.!?]["”)*]*\s+["“(*]*\p{Lu}|[。！？].`)
)

// replaceCitations replaces each mark such as [1], [2, 3] or [4-6].
func replaceCitations(body string, with func(numbers []int) string) string {
	return citation().ReplaceAllStringFunc(body, func(match string) string {
		parts := citation().FindStringSubmatch(match)
		var numbers []int
		for _, span := range number().FindAllStringSubmatch(parts[2], -1) {
			first, _ := strconv.Atoi(span[1])
			last, _ := strconv.Atoi(span[2])
			for n := range 1 + min(max(last-first, 0), 100) {
				numbers = append(numbers, first+n)
			}
		}
		if numbers == nil {
			return match
		}
		if marks := with(numbers); marks != "" {
			return parts[1] + marks
		}
		return ""
	})
}

func citations(body string) (all []int) {
	replaceCitations(body, func(numbers []int) string {
		all = append(all, numbers...)
		return ""
	})
	return all
}

func walk(source []byte, visit func(ast.Node)) {
	_ = ast.Walk(markdown().Parse(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(node)
		}
		return ast.WalkContinue, nil
	})
}

// links gives every address in Markdown, linked or not. embeds reports an image
// or HTML, which a viewer would fetch or run without a click, or a link
// definition, which could turn a citation into a link.
func links(body string) (addresses []string, embeds bool) {
	source := []byte(body)
	walk(source, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Link:
			addresses = append(addresses, node.Destination.Value(source))
		case *ast.AutoLink:
			addresses = append(addresses, node.Label.Value(source))
		case *ast.Image, *ast.RawHTML, *ast.HTMLBlock, *ast.LinkReferenceDefinition:
			embeds = true
		}
	})
	addresses = append(addresses, address().FindAllString(body, -1)...)
	for i := range addresses {
		addresses[i] = bare(addresses[i])
	}
	return addresses, embeds
}

func withoutAddresses(text string) string { return address().ReplaceAllString(text, "") }

// bare takes a sentence's marks off the end of an address.
func bare(address string) string { return strings.TrimRight(address, ".,;:!?)'*_/”") }

// sentences gives the whole sentences in the prose of a Markdown text, with links reduced to their words.
func sentences(body string) (all []string) {
	source := []byte(body)
	walk(source, func(node ast.Node) {
		paragraph, ok := node.(*ast.Paragraph)
		if !ok {
			return
		}
		var lines []string
		for _, line := range paragraph.Source() {
			lines = append(lines, strings.Fields(string(source[line.Start:line.Stop]))...)
		}
		rest := inlineLink().ReplaceAllString(strings.Join(lines, " "), "$1")
		for rest != "" {
			end := len(rest)
			if at := sentenceEnd().FindStringIndex(rest); at != nil {
				end = at[0] + strings.LastIndexFunc(rest[at[0]:at[1]], func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("。！？", r) })
				if rest[end] != ' ' {
					end += len("。")
				}
			}
			// A lead-in or a label says nothing without what follows it.
			if sentence := strings.TrimSpace(rest[:end]); len(sentence) >= 30 && !strings.HasSuffix(sentence, ":") {
				all = append(all, sentence)
			}
			rest = rest[end:]
		}
	})
	return all
}

// literal makes outside text one line that can hold no link, image, HTML or citation. Code spans stay.
func literal(outside string) string {
	line := strings.Join(strings.FieldsFunc(outside, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	return special().ReplaceAllStringFunc(line, func(match string) string {
		if len(match) > 1 && match[0] == '`' || match == "< " {
			return match
		}
		return `\` + match
	})
}

// blocks splits Markdown at blank lines and around headings, except inside fenced code.
func blocks(body string) (all []string) {
	var block strings.Builder
	fenced := false
	for line := range strings.Lines(body + "\n\n") {
		words := strings.TrimSpace(line)
		if !fenced && block.Len() > 0 && (words == "" || headingLevel(line) > 0 || headingLevel(block.String()) > 0) {
			all = append(all, strings.TrimRight(block.String(), " \r\n"))
			block.Reset()
		}
		if strings.HasPrefix(words, "```") || strings.HasPrefix(words, "~~~") {
			fenced = !fenced
		}
		if words != "" || fenced {
			block.WriteString(line)
		}
	}
	return all // a fence that is never closed is left out
}

func headingLevel(line string) int {
	rest := strings.TrimLeft(line, "#")
	if !strings.HasPrefix(rest, " ") {
		return 0
	}
	return len(line) - len(rest)
}
