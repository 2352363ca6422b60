package research

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"example.com/warrant/internal/keywords"
	"example.com/warrant/internal/lazy"
)

// gap marks where a quotation leaves something out.
const gap = "[…]"

// An interest is the stems of what is being asked about.
type interest []string

// missing gives the stems that text lacks.
func (in interest) missing(text string) []string {
	has := keywords.Stems(text)
	return slices.DeleteFunc(slices.Clone(in), func(stem string) bool {
		_, ok := slices.BinarySearch(has, stem)
		return ok
	})
}

// share is the part of the interest that text has, from 0 to 1.
func (in interest) share(text string) float64 {
	return float64(len(in)-len(in.missing(text))) / float64(max(len(in), 1))
}

// enough reports whether a share makes a text relevant: half of the words and at least two, or any four.
func (in interest) enough(share float64) bool {
	words := math.Round(share * float64(len(in)))
	return words >= 4 || share >= 0.5 && (words >= 2 || len(in) == 1)
}

// A passage is blocks that stand together under one heading.
type passage struct {
	heading string
	blocks  []string
}

func (p passage) text() string { return strings.Join(p.blocks, "\n\n") }

// passage finds the part of a document, in about size bytes, that is most to the point.
func (in interest) passage(title, document string, size int) (best passage) {
	all := slices.DeleteFunc(blocks(document), func(block string) bool { return strings.HasPrefix(block, "<!--") })
	stems, titled := make([][]string, len(all)), keywords.Stems(title)
	for i, block := range all {
		stems[i] = keywords.Stems(inlineLink().ReplaceAllString(block, "$1"))
	}
	// A word that is all over the document, or in its title, does not tell its parts apart.
	weights, total := make([]float64, len(in)), 1e-9
	for w, stem := range in {
		count := 0.5
		for _, has := range stems {
			if slices.Contains(has, stem) {
				count++
			}
		}
		if weights[w] = min(math.Log(1+float64(len(all))/count), 2); slices.Contains(titled, stem) {
			weights[w] /= 3
		}
		total += weights[w]
	}
	cover := func(parts ...[]string) (sum float64) {
		for w, stem := range in {
			if slices.ContainsFunc(parts, func(has []string) bool { return slices.Contains(has, stem) }) {
				sum += weights[w] / total
			}
		}
		return sum
	}
	heading, named, opens, most := "", []string(nil), true, 0.0
	for i, block := range all {
		if level := headingLevel(block); level > 0 {
			if heading, named, opens = strings.TrimSpace(block[level:]), stems[i], true; i == 0 {
				heading = "" // the title
			}
			continue
		}
		if !opens && (cover(stems[i]) == 0 || isCode(block)) {
			continue
		}
		p := passage{heading, fill(all[i:], size, heading == "" && opens)}
		// A heading that names the topic says more than a mention, and a section reads best from its start.
		score := 0.01 + cover(append(stems[i:i+len(p.blocks):i+len(p.blocks)], named)...) + cover(named)*1.2 + cover(stems[i])/4
		if opens {
			score += 0.25
		}
		if slices.ContainsFunc(p.blocks, isCode) {
			score += 0.1
		}
		if score *= min(float64(len(inlineLink().ReplaceAllString(p.text(), "")))/120, 1); score > most { // a list of links says nothing
			best, most = p, score
		}
		opens = false
	}
	return best
}

// fill takes blocks up to the next heading or about size bytes. A bare
// introduction runs on into what it introduces, and so does a lead-in.
func fill(all []string, size int, opensDocument bool) (taken []string) {
	leadIn := func() bool {
		return len(taken) > 0 && leadsIn().MatchString(taken[len(taken)-1])
	}
	used := 0
	for _, block := range all {
		if headingLevel(block) > 0 && (!opensDocument || used > size/2) || len(taken) > 0 && used+len(block) > size && (!leadIn() || used+len(block) > size+600) {
			break
		}
		taken, used = append(taken, block), used+len(block)
	}
	for leadIn() && len(taken) > 1 {
		taken = taken[:len(taken)-1]
	}
	return taken
}

// leadsIn matches a block that ends in a colon, a heading, or a label in bold.
var leadsIn = lazy.Regexp(`:$|^#+ .*$|^\*\*[^*]{1,60}\*\*$`)

func isCode(block string) bool {
	return strings.Contains(block, "```") || strings.Contains(block, "~~~")
}

// gist gives the sentences of text that are most to the point, in their own
// order and in about size bytes. Results and conclusions are favoured.
func (in interest) gist(text string, size int) string {
	all := sentences(text)
	scores, order := make([]float64, len(all)), make([]int, len(all))
	for i, sentence := range all {
		scores[i], order[i] = in.share(sentence), i
		switch {
		case strings.Contains(strings.ToLower(sentence), "conclu") || i == len(all)-1 && scores[i] > 0:
			scores[i] += 0.5
		case scores[i] > 0 && finding().MatchString(sentence):
			scores[i] += 0.25
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	chosen, whole := make([]bool, len(all)), len(text) <= size
	for rank, i := range order {
		if whole || scores[i] > 0 && (len(all[i]) <= size || rank == 0 && len(all[i]) <= 2*size) {
			chosen[i], size = true, size-len(all[i])
		}
	}
	var parts []string
	for i, sentence := range all {
		if chosen[i] && len(parts) > 0 && !chosen[i-1] {
			parts = append(parts, gap)
		}
		if chosen[i] {
			parts = append(parts, sentence)
		}
	}
	return strings.Join(parts, " ")
}

var finding = lazy.Regexp(`(?i)\b(results?|found|show(s|ed)?|demonstrated?|suggests?|indicates?)\b|\d%`)

// quote gives a passage as a Markdown quotation that holds no link, image, HTML or citation.
// Steps and commands are quoted whole, and long prose by its best sentences.
func (in interest) quote(p passage, size int) string {
	var lines []string
	fenced := false
	unlinked := slices.Clone(p.blocks)
	for i, block := range unlinked {
		if level := headingLevel(block); level > 0 {
			block = "**" + strings.TrimSpace(block[level:]) + "**"
		}
		if unlinked[i] = block; !isCode(block) {
			unlinked[i] = inlineLink().ReplaceAllString(block, "$1")
		}
	}
	for line := range strings.SplitSeq(strings.Join(unlinked, "\n\n"), "\n") {
		words := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(words, "```") || strings.HasPrefix(words, "~~~"):
			line, fenced = "```", !fenced
		case !fenced && !strings.HasPrefix(line, "    "): // which may be code
			line = line[:len(line)-len(strings.TrimLeft(line, " "))] + strings.ReplaceAll(literal(inlineLink().ReplaceAllString(words, "$1")), `\|`, "|")
		}
		lines = append(lines, strings.TrimRight("> "+line, " \r"))
	}
	whole := strings.Join(lines, "\n")
	if _, embeds := links(whole); len(whole) <= size || len(p.blocks) > 1 {
		if !embeds && !fenced && citations(whole) == nil {
			return whole
		}
	}
	if gist := in.gist(p.text(), size); gist != "" {
		return "> " + literal(gist)
	}
	return ""
}
