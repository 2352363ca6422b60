package knowledge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/warrant"
)

func unanswered(questions ...string) (runs []warrant.RunInfo) {
	for i, question := range questions {
		runs = append(runs, warrant.RunInfo{ID: fmt.Sprint(i), Question: question, Status: warrant.NeedsInfo})
	}
	return runs
}

func TestGaps(t *testing.T) {
	runs := append(unanswered(
		"How do I order toner?",
		"How do I set up a second monitor?",
		"How do I set up a standing desk?",
		"My second monitors are not detected",
		"Dual monitor setup, please",
		"We are out of toner",
		"Help!",
		"help!",
	), warrant.RunInfo{Question: "Which second monitor?", Status: warrant.Answered})
	var got []string
	for _, gap := range Gaps(runs) {
		line := gap.Topic + ":"
		for _, run := range gap.Runs {
			line += " " + run.ID
		}
		got = append(got, line)
	}
	want := []string{"second monitor: 1 3 4", "toner: 0 5", "help!: 6 7", "How do I set up a standing desk?: 2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if gaps := Gaps(nil); gaps == nil || len(gaps) > 0 {
		t.Errorf("no runs gave %#v", gaps)
	}
}

func randomQuestions(n int) []warrant.RunInfo {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 10, 5000)
	questions := make([]string, n)
	for i := range questions {
		var question strings.Builder
		for range random.IntN(9) {
			fmt.Fprintf(&question, "the w%d ", zipf.Uint64())
		}
		questions[i] = question.String()
	}
	return unanswered(questions...)
}

func TestGapsHaveEachRunOnce(t *testing.T) {
	runs, seen := randomQuestions(2000), map[string]bool{}
	for _, gap := range Gaps(runs) {
		for _, run := range gap.Runs {
			if seen[run.ID] {
				t.Fatalf("run %s is in two gaps", run.ID)
			}
			seen[run.ID] = true
		}
	}
	if len(seen) != len(runs) {
		t.Errorf("%d of %d runs are in a gap", len(seen), len(runs))
	}
}

func BenchmarkGaps100000(b *testing.B) {
	runs := randomQuestions(100_000)
	for b.Loop() {
		Gaps(runs)
	}
}
