package eval

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
)

// A Comparison sets two results side by side, on the cases that they share.
type Comparison struct {
	Before Side `json:"before"`
	After  Side `json:"after"`
	// Cases counts the shared cases, and LeftOut those that only one side has scores for.
	Cases   int      `json:"cases"`
	LeftOut int      `json:"left_out"`
	Changes []Change `json:"changes"`
	// Better and Worse are the cases whose pass rate moved.
	Better []CaseChange `json:"better"`
	Worse  []CaseChange `json:"worse"`
}

// A Side is one result's totals over the shared cases.
type Side struct {
	Label string `json:"label"`
	Summary
}

// A Change is how one metric moved.
type Change struct {
	Metric Metric  `json:"metric"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Moved counts the cases whose score differs.
	Moved int `json:"moved"`
	// P is the chance of a difference this large from noise alone, by a paired
	// permutation test over cases. Significant says that it is under 0.05,
	// which takes at least six cases that moved.
	P           float64 `json:"p"`
	Significant bool    `json:"significant"`
}

// A CaseChange is how one case's pass rate moved.
type CaseChange struct {
	ID     string  `json:"id"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Causes are the faults of the worse side.
	Causes []string `json:"causes"`
}

// Compare pairs the cases that ask and expect the same, whatever their ids and order.
func Compare(before, after *Result) (*Comparison, error) {
	waiting := map[string][]CaseResult{}
	for _, c := range before.Cases {
		waiting[c.key()] = append(waiting[c.key()], c)
	}
	var old, now []CaseResult
	pairs := 0
	for _, c := range after.Cases {
		key := c.key()
		if same := waiting[key]; len(same) > 0 {
			waiting[key], pairs = same[1:], pairs+1
			if same[0].tally(Pass, false).runs > 0 && c.tally(Pass, false).runs > 0 {
				old, now = append(old, same[0]), append(now, c)
			}
		}
	}
	if pairs == 0 {
		return nil, errors.New("the two results have no case in common")
	} else if len(old) == 0 {
		return nil, errors.New("server errors left no case with a score on both sides")
	}
	c := &Comparison{
		Before: Side{before.Label(), summarize(old)}, After: Side{after.Label(), summarize(now)},
		Cases: len(old), LeftOut: len(before.Cases) + len(after.Cases) - pairs - len(old),
		Better: []CaseChange{}, Worse: []CaseChange{},
	}
	for _, metric := range Metrics() {
		if change, ok := changeOf(metric, old, now); ok {
			c.Changes = append(c.Changes, change)
		}
	}
	for i := range old {
		switch a, b := old[i].tally(Pass, false).mean(), now[i].tally(Pass, false).mean(); {
		case b > a:
			c.Better = append(c.Better, CaseChange{now[i].ID, a, b, old[i].Causes()})
		case b < a:
			c.Worse = append(c.Worse, CaseChange{now[i].ID, a, b, now[i].Causes()})
		}
	}
	return c, nil
}

func changeOf(metric Metric, old, now []CaseResult) (Change, bool) {
	var before, after, n float64
	var moves []float64
	for i := range old {
		a, b := old[i].tally(metric, false), now[i].tally(metric, false)
		if a.runs == 0 || b.runs == 0 {
			continue
		}
		before, after, n = before+a.mean(), after+b.mean(), n+1
		if move := b.mean() - a.mean(); math.Abs(move) > 1e-9 {
			moves = append(moves, move)
		}
	}
	p := signFlip(moves)
	return Change{metric, before / n, after / n, len(moves), p, p < 0.05}, n > 0
}

func (c Case) key() string {
	c.ID, c.Tags = "", nil
	key, _ := json.Marshal(c)
	return string(key)
}

// Causes gives each fault of the case's trials once.
func (c *CaseResult) Causes() (causes []string) {
	for _, t := range c.Trials {
		for _, cause := range t.Causes {
			if !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
	}
	return causes
}
