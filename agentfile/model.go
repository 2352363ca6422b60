package agentfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant/agents/rules"
	"example.com/warrant/model"
)

func (l *loader) openModel(ctx context.Context) (err error) {
	name := cmp.Or(l.opts.Model, l.opts.recorded, l.file.Model)
	if name == "" && l.parent != nil {
		name = l.parent.Origin["model"]
	}
	if name == "" {
		found := false
		notice := "Using %s, found in Ollama."
		if name, found = model.Detect(ctx); !found {
			name, notice = rules.Name, "No model is named and Ollama has none that takes tools, so the answer comes from %s: it searches and quotes."
		}
		if l.opts.Notice != nil {
			l.opts.Notice(fmt.Sprintf(notice, name))
		}
	}
	l.Origin["model"] = name
	if name == rules.Name {
		return nil // addHelps sets it, once the agent has all its tools
	}
	f := l.file
	opts := model.Options{Temperature: f.Temperature, MaxTokens: f.MaxTokens, Thinking: f.Thinking, Fallback: f.FallbackModel}
	if level, ok := map[string]string{"true": "on", "false": "", "off": ""}[strings.ToLower(f.Thinking)]; ok {
		opts.Thinking = level
	}
	if f.Model == "" || f.Model == name { // these two describe the file's model, and no other
		opts.Window, opts.Price = f.ContextWindow, f.Price
	}
	l.Model, err = model.Open(name, opts)
	return err
}

func (l *loader) addHelps(context.Context) error {
	if l.Origin["model"] == rules.Name {
		l.Model = rules.Model{Tools: l.Tools}
	}
	if !slices.Contains([]string{"", "none", rules.Name}, l.file.Fallback) {
		return l.fault(0, errors.New("fallback is rules or none; to name a second model, use fallbackModel"))
	}
	if l.opts.Bare {
		l.Origin["bare"] = "true"
		return nil
	}
	l.Prefetch, l.Require = slices.DeleteFunc(l.file.Prefetch, l.dropped), slices.DeleteFunc(l.file.Require, l.dropped)
	if l.file.Fallback == rules.Name && l.Origin["model"] != rules.Name {
		l.Fallback = rules.Model{Tools: l.Tools}
	}
	return nil
}
