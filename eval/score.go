package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"sync"

	"example.com/warrant"
)

// A Metric names a score. Each is from 0 to 1, and a run has only those that its case asks for.
type Metric string

// The metrics.
const (
	Pass         Metric = "pass"     // Tools, Grounded and Status all hold
	Tools        Metric = "tools"    // expected_tools and forbidden_tools hold
	Grounded     Metric = "grounded" // must_include, must_not_include and sources hold
	Status       Metric = "status"
	WordF1       Metric = "f1"
	Relevance    Metric = "relevance"     // a judge's 1 to 5, scaled
	ToolAccuracy Metric = "tool_accuracy" // a judge's 1 to 5, scaled
)

// Metrics returns every metric, in the order of a report.
func Metrics() []Metric {
	return []Metric{Pass, Tools, Grounded, Status, WordF1, Relevance, ToolAccuracy}
}

type step struct{ warrant.Step }

// valid reports whether the call reached its tool.
func (s step) valid() bool {
	return s.Problem == "" && !strings.HasPrefix(s.Error, "invalid arguments") && !strings.HasPrefix(s.Error, "there is no tool")
}

// walk shows the events of a run and its children, each child's where it began.
func walk(run *warrant.Run, visit func(*warrant.Run, warrant.Event)) {
	for _, e := range run.Events {
		visit(run, e)
		if e.Kind != warrant.EventDelegated {
			continue
		}
		if i := slices.IndexFunc(run.Children, func(c *warrant.Run) bool { return c.ID == e.Name }); i >= 0 {
			walk(run.Children[i], visit)
		}
	}
}

// stepsOf gives the calls of a run and its children, in the order that they were made.
func stepsOf(root *warrant.Run) []step {
	var steps []step
	taken := map[*warrant.Run]int{}
	walk(root, func(run *warrant.Run, e warrant.Event) {
		if e.Reply == nil {
			return
		}
		for range e.Reply.Calls {
			steps = append(steps, step{run.Steps[taken[run]]})
			taken[run]++
		}
	})
	return steps
}

// score gives a run's scores, and the causes of any failure in words that are
// the same for every run with that fault.
func (c *Case) score(steps []step, outcome warrant.Outcome) (scores map[Metric]float64, causes []string) {
	scores = map[Metric]float64{}
	rate := func(metric Metric, faults []string) {
		scores[metric] = 0
		if len(faults) == 0 {
			scores[metric] = 1
		}
	}
	check := func(metric Metric, faults []string) {
		rate(metric, faults)
		causes = append(causes, faults...)
	}
	if c.ExpectedTools != nil || len(c.ForbiddenTools) > 0 {
		check(Tools, c.toolFaults(steps))
	}
	if len(c.MustInclude)+len(c.MustNotInclude)+len(c.Sources) > 0 {
		check(Grounded, c.answerFaults(outcome))
	}
	check(Status, c.statusFaults(outcome.Status))
	rate(Pass, causes)
	if c.GroundTruth != "" {
		scores[WordF1] = F1(outcome.Answer, c.GroundTruth)
	}
	return scores, causes
}

func (c *Case) statusFaults(status warrant.Status) []string {
	switch {
	case c.ExpectedStatus != "" && status != c.ExpectedStatus:
		return []string{fmt.Sprintf("ended as %s, not %s", status, c.ExpectedStatus)}
	case c.ExpectedStatus == "" && (status == warrant.Stopped || status == warrant.Failed):
		return []string{fmt.Sprintf("ended as %s", status)}
	}
	return nil
}

func (c *Case) toolFaults(steps []step) (faults []string) {
	add := func(format string, tool string) {
		if fault := fmt.Sprintf(format, tool); !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	for _, s := range steps {
		if slices.Contains(c.ForbiddenTools, s.Name) {
			add("called %s, which is forbidden", s.Name)
		} else if c.ExpectedTools != nil && len(c.ExpectedTools) == 0 {
			add("called %s, where no tool was expected", s.Name)
		}
	}
	fits := func(want int, s step) bool {
		return s.valid() && s.Name == c.ExpectedTools[want].Tool && hasArguments(s.Arguments, c.ExpectedTools[want].Arguments)
	}
	// Each expected call needs a call of its own, so one may have to give way to another.
	servedBy := map[int]int{}
	var assign func(want int, tried map[int]bool) bool
	assign = func(want int, tried map[int]bool) bool {
		for i, s := range steps {
			if tried[i] || !fits(want, s) {
				continue
			}
			tried[i] = true
			if other, taken := servedBy[i]; !taken || assign(other, tried) {
				servedBy[i] = want
				return true
			}
		}
		return false
	}
	for want, call := range c.ExpectedTools {
		switch {
		case assign(want, map[int]bool{}):
		case slices.ContainsFunc(steps, func(s step) bool { return fits(want, s) }):
			add("called %s too few times", call.Tool)
		case slices.ContainsFunc(steps, func(s step) bool { return s.Name == call.Tool }):
			add("called %s with the wrong arguments", call.Tool)
		default:
			add("never called %s", call.Tool)
		}
	}
	next := 0
	for _, s := range steps {
		if next < len(c.ExpectedTools) && fits(next, s) {
			next++
		}
	}
	if c.Ordered && len(servedBy) == len(c.ExpectedTools) && next < len(c.ExpectedTools) {
		faults = append(faults, "called the tools in the wrong order")
	}
	return faults
}

// hasArguments reports whether a call has every wanted value. Text is compared without case.
func hasArguments(have, want json.RawMessage) bool {
	decode := func(data []byte) (object map[string]any) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		_ = decoder.Decode(&object)
		return object
	}
	got := decode(have)
	for name, value := range decode(want) {
		if !sameValue(got[name], value) {
			return false
		}
	}
	return true
}

func sameValue(a, b any) bool {
	switch a := a.(type) {
	case string:
		b, ok := b.(string)
		return ok && strings.EqualFold(a, b)
	case json.Number:
		b, _ := b.(json.Number)
		x, _, errA := big.ParseFloat(string(a), 10, 256, big.ToNearestEven) // long ids differ where float64s do not
		y, _, errB := big.ParseFloat(string(b), 10, 256, big.ToNearestEven)
		return errA == nil && errB == nil && x.Cmp(y) == 0
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameValue)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameValue)
	}
	return a == b
}

func (c *Case) answerFaults(outcome warrant.Outcome) (faults []string) {
	answer := plain(outcome.Answer)
	says := func(fact string) bool { return states(answer, plain(fact)) }
	for _, forms := range c.MustInclude {
		if !slices.ContainsFunc(forms, says) {
			faults = append(faults, fmt.Sprintf("the answer lacks %q", forms[0]))
		}
	}
	for _, fact := range c.MustNotInclude {
		if says(fact) {
			faults = append(faults, fmt.Sprintf("the answer has %q", fact))
		}
	}
	switch {
	case len(c.Sources) == 0:
	case len(outcome.Sources) == 0:
		faults = append(faults, "cited no source")
	case !slices.ContainsFunc(outcome.Sources, func(s warrant.Source) bool { return slices.Contains(c.Sources, s.ID) }):
		faults = append(faults, "cited the wrong source")
	}
	return faults
}

var typography = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("*", "", "`", "", "’", "'", "‘", "'", "“", `"`, "”", `"`, "\u2010", "-", "\u2011", "-", "–", "-")
})

// plain drops what does not change a fact: case, emphasis, typography and spacing.
func plain(text string) string {
	return strings.Join(strings.Fields(typography().Replace(strings.ToLower(text))), " ")
}

// states finds a fact in text, but not inside a longer number: neither
// "250 GB" nor "1.50 GB" states "50 GB".
func states(text, fact string) bool {
	digit := func(i int) bool { return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	goesOn := func(edge, by int) bool {
		return digit(edge) && (digit(edge+by) || digit(edge+2*by) && text[edge+by] == '.')
	}
	for from := 0; ; from++ {
		i := strings.Index(text[from:], fact)
		if i < 0 {
			return false
		}
		if from += i; !goesOn(from, -1) && !goesOn(from+len(fact)-1, 1) {
			return true
		}
	}
}
