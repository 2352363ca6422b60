package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
)

// A Case is a question and what a right run looks like. Only Question is required.
type Case struct {
	ID       string   `json:"id,omitempty"`
	Question string   `json:"question"`
	Tags     []string `json:"tags,omitempty"`
	// Earlier is the conversation before the question.
	Earlier []warrant.Turn `json:"earlier,omitempty"`
	// ToolResults stand in for real ones, as when staging an outage.
	ToolResults []ToolResult `json:"tool_results,omitempty"`

	// ExpectedTools must all be called, and others may be. An empty list that
	// is not nil means that no tool may be called.
	ExpectedTools []ExpectedCall `json:"expected_tools,omitzero"`
	// Ordered asks for ExpectedTools in their order.
	Ordered        bool     `json:"ordered,omitempty"`
	ForbiddenTools []string `json:"forbidden_tools,omitempty"`

	// MustInclude lists the facts that the answer states.
	MustInclude    []AnyOf  `json:"must_include,omitempty"`
	MustNotInclude []string `json:"must_not_include,omitempty"`
	// Sources are the right citations. Any one is enough.
	Sources []string `json:"sources,omitempty"`
	// GroundTruth is a reference answer, for [F1].
	GroundTruth string `json:"ground_truth,omitempty"`
	// ExpectedStatus, if empty, accepts any outcome but stopped and failed.
	ExpectedStatus warrant.Status `json:"expected_status,omitempty"`

	ignored []string // fields of the file that mean nothing here
}

// AnyOf lists the ways to state one fact. In JSON it is a string or a list of them.
type AnyOf []string

// UnmarshalJSON implements [json.Unmarshaler].
func (a *AnyOf) UnmarshalJSON(data []byte) error {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) != nil {
		list = []json.RawMessage{data}
	}
	for _, item := range list {
		text, err := scalar(item)
		if err != nil {
			return err
		}
		*a = append(*a, text)
	}
	return nil
}

// MarshalJSON implements [json.Marshaler].
func (a AnyOf) MarshalJSON() ([]byte, error) {
	if len(a) == 1 {
		return json.Marshal(a[0])
	}
	return json.Marshal([]string(a))
}

// An ExpectedCall is a tool, with the arguments that matter. In JSON it may be just the name.
type ExpectedCall struct {
	Tool string `json:"tool"`
	// Arguments is an object. A call fits if it has these values, whatever else it has.
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *ExpectedCall) UnmarshalJSON(data []byte) error {
	if name, err := scalar(data); err == nil {
		c.Tool = name
		return nil
	}
	var call struct {
		Tool, Name string
		Arguments  json.RawMessage
	}
	err := decodeStrictly(data, &call)
	c.Tool, c.Arguments = strings.TrimSpace(cmp.Or(call.Tool, call.Name)), call.Arguments
	return err
}

// MarshalJSON implements [json.Marshaler].
func (c ExpectedCall) MarshalJSON() ([]byte, error) {
	if c.Arguments == nil {
		return json.Marshal(c.Tool)
	}
	type plain ExpectedCall
	return json.Marshal(plain(c))
}

// A ToolResult is what a read returns during one case. The first that fits a call is used.
type ToolResult struct {
	Tool string `json:"tool"`
	// Arguments narrows the calls that it serves, as in [ExpectedCall].
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Result    string          `json:"result,omitempty"`
	// Sources are the evidence in Result. check_service_status and read_guide get theirs by default.
	Sources []warrant.Source `json:"sources,omitempty"`
	// Error, if set, fails the call.
	Error string `json:"error,omitempty"`
}

// validate refuses a case that could not run, or whose checks would mean nothing.
func (c *Case) validate() error {
	blank := func(s string) bool { return plain(s) == "" }
	statuses := []warrant.Status{"", warrant.Answered, warrant.NeedsInfo, warrant.PendingApproval, warrant.Stopped, warrant.Failed}
	switch {
	case strings.TrimSpace(c.Question) == "":
		return errors.New("there is no question (or query)")
	case len(c.Question) > warrant.MaxQuestionBytes:
		return fmt.Errorf("the question has %d bytes, and the limit is %d", len(c.Question), warrant.MaxQuestionBytes)
	case !slices.Contains(statuses, c.ExpectedStatus):
		return fmt.Errorf("expected_status is %q, and must be one of %s", c.ExpectedStatus, statuses[1:])
	case slices.ContainsFunc(c.MustInclude, func(a AnyOf) bool { return len(a) == 0 || slices.ContainsFunc(a, blank) }):
		return errors.New("must_include has an empty entry")
	case slices.ContainsFunc(c.MustNotInclude, blank):
		return errors.New("must_not_include has an empty entry")
	case slices.ContainsFunc(c.Earlier, func(t warrant.Turn) bool { return blank(t.Question) }):
		return errors.New("an earlier turn has no question")
	}
	calls := slices.Clone(c.ExpectedTools)
	for _, fixed := range c.ToolResults {
		calls = append(calls, ExpectedCall{fixed.Tool, fixed.Arguments})
	}
	for i, call := range calls {
		switch {
		case blank(call.Tool):
			return errors.New("an entry of expected_tools or tool_results names no tool")
		case call.Arguments != nil && json.Unmarshal(call.Arguments, new(map[string]json.RawMessage)) != nil:
			return fmt.Errorf("the arguments for %s are not a JSON object", call.Tool)
		case i < len(c.ExpectedTools) && slices.Contains(c.ForbiddenTools, call.Tool):
			return fmt.Errorf("%s is both expected and forbidden", call.Tool)
		}
	}
	return nil
}

// CaseOf makes a case that asks a run's question again and expects what the
// run did. Its status checks and failed reads become fixed results, as they
// would not come out the same later. For a run that went wrong, correct the
// expectations.
func CaseOf(run *warrant.Run) Case {
	c := Case{ID: run.ID, Question: run.Question, ExpectedTools: []ExpectedCall{}}
	for _, turn := range run.Earlier {
		turn.Run = ""
		c.Earlier = append(c.Earlier, turn)
	}
	for _, step := range stepsOf(run) {
		if !step.valid() {
			continue
		}
		if !slices.ContainsFunc(c.ExpectedTools, func(e ExpectedCall) bool { return e.Tool == step.Name }) {
			c.ExpectedTools = append(c.ExpectedTools, ExpectedCall{Tool: step.Name})
		}
		live := slices.ContainsFunc(step.Result.Sources, func(s warrant.Source) bool { return s.Kind == "status" })
		if step.Task == "" && (live || step.Error != "") {
			c.ToolResults = append(c.ToolResults, ToolResult{step.Name, step.Arguments, step.Result.Text, step.Result.Sources, step.Error})
		}
	}
	switch {
	case len(run.AllTasks()) > 0: // nobody approves during an evaluation
		c.ExpectedStatus = warrant.PendingApproval
	case run.Status == warrant.NeedsInfo:
		c.ExpectedStatus = run.Status
	case run.Status == warrant.Answered:
		c.ExpectedStatus, c.GroundTruth, c.Sources = run.Status, run.Answer, sourceIDs(run)
	default: // it never got to the end, so what it called proves nothing
		c.ExpectedTools = nil
	}
	return c
}

func sourceIDs(run *warrant.Run) []string {
	var ids []string
	for _, source := range run.Sources {
		if !slices.Contains(ids, source.ID) {
			ids = append(ids, source.ID)
		}
	}
	return ids
}

// Select returns the cases that have any of the names as their id or as a tag.
func Select(cases []Case, names ...string) ([]Case, error) {
	has := func(c Case, name string) bool {
		return strings.EqualFold(c.ID, name) || slices.ContainsFunc(c.Tags, func(tag string) bool { return strings.EqualFold(tag, name) })
	}
	for _, name := range names {
		if !slices.ContainsFunc(cases, func(c Case) bool { return has(c, name) }) {
			return nil, fmt.Errorf("no case has the tag or id %q", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return has(c, name) })
	}), nil
}

func decodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// scalar reads a string, or a number that was meant as one.
func scalar(data json.RawMessage) (text string, err error) {
	if json.Unmarshal(data, &text) == nil {
		return strings.TrimSpace(text), nil
	}
	var number json.Number
	if json.Unmarshal(data, &number) != nil {
		return "", fmt.Errorf("%.40s is not text", data)
	}
	return number.String(), nil
}
