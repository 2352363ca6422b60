package knowledge

import "math"

// The clues to whether the best match answers the question, or only comes closest.
const (
	clueNone = iota
	clueScore
	clueLead
	clueMatched
	clueAffinity
	clueUnknown
	clueUnknownName
	clueMissingName
	clueMissingAsked
	clueMissingFigure
	clueComplete
	clueTitleShare
	clueHasCode
	clueLongGuide
	clues
)

// clueWeights are fitted as rankWeights are, by logistic regression.
var clueWeights = [clues][2]float64{
	clueNone:          {-4.05, -4.65},
	clueScore:         {0.102, 0.068},
	clueLead:          {2.95, 2.95},   // over the other passages
	clueMatched:       {1.25, 1.1},    // how many of the question's words it has
	clueAffinity:      {0, 3.2},       // in meaning
	clueUnknown:       {-1, -0.15},    // the share of the question that no document has
	clueUnknownName:   {-0.95, -0.65}, // a product or code that no document has
	clueMissingName:   {-0.8, -0.7},   // one that this page lacks
	clueMissingAsked:  {-0.7, -0.65},  // the weightiest word of the asking sentence that it lacks
	clueMissingFigure: {-0.8, -0.6},   // a figure was asked for, and none is near the question's words
	clueComplete:      {0.3, 0.25},    // it has all or nearly all of the question
	clueTitleShare:    {1.7, 1.15},    // the guide is about this
	clueHasCode:       {0.3, 1.25},    // if that was asked for
	clueLongGuide:     {-0.4, -0.5},   // the answer may well be in another part of it
}

// confidence estimates the chance that the first of matches answers the question.
func (q *query) confidence(matches []*match) float64 {
	return 1 / (1 + math.Exp(-q.weighted(q.clues(matches), clueWeights[:])))
}

func (q *query) clues(matches []*match) []float64 {
	m := matches[0]
	v := [clues]float64{clueNone: 1, clueScore: m.score, clueAffinity: m.affinity, clueLead: m.share}
	second := 0.5 // the runner-up is usually quoted too
	for _, other := range matches[1:] {
		if other.page.passages[other.n].terms == m.page.passages[m.n].terms { // a copy is no rival
			v[clueLead] += other.share
		} else {
			v[clueLead], second = v[clueLead]+second*other.share, 0
		}
	}
	has, all, rarest := 0.0, 1e-9, math.Log(float64(q.all.passages)+2)
	for i, c := range q.concepts {
		if !q.isTopic(i) {
			continue
		}
		unknown, missing := float64(btoi(len(c.forms) == 0)), 1-m.pageHas[i]
		all += c.weight
		v[clueMatched] += m.has[i]
		has += c.weight * m.has[i]
		v[clueUnknown] += c.weight * unknown
		if c.name {
			v[clueUnknownName], v[clueMissingName] = max(v[clueUnknownName], unknown), max(v[clueMissingName], missing)
		}
		if c.asked {
			v[clueMissingAsked] = max(v[clueMissingAsked], missing*c.weight/rarest)
		}
	}
	v[clueMatched], v[clueUnknown] = math.Log1p(v[clueMatched]), v[clueUnknown]/all
	v[clueComplete] = math.Pow(has/all, 4)
	v[clueMissingFigure] = float64(btoi(q.units != nil && m.signs[signFigure] == 0))
	v[clueTitleShare], v[clueHasCode], v[clueLongGuide] = m.signs[signTitleShare], m.signs[signHasCode], math.Log(float64(m.page.inDocument))
	return v[:]
}

// isTopic reports whether concept i says what the question is about.
func (q *query) isTopic(i int) bool { return !q.concepts[i].everyday && (i < q.own || q.leans) }

// related reports whether a match is worth showing at all. One shared word is
// not, unless it is much of the question, or in the title, or the meaning is near.
func (q *query) related(m *match) bool {
	var words, has, all float64
	for i, c := range q.concepts {
		if q.isTopic(i) {
			sure := m.has[i]
			if c.meant != "" { // a guessed spelling is under half a word
				sure = min(sure, 0.45)
			}
			words += sure + float64(btoi(m.title[i] >= typoFit && !actionWords()[c.term]))*sure
			has, all = has+c.weight*sure, all+c.weight
		}
	}
	return all > 0 && (words >= 1.5 || has >= 0.4*all || m.affinity >= 0.25)
}
