package extract

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

type workbook struct {
	*office
	shared   []string
	formats  []cellFormat // by cell style
	from1904 bool
}

func readXLSX(o *office, main string) document {
	root, links := o.root(main, "workbook"), o.relations(main)
	book := workbook{office: o, from1904: isOn(root.child("workbookPr").attr("date1904"))}
	if part := links.ofKind("sharedStrings"); part != "" {
		o.parse(part, "si", func(e *element) {
			o.budget.spend(16)
			book.shared = append(book.shared, cellText(e))
		})
	}
	styles, custom := o.optional(links.ofKind("styles")), map[string]string{}
	for _, format := range styles.child("numFmts").all("numFmt") {
		custom[format.attr("numFmtId")] = format.attr("formatCode")
	}
	for _, style := range styles.child("cellXfs").all("xf") {
		id := style.attr("numFmtId")
		book.formats = append(book.formats, parseFormat(cmp.Or(custom[id], builtInFormat(number(id, 0)))))
	}
	var out blocks
	for _, sheet := range root.child("sheets").all("sheet") {
		if cmp.Or(sheet.attr("state"), "visible") != "visible" {
			continue
		}
		if rows := book.sheet(links.byID[sheet.attr("id")]); len(rows) > 0 {
			out.heading(2, sheet.attr("name"))
			writeSheet(&out, rows)
		}
	}
	return document{body: out.String()}
}

// writeSheet parts tables that stand side by side: an empty column is between them, and
// they start on different rows. One table with a column for spacing stays whole.
func writeSheet(out *blocks, rows [][]string) {
	var firstRow []int // of each column, counting from one; 0 if it is empty
	for r, row := range rows {
		firstRow = append(firstRow, make([]int, max(0, len(row)-len(firstRow)))...)
		for c, cell := range row {
			if cell != "" && firstRow[c] == 0 {
				firstRow[c] = r + 1
			}
		}
	}
	start, tables, lastTop := 0, 0, 0
	for c := 0; c < len(firstRow); c++ {
		end := c
		for end < len(firstRow) && firstRow[end] > 0 {
			end++
		}
		if end-c >= 2 {
			top := firstRow[c+1] // a title fills only the first column
			if lastTop > 0 && top != lastTop && tables < 16 {
				writeStacked(out, columnsOf(rows, start, c))
				start, tables = c, tables+1
			}
			lastTop = top
		}
		c = end
	}
	writeStacked(out, columnsOf(rows, start, len(firstRow)))
}

func columnsOf(rows [][]string, from, to int) [][]string {
	part := make([][]string, len(rows))
	for r, row := range rows {
		end := min(to, len(row))
		for end > from && row[end-1] == "" {
			end--
		}
		part[r] = row[min(from, end):end:end]
	}
	return part
}

// writeStacked starts a new table where, after an empty row, other columns are in use.
func writeStacked(out *blocks, rows [][]string) {
	start, width, gap := 0, 0, false
	for i, row := range rows {
		if gap && len(row) > 0 && (len(row) > width || len(row) < width && i+1 < len(rows) && len(rows[i+1]) == len(row)) {
			out.table(rows[start:i])
			start, width = i, 0
		}
		width, gap = max(width, len(row)), len(row) == 0
	}
	out.table(rows[start:])
}

func (b *workbook) sheet(part string) [][]string {
	cells, r := grid{budget: &b.budget}, -1
	root := b.parse(part, "row", func(row *element) {
		r = max(number(row.attr("r"), r+2), 1) - 1
		column := -1
		for _, cell := range row.all("c") {
			column++
			if _, c, ok := position(cell.attr("r")); ok {
				column = c
			}
			if text := b.value(cell); strings.TrimSpace(text) != "" {
				cells.fill(r, column, 1, 1, text)
			}
		}
	})
	for _, merge := range root.all("mergeCell") {
		from, to, _ := strings.Cut(merge.attr("ref"), ":")
		top, left, _ := position(from)
		bottom, right, _ := position(to)
		if text := cells.at(top, left); text != "" && right >= left {
			cells.fill(top, left, min(bottom+1, len(cells.rows))-top, min(right-left+1, 64), text)
		}
	}
	links := b.relations(part)
	for _, h := range root.all("hyperlink") {
		if r, c, ok := position(h.attr("ref")); ok {
			cells.fill(r, c, 1, 1, link(cells.at(r, c), links.byID[h.attr("id")]))
		}
	}
	return cells.rows
}

// position reads a reference such as "B7", counting from zero.
func position(reference string) (row, column int, ok bool) {
	digits := strings.TrimLeft(reference, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	letters := reference[:len(reference)-len(digits)]
	for _, letter := range letters {
		column = column*26 + int(letter-'A') + 1
	}
	if row = number(digits, 0); row < 1 || letters == "" || len(letters) > 3 {
		return -1, -1, false
	}
	return row - 1, column - 1, true
}

func (b *workbook) value(cell *element) string {
	stored := cell.child("v").text()
	switch cell.attr("t") {
	case "s":
		i := number(stored, -1)
		if i >= 0 && i < len(b.shared) {
			return b.shared[i]
		} else if stored != "" {
			refuse("corrupt Office file: the text of cell %q is missing", cell.attr("r"))
		}
	case "inlineStr":
		return cellText(cell.child("is"))
	case "b":
		return strings.ToUpper(strconv.FormatBool(isOn(stored)))
	case "", "n":
		if n, err := strconv.ParseFloat(stored, 64); err == nil {
			var format cellFormat
			if style := number(cell.attr("s"), 0); style >= 0 && style < len(b.formats) {
				format = b.formats[style]
			}
			return format.show(n, b.from1904)
		}
	}
	return stored
}

var cellEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-F]{4}_`) })

// cellText joins a string's runs, without their pronunciation hints.
func cellText(e *element) string {
	var out strings.Builder
	for _, part := range e.all("t", "rPh") {
		if part.name == "t" {
			out.Write(part.chars)
		}
	}
	return cellEscape().ReplaceAllStringFunc(out.String(), func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}
