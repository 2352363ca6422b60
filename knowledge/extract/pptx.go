package extract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func readPPTX(o *office, main string) document {
	slides, links := o.root(main, "presentation").child("sldIdLst").all("sldId"), o.relations(main)
	doc := document{pages: make([]string, len(slides))}
	for i, id := range slides {
		part := links.byID[id.attr("id")]
		root, s := o.parse(part, "", nil), slide{office: o, links: o.relations(part)}
		if isOn(cmp.Or(root.attr("show"), "1")) {
			doc.pages[i] = s.read(root)
		}
	}
	return doc
}

type slide struct {
	*office
	links relations
	out   blocks
}

func placeholder(shape *element) *element { return shape.child("nvSpPr", "nvPr", "ph") }

func isTitle(shape *element) bool {
	return slices.Contains([]string{"title", "ctrTitle"}, placeholder(shape).attr("type"))
}

func (s *slide) read(root *element) string {
	shapes := root.all("sp", "graphicFrame")
	for _, shape := range shapes {
		if isTitle(shape) {
			s.out.heading(1, s.flat(shape))
		}
	}
	for _, shape := range shapes {
		switch kind := placeholder(shape).attr("type"); {
		case shape.name == "graphicFrame":
			s.graphic(shape)
		case !isTitle(shape) && kind != "sldNum" && kind != "dt":
			s.paragraphs(shape, placeholder(shape) != nil && (kind == "" || kind == "body" || kind == "obj"))
		}
	}
	for _, shape := range s.optional(s.links.ofKind("notesSlide")).all("sp") {
		if text := s.flat(shape); placeholder(shape).attr("type") == "body" && text != "" {
			s.out.paragraph("Notes: " + text)
		}
	}
	return s.out.String()
}

// paragraphs writes a shape's text. In a body placeholder, bullets are the default.
func (s *slide) paragraphs(shape *element, bulleted bool) {
	var counts [9]int
	for _, p := range shape.all("p") {
		format, text := p.child("pPr"), s.runs(p)
		depth := depthOf(format.attr("lvl"))
		switch numbering := format.child("buAutoNum"); {
		case strings.TrimSpace(text) == "":
		case numbering != nil:
			s.out.item(depth, strconv.Itoa(number(numbering.attr("startAt"), 1)+counts[depth])+".", text)
			counts[depth]++
			clear(counts[depth+1:])
		case format.child("buChar") != nil || bulleted && format.child("buNone") == nil:
			s.out.item(depth, "-", text)
			clear(counts[depth:])
		default:
			s.out.paragraph(text)
			clear(counts[depth:])
		}
	}
	s.out.inList = false
}

func (s *slide) runs(p *element) string {
	var out strings.Builder
	for _, run := range p.all("r", "fld", "br") {
		if run.name == "br" {
			out.WriteByte('\n')
		}
		address := s.links.byID[run.child("rPr", "hlinkClick").attr("id")]
		if !strings.Contains(address, ":") { // a jump to another slide
			address = ""
		}
		s.budget.spend(len(address))
		out.WriteString(link(run.child("t").text(), address))
	}
	return out.String()
}

func (s *slide) flat(shape *element) string {
	var lines []string
	for _, p := range shape.all("p") {
		lines = append(lines, s.runs(p))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// graphic writes a table, a chart's figures or a diagram's text.
func (s *slide) graphic(frame *element) {
	cells := grid{budget: &s.budget}
	for r, row := range frame.all("tr") {
		for c, cell := range row.all("tc") {
			text := s.flat(cell)
			if isOn(cell.attr("hMerge")) {
				text = cells.at(r, c-1)
			} else if isOn(cell.attr("vMerge")) {
				text = cells.at(r-1, c)
			}
			cells.fill(r, c, 1, 1, text)
		}
	}
	for _, diagram := range frame.all("relIds") {
		s.paragraphs(s.optional(s.links.byID[diagram.attr("dm")]), true)
	}
	for _, reference := range frame.all("chart") {
		chart := s.optional(s.links.byID[reference.attr("id")]).child("chart")
		s.out.add(s.flat(chart.child("title")))
		for i, series := range chart.all("ser") {
			cells.fill(0, 0, 1, 1, "Category")
			cells.fill(0, i+1, 1, 1, "Value")
			for _, name := range series.child("tx").all("v") {
				cells.fill(0, i+1, 1, 1, name.text())
			}
			for column, points := range map[int][]*element{0: series.all("cat", "xVal"), i + 1: series.all("val", "yVal")} {
				for _, point := range (&element{children: points}).all("pt") {
					cells.fill(max(number(point.attr("idx"), 0), 0)+1, column, 1, 1, point.child("v").text())
				}
			}
		}
	}
	s.out.table(cells.rows)
}
