package knowledge

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// P is scaffolding.
var P = map[string]float64{"ctx": 0.3, "decay": 0.6, "syn": 0.4, "rep": 0.5, "everyday": 0.35, "asked": 1.4, "name": 1.2, "burst": .2, "dense": .6, "fig": .06, "cov": .2,
	"k1": 1.2, "b": 0.4, "title": 2, "head": 2, "page": 0.8, "pair": 0.3, "near": 0.12, "nearpage": 0.1, "pk1": 1.5, "pb": 0.7, "ptitle": 2, "bcap": 4, "unh": 1, "win": 12, "other": 0.8}

// A match is a passage, and how it fits a question.
type match struct {
	page  *page
	n     int
	score float64
	// has says how well each concept is present, from 0 to 1.
	has, pageHas               []float64
	words, near, figure, dense float64
}

func (m *match) passage() passage { return m.page.passages[m.n].passage }

// A tally counts a text's terms by concept.
type tally struct {
	counts []float64
	pairs  map[[2]int]bool
	length int
	dense  float64
	figure float64
}

type form struct {
	concept int
	fit     float64
}

func (q *query) tally(terms string) tally {
	if q.forms == nil {
		q.forms = map[string][]form{}
		for i, c := range q.concepts {
			for term, fit := range c.forms {
				q.forms[term] = append(q.forms[term], form{i, fit})
			}
		}
	}
	t := tally{counts: make([]float64, len(q.concepts))}
	var recent [2][]form
	seen, number, win := make([]int, len(q.concepts)), -9, int(P["win"])
	around := func() (weight float64) {
		for i, at := range seen {
			if at > 0 && t.length-at < win {
				weight += q.concepts[i].weight() * min(t.counts[i], 1)
			}
		}
		return weight
	}
	for term := range strings.FieldsSeq(terms) {
		forms := q.forms[term]
		for _, f := range forms {
			if f.fit == 1 {
				t.counts[f.concept]++
			} else {
				t.counts[f.concept] = max(t.counts[f.concept], f.fit)
			}
			for _, before := range recent {
				for _, g := range before {
					for _, pair := range [...][2]int{{g.concept, f.concept}, {f.concept, g.concept}} {
						if q.pairs[pair] {
							if t.pairs == nil {
								t.pairs = map[[2]int]bool{}
							}
							t.pairs[pair] = true
						}
					}
				}
			}
		}
		for _, f := range forms {
			seen[f.concept] = t.length + 1
		}
		if len(forms) > 0 {
			t.dense = max(t.dense, around())
		}
		if q.units != nil {
			unit := strings.TrimLeft(term, "0123456789")
			if unit != term || numberWords()[term] {
				number = t.length
			}
			if t.length-number <= 2 && q.units[unit] {
				t.figure = 1
			}
		}
		recent[0], recent[1] = recent[1], forms
		t.length++
	}
	return t
}

// total is the weight of the concepts that t has.
func (q *query) total(t tally) (weight float64) {
	for i, c := range q.concepts {
		weight += c.weight() * min(t.counts[i], 1)
	}
	return weight
}

// saturate is BM25's curve: a word said again counts for less and less.
func saturate(count, k float64) float64 { return count * (k + 1) / (count + k) }

// rank scores every passage of the pages by BM25 with fields, and adds its
// page's score, the question's phrases, and closeness in meaning.
func (q *query) rank(pages []*page, near closeness) []*match {
	var matches []*match
	pageLength := q.length * float64(q.passages) / float64(max(q.pages, 1))
	for _, page := range pages {
		title := q.tally(page.titleTerms)
		whole := tally{counts: make([]float64, len(q.concepts))}
		pageHas := make([]float64, len(q.concepts))
		first := len(matches)
		for n, p := range page.passages {
			body, heading := q.tally(p.terms), q.tally(p.headingTerms)
			m := &match{page: page, n: n, has: make([]float64, len(q.concepts)), pageHas: pageHas}
			norm := 1 - P["b"] + P["b"]*max(float64(body.length)/q.length, P["floor"])
			for i, c := range q.concepts {
				count := body.counts[i]/norm + P["title"]*min(title.counts[i], 1) + P["head"]*min(heading.counts[i], 1)
				m.words += c.weight() * saturate(count, P["k1"])
				m.has[i] = min(max(body.counts[i], title.counts[i], heading.counts[i]), 1)
				pageHas[i] = max(pageHas[i], m.has[i])
				whole.counts[i] += body.counts[i]
			}
			for pair := range body.pairs {
				m.words += P["pair"] * min(q.concepts[pair[0]].weight(), q.concepts[pair[1]].weight())
			}
			m.words += P["dense"] * body.dense
			m.figure, m.dense = body.figure, body.dense
			whole.length += body.length
			if n < len(near[page.key]) {
				m.near = float64(near[page.key][n])
			}
			matches = append(matches, m)
		}
		score, norm := 0.0, 1-P["pb"]+P["pb"]*float64(whole.length)/pageLength
		for i, c := range q.concepts {
			score += c.weight() * saturate(whole.counts[i]/norm+P["ptitle"]*min(title.counts[i], 1), P["pk1"])
		}
		var own []float64
		for _, m := range matches[first:] {
			own = append(own, m.words)
		}
		for n, m := range matches[first:] {
			m.words += P["page"]*score + P["nb"]*(own[max(n-1, 0)]+own[min(n+1, len(own)-1)])/2
			for i, c := range q.concepts {
				m.words += P["cov"]*c.weight()*m.has[i] + P["pcov"]*c.weight()*pageHas[i]
			}
		}
	}
	best := 1e-9
	for _, m := range matches {
		best = max(best, m.words)
	}
	for _, m := range matches {
		m.score = m.words/best + P["near"]*m.near + P["fig"]*m.figure
		if len(near[m.page.key]) > 0 {
			m.score += P["nearpage"] * float64(slices.Max(near[m.page.key]))
		}
	}
	slices.SortStableFunc(matches, func(a, b *match) int { return cmp.Compare(b.score, a.score) })
	return matches
}

// confidence is the share of the question that a match covers.
func (q *query) confidence(m *match) float64 {
	var has, all float64
	for i, c := range q.concepts {
		if !c.earlier {
			has, all = has+c.weight()*m.has[i], all+c.weight()
		}
	}
	return math.Round(100*has/max(all, 1e-9)) / 100
}
