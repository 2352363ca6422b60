package model

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/anthropic"
	"example.com/warrant/model/ollama"
	"example.com/warrant/model/openai"
	"example.com/warrant/model/provider"
)

// A preset is what the part of a name before the colon stands for.
type preset struct {
	name    string
	baseURL string
	urlVar  string
	keyVars []string
	// host is the vendor's own, where a key is needed and list prices hold.
	host string
	// selfHosted says that the server runs models itself, at no charge.
	selfHosted bool
	parallel   int
}

var presets = []preset{
	{"ollama", "", "OLLAMA_HOST", []string{"OLLAMA_API_KEY"}, "ollama.com", true, 1},
	{"openai", "https://api.openai.com/v1", "OPENAI_BASE_URL", []string{"OPENAI_API_KEY"}, "api.openai.com", false, 8},
	{"anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", []string{"ANTHROPIC_API_KEY"}, "api.anthropic.com", false, 8},
	{"gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_BASE_URL", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, "generativelanguage.googleapis.com", false, 8},
	{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", []string{"OPENROUTER_API_KEY"}, "openrouter.ai", false, 8},
	{"azure", "", "AZURE_OPENAI_ENDPOINT", []string{"AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"}, "azure.com", false, 8},
	{"llamacpp", "http://127.0.0.1:8080/v1", "LLAMACPP_BASE_URL", []string{"LLAMACPP_API_KEY"}, "", true, 1},
	{"vllm", "http://127.0.0.1:8000/v1", "VLLM_BASE_URL", []string{"VLLM_API_KEY"}, "", true, 16},
	{"lmstudio", "http://127.0.0.1:1234/v1", "LMSTUDIO_BASE_URL", []string{"LMSTUDIO_API_KEY"}, "", true, 1},
}

// locate reads a model's name and works out its server's address.
func locate(name, baseURL string) (preset, provider.Config, error) {
	prefix, id, _ := strings.Cut(strings.TrimSpace(name), ":")
	prefix = strings.NewReplacer(".", "", "-", "").Replace(strings.ToLower(prefix)) // llama.cpp, lm-studio
	i := slices.IndexFunc(presets, func(p preset) bool { return p.name == prefix })
	if i < 0 || id == "" {
		var names []string
		for _, p := range presets {
			names = append(names, p.name)
		}
		return preset{}, provider.Config{}, fmt.Errorf("unknown model %q: write provider:name, such as ollama:qwen3:4b (the providers are %s)", name, strings.Join(names, ", "))
	}
	p := presets[i]
	cfg := provider.Config{Provider: p.name, Model: id, BaseURL: cmp.Or(baseURL, strings.TrimSpace(os.Getenv(p.urlVar)), p.baseURL)}
	if p.name == "ollama" {
		cfg.BaseURL = ollama.Address(cfg.BaseURL)
	}
	at, err := url.Parse(cfg.BaseURL)
	if err != nil || at.Host == "" || at.Scheme != "http" && at.Scheme != "https" {
		return p, cfg, fmt.Errorf("%s needs an address that begins with http:// or https://: set %s", name, p.urlVar)
	}
	if strings.Trim(at.Path, "/") == "" { // a bare host gets the provider's usual path
		switch usual, _ := url.Parse(p.baseURL); {
		case p.name == "azure":
			at.Path = "/openai/v1"
		case p.name != "openai" || p.hosted(cfg):
			at.Path = usual.Path
		}
		cfg.BaseURL = at.String()
	}
	return p, cfg, nil
}

func (p preset) open(cfg provider.Config) warrant.Model {
	switch {
	case p.name == "ollama":
		return ollama.New(cfg)
	case p.name == "anthropic":
		return anthropic.New(cfg)
	case p.name == "openai" && p.hosted(cfg), p.name == "azure" && !strings.Contains(cfg.BaseURL, "/deployments/"):
		return openai.NewResponses(cfg)
	}
	return openai.NewChat(cfg)
}

func (p preset) embedder(cfg provider.Config) Embedder {
	switch p.name {
	case "ollama":
		return ollama.New(cfg)
	case "anthropic":
		return nil
	}
	return openai.NewChat(cfg)
}

func hostOf(cfg provider.Config) string {
	at, err := url.Parse(cfg.BaseURL)
	if err != nil {
		return ""
	}
	return strings.ToLower(at.Hostname())
}

// hosted reports whether the address is the vendor's own.
func (p preset) hosted(cfg provider.Config) bool {
	return p.host != "" && strings.HasSuffix("."+hostOf(cfg), "."+p.host)
}

func onThisMachine(cfg provider.Config) bool {
	host := hostOf(cfg)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

func (p preset) key(cfg provider.Config) string {
	if p.name == "ollama" && !strings.HasPrefix(cfg.BaseURL, "https:") {
		return "" // the key is for Ollama's cloud, and a plain server has no use for it
	}
	for _, name := range p.keyVars {
		if key := strings.TrimSpace(os.Getenv(name)); key != "" {
			return key
		}
	}
	return ""
}

// Parallel says how many requests the model's server sensibly takes at once.
// For Ollama that is OLLAMA_NUM_PARALLEL, or 1.
func Parallel(name string) int {
	p, cfg, err := locate(name, "")
	switch {
	case err != nil:
		return 1
	case p.hosted(cfg):
		return 8
	case p.name == "ollama":
		n, _ := strconv.Atoi(os.Getenv("OLLAMA_NUM_PARALLEL"))
		return max(n, 1)
	case p.name == "openai" && onThisMachine(cfg):
		return 2 // it may be any local server, and most queue
	}
	return p.parallel
}
