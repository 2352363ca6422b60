package extract

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/responses"
)

// brokenWord is PDFium's mark for a hyphen that ends a line.
const brokenWord = "\x02"

// A span is text on one line with no wide gap in it. Positions are in points, y upwards.
type span struct {
	text           string
	left, right, y float64
	size           float64
	bold, mono     bool // all of it
}

// A pdfLine is a line of text, or a table row with a span for each cell.
type pdfLine struct {
	cells  []span
	bottom float64 // y of the last line of the tallest cell
}

// pdfSpans groups a page's characters, which PDFium gives in the order of drawing.
func pdfSpans(chars []*responses.GetPageTextStructuredChar) (spans []span) {
	var text strings.Builder
	var s span
	space, ended := false, false
	flush := func() {
		if s.text = text.String(); s.text != "" {
			spans = append(spans, s)
		}
		text.Reset()
	}
	font, bold, mono := "", false, false
	for _, char := range chars {
		if strings.TrimSpace(char.Text) == "" {
			space, ended = true, ended || char.Text == "\n"
			continue
		}
		box, info := char.PointPosition, char.FontInformation
		size := max(info.RenderedSize, 1)
		if info.Name != font {
			font = info.Name
			bold, mono = strings.Contains(strings.ToLower(font), "bold") || strings.Contains(font, "BX"), monospaced(font)
		}
		gap := box.Left - s.right
		sameLine := box.Top > s.y-0.4*s.size && box.Bottom < s.y+s.size
		switch {
		case text.Len() == 0, !sameLine && (ended || gap < -s.size), ended && gap < -s.size,
			gap > 1.1*max(size, s.size) && (!mono || !s.mono) && !isMarker(text.String()):
			flush()
			s = span{left: box.Left, right: box.Right, y: box.Top - 0.6*size, size: size, bold: bold, mono: mono}
		case space && mono && s.mono: // PDFium makes one space of many
			text.WriteString(strings.Repeat(" ", min(max(int(gap/(0.6*size)), 1), 80)))
		case space || gap > size:
			text.WriteByte(' ')
		}
		if r := []rune(char.Text)[0]; unicode.IsLetter(r) || unicode.IsDigit(r) {
			if size >= s.size && !strings.ContainsRune("gjpqyQJ", r) {
				s.y, s.size = box.Bottom, size
			}
		}
		text.WriteString(strings.ReplaceAll(char.Text, "\ufffe", brokenWord))
		s.right, s.bold, s.mono = max(s.right, box.Right), s.bold && bold, s.mono && mono
		space, ended = false, false
	}
	flush()
	return spans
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
		} else if n := len(lines) - 1; n >= 0 && lines[n].wrapsTo(s) {
			lines[n].extend(s)
		} else {
			lines = append(lines, pdfLine{cells: []span{s}, bottom: s.y})
		}
	}
	return lines
}

// rowStart finds the recent line that s stands to the right of, or gives -1.
func rowStart(lines []pdfLine, s span) int {
	const tallestCell = 6
	for i := len(lines) - 1; i >= max(0, len(lines)-tallestCell); i-- {
		cells := lines[i].cells
		if cells[len(cells)-1].right > s.left {
			break
		}
		if math.Abs(cells[0].y-s.y) < 0.5*s.size {
			return i
		}
		if len(cells) > 1 {
			break
		}
	}
	return -1
}

func (l *pdfLine) wrapsTo(s span) bool {
	last := l.cells[len(l.cells)-1]
	drop := last.y - s.y
	return len(l.cells) > 1 && math.Abs(last.left-s.left) < s.size && drop > 0 && drop < 1.45*s.size
}

func (l *pdfLine) extend(s span) {
	last := &l.cells[len(l.cells)-1]
	last.text, last.right = last.text+separator(last.text)+s.text, max(last.right, s.right)
	if l.bottom = min(l.bottom, s.y); len(l.cells) > 1 {
		last.y = s.y
	}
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

// pdfTable puts each cell in the column of the fullest row that it overlaps most.
func pdfTable(lines []pdfLine) (rows [][]string) {
	columns := slices.MaxFunc(lines, func(a, b pdfLine) int { return len(a.cells) - len(b.cells) }).cells
	for _, line := range lines {
		row, next := make([]string, len(columns)), 0
		for n, cell := range line.cells {
			overlap := func(i int) float64 { return min(cell.right, columns[i].right) - max(cell.left, columns[i].left) }
			for next < len(columns)-len(line.cells)+n && overlap(next+1) > overlap(next) {
				next++
			}
			row[next] = cell.text
			next++
		}
		rows = append(rows, row)
	}
	return rows
}
