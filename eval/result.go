package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/warrant"
)

// A Result is a finished evaluation.
type Result struct {
	Agent   string    `json:"agent"`
	Model   string    `json:"model"`
	Without []Help    `json:"without,omitempty"`
	Judge   string    `json:"judge,omitempty"`
	Repeat  int       `json:"repeat"`
	Started time.Time `json:"started"`
	// Resumed counts the trials that came from a checkpoint.
	Resumed int `json:"resumed,omitempty"`
	// Notes point at likely slips in the cases.
	Notes []string `json:"notes,omitempty"`
	Summary
	// Costs starts with the evaluated model's own. [Result.Price] adds more.
	Costs []Cost       `json:"costs,omitempty"`
	Cases []CaseResult `json:"cases"`
}

// A CaseResult is a case and its trials.
type CaseResult struct {
	Case
	Trials []Trial `json:"trials"`
}

// A Summary is the totals of some trials.
type Summary struct {
	// Runs includes Errors, the runs that a server error left without scores.
	Runs   int              `json:"runs"`
	Errors int              `json:"errors"`
	Scores map[Metric]Score `json:"scores"`
	// PassHat is pass^k for k from 1: the chance that k runs of a case all pass.
	PassHat []float64 `json:"pass_hat_k"`
	// Own, set if the fallback answered in any run, scores the answers again with those runs as wrong.
	Own map[Metric]Score `json:"own,omitempty"`
	// RuntimeCalls is the part of ToolCalls that code made. FellBack counts runs.
	ToolCalls    int `json:"tool_calls"`
	RuntimeCalls int `json:"runtime_calls"`
	FellBack     int `json:"fell_back"`
	// Failures are the causes of wrong runs, the commonest first.
	Failures     []Failure `json:"failures"`
	ServerErrors []Failure `json:"server_errors"`
	// PerQuestion is the mean over the runs that have scores.
	PerQuestion Effort `json:"per_question"`
	// Usage is the sum over all runs.
	Usage      warrant.Usage `json:"usage"`
	JudgeUsage warrant.Usage `json:"judge_usage,omitzero"`
}

// A Failure is a cause and the runs that had it.
type Failure struct {
	Cause string   `json:"cause"`
	Cases []string `json:"cases"`
	Runs  []string `json:"runs"`
}

// Effort is what a question takes.
type Effort struct {
	ModelCalls   float64 `json:"model_calls"`
	ToolCalls    float64 `json:"tool_calls"`
	InputTokens  float64 `json:"input_tokens"`
	OutputTokens float64 `json:"output_tokens"`
	Seconds      float64 `json:"seconds"`
}

// Passed counts the trials that passed.
func (c *CaseResult) Passed() int { return int(c.tally(Pass, false).sum) }

func (c *CaseResult) tally(metric Metric, own bool) (t tally) {
	for i := range c.Trials {
		if value, ok := c.Trials[i].Scores[metric]; ok {
			if own && c.Trials[i].FellBack {
				value = 0
			}
			t.sum, t.runs = t.sum+value, t.runs+1
		}
	}
	return t
}

func tallies(cases []CaseResult, metric Metric, own bool) (all []tally) {
	for i := range cases {
		if t := cases[i].tally(metric, own); t.runs > 0 {
			all = append(all, t)
		}
	}
	return all
}

func estimates(cases []CaseResult, metrics []Metric, own bool) map[Metric]Score {
	scores := map[Metric]Score{}
	for _, metric := range metrics {
		if all := tallies(cases, metric, own); len(all) > 0 {
			scores[metric] = estimate(all)
		}
	}
	return scores
}

func summarize(cases []CaseResult) Summary {
	s := Summary{Scores: estimates(cases, Metrics(), false), PassHat: passHat(tallies(cases, Pass, false))}
	failures, serverErrors, sum := causes{}, causes{}, Effort{}
	for _, c := range cases {
		for _, t := range c.Trials {
			s.Runs, s.Usage, s.JudgeUsage = s.Runs+1, s.Usage.Plus(t.Usage), s.JudgeUsage.Plus(t.JudgeUsage)
			if t.Error != "" {
				s.Errors++
				serverErrors.add(c.ID, t.Run, start(t.Error))
				continue
			}
			failures.add(c.ID, t.Run, t.Causes...)
			s.countHelp(t)
			sum.ModelCalls += float64(t.ModelCalls)
			sum.InputTokens += float64(t.Usage.InputTokens)
			sum.OutputTokens += float64(t.Usage.OutputTokens)
			sum.Seconds += t.Seconds
		}
	}
	n := float64(max(s.Runs-s.Errors, 1))
	s.PerQuestion = Effort{sum.ModelCalls / n, float64(s.ToolCalls) / n, sum.InputTokens / n, sum.OutputTokens / n, sum.Seconds / n}
	s.Failures, s.ServerErrors = failures.sorted(), serverErrors.sorted()
	if s.FellBack > 0 {
		s.Own = estimates(cases, []Metric{Pass, Grounded}, true)
	}
	return s
}

func (s *Summary) countHelp(t Trial) {
	for _, step := range t.Steps {
		if step.Tool != "" {
			s.ToolCalls++
			if step.Runtime {
				s.RuntimeCalls++
			}
		}
	}
	if t.FellBack {
		s.FellBack++
	}
}

type causes map[string]Failure

func (all causes) add(id, run string, causes ...string) {
	for _, cause := range causes {
		f := all[cause]
		if len(f.Cases) == 0 || f.Cases[len(f.Cases)-1] != id {
			f.Cases = append(f.Cases, id)
		}
		all[cause] = Failure{cause, f.Cases, append(f.Runs, run)}
	}
}

func (all causes) sorted() []Failure {
	list := slices.AppendSeq([]Failure{}, maps.Values(all))
	slices.SortFunc(list, func(a, b Failure) int { return cmp.Or(len(b.Runs)-len(a.Runs), strings.Compare(a.Cause, b.Cause)) })
	return list
}

// Label names what was evaluated, as in "helpdesk on ollama:qwen3:4b, alone".
func (r *Result) Label() string {
	label := cmp.Or(r.Agent, "agent")
	if r.Model != "" {
		label += " on " + r.Model
	}
	var off []string
	for _, help := range Helps() {
		if slices.Contains(r.Without, help) {
			off = append(off, string(help))
		}
	}
	switch len(off) {
	case 0:
		return label
	case len(Helps()):
		return label + ", alone"
	}
	return label + ", without " + strings.Join(off, " and ")
}

// Meets says why a metric is below least, if it is. A server error counts as
// 0 here, so that a server that is down cannot pass a build.
func (r *Result) Meets(metric Metric, least float64) error {
	score, ok := r.Scores[metric]
	if !ok {
		return fmt.Errorf("no run has a score for %s", metric)
	}
	mean := score.Mean * float64(score.Runs) / float64(score.Runs+r.Errors)
	switch {
	case mean >= least-1e-9:
		return nil
	case r.Errors > 0:
		return fmt.Errorf("%s is %.3f with %d server errors counted as 0, below the minimum of %g", metric, mean, r.Errors, least)
	}
	return fmt.Errorf("%s is %.3f, below the minimum of %g", metric, mean, least)
}

// ReadResult reads a result that was saved as JSON.
func ReadResult(from io.Reader) (*Result, error) {
	r := new(Result)
	if err := json.NewDecoder(from).Decode(r); err != nil {
		return nil, fmt.Errorf("not an evaluation's result: %w", err)
	}
	if len(r.Cases) == 0 {
		return nil, errors.New("not an evaluation's result: it has no cases")
	}
	return r, nil
}
