package dialect

import (
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"github.com/tidwall/gjson"
)

// A fitter gives values the types that a schema settles.
type fitter struct {
	root    gjson.Result
	changes []string
	problem string
}

// unwrap takes the arguments out of an envelope that the model put inside the call.
func (f *fitter) unwrap(arguments gjson.Result, name string) gjson.Result {
	var inner gjson.Result
	for key, value := range arguments.All() {
		switch {
		case (key.Str == "arguments" || key.Str == "parameters") && value.IsObject() && !inner.Exists():
			inner = value
		case key.Str != "name" || value.Str != name:
			return arguments
		}
	}
	properties := f.root.Get("properties")
	if !inner.Exists() || len(properties.Map()) == 0 || properties.Get("arguments").Exists() || properties.Get("parameters").Exists() {
		return arguments
	}
	f.changes = append(f.changes, "took the arguments out of an envelope")
	return inner
}

// branches lists the alternatives that a schema allows, with references followed.
func (f *fitter) branches(dst []gjson.Result, schema gjson.Result, depth int) []gjson.Result {
	if depth > 8 || len(dst) > 64 {
		return append(dst, gjson.Result{})
	}
	var inner []gjson.Result
	for key, value := range schema.All() {
		switch key.Str {
		case "type":
			return append(dst, schema)
		case "$ref":
			inner = append(inner, wire.Resolve(f.root, value.Str))
		case "anyOf", "oneOf", "allOf":
			inner = append(inner, value.Array()...)
		}
	}
	if inner == nil {
		return append(dst, schema)
	}
	for _, branch := range inner {
		dst = f.branches(dst, branch, depth+1)
	}
	return dst
}

// allows reports whether a branch takes values of a JSON Schema type.
func allows(branch gjson.Result, kind string) bool {
	types := branch.Get("type").Raw
	return types == "" || strings.Contains(types, kind) || kind == "integer" && strings.Contains(types, "number")
}

func kindOf(value gjson.Result) string {
	switch {
	case value.Type == gjson.String:
		return "string"
	case value.Type == gjson.Null:
		return "null"
	case value.IsBool():
		return "boolean"
	case value.IsArray():
		return "array"
	case value.IsObject():
		return "object"
	case strings.ContainsAny(value.Raw, ".eE"):
		return "number"
	}
	return "integer"
}

// fit returns the value as JSON, changed only where it does not fit and one change makes it fit.
func (f *fitter) fit(value, schema gjson.Result, path string, depth int) string {
	if depth > maxDepth {
		return value.Raw
	}
	branches := f.branches(make([]gjson.Result, 0, 1), schema, 0)
	takes := func(v gjson.Result) bool {
		return slices.ContainsFunc(branches, func(b gjson.Result) bool { return allows(b, kindOf(v)) })
	}
	if !takes(value) {
		others := readings(value)
		i := slices.IndexFunc(others, takes)
		if i < 0 {
			return value.Raw
		}
		f.changes = append(f.changes, fmt.Sprintf("read %s as %s, not %s", path, kindOf(others[i]), kindOf(value)))
		value = others[i]
	}
	branches = slices.DeleteFunc(branches, func(b gjson.Result) bool { return !allows(b, kindOf(value)) })
	if schema = branches[0]; len(branches) > 1 {
		schema = gjson.Result{} // which one is meant is the validator's business
	}
	switch {
	case value.IsObject():
		return f.fitObject(value, schema, path, depth)
	case value.IsArray():
		out, before, items := []byte("["), len(f.changes), schema.Get("items")
		for _, item := range value.All() {
			out = append(wire.Comma(out), f.fit(item, items, path+"[]", depth+1)...)
		}
		if len(f.changes) > before {
			f.changes = slices.Compact(f.changes)
			return string(append(out, ']'))
		}
	case value.Type == gjson.String:
		alike := slices.DeleteFunc(schema.Get("enum").Array(), func(e gjson.Result) bool {
			return e.Type != gjson.String || !strings.EqualFold(e.Str, value.Str)
		})
		if len(alike) == 1 && alike[0].Str != value.Str {
			f.changes = append(f.changes, "read "+path+" as "+alike[0].Raw)
			return alike[0].Raw
		}
	}
	return value.Raw
}

func (f *fitter) fitObject(value, schema gjson.Result, path string, depth int) string {
	out, changed := make([]byte, 1, 128), false
	out[0] = '{'
	properties, seen := schema.Get("properties"), map[string]string{}
	for key, member := range value.All() {
		at := key.Str
		if path != "" {
			at = path + "." + at
		}
		if earlier, ok := seen[key.Str]; ok {
			if changed = true; earlier != member.Raw {
				f.problem = fmt.Sprintf("%.80q is given twice, with different values", at)
			}
			continue
		}
		seen[key.Str] = member.Raw
		property := properties.Get(gjson.Escape(key.Str))
		if !property.Exists() {
			property = schema.Get("additionalProperties")
		}
		if member.Type == gjson.Null && !slices.ContainsFunc(f.branches(nil, property, 0), func(b gjson.Result) bool { return allows(b, "null") }) &&
			!requires(schema, key.Str) {
			f.changes, changed = append(f.changes, "left out "+at+", which is optional and was null"), true
			continue
		}
		fitted := f.fit(member, property, at, depth+1)
		changed = changed || fitted != member.Raw
		out = append(append(append(wire.Comma(out), key.Raw...), ':'), fitted...)
	}
	if !changed {
		return value.Raw
	}
	return string(append(out, '}'))
}

func requires(schema gjson.Result, name string) bool {
	return slices.ContainsFunc(schema.Get("required").Array(), func(r gjson.Result) bool { return r.Str == name })
}

// readings lists what else a value could have been meant as, the closest first.
func readings(value gjson.Result) (all []gjson.Result) {
	add := func(raw string) { all = append(all, gjson.Parse(raw)) }
	number := value
	switch value.Type {
	case gjson.Null:
		return nil
	case gjson.String:
		inner, ok := literal(value.Str)
		if number = gjson.ParseBytes(inner); ok && number.Type != gjson.String {
			add(number.Raw)
		}
	}
	if whole, fraction, ok := strings.Cut(number.Raw, "."); ok && number.Type == gjson.Number && strings.Trim(fraction, "0") == "" {
		add(whole)
	}
	if value.Type == gjson.Number {
		add(`"` + value.Raw + `"`)
	}
	// "a, b" could be one item or two.
	if !value.IsArray() && (value.Type != gjson.String || value.Str != "" && number.Raw != "null" && !strings.ContainsAny(value.Str, ",;|[{( \n")) {
		add("[" + value.Raw + "]")
	}
	return all
}

func property(tool *warrant.ToolSpec, name string) gjson.Result {
	if tool == nil {
		return gjson.Result{}
	}
	return gjson.GetBytes(tool.Schema, "properties."+gjson.Escape(name))
}

// appendTyped appends an XML parameter, which is text unless the schema wants something else.
func appendTyped(dst []byte, text string, tool *warrant.ToolSpec, name string) []byte {
	value, ok := literal(text)
	if ok && value[0] != '"' {
		var f fitter
		if tool != nil {
			f.root = gjson.ParseBytes(tool.Schema)
		}
		kind := kindOf(gjson.ParseBytes(value))
		branches := f.branches(nil, property(tool, name), 0)
		if !slices.ContainsFunc(branches, func(b gjson.Result) bool { return strings.Contains(b.Get("type").Raw, "string") }) ||
			kind == "null" && slices.ContainsFunc(branches, func(b gjson.Result) bool { return allows(b, kind) }) {
			return append(dst, value...)
		}
	}
	return wire.Quote(dst, text)
}
