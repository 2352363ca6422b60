package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/warrant"
	"example.com/warrant/internal/dbtest"
)

// TestEveryFormatOpensWhole reads databases that the program wrote when each
// format was new. Never write those files again: add one for a new format.
func TestEveryFormatOpensWhole(t *testing.T) {
	for version := 1; version <= len(formats); version++ {
		t.Run(fmt.Sprint("format ", version), func(t *testing.T) {
			dbtest.Each(t, func(t *testing.T, address string) {
				name, path := fmt.Sprint("testdata/format-", version), filepath.Join(t.TempDir(), "old.db")
				if err := os.WriteFile(path, must(os.ReadFile(name+".db")), 0o600); err != nil {
					t.Fatal(err)
				}
				db, ctx := openAt(t, address), t.Context()
				if err := openAt(t, path).CopyTo(ctx, db); err != nil {
					t.Fatal(err)
				}
				if got := describe(t, db); got != string(must(os.ReadFile(name+".jsonl"))) {
					t.Errorf("it now reads as\n%s", got)
				}
				parked := must(warrant.Load(ctx, db, "parked-in-child"))
				approve(t, db, parked)
				if run := must(delegating(writing(db)).Resume(ctx, parked.ID).Wait(nil)); run.Status != warrant.Answered || run.AllTasks()[0].Result != "N-1" {
					t.Errorf("the parked run ended as %s: %s", run.Status, run.Answer)
				}
			})
		})
	}
}

// describe gives a line for each run, task and event.
func describe(t *testing.T, db *DB) (lines string) {
	add := func(line []byte, err error) { lines += string(must(line, err)) + "\n" }
	for _, info := range must(db.Runs(t.Context(), warrant.RunFilter{Children: true})) {
		run := must(warrant.Load(t.Context(), db, info.ID))
		add(json.Marshal(info))
		add(json.Marshal(run.Tasks))
		for _, e := range run.Events {
			add(json.Marshal(e))
		}
	}
	return lines
}
