package mcp

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/warrant"
)

const (
	// repeatWindow is how long a finished task still answers for the same call.
	repeatWindow = 24 * time.Hour
	maxRunning   = 256
	maxOpenTasks = 1000 // for each asker
)

// plainRead tells a read from a tool that is another agent, which has no time-out.
func plainRead(tool *warrant.Tool) bool { return tool.Read && tool.Timeout >= 0 }

// call serves one of the agent's tools, as a run that asks no model.
func (s *Server) call(ctx context.Context, tool *warrant.Tool, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	agent := warrant.Agent{Name: s.agent.Name, Tools: []*warrant.Tool{tool}, Limits: s.agent.Limits, Origin: s.agent.Origin}
	in := warrant.Input{
		Question: tool.Name + ", called over MCP", Asker: asker(ctx),
		Calls: []warrant.Call{{Name: tool.Name, Arguments: req.Params.Arguments}},
	}
	if plainRead(tool) { // it leaves no journal, unless it turns out to make a task
		given := fromMeta[callContext](req.Params.Meta, contextKey)
		if result := given.answer(tool); result != nil {
			return result, nil
		}
		for _, question := range given.Earlier[:min(len(given.Earlier), earlierQuestions)] {
			in.Earlier = append(in.Earlier, warrant.Turn{Question: question})
		}
		agent.Store = new(warrant.MemoryStore)
		run, err := agent.Start(ctx, in).Wait(nil)
		if err != nil {
			return nil, err
		}
		if run.Status != warrant.PendingApproval {
			return readResult(run), nil
		}
	}
	if err := tool.Validate(req.Params.Arguments); err != nil {
		return nil, err
	}
	agent.Store = s.agent.Store
	return s.once(ctx, &agent, in, req)
}

func (s *Server) ask(ctx context.Context, tool *warrant.Tool, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	if err := tool.Validate(req.Params.Arguments); err != nil {
		return nil, err
	}
	var arguments struct{ Question string }
	if err := json.Unmarshal(req.Params.Arguments, &arguments); err != nil {
		return nil, err
	}
	return s.once(ctx, s.agent, warrant.Input{Question: arguments.Question, Asker: asker(ctx)}, req)
}

// once starts a journalled run, or goes on with the one that the same call started.
func (s *Server) once(ctx context.Context, agent *warrant.Agent, in warrant.Input, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	defer s.running.Add(-1)
	if s.running.Add(1) > maxRunning {
		return nil, fmt.Errorf("%d runs are under way, which is the limit; try again soon", maxRunning)
	}
	// Runs of the same call share a session, by which the latest is found. They share no history.
	in.Session, in.Earlier = digest(s.agent.Name, s.agent.Origin["agent"], in.Asker, req.Params.Name, canonical(req.Params.Arguments)), []warrant.Turn{}
	var err error
	if in.ID, err = s.runID(ctx, in); err != nil {
		return nil, err
	}
	start := s.options.Run
	if start == nil {
		start = func(ctx context.Context, in warrant.Input, watch func(warrant.Event)) (*warrant.Run, error) {
			return agent.Start(ctx, in).Wait(watch)
		}
	}
	for {
		run, err := start(ctx, in, progress(ctx, req))
		if err == nil {
			return runResult(run), nil
		}
		if !errors.Is(err, warrant.ErrBusy) { // else the first of the calls is still at work
			return nil, err
		}
	}
}

// runID gives the latest run of this call if the call repeats it. Otherwise it
// derives a new id from that one, so that calls which race agree on it.
func (s *Server) runID(ctx context.Context, in warrant.Input) (string, error) {
	store := s.agent.Store
	runs, err := store.Runs(ctx, warrant.RunFilter{Session: in.Session, Limit: 1})
	if err != nil {
		return "", err
	}
	previous := ""
	for _, latest := range runs {
		run, err := warrant.Load(ctx, store, latest.ID)
		if err != nil {
			return "", err
		}
		if !run.Status.Final() || len(run.AllTasks()) > 0 && time.Since(latest.Updated) < repeatWindow {
			return run.ID, nil
		}
		previous = run.ID
	}
	open, err := store.Tasks(ctx, warrant.TaskFilter{Asker: in.Asker, Open: true, Offset: maxOpenTasks - 1, Limit: 1})
	if len(open) > 0 {
		err = fmt.Errorf("%d tasks are waiting for a person, which is the limit", maxOpenTasks)
	}
	return digest(in.Session, previous), err
}

func digest(parts ...string) string {
	return fmt.Sprintf("mcp-%.10x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// canonical writes valid JSON the same way whatever its spacing, escapes and order of keys.
func canonical(data json.RawMessage) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	data, _ = json.Marshal(value)
	return string(data)
}

// progress names each finished step to a client that asked, which also keeps it from timing out.
func progress(ctx context.Context, req *sdk.CallToolRequest) func(warrant.Event) {
	token, steps := req.Params.GetProgressToken(), 0.0
	return func(e warrant.Event) {
		if token != nil && e.Kind == warrant.EventToolDone {
			steps++
			_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: steps, Message: e.Step.Name})
		}
	}
}

func textResult(text string, failed bool, sources []warrant.Source) *sdk.CallToolResult {
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, IsError: failed}
	if len(sources) > 0 {
		result.Meta = sdk.Meta{sourcesKey: sources}
	}
	return result
}

func readResult(run *warrant.Run) *sdk.CallToolResult {
	step := run.Steps[0]
	if step.Result.Outcome != nil {
		return runResult(run)
	}
	return textResult(step.Result.Text+step.Error, step.Error != "", step.Result.Sources)
}

// runResult gives the outcome as text for a model and as data for a program.
// The steps are left out, as their text has passed no check.
func runResult(run *warrant.Run) *sdk.CallToolResult {
	type task struct {
		ID     string             `json:"id"`
		Status warrant.TaskStatus `json:"status"`
	}
	tasks := []task{}
	for _, t := range run.AllTasks() {
		tasks = append(tasks, task{t.ID, t.Status})
	}
	text, ids := run.Answer, []string{}
	for _, source := range run.Sources {
		ids = append(ids, source.ID)
	}
	if len(ids) > 0 {
		text += "\n\nSources: " + strings.Join(ids, ", ")
	}
	result := textResult(text, run.Status == warrant.Failed || run.Status == warrant.Stopped, run.Sources)
	result.StructuredContent = map[string]any{
		"run": run.ID, "status": run.Status, "answer": run.Answer, "sources": append([]warrant.Source{}, run.Sources...), "tasks": tasks,
	}
	return result
}
