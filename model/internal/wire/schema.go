package wire

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// SchemaRules say which part of JSON Schema a provider takes. Adapting only
// changes what the model is told: the run validates against the whole schema.
type SchemaRules struct {
	// Keep, if set, lists the keywords that may be sent. References are then
	// inlined, and the limits that are dropped move to the description.
	Keep []string
	// OneType replaces a list of types by one type, or by anyOf.
	OneType bool
	// Closed forbids unlisted properties in every object.
	Closed bool
}

// maxInlined bounds the references that are followed in one schema, as they can multiply.
const maxInlined = 500

var worthTelling = []string{
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
	"pattern", "format", "minItems", "maxItems", "uniqueItems", "default", "enum",
}

// Arguments adapts a tool's schema, whose root every provider wants to be a plain object.
func (r SchemaRules) Arguments(schema []byte) []byte {
	a := adapter{SchemaRules: r, root: gjson.ParseBytes(schema)}
	root := a.members(a.root, true)
	properties := root.get("properties")
	for _, branch := range append(root.get("anyOf").Array(), root.get("oneOf").Array()...) {
		properties = union(properties, a.members(branch, true).get("properties"))
	}
	root = slices.DeleteFunc(root, func(m member) bool {
		return slices.Contains([]string{"type", "properties", "anyOf", "oneOf", "not", "enum", "$schema"}, m.key)
	})
	return a.object(nil, append(members{{"type", gjson.Parse(`"object"`)}, {"properties", union(properties, gjson.Result{})}}, root...))
}

// Adapt adapts any schema.
func (r SchemaRules) Adapt(schema []byte) []byte {
	a := adapter{SchemaRules: r, root: gjson.ParseBytes(schema)}
	return a.schema(nil, a.root)
}

type member struct {
	key   string
	value gjson.Result
}

// members keep their order, which constrained decoding follows.
type members []member

func (ms members) index(key string) int {
	return slices.IndexFunc(ms, func(m member) bool { return m.key == key })
}

func (ms members) get(key string) gjson.Result {
	if i := ms.index(key); i >= 0 {
		return ms[i].value
	}
	return gjson.Result{}
}

type adapter struct {
	SchemaRules
	root    gjson.Result
	open    []string // the references being inlined
	inlined int
}

// members lists a schema's keywords. With flatten, those of its $ref and allOf are merged in.
func (a *adapter) members(schema gjson.Result, flatten bool) (all members) {
	if !schema.IsObject() {
		return nil
	}
	var inherited members
	for key, value := range schema.All() {
		switch {
		case flatten && key.Str == "$ref":
			if a.inlined++; a.inlined <= maxInlined && !slices.Contains(a.open, value.Str) {
				a.open = append(a.open, value.Str)
				inherited = append(inherited, a.members(Resolve(a.root, value.Str), true)...)
			}
		case flatten && key.Str == "allOf":
			for _, part := range value.Array() {
				inherited = append(inherited, a.members(part, true)...)
			}
		default:
			all = append(all, member{key.Str, value})
		}
	}
	for _, m := range inherited {
		if i := all.index(m.key); i < 0 {
			all = append(all, m)
		} else if m.key == "properties" {
			all[i].value = union(all[i].value, m.value)
		}
	}
	return all
}

// union gives the members of two objects, the first of each name.
func union(a, b gjson.Result) gjson.Result {
	out, seen := []byte("{"), map[string]bool{}
	for _, object := range []gjson.Result{a, b} {
		for key, value := range object.All() {
			if key.Type == gjson.String && !seen[key.Str] {
				seen[key.Str] = true
				out = JSONf(Comma(out), "%s:%s", key.Str, []byte(value.Raw))
			}
		}
	}
	return gjson.ParseBytes(append(out, '}'))
}

// Resolve follows a reference inside a schema.
func Resolve(root gjson.Result, ref string) gjson.Result {
	pointer, local := strings.CutPrefix(ref, "#")
	if !local {
		return gjson.Result{}
	}
	for _, key := range strings.Split(pointer, "/")[1:] {
		key, _ = url.PathUnescape(key)
		root = root.Get(gjson.Escape(strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")))
	}
	return root
}

func (a *adapter) schema(dst []byte, schema gjson.Result) []byte {
	depth := len(a.open)
	dst = a.object(dst, a.members(schema, a.Keep != nil))
	a.open = a.open[:depth]
	return dst
}

func (a *adapter) object(dst []byte, ms members) []byte {
	dst = append(dst, '{')
	description, types := ms.get("description").Str, ms.get("type")
	for _, m := range ms {
		key, value := m.key, m.value
		if a.Keep != nil && key == "oneOf" && ms.index("anyOf") < 0 {
			key = "anyOf"
		} else if a.Keep != nil && key == "const" && ms.index("enum") < 0 {
			key, value = "enum", gjson.Parse("["+value.Raw+"]")
		}
		textOnly := a.OneType && key == "enum" && slices.ContainsFunc(value.Array(), func(v gjson.Result) bool { return v.Type != gjson.String })
		if a.Keep != nil && !slices.Contains(a.Keep, key) || key == "description" || key == "required" && !value.IsArray() || textOnly {
			if slices.Contains(worthTelling, key) {
				description += " (" + key + ": " + Text(value) + ")"
			}
			continue
		}
		if key == "type" && a.OneType && value.IsArray() {
			named := slices.DeleteFunc(value.Array(), func(t gjson.Result) bool { return t.Str == "null" })
			if len(named) != 1 {
				description += " (type: " + value.Raw + ")"
				continue
			}
			value = named[0]
		}
		dst = JSONf(Comma(dst), "%s:", key)
		switch key {
		case "properties", "$defs", "definitions":
			dst = append(dst, '{')
			for name, property := range value.All() {
				dst = a.schema(JSONf(Comma(dst), "%s:", name.Str), property)
			}
			dst = append(dst, '}')
		case "anyOf", "oneOf":
			dst = append(dst, '[')
			for _, branch := range value.Array() {
				dst = a.schema(Comma(dst), branch)
			}
			dst = append(dst, ']')
		case "items":
			dst = a.schema(dst, value)
		default:
			dst = append(dst, value.Raw...)
		}
	}
	if description != "" {
		dst = JSONf(Comma(dst), `"description":%s`, strings.TrimSpace(description))
	}
	if strings.Contains(types.Raw, `"array"`) && ms.index("items") < 0 {
		dst = append(Comma(dst), `"items":{}`...)
	}
	if a.Closed && strings.Contains(types.Raw, `"object"`) {
		dst = append(Comma(dst), `"additionalProperties":false`...)
	}
	return append(dst, '}')
}

// Strict reports whether a schema fits the subset that OpenAI can enforce:
// closed objects whose properties are all required.
func Strict(schema gjson.Result) bool {
	if !schema.IsObject() || !schema.Get("type").Exists() && !schema.Get("anyOf").Exists() && !schema.Get("$ref").Exists() {
		return false
	}
	if strings.Contains(schema.Get("type").Raw, `"object"`) && (schema.Get("additionalProperties").Type != gjson.False ||
		len(schema.Get("required").Array()) != len(schema.Get("properties").Map())) {
		return false
	}
	for key, value := range schema.All() {
		switch key.Str {
		case "properties", "$defs", "anyOf":
			for _, inner := range value.All() {
				if !Strict(inner) {
					return false
				}
			}
		case "items":
			if !Strict(value) {
				return false
			}
		case "type", "description", "title", "enum", "const", "required", "additionalProperties", "$ref", "minimum", "maximum", "minItems", "maxItems":
		default:
			return false
		}
	}
	return true
}
