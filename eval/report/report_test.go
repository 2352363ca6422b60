package report

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/eval"
	"example.com/warrant/store"
	"example.com/warrant/warranttest"
)

const markup = "<script>alert(1)</script>]]>\x1b"

// mixed has a case that passes, one that fails and one that meets a server error.
func mixed(t *testing.T) *eval.Result {
	t.Helper()
	model := warranttest.Script(warranttest.Call("missing", `{"a":"<script>"}`), func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		if req.Run.Question == "error" {
			return nil, errors.New("503 " + markup)
		}
		return warranttest.Say("fine "+markup)(ctx, req)
	})
	r, err := eval.Evaluation{Agent: &warrant.Agent{Name: "desk", Model: model}, Repeat: 2, Cases: []eval.Case{
		{ID: "good", Question: "good", GroundTruth: "fine"},
		{ID: markup, Question: markup, MustInclude: []eval.AnyOf{{"<script>"}, {"other"}}},
		{ID: "error", Question: "error"},
	}}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func written(t *testing.T, write func(io.Writer, *eval.Result) error, r *eval.Result) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text, r); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestJSONReadsBack(t *testing.T) {
	text := written(t, JSON, mixed(t))
	again, err := eval.ReadResult(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	if whole, _ := json.Marshal(again); string(whole)+"\n" != text {
		t.Errorf("%s\nbecame\n%s", text, whole)
	}
}

func TestFoundry(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(written(t, Foundry, mixed(t))), "\n")
	var row map[string]string
	if err := json.Unmarshal([]byte(lines[0]), &row); err != nil || len(lines) != 4 || len(row) != 3 ||
		row["query"] != "good" || row["response"] != "fine "+markup || row["ground_truth"] != "fine" {
		t.Errorf("%v: %q", err, lines)
	}
}

func TestJUnit(t *testing.T) {
	type problem struct {
		Message string `xml:"message,attr"`
	}
	var got struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Errors   int `xml:"errors,attr"`
			Cases    []struct {
				Failure problem `xml:"failure"`
				Error   problem `xml:"error"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	text := written(t, JUnit, mixed(t))
	if err := xml.Unmarshal([]byte(text), &got); err != nil {
		t.Fatal(err)
	}
	if s := got.Suite; s.Tests != 3 || s.Failures != 1 || s.Errors != 1 || s.Cases[1].Failure.Message != `the answer lacks "other"` || !strings.HasPrefix(s.Cases[2].Error.Message, "503") {
		t.Error(text)
	}
}

func TestHTMLKeepsTextAsTextAndLinksFailuresToRuns(t *testing.T) {
	r := mixed(t)
	page, run := written(t, HTML, r), r.Failures[0].Runs[0]
	for _, unwanted := range []string{"<script", "src=", "ZgotmplZ", "NaN"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
	for _, want := range []string{`href="#` + run, `id="` + run, "50% (2 of 4)", "&lt;script&gt;", "there is no tool named"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestFigures(t *testing.T) {
	got := []string{percent(0.999), percent(0.001), percent(1), dollars(nil), dollars(new(0.0)), dollars(new(0.00103)), dollars(new(1.03)), dollars(new(0.05))}
	if want := "99% 1% 100% unknown $0 $0.00103 $1.03 $0.05"; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Each run makes a tool call and answers. Everything that warrant eval saves is saved.
func BenchmarkTenThousandRuns(b *testing.B) {
	search := warrant.NewTool(warrant.Tool{Name: "search", Read: true}, func(context.Context, struct{}) (string, error) {
		return strings.Repeat("Restart the client. ", 50), nil
	})
	e := eval.Evaluation{Agent: &warrant.Agent{Tools: []*warrant.Tool{search}}, Repeat: 4, Parallel: 8}
	for i := range 2500 {
		e.Cases = append(e.Cases, eval.Case{Question: fmt.Sprint("Question ", i), ExpectedTools: []eval.ExpectedCall{{Tool: "search"}}, GroundTruth: "Restart it."})
	}
	for b.Loop() {
		dir := b.TempDir()
		db, err := store.Open(b.Context(), filepath.Join(dir, "runs.db"))
		if err != nil {
			b.Fatal(err)
		}
		e.Agent.Model = warranttest.Script(warranttest.Call("search", `{}`), warranttest.Say("Restart the client."))
		e.Journals, e.Checkpoint = db, filepath.Join(dir, "progress")
		r, err := e.Run(b.Context())
		if err != nil || r.Scores[eval.Pass].Sum != 10_000 {
			b.Fatal(err)
		}
		if err := errors.Join(Save(dir, r), db.Close()); err != nil {
			b.Fatal(err)
		}
	}
}
