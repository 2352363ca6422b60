// Package dialect reads what a model meant when its server passed it on as text.
//
// Model families differ in the markers around a call, and hardly at all in
// what is between them. So markers are a table, and one parser reads the four
// shapes of a call: a JSON envelope, a name and an object, Python, and XML.
//
// A call is read only if it has one reading. Unmarked, it must be the whole
// reply and name a real tool. Marked, it must stand outside reasoning, code,
// quotations and sentences. One that is cut short or garbled is kept with its
// problem, so that the model hears of it and nothing runs.
package dialect

import (
	"slices"
	"strings"
)

type role int

const (
	opensCall    role = iota // a call follows, even if it cannot be read
	mayOpenCall              // ordinary text has this marker too
	opensElement             // the marker is the start of the call's own tag
	closesCall
	endsTurn
	opensThought
	closesThought
	harmony
)

type marker struct {
	text string
	role role
	// of is the dialect's name or, for opensThought, the marker that closes it.
	of string
}

var markers = []marker{
	{"<tool_call>", opensCall, "Qwen"}, {"</tool_call>", closesCall, ""},
	{"<tool_calls>", opensCall, "Qwen"}, {"</tool_calls>", closesCall, ""},
	{"<tools>", mayOpenCall, "Qwen"}, {"</tools>", closesCall, ""},
	{"<function_call>", opensCall, "Qwen"}, {"</function_call>", closesCall, ""},
	{"<function=", opensElement, "function tag"}, {"</function>", closesCall, ""},
	{"<function name=", opensElement, "function tag"},

	{"<|python_tag|>", opensCall, "Llama"}, {"<|eom_id|>", endsTurn, ""}, {"<|eot_id|>", endsTurn, ""},
	{"<|python_start|>", opensCall, "Llama"}, {"<|python_end|>", closesCall, ""}, {"<|eot|>", endsTurn, ""},

	{"[TOOL_CALLS]", opensCall, "Mistral"}, {"[/TOOL_CALLS]", closesCall, ""},
	{"[THINK]", opensThought, "[/THINK]"}, {"[/THINK]", closesThought, ""},

	{"<|tool_call>", opensCall, "Gemma"}, {"<tool_call|>", closesCall, ""},
	{"<start_function_call>", opensCall, "Gemma"}, {"<end_function_call>", closesCall, ""},
	{"```tool_code", opensCall, "Gemma"}, {"```tool_call", opensCall, "Gemma"},
	{"<|channel>thought", opensThought, "<channel|>"}, {"<channel|>", closesThought, ""},
	{"<end_of_turn>", endsTurn, ""}, {"<turn|>", endsTurn, ""},
	{"<start_function_response>", endsTurn, ""}, {"<|tool_response>", endsTurn, ""},

	{"<｜tool▁calls▁begin｜>", opensCall, "DeepSeek"}, {"<｜tool▁calls▁end｜>", closesCall, ""},
	{"<｜tool▁call▁begin｜>", opensCall, "DeepSeek"}, {"<｜tool▁call▁end｜>", closesCall, ""},
	{"<|tool_calls_begin|>", opensCall, "DeepSeek"}, {"<|tool_calls_end|>", closesCall, ""},
	{"<｜DSML｜function_calls", opensCall, "DeepSeek"}, {"</｜DSML｜function_calls>", closesCall, ""},
	{"<｜DSML｜tool_calls", opensCall, "DeepSeek"}, {"</｜DSML｜tool_calls>", closesCall, ""},
	{"<｜DSML｜invoke ", opensElement, "DeepSeek"},
	{"<｜tool▁outputs▁begin｜>", endsTurn, ""}, {"<｜end▁of▁sentence｜>", endsTurn, ""},

	{"<|start|>", harmony, ""}, {"<|channel|>", harmony, ""}, {"<|end|>", harmony, ""},
	{"<|call|>", closesCall, ""}, {"<|return|>", endsTurn, ""},

	{"<|tool_calls_section_begin|>", opensCall, "Kimi"}, {"<|tool_calls_section_end|>", closesCall, ""},
	{"<|tool_call_begin|>", opensCall, "Kimi"}, {"<|tool_call_end|>", closesCall, ""},
	{"◁think▷", opensThought, "◁/think▷"}, {"◁/think▷", closesThought, ""},

	{"<function_calls>", opensCall, "invoke tag"}, {"</function_calls>", closesCall, ""},
	{"<minimax:tool_call>", opensCall, "invoke tag"}, {"</minimax:tool_call>", closesCall, ""},
	{"<invoke name=", opensElement, "invoke tag"},
	{"<seed:tool_call>", opensCall, "Seed"}, {"</seed:tool_call>", closesCall, ""},
	{"<seed:think>", opensThought, "</seed:think>"}, {"</seed:think>", closesThought, ""},
	{"[TOOL_REQUEST]", opensCall, "LM Studio"}, {"[END_TOOL_REQUEST]", closesCall, ""},
	{"<|tool_call|>", opensCall, "Granite"}, {"<|/tool_call|>", closesCall, ""},
	{"<TOOLCALL>", opensCall, "Nemotron"}, {"</TOOLCALL>", closesCall, ""},
	{"<|tool_call_start|>", opensCall, "LFM"},
	{"<|START_ACTION|>", opensCall, "Command"}, {"<|END_ACTION|>", closesCall, ""},
	{"<|START_THINKING|>", opensThought, "<|END_THINKING|>"},

	{"<think>", opensThought, "</think>"}, {"</think>", closesThought, ""},
	{"<thinking>", opensThought, "</thinking>"}, {"</thinking>", closesThought, ""},
	{"<thought>", opensThought, "</thought>"}, {"<reasoning>", opensThought, "</reasoning>"},
	{"<tool_response>", endsTurn, ""}, {"<|im_end|>", endsTurn, ""}, {"<|endoftext|>", endsTurn, ""},
}

// markerStarts holds the first character of every marker.
const markerStarts = "<[`◁"

// separators stand between a call's name and its arguments.
var separators = []string{"[ARGS]", "<｜tool▁sep｜>", "<|tool_sep|>", "<|tool_call_argument_begin|>", "</name>", "<arguments>"}

// prefixes stand before a call's name, or before a list of calls.
var prefixes = []string{"function<｜tool▁sep｜>", "function<|tool_sep|>", "call:", "functools", "<name>"}

// namespaces are put before every tool's name by some models.
var namespaces = []string{"functions.", "default_api."}

// markerAt gives the marker that text begins with, or nil.
func markerAt(text string) *marker {
	if len(text) < 3 || text[0] != '<' && text[0] != '[' && text[0] != '`' && text[0] != "◁"[0] {
		return nil
	}
	for i := range markers {
		if m := &markers[i]; m.text[1] == text[1] && strings.HasPrefix(text, m.text) {
			return m
		}
	}
	return nil
}

// startsMarker reports whether more text could make text a marker.
func startsMarker(text string) bool {
	return slices.ContainsFunc(markers, func(m marker) bool { return strings.HasPrefix(m.text, text) })
}

func trimLeft(text string) string { return strings.TrimLeft(text, " \t\r\n\ufeff") }
