package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/warrant"
)

// keptBytes is how much of each step's text a trial keeps. The journal has it all.
const keptBytes = 400

// A Trial is one run of a case.
type Trial struct {
	Run     string         `json:"run"`
	Status  warrant.Status `json:"status"`
	Answer  string         `json:"answer"`
	Sources []string       `json:"sources,omitempty"`
	// Error is a server error. The trial then has no scores.
	Error  string             `json:"error,omitempty"`
	Scores map[Metric]float64 `json:"scores,omitempty"`
	// Causes say why it did not pass.
	Causes []string `json:"causes,omitempty"`
	// FellBack says that the agent's Fallback gave the answer.
	FellBack bool `json:"fell_back,omitempty"`

	Steps      []Step        `json:"steps"`
	ModelCalls int           `json:"model_calls"`
	Usage      warrant.Usage `json:"usage"`
	Seconds    float64       `json:"seconds"`

	// Judgments are the judge's reasons, or why it gave no score.
	Judgments  []string      `json:"judgments,omitempty"`
	JudgeUsage warrant.Usage `json:"judge_usage,omitzero"`
}

// A Step is a tool call, or a check that refused a draft.
type Step struct {
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Check     string          `json:"check,omitempty"`
	// Text is the start of the tool's result, or of the refused draft.
	Text  string `json:"text,omitempty"`
	Error string `json:"error,omitempty"`
	// Runtime marks what code did in place of the model.
	Runtime bool `json:"runtime,omitempty"`
}

// Passed reports whether the trial met every check of its case.
func (t *Trial) Passed() bool { return t.Scores[Pass] == 1 }

func (e Evaluation) try(ctx context.Context, c *Case, tools *sync.Map) (Trial, error) {
	store := &scratchStore{numbers: e.Journals}
	var serverError atomic.Pointer[error]
	staged := warrant.Intercept(ctx, warrant.Interceptor{Call: c.serve, Agent: func(a *warrant.Agent) {
		a.Store = store
		e.switchOff(a)
		if a.Model != nil {
			a.Model = watchedModel{a.Model, &serverError}
		}
		for _, tool := range a.Tools {
			tools.LoadOrStore(tool.Name, true)
		}
	}})
	run, err := e.Agent.Start(staged, warrant.Input{Question: c.Question, Earlier: c.Earlier}).Wait(nil)
	if err != nil {
		return Trial{}, err
	}
	t := describe(run)
	if failure := serverError.Load(); failure != nil {
		t.Error = (*failure).Error()
	} else {
		t.Scores, t.Causes = c.score(stepsOf(run), run.Outcome)
		if err := t.judge(ctx, e.Judge, c, run.Setup.Tools); err != nil {
			return Trial{}, err
		}
	}
	return t, copyJournals(ctx, run, e.Journals)
}

func (e Evaluation) switchOff(a *warrant.Agent) {
	for _, help := range e.Without {
		switch help {
		case Prefetch:
			a.Prefetch = nil
		case Require:
			a.Require = nil
		case Fallback:
			a.Fallback = nil
		}
	}
}

func describe(root *warrant.Run) Trial {
	t := Trial{
		Run: root.ID, Status: root.Status, Answer: root.Answer, Sources: sourceIDs(root), Steps: []Step{},
		ModelCalls: root.ModelCalls, Usage: root.Usage, Seconds: root.Elapsed.Seconds(),
	}
	calls := stepsOf(root)
	drafts := map[*warrant.Run]*warrant.Reply{}
	walk(root, func(run *warrant.Run, e warrant.Event) {
		switch e.Kind {
		case warrant.EventReplied:
			drafts[run] = e.Reply
			for _, s := range calls[:len(e.Reply.Calls)] {
				if !s.Done && s.Task != "" {
					s.Result.Text = "Waits for approval. Not carried out."
				}
				t.Steps = append(t.Steps, Step{Tool: s.Name, Arguments: s.Arguments, Text: start(s.Result.Text), Error: start(s.Error), Runtime: s.Runtime})
			}
			calls = calls[len(e.Reply.Calls):]
		case warrant.EventCheckFailed:
			t.Steps = append(t.Steps, Step{Check: e.Name, Text: start(drafts[run].Text), Error: start(e.Text), Runtime: drafts[run].Runtime})
		case warrant.EventFellBack:
			t.FellBack = true
		}
	})
	return t
}

func start(text string) string {
	if len(text) <= keptBytes {
		return text
	}
	return strings.ToValidUTF8(text[:keptBytes], "") + "…"
}

// serve gives a call its fixed result, if the case has one.
func (c *Case) serve(_ context.Context, tool *warrant.Tool, arguments json.RawMessage, proceed func() (warrant.Result, error)) (warrant.Result, error) {
	if !tool.Read {
		return warrant.Result{}, &warrant.NotDone{Err: errors.New("an evaluation performs no write")}
	}
	i := slices.IndexFunc(c.ToolResults, func(r ToolResult) bool { return r.Tool == tool.Name && hasArguments(arguments, r.Arguments) })
	if i < 0 {
		return proceed()
	}
	fixed := c.ToolResults[i]
	if fixed.Error != "" {
		return warrant.Result{}, errors.New(fixed.Error)
	}
	result := warrant.Result{Text: fixed.Result, Sources: fixed.Sources}
	var in struct {
		Service string `json:"service"`
		DocID   string `json:"doc_id"`
	}
	_ = json.Unmarshal(arguments, &in) // other tools have other arguments
	switch {
	case fixed.Sources != nil:
	case tool.Name == "check_service_status":
		result.Sources = []warrant.Source{{ID: "status:" + in.Service, Title: in.Service + " status", Kind: "status", Text: fixed.Result}}
		result.Text += "\nCite this as status:" + in.Service
	case tool.Name == "read_guide":
		result.Sources = []warrant.Source{{ID: in.DocID, Title: in.DocID, Kind: "document", Text: fixed.Result}}
	}
	return result, nil
}

// A watchedModel notes a server error, which a parent run might hide.
type watchedModel struct {
	warrant.Model
	failure *atomic.Pointer[error]
}

func (m watchedModel) Generate(ctx context.Context, req *warrant.Request) (*warrant.Reply, error) {
	reply, err := m.Model.Generate(ctx, req)
	if err != nil && ctx.Err() == nil && !errors.Is(err, warrant.ErrContextFull) {
		m.failure.CompareAndSwap(nil, &err)
	}
	return reply, err
}

// A scratchStore holds one trial. Its task numbers stay unique in the store that it is copied to.
type scratchStore struct {
	warrant.MemoryStore
	numbers warrant.Store
}

func (s *scratchStore) NextTask(ctx context.Context) (int64, error) {
	if s.numbers == nil {
		return s.MemoryStore.NextTask(ctx)
	}
	return s.numbers.NextTask(ctx)
}

func copyJournals(ctx context.Context, run *warrant.Run, to warrant.Store) error {
	if to == nil {
		return nil
	}
	for _, child := range run.Children {
		if err := copyJournals(ctx, child, to); err != nil {
			return err
		}
	}
	if err := to.Append(context.WithoutCancel(ctx), warrant.NoLease, run.Events...); err != nil {
		return fmt.Errorf("saving run %s: %w", run.ID, err)
	}
	return nil
}
