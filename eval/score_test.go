package eval

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/warranttest"
)

var (
	say, call, script = warranttest.Say, warranttest.Call, warranttest.Script
	errServer         = errors.New("503")
)

// desk is an agent with the reads status and search, and the write save.
func desk(t testing.TB, turns ...warranttest.Turn) *warrant.Agent {
	schema := json.RawMessage(`{"type":"object","properties":{"service":{"type":"string"}}}`)
	read := func(context.Context, json.RawMessage) (string, error) { return "real", nil }
	return &warrant.Agent{Name: "desk", Model: script(turns...), Tools: []*warrant.Tool{
		warrant.NewTool(warrant.Tool{Name: "status", Read: true, Schema: schema}, read),
		warrant.NewTool(warrant.Tool{Name: "search", Read: true, Schema: schema}, read),
		warrant.NewTool(warrant.Tool{Name: "save", Schema: schema}, func(context.Context, json.RawMessage) (string, error) {
			t.Error("an evaluation wrote")
			return "", nil
		}),
	}}
}

func evaluate(t testing.TB, e Evaluation, lines ...string) *Result {
	t.Helper()
	if len(lines) > 0 {
		e.Cases = mustRead(t, "cases.jsonl", strings.Join(lines, "\n"))
	}
	result, err := e.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestCauses(t *testing.T) {
	agent := desk(t,
		call("status", `{"service":"VPN","id":9007199254740993}`, "status", `{"service":"mail"}`, "save", `{"service":1}`),
		call("search", `{}`),
		say("It’s **up**, with 250 GB at\n1.50 a month.\nSources: vpn"),
	)
	agent.Checks = []warrant.Check{{Name: "any", Judge: func(context.Context, *warrant.Run, warrant.Draft) (warrant.Verdict, error) {
		return warrant.Verdict{}, nil
	}}}
	for expects, want := range map[string]string{
		`"expected_tools":["search","status"]`:                                                         "",
		`"expected_tools":["status","search"],"ordered":true`:                                          "",
		`"expected_tools":["search","status"],"ordered":true`:                                          "called the tools in the wrong order",
		`"expected_tools":["status",{"tool":"status","arguments":{"service":"vpn"}}]`:                  "",
		`"expected_tools":[{"tool":"status","arguments":{"id":9007199254740992}}]`:                     "called status with the wrong arguments",
		`"expected_tools":["search","search"]`:                                                         "called search too few times",
		`"expected_tools":["save"]`:                                                                    "called save with the wrong arguments",
		`"expected_tools":["read"]`:                                                                    "never called read",
		`"forbidden_tools":["save"]`:                                                                   "called save, which is forbidden",
		`"must_include":["it's up","250 gb at 1.50",["nothing","month"]],"must_not_include":["50 GB"]`: "",
		`"must_include":["50 a month"]`:                                                                `the answer lacks "50 a month"`,
		`"must_not_include":["UP"]`:                                                                    `the answer has "UP"`,
		`"sources":["wifi","vpn"],"expected_status":"answered"`:                                        "",
		`"sources":["wifi"],"expected_status":"needs_info"`:                                            "cited the wrong source; ended as answered, not needs_info",

		`"expected_tools":[]`: "called status, where no tool was expected; called save, where no tool was expected; called search, where no tool was expected",
	} {
		trial := evaluate(t, Evaluation{Agent: agent, Repeat: 1}, `{"question":"q",`+expects+`}`).Cases[0].Trials[0]
		if got := strings.Join(trial.Causes, "; "); got != want || trial.Passed() != (want == "") {
			t.Errorf("%s: got %q, want %q", expects, got, want)
		}
	}
}

func TestAStoppedRunDoesNotPass(t *testing.T) {
	result := evaluate(t, Evaluation{Agent: desk(t, call("search", `{}`))}, `{"question":"q"}`)
	if len(result.Failures) != 1 || result.Failures[0].Cause != "ended as stopped" || len(result.Failures[0].Runs) != 3 {
		t.Errorf("%+v", result.Failures)
	}
}

func TestJudge(t *testing.T) {
	judged := func(verdict warranttest.Turn) *Result {
		return evaluate(t, Evaluation{Agent: desk(t, say("fine")), Judge: script(verdict)}, `{"question":"q"}`)
	}
	if r := judged(say(`{"reason":"Close.","score":4}`)); r.Scores[Relevance].Mean != 0.75 || r.Scores[ToolAccuracy].Runs != 3 || r.JudgeUsage.InputTokens == 0 {
		t.Errorf("%+v", r.Summary)
	}
	for _, broken := range []warranttest.Turn{say(`{"reason":"","score":9}`), warranttest.Fail(errServer)} {
		r := judged(broken)
		if r.Scores[Relevance].Runs != 0 || r.Scores[Pass].Mean != 1 || r.Errors != 0 || len(r.Cases[0].Trials[0].Judgments) != 2 {
			t.Errorf("a broken judge must cost the agent nothing, and say why: %+v", r.Cases)
		}
	}
}
