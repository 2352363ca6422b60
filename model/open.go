// Package model opens a model from one string, such as "ollama:qwen3:4b".
//
// The sub-packages each speak one wire protocol and report what the server
// said. [Open] wraps one of them in what makes any model usable, from the inside out:
//
//   - prompting, which describes tools in the prompt if the server cannot take them;
//   - recovery, which reads calls that were written as text, mends arguments
//     that have one reading and keeps reasoning out of the answer;
//   - retries, and a fallback model if the user names one.
//
// Nothing here guesses. What has two readings goes back to the model, and each
// repair is named in [warrant.Reply.Repairs].
package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/warrant"
	"example.com/warrant/model/ollama"
	"example.com/warrant/model/provider"
)

// Options tune a model. The zero value is right for most.
type Options struct {
	// Temperature defaults to the server's.
	Temperature *float64
	// MaxTokens caps one reply.
	MaxTokens int
	// Thinking is "" or "off", "on", or a level: "minimal", "low", "medium", "high", "xhigh" or "max".
	Thinking string
	// Window is the context size in tokens. By default it comes from the server or a catalogue.
	Window int
	// Price replaces the one from [PriceOf].
	Price *Price

	// BaseURL and APIKey replace the provider's environment variables.
	BaseURL, APIKey string
	Client          *http.Client

	// Fallback names a model that takes over when this one fails. It has its
	// own address, key, window and price.
	Fallback string
	// Retries is how often a request that may yet work is made again. The
	// default is 3, and a negative number is none.
	Retries int
	// FirstToken bounds the wait for a reply to begin (ten minutes by default),
	// and Stall a silence after that (three minutes).
	FirstToken, Stall time.Duration
}

var thinkingLevels = []string{"", "on", "minimal", "low", "medium", "high", "xhigh", "max"}

// Open returns the model with this name, as "provider:model". It does not use the network.
func Open(name string, opts Options) (warrant.Model, error) {
	preset, cfg, err := configure(name, opts)
	if err != nil {
		return nil, err
	}
	var m warrant.Model = &retrying{Model: newRecovering(&prompting{Model: preset.open(cfg)}), retries: cmp.Or(opts.Retries, 3)}
	if preset.hosted(cfg) {
		m = catalogued{m}
	} else if preset.selfHosted {
		m = briefing{m}
	}
	if opts.Fallback == "" {
		return m, nil
	}
	name, opts.Fallback, opts.BaseURL, opts.APIKey, opts.Window, opts.Price = opts.Fallback, "", "", "", 0, nil
	second, err := Open(name, opts)
	if err != nil {
		return nil, fmt.Errorf("fallback: %w", err)
	}
	return &fallback{Model: m, second: second}, nil
}

func configure(name string, opts Options) (preset, provider.Config, error) {
	p, cfg, err := locate(name, opts.BaseURL)
	if err != nil {
		return p, cfg, err
	}
	cfg.Client, cfg.Temperature, cfg.MaxTokens, cfg.Window = opts.Client, opts.Temperature, opts.MaxTokens, opts.Window
	cfg.FirstToken, cfg.Stall = opts.FirstToken, opts.Stall
	if cfg.Thinking = strings.ToLower(opts.Thinking); cfg.Thinking == "off" {
		cfg.Thinking = ""
	}
	cfg.APIKey = cmp.Or(opts.APIKey, p.key(cfg))
	cfg.Price = p.pricer(cfg, opts.Price)
	switch t := opts.Temperature; {
	case !slices.Contains(thinkingLevels, cfg.Thinking):
		err = fmt.Errorf("thinking is %q, but must be one of off%s", opts.Thinking, strings.Join(thinkingLevels, ", "))
	case t != nil && !(*t >= 0 && *t <= 2):
		err = fmt.Errorf("the temperature is %v, but must be from 0 to 2", *t)
	case opts.MaxTokens < 0 || opts.Window < 0 || opts.FirstToken < 0 || opts.Stall < 0:
		err = errors.New("the output cap, the window and the time-outs cannot be negative")
	case cfg.APIKey == "" && p.hosted(cfg):
		err = fmt.Errorf("%s needs an API key: set %s", name, p.keyVars[0])
	}
	return p, cfg, err
}

// An Embedder turns texts into vectors.
type Embedder interface {
	// Name is the string that opens this embedder.
	Name() string
	// Embed gives one vector for each text, in order.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// OpenEmbedder returns the embedding model with this name. It does not use the network.
func OpenEmbedder(name string, opts Options) (Embedder, error) {
	p, cfg, err := configure(name, opts)
	if err != nil {
		return nil, err
	}
	e := p.embedder(cfg)
	if e == nil {
		return nil, fmt.Errorf("%s has no embedding models: try one such as ollama:all-minilm", cfg.Provider)
	}
	return retryingEmbedder{e, cmp.Or(opts.Retries, 3)}, nil
}

// Detect names a model in Ollama that can call tools and does not run in a
// cloud. It gives up after two seconds.
func Detect(ctx context.Context) (name string, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	p, cfg, err := locate("ollama:any", "")
	if err != nil || p.hosted(cfg) {
		return "", false
	}
	cfg.APIKey = p.key(cfg)
	if name, ok = ollama.Detect(ctx, cfg); !ok {
		return "", false
	}
	return "ollama:" + name, true
}
