package warrant

import "encoding/json"

// MarshalJSON gives the summary that the command line prints for --json.
func (r *Run) MarshalJSON() ([]byte, error) {
	type step struct {
		Tool      string          `json:"tool"`
		Arguments json.RawMessage `json:"arguments"`
		Result    string          `json:"result"`
		Error     string          `json:"error,omitempty"`
		Task      string          `json:"task,omitempty"`
		Runtime   bool            `json:"runtime,omitempty"`
	}
	type task struct {
		ID     string     `json:"id"`
		Status TaskStatus `json:"status"`
	}
	out := struct {
		Run        string   `json:"run"`
		Status     Status   `json:"status"`
		Answer     string   `json:"answer"`
		Sources    []Source `json:"sources"`
		Steps      []step   `json:"steps"`
		Tasks      []task   `json:"tasks"`
		ModelCalls int      `json:"model_calls"`
		Usage      Usage    `json:"usage"`
	}{r.ID, r.Status, r.Answer, append([]Source{}, r.Sources...), []step{}, []task{}, r.ModelCalls, r.Usage}
	var addSteps func(*Run)
	addSteps = func(run *Run) {
		for _, s := range run.Steps {
			out.Steps = append(out.Steps, step{s.Name, s.Arguments, s.Result.Text, s.Error, s.Task, s.Runtime})
		}
		for _, child := range run.Children {
			addSteps(child)
		}
	}
	addSteps(r)
	for _, t := range r.AllTasks() {
		out.Tasks = append(out.Tasks, task{t.ID, t.Status})
	}
	return json.Marshal(out)
}
