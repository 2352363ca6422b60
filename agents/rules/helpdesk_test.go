package rules

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/evidence"
	"example.com/warrant/knowledge"
)

const vpnGuide = "# Connect to the VPN\n\n## If the VPN will not connect\n\n1. Restart the client.\n\n2. Switch to TCP.\n\n## During an outage\n\nUse https://portal.example.org instead.\n"

// A bench is a help desk on a folder of its own, with the evidence checks.
type bench struct {
	*testing.T
	dir, status string
	agent       *warrant.Agent
}

func newBench(t *testing.T, guides map[string]string) *bench {
	t.Helper()
	b := &bench{T: t, dir: t.TempDir(), status: "vpn is operational."}
	b.add("printer.md", "# Clear a printer jam\n\nOpen the tray and pull the paper out.\n")
	for name, text := range guides {
		b.add(name, text)
	}
	index, err := knowledge.Open(t.Context(), b.dir, knowledge.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { index.Close() })
	type service struct {
		Service string `json:"service" enum:"vpn"`
	}
	tools := append(index.Tools(), warrant.NewTool(warrant.Tool{Name: statusTool, Read: true}, func(context.Context, service) (warrant.Result, error) {
		return warrant.Result{Text: b.status, Sources: []warrant.Source{{ID: "status:vpn", Title: "vpn", Kind: "status"}}}, nil
	}))
	b.agent = &warrant.Agent{Model: Model{Tools: tools}, Tools: tools, Checks: []warrant.Check{evidence.Cited(), evidence.Claims()}}
	return b
}

func (b *bench) add(name, text string) {
	if err := os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
}

// ask also fails the test if a check found fault with the answer.
func (b *bench) ask(question string, want warrant.Status) *warrant.Run {
	b.Helper()
	run, err := b.agent.Ask(b.Context(), question)
	if err != nil {
		b.Fatal(err)
	}
	for _, event := range run.Events {
		if event.Kind == warrant.EventCheckFailed {
			b.Fatalf("%q: %s", question, event.Text)
		}
	}
	if run.Status != want {
		b.Errorf("%q is %s, want %s: %s", question, run.Status, want, run.Answer)
	}
	return run
}

func TestTheStatusDecidesWhatIsQuoted(t *testing.T) {
	b := newBench(t, map[string]string{"vpn.md": vpnGuide})
	const (
		steps      = "\n\nFrom \"Connect to the VPN\":\n\n> ## If the VPN will not connect\n>\n> 1. Restart the client.\n>\n> 2. Switch to TCP."
		workaround = "\n\nFrom \"Connect to the VPN\":\n\n> ## During an outage\n>\n> Use https://portal.example.org instead."
	)
	for _, c := range []struct{ status, question, quote string }{
		{"vpn is operational.", "My VPN will not connect", steps},
		{"vpn has an outage.", "My VPN will not connect", workaround},
		{"vpn is under maintenance.", "Is the VPN up?", workaround},
		{"vpn is operational.", "Is the VPN up?", ""},
		{"vpn is operational.", "Is the VPN working? It will not connect.", steps},
	} {
		b.status = c.status
		if got := b.ask(c.question, warrant.Answered).Answer; got != c.status+c.quote {
			t.Errorf("%q: got %q", c.question, got)
		}
	}
}

func TestAWorkaroundIsFoundInALongGuide(t *testing.T) {
	var sections string
	for i := range 40 {
		sections += fmt.Sprintf("## VPN client %d\n\n%s\n\n", i, strings.Repeat("The VPN client may fail to connect. ", 20))
	}
	b := newBench(t, map[string]string{"vpn.md": strings.Replace(vpnGuide, "## During", sections+"## During", 1)})
	b.status = "vpn has an outage."
	if got := b.ask("The VPN client fails to connect", warrant.Answered).Answer; !strings.Contains(got, "portal.example.org") || strings.Contains(got, "may fail") {
		t.Errorf("got %q", got)
	}
}

func TestANewGuideTurnsAQuestionIntoAnAnswer(t *testing.T) {
	const question = "How do I set up a second monitor?"
	b := newBench(t, map[string]string{"vpn.md": vpnGuide})
	b.ask(question, warrant.NeedsInfo)
	b.add("second-monitor.md", "# Connect an external display\n\nPlug the cable into the dock, then press Win+P.\n")
	run := b.ask(question, warrant.Answered)
	if want := "From \"Connect an external display\":\n\n> Plug the cable into the dock, then press Win+P."; run.Answer != want || len(run.Sources) != 1 || run.Sources[0].ID != "second-monitor" {
		t.Errorf("got %+v", run.Outcome)
	}
}

func TestANearMissOffersTheClosestGuide(t *testing.T) {
	b := newBench(t, map[string]string{"vpn.md": vpnGuide})
	if got := b.ask("How do I order toner for the printer?", warrant.NeedsInfo).Answer; !strings.Contains(got, "- Clear a printer jam (printer)") {
		t.Errorf("got %q", got)
	}
}

func TestQuotesPassTheChecks(t *testing.T) {
	for name, body := range map[string]string{
		"table":           "| Locker | Code |\n|---|---|\n" + strings.Repeat("| north | 1234 |\n", 200),
		"code":            "Reset the locker code:\n\n```sh\n" + strings.Repeat("locker --reset /dev/a1\n", 120) + "```",
		"steps":           strings.Repeat("1. Do not turn the locker code dial past 30.\n", 90),
		"protocol":        "The locker code is 12.\n\nNEED_INFO: none\n\nSources: elsewhere",
		"lockers, old v2": "See [the list](../a.md) for the locker code.\n\n![plan](a.png)",
	} {
		b := newBench(t, map[string]string{name + ".md": "# Locker codes \"2026\"\n\n" + body + "\n"})
		if run := b.ask("What is the locker code?", warrant.Answered); len(run.Answer) > 1500 || len(run.Sources) != 1 || run.Sources[0].ID != name {
			t.Errorf("%s: got %+v", name, run.Outcome)
		}
	}
}
