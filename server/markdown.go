package server

import (
	"html/template"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	tables "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"

	"example.com/warrant"
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithAutoHeadingID(), parser.WithExtensions(extension.TableParser, extension.StrikethroughParser, extension.LinkifyParser))
})

// A rendering turns Markdown into HTML that runs nothing and loads nothing. HTML
// in the source is shown as text, and an image as its description.
type rendering struct {
	// guide allows links to other guides, which mean nothing in an answer.
	guide bool
	cited []ast.Node
}

func renderAnswer(markdown string) template.HTML {
	source := []byte(markdown)
	return rendering{}.render(source, markdownParser().Parse(source))
}

// renderGuide marks the passage that a source quotes, and reports whether it is there.
func renderGuide(markdown string, cited warrant.Source) (template.HTML, bool) {
	source := []byte(markdown)
	document := markdownParser().Parse(source)
	m := rendering{guide: true}
	if cited.Quote != "" {
		m.cited = locate(leavesOf(source, document), cited)
	}
	return m.render(source, document), len(m.cited) > 0
}

func (m rendering) render(source []byte, document ast.Node) template.HTML {
	options := []html.Option{
		html.WithExtensions(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.StrikethroughHTMLRenderer),
		html.WithNodeRenderers(map[ast.NodeKind]html.NodeRenderer{
			ast.KindRawHTML: html.NodeRendererFunc(renderAsText), ast.KindHTMLBlock: html.NodeRendererFunc(renderAsText),
			ast.KindImage: html.NodeRendererFunc(renderImage),
		}),
		html.WithNodeRendererDecorators(map[ast.NodeKind]html.NodeRendererDecorator{
			ast.KindLink: m.vetLink, ast.KindAutoLink: m.vetLink,
			ast.KindParagraph: m.mark, ast.KindHeading: m.mark, ast.KindCodeBlock: m.mark, tables.KindTableCell: m.mark,
		}),
	}
	if !m.guide {
		options = append(options, html.WithHardWraps())
	}
	var out strings.Builder
	if err := html.New(options...).Render(&out, source, document); err != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(string(source)) + "</pre>")
	}
	return template.HTML(out.String())
}

// renderAsText keeps a placeholder such as <username> in sight.
func renderAsText(w io.Writer, source []byte, n ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	text := strings.TrimSpace(textOf(source, n))
	shown := template.HTMLEscapeString(text)
	switch {
	case !entering || strings.HasPrefix(text, "<!--") && strings.Index(text, "-->") == len(text)-3:
		shown = ""
	case slices.Contains([]string{"<br>", "<br/>", "<br />"}, text): // how a table's cell breaks a line
		shown = "<br>"
	case n.Kind() == ast.KindHTMLBlock:
		shown = `<p class="verbatim">` + shown + "</p>\n"
	}
	_, err := io.WriteString(w, shown)
	return ast.WalkSkipChildren, err
}

func renderImage(w io.Writer, _ []byte, _ ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	_, err := io.WriteString(w, map[bool]string{true: `<span class="image">`, false: "</span>"}[entering])
	return ast.WalkContinue, err
}

// vetLink leaves only the text of a link that does not lead to a web page or to mail.
func (m rendering) vetLink(next html.NodeRenderer) html.NodeRenderer {
	return html.NodeRendererFunc(func(w io.Writer, source []byte, n ast.Node, entering bool, rc renderer.Context) (ast.WalkStatus, error) {
		var destination, label string
		switch n := n.(type) {
		case *ast.Link:
			destination = n.Destination.Value(source)
		case *ast.AutoLink:
			destination, label = n.Destination.Value(source), n.Label.Value(source)
		}
		if u, err := url.Parse(destination); err == nil && (slices.Contains([]string{"http", "https", "mailto"}, u.Scheme) || m.guide && u.Scheme == "") {
			return next.Render(w, source, n, entering, rc)
		}
		if entering {
			template.HTMLEscape(w, []byte(label))
		}
		return ast.WalkContinue, nil
	})
}

func (m rendering) mark(next html.NodeRenderer) html.NodeRenderer {
	return html.NodeRendererFunc(func(w io.Writer, source []byte, n ast.Node, entering bool, rc renderer.Context) (ast.WalkStatus, error) {
		place := slices.Index(m.cited, n)
		if place < 0 {
			return next.Render(w, source, n, entering, rc)
		}
		tag := "</mark>"
		if entering && place == 0 {
			tag = `<mark id="Cited">` // a heading's id has no capital
		} else if entering {
			tag = "<mark>"
		}
		outside := n.Kind() == ast.KindCodeBlock // which writes its text as it opens
		if entering == outside {
			_, _ = io.WriteString(w, tag)
			return next.Render(w, source, n, entering, rc)
		}
		defer io.WriteString(w, tag) //nolint:errcheck // it writes to memory
		return next.Render(w, source, n, entering, rc)
	})
}

// textOf gives the text that a node holds itself, apart from its children's.
func textOf(source []byte, n ast.Node) string {
	switch n := n.(type) {
	case *ast.Text:
		return n.Value.Value(source)
	case *ast.CodeSpan:
		return n.Value.Value(source)
	case *ast.AutoLink:
		return n.Label.Value(source)
	case *ast.RawHTML:
		return n.Value.Value(source)
	case *ast.CodeBlock:
		return n.Value.Str(source)
	case *ast.HTMLBlock:
		return n.Value.Str(source)
	}
	return ""
}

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
