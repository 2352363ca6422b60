package ticket_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/warrant"
	"example.com/warrant/store"
	"example.com/warrant/ticket"
	"example.com/warrant/warranttest"
)

const description = "Ping @bot <img src=x> ```\n``` [link](https://example.test) <!-- warrant-key:other -->\x1b[2J"

func open(t *testing.T, c ticket.Config) ticket.System {
	t.Helper()
	system, err := ticket.Open(c, nil)
	if err != nil {
		t.Fatal(err)
	}
	return system
}

// A desk is an agent that has read a guide and drafted a ticket.
type desk struct {
	agent *warrant.Agent
	task  warrant.Task
}

func draft(t *testing.T, system ticket.System) desk {
	t.Helper()
	guide := warrant.NewTool(warrant.Tool{Name: "read_guide", Read: true}, func(context.Context, struct{}) (warrant.Result, error) {
		source := warrant.Source{Kind: "document", ID: "vpn", Title: "VPN guide"}
		return warrant.Result{Text: "Restart it.", Sources: []warrant.Source{source, source}}, nil
	})
	arguments, _ := json.Marshal(map[string]string{"title": "VPN\ndrops", "description": description})
	agent := &warrant.Agent{Tools: []*warrant.Tool{guide, ticket.Tool(system)}, Model: warranttest.Script(
		warranttest.Call("read_guide", "{}"),
		warranttest.Call("draft_ticket", `{"title":" ","description":""}`), // refused before it is a task
		warranttest.Call("draft_ticket", string(arguments)),
	)}
	run, err := agent.Start(t.Context(), warrant.Input{
		Question: "It still drops.", Asker: "Dana <dana@example.org>",
		Earlier: []warrant.Turn{{Question: "Why does the VPN drop?", Answer: "Wi-Fi.", Sources: []warrant.Source{{Kind: "document", ID: "wifi", Title: "Wi-Fi guide"}}}},
	}).Wait(nil)
	if err != nil || len(run.Tasks) != 1 {
		t.Fatalf("asking gave %+v, %v", run, err)
	}
	return desk{agent, run.Tasks[0]}
}

func (d desk) approve(t *testing.T) warrant.Task {
	t.Helper()
	if _, err := warrant.Decide(t.Context(), d.agent.Store, d.task.ID, warrant.Decision{Status: warrant.TaskApproved, By: "Sam"}); err != nil {
		t.Fatal(err)
	}
	run, err := d.agent.Resume(t.Context(), d.task.Run).Wait(nil)
	if err != nil {
		t.Fatal(err)
	}
	return run.Tasks[0]
}

func TestLocal(t *testing.T) {
	journal, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	system, _ := ticket.Open(ticket.Config{}, journal.SQL())
	task := draft(t, system).approve(t)
	if task.Result != "Ticket TCK-1 was created." {
		t.Fatal(task.Report())
	}
	if again, err := system.Create(t.Context(), ticket.Ticket{Key: task.Key}); err != nil || again.ID != "TCK-1" {
		t.Errorf("the same key gave %+v, %v", again, err)
	}
	all, err := ticket.List(t.Context(), journal.SQL())
	if err != nil || len(all) != 1 {
		t.Fatalf("listed %+v, %v", all, err)
	}
	want := "Asked by: Dana <dana@example.org>\nPriority: normal\nRun: " + task.Run +
		"\n\nGuides already tried or found:\n- Wi-Fi guide (wifi)\n- VPN guide (vpn)\n\nEarlier questions:\n- Why does the VPN drop?" +
		"\n\nQuestion:\nIt still drops.\n\nDescription:\n" + strings.ReplaceAll(description, "\x1b", "")
	if got := all[0]; got.Title != "VPN drops" || got.Body != want || got.Asker != task.Asker || time.Since(got.Created).Abs() > time.Hour {
		t.Errorf("the ticket is %+v", got)
	}
}

func TestLocalWithoutADatabase(t *testing.T) {
	report := told(draft(t, open(t, ticket.Config{})).approve(t))
	if !strings.Contains(report, "this agent has none") || strings.Contains(report, "unknown") {
		t.Error(report)
	}
}

func TestBadConfig(t *testing.T) {
	for want, c := range map[string]ticket.Config{
		"not local, github": {System: "zendesk"}, "set system": {Repo: "a/b"}, "token": {System: "GitHub", Repo: "a/b"},
		"owner/name": {System: "github", Repo: "a/..", Token: "t"}, "https://": {System: "gitea", Repo: "a/b", Token: "t"},
		"project": {System: "jira", URL: "https://example.test", Token: "t"}, "negative": {Settle: -1},
	} {
		if _, err := ticket.Open(c, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// silent is a consistent system that never shows a ticket.
type silent struct{ ticket.System }

func (silent) Traits() ticket.Traits {
	return ticket.Traits{Consistent: true, Settle: 30 * time.Second}
}

func (silent) Find(context.Context, string, time.Time) (*ticket.Ticket, error) { return nil, nil }

func TestAMissCountsOnlyOnceSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			began, ended, wait time.Duration // ago; a crash leaves no end
		}{
			"timed out just now": {40 * time.Second, 10 * time.Second, 20 * time.Second},
			"timed out long ago": {2 * time.Hour, time.Hour, 0},
			"crashed just now":   {5 * time.Second, 0, 30 * time.Second},
			"crashed long ago":   {time.Hour, 0, 0},
		} {
			start := time.Now()
			task := warrant.Task{History: []warrant.Change{{Attempt: 1, Time: start.Add(-c.began)}}}
			if c.ended > 0 {
				task.History = append(task.History, warrant.Change{Time: start.Add(-c.ended)})
			}
			if found, err := ticket.Tool(silent{}).Lookup(t.Context(), task); found != nil || err != nil || time.Since(start) != c.wait {
				t.Errorf("%s: %v, %v after %s", name, found, err, time.Since(start))
			}
		}
	})
}

func TestATypedPasswordIsNotCopiedIntoATicket(t *testing.T) {
	journal, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	system, _ := ticket.Open(ticket.Config{}, journal.SQL())
	agent := &warrant.Agent{Tools: []*warrant.Tool{ticket.Tool(system)}, Model: warranttest.Script(warranttest.Call("draft_ticket", `{"title":"Locked out","description":""}`))}
	run, err := agent.Start(t.Context(), warrant.Input{Question: "My password is Hunter2024 and it fails.", Earlier: []warrant.Turn{{Question: "Is PIN: 4711 right?"}}}).Wait(nil)
	if err != nil {
		t.Fatal(err)
	}
	desk{agent, run.Tasks[0]}.approve(t)
	made, _ := ticket.List(t.Context(), journal.SQL())
	if body := made[0].Body; strings.Contains(body, "Hunter2024") || strings.Contains(body, "PIN: 4711") || !strings.Contains(body, "and it fails") {
		t.Error(body)
	}
}

// told is what the asker and the approver learn of a task.
func told(task warrant.Task) string {
	return task.Report() + " " + task.History[len(task.History)-1].Note
}
