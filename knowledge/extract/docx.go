package extract

import (
	"cmp"
	"strconv"
	"strings"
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

type listLevel struct {
	format, pattern string
	start           int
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
	return document{body: out.String()}
}

func (w *wordFile) readLists(numbering *element) {
	w.levels, w.counts, w.restarts = map[string]*[9]listLevel{}, map[string]*[9]int{}, map[string]bool{}
	define := func(levels *[9]listLevel, from *element) {
		for _, l := range from.all("lvl") {
			levels[depthOf(l.attr("ilvl"))] = listLevel{l.value("numFmt"), l.value("lvlText"), number(l.value("start"), 1)}
		}
	}
	shared, counts := map[string][9]listLevel{}, map[string]*[9]int{}
	for _, abstract := range numbering.all("abstractNum") {
		var levels [9]listLevel
		define(&levels, abstract)
		shared[abstract.attr("abstractNumId")], counts[abstract.attr("abstractNumId")] = levels, new([9]int)
	}
	for _, list := range numbering.all("num") {
		id, levels := list.attr("numId"), shared[list.value("abstractNumId")]
		define(&levels, list)
		w.levels[id], w.counts[id] = &levels, cmp.Or(counts[list.value("abstractNumId")], new([9]int))
		for _, override := range list.all("lvlOverride") {
			if start := override.value("startOverride"); start != "" {
				levels[depthOf(override.attr("ilvl"))].start, w.restarts[id] = number(start, 1), true
			}
		}
	}
}

func depthOf(level string) int { return min(max(number(level, 0), 0), 8) }

// marker counts a list item and gives its label as Word shows it, such as "2.1" or "b)".
func (w *wordFile) marker(list string, depth int) string {
	levels, counts := w.levels[list], w.counts[list]
	if levels == nil {
		return ""
	}
	if w.restarts[list] {
		clear(counts[depth:])
		delete(w.restarts, list)
	}
	counts[depth]++
	clear(counts[depth+1:])
	label := levels[depth].pattern
	if levels[depth].format == "bullet" || label == "" || len(label) > 100 {
		return "-"
	}
	for i, level := range levels {
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), ordinal(level.format, level.start+max(counts[i], 1)-1))
	}
	return label
}

func ordinal(format string, n int) string {
	text := strconv.Itoa(n)
	switch {
	case strings.HasSuffix(format, "Letter") && n > 0 && n <= 26:
		text = string(rune('a' + n - 1))
	case strings.HasSuffix(format, "Roman") && n > 0 && n < 40:
		text = strings.Repeat("x", n/10) + []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[n%10]
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(text)
	}
	return text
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
		out.add(text)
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
			text := strings.NewReplacer("```\n", "`", "\n```", "`").Replace(w.flat(cell))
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
