package knowledge

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// The signs that a passage answers a question.
const (
	signWords = iota
	signCover
	signTitle
	signTitleShare
	signHeadingShare
	signPhrases
	signDense
	signFigure
	signPage
	signNeighbours
	signLinks
	signNear
	signPageNear
	signHasFigure
	signHasCode
	signLength
	signIntroduction
	signs
)

// rankWeights says what each sign is worth, without an embedder and with one.
// They were fitted by softmax regression on the sets that docs/documents.md names.
var rankWeights = [signs][2]float64{
	signWords:        {2.05, 1.05},  // BM25, with its title and headings
	signCover:        {1.3, 1.15},   // how much of the question it has at all
	signTitle:        {0.8, 0.45},   // how much of the question its title has
	signTitleShare:   {1.6, 1},      // how much of its title is in the question
	signHeadingShare: {1.6, 0.4},    // the same for its headings
	signPhrases:      {0.3, 0.35},   // see tally
	signDense:        {1.5, 1.2},    // see tally
	signFigure:       {0.6, 1},      // see tally
	signPage:         {1.5, 0.85},   // BM25 of its page
	signNeighbours:   {0.2, 0.2},    // of the passages before and after it
	signLinks:        {-0.8, -0.9},  // a list of links only points at the answer
	signNear:         {0, 1},        // in meaning
	signPageNear:     {0, 0.95},     // of its page's nearest passage
	signHasFigure:    {1.05, 0.5},   // if one was asked for
	signHasCode:      {0.4, 0.8},    // likewise
	signLength:       {0.25, 0.7},   // embeddings favour scraps
	signIntroduction: {-0.3, -0.35}, // it names every topic, and settles none
}

// A match is a passage, and how it fits a question.
type match struct {
	page  *page
	n     int
	signs [signs]float64
	score float64
	share float64 // the chance that it is the right one, if any is
	// These say how well each concept is present in it, its page and its title.
	has, pageHas, title []float64
	affinity            float64
}

func (m *match) passage() passage { return m.page.passages[m.n].passage }

// rank scores every passage of the pages, best first.
func (q *query) rank(pages []*page, near closeness) (matches []*match) {
	q.embedded = near.cosines != nil
	for _, page := range pages {
		matches = append(matches, q.measure(page, near)...)
	}
	for _, m := range matches {
		m.score = q.weighted(m.signs[:], rankWeights[:])
	}
	slices.SortStableFunc(matches, func(a, b *match) int { return cmp.Compare(b.score, a.score) })
	total := 0.0
	for _, m := range matches {
		m.share = math.Exp(m.score - matches[0].score)
		total += m.share
	}
	for _, m := range matches {
		m.share /= total
	}
	return matches
}

func (q *query) weighted(values []float64, weights [][2]float64) (sum float64) {
	for i, value := range values {
		sum += value * weights[i][btoi(q.embedded)]
	}
	return sum
}

// bm25 is what a word adds: said again it counts for less and less (k), and
// for less in a longer text (b). Being in a title or heading counts as one use.
func bm25(count, inTitles, relativeLength, k, b float64) float64 {
	count = count/(1-b+b*relativeLength) + inTitles
	return count * (k + 1) / (count + k)
}

// measure reads the signs of a page's passages.
func (q *query) measure(page *page, near closeness) []*match {
	scale := 1e-9 // so that long and short questions score alike
	for _, c := range q.concepts {
		scale = math.Hypot(scale, c.weight*float64(min(c.passages, 1)))
	}
	relative := func(t tally, of int) float64 { return float64(t.length) * float64(of) / float64(max(q.all.uses, 1)) }
	matches, title := make([]*match, len(page.passages)), q.tally(page.titleTerms)
	whole, pageHas := tally{counts: make([]float64, len(q.concepts))}, make([]float64, len(q.concepts))
	for n, p := range page.passages {
		body, heading := q.tally(p.terms), q.tally(p.headingTerms)
		m := &match{page: page, n: n, has: make([]float64, len(q.concepts)), pageHas: pageHas, title: title.counts}
		s := &m.signs
		for i, c := range q.concepts {
			if m.has[i] = min(max(body.counts[i], title.counts[i], heading.counts[i]), 1); m.has[i] == 0 {
				continue
			}
			weight, inTitle := c.weight/scale, min(title.counts[i], 1)
			s[signWords] += weight * bm25(body.counts[i], inTitle+min(heading.counts[i], 1), relative(body, q.all.passages), 1.8, 0.45)
			s[signCover] += weight * m.has[i]
			s[signTitle] += weight * inTitle
			pageHas[i] = max(pageHas[i], m.has[i])
			whole.counts[i] += body.counts[i]
		}
		whole.length += body.length
		s[signHeadingShare], s[signTitleShare] = heading.matched/float64(heading.length+1), title.matched/float64(title.length+1)
		s[signPhrases], s[signDense], s[signFigure] = max(body.phrases, heading.phrases, title.phrases)/scale, body.dense/scale, body.figure/scale
		s[signHasFigure], s[signHasCode] = float64(btoi(body.hasFigure)), float64(btoi(q.code && strings.Contains(p.text, "`")))
		s[signLength] = math.Log(float64(body.length + 5))
		s[signIntroduction] = float64(btoi(p.heading == "" && page.inDocument > 3))
		s[signLinks] = min(float64(strings.Count(p.text, "](")*5)/float64(body.length+5), 1)
		if cosines := near.cosines[page.key]; n < len(cosines) {
			s[signNear], s[signPageNear], m.affinity = near.standing(cosines[n]), near.standing(slices.Max(cosines)), near.affinity(cosines[n])
		}
		matches[n] = m
	}
	words := 0.0
	for i, c := range q.concepts {
		words += c.weight / scale * bm25(whole.counts[i], min(title.counts[i], 1), relative(whole, q.all.pages), 2.2, 0.85)
	}
	for n, m := range matches {
		m.signs[signPage] = words
		m.signs[signNeighbours] = (matches[max(n-1, 0)].signs[signWords] + matches[min(n+1, len(matches)-1)].signs[signWords]) / 2
	}
	return matches
}
