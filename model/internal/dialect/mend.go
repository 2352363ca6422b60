package dialect

import (
	"bytes"
	"fmt"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"github.com/tidwall/gjson"
)

// findTool gives the tool that a name means once a dialect's own marks are off it.
func findTool(tools []warrant.ToolSpec, name string) *warrant.ToolSpec {
	if tool := wire.FindTool(tools, name); tool != nil || name == "" {
		return tool
	}
	name, _, _ = strings.Cut(name, "<|")
	name = strings.TrimSpace(strings.TrimPrefix(name, "[TOOL_CALLS]"))
	for _, namespace := range namespaces {
		if bare, ok := strings.CutPrefix(name, namespace); ok {
			name, _, _ = strings.Cut(bare, ":") // Kimi numbers its calls
		}
	}
	return wire.FindTool(tools, name)
}

// Mend corrects what has one reading in a call's name and arguments, and says
// what it did. Arguments that it cannot read become the call's problem.
func Mend(call *warrant.Call, tools []warrant.ToolSpec) (repairs []string) {
	tool := findTool(tools, call.Name)
	if tool != nil && tool.Name != call.Name {
		if wire.ToolName(tools, tool.Name) != call.Name {
			repairs = append(repairs, fmt.Sprintf("read the name %.80q as %s", call.Name, tool.Name))
		}
		call.Name = tool.Name
	}
	written := strings.TrimSpace(string(call.Arguments))
	arguments := written
	if !strings.HasPrefix(written, "{") || !wire.Valid(written) {
		mended, ok := mendObject(written, 0)
		if !ok && call.Problem == "" {
			call.Problem = fmt.Sprintf("the arguments are not one whole JSON object: %.200s", strings.ToValidUTF8(written, ""))
		}
		if call.Problem != "" {
			call.Arguments = []byte("{}")
			return repairs
		}
		if arguments = string(mended); written != "" {
			repairs = append(repairs, call.Name+": mended the JSON of the arguments")
		}
	}
	if tool != nil && call.Problem == "" {
		f := fitter{root: gjson.ParseBytes(tool.Schema)}
		arguments = f.fit(f.unwrap(gjson.Parse(arguments), tool.Name), f.root, "", 0)
		for _, change := range f.changes {
			repairs = append(repairs, call.Name+": "+change)
		}
		call.Problem = f.problem
	}
	if arguments != string(call.Arguments) {
		call.Arguments = []byte(arguments)
	}
	return repairs
}

// mendObject finds the one object that text stands for.
func mendObject(text string, depth int) (object []byte, ok bool) {
	if strings.HasPrefix(text, `{\"`) { // escaped once too often
		text = `"` + text + `"`
	}
	p := parser{rest: skipOpeners(text)}
	p.openFence()
	object = []byte("{}")
	for skipClosers(strings.TrimSuffix(strings.TrimSpace(p.rest), "```")) != "" {
		value, ok := p.value(nil, 1)
		if !ok {
			return nil, false
		}
		switch parsed := gjson.ParseBytes(value); {
		case parsed.Type == gjson.Null, parsed.Raw == "[]":
			value = []byte("{}")
		case parsed.Type == gjson.String && depth < 2: // encoded twice
			if value, ok = mendObject(parsed.Str, depth+1); !ok {
				return nil, false
			}
		case parsed.IsArray() && parsed.Get("#").Int() == 1 && parsed.Get("0").IsObject():
			value = []byte(parsed.Get("0").Raw)
		case !parsed.IsObject():
			return nil, false
		}
		// Servers add an empty object, or repeat the whole. Two that differ have two readings.
		if len(object) == 2 {
			object = value
		} else if len(value) > 2 && !bytes.Equal(object, value) {
			return nil, false
		}
		p.rest = strings.TrimSuffix(strings.TrimLeft(p.rest, "} \t\r\n"), "<|end|>")
		if rest := trimLeft(p.rest); rest == "," || rest == ";" || rest == `""` {
			break
		}
	}
	// Markers with nothing in them are not an empty object.
	return object, len(object) > 2 || !strings.ContainsAny(text, "<`") || strings.Contains(text, "{")
}
