package extract

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A layout infers what a PDF does not record: headings from type that is larger than most
// of the text, code from fixed-width type, paragraphs from spacing.
type layout struct {
	bodySize     float64
	headingSizes []float64 // largest first
	size         budget
	started      bool // past the place of a title
}

// A pdfBlock is a paragraph, a list item, a table or a piece of code.
type pdfBlock []pdfLine

func (b pdfBlock) isTable() bool { return len(b) > 1 && len(b[0].cells) > 1 }

func layOut(pages [][]pdfLine) []string {
	var l layout
	amount := map[float64]int{}
	for _, line := range slices.Concat(pages...) {
		size := math.Round(line.cells[0].size)
		if amount[size] += len(line.text()); amount[size] > amount[l.bodySize] {
			l.bodySize = size
		}
	}
	for size := range amount {
		if size > 1.12*l.bodySize {
			l.headingSizes = append(l.headingSizes, size)
		}
	}
	slices.Sort(l.headingSizes)
	slices.Reverse(l.headingSizes)
	grouped := make([][]pdfBlock, len(pages))
	for i, lines := range pages {
		grouped[i] = pdfBlocks(lines)
	}
	l.dropRunningText(grouped)
	texts := make([]string, len(pages))
	for i, page := range grouped {
		if i > 0 && len(page) > 0 && len(grouped[i-1]) > 0 {
			page[0] = withHeader(page[0], grouped[i-1][len(grouped[i-1])-1])
		}
		texts[i] = l.page(page)
	}
	return mendWords(texts)
}

func (l pdfLine) text() string {
	texts := make([]string, len(l.cells))
	for i, cell := range l.cells {
		texts[i] = cell.text
	}
	return strings.Join(texts, " ")
}

func pdfBlocks(lines []pdfLine) (found []pdfBlock) {
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && (continues(lines[0], lines[n-1], lines[n]) || n+1 < len(lines) && loneCell(lines[n-1], lines[n], lines[n+1])) {
			n++
		}
		found, lines = append(found, lines[:n:n]), lines[n:]
	}
	return found
}

func (l *layout) page(page []pdfBlock) string {
	var out blocks
	listLeft := 0.0
	for _, block := range page {
		n, first := len(block), block[0].cells[0]
		text := paragraphText(block)
		level := slices.Index(l.headingSizes, math.Round(first.size)) + 1
		marker, rest, _ := strings.Cut(text, " ")
		switch {
		case block.isTable():
			out.table(pdfTable(block, &l.size))
		case first.mono && len(block[0].cells) == 1:
			out.code(codeText(block))
		case level > 0 && len(text) < 200:
			out.heading(level, text)
		case isMarker(marker) && rest != "":
			if !out.inList {
				listLeft = first.left
			}
			if !startsItem(marker + " ") {
				marker = "-"
			}
			out.item(int(math.Round((first.left-listLeft)/(2.5*first.size))), marker, rest)
		case out.inList && first.left > listLeft+2*first.size: // browsers draw bullets as shapes
			out.item(1, "-", text)
		case first.bold && n == 1 && len(block[0].cells) == 1 && len(text) < 80 && math.Round(first.size) >= l.bodySize && !strings.HasSuffix(text, "."):
			level = max(len(l.headingSizes)+1, 2)
			if !l.started && len(l.headingSizes) == 0 {
				level = 1
			}
			out.heading(level, text)
		default:
			out.paragraph(text)
		}
		l.started = true
	}
	return out.String()
}

// continues reports whether next belongs to the block that runs from first to last.
func continues(first, last, next pdfLine) bool {
	a, b := last.cells[0], next.cells[0]
	drop := (last.bottom - next.top) / a.size
	marker, _, _ := strings.Cut(b.text, " ")
	switch {
	case len(first.cells) > 1 || len(next.cells) > 1:
		return len(first.cells) > 1 && len(next.cells) > 1 && drop > 0 && drop < 3.5
	case a.mono || b.mono:
		return a.mono && b.mono && drop > 0 && drop < 3
	}
	opener, _, _ := strings.Cut(a.text, " ")
	indented := !isMarker(opener) && b.left > a.left+0.7*b.size && a.right < b.right-2*b.size
	return drop > 0 && drop < 1.65 && math.Abs(a.size-b.size) < 0.6 && (a.bold == b.bold || a.right > b.right-b.size && len(a.text) > 40) &&
		!isMarker(marker) && !indented
}

// loneCell reports whether line is a table's row in which only one cell is filled.
func loneCell(above, line, below pdfLine) bool {
	s := line.cells[0]
	near := func(drop float64) bool { return drop > 0 && drop < 2.1*s.size }
	return len(above.cells) > 1 && near(above.bottom-line.top) && near(line.bottom-below.top) && sameColumns(above.cells, below.cells)
}

func sameColumns(a, b []span) bool {
	return slices.EqualFunc(a, b, func(a, b span) bool { return overlap(a, b) > -a.size })
}

// paragraphText unwraps lines, but keeps the break after one that stops well short.
func paragraphText(lines []pdfLine) string {
	right := 0.0
	for _, line := range lines {
		right = max(right, line.cells[0].right)
	}
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			previous := lines[i-1].cells[0]
			word, _, _ := strings.Cut(line.cells[0].text, " ")
			between := separator(previous.text)
			if between != "" && right-previous.right > float64(len(word)+4)*0.6*previous.size {
				between = "\n"
			}
			out.WriteString(between)
		}
		out.WriteString(line.text())
	}
	return out.String()
}

func codeText(lines []pdfLine) string {
	left := math.Inf(1)
	for _, line := range lines {
		left = min(left, line.cells[0].left)
	}
	var out strings.Builder
	for _, line := range lines {
		s := line.cells[0]
		indent := min(max(int(math.Round((s.left-left)/(0.6*s.size))), 0), 80)
		out.WriteString(strings.Repeat(" ", indent) + strings.ReplaceAll(line.text(), brokenWord, "-") + "\n")
	}
	return out.String()
}

var brokenWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\S*\x02\pL*`) })

// mendWords decides whether a hyphen at a line's end is part of the word. The rest of the
// document shows how the word is spelled, or else whether its words get split at all.
func mendWords(pages []string) []string {
	all := strings.ToLower(strings.Join(pages, "\n"))
	if !strings.Contains(all, brokenWord) {
		return pages
	}
	known := map[string]bool{}
	for word := range strings.FieldsFuncSeq(all, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' && r != 2 }) {
		known[word] = true
	}
	spelled := func(word, hyphen string) bool {
		return known[strings.ReplaceAll(strings.ToLower(strings.TrimLeft(word, `("“‘`)), brokenWord, hyphen)]
	}
	splits := slices.ContainsFunc(brokenWords().FindAllString(all, -1), func(word string) bool { return spelled(word, "") })
	for i, page := range pages {
		pages[i] = brokenWords().ReplaceAllStringFunc(page, func(word string) string {
			if splits && !spelled(word, "-") && !strings.ContainsAny(word, "-/.@_=0123456789") {
				return strings.ReplaceAll(word, brokenWord, "")
			}
			return strings.ReplaceAll(word, brokenWord, "-")
		})
	}
	return pages
}
