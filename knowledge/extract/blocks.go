package extract

import (
	"slices"
	"strings"
)

// blocks collects Markdown blocks: a blank line parts them, except within a list.
type blocks struct {
	strings.Builder
	inList bool
}

func (b *blocks) add(text string) { b.write(text, false) }

// paragraph adds running text. A line that only looks like a heading or the start of code,
// such as a command after root's prompt, must not be taken for one.
func (b *blocks) paragraph(text string) {
	text = strings.ReplaceAll("\n"+text, "\n#", "\n #")
	b.add(strings.ReplaceAll(strings.ReplaceAll(text, "\n```", "\n\\```"), "\n~~~", "\n\\~~~")[1:])
}

func (b *blocks) write(text string, item bool) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if b.Len() > 0 {
		b.WriteByte('\n')
		if !item || !b.inList {
			b.WriteByte('\n')
		}
	}
	b.WriteString(strings.TrimRight(text, " \t\n"))
	b.inList = item
}

func (b *blocks) heading(level int, text string) {
	if text = oneLine(text); text != "" {
		b.add(strings.Repeat("#", min(max(level, 1), 6)) + " " + text)
	}
}

func (b *blocks) item(depth int, marker, text string) {
	if text = strings.TrimSpace(text); text != "" {
		indent := strings.Repeat("    ", min(max(depth, 0), 8))
		b.write(indent+marker+" "+hang(text, indent+strings.Repeat(" ", len(marker)+1)), true)
	}
}

func (b *blocks) code(text string) {
	if text = strings.TrimLeft(strings.TrimRight(text, " \t\n"), "\n"); text != "" {
		mark := backticks(text, 3)
		b.add(mark + "\n" + text + "\n" + mark)
	}
}

// backticks gives a run of at least so many backticks, longer than any in code.
func backticks(code string, least int) string {
	run := 0
	for i := range len(code) {
		if run++; code[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// hang indents all lines but the first.
func hang(text, indent string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\n", "\n"+indent), "\n"+indent+"\n", "\n\n")
}

func link(text, address string) string {
	label := strings.TrimSpace(text)
	if label == "" || address == "" || label == strings.TrimPrefix(address, "mailto:") {
		return text
	}
	return strings.Replace(text, label, "["+label+"]("+address+")", 1)
}

// table writes rows under their header. Empty rows and columns go, and lines that stand
// alone above the header, as titles do in a spreadsheet, become paragraphs.
func (b *blocks) table(rows [][]string) {
	var used []bool
	for _, row := range rows {
		for i := range row {
			if i == len(used) {
				used = append(used, false)
			}
			row[i] = oneLine(row[i])
			used[i] = used[i] || row[i] != ""
		}
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { return len(values(row)) == 0 })
	left := slices.Index(used, true)
	for len(rows) > 0 && len(values(rows[0])) == 1 {
		if rows[0][left] == "" && len(rows) > 1 && len(values(rows[1])) == 2 && rows[1][left] != "" {
			break // the header of two columns, of which the first has no name
		}
		b.paragraph(values(rows[0])[0])
		rows = rows[1:]
	}
	var out strings.Builder
	for n, row := range rows {
		if n == 0 || len(used) <= 16 { // filling every row of a wide, sparse sheet would multiply its size
			row = append(row, make([]string, len(used)-len(row))...)
		}
		columns := 0
		for i, cell := range row {
			if used[i] {
				out.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
				columns++
			}
		}
		out.WriteString("|\n")
		if n == 0 {
			out.WriteString(strings.Repeat("| --- ", columns) + "|\n")
		}
	}
	b.add(out.String())
}

// values gives a row's text without empty cells, and a merged cell's only once.
func values(row []string) []string {
	return slices.Compact(slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return cell == "" }))
}

// A grid lays out table cells. A merged cell's text is repeated in each place that it
// covers, so that a row still makes sense when it is quoted alone.
type grid struct {
	rows   [][]string
	budget *budget
}

func (g *grid) at(row, column int) string {
	if row < 0 || row >= len(g.rows) || column < 0 || column >= len(g.rows[row]) {
		return ""
	}
	return g.rows[row][column]
}

func (g *grid) fill(row, column, height, width int, text string) {
	const cellBytes = 16
	for r := row; r < row+height; r++ {
		for len(g.rows) <= r {
			g.budget.spend(cellBytes)
			g.rows = append(g.rows, nil)
		}
		missing := max(0, column+width-len(g.rows[r]))
		g.budget.spend(missing*cellBytes + width*(len(text)+1))
		g.rows[r] = append(g.rows[r], make([]string, missing)...)
		for c := column; c < column+width; c++ {
			g.rows[r][c] = text
		}
	}
}
