package ollama

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"
	"strings"

	"example.com/warrant/model/internal/wire"
	"example.com/warrant/model/provider"
	"github.com/tidwall/gjson"
)

// Address turns a value of OLLAMA_HOST into a base URL, as Ollama does. An
// address that a server binds to, such as 0.0.0.0, becomes the loopback.
func Address(host string) string {
	host = strings.Trim(host, "\"' \t\r\n")
	scheme, rest, named := strings.Cut(host, "://")
	port := map[string]string{"http": "80", "https": "443"}[scheme]
	switch {
	case host == "ollama.com":
		scheme, rest, port = "https", host, "443"
	case !named:
		scheme, rest, port = "http", host, "11434"
	}
	rest, path, _ := strings.Cut(rest, "/")
	user := rest[:strings.LastIndex(rest, "@")+1]
	name, given, err := net.SplitHostPort(rest[len(user):])
	if err != nil {
		name = strings.Trim(rest[len(user):], "[]")
	} else if _, err := strconv.ParseUint(given, 10, 16); err == nil {
		port = given
	}
	switch name {
	case "", "0.0.0.0":
		name = "127.0.0.1"
	case "::":
		name = "::1"
	}
	return strings.TrimRight(scheme+"://"+user+net.JoinHostPort(name, port)+"/"+path, "/")
}

// Detect names a model on the server that can call tools and runs there, not
// in a cloud. It takes the one that was pulled last. cfg.Model is not used.
func Detect(ctx context.Context, cfg provider.Config) (name string, ok bool) {
	c := New(cfg).client
	tags, err := c.JSON(ctx, c.BaseURL+"/api/tags", nil)
	if err != nil {
		return "", false
	}
	models := tags.Get("models").Array()
	slices.SortStableFunc(models, func(a, b gjson.Result) int { return b.Get("modified_at").Time().Compare(a.Get("modified_at").Time()) })
	for _, model := range models {
		name = cmp.Or(model.Get("name").Str, model.Get("model").Str)
		if model.Get("remote_host").Str == "" && !model.Get("capabilities").Exists() {
			model, _ = c.JSON(ctx, c.BaseURL+"/api/show", wire.JSONf(nil, `{"model":%s}`, name))
		}
		if model.Get("remote_host").Str == "" && can(model, "tools") {
			return strings.TrimSuffix(name, ":latest"), true
		}
	}
	return "", false
}
