package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

var spec = sync.OnceValue(func() gjson.Result { return gjson.ParseBytes(must(yaml.YAMLToJSON(openAPI))) })

func operation(pattern string) gjson.Result {
	method, path, _ := strings.Cut(pattern, " ")
	return spec().Get("paths." + gjson.Escape(path) + "." + strings.ToLower(method))
}

func TestOpenAPIHasEachRouteWithItsRoles(t *testing.T) {
	served, described := map[string]string{}, map[string]string{}
	for _, route := range new(Server).routes() {
		if _, path, _ := strings.Cut(route.pattern, " "); !(&request{Request: &http.Request{URL: &url.URL{Path: path}}}).wantsPage() {
			served[route.pattern] = fmt.Sprint(route.audience)
		}
	}
	for path, item := range spec().Get("paths").Map() {
		for method, op := range item.Map() {
			if method == "parameters" {
				continue
			}
			described[strings.ToUpper(method)+" "+path] = fmt.Sprint(op.Get("x-roles").Array())
			if open := op.Get("security").Raw == "[]"; open == op.Get("x-roles").Exists() {
				t.Errorf("%s %s: security and x-roles disagree", method, path)
			}
		}
	}
	for _, pattern := range slices.Concat(slices.Collect(maps.Keys(served)), slices.Collect(maps.Keys(described))) {
		if served[pattern] != described[pattern] {
			t.Errorf("%s is served for %q and described for %q", pattern, served[pattern], described[pattern])
		}
	}
}

// conforms checks an exchange against the description. Every test's requests pass through it.
func conforms(pattern, sent string, r reply) error {
	op := operation(pattern)
	if !op.Exists() || strings.Contains(pattern, "/mcp") {
		return nil
	}
	if schema := op.Get("requestBody.content.application/json.schema"); schema.Exists() && r.status < 300 {
		if err := validate(schema, strings.TrimPrefix(sent, "\uFEFF")); err != nil {
			return fmt.Errorf("the request was taken, though: %w", err)
		}
	}
	response := op.Get("responses." + strconv.Itoa(r.status))
	if !response.Exists() && r.status >= 400 {
		response = op.Get("responses.default")
	}
	if ref := response.Get("$ref").Str; ref != "" {
		response = spec().Get(strings.ReplaceAll(ref[2:], "/", "."))
	}
	mediaType, _, _ := strings.Cut(r.header.Get("Content-Type"), ";")
	content := response.Get("content." + mediaType)
	switch {
	case !response.Exists() || r.body != "" && !content.Exists():
		return fmt.Errorf("status %d with %q is not described", r.status, mediaType)
	case mediaType == "application/json":
		return validate(content.Get("schema"), r.body)
	case mediaType == "text/event-stream" && content.Get("schema").Exists():
		for _, e := range streamed(r) {
			if err := validate(content.Get("schema"), e.data); err != nil {
				return err
			}
		}
	}
	return nil
}

var resolved sync.Map // a schema's text → *jsonschema.Resolved

// validate also refuses a field that the description leaves out.
func validate(schema gjson.Result, text string) error {
	if _, ok := resolved.Load(schema.Raw); !ok {
		var root jsonschema.Schema
		whole := fmt.Sprintf(`{"allOf":[%s],"$defs":%s}`, schema.Raw, spec().Get("components.schemas").Raw)
		if err := json.Unmarshal([]byte(strings.ReplaceAll(whole, "#/components/schemas/", "#/$defs/")), &root); err != nil {
			return err
		}
		for _, def := range root.Defs {
			if def.Properties != nil {
				def.AdditionalProperties = cmp.Or(def.AdditionalProperties, &jsonschema.Schema{Not: new(jsonschema.Schema)})
			}
		}
		resolved.Store(schema.Raw, must(root.Resolve(nil)))
	}
	compiled, _ := resolved.Load(schema.Raw)
	return compiled.(*jsonschema.Resolved).Validate(gjson.Parse(text).Value())
}

type sentEvent struct{ id, data string }

func streamed(r reply) (events []sentEvent) {
	id := ""
	for line := range strings.SplitSeq(r.body, "\n") {
		if rest, ok := strings.CutPrefix(line, "id: "); ok {
			id = rest
		} else if rest, ok := strings.CutPrefix(line, "data: "); ok {
			events = append(events, sentEvent{id, rest})
		}
	}
	return events
}
