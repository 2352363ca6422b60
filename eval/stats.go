package eval

import "math"

const z95 = 1.959964

// A Score is a metric's mean over cases, with its 95% interval.
type Score struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Sum is over runs. For a metric that holds or fails, it counts those where it held.
	Sum   float64 `json:"sum"`
	Runs  int     `json:"runs"`
	Cases int     `json:"cases"`
}

// A tally is one metric over the repeats of one case.
type tally struct {
	sum  float64
	runs int
}

func (t tally) mean() float64 { return t.sum / float64(t.runs) }

// estimate gives a Wilson interval on the effective number of runs, after Korn
// and Graubard. Repeats that agree count as one run, and repeats that vary as
// freely as cases do count in full.
func estimate(cases []tally) Score {
	s := Score{Cases: len(cases)}
	n := float64(len(cases))
	for _, c := range cases {
		s.Mean, s.Sum, s.Runs = s.Mean+c.mean(), s.Sum+c.sum, s.Runs+c.runs
	}
	s.Mean /= n
	// Two made-up cases, one that always fails and one that always passes, stand
	// for the rare case that the sample missed. Without them, coverage falls to 82%.
	p := s.Mean
	squares := p*p + (1-p)*(1-p)
	for _, c := range cases {
		squares += (c.mean() - p) * (c.mean() - p)
	}
	effective := max(n, min(p*(1-p)*n*n/squares, float64(s.Runs)))
	k := z95 * z95 / effective
	centre, half := (p+k/2)/(1+k), math.Sqrt(k*p*(1-p)+k*k/4)/(1+k)
	s.Low, s.High = max(0, min(p, centre-half)), min(1, max(p, centre+half))
	return s
}

// passHat estimates, for each k from 1, the chance that k runs of a case all
// pass. It stops at the most runs that any case has.
func passHat(cases []tally) []float64 {
	sums, counts := []float64{}, []float64{}
	for _, c := range cases {
		chance := 1.0
		for k := range c.runs {
			if k == len(sums) {
				sums, counts = append(sums, 0), append(counts, 0)
			}
			chance *= max(0, c.sum-float64(k)) / float64(c.runs-k)
			sums[k], counts[k] = sums[k]+chance, counts[k]+1
		}
	}
	for k := range sums {
		sums[k] /= counts[k]
	}
	return sums
}

// signFlip is the two-sided paired permutation test: the chance of a total
// this far from zero if each change were as likely to have gone the other way.
func signFlip(changes []float64) float64 {
	const exactUpTo = 20
	total, squares, smallest := 0.0, 0.0, math.Inf(1)
	for _, d := range changes {
		total, squares, smallest = total+d, squares+d*d, min(smallest, math.Abs(d))
	}
	if len(changes) > exactUpTo { // the normal limit, corrected for continuity
		return math.Erfc(max(0, math.Abs(total)-smallest) / math.Sqrt(2*squares))
	}
	var share func(rest []float64, sum float64) float64
	share = func(rest []float64, sum float64) float64 {
		switch {
		case len(rest) > 0:
			return (share(rest[1:], sum+rest[0]) + share(rest[1:], sum-rest[0])) / 2
		case math.Abs(sum) >= math.Abs(total)-1e-9:
			return 1
		}
		return 0
	}
	return share(changes, 0)
}
