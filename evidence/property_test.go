package evidence_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/evidence"
)

var guideIDs = strings.Fields("vpn wifi email-outage password-reset printer-jams escalation-policy cluster passwort vieraat mima podklyuchenie")

// Any run of a guide's lines passes as the rules policy quotes it, beside any status.
func TestQuotationsPass(t *testing.T) {
	states := []string{"vpn is operational.", "vpn has an outage. It affects part of the service. We are working on it, and it is not fixed.",
		"wifi is degraded. Email is fine.", "email is under maintenance. Back at 14:00", `The status of vpn is unknown: it is given as "up?", which is not operational, degraded, outage or maintenance.`}
	for _, id := range guideIDs {
		source := guide(t, id)
		lines := strings.Split(source.Text, "\n")
		for from := range lines {
			for to := from + 1; to <= min(from+6, len(lines)); to++ {
				quote, state := strings.TrimSpace(strings.Join(lines[from:to], "\n")), states[(from+to)%len(states)]
				answer := fmt.Sprintf("%s\n\nFrom \"%s\":\n\n> %s", state, source.Title, strings.ReplaceAll(quote, "\n", "\n> "))
				claims := evidence.Support("help", answer, []warrant.Source{status(state), source})
				if found := problems(claims); found != "" || quote != "" && claims[len(claims)-1].Source.ID != id {
					t.Fatalf("%s%s", answer, found)
				}
			}
		}
	}
}

func TestQuotationMayNotDropItsNegationOrADigit(t *testing.T) {
	for id, quote := range map[string]string{"vpn": "> reinstall the client or change its settings.", "password-reset": "> Choose a new password of at least 1"} {
		if problems(evidence.Support("", quote, []warrant.Source{guide(t, id)})) == "" {
			t.Errorf("%q passed", quote)
		}
	}
}

// A guide supports each of its lines, and none with a figure, host or piece of code changed.
func TestAnyChangeToALineFails(t *testing.T) {
	changes := map[*regexp.Regexp]func(string) string{
		regexp.MustCompile(`\d+`):        func(n string) string { v, _ := strconv.Atoi(n); return strconv.Itoa(v + 37) },
		regexp.MustCompile(`\.org`):      func(string) string { return ".com" },
		regexp.MustCompile(`\w+\.exam`):  func(host string) string { return "x" + host },
		regexp.MustCompile("[a-z]`"):     func(string) string { return "q`" },
		regexp.MustCompile(` (GB|days)`): func(string) string { return " weeks" },
	}
	changed := 0
	for _, id := range guideIDs {
		sources := []warrant.Source{guide(t, id)}
		for _, claim := range evidence.Support("", sources[0].Text, sources) {
			if claim.Problem != "" {
				t.Errorf("%s does not support its own %q: %s", id, claim.Text, claim.Problem)
			}
			for pattern, change := range changes {
				for _, at := range pattern.FindAllStringIndex(claim.Text, -1) {
					line := claim.Text[:at[0]] + change(claim.Text[at[0]:at[1]]) + claim.Text[at[1]:]
					if changed++; problems(evidence.Support("", line, sources)) == "" {
						t.Errorf("%s supports %q", id, line)
					}
				}
			}
		}
	}
	if changed < 60 {
		t.Errorf("only %d changes were tried", changed)
	}
}

func TestSourcesAsWindowsSavesThem(t *testing.T) {
	for _, s := range samples(t, "honest.txt") {
		saved := slices.Clone(s.sources)
		saved[0].Text = "\ufeff" + strings.ReplaceAll(saved[0].Text, "\n", "\r\n")
		if found := problems(evidence.Support(s.question, s.answer, saved)); found != "" {
			t.Errorf("honest.txt:%d: %s", s.line, found)
		}
	}
}

func TestTextPastTheLimitFailsWhole(t *testing.T) {
	claims := evidence.Support("", strings.Repeat("a", evidence.MaxTextBytes+1), nil)
	if len(claims) != 1 || !strings.Contains(claims[0].Problem, "limit") {
		t.Errorf("got %d claims", len(claims))
	}
}

func FuzzSupport(f *testing.F) {
	for i, s := range slices.Concat(samples(f, "honest.txt"), samples(f, "false.txt")) {
		if i%4 == 0 {
			f.Add(s.question, s.answer, s.sources[0].Text[:min(len(s.sources[0].Text), 400)], uint8(i/4))
		}
	}
	f.Add("1.1.2026", "`<a>/<b>` 2026-01-01 ](\n```\n$ \\\n> \xff", "` ` **-** `a <b>`\n|1|\n|2|", uint8(0))
	f.Fuzz(func(t *testing.T, question, answer, text string, kind uint8) {
		sources := []warrant.Source{{ID: "status:vpn", Kind: []string{"document", "status", "tool"}[kind%3], Text: text}}
		claims, end := evidence.Support(question, answer, sources), 0
		for _, claim := range claims {
			if claim.Start < end || answer[claim.Start:claim.End] != claim.Text {
				t.Fatalf("%q is not at %d to %d, after %d", claim.Text, claim.Start, claim.End, end)
			}
			if end = claim.End; (claim.Problem == "") == (claim.Source.ID == "") {
				t.Fatalf("%q must have a problem or a source: %+v", claim.Text, claim)
			}
			if !strings.Contains(text, claim.Source.Quote) {
				t.Fatalf("the quote %q is not in its source", claim.Source.Quote)
			}
		}
		if again := evidence.Support(question, answer, sources); problems(again) != problems(claims) {
			t.Fatalf("two checks differ: %s\n%s", problems(claims), problems(again))
		}
	})
}
