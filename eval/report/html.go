package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"example.com/warrant/eval"
)

//go:embed report.html
var pageText string

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"facts": Facts, "costs": Costs, "count": Count, "metrics": eval.Metrics, "name": metricName,
		"counted": counted, "interval": interval, "seconds": seconds, "join": strings.Join,
		"at":      func(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) },
		"share":   func(part, whole int) float64 { return float64(part) / float64(whole) },
		"first":   func(n int, all []string) []string { return all[:min(n, len(all))] },
		"outcome": outcome, "times": times,
		"tokens": func(r *eval.Result) histogram {
			return spread(r, "Tokens a run", func(t *eval.Trial) float64 { return float64(t.Usage.InputTokens + t.Usage.OutputTokens) },
				func(x float64) string { return fmt.Sprintf("%.0f", x) })
		},
	}).Parse(pageText))
})

// HTML writes one page with charts and every run's steps. It has no script and loads nothing.
func HTML(w io.Writer, r *eval.Result) error { return page().Execute(w, r) }

func outcome(t eval.Trial) string {
	switch {
	case t.Error != "":
		return "error"
	case t.Passed():
		return "pass"
	}
	return "fail"
}

type histogram struct {
	Title, Most string
	Bars        []bar
}

type bar struct {
	Label  string
	Height float64
}

func times(r *eval.Result) histogram {
	return spread(r, "Time a run", func(t *eval.Trial) float64 { return t.Seconds }, seconds)
}

// spread counts the scored runs in equal ranges, from zero to the largest value.
func spread(r *eval.Result, title string, measure func(*eval.Trial) float64, format func(float64) string) histogram {
	const ranges = 24
	values := []float64{0}
	for _, c := range r.Cases {
		for i := range c.Trials {
			if c.Trials[i].Error == "" {
				values = append(values, measure(&c.Trials[i]))
			}
		}
	}
	most := slices.Max(values)
	if most == 0 {
		return histogram{}
	}
	counts := make([]int, ranges)
	for _, x := range values[1:] {
		counts[min(int(x/most*ranges), ranges-1)]++
	}
	h := histogram{Title: title, Most: format(most)}
	for i, n := range counts {
		label := fmt.Sprintf("%s up to %s", Count(n, "run"), format(most*float64(i+1)/ranges))
		h.Bars = append(h.Bars, bar{label, float64(n) / float64(slices.Max(counts))})
	}
	return h
}
