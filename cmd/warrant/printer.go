package main

import (
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// A style is the parameters of an ANSI graphics sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// A printer writes to a terminal in colour, and to a pipe plainly. Everything
// that it prints is made harmless first, since most of it comes from documents
// and models.
type printer struct {
	file     *os.File
	terminal bool
	colour   bool
	width    int

	stage   string // of the progress bar
	due     time.Time
	drawing bool // the bar is on the last line
}

func newPrinter(file *os.File) *printer {
	p := &printer{file: file, width: 160}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && os.Getenv("TERM") != "dumb" {
		p.terminal, p.colour, p.width = true, os.Getenv("NO_COLOR") == "", max(width, 40)
	}
	return p
}

// harmless replaces the characters that could move the cursor, hide text or reorder it.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r) && r != '\n' && r != '\t', r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069':
			return utf8.RuneError
		}
		return r
	}, text)
}

// brief puts text on one line of at most width characters.
func brief(text string, width int) string {
	runes := []rune(strings.Join(strings.Fields(text[:min(len(text), 16*max(width, 1))]), " "))
	if len(runes) > width {
		return string(runes[:max(width-1, 0)]) + "…"
	}
	return string(runes)
}

func (p *printer) write(s style, text string) {
	if p.drawing {
		p.drawing = false
		fmt.Fprint(p.file, "\r\x1b[K")
	}
	if text = harmless(text); p.colour && s != plain {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	fmt.Fprint(p.file, text)
}

func (p *printer) line(s style, format string, args ...any) {
	p.write(s, fmt.Sprintf(format, args...))
	fmt.Fprintln(p.file)
}

// table prints rows under a header. The last column takes the width that is left.
func (p *printer) table(rows [][]string) {
	last := len(rows[0]) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range widths {
			row[i] = brief(row[i], 100)
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for n, row := range rows {
		var line string
		for i, width := range widths {
			line += fmt.Sprintf("%-*s  ", width, row[i])
		}
		line += brief(row[last], max(p.width-utf8.RuneCountInString(line), 30))
		s := plain
		if n == 0 {
			s = bold
		}
		p.line(s, "%s", strings.TrimRight(line, " "))
	}
}

// progress draws a bar in a terminal. In a pipe it prints a line every few
// seconds. Work that ends quickly shows nothing.
func (p *printer) progress(stage string, done, total int) {
	now := time.Now()
	every := 5 * time.Second
	if p.terminal {
		every = 100 * time.Millisecond
	}
	switch {
	case done >= total:
		p.stage = ""
		p.write(plain, "")
	case stage != p.stage:
		p.stage, p.due = stage, now.Add(every)
	case now.Before(p.due):
	case p.terminal:
		const cells = 24
		filled := cells * done / total
		p.write(dim, fmt.Sprintf("%s %s%s %d/%d", stage, strings.Repeat("█", filled), strings.Repeat("░", cells-filled), done, total))
		p.drawing, p.due = true, now.Add(every)
	default:
		p.line(plain, "%s %d/%d", stage, done, total)
		p.due = now.Add(every)
	}
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }
