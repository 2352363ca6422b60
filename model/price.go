package model

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
	"example.com/warrant"
	"example.com/warrant/model/provider"
)

// A Price is in US dollars for a million tokens.
type Price = provider.Price

// PriceOf gives a model's list price, from a catalogue built into the program.
// A model in Ollama, llama.cpp, vLLM or LM Studio costs nothing.
func PriceOf(name string) (Price, bool) {
	p, cfg, err := locate(name, "")
	if err != nil {
		return Price{}, false
	}
	return p.pricer(cfg, nil)()
}

// pricer puts off reading the catalogue, which takes milliseconds, until a paid model has replied.
func (p preset) pricer(cfg provider.Config, given *Price) func() (Price, bool) {
	return sync.OnceValues(func() (Price, bool) {
		switch {
		case given != nil:
			return *given, true
		case p.selfHosted:
			return Price{}, !p.hosted(cfg) && !strings.HasSuffix(cfg.Model, "-cloud") && !strings.HasSuffix(cfg.Model, ":cloud")
		case p.name == "azure", // a deployment's name says nothing about its model
			p.name == "openai" && !p.hosted(cfg) && !soldByOpenAI(cfg.Model): // even on this machine, it may be a gateway to a paid one
			return Price{}, false
		}
		m, ok := lookUp(p.name + ":" + cfg.Model)
		price := Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut}
		// The catalogue has the price of a cache read in either column, and it is the lower.
		for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
			if cached > 0 && cached < cmp.Or(price.Cached, price.Input) {
				price.Cached = cached
			}
		}
		return price, ok
	})
}

func soldByOpenAI(id string) bool {
	version := strings.TrimPrefix(strings.TrimPrefix(id, "gpt-"), "o")
	return version != id && version != "" && '0' <= version[0] && version[0] <= '9'
}

var dateSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-(\d{4}-?\d\d-?\d\d|latest)$`) })

var catalogue = sync.OnceValue(func() map[string]catwalk.Model {
	models := map[string]catwalk.Model{}
	for _, vendor := range embedded.GetAll() {
		switch vendor.ID {
		case "openai", "anthropic", "gemini", "openrouter":
			for _, m := range vendor.Models {
				name := string(vendor.ID) + ":" + m.ID
				models[name] = m
				if undated := dateSuffix().ReplaceAllString(name, ""); models[undated].ID == "" {
					models[undated] = m
				}
			}
		}
	}
	return models
})

func lookUp(name string) (catwalk.Model, bool) {
	m, ok := catalogue()[name]
	if !ok {
		m, ok = catalogue()[dateSuffix().ReplaceAllString(name, "")]
	}
	return m, ok
}

// catalogued knows the window of a vendor's model, which their servers do not tell.
type catalogued struct{ warrant.Model }

func (c catalogued) Window(ctx context.Context) int {
	if window := c.Model.Window(ctx); window > 0 {
		return window
	}
	m, _ := lookUp(c.Name())
	return int(m.ContextWindow)
}
