package extract

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// An htmlWriter turns elements into Markdown. Emphasis is left out, as its marks would
// stand in the middle of quotations.
type htmlWriter struct {
	base   *url.URL
	budget *budget
	out    blocks
	line   strings.Builder // the paragraph so far
}

func (w *htmlWriter) nested() *htmlWriter { return &htmlWriter{base: w.base, budget: w.budget} }

// render gives the Markdown for what is within n.
func (w *htmlWriter) render(n *html.Node) string {
	inner := w.nested()
	inner.children(n)
	inner.endParagraph()
	w.budget.spend(inner.out.Len())
	return inner.out.String()
}

func (w *htmlWriter) children(n *html.Node) {
	for child := range n.ChildNodes() {
		w.node(child)
	}
}

func (w *htmlWriter) endParagraph() {
	var lines []string
	for line := range strings.Lines(w.line.String()) {
		lines = append(lines, strings.TrimSpace(line))
	}
	w.out.paragraph(strings.TrimSpace(strings.Join(lines, "\n")))
	w.line.Reset()
}

// text adds running text, in which any white space is one space.
func (w *htmlWriter) text(text string) {
	text = oneLine("." + text + ".")
	if text = text[1 : len(text)-1]; strings.HasSuffix(w.line.String(), " ") {
		text = strings.TrimPrefix(text, " ")
	}
	w.line.WriteString(text)
}

func (w *htmlWriter) node(n *html.Node) {
	if n.Type == html.TextNode {
		w.text(n.Data)
	}
	if n.Type != html.ElementNode {
		return
	}
	switch n.Data {
	case "br":
		w.line.WriteByte('\n')
	case "img":
		if alt := attr(n, "alt"); alt != "" {
			w.text(" " + alt + " ")
		}
	case "code", "kbd", "samp", "tt":
		w.codeSpan(n)
	case "del", "s", "strike":
		w.line.WriteString("~~" + w.render(n) + "~~")
	case "sup": // or 10<sup>3</sup> would read 103
		if text := oneLine(textOf(n)); text != "" && !strings.HasPrefix(text, "[") {
			w.text("^")
		}
		w.children(n)
	case "button", "label":
		w.children(n)
		if n.NextSibling != nil && n.NextSibling.Type == html.ElementNode {
			w.text(" ")
		}
	case "a":
		w.anchor(n)
	case "h1", "h2", "h3", "h4", "h5", "h6", "pre", "ul", "ol", "table", "blockquote", "p", "div", "section", "article", "main",
		"header", "footer", "aside", "figure", "figcaption", "details", "summary", "dl", "dt", "dd", "li", "hr", "address",
		"fieldset", "legend", "form", "center", "caption", "tr", "td", "th":
		w.endParagraph()
		w.block(n)
		w.endParagraph()
	default:
		w.children(n)
	}
}

func (w *htmlWriter) codeSpan(n *html.Node) {
	text := textOf(n)
	code := strings.TrimSpace(strings.ReplaceAll(text, "\n", " "))
	if code == "" || len(elements(n, "pre")) > 0 {
		w.children(n)
		return
	}
	mark := backticks(code, 1)
	if len(mark) > 1 {
		code = " " + code + " "
	}
	w.text(text[:len(text)-len(strings.TrimLeft(text, " \n"))])
	w.line.WriteString(mark + code + mark)
	w.text(text[len(strings.TrimRight(text, " \n")):])
}

func (w *htmlWriter) anchor(n *html.Node) {
	address := attr(n, "href")
	target, err := url.Parse(address)
	if err != nil || strings.HasPrefix(address, "#") || target.Scheme == "javascript" || target.Scheme == "data" {
		address = ""
	} else if w.base != nil && address != "" && !target.IsAbs() {
		address = w.base.ResolveReference(target).String()
	}
	w.budget.spend(len(address))
	inner := w.nested()
	inner.children(n)
	if inner.out.Len() == 0 {
		w.line.WriteString(link(inner.line.String(), address))
		return
	}
	w.endParagraph() // a link around whole blocks
	inner.endParagraph()
	w.out.add(inner.out.String())
	w.out.add(address)
}

func (w *htmlWriter) block(n *html.Node) {
	switch n.Data {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		w.out.heading(int(n.Data[1]-'0'), w.render(n))
	case "pre":
		w.out.code(textOf(n))
	case "blockquote":
		if text := w.render(n); text != "" {
			w.out.add("> " + strings.ReplaceAll(text, "\n", "\n> "))
		}
	case "ul", "ol":
		w.list(n)
		w.out.inList = false
	case "table":
		w.table(n)
	default:
		w.children(n)
	}
}

func (w *htmlWriter) list(n *html.Node) {
	next := number(attr(n, "start"), 1)
	for child := range n.ChildNodes() {
		switch {
		case is(child, "ul", "ol"): // nested without an item around it, as editors write
			inner := w.nested()
			inner.list(child)
			inner.endParagraph()
			w.budget.spend(inner.out.Len())
			w.out.write("    "+hang(inner.out.String(), "    "), true)
		case !is(child, "li"):
			w.node(child)
		case is(n, "ol"):
			next = number(attr(child, "value"), next)
			w.out.item(0, strconv.Itoa(next)+".", w.render(child))
			next++
		default:
			w.out.item(0, "-", w.render(child))
		}
	}
}

func (w *htmlWriter) table(n *html.Node) {
	// A table that lays out a page holds blocks, which a Markdown cell cannot.
	if attr(n, "role") == "presentation" || len(elements(n, "table", "h1", "h2", "h3", "pre")) > 0 {
		w.children(n)
		return
	}
	for _, caption := range elements(n, "caption") {
		w.out.add(w.render(caption))
	}
	cells, rows := grid{budget: w.budget}, elements(n, "tr")
	for r, row := range rows {
		column := 0
		for _, cell := range elements(row, "td", "th") {
			for cells.at(r, column) != "" {
				column++
			}
			height := min(max(number(attr(cell, "rowspan"), 1), 1), len(rows)-r)
			width := min(max(number(attr(cell, "colspan"), 1), 1), 1000)
			cells.fill(r, column, height, width, cmp.Or(w.render(cell), " "))
			column += width
		}
	}
	w.out.table(cells.rows)
}

func number(text string, otherwise int) int {
	if n, err := strconv.ParseInt(text, 10, 32); err == nil {
		return int(n)
	}
	return otherwise
}
