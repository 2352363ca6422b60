package openai

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"example.com/warrant/model/internal/wire"
	"github.com/tidwall/gjson"
)

// Window is the configured context size, or what llama.cpp, vLLM or LM Studio
// reports. Other servers have no way to say, and are not asked.
func (m *Chat) Window(ctx context.Context) int {
	if c := m.client; c.Window > 0 || !m.llamaCpp.Load() && c.Provider != "vllm" && c.Provider != "lmstudio" {
		return c.Window
	}
	facts, _ := m.probe.Get(ctx, m.askServer)
	return facts.Window
}

func (m *Chat) askServer(ctx context.Context) (facts wire.Facts, err error) {
	c := m.client
	root := strings.TrimSuffix(c.BaseURL, "/v1")
	var reply gjson.Result
	switch c.Provider {
	case "vllm":
		reply, err = c.JSON(ctx, c.BaseURL+"/models", nil)
		for _, model := range reply.Get("data").Array() {
			if model.Get("id").Str == c.Model {
				facts.Window = int(model.Get("max_model_len").Int())
			}
		}
	case "lmstudio":
		reply, err = c.JSON(ctx, root+"/api/v0/models/"+url.PathEscape(c.Model), nil)
		// A model that is loaded on demand gets LM Studio's default, and is cut to fit it.
		facts.Window = int(cmp.Or(reply.Get("loaded_context_length").Int(), min(reply.Get("max_context_length").Int(), 4096)))
	default:
		reply, err = c.JSON(ctx, root+"/props", nil)
		facts.Window = int(reply.Get("default_generation_settings.n_ctx").Int())
		if supported := reply.Get("chat_template_caps.supports_tools"); supported.Exists() {
			facts.NoTools = !supported.Bool()
		} else if template := reply.Get("chat_template").Str; template != "" {
			facts.NoTools = !strings.Contains(template, "tools")
		}
	}
	if wire.Unsupported(err) {
		err = nil
	}
	return facts, err
}

// Embed gives a vector for each text.
func (m *Chat) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	return m.client.Embed(ctx, "/embeddings", texts, func(reply gjson.Result) []gjson.Result {
		items := reply.Get("data").Array()
		slices.SortStableFunc(items, func(a, b gjson.Result) int { return cmp.Compare(a.Get("index").Int(), b.Get("index").Int()) })
		for i := range items {
			items[i] = items[i].Get("embedding")
		}
		return items
	})
}
