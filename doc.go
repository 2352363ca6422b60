// Package warrant runs agents: a model that calls tools in a loop, where the
// model proposes and code decides.
//
// A run is a journal: an append-only list of [Event] values in a [Store]. Its
// state, a [Run], is a fold over that list, and the loop reads only that state
// to choose its next step. So starting a run and resuming one after a crash
// are the same code, and the trace, the task inbox, the cost and the evidence
// cannot disagree with what happened.
//
// Code holds three gates. A [Tool] runs only on arguments that fit its schema.
// A tool that is not declared a read becomes a [Task], and runs only after a
// person approves it with [Decide]. An answer is shown only after the agent's
// checks ([Check]) pass.
//
// How a run went is a [Status], not an error. Errors are for cancellation, a
// failing store and an agent that is set up wrongly.
//
// This package knows no provider, database or document format.
package warrant
