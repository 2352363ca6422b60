package research

import (
	"cmp"
	"slices"
	"strings"

	"example.com/warrant/internal/keywords"
)

// gap marks where a quotation leaves something out.
const gap = "[…]"

// An interest is the stems of what is being asked about.
type interest []string

// share is the part of the interest that text has, from 0 to 1.
func (in interest) share(text string) float64 {
	has, found := keywords.Stems(text), 0
	for _, stem := range in {
		if _, ok := slices.BinarySearch(has, stem); ok {
			found++
		}
	}
	return float64(found) / float64(max(len(in), 1))
}

// A passage is blocks that stand together under one heading.
type passage struct {
	heading string
	blocks  []string
}

func (p passage) text() string { return strings.Join(p.blocks, "\n\n") }

// passage finds the part of a document, in about size bytes, that is most to the point.
func (in interest) passage(title, document string, size int) (best passage) {
	all := blocks(document)
	heading, opens, most := "", true, 0.0
	for i, block := range all {
		if level := headingLevel(block); level > 0 {
			heading, opens = strings.TrimSpace(block[level:]), true
			continue
		}
		own := in.share(block)
		if strings.HasPrefix(block, "<!--") || !opens && (own == 0 || isCode(block)) {
			continue
		}
		p := passage{heading, fill(all[i:], size)}
		text := p.text()
		// A heading that names the topic says more than a mention, and a section reads best from its start.
		score := in.share(title+" "+heading+" "+text) + in.share(text)/2 + in.share(heading)/2 + own/4
		if opens {
			score += 0.15
		}
		if slices.ContainsFunc(p.blocks, isCode) {
			score += 0.1
		}
		if score *= min(float64(len(inlineLink().ReplaceAllString(text, "")))/120, 1); score > most { // a list of links says nothing
			best, most = p, score
		}
		opens = false
	}
	return best
}

// fill takes blocks up to the next heading or about size bytes. A lead-in stays with what it announces.
func fill(all []string, size int) (taken []string) {
	leadIn := func() bool { return len(taken) > 0 && strings.HasSuffix(taken[len(taken)-1], ":") }
	for _, block := range all {
		if headingLevel(block) > 0 || len(taken) > 0 && len(block) > size && (!leadIn() || len(block) > size+600) {
			break
		}
		if !strings.HasPrefix(block, "<!--") {
			taken, size = append(taken, block), size-len(block)
		}
	}
	for leadIn() && len(taken) > 1 {
		taken = taken[:len(taken)-1]
	}
	return taken
}

func isCode(block string) bool {
	return strings.Contains(block, "```") || strings.Contains(block, "~~~")
}

// gist gives the sentences of text that are most to the point, in their own
// order and in about size bytes. The last, where an abstract concludes, is favoured.
func (in interest) gist(text string, size int) string {
	all := sentences(text)
	scores, order := make([]float64, len(all)), make([]int, len(all))
	for i, sentence := range all {
		scores[i], order[i] = in.share(sentence), i
		if i == len(all)-1 {
			scores[i] += 0.4
		} else if scores[i] > 0 && finding().MatchString(sentence) {
			scores[i] += 0.25
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	chosen := make([]bool, len(all))
	for rank, i := range order {
		if len(text) <= size || scores[i] > 0 && (len(all[i]) <= size || rank == 0 && len(all[i]) <= 2*size) {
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

var finding = pattern(`(?i)\b(results?|conclu\w+|found|show(s|ed)?|demonstrated?|suggests?|indicates?)\b|\d%`)

// quote gives a passage as a Markdown quotation that holds no link, image, HTML or citation.
// Steps and commands are quoted whole, and long prose by its best sentences.
func (in interest) quote(p passage, size int) string {
	var lines []string
	fenced := false
	for line := range strings.SplitSeq(p.text(), "\n") {
		words := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(words, "```") || strings.HasPrefix(words, "~~~"):
			line, fenced = "```", !fenced
		case !fenced:
			line = strings.ReplaceAll(literal(inlineLink().ReplaceAllString(words, "$1")), `\|`, "|")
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
		return "> " + strings.ReplaceAll(literal(gist), literal(gap), gap)
	}
	return ""
}
