package research_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/warrant"
	"example.com/warrant/agents/rules"
	"example.com/warrant/evidence"
	"example.com/warrant/internal/standin"
	"example.com/warrant/research"
	"example.com/warrant/tools/arxiv"
	"example.com/warrant/tools/web"
	"example.com/warrant/tools/wikipedia"
	wt "example.com/warrant/warranttest"
)

const (
	topic = "the ensemble Kalman filter for time series forecasting"
	plan  = `{"steps":[{"task":"Find papers on the filter, from 2020 on"},{"task":"Write a draft of the report","role":"Writer agent"},{"task":"Edit it into the whole report","role":"editor"}]}`

	definition = "The ensemble Kalman filter is a recursive filter for problems with many variables. It replaces the covariance matrix with the sample covariance of an ensemble"
	result     = "With 50 members, the filter cuts the forecast error by 12% against a seasonal baseline"
	inflation  = "Covariance inflation keeps the filter from diverging"
	query      = `{"query":"ensemble Kalman filter"}`
)

// A fixture is a team whose every role does its job, on stand-ins of the services.
type fixture struct {
	research.Team
	services *standin.Services
	limits   warrant.Limits
}

func setUp(t *testing.T, arxivPath string) *fixture {
	services := standin.Start()
	t.Cleanup(services.Close)
	search, _ := web.Search(web.SearchOptions{URL: services.URL, Interval: 1})
	agent := func(turns ...wt.Turn) *warrant.Agent { return &warrant.Agent{Model: wt.Script(turns...)} }
	f := &fixture{services: services, Team: research.Team{
		Planner: agent(wt.Say(plan)),
		Router:  agent(wt.Say(`{"role":"researcher"}`)),
		Researcher: agent(
			wt.Call("search_wikipedia", query, "search_arxiv", query, "search_web", query),
			wt.Call("read_page", fmt.Sprintf(`{"url":"%s/tutorial"}`, services.URL), "search_arxiv", `{"query":"kalman inflation"}`),
			wt.Say(definition+".\nSources: wikipedia:Ensemble_Kalman_filter")),
		Writer: agent(wt.Say(definition + " [1].\n\n" + result + " [3].\n\n" + inflation + " [4].")),
		Editor: agent(wt.Say("# Ensemble Kalman filter\n\n" + result + " [3].\n\n" + definition + " [1].\n\n## References\n\n1. Invented, A. (1999)")),
	}}
	f.Researcher.Checks = []warrant.Check{evidence.Cited(), evidence.Claims()}
	f.Researcher.Tools = []*warrant.Tool{
		arxiv.Tool(arxiv.Options{URL: services.URL + arxivPath, Interval: 1}), wikipedia.Tool(wikipedia.Options{URL: services.URL, Interval: 1}),
		search, web.Read(web.ReadOptions{Allow: []string{services.Listener.Addr().String()}}),
	}
	return f
}

func (f *fixture) report(t *testing.T, topic string, status warrant.Status, parts ...string) *warrant.Run {
	t.Helper()
	run, err := (&warrant.Agent{Flow: f.Flow, Limits: f.limits}).Ask(t.Context(), topic)
	if err != nil {
		t.Fatal(err)
	}
	if run.Status != status {
		t.Fatalf("status %s, want %s:\n%s", run.Status, status, run.Answer)
	}
	for _, part := range parts {
		if text, absent := strings.CutPrefix(part, "!"); strings.Contains(run.Answer, text) == absent {
			t.Errorf("want %q in:\n%s", part, run.Answer)
		}
	}
	return run
}

func requests(agent *warrant.Agent) []warrant.Request { return agent.Model.(*wt.Model).Requests() }

func TestTheWholePath(t *testing.T) {
	f := setUp(t, "")
	run := f.report(t, topic, warrant.Answered,
		result+" [1].", definition+" [2].", "!Invented, A.", "!digest",
		"1. Ensemble Kalman Filters for Load Forecasting (A. Writer, 2024). <https://arxiv.org/abs/2401.99999v2> (abstract)",
		"| 1 | Find papers on the filter, from 2020 on | researcher | router |", "| writer | plan |",
		"2006) | 1 | no | yes | no | in editing |", "| A filter tutorial | 1 | no | no | no | in research |")
	if len(run.Sources) != 2 || len(requests(f.Router)) != 1 {
		t.Errorf("sources %v, and %d calls of the router", run.Sources, len(requests(f.Router)))
	}
	for agent, parts := range map[*warrant.Agent][]string{
		f.Researcher: {"from 2020 on", "Today is 2"},
		f.Editor:     {"# Draft", inflation + " [4]", "[5] A filter tutorial (full text)", "analysis step"},
	} {
		for _, part := range parts {
			if brief := requests(agent)[0].Messages[0].Text; !strings.Contains(brief, part) {
				t.Errorf("want %q in the brief:\n%s", part, brief)
			}
		}
	}
}

func TestArxivAnswers429(t *testing.T) {
	f := setUp(t, "/limited")
	f.Writer.Model = wt.Script(wt.Say(definition + " [1]."))
	f.Editor.Model = f.Writer.Model
	f.report(t, topic, warrant.Answered, definition+" [1].", "## Limitations\n\n- arXiv is unavailable", "429", "!arxiv.org", "!digest")
	if asked := slices.DeleteFunc(f.services.Requests(), func(r string) bool { return !strings.Contains(r, "/limited") }); len(asked) != 1 {
		t.Errorf("arXiv got %q", asked)
	}
}

func TestWhatNoToolReturnedIsNeverShown(t *testing.T) {
	for name, text := range map[string]string{
		"link":       "See https://evil.example/paper [1].",
		"inline":     "It is a [recursive filter](//evil.example) [1].",
		"image":      "![filter](https://en.wikipedia.org/wiki/Ensemble_Kalman_filter#evil)",
		"html":       "<img src=x alt=evil>",
		"definition": "[1]: evil.html",
		"citation":   "The filter is evil [9].",
		"figure":     "With 500 evil members, the filter cuts the forecast error by 80% [3].",
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, "")
			f.Editor.Model = wt.Script(wt.Say(definition + " [1].\n\n" + text))
			f.report(t, topic, warrant.Answered, definition, "!evil", "paragraphs removed for failing the checks: 1")
		})
	}
}

func TestARoleThatFails(t *testing.T) {
	const digest = "**This is a digest of quoted findings, not a written report:** "
	for name, c := range map[string]struct {
		spoil  func(*fixture)
		status warrant.Status
		want   string
	}{
		"no model":        {func(f *fixture) { f.Planner.Model = rules.Model{} }, warrant.Answered, digest + "no model was used"},
		"a useless plan":  {func(f *fixture) { f.Planner.Model = wt.Script(wt.Say(`{"steps":["1","2","3"]}`)) }, warrant.Answered, digest + "the model's plan"},
		"an empty draft":  {func(f *fixture) { f.Writer.Model = wt.Script(wt.Say("")) }, warrant.Answered, digest + "the writer's text"},
		"a remark":        {func(f *fixture) { f.Editor.Model = wt.Script(wt.Say("Looks good [1].")) }, warrant.Answered, "**This is an unedited draft:**"},
		"a turn limit":    {func(f *fixture) { f.limits.Steps = new(5) }, warrant.Stopped, digest + "the writer could not finish"},
		"a broken server": {func(f *fixture) { f.Planner.Model = wt.Script(wt.Fail(errors.New("down"))) }, warrant.Failed, "down"},
		"an invalid role": {func(f *fixture) { f.Router.Model = wt.Script(wt.Say(`{"role":"wizard"}`)) }, warrant.Answered, "| researcher | rule |"},
		"no search": {func(f *fixture) {
			f.Researcher.Model, f.Writer.Model = wt.Script(wt.Say("I know it all.")), wt.Script(wt.Say("So do I."))
		}, warrant.Answered, "fixed rules did the searching"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, "")
			c.spoil(f)
			f.report(t, topic, c.status, c.want, "!Looks good", "!know it all")
		})
	}
}

func TestADigestQuotesWhatIsRelevant(t *testing.T) {
	f := setUp(t, "")
	f.Planner.Model = rules.Model{}
	f.report(t, topic, warrant.Answered, "> "+definition, result, "/tutorial> (full text)", "!was an engineer", "!ads.example")
	f.report(t, "the Kalman filter and chocolate", warrant.Answered, "in none of the cited text: chocolate.")
}

func TestNothingFoundIsNotUnavailable(t *testing.T) {
	f := setUp(t, "")
	f.Planner.Model = rules.Model{}
	f.report(t, "medieval cheese", warrant.NeedsInfo, "nothing was found")
	f.services.Close()
	f.report(t, "modern cheese", warrant.Failed, "no source could be searched", "Wikipedia is unavailable")
}

func TestResearchThatFindsNothingIsPlannedAgainOnce(t *testing.T) {
	for second, status := range map[string]warrant.Status{"kalman": warrant.Answered, "still nothing": warrant.NeedsInfo} {
		f := setUp(t, "")
		f.Researcher.Model = wt.Script(func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
			words := second
			if strings.HasSuffix(req.Run.ID, ".1-researcher") {
				words = "nothing"
			}
			return wt.Call("search_wikipedia", `{"query":"`+words+`"}`)(ctx, req)
		}, wt.Say("NEED_INFO: what else?"))
		f.Writer.Model = wt.Script(wt.Say(definition + " [1]."))
		f.Editor.Model = f.Writer.Model
		f.report(t, topic, status, "planned again")
		if calls := len(requests(f.Planner)); calls != 2 {
			t.Errorf("the planner was asked %d times", calls)
		}
	}
}

func TestAUsersPlanRunsItsResearchSideBySide(t *testing.T) {
	f := setUp(t, "")
	f.Plan = "\uFEFF# Mine\r\n1. Researcher: the theory\r\n\r\n2. researcher: its uses\r\n"
	var both sync.WaitGroup
	both.Add(2)
	script := f.Researcher.Model.(*wt.Model)
	search := script.Turns[0]
	script.Turns[0] = func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		both.Done()
		both.Wait()
		return search(ctx, req)
	}
	f.report(t, topic, warrant.Answered, "| 2 | its uses | researcher | plan |", "| editor | rule |")
	if len(requests(f.Planner))+len(requests(f.Router)) > 0 {
		t.Error("the planner or the router was asked")
	}
}

func TestARoleAlone(t *testing.T) {
	f := setUp(t, "")
	f.Role = research.Researcher
	f.report(t, topic, warrant.Answered, definition+".\n\nFrom [1].", "1. Ensemble Kalman filter. <", "!writer")
	f.Role, f.Input = research.Writer, definition+" [1]. "+result+" [3]. "+inflation+" [4]."
	f.report(t, topic, warrant.Answered, inflation+" [4].")
	f.Role = research.Editor
	f.report(t, topic, warrant.Failed, "did not pass", "!Invented")
}

func TestHTMLLoadsAndRunsNothing(t *testing.T) {
	f := setUp(t, "")
	f.Planner.Model = rules.Model{}
	var page strings.Builder
	run := f.report(t, "ensemble Kalman filter forecast <script>alert(1)</script> ![x](y.png)", warrant.Answered)
	if err := research.WriteHTML(&page, run.Answer); err != nil {
		t.Fatal(err)
	}
	if html := page.String(); strings.Contains(html, "<script") || strings.Contains(html, "<img") || !strings.Contains(html, "<table>") {
		t.Error(html)
	}
}
