package openai

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/model/internal/wire"
	"github.com/tidwall/gjson"
)

// maxCalls bounds the calls that are gathered from one reply. More than that is a model in a loop.
const maxCalls = 1000

// A partialCall is a call whose fragments are still arriving. Servers leave
// out, repeat and change indexes, ids and names, so no one of them decides
// where a fragment belongs.
type partialCall struct {
	index, id, name string
	arguments       []byte
	previous, last  int  // where the last two fragments of arguments begin
	named           bool // the name came again since the last fragment
	extra           string
}

func (c *partialCall) whole() bool {
	return bytes.HasSuffix(bytes.TrimSpace(c.arguments), []byte("}")) && wire.Valid(string(c.arguments))
}

func (r *chatReader) readCall(fragment, function gjson.Result) {
	if !function.Exists() {
		function = fragment
	}
	index, id := wire.Text(fragment.Get("index")), wire.Text(fragment.Get("id"))
	name, arguments := function.Get("name").Str, wire.Text(function.Get("arguments"))
	extra := fragment.Get("extra_content").Raw
	if id == "" && name == "" && arguments == "" && extra == "" {
		return
	}
	r.Reach(wire.Writing)
	call := r.owner(index, id, name)
	if call != nil && name != "" && name != call.name && r.continuesName(call, id, name) {
		call.name, name = call.name+strings.TrimPrefix(name, call.name), ""
	}
	if call == nil || call.endsAt(id, name, arguments) {
		if len(r.calls) == maxCalls {
			r.CutOff = true
			return
		}
		if call != nil && name == "" {
			id, name = cmp.Or(id, call.id), call.name
		}
		call = &partialCall{index: index, name: name}
		r.calls = append(r.calls, call)
	} else if name != "" {
		call.named = true
	}
	call.id, call.extra = cmp.Or(call.id, id), cmp.Or(call.extra, extra)
	if arguments != "" {
		call.previous, call.last, call.named = call.last, len(call.arguments), false
		call.arguments = append(call.arguments, arguments...)
	}
}

// owner finds the call that a fragment most likely belongs to.
func (r *chatReader) owner(index, id, name string) *partialCall {
	for _, belongs := range []func(*partialCall) bool{
		func(c *partialCall) bool { return id != "" && c.id == id && (index == c.index || index == "") },
		func(c *partialCall) bool { return id != "" && c.id == id && name == "" },
		func(c *partialCall) bool { return index == c.index || index == "" },
		func(c *partialCall) bool { return id == "" && name == "" && !c.whole() }, // an index that counts chunks
	} {
		for _, call := range slices.Backward(r.calls) {
			if belongs(call) {
				return call
			}
		}
	}
	return nil
}

// continuesName reports whether name is the call's name arriving late, or more of it.
func (r *chatReader) continuesName(call *partialCall, id, name string) bool {
	if call.name == "" {
		return true
	}
	if len(call.arguments) > 0 || id != "" && call.id != "" && id != call.id {
		return false
	}
	joined := call.name + strings.TrimPrefix(name, call.name)
	return wire.FindTool(r.tools, call.name) == nil && wire.FindTool(r.tools, name) == nil ||
		slices.ContainsFunc(r.tools, func(t warrant.ToolSpec) bool { return strings.HasPrefix(wire.ToolName(r.tools, t.Name), joined) })
}

// endsAt reports whether a fragment begins another call.
func (c *partialCall) endsAt(id, name, arguments string) bool {
	switch {
	case name != "" && name != c.name:
		return true
	case name != "" && id != "" && c.id != "" && id != c.id:
		return c.whole() || len(c.arguments) == 0 && arguments == "" || c.index == "" && len(c.arguments) > 0 && strings.HasPrefix(arguments, "{")
	}
	return (name != "" || c.named) && strings.HasPrefix(strings.TrimSpace(arguments), "{") && string(c.arguments) != "{}" && c.whole()
}

func (r *chatReader) finishCalls(reply *warrant.Reply) {
	for i, c := range r.calls {
		call := warrant.Call{ID: c.id, Name: wire.OwnName(r.tools, c.name), Arguments: c.arguments}
		if c.extra != "" {
			call.Raw = []byte(c.extra)
		}
		// Some servers send all the arguments so far each time, or all of them again at the end.
		if last := c.arguments[c.last:]; c.last > 0 && !c.whole() && last[0] == '{' && wire.Valid(string(last)) &&
			(bytes.HasPrefix(last, c.arguments[:c.last]) || c.arguments[c.previous] == '{' && bytes.HasPrefix(last, c.arguments[c.previous:c.last])) {
			call.Arguments = last
			reply.Repairs = append(reply.Repairs, "dropped arguments that were streamed twice")
		}
		if c.name == "" && len(c.arguments) == 0 {
			continue
		}
		sameIndex := slices.ContainsFunc(r.calls[:i], func(d *partialCall) bool { return d.index == c.index })
		if (c.id != "" || sameIndex && c.index != "") && slices.ContainsFunc(reply.Calls, func(d warrant.Call) bool { return wire.SameCall(d, call) }) {
			reply.Repairs = append(reply.Repairs, wire.SentTwice)
			continue
		}
		if sameIndex && c.index != "" {
			reply.Repairs = append(reply.Repairs, "told apart calls that shared a stream index")
		}
		reply.Calls = append(reply.Calls, call)
	}
}
