package warrant

import "context"

// A Source is a piece of evidence that a tool retrieved.
type Source struct {
	// ID is what an answer cites. Passages of one document share it.
	ID    string `json:"id"`
	Title string `json:"title"`
	// Kind is "document" for a guide, "status" for the state of a service,
	// "tool" for a plain tool result, "task" for what an earlier write
	// returned, or a word of the tool's own.
	Kind string `json:"kind,omitempty"`
	URL  string `json:"url,omitempty"`
	// Heading and Page say where in the document Text stands.
	Heading string `json:"heading,omitempty"`
	Page    int    `json:"page,omitempty"`
	// Text is what was retrieved.
	Text string `json:"text,omitempty"`
	// Score, from 0 to 1, is how sure a search is that Text fits its query.
	Score float64 `json:"score,omitempty"`
	// Quote is the part of Text that supports an answer. A check sets it.
	Quote string `json:"quote,omitempty"`
}

// A Draft is an answer that has not been shown yet.
type Draft struct {
	// Text is the answer without its Sources line.
	Text string
	// Sources are the citations. At first they hold only the ids as written.
	Sources []Source
}

// A Verdict is what a [Check] found. The zero Verdict passes the draft.
type Verdict struct {
	// Problem fails the draft. It goes to the model, which gets one chance at repair.
	Problem string
	// Draft, if set, replaces the draft. Beside a Problem it is the part that
	// may still be shown once the chance at repair is spent.
	Draft *Draft
}

// A Check decides whether a draft may be shown. Checks run in order, each on
// the draft that the one before left. An error fails the run.
type Check struct {
	Name  string
	Judge func(ctx context.Context, run *Run, draft Draft) (Verdict, error)
	// FollowUp, if set, says what is wrong with a question that the model puts
	// to the user. The run still ends as [NeedsInfo], but in code's words.
	FollowUp func(run *Run, question string) (problem string)
}
