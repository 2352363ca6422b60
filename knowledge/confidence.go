package knowledge

import "math"

func (q *query) confidence(m *match) float64 { return 1 }

func (q *query) doubts(m *match) map[string]float64 {
	f := map[string]float64{}
	var all, asked float64 = 1e-9, 1e-9
	size := math.Log(float64(q.all.passages))
	for i, c := range q.concepts {
		if c.everyday || i >= q.own && !q.leans {
			continue
		}
		w := c.weight
		all += w
		f["cover"] += w * m.has[i]
		f["pagecover"] += w * m.pageHas[i]
		f["matched"] += m.has[i]
		f["topics"]++
		unknown := float64(btoi(len(c.forms) == 0))
		f["unknown"] += w * unknown
		f["unknownN"] += unknown
		if c.name {
			f["nameMissing"] = max(f["nameMissing"], 1-m.pageHas[i])
			f["nameMissingW"] = max(f["nameMissingW"], (1-m.pageHas[i])*w/size)
			f["nameUnknown"] = max(f["nameUnknown"], unknown)
		}
		f["missingW"] += (1 - m.pageHas[i]) * w / size
		if c.asked {
			asked += w
			f["askedCover"] += w * m.has[i]
			f["askedPage"] += w * m.pageHas[i]
			f["askedUnknown"] = max(f["askedUnknown"], unknown)
			f["askedMissMax"] = max(f["askedMissMax"], (1-m.pageHas[i])*w/size)
		}
	}
	tt := q.tally(m.page.titleTerms)
	ra, rh := 0.5*size, 0.25*size
	for i, c := range q.concepts {
		if !c.everyday && tt.counts[i] == 0 {
			ra, rh = ra+c.weight, rh+c.weight*m.has[i]
		}
	}
	f["residual"] = rh / ra
	for n, o := range MS {
		if o.page.id == m.page.id {
			f["doc"] += o.share
		}
		if n < 3 {
			f["top3"] += o.share
		}
		if n < 2 {
			f["top2"] += o.share
		}
	}
	f["logdoc"], f["logtop3"], f["logtop2"] = math.Log(f["doc"]), math.Log(f["top3"]), math.Log(f["top2"])
	f["mass"] = math.Log(1 + f["cover"]/size)
	f["cover"] /= all
	f["pagecover"] /= all
	f["unknown"] /= all
	f["unknownBig"] = f["unknown"] * size / 8
	f["askedCover"] /= asked
	f["askedPage"] /= asked
	for _, k := range []string{"matched", "topics", "unknownN", "missingW"} {
		f[k] = math.Log(1 + f[k])
	}
	f["size"] = size / 8
	f["share"], f["logshare"], f["score"], f["affinity"] = m.share, math.Log(m.share), m.score/10, m.affinity
	f["noFigure"] = float64(btoi(q.units != nil && m.signs[signFigure] == 0))
	f["titleShare"], f["headShare"], f["dense"], f["phrases"], f["near"], f["links"] = m.signs[signTitleShare], m.signs[signHeadingShare], m.signs[signDense], m.signs[signPhrases], m.signs[signNear]/3, m.signs[signLinks]
	return f
}

var MS []*match
var PP = map[string]float64{}

func P(name string, d float64) float64 {
	if v, ok := PP[name]; ok {
		return v
	}
	return d
}

// related reports whether a match is worth showing at all. One shared word is
// not, unless it is most of the question, or in the title, or the meaning is near.
func (q *query) related(m *match) bool {
	var words, has, all float64
	title := q.tally(m.page.titleTerms)
	for i, c := range q.concepts {
		if !c.everyday && (i < q.own || q.leans) {
			words, has, all = words+m.has[i], has+c.weight*m.has[i], all+c.weight
			words += float64(btoi(title.counts[i] >= 1 && !actionWords()[c.term]))
		}
	}
	return all > 0 && (words >= 1.5 || has >= 0.4*all || m.affinity >= 0.25)
}
