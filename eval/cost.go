package eval

import (
	"cmp"
	"strings"

	"example.com/warrant"
)

// A Cost is US dollars at one model's price. Each is nil if the price is unknown.
type Cost struct {
	Model       string   `json:"model"`
	PerQuestion *float64 `json:"per_question_usd"`
	PerThousand *float64 `json:"per_thousand_usd"`
	Evaluation  *float64 `json:"evaluation_usd"`
}

// Price adds to Costs what the runs' tokens cost on a model. cost, such as the
// Cost method of a model's price, is nil if the price is unknown. Runs that
// counted no tokens say nothing about another model. The judge is left out.
func (r *Result) Price(model string, cost func(warrant.Usage) float64) Cost {
	c := Cost{Model: model}
	if cost != nil && (model == r.Model || r.Usage.InputTokens+r.Usage.OutputTokens > 0) {
		var all, scored float64
		for _, result := range r.Cases {
			for _, t := range result.Trials {
				if model != r.Model {
					t.Usage.CachedTokens = 0 // another server may not cache them
				}
				dollars := cost(t.Usage)
				if all += dollars; t.Error == "" {
					scored += dollars
				}
			}
		}
		c.Evaluation = &all
		if n := float64(r.Runs - r.Errors); n > 0 {
			c.PerQuestion, c.PerThousand = new(scored/n), new(1000*scored/n)
		}
	}
	r.Costs = append(r.Costs, c)
	return c
}

// priceAsRun adds what the runs really cost, by the price that their model reported.
func (r *Result) priceAsRun() {
	if r.Usage.Cost == nil && (r.Usage != warrant.Usage{} || strings.Contains(r.Model, ":")) {
		r.Price(r.Model, nil) // a policy in code, which has no provider and no tokens, is free
		return
	}
	r.Price(r.Model, func(u warrant.Usage) float64 { return *cmp.Or(u.Cost, new(0.0)) })
}

// OneQuestion is a result that holds only one question's usage, to be priced.
// model is where it ran, if anywhere.
func OneQuestion(model string, usage warrant.Usage) *Result {
	r := &Result{Model: model, Repeat: 1, Cases: []CaseResult{{Trials: []Trial{{Usage: usage}}}}}
	r.Summary = summarize(r.Cases)
	if model != "" {
		r.priceAsRun()
	}
	return r
}
