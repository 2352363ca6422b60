package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// Article gives the title and the main text of a web page, without its menus, footers
// and hidden parts. Links are made absolute against pageURL, unless that is nil.
func Article(page []byte, pageURL *url.URL) (title, markdown string, err error) {
	doc, err := guarded(context.Background(), func(context.Context, []byte) (document, error) {
		return webPage(page, pageURL)
	}, page)
	if err != nil {
		return "", "", err
	}
	return oneLine(tidy(doc.title)), document{body: doc.body}.markdown(), nil
}

func readHTML(_ context.Context, data []byte) (document, error) { return webPage(data, nil) }

func webPage(data []byte, base *url.URL) (document, error) {
	if encoding, name, _ := charset.DetermineEncoding(data, ""); !utf8.Valid(data) && name != "utf-8" {
		data, _ = encoding.NewDecoder().Bytes(data) // decoders replace bad bytes rather than fail
	}
	text, err := decode(data)
	if err != nil {
		return document{}, err
	}
	limitNodes(text)
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return document{}, fmt.Errorf("HTML nested too deep: %w", err)
	}
	var doc document
	for _, n := range elements(root, "base") {
		if base != nil {
			if declared, err := base.Parse(attr(n, "href")); err == nil {
				base = declared
			}
		}
	}
	title := elements(root, "title")
	prune(root, false)
	if title = append(title, elements(root, "h1")...); len(title) > 0 {
		doc.title = textOf(title[0])
	}
	writer := htmlWriter{base: base, budget: new(budget)}
	doc.body = writer.render(content(root))
	return doc, nil
}

// limitNodes refuses a page whose tree would be too large. That can be a small page:
// the parser opens each unclosed <b> or <font> again in every later paragraph.
func limitNodes(page string) {
	tokens, nodes, unclosed := html.NewTokenizer(strings.NewReader(page)), 0, 0
	tokens.SetMaxBuf(maxToken)
	open := map[string][]string{}
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		nodes += 1 + unclosed
		if tag, _ := tokens.TagName(); slices.Contains(formattingTags, string(tag)) {
			name, raw := string(tag), string(tokens.Raw())
			if kind != html.EndTagToken && !slices.Contains(open[name], raw) {
				open[name], unclosed = append(open[name], raw), unclosed+1
			} else if kind == html.EndTagToken && len(open[name]) > 0 {
				open[name], unclosed = open[name][:len(open[name])-1], unclosed-1
			}
		}
		if nodes > 2*maxElements {
			refuse("too large: more than %d tags and pieces of text", 2*maxElements)
		}
	}
	if errors.Is(tokens.Err(), html.ErrBufferExceeded) {
		refuse("too large: a tag or text of more than %d MB", maxToken>>20)
	}
}

var formattingTags = []string{"b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}

// content gives the part of a page that is marked as its main text, or else all of it.
func content(root *html.Node) *html.Node {
	size := func(n *html.Node) int { return len(oneLine(textOf(n))) }
	for n := range root.Descendants() {
		if (is(n, "main") || attr(n, "role") == "main") && n.FirstChild != nil {
			if size(n) > 0 {
				return n
			}
			break
		}
	}
	if articles := elements(root, "article"); len(articles) == 1 && size(articles[0]) > size(root)*3/4 {
		return articles[0]
	}
	return root
}

// prune removes what a reader does not see, and the furniture of a site.
func prune(parent *html.Node, inContent bool) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		if n.Type == html.CommentNode || unseen(n) || furniture(n, inContent) {
			parent.RemoveChild(n)
		} else {
			prune(n, inContent || is(n, "main", "article", "section", "blockquote") || attr(n, "role") == "main")
		}
	}
}

func unseen(n *html.Node) bool {
	if is(n, "head", "script", "style", "template", "noscript", "svg", "iframe", "select", "annotation") {
		return true
	}
	if attr(n, "role") == "tabpanel" { // one click away, and often the steps for another system
		return false
	}
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "hidden" && a.Val != "until-found" ||
			a.Key == "style" && strings.Contains(strings.ReplaceAll(strings.ToLower(a.Val), " ", ""), "display:none")
	})
}

func furniture(n *html.Node, inContent bool) bool {
	if n.Type != html.ElementNode || is(n, "html", "body", "main", "article") {
		return false
	}
	marked := is(n, "nav") || is(n, "footer") && !inContent
	for name := range strings.FieldsSeq(strings.ToLower(attr(n, "role") + " " + attr(n, "class"))) {
		switch name {
		case "navigation", "contentinfo", "navbar", "breadcrumb", "breadcrumbs", "cookie-banner", "skip-link",
			"headerlink", "linenos", "noprint", "mw-editsection", "mw-cite-backlink", "mw-portlet", "catlinks", "printfooter":
			marked = true
		case "sidebar", "menu", "nav", "footer", "banner", "toc", "search":
			marked = marked || is(n, "div", "ul", "header", "aside", "form") && mostlyLinks(n)
		}
	}
	marked = marked || is(n, "aside", "header") && !inContent && mostlyLinks(n)
	return marked && len(elements(n, "main", "h1")) == 0
}

// mostlyLinks judges by how n begins, so that nested parts are not read again and again.
func mostlyLinks(n *html.Node) bool {
	balance, left := 0, 500
	var weigh func(n *html.Node, sign int)
	weigh = func(n *html.Node, sign int) {
		for child := n.FirstChild; child != nil && left > 0; child = child.NextSibling {
			switch left--; {
			case child.Type == html.TextNode:
				balance += sign * len(strings.TrimSpace(child.Data))
			case is(child, "a"):
				weigh(child, 1)
			default:
				weigh(child, sign)
			}
		}
	}
	weigh(n, -1)
	return balance > 0
}

func is(n *html.Node, names ...string) bool {
	return n.Type == html.ElementNode && slices.Contains(names, n.Data)
}

// elements gives the outermost descendants that have one of the names.
func elements(n *html.Node, names ...string) (found []*html.Node) {
	for child := range n.ChildNodes() {
		if is(child, names...) {
			found = append(found, child)
		} else if child.Namespace == "" {
			found = append(found, elements(child, names...)...)
		}
	}
	return found
}

func attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

// textOf gives the text within n with its white space, as <pre> shows it.
func textOf(n *html.Node) string {
	var out strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			out.WriteString(d.Data)
		} else if is(d, "br") || is(d, "div", "p") && !strings.HasSuffix(cmp.Or(out.String(), "\n"), "\n") {
			out.WriteByte('\n')
		}
	}
	return out.String()
}
