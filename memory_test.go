package warrant_test

import (
	"errors"
	"testing"

	"example.com/warrant"
	"example.com/warrant/warranttest"
)

func TestMemoryStore(t *testing.T) {
	warranttest.TestStore(t, func(*testing.T) warrant.Store { return new(warrant.MemoryStore) })
}

func TestMemoryStoreForgetsOldFinishedRuns(t *testing.T) {
	agent := &warrant.Agent{Model: warranttest.Script(warranttest.Say("Hi."))}
	first, _ := agent.Ask(t.Context(), "first")
	second, _ := agent.Ask(t.Context(), "second")
	for range 999 {
		_, _ = agent.Ask(t.Context(), "more")
	}
	if _, err := warrant.Load(t.Context(), agent.Store, first.ID); !errors.Is(err, warrant.ErrNotFound) {
		t.Errorf("the oldest run: got %v", err)
	}
	if _, err := warrant.Load(t.Context(), agent.Store, second.ID); err != nil {
		t.Errorf("the thousandth newest run: got %v", err)
	}
}
