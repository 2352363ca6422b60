package server

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	tables "github.com/yuin/goldmark/v2/extension/ast"

	"example.com/warrant"
)

var imageOrAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:!\[[^\]\n]*)?\]\([^)\n]*\)`) })

// letters keeps what is the same in a guide and in a quote from it, which may be wrapped anew and lose its links and images.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, imageOrAddress().ReplaceAllString(text, ""))
}

// leaves are a document's smallest blocks, and the letters of their source in a row.
type leaves struct {
	nodes []ast.Node
	ends  []int
	text  string
}

func leavesOf(source []byte, document ast.Node) (l leaves) {
	var text strings.Builder
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || !slices.Contains([]ast.NodeKind{ast.KindParagraph, ast.KindHeading, ast.KindCodeBlock, tables.KindTableCell}, n.Kind()) {
			return ast.WalkContinue, nil
		}
		lines := n.(ast.BlockNode).Source()
		if code, ok := n.(*ast.CodeBlock); ok {
			lines = code.Value.Segments()
		}
		for _, line := range lines {
			text.WriteString(letters(string(line.Bytes(source))))
		}
		l.nodes, l.ends = append(l.nodes, n), append(l.ends, text.Len())
		return ast.WalkSkipChildren, nil
	})
	l.text = text.String()
	return l
}

// section gives where the heading with these letters begins, or 0.
func (l leaves) section(heading string) (start int) {
	for i, n := range l.nodes {
		if n.Kind() == ast.KindHeading && l.text[start:l.ends[i]] == heading {
			return start
		}
		start = l.ends[i]
	}
	return 0
}

// pieces gives the letters of a quote's lines, without list numbers and fences, which belong to no block's text.
func pieces(quote string) (lines []string) {
	for line := range strings.Lines(quote) {
		line = strings.TrimLeft(line, " \t>")
		if rest := strings.TrimLeft(line, "0123456789"); strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ") {
			line = rest
		}
		if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
			lines = append(lines, letters(line))
		}
	}
	return lines
}

// locate finds the blocks of a quote: whole if it can, and else line by line,
// as an excerpt may leave parts out or the guide may have changed.
func locate(guide leaves, cited warrant.Source) (found []ast.Node) {
	// The same words may stand under several headings.
	from := guide.section(letters(cited.Heading[strings.LastIndex(cited.Heading, ">")+1:]))
	find := func(piece string) bool {
		at := strings.Index(guide.text[from:], piece)
		if at >= 0 {
			at += from
		} else if found == nil {
			at = strings.Index(guide.text, piece)
		}
		if at < 0 || piece == "" {
			return false
		}
		from = at + len(piece)
		first, _ := slices.BinarySearch(guide.ends, at+1)
		last, _ := slices.BinarySearch(guide.ends, from)
		found = append(found, guide.nodes[first:last+1]...)
		return true
	}
	lines := pieces(cited.Quote)
	if find(strings.Join(lines, "")) {
		return found
	}
	const telling = 12 // fewer letters may stand anywhere
	for _, line := range lines {
		if len(line) >= telling {
			find(line)
		}
	}
	return found
}
