// Package provider holds what the wire protocols share with their users: how
// a model is reached, what it costs, and how a request fails.
package provider

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"example.com/warrant"
)

// Config says how to reach one model. Only Model is required.
type Config struct {
	// Model is the name that the server knows, such as "qwen3:4b".
	Model string
	// Provider stands before Model in the model's name. The default is the protocol's.
	Provider string
	// BaseURL defaults to the protocol's usual address.
	BaseURL string
	APIKey  string
	// Client defaults to one that is shared by all models.
	Client *http.Client

	Temperature *float64
	// MaxTokens caps one reply.
	MaxTokens int
	// Thinking is "" for off, "on", or a level such as "low".
	Thinking string
	// Window is the context size in tokens. By default the server is asked, if it can say.
	Window int
	// Price is asked after each reply. Without it, cost is unknown.
	Price func() (Price, bool)

	// FirstToken bounds the wait for a reply to begin, which includes loading
	// the model. The default is ten minutes.
	FirstToken time.Duration
	// Stall bounds a silence once a reply has begun. The default is three minutes.
	Stall time.Duration
}

// A Price is in US dollars for a million tokens.
type Price struct {
	Input, Output float64
	// Cached is for input that is read from a prompt cache. Zero means Input.
	Cached float64
}

// Cost is what the tokens cost, in US dollars.
func (p Price) Cost(u warrant.Usage) float64 {
	return (float64(u.InputTokens-u.CachedTokens)*p.Input +
		float64(u.CachedTokens)*cmp.Or(p.Cached, p.Input) +
		float64(u.OutputTokens)*p.Output) / 1e6
}

// ErrNoTools is wrapped when a model or its server cannot take tools.
var ErrNoTools = errors.New("the model does not support tools")

// An Error is a request that failed. It never holds the API key.
type Error struct {
	// Status is the HTTP status, or 0 if there was none.
	Status  int
	Message string
	// Fix says what the user can do about it, if that is known.
	Fix string
	// Retry says that the same request may work later, no sooner than After.
	Retry bool
	After time.Duration
	// Err is [warrant.ErrContextFull], [ErrNoTools], a network error or nil.
	Err error
}

func (e *Error) Error() string {
	if e.Fix == "" {
		return e.Message
	}
	return e.Message + " (" + e.Fix + ")"
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
