package extract

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// dropRunningText takes out page numbers, and the headers and footers that most pages
// repeat. Each of these stays once, at the end of the last page that has it.
func (l *layout) dropRunningText(pages [][]pdfBlock) {
	type running struct {
		text string
		y    float64
	}
	margins, count := make([]map[*pdfLine]running, len(pages)), map[running]int{}
	for i, page := range pages {
		if len(page) < 2 {
			continue
		}
		margins[i] = map[*pdfLine]running{}
		byHeight := func(a, b pdfBlock) int { return cmp.Compare(a[0].top, b[0].top) }
		for _, block := range []pdfBlock{slices.MaxFunc(page, byHeight), slices.MinFunc(page, byHeight)} {
			if first := block[0].cells[0]; len(block) <= 2 && !block.isTable() && math.Round(first.size) <= l.bodySize {
				key := running{withoutNumber(paragraphText(block), i+1), math.Round(block[0].top)}
				margins[i][&block[0]] = key
			}
		}
		for _, key := range margins[i] {
			count[key]++
		}
	}
	kept := map[running]bool{}
	for i := len(pages) - 1; i >= 0; i-- {
		var body, once []pdfBlock
		for _, block := range pages[i] {
			switch key, found := margins[i][&block[0]]; {
			case found && key.text == "":
			case !found || count[key] < 3 || 3*count[key] < len(pages):
				body = append(body, block)
			case !kept[key]:
				once, kept[key] = append(once, block), true
			}
		}
		pages[i] = append(body, once...)
	}
}

// withoutNumber takes a page's number out of text that is only that, or calls it one.
func withoutNumber(text string, page int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '/' })
	at := slices.Index(words, strconv.Itoa(page))
	if at < 0 || at > 0 && at < len(words)-3 && !strings.EqualFold(words[at-1], "page") {
		return text
	}
	return strings.Trim(strings.Join(slices.Delete(words, at, at+1), " "), "-– ")
}

// withHeader gives the rest of a table the header that it had on the page before.
func withHeader(block, before pdfBlock) pdfBlock {
	if !before.isTable() || block[0].text() == before[0].text() || block[0].cells[0].bold || !sameColumns(widest(block), widest(before)) {
		return block
	}
	return append(pdfBlock{before[0]}, block...)
}
