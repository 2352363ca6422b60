package knowledge

import (
	"slices"
	"strings"

	"example.com/warrant"
)

const (
	quoteBytes = 1200
	// sure is the least Score at which a passage is quoted as the answer.
	sure = 0.5
	// omission marks where an excerpt leaves out part of a list.
	omission = "[…]"
)

// Quote answers without a model. Of what search_guides found, it returns the
// source that is surest to answer the question, with its Quote set to at most
// 1,200 characters of its Text, or false if none is sure enough. Where a list
// is too long to quote whole, a line "[…]" stands for the steps left out.
func Quote(question string, found []warrant.Source) (warrant.Source, bool) {
	var best warrant.Source
	for _, source := range found {
		if source.Score > best.Score && strings.TrimSpace(source.Text) != "" {
			best = source
		}
	}
	if best.Score < sure {
		return warrant.Source{}, false
	}
	if best.Quote = strings.TrimSpace(best.Text); len(best.Quote) <= quoteBytes {
		return best, true
	}
	_, passages := split(best.Text)
	s := stemmer{}
	asked, fits := strings.Fields(s.terms(question)), make([]float64, len(passages))
	for i, p := range passages {
		has := strings.Fields(s.terms(p.text))
		for _, term := range asked {
			fits[i] += float64(btoi(slices.Contains(has, term)))
		}
		if p.heading == best.Heading {
			fits[i] += float64(len(asked))
		}
	}
	best.Quote = surround(passages, fits, slices.Index(fits, slices.Max(fits)))
	return best, true
}

// surround gives passage n with as much of its surroundings as a quote has
// room for. The rest of a list comes first, then what fits the question better.
func surround(passages []passage, fits []float64, n int) string {
	var blocks []passage
	var owners []int
	for i := max(n-4, 0); i < min(n+6, len(passages)); i++ {
		parts := []passage{passages[i]}
		if i != n {
			parts = paragraphs(passages[i])
		}
		blocks, owners = append(blocks, parts...), append(owners, slices.Repeat([]int{i}, len(parts))...)
	}
	from := slices.Index(owners, n)
	to := from + 1
	if len(excerpt(blocks, from, to)) > quoteBytes { // a table's header is too wide
		blocks[from].resume = omission + "\n\n"
	}
	// worth is below 0 for a block that must stay out.
	worth := func(added, edge, from, to int) float64 {
		if from < 0 || to > len(blocks) || blocks[added].printed != passages[n].printed || len(excerpt(blocks, from, to)) > quoteBytes {
			return -1
		}
		fit := fits[owners[added]] / fits[n]
		switch {
		case blocks[edge].resume != "":
			return 3
		case blocks[added].heading == passages[n].heading:
			return fit + P("same", 0) + P("fwd", 0)*float64(btoi(owners[added] > n))
		case fit < P("other", 0.8):
			return -1
		}
		return fit + P("fwd", 0)*float64(btoi(owners[added] > n))
	}
	for {
		back, on := worth(from-1, from, from-1, to), worth(to, to, from, to+1)
		switch {
		case back > on:
			from--
		case on >= 0:
			to++
		default:
			return excerpt(blocks, from, to)
		}
	}
}

// paragraphs divides a passage wherever no list, table or code block is cut.
func paragraphs(p passage) (parts []passage) {
	_, lines := outline(p.resume + p.text)
	text, start := p.text, 0
	for _, l := range lines {
		if at := l.at - len(p.resume); at > 0 && l.bond <= bondParagraph && parts != nil || at > 0 && l.bond <= bondParagraph && p.resume == "" {
			p.text = text[start:at]
			parts = append(parts, p)
			start, p.resume = at, ""
		}
	}
	p.text = text[start:]
	return append(parts, p)
}

// excerpt joins passages, and marks an edge that cuts a list, table or code block.
func excerpt(passages []passage, from, to int) string {
	text := strings.TrimLeft(join(passages[from:to]), "\n")
	mark, rest, _ := strings.Cut(text, "\n")
	if _, ok := pageMark(mark); ok {
		text = strings.TrimLeft(rest, "\n")
	}
	text = passages[from].resume + strings.TrimRight(text, " \n")
	if to < len(passages) && passages[to].resume != "" {
		opening, _, _ := strings.Cut(passages[to].resume, "\n")
		text = strings.TrimRight(text+"\n\n"+omission+"\n"+fenceMark(opening), "\n")
	}
	return text
}

func join(passages []passage) string {
	var text strings.Builder
	for _, p := range passages {
		text.WriteString(p.text)
	}
	return text.String()
}
