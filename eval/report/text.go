package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/warrant/eval"
)

// A Table is rows of cells. The first is the header.
type Table [][]string

func metricName(m eval.Metric) string {
	return map[eval.Metric]string{
		eval.Pass: "Pass", eval.Tools: "Right tools", eval.Grounded: "Grounded answer", eval.Status: "Status",
		eval.WordF1: "Word F1", eval.Relevance: "Relevance", eval.ToolAccuracy: "Tool-call accuracy",
	}[m]
}

func isRate(m eval.Metric) bool {
	return slices.Contains([]eval.Metric{eval.Pass, eval.Tools, eval.Grounded, eval.Status}, m)
}

// percent never rounds to 0% or 100% what is not.
func percent(x float64) string {
	if rounded := math.Round(100 * x); x > 1e-9 && x < 1-1e-9 {
		return fmt.Sprintf("%.0f%%", min(max(rounded, 1), 99))
	}
	return fmt.Sprintf("%.0f%%", 100*x)
}

func value(m eval.Metric, x float64) string {
	if isRate(m) {
		return percent(x)
	}
	return fmt.Sprintf("%.2f", x)
}

func counted(m eval.Metric, s eval.Score) string {
	if isRate(m) {
		return fmt.Sprintf("%s (%.0f of %d)", percent(s.Mean), s.Sum, s.Runs)
	}
	return fmt.Sprintf("%.2f (%s)", s.Mean, Count(s.Runs, "run"))
}

func interval(m eval.Metric, s eval.Score) string { return value(m, s.Low) + " to " + value(m, s.High) }

// Count gives "1 run" or "2 runs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func seconds(s float64) string {
	if s < 1 {
		return fmt.Sprintf("%.1f ms", 1000*s)
	}
	return fmt.Sprintf("%.1f s", s)
}

// dollars shows cents, or three digits of a smaller sum.
func dollars(amount *float64) string {
	switch {
	case amount == nil:
		return "unknown"
	case *amount == 0:
		return "$0"
	case *amount >= 0.1:
		return fmt.Sprintf("$%.2f", *amount)
	}
	return "$" + strings.TrimRight(strconv.FormatFloat(*amount, 'f', 2-int(math.Floor(math.Log10(*amount))), 64), "0")
}

// Scores has a row for each metric.
func Scores(s *eval.Summary) Table {
	table := Table{{"Score", "Result", "95% interval"}}
	if s.Own != nil {
		table[0] = append(table[0], "The model's own answers")
	}
	for _, m := range eval.Metrics() {
		score, ok := s.Scores[m]
		if !ok {
			continue
		}
		row := []string{metricName(m), counted(m, score), interval(m, score)}
		if own, ok := s.Own[m]; ok {
			row = append(row, counted(m, own))
		} else if s.Own != nil {
			row = append(row, "")
		}
		table = append(table, row)
	}
	return table
}

// Facts are the sentences that go with [Scores].
func Facts(s *eval.Summary) (facts []string) {
	if k := len(s.PassHat); k > 1 {
		facts = append(facts, fmt.Sprintf("pass^%d is %s: the chance that %[1]d runs of a case all pass.", k, percent(s.PassHat[k-1])))
	}
	if s.RuntimeCalls+s.FellBack > 0 {
		facts = append(facts, fmt.Sprintf("The runtime made %d of %s, and its fallback gave %d of %s.",
			s.RuntimeCalls, Count(s.ToolCalls, "tool call"), s.FellBack, Count(s.Runs-s.Errors, "answer")))
	}
	if s.Errors > 0 {
		facts = append(facts, fmt.Sprintf("Server errors left %d of %s without a score.", s.Errors, Count(s.Runs, "run")))
	}
	if q := s.PerQuestion; s.Errors < s.Runs {
		facts = append(facts, fmt.Sprintf("A question takes %.1f model calls, %.0f tokens in, %.0f out, and %s.", q.ModelCalls, q.InputTokens, q.OutputTokens, seconds(q.Seconds)))
	}
	if u := s.JudgeUsage; u.InputTokens > 0 {
		facts = append(facts, fmt.Sprintf("The judge took %d tokens in and %d out in all. Cost: %s.", u.InputTokens, u.OutputTokens, dollars(u.Cost)))
	}
	return facts
}

// Costs has a row for each price.
func Costs(costs []eval.Cost) Table {
	table := Table{{"Cost on", "A question", "A thousand", "All these runs"}}
	for _, c := range costs {
		table = append(table, []string{c.Model, dollars(c.PerQuestion), dollars(c.PerThousand), dollars(c.Evaluation)})
	}
	return table
}

// Changes sets the two sides of a comparison next to each other.
func Changes(c *eval.Comparison) Table {
	table := Table{{"Score", "Before", "After", "Verdict"}}
	for _, change := range c.Changes {
		m := change.Metric
		table = append(table, []string{metricName(m), value(m, change.Before), value(m, change.After), verdict(change)})
	}
	add := func(name string, cell func(eval.Side) string) {
		table = append(table, []string{name, cell(c.Before), cell(c.After), ""})
	}
	add("Model calls", func(s eval.Side) string { return fmt.Sprintf("%.1f", s.PerQuestion.ModelCalls) })
	add("Tool calls", func(s eval.Side) string { return fmt.Sprintf("%.1f", s.PerQuestion.ToolCalls) })
	add("Tokens in", func(s eval.Side) string { return fmt.Sprintf("%.0f", s.PerQuestion.InputTokens) })
	add("Tokens out", func(s eval.Side) string { return fmt.Sprintf("%.0f", s.PerQuestion.OutputTokens) })
	add("Time", func(s eval.Side) string { return seconds(s.PerQuestion.Seconds) })
	if c.Before.FellBack+c.After.FellBack > 0 {
		add("Fallback's answers", func(s eval.Side) string { return fmt.Sprintf("%d of %d", s.FellBack, s.Runs-s.Errors) })
	}
	if c.Before.Errors+c.After.Errors > 0 {
		add("Server errors", func(s eval.Side) string { return strconv.Itoa(s.Errors) })
	}
	return table
}

func verdict(c eval.Change) string {
	direction := "even"
	if c.After > c.Before+1e-9 {
		direction = "better"
	} else if c.After < c.Before-1e-9 {
		direction = "worse"
	}
	switch {
	case c.Moved == 0:
		return "the same"
	case c.Significant:
		return fmt.Sprintf("%s, by more than noise (p = %.2g)", direction, c.P)
	case c.Moved < 6:
		return fmt.Sprintf("%s, but only %s moved: too few to rule out noise (p = %.2g)", direction, Count(c.Moved, "case"), c.P)
	}
	return fmt.Sprintf("%s, but within noise (p = %.2g)", direction, c.P)
}

// Moves has a row for each case that got better, or worse.
func Moves(title string, moves []eval.CaseChange) Table {
	table := Table{{title, "Before", "After", "Faults of the worse side"}}
	for _, m := range moves {
		table = append(table, []string{m.ID, percent(m.Before), percent(m.After), strings.Join(m.Causes, "; ")})
	}
	return table
}
