package extract

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// A pdfLine is a line of text, or a table row with a span for each cell.
type pdfLine struct {
	cells       []span
	top, bottom float64 // the highest and the lowest baseline
}

// pdfSpans joins a page's words, which come in the order of drawing, as far as the next
// line or wide gap.
func pdfSpans(words []word) (spans []span) {
	for len(words) > 0 {
		n, base := 1, words[0]
		for ; n < len(words) && sameLine(base, words[n-1], words[n]); n++ {
			if words[n].size > base.size {
				base = words[n]
			}
		}
		start, wide := 0, wideGap(words[:n], base.size)
		for i := 1; i < n; i++ {
			a, b := words[i-1], words[i]
			if b.left-a.right > wide && (!a.mono || !b.mono) && (i > 1 || !isMarker(a.text)) {
				spans, start = append(spans, joinWords(words[start:i])), i
			}
		}
		spans, words = append(spans, joinWords(words[start:n])), words[n:]
	}
	return spans
}

func sameLine(base, last, next word) bool {
	size := max(base.size, next.size)
	return math.Abs(base.y-next.y) < 0.55*size && (next.before != lineEnd || next.left > last.right-size)
}

// wideGap gives the gap that parts the cells of a line. It is wider where the line's
// spaces are stretched to fill a column.
func wideGap(line []word, size float64) float64 {
	least, most := math.Inf(1), 0.0
	for i := 1; i < len(line); i++ {
		if gap := line[i].left - line[i-1].right; line[i].before != noSpace {
			least, most = min(least, gap), max(most, gap)
		}
	}
	if len(line) > 3 && least > 0.37*size && (least < 0.9*size && most < 4*least || least < 2*size && most < 1.02*least) {
		return most
	}
	return 0.9 * size
}

func joinWords(words []word) span {
	var text strings.Builder
	s := words[0].span
	for i, w := range words {
		if i > 0 {
			last := words[i-1]
			gap := w.left - last.right
			switch {
			case w.size < 0.85*last.size && w.y > last.y+0.2*last.size && gap < 0.2*last.size:
				text.WriteByte('^') // or 10³ would read 103
			case w.mono && last.mono && gap > 0.9*w.size: // PDFium makes one space of many
				text.WriteString(strings.Repeat(" ", min(int(math.Round(gap/(0.6*w.size))), 80)))
			case w.mono && last.mono && w.before == guessedSpace && gap < 0.2*w.size: // letters set wide
			case w.before == typedSpace, w.before != noSpace && math.Abs(gap) > 0.1*w.size, gap > 0.5*w.size:
				if w.before != typedSpace {
					s.seams = append(s.seams, seam{text.Len(), last.right, w.left})
				}
				text.WriteByte(' ')
			}
		}
		text.WriteString(w.text)
		if i == 1 && isMarker(words[0].text) && !strings.ContainsFunc(words[0].text, unicode.IsDigit) {
			s.size, s.y, s.bold, s.mono = w.size, w.y, w.bold, w.mono // a bullet has a font of its own
		}
		if w.size > s.size {
			s.size, s.y = w.size, w.y
		}
		s.left, s.right, s.bold, s.mono = min(s.left, w.left), max(s.right, w.right), s.bold && w.bold, s.mono && w.mono
	}
	s.text = text.String()
	return s
}

const bullets = "•◦▪■●○‣∙·\uf0b7\uf0a7\uf0d8\uf0fc"

func isMarker(text string) bool {
	return len(text) <= 4 && text != "" && (strings.Contains(bullets, text) || startsItem(text+" "))
}

// pdfLines joins the spans that stand side by side into rows. A cell that wraps is drawn
// whole before the next one, which then starts back up at the row's first line.
func pdfLines(spans []span) (lines []pdfLine) {
	for _, s := range spans {
		if first := rowStart(lines, s); first >= 0 {
			row := &lines[first]
			for _, wrapped := range lines[first+1:] {
				row.extend(wrapped.cells[0])
			}
			row.cells, lines = append(row.cells, s), lines[:first+1]
			row.top, row.bottom = max(row.top, s.y), min(row.bottom, s.y)
		} else if n := len(lines) - 1; n >= 0 && len(lines[n].cells) > 1 && len(lines[n].last().text) < 4096 && wraps(lines[n].last(), s) {
			lines[n].extend(s)
		} else {
			lines = append(lines, pdfLine{[]span{s}, s.y, s.y})
		}
	}
	return lines
}

func (l pdfLine) last() span { return l.cells[len(l.cells)-1] }

// rowStart finds the first of the recent lines that s stands to the right of, or gives -1.
func rowStart(lines []pdfLine, s span) int {
	const tallestCell = 8 // lines; more are a column of text
	first := len(lines)
	for first > 0 && lines[first-1].bottom < s.y+0.5*s.size {
		first--
		if lines[first].last().right > s.left+0.1*s.size || len(lines)-first > tallestCell {
			return -1
		}
		if len(lines[first].cells) > 1 || first > 0 && lines[first-1].top < lines[first].top {
			break
		}
	}
	if first == len(lines) || s.y-lines[first].top > tallestCell/2*s.size {
		return -1
	}
	// Beside the middle of a taller cell, as browsers set tables.
	for above := first - 1; above > 0 && first-above <= len(lines)-first && len(lines[first].cells) == 1; above-- {
		if line := lines[above]; len(line.cells) > 1 || line.last().right > s.left || !wraps(line.last(), lines[above+1].cells[0]) {
			break
		}
		if len(lines[above-1].cells) > 1 {
			return above
		}
	}
	return first
}

// wraps reports whether next could be the line after last in a cell.
func wraps(last, next span) bool {
	drop, centres := last.y-next.y, (last.left+last.right-next.left-next.right)/2
	return drop > 0 && drop < 1.45*next.size && min(math.Abs(last.left-next.left), math.Abs(centres)) < next.size
}

func (l *pdfLine) extend(s span) {
	last := &l.cells[len(l.cells)-1]
	last.text, last.right = last.text+separator(last.text)+s.text, max(last.right, s.right)
	last.y, l.bottom = s.y, min(l.bottom, s.y)
}

// separator gives what stands between a line and the one that it wraps to.
func separator(line string) string {
	word := line[strings.LastIndexByte(line, ' ')+1:]
	if strings.HasSuffix(word, brokenWord) || len(word) > 2 && strings.HasSuffix(word, "-") ||
		strings.Contains(word, "://") && strings.ContainsAny(word[len(word)-1:], "_=?&") {
		return ""
	}
	return " "
}

// widest gives the cells of a table's fullest row, which stand for its columns.
func widest(lines []pdfLine) []span {
	return slices.MaxFunc(lines, func(a, b pdfLine) int { return len(a.cells) - len(b.cells) }).cells
}

func overlap(a, b span) float64 { return min(a.right, b.right) - max(a.left, b.left) }

// pdfTable puts each cell in the column that it overlaps most.
func pdfTable(lines []pdfLine, size *budget) [][]string {
	columns, cells := widest(lines), grid{budget: size}
	for r, line := range lines {
		next := 0
		line.cells = partCells(line.cells, columns)
		for n, cell := range line.cells {
			for next < len(columns)-len(line.cells)+n && overlap(cell, columns[next+1]) > overlap(cell, columns[next]) {
				next++
			}
			cells.fill(r, next, 1, 1, cell.text)
			next++
		}
	}
	return cells.rows
}

// partCells cuts the cells of a short row where they reach over into the next column.
func partCells(cells, columns []span) (parts []span) {
	for n, cell := range cells {
		rest, done := cell, 0
		for _, s := range cell.seams {
			next, _ := slices.BinarySearchFunc(columns, s.right, func(column span, x float64) int { return cmp.Compare(column.right, x) })
			if len(parts)+len(cells)-n < len(columns) && next > 0 && next < len(columns) &&
				rest.left < columns[next-1].right && s.left < columns[next].left && math.Abs(s.right-columns[next].left) < cell.size {
				parts = append(parts, span{text: cell.text[done:s.at], left: rest.left, right: s.left})
				rest.left, done = s.right, s.at+1
			}
		}
		rest.text = cell.text[done:]
		parts = append(parts, rest)
	}
	return parts
}
