package dialect

import (
	"cmp"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"github.com/tidwall/gjson"
)

// calls reads one call, or a list of them, in any shape.
func (p *parser) calls() ([]warrant.Call, bool) {
	if p.openFence() {
		defer p.take("```")
	}
	p.take(prefixes...)
	var all []warrant.Call
	for {
		calls, ok := p.shape()
		if !ok {
			return nil, false
		}
		all = append(all, calls...)
		// Only a call can follow a call with no marker between them.
		next := *p
		next.take(";", ",")
		if !next.atCall() {
			return all, true
		}
		*p = next
	}
}

// atCall reports whether what comes next begins like a call.
func (p parser) atCall() bool {
	p.take("[")
	if p.take("{", "print(") {
		return true
	}
	return p.tool(p.word()) != nil && strings.HasPrefix(p.rest, "(")
}

func (p *parser) shape() ([]warrant.Call, bool) {
	p.rest = trimLeft(p.rest)
	if m := markerAt(p.rest); m != nil && m.role == opensElement {
		call, ok := p.element()
		return []warrant.Call{call}, ok
	}
	if peek := *p; peek.take("{") || peek.take("[") && peek.take("{") {
		value, ok := p.value(nil, 0)
		if !ok {
			return nil, false
		}
		return envelopes(gjson.ParseBytes(value), p.tools)
	}
	if !p.take("[") {
		call, ok := p.named()
		return []warrant.Call{call}, ok
	}
	var calls []warrant.Call
	for !p.take("]") {
		call, ok := p.named()
		if !ok {
			return nil, false
		}
		calls = append(calls, call)
		p.take(",")
	}
	return calls, calls != nil
}

var (
	nameKeys      = []string{"name", "tool", "tool_name", "function", "function_name", "recipient_name", "action"}
	argumentsKeys = []string{"arguments", "parameters", "args", "params", "input", "tool_input", "action_input"}
	wrapperKeys   = []string{"function", "function_call", "tool_call", "tool_calls"}
	labelKeys     = []string{"type", "id", "index", "call_id", "tool_call_id"}
)

// envelopes reads JSON that holds names and arguments, and nothing that would make it data.
func envelopes(value gjson.Result, tools []warrant.ToolSpec) (calls []warrant.Call, ok bool) {
	if value.IsArray() {
		for _, item := range value.Array() {
			more, ok := envelopes(item, tools)
			if !ok {
				return nil, false
			}
			calls = append(calls, more...)
		}
		return calls, calls != nil
	}
	var call warrant.Call
	for key, member := range value.All() {
		switch {
		case slices.Contains(wrapperKeys, key.Str) && member.Type == gjson.JSON && calls == nil:
			if calls, ok = envelopes(member, tools); !ok {
				return nil, false
			}
		case slices.Contains(nameKeys, key.Str) && member.Str != "" && call.Name == "":
			call.Name = member.Str
		case slices.Contains(argumentsKeys, key.Str) && call.Arguments == nil:
			call.Arguments = []byte(cmp.Or(wire.Text(member), "{}"))
		case slices.Contains(labelKeys, key.Str) && value.IsObject():
		case key.Str == "role" || key.Str == "content" && wire.Text(member) == "": // a whole assistant message
		default:
			return nil, false
		}
	}
	if calls != nil {
		return calls, call.Name == "" && call.Arguments == nil
	}
	// Beside a name alone, "id" may be an argument that would be lost.
	if tool := findTool(tools, call.Name); tool != nil && call.Arguments == nil && value.Get("id").Exists() && property(tool, "id").Exists() {
		return nil, false
	}
	return []warrant.Call{call}, call.Name != ""
}

// named reads a name, and then arguments as Python, an object or XML.
func (p *parser) named() (call warrant.Call, ok bool) {
	if p.take("print(") {
		if call.Name = p.word(); p.take("(") {
			call, ok = p.keywords(call.Name)
		}
		return call, ok && p.take(")")
	}
	if call.Name = p.word(); call.Name == "" {
		return call, false
	}
	if strings.HasPrefix(p.rest, "(") {
		p.take("(")
		return p.keywords(call.Name)
	}
	if p.take(":", "[CALL_ID]") { // an id, which the run makes anew
		p.word()
	}
	for p.take(separators...) {
	}
	if m := markerAt(trimLeft(p.rest)); m != nil && m.role == closesCall || strings.HasPrefix(trimLeft(p.rest), "<arg_key>") {
		call.Arguments, ok = p.parameters(call.Name, "")
		return call, ok
	}
	if p.openFence() {
		defer p.take("```")
	}
	call.Arguments, ok = p.object()
	p.take("</arguments>")
	return call, ok
}

func (p *parser) object() ([]byte, bool) {
	if !p.take("{") {
		return nil, false
	}
	return p.members(nil, 1)
}

// keywords reads Python arguments, after the opening bracket.
func (p *parser) keywords(name string) (call warrant.Call, ok bool) {
	p.python = true
	defer func() { p.python = false }()
	call, out := warrant.Call{Name: name}, []byte("{")
	for more := true; !p.take(")"); more = p.take(",") {
		before := p.rest
		key := p.word()
		if key == "" || !p.take("=", ":") {
			if p.rest, key = before, ""; len(out) == 1 {
				key = soleParameter(p.tool(name))
			}
			if peek := *p; len(out) == 1 && !property(p.tool(name), key).Get("properties").Exists() {
				if object, ok := peek.object(); ok && peek.take(")") { // name({…})
					p.rest, call.Arguments = peek.rest, object
					return call, true
				}
			}
			if key == "" {
				call.Problem = "give every argument by name"
			}
		}
		if out, ok = p.value(wire.JSONf(wire.Comma(out), "%s:", key), 1); !ok || !more {
			return call, false
		}
	}
	out = append(out, '}')
	call.Arguments = out
	return call, true
}

// soleParameter names the only parameter that a first, unnamed argument could be.
func soleParameter(tool *warrant.ToolSpec) string {
	if tool == nil {
		return ""
	}
	names := gjson.GetBytes(tool.Schema, "properties|@keys").Array()
	required := gjson.GetBytes(tool.Schema, "required").Array()
	if len(names) == 1 || len(names) > 1 && len(required) == 1 && required[0].Str == names[0].Str {
		return names[0].Str
	}
	return ""
}

// element reads a call whose tag holds its name.
func (p *parser) element() (call warrant.Call, ok bool) {
	tag, name, ok := p.tag()
	if call.Name = name; !ok {
		return call, false
	}
	closer := "</" + tag + ">"
	if peek := *p; peek.take("{") {
		call.Arguments, ok = p.object()
		p.take(">")
		p.take(closer)
		return call, ok
	}
	call.Arguments, ok = p.parameters(name, closer)
	return call, ok
}

// tag reads <tag=name> or <tag name="name" …>.
func (p *parser) tag() (tag, name string, ok bool) {
	if !p.take("<") {
		return "", "", false
	}
	end := strings.IndexAny(p.rest, ">{<")
	if end < 0 {
		return "", "", false
	}
	tag, name, ok = strings.Cut(p.rest[:end], "=")
	p.rest = strings.TrimPrefix(p.rest[end:], ">")
	if name = strings.TrimSpace(name); strings.HasPrefix(name, `"`) || strings.HasPrefix(name, "'") {
		name, _, _ = strings.Cut(name[1:], name[:1])
	}
	return strings.TrimSuffix(tag, " name"), name, ok && name != ""
}

// parameters reads XML arguments, whose values are not escaped. They must be
// followed by a closing tag, or more of them may have been cut off.
func (p *parser) parameters(name, closer string) ([]byte, bool) {
	out := []byte("{")
	for {
		if m := markerAt(trimLeft(p.rest)); closer != "" && p.take(closer) || m != nil && m.role == closesCall {
			return append(out, '}'), true
		}
		var tag, key string
		var ok bool
		head, _, _ := strings.Cut(p.rest, ">")
		if p.take("<arg_key>") {
			key, p.rest, ok = strings.Cut(p.rest, "</arg_key>")
			tag, key, ok = "arg_value", strings.TrimSpace(key), ok && p.take("<arg_value>")
		} else {
			tag, key, ok = p.tag()
			ok = ok && strings.Contains(tag, "param")
		}
		if !ok {
			return nil, false
		}
		value, ok := p.content(tag, closer)
		if !ok {
			return nil, false
		}
		out = wire.JSONf(wire.Comma(out), "%s:", key)
		switch {
		case strings.Contains(head, `string="true"`): // DeepSeek says which are text
			out = wire.Quote(out, value)
		case strings.Contains(head, `string="false"`):
			out = appendTyped(out, value, nil, key)
		default:
			out = appendTyped(out, value, p.tool(name), key)
		}
	}
}

// content reads a parameter's text. Without a closing tag, it ends at the next tag that begins a line.
func (p *parser) content(tag, closer string) (string, bool) {
	end, next := "</"+tag+">", "<"+tag+"="
	for i := range len(p.rest) {
		rest := p.rest[i:]
		if rest[0] != '<' {
			continue
		}
		if strings.HasPrefix(rest, end) || i > 0 && p.rest[i-1] == '\n' && (strings.HasPrefix(rest, next) || closer != "" && strings.HasPrefix(rest, closer)) {
			value := p.rest[:i]
			p.rest = strings.TrimPrefix(rest, end)
			if strings.HasPrefix(value, "\r\n") {
				return strings.TrimSuffix(value[2:], "\r\n"), true
			}
			return strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n"), true
		}
	}
	return "", false
}

func (p *parser) tool(name string) *warrant.ToolSpec { return findTool(p.tools, name) }
