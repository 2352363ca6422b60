package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"example.com/warrant"
	"example.com/warrant/internal/sqlrows"
	"example.com/warrant/internal/web"
)

const (
	tasksPerPage = 10
	maxNoteBytes = 4000
	// maxTaskQuestion is how many characters of the question a task shows. The run has it whole.
	maxTaskQuestion = 2000
	// taskIsOpen is written as in the store's index of open tasks, so that the index is used.
	taskIsOpen = "status <> 'done' AND status <> 'rejected'"
)

// A taskView is a task as one user may see it. It keeps only excerpts of its run, since a list holds many.
type taskView struct {
	ID        string             `json:"id"`
	Status    warrant.TaskStatus `json:"status"`
	Run       string             `json:"run"`
	Agent     string             `json:"agent"`
	Asker     string             `json:"asker"`
	Question  string             `json:"question"`
	Tool      string             `json:"tool"`
	Arguments json.RawMessage    `json:"arguments"`
	Result    string             `json:"result,omitempty"`
	History   []warrant.Change   `json:"history"`
	// Refusal says why this user may not decide, and is empty if they may.
	Refusal string `json:"refusal,omitempty"`

	// Earlier is how each question before this one began. Address is where the write goes, for staff.
	Earlier  []string   `json:"-"`
	Evidence []citation `json:"-"`
	Address  string     `json:"-"`

	session string
	spec    warrant.ToolSpec
}

// viewTask shows a task of a root run's tree. The asker and the question are
// the root's, since a child's are written by a model.
func (s *Server) viewTask(r *request, root *warrant.Run, id string) (view taskView, err error) {
	for _, run := range tree(root) {
		i := slices.IndexFunc(run.Tasks, func(t warrant.Task) bool { return t.ID == id })
		if i < 0 {
			continue
		}
		task := run.Tasks[i]
		view = taskView{
			ID: id, Status: task.Status, Run: root.ID, Agent: root.Agent, Asker: root.Asker, Question: web.Clip(root.Question, maxTaskQuestion),
			Tool: task.Tool, Arguments: task.Arguments, Result: task.Result, session: root.Session, Evidence: r.user.seesEvidence(root),
		}
		for _, turn := range root.Earlier {
			view.Earlier = append(view.Earlier, fmt.Sprintf("%.400s", turn.Question))
		}
		for _, change := range task.History {
			view.History = append(view.History, r.user.seesChange(change))
		}
		if i := slices.IndexFunc(run.Setup.Tools, func(s warrant.ToolSpec) bool { return s.Name == task.Tool }); i >= 0 {
			view.spec = run.Setup.Tools[i]
		}
		tool := s.tool(root.Agent, run.Agent, task.Tool)
		if r.user.isStaff() {
			view.Address = tool.Address
		}
		if root.Asker != r.user.Name || tool.AskerApproves || !task.Status.Open() {
			return view, nil
		}
		others, err := row(r.Context(), s.db, sqlrows.Column[string], "SELECT name FROM users WHERE name <> $1 AND role <> 'monitor' LIMIT 1", r.user.Name)
		if others != "" {
			view.Refusal = "this is your own request, so another person must decide it"
		}
		return view, err
	}
	return view, errNoTask(id)
}

// tool gives the tool of a member of a served agent's team, or the zero Tool.
// Where members share a name, it cannot tell whose the task is, and gives none.
func (s *Server) tool(served, member, name string) *warrant.Tool {
	var found []*warrant.Tool
	for _, agent := range s.team(served) {
		if i := slices.IndexFunc(agent.Tools, func(t *warrant.Tool) bool { return t.Name == name }); i >= 0 && agent.Name == member {
			found = append(found, agent.Tools[i])
		}
	}
	if len(found) != 1 {
		return new(warrant.Tool)
	}
	return found[0]
}

func errNoTask(id string) error { return fmt.Errorf("task %s: %w", id, warrant.ErrNotFound) }

// loadTasks leaves out those that the user may not see.
func (s *Server) loadTasks(r *request, f filter, order string, limit int) ([]taskView, error) {
	refs, err := rows(r.Context(), s.db, func(t *warrant.TaskRef) []any { return []any{&t.ID, &t.Run} },
		fmt.Sprintf("SELECT id, run FROM tasks WHERE true%s ORDER BY n %s LIMIT %d", f.where, order, limit), f.args...)
	if err != nil {
		return nil, err
	}
	views := []taskView{}
	for _, ref := range refs {
		run, err := s.loadRun(r, warrant.RootID(ref.Run))
		if err != nil && explain(err).status == http.StatusNotFound {
			continue
		} else if err != nil {
			return nil, err
		}
		view, err := s.viewTask(r, run, ref.ID)
		if err != nil {
			return nil, err
		}
		views = append(views, view)
	}
	return views, nil
}

func (r *request) wantsAll() bool {
	all, _ := strconv.ParseBool(r.query("all"))
	return all
}

// listTasks gives the open tasks, oldest first as a queue is worked, or with "all" every task, newest first.
func (s *Server) listTasks(r *request) ([]taskView, error) {
	limit, err := r.number("limit", tasksPerPage, maxPageSize)
	if err != nil {
		return nil, err
	}
	f, order, beyond := filter{where: " AND " + taskIsOpen}, "ASC", ">"
	if r.wantsAll() {
		f, order, beyond = filter{}, "DESC", "<"
	}
	f.and("asker = ?", r.askerOf())
	f.and("n "+beyond+" (SELECT n FROM tasks WHERE id = ?)", r.query("after"))
	return s.loadTasks(r, f, order, limit)
}

func (s *Server) getTask(r *request) (taskView, error) {
	id := strings.ToUpper(r.PathValue("task"))
	var f filter
	f.and("id = ?", id)
	views, err := s.loadTasks(r, f, "ASC", 1)
	if err != nil {
		return taskView{}, err
	} else if len(views) == 0 {
		return taskView{}, errNoTask(id)
	}
	return views[0], nil
}

func (s *Server) decide(r *request) (taskView, error) {
	task, err := s.getTask(r)
	if err != nil {
		return task, err
	}
	if task.Refusal != "" {
		return task, refuse(http.StatusForbidden, "%s", task.Refusal)
	}
	body, err := decode[struct {
		Status    warrant.TaskStatus
		Note      string
		Arguments *json.RawMessage
		Seen      int
	}](r, true)
	decision := warrant.Decision{Status: body.Status, By: r.user.Name, Note: body.Note, Seen: cmp.Or(body.Seen, len(task.History))}
	switch {
	case err != nil:
		return task, err
	case !slices.Contains([]warrant.TaskStatus{warrant.TaskApproved, warrant.TaskRejected, warrant.TaskDone}, body.Status):
		return task, refuse(http.StatusBadRequest, "status is approved, rejected, or done for a failed task that did happen")
	case len(body.Note) > maxNoteBytes:
		return task, refuse(http.StatusBadRequest, "a note may have at most %d bytes", maxNoteBytes)
	case body.Seen == 0 && body.Status == warrant.TaskApproved && task.Status == warrant.TaskFailed:
		// It may be the first approval, sent again, and the write may have happened.
		return task, refuse(http.StatusConflict, "%s was approved before and has failed; to try again, send seen with the number of lines in its history", task.ID)
	case body.Arguments != nil:
		decision.Arguments = *body.Arguments
	}
	if _, err := warrant.Decide(r.Context(), s.db, task.ID, decision); err != nil {
		return task, err
	}
	s.wake(r.Context(), task.Run)
	return s.getTask(r)
}

// openTasks counts no further than most.
func (s *Server) openTasks(ctx context.Context, most int) (int, error) {
	return row(ctx, s.db, sqlrows.Column[int], "SELECT COUNT(*) FROM (SELECT 1 FROM tasks WHERE "+taskIsOpen+" LIMIT $1) AS first", most)
}
