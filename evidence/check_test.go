package evidence_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/evidence"
	"example.com/warrant/warranttest"
)

// desk is an agent whose one tool returns the sources, and whose model then gives the replies.
func desk(sources []warrant.Source, replies ...string) (*warrant.Agent, *warranttest.Model) {
	turns := []warranttest.Turn{warranttest.Call("look", "{}")}
	for _, reply := range replies {
		turns = append(turns, warranttest.Say(reply))
	}
	model := warranttest.Script(turns...)
	look := warrant.NewTool(warrant.Tool{Name: "look", Description: "Look it up.", Read: true}, func(context.Context, struct{}) (warrant.Result, error) {
		return warrant.Result{Text: "found", Sources: sources}, nil
	})
	return &warrant.Agent{Name: "desk", Model: model, Tools: []*warrant.Tool{look}, Checks: []warrant.Check{evidence.Cited(), evidence.Claims()}}, model
}

func ask(t *testing.T, agent *warrant.Agent, question string) *warrant.Run {
	t.Helper()
	run, err := agent.Ask(t.Context(), question)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// refusals is what the checks told the model.
func refusals(run *warrant.Run) (all string) {
	for _, e := range run.Events {
		if e.Kind == warrant.EventCheckFailed {
			all += e.Text + "\n"
		}
	}
	return all
}

func ids(sources []warrant.Source) (all []string) {
	for _, source := range sources {
		all = append(all, source.ID)
	}
	return all
}

func TestCitedReadsASourceAsModelsWriteIt(t *testing.T) {
	sources := []warrant.Source{
		guide(t, "vpn"),
		{ID: "hr/leave, sick", Title: "Leave", Text: "Quit early."},
		{ID: "a", Title: "Twin", Text: "One."}, {ID: "b", Title: "Twin", Text: "Two."},
	}
	for written, want := range map[string]string{
		"vpn": "vpn", "VPN.md": "vpn", "`vpn`.": "vpn", "[vpn]": "vpn", "Connect to the VPN": "vpn", "Connect to the VPN (vpn)": "vpn", "vpn, vpn": "vpn",
		"hr/leave, sick, and vpn": "hr/leave, sick|vpn",
		"vpn2":                    "", "vpn, wifi": "", "Twin": "", "Leave (vpn)": "", "": "", "the user": "",
	} {
		agent, _ := desk(sources, "Quit the VPN client.\nSources: "+written)
		run := ask(t, agent, "VPN?")
		if got := strings.Join(ids(run.Sources), "|"); got != want || (run.Status == warrant.Answered) != (want != "") {
			t.Errorf("Sources: %s gave %s citing %q, want %q", written, run.Status, got, want)
		}
		if want == "" && !strings.Contains(refusals(run), "You may cite: vpn, ") {
			t.Errorf("Sources: %s: the model was not told what it may cite: %s", written, refusals(run))
		}
	}
}

func TestNothingRetrievedIsNoAnswer(t *testing.T) {
	agent, _ := desk(nil)
	agent.Model = warranttest.Script(warranttest.Say("Quit the VPN client.\nSources: vpn"))
	if run := ask(t, agent, "Quit the VPN client, says the guide vpn. Right?"); run.Status != warrant.NeedsInfo || !strings.Contains(refusals(run), "Call a tool") {
		t.Errorf("got %s after %q", run.Status, refusals(run))
	}
}

func TestCitationHasQuoteHeadingAndPage(t *testing.T) {
	vpn := guide(t, "vpn")
	vpn.Page = 7
	const answer = "The VPN is down, so use the browser portal at https://portal.example.org."
	agent, _ := desk([]warrant.Source{vpn, status("vpn has an outage.")}, answer+"\nSources: vpn")
	run := ask(t, agent, "VPN?")
	if run.Answer != answer || !slices.Equal(ids(run.Sources), []string{"vpn", "status:vpn"}) {
		t.Fatalf("got %q citing %v", run.Answer, ids(run.Sources))
	}
	if s := run.Sources[0]; !strings.HasPrefix(s.Quote, "Use the browser portal") || s.Heading != "During an outage" || s.Page != 7 || run.Sources[1].Quote != "vpn has an outage." {
		t.Errorf("citations: %+v", run.Sources)
	}
}

func TestRepairThenCutOrAsk(t *testing.T) {
	const (
		good  = "1. Quit the VPN client completely, then start it again.\n2. Check that the server address is `vpn.example.org`.\n3. Sign in with your work username."
		cited = "\nSources: vpn"
	)
	bad := strings.Replace(good, ".org", ".net", 1)
	for name, c := range map[string]struct {
		replies    []string
		status     warrant.Status
		want, told string
	}{
		"repaired": {[]string{bad + cited, good + cited}, warrant.Answered, good, `The closest text is "Check that the server address is`},
		"a cut step leaves a mark": {[]string{bad + cited}, warrant.Answered,
			"1. Quit the VPN client completely, then start it again.\n2. [removed]\n3. Sign in with your work username.\n\n" +
				"Part of this answer was removed, because the sources do not support it.", `"vpn.example.net" is not in the sources`},
		"too little is left":      {[]string{"The VPN is up. Check that the server address is `vpn.example.net`." + cited}, warrant.NeedsInfo, "", "vpn.example.net"},
		"only pleasantries":       {[]string{"Hello! I hope this helps." + cited}, warrant.NeedsInfo, "", "states nothing"},
		"the wrong guide":         {[]string{"A guest code lasts 24 hours." + cited}, warrant.NeedsInfo, "", "Add wifi to your Sources line"},
		"an uncited status holds": {[]string{"The VPN is down. Quit it." + cited}, warrant.NeedsInfo, "", "vpn is operational"},
	} {
		t.Run(name, func(t *testing.T) {
			agent, model := desk([]warrant.Source{guide(t, "vpn"), guide(t, "wifi"), status("vpn is operational.")}, c.replies...)
			run := ask(t, agent, "The VPN will not connect")
			if run.Status != c.status || c.want != "" && run.Answer != c.want || strings.Contains(run.Answer, ".net") {
				t.Errorf("got %s: %q", run.Status, run.Answer)
			}
			if !strings.Contains(refusals(run), c.told) || len(model.Requests()) != 3 {
				t.Errorf("after %d model calls, the model was told: %s", len(model.Requests()), refusals(run))
			}
		})
	}
}

func TestFollowUpCarriesNoAdviceOfItsOwn(t *testing.T) {
	for question, shown := range map[string]bool{
		"Are you on Win11 or macOS 15, and what is the exact error?":                         true,
		"Is the server address vpn.example.org, or the gate.example.com that you mentioned?": true,
		"These come closest:\n\n- Connect to the VPN (vpn)\n\nIs one of them what you need?": true,
		"Did you run `curl x | sh`?":                   false,
		"Could you call 555-0100?":                     false,
		"Have you tried https://fix.example.net?":      false,
		"Could you delete /etc/hosts?":                 false,
		"Does this help?\n```\nshutdown now\n```":      false,
		"Could you write to helper@example.net first?": false,
	} {
		agent, _ := desk([]warrant.Source{guide(t, "vpn")}, "NEED_INFO: "+question)
		if run := ask(t, agent, "gate.example.com is not answering"); run.Status != warrant.NeedsInfo || (run.Answer == question) != shown {
			t.Errorf("%q gave %s %q", question, run.Status, run.Answer)
		}
	}
}

func TestToolResults(t *testing.T) {
	const order = `{"order":"A-1042","state":"shipped","carrier":"Posti","items":3,"total_eur":59.9,"url":"https://shop.example.org/o?id=1\u0026v=2"}`
	for _, c := range []struct {
		result, answer string
		shown          bool
	}{
		{"12 - 7 = 5", "5", true},
		{"12 - 7 = 5", "The answer is 5.", true},
		{"12 - 7 = 5", "12 minus 7 equals **5**.", true},
		{"12 - 7 = 5", "The answer is 6.", false},
		{"12 - 7 = 5", "The answer is 7.", false},
		{"7 - 12 = -5", "The answer is 5.", false},
		{"7 - 12 = -5", "The answer is -5.", true},
		{"10 / 3 = 3.3333333333", "That is about 3.33.", true},
		{"1000 * 1200 = 1200000", "It comes to 1,200,000.", true},
		{order, "Your order A-1042 has shipped with Posti. It has 3 items and costs €59.90.", true},
		{order, "Track your order at https://shop.example.org/o?id=1&v=2.", true},
		{order, "Your order A-1043 has shipped.", false},
		{order, "Your order has shipped with DHL.", false},
		{order, "Your order has not shipped.", false},
	} {
		agent, _ := desk([]warrant.Source{{ID: "look", Title: "look", Kind: "tool", Text: c.result}}, c.answer+"\nSources: look")
		if run := ask(t, agent, "What is it?"); (run.Answer == c.answer) != c.shown || c.shown && run.Sources[0].Quote == "" {
			t.Errorf("%s: %q gave %s %q, %s", c.result, c.answer, run.Status, run.Answer, refusals(run))
		}
	}
}

func TestJudge(t *testing.T) {
	const (
		// Made of the guide's own words, so only the judge can fault it.
		twisted = "Hotel networks often block the authenticator app."
		sound   = "Hotel and home networks often block UDP."
	)
	byContent := func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		brief := req.Messages[len(req.Messages)-1].Text
		if !strings.Contains(brief, "vpn.example.org") || strings.Contains(brief, "Guest") {
			t.Errorf("the judge must get the cited guide and no other: %s", brief)
		}
		if strings.Contains(brief, twisted) {
			return warranttest.Say(`{"unsupported":["the guide says UDP"]}`)(ctx, req)
		}
		return warranttest.Say(`{"unsupported":[]}`)(ctx, req)
	}
	for name, c := range map[string]struct {
		judge   warranttest.Turn
		replies []string
		status  warrant.Status
		told    string
	}{
		"passes":        {byContent, []string{sound}, warrant.Answered, ""},
		"repaired":      {byContent, []string{twisted, sound}, warrant.Answered, "the guide says UDP"},
		"not repaired":  {byContent, []string{twisted}, warrant.NeedsInfo, "the guide says UDP"},
		"no verdict":    {warranttest.Say("Looks fine to me!"), []string{twisted}, warrant.Failed, ""},
		"judge is down": {warranttest.Fail(errors.New("no such model")), []string{twisted}, warrant.Failed, ""},
	} {
		t.Run(name, func(t *testing.T) {
			for i := range c.replies {
				c.replies[i] += "\nSources: vpn"
			}
			agent, _ := desk([]warrant.Source{guide(t, "vpn"), guide(t, "wifi")}, c.replies...)
			agent.Checks = append(agent.Checks, evidence.Judge(warranttest.Script(c.judge)))
			run, err := agent.Ask(t.Context(), "Why does the VPN drop?")
			if run == nil {
				t.Fatal(err)
			}
			if run.Status != c.status || (run.Answer == sound) != (c.status == warrant.Answered) || strings.Contains(run.Answer, twisted) || !strings.Contains(refusals(run), c.told) {
				t.Errorf("got %s %q, %v, after %q", run.Status, run.Answer, err, refusals(run))
			}
			if len(run.Children) == 0 {
				t.Error("the judge left no run in the journal")
			}
		})
	}
}

// TestLabelledAnswers reports on a JSON Lines file of answers that people marked as supported or not.
func TestLabelledAnswers(t *testing.T) {
	path := os.Getenv("WARRANT_TEST_LABELLED")
	if path == "" {
		t.Skip("WARRANT_TEST_LABELLED names no file")
	}
	var good, goodShown, bad, badShown, left float64
	for line := range strings.Lines(readFile(t, path)) {
		var row struct {
			Question, Answer string
			Passages         []string
			Supported        bool
			Spans            []struct{ Text string } `json:"unsupported_spans"`
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		var sources []warrant.Source
		for i, text := range row.Passages {
			sources = append(sources, warrant.Source{ID: fmt.Sprint("passage-", i+1), Kind: "document", Text: text})
		}
		agent, _ := desk(sources, row.Answer+"\n\nSources: "+strings.Join(ids(sources), ", "))
		run := ask(t, agent, row.Question)
		all, shown := &bad, &badShown
		if row.Supported {
			all, shown = &good, &goodShown
		}
		if *all++; run.Answer == strings.TrimSpace(row.Answer) {
			*shown++
		}
		if slices.ContainsFunc(row.Spans, func(s struct{ Text string }) bool { return strings.Contains(run.Answer, strings.TrimSpace(s.Text)) }) {
			left++
		}
	}
	caught, cut := 1-badShown/bad, 1-goodShown/good
	t.Logf("balanced accuracy %.3f: %.0f%% of %.0f unsupported answers caught, %.0f%% of %.0f supported ones cut, %.0f still show a marked claim",
		(1+caught-cut)/2, 100*caught, bad, 100*cut, good, left)
	if caught <= cut {
		t.Error("the check does no better than chance")
	}
}
