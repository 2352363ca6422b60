package knowledge

import (
	"cmp"
	"slices"
	"strings"

	"example.com/warrant"
)

const (
	// quoteBytes is the room for an answer's quotes, each under its title and with "> " before its lines.
	quoteBytes = 1400
	// sure is the least Score at which a passage is quoted as the answer.
	sure = 0.65
	// omission marks where an excerpt leaves out part of a list, table or code block.
	omission = "[…]"
)

// Quote answers without a model. Of what search_guides found, it returns the
// source that is surest to answer the question, or nothing if none is sure
// enough. Sources that are nearly as likely follow while there is room: the
// quotes come to about 1,400 characters at most. Each has its Quote set. Where
// a list is too long to quote whole, a line "[…]" stands for the rest.
func Quote(question string, found []warrant.Source) []warrant.Source {
	order := make([]int, len(found))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(found[b].Score, found[a].Score) })
	if len(found) == 0 || found[order[0]].Score < sure {
		return nil
	}
	best := found[order[0]]
	order = slices.DeleteFunc(order, func(i int) bool {
		return found[i].Score < 0.3*best.Score && (found[i].ID != best.ID || found[i].Score < 0.2*best.Score)
	})
	order = order[:min(len(order), 3)]
	quotes, room := make([]warrant.Source, len(found)), quoteBytes
	for n, i := range order {
		source := found[i]
		label := 2
		if !slices.ContainsFunc(quotes, func(s warrant.Source) bool { return s.ID == source.ID }) {
			label = len(source.Title) + 12
		}
		source.Quote = focus(question, source, room-label)
		if n+1 < len(order) { // leave room for the next, but not by cutting a procedure
			spare := min(quotedSize(found[order[n+1]].Text)+40, briefBytes)
			if brief := focus(question, source, room-label-spare); brief != "" && !strings.Contains(brief, omission) {
				source.Quote = brief
			}
		}
		if size := label + quotedSize(source.Quote); source.Quote != "" && (n == 0 || size <= room) {
			quotes[i], room = source, room-size
		}
	}
	// The order of found keeps each guide's passages as they stand in it.
	return slices.DeleteFunc(quotes, func(s warrant.Source) bool { return s.Quote == "" })
}

func quotedSize(text string) int { return len(text) + 2*strings.Count(text, "\n") + 2 }

// focus returns the paragraphs of a source that have most of the question, in
// limit bytes unless the best of them is longer. It leaves out the guide's title.
func focus(question string, source warrant.Source, limit int) string {
	text := source.Text
	if first, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "# ") {
		text = rest
	}
	_, blocks := split(text, bondStep)
	s := stemmer{}
	asked := slices.Compact(slices.Sorted(strings.FieldsSeq(s.terms(question[:min(len(question), maxQueryBytes)]))))
	// What the title and headings say goes for every paragraph, so it tells none apart.
	above := strings.Fields(s.terms(source.Title + " " + source.Heading))
	has, common := make([][]string, len(blocks)), map[string]float64{}
	for i, block := range blocks {
		for _, term := range strings.Fields(s.terms(block.text)) {
			if slices.Contains(asked, term) && !slices.Contains(has[i], term) {
				has[i] = append(has[i], term)
				common[term]++
			}
		}
	}
	fit := func(i int) (sum float64) {
		for _, term := range has[i] {
			sum += 1 / common[term] / float64(1+btoi(everydayWords()[term])+btoi(slices.Contains(above, term)))
		}
		return sum
	}
	best, most := "", -1.0
	for from := range blocks {
		to, sum := from+1, fit(from)
		for ; to < len(blocks) && quotedSize(excerpt(blocks, from, to+1)) <= limit; to++ {
			sum += fit(to) * 0.9
		}
		for to > from && to < len(blocks)+btoi(blocks[to-1].isHeading()) && (blocks[to-1].isHeading() || leadsIn(strings.TrimSpace(blocks[to-1].text))) {
			to--
		}
		if sum += 0.1; from > 0 { // the passage that was found starts the source
			sum *= 0.6
			if blocks[from].resume != "" || leadsIn(strings.TrimSpace(blocks[from-1].text)) {
				sum /= 2
			}
		}
		if to > from && sum > most {
			best, most = excerpt(blocks, from, to), sum
		}
		if to == len(blocks) && from == 0 {
			break
		}
	}
	return best
}

func (p passage) isHeading() bool {
	level, _ := heading(p.text)
	return level > 0 && !strings.Contains(strings.TrimSpace(p.text), "\n")
}
