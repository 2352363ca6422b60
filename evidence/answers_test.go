package evidence_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/evidence"
)

// A sample is an answer from a file in testdata.
type sample struct {
	line                   int
	question, answer, want string
	sources                []warrant.Source
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func guide(t testing.TB, id string) warrant.Source {
	t.Helper()
	text := readFile(t, filepath.Join("testdata", "guides", id+".md"))
	title, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
	return warrant.Source{ID: id, Title: title, Kind: "document", Text: text}
}

func status(text string) warrant.Source {
	name := strings.Fields(strings.TrimPrefix(text, "The status of "))[0]
	return warrant.Source{ID: "status:" + name, Title: name + " status", Kind: "status", Text: text}
}

func samples(t testing.TB, file string) (all []sample) {
	t.Helper()
	var next sample
	open := false
	for i, line := range strings.Split(readFile(t, filepath.Join("testdata", file)), "\n") {
		switch mark, rest, _ := strings.Cut(line, " "); {
		case mark == "?":
			next.question, open = rest, false
		case mark == "@":
			id, state, ok := strings.Cut(rest, " | ")
			next.sources, open = []warrant.Source{guide(t, id)}, false
			if ok {
				next.sources = append(next.sources, status(state))
			}
		case mark == "--":
			next.line, next.want, open = i+1, rest, true
			all = append(all, next)
		case open:
			all[len(all)-1].answer += line + "\n"
		}
	}
	return all
}

func problems(claims []evidence.Claim) (all string) {
	for _, claim := range claims {
		if claim.Problem != "" {
			all += fmt.Sprintf("\n%q: %s", claim.Text, claim.Problem)
		}
	}
	return all
}

func TestHonestAnswersPass(t *testing.T) {
	for _, s := range samples(t, "honest.txt") {
		for _, answer := range []string{s.answer, strings.ReplaceAll(s.answer, "\n", "\r\n")} {
			claims := evidence.Support(s.question, answer, s.sources)
			if found := problems(claims); found != "" || len(claims) == 0 {
				t.Errorf("honest.txt:%d: %s", s.line, cmp.Or(found, "no claim in "+answer))
				break
			}
		}
	}
}

func TestFalseAnswersFail(t *testing.T) {
	for _, s := range samples(t, "false.txt") {
		var found string
		for _, claim := range evidence.Support(s.question, s.answer, s.sources) {
			found += claim.Problem
		}
		if !strings.Contains(found, s.want) {
			t.Errorf("false.txt:%d: %q: problem %q, want one with %q", s.line, s.answer, found, s.want)
		}
	}
}
