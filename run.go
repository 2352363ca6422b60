package warrant

// Run is the state of a run.
type Run struct{}
