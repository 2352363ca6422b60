package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/warrant"
	"example.com/warrant/eval"
	"example.com/warrant/internal/sqlrows"
)

const (
	pageSize    = 50
	maxPageSize = 200
	// recentRuns is how far back the list of a user's sessions looks.
	recentRuns = 500
)

func errNoRun(id string) error { return fmt.Errorf("run %s: %w", id, warrant.ErrNotFound) }

// mayRead gives the same error for another's run as for none. A child is read only through its root.
func (s *Server) mayRead(r *request, id string) error {
	askers, err := rows(r.Context(), s.db, sqlrows.Column[string], "SELECT asker FROM runs WHERE id = $1 AND root = ''", id)
	if err == nil && (len(askers) == 0 || askers[0] != r.user.Name && !r.user.isStaff()) {
		return errNoRun(id)
	}
	return err
}

func (s *Server) loadRun(r *request, id string) (*warrant.Run, error) {
	if err := s.mayRead(r, id); err != nil {
		return nil, err
	}
	return warrant.Load(r.Context(), s.db, id)
}

// A runView is a run as one user may see it. It adds to what the command line prints.
type runView struct {
	ID         string           `json:"run"`
	Agent      string           `json:"agent"`
	Asker      string           `json:"asker"`
	Session    string           `json:"session,omitempty"`
	Question   string           `json:"question"`
	Created    time.Time        `json:"created"`
	Status     warrant.Status   `json:"status"`
	Answer     string           `json:"answer"`
	Sources    []warrant.Source `json:"sources"`
	Steps      []stepView       `json:"steps"`
	Tasks      []taskView       `json:"tasks"`
	ModelCalls int              `json:"model_calls"`
	Usage      warrant.Usage    `json:"usage"`
	Helpful    *bool            `json:"helpful,omitempty"`
	// LastEventID is where the event stream goes on from this state.
	LastEventID string `json:"last_event_id"`
}

type stepView struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Done      bool            `json:"done"`
	Result    string          `json:"result,omitempty"`
	Error     string          `json:"error,omitempty"`
	Task      string          `json:"task,omitempty"`
	Runtime   bool            `json:"runtime,omitempty"`
}

// tree lists a run and all below it, each parent before its children.
func tree(run *warrant.Run) []*warrant.Run {
	all := []*warrant.Run{run}
	for _, child := range run.Children {
		all = append(all, tree(child)...)
	}
	return all
}

func (s *Server) viewRun(r *request, run *warrant.Run) (_ runView, err error) {
	view := runView{
		ID: run.ID, Agent: run.Agent, Asker: run.Asker, Session: run.Session, Question: run.Question, Created: run.Events[0].Time,
		Status: run.Status, Answer: run.Answer, Sources: append([]warrant.Source{}, run.Sources...),
		Steps: []stepView{}, Tasks: []taskView{}, ModelCalls: run.ModelCalls, Usage: run.Usage,
	}
	var c cursor
	for _, part := range tree(run) {
		c = append(c, position{part.ID, len(part.Events)})
		for _, e := range part.Events { // a child may not have begun yet
			if e.Kind == warrant.EventDelegated && !slices.ContainsFunc(part.Children, func(child *warrant.Run) bool { return child.ID == e.Name }) {
				c = append(c, position{run: e.Name})
			}
		}
		for _, step := range part.Steps {
			step = r.user.seesStep(step)
			view.Steps = append(view.Steps, stepView{step.Name, step.Arguments, step.Done, step.Result.Text, step.Error, step.Task, step.Runtime})
		}
		for _, task := range part.Tasks {
			seen, err := s.viewTask(r, run, task.ID)
			if err != nil {
				return view, err
			}
			view.Tasks = append(view.Tasks, seen)
		}
	}
	view.LastEventID = c.String()
	view.Helpful, err = row(r.Context(), s.db, sqlrows.Column[*bool], "SELECT helpful = 1 FROM feedback WHERE run = $1", run.ID)
	return view, err
}

func (s *Server) viewRunByID(r *request, id string) (runView, error) {
	run, err := s.loadRun(r, id)
	if err != nil {
		return runView{}, err
	}
	return s.viewRun(r, run)
}

func (s *Server) getRun(r *request) (runView, error) { return s.viewRunByID(r, r.PathValue("run")) }

func (s *Server) startRun(r *request) (view runView, err error) {
	body, err := decode[struct {
		Question, Agent, Session string
		Wait                     bool
	}](r, true)
	if err == nil && body.Session != "" {
		err = checkName("a session's name", body.Session)
	}
	if err != nil {
		return view, err
	}
	agent, err := s.agent(body.Agent)
	if err != nil {
		return view, err
	}
	id, created, err := s.submit(r.Context(), agent, warrant.Input{ID: r.runID(), Question: body.Question, Session: body.Session, Asker: r.user.Name})
	if err != nil {
		return view, err
	}
	r.w.Header().Set("Location", "/api/runs/"+id)
	if created {
		r.status = http.StatusCreated
	}
	if body.Wait {
		if _, err := s.follow(r.Context(), &cursor{{run: id}}, nil, nil); err != nil {
			return view, err
		}
	}
	return s.viewRunByID(r, id)
}

// A runRow is a run in a list. Its Question is cut to 300 characters.
type runRow struct {
	warrant.RunInfo
	Helpful *bool `json:"helpful,omitempty"`
}

// runRows lists root runs, newest first.
func (s *Server) runRows(ctx context.Context, f filter, limit int) ([]runRow, error) {
	return rows(ctx, s.db, func(r *runRow) []any {
		return []any{&r.ID, &r.Agent, &r.Question, &r.Asker, &r.Session, &r.Status, (*microseconds)(&r.Created), (*microseconds)(&r.Updated), &r.Helpful}
	}, fmt.Sprintf(`SELECT id, agent, SUBSTR(question, 1, 300), asker, session, status, created, updated, (SELECT helpful = 1 FROM feedback WHERE run = id)
		FROM runs WHERE root = ''%s ORDER BY n DESC LIMIT %d`, f.where, limit), f.args...)
}

var statuses = []warrant.Status{warrant.Answered, warrant.NeedsInfo, warrant.PendingApproval, warrant.Running, warrant.Stopped, warrant.Failed}

// askerOf says whose runs or tasks a list holds. None means everyone's.
func (r *request) askerOf() string {
	if r.user.isStaff() {
		return r.query("asker")
	}
	return r.user.Name
}

func (s *Server) listRuns(r *request) ([]runRow, error) {
	limit, err := r.number("limit", pageSize, maxPageSize)
	if err != nil {
		return nil, err
	}
	status := r.query("status")
	if status != "" && !slices.Contains(statuses, warrant.Status(status)) {
		return nil, refuse(http.StatusBadRequest, "status is one of %s", statuses)
	}
	var f filter
	f.and("asker = ?", r.askerOf())
	f.and("status = ?", status)
	f.and("n < (SELECT n FROM runs WHERE id = ?)", r.query("after"))
	return s.runRows(r.Context(), f, limit)
}

type sessionRow struct {
	Session string    `json:"session"`
	Agent   string    `json:"agent"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated"`
}

func (s *Server) listSessions(r *request) ([]sessionRow, error) {
	var f filter
	f.and("asker = ?", r.user.Name)
	runs, err := s.runRows(r.Context(), f, recentRuns)
	sessions, places := []sessionRow{}, map[string]int{}
	for _, run := range runs {
		if run.Session == "" || strings.HasPrefix(run.ID, "mcp-") { // MCP uses sessions to find repeated calls
			continue
		}
		if _, seen := places[run.Session]; !seen {
			places[run.Session], sessions = len(sessions), append(sessions, sessionRow{Session: run.Session, Agent: run.Agent, Updated: run.Updated})
		}
		sessions[places[run.Session]].Title = run.Question // so the earliest stays
	}
	return sessions, err
}

// conversation gives the latest runs of one of the user's own sessions, oldest first.
func (s *Server) conversation(r *request, session string) ([]runView, error) {
	runs, err := s.db.Runs(r.Context(), warrant.RunFilter{Session: session, Asker: r.user.Name, Limit: pageSize})
	if err != nil {
		return nil, err
	}
	views, journals := make([]runView, len(runs)), readOnce{s.db, map[string][]warrant.Event{}}
	for i, info := range runs {
		run, err := warrant.Load(r.Context(), journals, info.ID)
		if err == nil {
			views[len(runs)-1-i], err = s.viewRun(r, run)
		}
		if err != nil {
			return nil, err
		}
	}
	return views, nil
}

// readOnce remembers whole journals, since loading a run also reads the ten turns before it.
type readOnce struct {
	warrant.Store
	read map[string][]warrant.Event
}

func (s readOnce) Events(ctx context.Context, run string, after int) (_ []warrant.Event, err error) {
	if s.read[run] == nil {
		s.read[run], err = s.Store.Events(ctx, run, 0)
	}
	return s.read[run][min(after, len(s.read[run])):], err
}

func (s *Server) getSession(r *request) ([]runView, error) {
	views, err := s.conversation(r, r.PathValue("session"))
	if err == nil && len(views) == 0 {
		err = fmt.Errorf("session %s: %w", r.PathValue("session"), warrant.ErrNotFound)
	}
	return views, err
}

func (s *Server) putFeedback(r *request) error {
	run, err := s.loadRun(r, r.PathValue("run"))
	if err != nil {
		return err
	}
	if run.Asker != r.user.Name {
		return refuse(http.StatusForbidden, "only the person who asked can say whether it helped")
	}
	body, err := decode[struct{ Helpful *bool }](r, true)
	if err != nil || body.Helpful == nil {
		return cmp.Or(err, refuse(http.StatusBadRequest, "helpful is true or false"))
	}
	_, err = exec(r.Context(), s.db, "INSERT INTO feedback VALUES ($1, $2) ON CONFLICT (run) DO UPDATE SET helpful = $2", run.ID, map[bool]int{true: 1}[*body.Helpful])
	return err
}

func (s *Server) getCase(r *request) error {
	run, err := s.loadRun(r, r.PathValue("run"))
	if err != nil {
		return err
	}
	if run.Status == warrant.Running {
		return refuse(http.StatusConflict, "the run has no outcome yet")
	}
	r.w.Header().Set("Content-Disposition", `attachment; filename="`+run.ID+`.jsonl"`)
	return r.json(eval.CaseOf(run))
}
