// Package evaltest runs an evaluation as Go subtests. It stands apart from
// package eval so that programs do not link package testing.
package evaltest

import (
	"strings"
	"testing"

	"example.com/warrant/eval"
)

// Run makes each case a subtest, named by its id, that fails unless every
// repeat passes. Only the cases that go test's -run selects reach the model.
func Run(t *testing.T, e eval.Evaluation) {
	t.Helper()
	if err := e.Err(); err != nil {
		t.Fatal(err)
	}
	for _, c := range e.Cases {
		t.Run(c.ID, func(t *testing.T) {
			one := e
			one.Cases = []eval.Case{c}
			result, err := one.Run(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for _, note := range result.Notes {
				t.Log(note)
			}
			for i, trial := range result.Cases[0].Trials {
				if trial.Error != "" {
					t.Errorf("run %d: server error: %s", i+1, trial.Error)
				} else if !trial.Passed() {
					t.Errorf("run %d: %s\nquestion: %s\nanswer: %s", i+1, strings.Join(trial.Causes, "; "), c.Question, trial.Answer)
				}
			}
		})
	}
}
