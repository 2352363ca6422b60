package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/warrant"
	"example.com/warrant/model"
	"example.com/warrant/team"
	"example.com/warrant/warranttest"
)

// echo answers with the last thing that it was sent.
func echo(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	return say(req.Messages[len(req.Messages)-1].Text)(ctx, req)
}

func bossOf(child *warrant.Agent) *warrant.Agent {
	return &warrant.Agent{Name: "boss", Tools: []*warrant.Tool{team.Tool(child)}, Model: script(call("ask_desk", `{"question":"q"}`), echo)}
}

func numbered(n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf(`{"question":"q%d","must_include":"right"}`, i))
	}
	return lines
}

func TestNoWriteAndNoTaskInTheInbox(t *testing.T) {
	inbox, journals := new(warrant.MemoryStore), new(warrant.MemoryStore)
	child := desk(t, call("save", `{}`))
	for _, agent := range []*warrant.Agent{child, bossOf(child)} {
		agent.Store = inbox
		result := evaluate(t, Evaluation{Agent: agent, Journals: journals, Parallel: 3}, `{"question":"q","expected_tools":["save"],"expected_status":"pending_approval"}`)
		if result.Scores[Pass].Sum != 3 {
			t.Errorf("%s: %+v", agent.Name, result.Failures)
		}
	}
	if runs, _ := inbox.Runs(t.Context(), warrant.RunFilter{Children: true}); len(runs) > 0 {
		t.Errorf("the agent's store has %v", runs)
	}
	if tasks, err := warrant.LoadTasks(t.Context(), journals, warrant.TaskFilter{}); len(tasks) != 6 {
		t.Errorf("the journals have %d tasks: %v", len(tasks), err)
	}
	if (Evaluation{Agent: child, Cases: []Case{{Question: "q"}}, Journals: inbox}).Err() == nil {
		t.Error("the inbox was accepted as the journals")
	}
}

func TestFixedResultsReachChildAgents(t *testing.T) {
	result := evaluate(t, Evaluation{Agent: bossOf(desk(t, call("status", `{"service":"vpn"}`), echo))},
		`{"question":"q","tool_results":{"tool":"status","arguments":{"service":"vpn"},"result":"outage"},"must_include":"outage"}`,
		`{"question":"q","tool_results":{"tool":"status","arguments":{"service":"mail"},"result":"outage"},"must_include":"real"}`,
		`{"question":"q","tool_results":{"tool":"status","error":"timed out"},"must_include":"timed out"}`)
	if len(result.Failures) > 0 || len(result.Notes) > 0 {
		t.Error(result.Failures, result.Notes)
	}
}

func TestEarlierTurnsAndNotes(t *testing.T) {
	model := script(say("ok"))
	result := evaluate(t, Evaluation{Agent: &warrant.Agent{Model: model}},
		`{"question":"q","earlier":[{"question":"first","answer":"second"}],"forbidden_tools":["serch"],"owner":"me"}`)
	if sent := asJSON(model.Requests()[0].Messages); !strings.Contains(sent, "first") || !strings.Contains(sent, "second") {
		t.Error(sent)
	}
	if notes := strings.Join(result.Notes, "\n"); !strings.Contains(notes, "the tool serch") || !strings.Contains(notes, `"owner"`) {
		t.Error(notes)
	}
}

func TestAServerErrorIsNotAWrongAnswer(t *testing.T) {
	flaky := desk(t, func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		if req.Run.Question == "q0" {
			return nil, errServer
		}
		return say("right")(ctx, req)
	})
	r := evaluate(t, Evaluation{Agent: flaky}, numbered(2)...)
	if r.Errors != 3 || r.Scores[Pass].Mean != 1 || r.Scores[Pass].Runs != 3 || len(r.Failures) != 0 || r.ServerErrors[0].Cause != "503" {
		t.Errorf("%+v", r.Summary)
	}
	if r.Meets(Pass, 0.5) != nil || r.Meets(Pass, 0.6) == nil || r.Meets(WordF1, 0) == nil {
		t.Error("a minimum must count server errors as 0, and fail without a score")
	}
	if r := evaluate(t, Evaluation{Agent: bossOf(desk(t, warranttest.Fail(errServer)))}, `{"question":"q"}`); r.Errors != 3 {
		t.Errorf("a parent hid its child's server error: %+v", r.Summary)
	}
}

func TestHelpsAreMarkedAndSwitchedOff(t *testing.T) {
	agent := desk(t, say(""))
	agent.Prefetch, agent.Fallback = []string{"search"}, script(say("right"))
	line := `{"question":"q","expected_tools":["search"],"must_include":"right"}`
	helped := evaluate(t, Evaluation{Agent: agent}, line)
	if helped.Scores[Pass].Sum != 3 || helped.RuntimeCalls != 3 || helped.FellBack != 3 || helped.Own[Pass].Runs != 3 || helped.Own[Pass].Sum != 0 {
		t.Errorf("%+v", helped.Summary)
	}
	alone := evaluate(t, Evaluation{Agent: agent, Without: Helps()}, line)
	if alone.Scores[Tools].Sum != 0 || alone.Scores[Grounded].Sum != 0 || alone.Own != nil || alone.Label() != "desk on script, alone" {
		t.Errorf("%+v", alone.Summary)
	}
	if agent.Prefetch == nil || agent.Store != nil {
		t.Error("the agent itself was changed")
	}
}

func TestParallel(t *testing.T) {
	var together sync.WaitGroup
	together.Add(3)
	agent := desk(t, func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
		together.Done()
		together.Wait() // never returns unless three runs are under way
		return echo(ctx, req)
	})
	for _, c := range evaluate(t, Evaluation{Agent: agent, Repeat: 1, Parallel: 3}, numbered(3)...).Cases {
		if c.Trials[0].Answer != c.Question {
			t.Errorf("%s got the answer %s", c.Question, c.Trials[0].Answer)
		}
	}
}

func TestAnInterruptedEvaluationResumes(t *testing.T) {
	for instructions, wantResumed := range map[string]int{"": 4, "changed since": 0} {
		e := Evaluation{Agent: desk(t, say("right")), Checkpoint: filepath.Join(t.TempDir(), "progress"), Cases: mustRead(t, "c", strings.Join(numbered(3), ""))}
		ctx, interrupt := context.WithCancel(t.Context())
		e.Progress = func(done, _ int) {
			if done == 4 {
				interrupt()
			}
		}
		if _, err := e.Run(ctx); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		interrupt()
		saved, _ := os.ReadFile(e.Checkpoint)
		if err := os.WriteFile(e.Checkpoint, append(saved, saved[:60]...), 0o600); err != nil { // a crash cut the next line short
			t.Fatal(err)
		}
		model := script(say("right"))
		e.Agent.Model, e.Agent.Instructions = model, instructions
		r := evaluate(t, e)
		if r.Resumed != wantResumed || len(model.Requests()) != 9-wantResumed || r.Scores[Pass].Sum != 9 {
			t.Errorf("resumed %d, asked %d, scored %+v", r.Resumed, len(model.Requests()), r.Scores[Pass])
		}
		if _, err := os.Stat(e.Checkpoint); err == nil {
			t.Error("the checkpoint outlived its evaluation")
		}
	}
}

func TestCompare(t *testing.T) {
	rightFor := func(digits string, lines []string) *Result {
		return evaluate(t, Evaluation{Agent: desk(t, func(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
			if strings.ContainsAny(req.Run.Question, digits) {
				return say("right")(ctx, req)
			}
			return say("no")(ctx, req)
		})}, lines...)
	}
	before := rightFor("0", numbered(10))
	c, err := Compare(before, rightFor("123456789", numbered(10)))
	if err != nil || len(c.Better) != 9 || len(c.Worse) != 1 || c.Worse[0].Causes[0] != `the answer lacks "right"` || !c.Changes[0].Significant {
		t.Errorf("%+v, %v", c, err)
	}
	// Cases pair up by what they ask, though their numbers have shifted.
	c, err = Compare(before, rightFor("0123", numbered(10)[2:]))
	if err != nil || c.Cases != 8 || c.LeftOut != 2 || c.Changes[0].After != 0.25 || c.Changes[0].Significant {
		t.Errorf("%+v, %v", c, err)
	}
	if _, err := Compare(before, rightFor("", []string{`{"question":"other"}`})); err == nil {
		t.Error("results with no case in common were compared")
	}
}

func TestCost(t *testing.T) {
	r := evaluate(t, Evaluation{Agent: desk(t, func(context.Context, *warrant.Request) (*warrant.Reply, error) {
		return &warrant.Reply{Message: warrant.Message{Text: "ok"}, Usage: warrant.Usage{InputTokens: 2200, OutputTokens: 2300}}, nil
	})}, `{"question":"q"}`)
	if own := r.Costs[0]; own.PerQuestion != nil || own.Evaluation != nil {
		t.Errorf("an unknown price became %s", asJSON(own))
	}
	c := r.Price("other", model.Price{Input: 0.05, Output: 0.40}.Cost)
	if got := fmt.Sprintf("%.7f %.4f %.7f", *c.PerQuestion, *c.PerThousand, *c.Evaluation); got != "0.0010300 1.0300 0.0030900" {
		t.Error(got)
	}
	if c := OneQuestion("rules", warrant.Usage{}).Price("other", model.Price{Input: 1}.Cost); c.PerQuestion != nil {
		t.Error("runs without tokens made a priced model free")
	}
}

func TestARunPassesItsOwnCase(t *testing.T) {
	state := "outage"
	agent := desk(t, call("live", `{}`), echo)
	agent.Tools = append(agent.Tools, warrant.NewTool(warrant.Tool{Name: "live", Read: true}, func(context.Context, struct{}) (warrant.Result, error) {
		return warrant.Result{Text: state, Sources: []warrant.Source{{ID: "status:vpn", Kind: "status"}}}, nil
	}))
	run, err := agent.Ask(t.Context(), "Is it up?")
	if err != nil {
		t.Fatal(err)
	}
	state = "mended"
	line, _ := json.Marshal(CaseOf(run))
	if r := evaluate(t, Evaluation{Agent: agent}, string(line)); r.Scores[Pass].Mean != 1 || r.Scores[WordF1].Mean != 1 || r.Scores[Tools].Runs != 3 {
		t.Errorf("%s: %+v", line, r.Summary)
	}
}
