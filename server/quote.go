package server

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	tables "github.com/yuin/goldmark/v2/extension/ast"

	"example.com/warrant"
)

// letters keeps what is the same in a guide and in a quote from it.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// leaves are a document's smallest blocks, and the letters of all of them in a row.
type leaves struct {
	nodes []ast.Node
	ends  []int
	text  string
}

func leavesOf(source []byte, document ast.Node) (l leaves) {
	var text strings.Builder
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch kind := n.Kind(); {
		case entering && kind != ast.KindHTMLBlock:
			text.WriteString(letters(textOf(source, n)))
		case kind == ast.KindParagraph, kind == ast.KindHeading, kind == ast.KindCodeBlock, kind == tables.KindTableCell:
			l.nodes, l.ends = append(l.nodes, n), append(l.ends, text.Len())
		}
		return ast.WalkContinue, nil
	})
	l.text = text.String()
	return l
}

func (l leaves) at(i int) (start int, text string) {
	if i > 0 {
		start = l.ends[i-1]
	}
	return start, l.text[start:l.ends[i]]
}

// locate finds the blocks of a quote: whole if it can, and else piece by piece,
// as an excerpt may leave parts out or the guide may have changed.
func locate(guide leaves, cited warrant.Source) (found []ast.Node) {
	from, heading := 0, letters(cited.Heading[strings.LastIndexAny(cited.Heading, ">")+1:])
	for i, n := range guide.nodes { // the same words may stand under several headings
		if start, text := guide.at(i); n.Kind() == ast.KindHeading && text == heading {
			from = start
			break
		}
	}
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
	source := []byte(cited.Quote)
	quote := leavesOf(source, markdownParser().Parse(source))
	if find(quote.text) || find(letters(cited.Quote)) {
		return found
	}
	const telling = 12 // fewer letters may stand anywhere
	for i := range quote.nodes {
		if _, piece := quote.at(i); len(piece) >= telling {
			find(piece)
		}
	}
	return found
}
