package extract

import (
	"cmp"
	"strings"
	"unicode"
)

// A wordFile is what is needed to read a DOCX body.
type wordFile struct {
	*office
	links    relations
	styles   map[string]*element
	levels   map[string]*[9]listLevel // by list id
	counts   map[string]*[9]int       // by list id; lists that continue each other share one
	restarts map[string]bool          // lists not yet met that start again from their first number
	shift    int                      // 1 once a title has taken the first heading level
}

func readDOCX(o *office, main string) document {
	body := o.root(main, "document")
	w := wordFile{office: o, links: o.relations(main), styles: map[string]*element{}}
	for _, style := range o.optional(w.links.ofKind("styles")).all("style") {
		w.styles[style.attr("styleId")] = style
	}
	w.readLists(o.optional(w.links.ofKind("numbering")))
	var out blocks
	w.body(&out, body)
	for _, kind := range []string{"footnote", "endnote"} {
		part := w.links.ofKind(kind + "s")
		notes := wordFile{office: o, links: o.relations(part)}
		for _, note := range o.optional(part).all(kind) {
			if text := oneLine(notes.flat(note)); text != "" {
				out.add("[^" + kind[:1] + note.attr("id") + "]: " + text)
			}
		}
	}
	seen := map[string]bool{}
	for _, reference := range body.all("headerReference", "footerReference") {
		part := w.links.byID[reference.attr("id")]
		margin := wordFile{office: o, links: o.relations(part)}
		if text := margin.flat(o.optional(part)); !seen[text] && strings.ContainsFunc(text, unicode.IsLetter) {
			seen[text] = true
			out.add(text)
		}
	}
	return document{body: out.String()}
}

// setting looks in a paragraph, then in its style and those that the style is based on.
func (w *wordFile) setting(p *element, path ...string) (found *element) {
	style := w.styles[p.value("pPr", "pStyle")]
	found = p.child(path...)
	for range 16 {
		if found != nil || style == nil {
			break
		}
		found, style = style.child(path...), w.styles[style.value("basedOn")]
	}
	return found
}

func (w *wordFile) body(out *blocks, parent *element) {
	var code []string
	for _, e := range parent.all("p", "tbl") {
		style := strings.ToLower(cmp.Or(w.setting(e, "name").attr("val"), e.value("pPr", "pStyle")))
		if e.name == "p" && w.isCode(e, style) {
			code = append(code, w.runs(e))
			continue
		}
		out.code(strings.Join(code, "\n"))
		code = nil
		if e.name == "tbl" {
			w.table(out, e)
		} else if !strings.HasPrefix(style, "toc ") {
			w.paragraph(out, e, style)
		}
	}
	out.code(strings.Join(code, "\n"))
}

func (w *wordFile) isCode(p *element, style string) bool {
	if strings.Contains(style, "code") || strings.Contains(style, "preformatted") {
		return true
	}
	runs := p.all("r")
	for _, run := range runs {
		if !monospaced(run.child("rPr", "rFonts").attr("ascii")) {
			return false
		}
	}
	return len(runs) > 0 && w.setting(p, "pPr", "numPr") == nil && !strings.HasPrefix(style, "heading")
}

func monospaced(font string) bool {
	font = strings.ToLower(font)
	for _, name := range []string{"courier", "consol", "mono", "menlo", "cmtt", "sftt"} {
		if strings.Contains(font, name) && !strings.Contains(font, "monotype") {
			return true
		}
	}
	return false
}

func (w *wordFile) paragraph(out *blocks, p *element, style string) {
	text := strings.TrimSpace(w.runs(p))
	depth := depthOf(w.setting(p, "pPr", "numPr", "ilvl").attr("val"))
	marker := w.marker(w.setting(p, "pPr", "numPr", "numId").attr("val"), depth)
	if strings.HasPrefix(style, "list ") { // "List Bullet 2" is a list of its own, set further in
		depth = max(depth, number(style[len(style)-1:], 1)-1)
	}
	level := number(w.setting(p, "pPr", "outlineLvl").attr("val"), 9) + 1
	if rank, found := strings.CutPrefix(style, "heading"); found {
		level = number(strings.TrimSpace(rank), level)
	}
	switch {
	case text == "":
	case style == "title":
		out.heading(1, text)
		w.shift = 1
	case level <= 9:
		out.heading(level+w.shift, strings.TrimPrefix(marker, "-")+" "+text)
	case marker == "":
		out.paragraph(text)
	case startsItem(marker + " "):
		out.item(depth, marker, text)
	default:
		out.item(depth, "-", marker+" "+text)
	}
	for _, box := range p.all("txbxContent") {
		w.body(out, box)
	}
}

// runs gives a paragraph's text as it reads with tracked changes accepted.
func (w *wordFile) runs(parent *element) string {
	var out strings.Builder
	for _, e := range parent.children {
		switch e.name {
		case "t":
			out.Write(e.chars)
		case "tab":
			out.WriteByte('\t')
		case "br", "cr":
			out.WriteByte('\n')
		case "noBreakHyphen":
			out.WriteByte('-')
		case "footnoteReference", "endnoteReference":
			out.WriteString("[^" + e.name[:1] + e.attr("id") + "]")
		case "hyperlink":
			address := w.links.byID[e.attr("id")]
			if address != "" && e.attr("anchor") != "" {
				address += "#" + e.attr("anchor")
			}
			w.budget.spend(len(address))
			out.WriteString(link(w.runs(e), address))
		case "instrText": // a link written as a field, whose text follows
			if address, found := strings.CutPrefix(strings.TrimSpace(e.text()), `HYPERLINK "`); found {
				address, _, _ = strings.Cut(address, `"`)
				out.WriteString("<" + address + "> ")
			}
		case "pPr", "del", "moveFrom", "txbxContent":
		default:
			out.WriteString(styledRun(e.child("rPr"), w.runs(e)))
		}
	}
	return out.String()
}

// styledRun applies the formatting that changes what text means.
func styledRun(format *element, text string) string {
	has := func(name string) bool { return format.child(name) != nil && isOn(cmp.Or(format.value(name), "1")) }
	switch {
	case text == "" || has("vanish"):
		return ""
	case has("strike") || has("dstrike"):
		return "~~" + text + "~~"
	case format.value("vertAlign") == "superscript" && number(text, -1) >= 0:
		return "^" + text
	}
	return text
}

func (w *wordFile) flat(parent *element) string {
	var out blocks
	w.body(&out, parent)
	w.budget.spend(out.Len())
	return out.String()
}

func (w *wordFile) table(out *blocks, table *element) {
	rows := table.all("tr")
	if cells := table.all("tc"); len(cells) == 1 { // a box around a note or a command
		w.body(out, cells[0])
		return
	}
	cells := grid{budget: &w.budget}
	for r, row := range rows {
		column := min(max(number(row.value("trPr", "gridBefore"), 0), 0), 64)
		for _, cell := range row.all("tc") {
			text := strings.ReplaceAll(strings.ReplaceAll(w.flat(cell), "```\n", "`"), "\n```", "`")
			if merge := cell.child("tcPr", "vMerge"); merge != nil && merge.attr("val") != "restart" {
				text = cells.at(r-1, column)
			}
			width := min(max(number(cell.value("tcPr", "gridSpan"), 1), 1), 64)
			cells.fill(r, column, 1, width, text)
			column += width
		}
	}
	out.table(cells.rows)
}
