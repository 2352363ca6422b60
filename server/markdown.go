package server

import (
	"html/template"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	tables "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"

	"example.com/warrant"
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithAutoHeadingID(), parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewLinkifyParser()))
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
		html.WithExtensions(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.NewStrikethroughHTMLRenderer()),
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

// plainText is the words of Markdown, without its headings.
func plainText(markdown string) string {
	var out strings.Builder
	source := []byte(markdown)
	_ = ast.Walk(markdownParser().Parse(source), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if n.Kind() == ast.KindHeading {
			return ast.WalkSkipChildren, nil
		}
		_, block := n.(ast.BlockNode)
		if text, ok := n.(*ast.Text); entering {
			out.WriteString(textOf(source, n))
		} else if block || ok && text.SoftLineBreak() {
			out.WriteString(" ")
		}
		return ast.WalkContinue, nil
	})
	return out.String()
}

// defuse is for Markdown that another program will show: an image becomes a
// link, and HTML becomes text. What was inside HTML may then be an image, so it repeats.
func defuse(markdown string) string {
	for range 4 {
		source, marks := []byte(markdown), []int{}
		_ = ast.Walk(markdownParser().Parse(source), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			if kind := n.Kind(); entering && (kind == ast.KindImage || kind == ast.KindRawHTML || kind == ast.KindHTMLBlock) {
				marks = append(marks, max(n.Pos(), 0))
			}
			return ast.WalkContinue, nil
		})
		if len(marks) == 0 {
			return markdown
		}
		slices.Sort(marks)
		var out strings.Builder
		from := 0
		for _, mark := range marks {
			if at := max(mark, from) + strings.IndexAny(markdown[max(mark, from):], "!<"); at >= max(mark, from) {
				out.WriteString(markdown[from:at] + inert(markdown[at:at+1]))
				from = at + 1
			}
		}
		markdown = out.String() + markdown[from:]
	}
	return inert(markdown)
}

func inert(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "<", "&lt;"), "!", "&#33;")
}
