package warrant

import (
	"context"
	"encoding/json"
	"errors"
)

// A Model proposes the next step of a run. It must be safe for concurrent use.
type Model interface {
	// Name is the string that opens this model, such as "ollama:qwen3:4b".
	Name() string
	// Window is the context size in tokens, or 0 when it is not known.
	Window(ctx context.Context) int
	// Generate returns one whole reply. A stream that broke off is an error.
	Generate(ctx context.Context, req *Request) (*Reply, error)
}

// ErrContextFull is wrapped by a [Model] whose server refused the prompt as
// too long. The run shortens its history and asks again.
var ErrContextFull = errors.New("the prompt does not fit the model's context window")

// A Request is one question to a model. A model must not change it.
type Request struct {
	Instructions string     `json:"instructions"`
	Messages     []*Message `json:"messages"`
	Tools        []ToolSpec `json:"tools,omitempty"`
	// Output, if set, is a JSON Schema for the reply's text. No tool is to be
	// called then, and Tools only explains the history.
	Output json.RawMessage `json:"output,omitempty"`
	// OnText, if set, receives the reply's text as it arrives.
	OnText func(string) `json:"-"`
	// Run is the state behind Messages, for policies written in Go.
	Run *Run `json:"-"`
}

// A ToolSpec is what a model is told about a tool.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema"`
}

// Role says who wrote a [Message].
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one entry of a conversation. It never changes once it is sent.
type Message struct {
	Role      Role   `json:"role,omitempty"`
	Text      string `json:"text,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`

	// Raw is what the provider wants back untouched, such as reasoning
	// signatures. Only the model named in Model may read it.
	Raw   json.RawMessage `json:"raw,omitempty"`
	Model string          `json:"model,omitempty"`

	// CallID, Tool and Failed describe the call that a tool message answers.
	CallID string `json:"call_id,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Failed bool   `json:"failed,omitempty"`

	encodedFor string
	encoded    []byte
}

// Encoded returns encode(m), remembered under key, so that a provider encodes
// each message once however long the run grows.
func (m *Message) Encoded(key string, encode func(*Message) []byte) []byte {
	if m.encoded == nil || m.encodedFor != key {
		m.encodedFor, m.encoded = key, encode(m)
	}
	return m.encoded
}

// A Call is a proposal to run a tool.
type Call struct {
	// ID pairs the call with its result. The run replaces an empty or repeated one.
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Arguments is a JSON object. The run refuses anything else.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Problem, if set, is why the call cannot run. It goes back to the model.
	Problem string `json:"problem,omitempty"`
	// Raw is provider data that belongs to this call, as in [Message].
	Raw json.RawMessage `json:"raw,omitempty"`
}

// A Reply is a model's turn. The run fills in Role, and Model if it is empty.
type Reply struct {
	Message
	// CutOff says that the reply hit its token cap or a filter. Its calls do
	// not run and its text is not an answer.
	CutOff bool  `json:"cut_off,omitempty"`
	Usage  Usage `json:"usage,omitzero"`
	// Repairs names each fault that was mended or retried on the way.
	Repairs []string `json:"repairs,omitempty"`
	// Runtime marks a turn that code took in place of the model.
	Runtime bool `json:"runtime,omitempty"`
}

// Usage counts tokens and money.
type Usage struct {
	// InputTokens includes CachedTokens.
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	CachedTokens int `json:"cached_tokens,omitempty"`
	// Cost is in US dollars, and nil when a price is unknown.
	Cost *float64 `json:"cost_usd"`
}

// Plus returns the sum. It has a cost only if every token in it has one.
func (u Usage) Plus(v Usage) Usage {
	switch {
	case u == Usage{}:
		return v
	case v == Usage{}:
		return u
	}
	sum := Usage{u.InputTokens + v.InputTokens, u.OutputTokens + v.OutputTokens, u.CachedTokens + v.CachedTokens, nil}
	if u.Cost != nil && v.Cost != nil {
		sum.Cost = new(*u.Cost + *v.Cost)
	}
	return sum
}
