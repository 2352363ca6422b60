package warrant

import (
	"encoding/json"
	"time"
)

// Kind says what an [Event] records.
type Kind string

// The kinds of event, each with the fields that it sets.
const (
	EventAsked       Kind = "asked"        // Input; always the first event
	EventStarted     Kind = "started"      // a process took the run up; Setup, if it changed
	EventReplied     Kind = "replied"      // Reply, Took
	EventToolDone    Kind = "tool_done"    // Step, Took
	EventTask        Kind = "task"         // Change
	EventCheckFailed Kind = "check_failed" // Name is the check, Text the problem
	EventFellBack    Kind = "fell_back"    // the agent's Fallback took over
	EventCompacted   Kind = "compacted"    // Compaction
	EventDelegated   Kind = "delegated"    // Name is the child run's id, Text the id of the call that started it
	EventRecorded    Kind = "recorded"     // Name and Value, from [Record]
	EventEnded       Kind = "ended"        // Outcome; a run that waits for approval goes on later
	EventText        Kind = "text"         // Text, part of an answer that no check holds; not journalled
)

// An Event is one line of a run's journal.
type Event struct {
	Run  string        `json:"run,omitempty"`
	Seq  int           `json:"seq,omitempty"` // from 1
	Time time.Time     `json:"time,omitzero"`
	Kind Kind          `json:"kind"`
	Took time.Duration `json:"took,omitempty"`

	Input      *Input          `json:"input,omitempty"`
	Setup      *Setup          `json:"setup,omitempty"`
	Reply      *Reply          `json:"reply,omitempty"`
	Step       *Step           `json:"step,omitempty"`
	Change     *Change         `json:"change,omitempty"`
	Compaction *Compaction     `json:"compaction,omitempty"`
	Outcome    *Outcome        `json:"outcome,omitempty"`
	Name       string          `json:"name,omitempty"`
	Text       string          `json:"text,omitempty"`
	Value      json.RawMessage `json:"value,omitempty"`

	result *Run // on the last value of a [Stream]
}

// Input starts a run.
type Input struct {
	Question string `json:"question"`
	// Asker says who asked and how to reach them, as in "Dana <dana@example.org>".
	Asker string `json:"asker,omitempty"`
	// Session names a conversation. The run sees the same asker's last turns in it.
	Session string `json:"session,omitempty"`
	// Earlier gives the conversation so far, in place of a Session.
	Earlier []Turn `json:"earlier,omitempty"`
	// ID, if set, is the run's id: up to 64 letters, digits, "-" and "_".
	// Starting an id that exists resumes that run.
	ID string `json:"-"`
	// Calls, if set, are made in place of asking the model, and the run ends
	// with their results. A write among them still needs approval.
	Calls []Call `json:"calls,omitempty"`

	// Agent, Output and Origin are copied from the [Agent].
	Output json.RawMessage   `json:"output,omitempty"`
	Agent  string            `json:"agent,omitempty"`
	Origin map[string]string `json:"origin,omitempty"`
}

// A Turn is an earlier question and its answer.
type Turn struct {
	// Run is set for a turn of a session, whose text stays in that run's journal.
	Run      string   `json:"run,omitempty"`
	Question string   `json:"question,omitempty"`
	Answer   string   `json:"answer,omitempty"`
	Sources  []Source `json:"sources,omitempty"`

	done []Source // the results of its tasks, from its journal
}

// Setup is what the model is told besides the conversation.
type Setup struct {
	Model        string     `json:"model,omitempty"`
	Window       int        `json:"window,omitempty"`
	Instructions string     `json:"instructions,omitempty"`
	Tools        []ToolSpec `json:"tools,omitempty"`
}

// A Step is a tool call and, once Done, what came of it.
type Step struct {
	Call
	Result Result `json:"result,omitzero"`
	Error  string `json:"error,omitempty"`
	// Task is set for a write.
	Task string `json:"-"`
	// Runtime marks a call that code made in place of the model.
	Runtime bool `json:"-"`
	Done    bool `json:"-"`
}

// Status is where a run stands.
type Status string

// The statuses. All but Running are outcomes.
const (
	Running         Status = "running" // in progress, or ready to be resumed
	Answered        Status = "answered"
	NeedsInfo       Status = "needs_info"
	PendingApproval Status = "pending_approval"
	Stopped         Status = "stopped" // a limit was reached
	Failed          Status = "failed"
)

// Final reports whether a run with this status can never go on.
func (s Status) Final() bool { return s != Running && s != PendingApproval }

// An Outcome is what the asker is shown.
type Outcome struct {
	Status  Status   `json:"status"`
	Answer  string   `json:"answer"`
	Sources []Source `json:"sources,omitempty"`
}
