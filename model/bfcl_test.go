package model_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/model"
	"github.com/tidwall/gjson"
)

// A notation writes a value as one family of models does.
type notation struct {
	yes, no, null string
	key, text     func(gjson.Result) string
}

func asJSON(v gjson.Result) string { return v.Raw }

var (
	python = notation{"True", "False", "None", asJSON, func(v gjson.Result) string {
		return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`, "\n", `\n`).Replace(v.Str) + "'"
	}}
	gemma = notation{"true", "false", "null", gjson.Result.String, func(v gjson.Result) string { return `<|"|>` + v.Str + `<|"|>` }}
)

func (n notation) write(v gjson.Result) string {
	switch {
	case v.IsObject():
		return "{" + join(v, ",", func(key, item gjson.Result) string { return n.key(key) + ":" + n.write(item) }) + "}"
	case v.IsArray():
		return "[" + join(v, ",", func(_, item gjson.Result) string { return n.write(item) }) + "]"
	case v.Type == gjson.String:
		return n.text(v)
	case v.Type == gjson.Number:
		return v.Raw
	}
	return map[gjson.Type]string{gjson.True: n.yes, gjson.False: n.no, gjson.Null: n.null}[v.Type]
}

func join(v gjson.Result, separator string, write func(key, item gjson.Result) string) string {
	var parts []string
	for key, item := range v.All() {
		parts = append(parts, write(key, item))
	}
	return strings.Join(parts, separator)
}

func keywords(arguments gjson.Result) string {
	return join(arguments, ", ", func(key, item gjson.Result) string { return key.Str + "=" + python.write(item) })
}

func elements(format string) func(gjson.Result) string {
	return func(arguments gjson.Result) string {
		return join(arguments, "\n", func(key, item gjson.Result) string {
			text := item.Raw
			if item.Type == gjson.String {
				text = item.Str
			}
			return fmt.Sprintf(format, key.Str, text, item.Type == gjson.String)
		})
	}
}

// Each dialect has a format for the whole reply, and one for a call's name and arguments.
var dialects = []struct {
	name, reply, call, separator string
	arguments                    func(gjson.Result) string
}{
	{"Qwen", "%s", "<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>", "\n", asJSON},
	{"Qwen XML", "%s", "<tool_call>\n<function=%s>\n%s\n</function>\n</tool_call>", "\n", elements("<parameter=%s>\n%s\n</parameter>%.0[1]s")},
	{"Llama JSON", "%s", `{"name": %q, "parameters": %s}`, "; ", asJSON},
	{"Llama tag", "%s", "<function=%s>%s</function>", "", asJSON},
	{"Llama Python", "[%s]", "%s(%s)", ", ", keywords},
	{"Mistral list", "[TOOL_CALLS] [%s]", `{"name": %q, "arguments": %s}`, ", ", asJSON},
	{"Mistral", "%s", "[TOOL_CALLS]%s[ARGS]%s", "", asJSON},
	{"Gemma", "%s", "<|tool_call>call:%s%s<tool_call|>", "", gemma.write},
	{"Gemma code", "```tool_code\n%s\n```", "print(%s(%s))", "\n", keywords},
	{"DeepSeek V3", "<｜tool▁calls▁begin｜>%s<｜tool▁calls▁end｜>", "<｜tool▁call▁begin｜>function<｜tool▁sep｜>%s\n```json\n%s\n```<｜tool▁call▁end｜>", "\n", asJSON},
	{"DeepSeek DSML", "<｜DSML｜function_calls>\n%s\n</｜DSML｜function_calls>", "<｜DSML｜invoke name=%q>\n%s\n</｜DSML｜invoke>", "\n", elements(`<｜DSML｜parameter name=%[1]q string="%[3]t">%[2]s</｜DSML｜parameter>`)},
	{"gpt-oss", "%s", "<|start|>assistant<|channel|>commentary to=functions.%s <|constrain|>json<|message|>%s<|call|>", "", asJSON},
}

// firstChoices picks the first acceptable value of each argument. "" means that it may be left out.
func firstChoices(v gjson.Result) string {
	if v.IsArray() {
		return "[" + join(v, ",", func(_, item gjson.Result) string { return firstChoices(item) }) + "]"
	}
	if !v.IsObject() {
		return v.Raw
	}
	var members []string
	for key, choices := range v.All() {
		if i := slices.IndexFunc(choices.Array(), func(c gjson.Result) bool { return c.Raw != `""` }); i >= 0 {
			members = append(members, key.Raw+":"+firstChoices(choices.Array()[i]))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func withoutNulls(object []byte) []byte {
	var members map[string]any
	_ = json.Unmarshal(object, &members)
	maps.DeleteFunc(members, func(_ string, value any) bool { return value == nil })
	object, _ = json.Marshal(members)
	return object
}

var typeNames = strings.NewReplacer(`"type": "dict"`, `"type": "object"`, `"type": "float"`, `"type": "number"`, `"type": "tuple"`, `"type": "array"`, `"type": "any"`, `"$comment": "any"`)

// WARRANT_TEST_BFCL names a folder with the Berkeley Function Calling
// Leaderboard's cases as JSON lines, each with functions and expected.
func TestBerkeleyCallsInEveryDialect(t *testing.T) {
	folder := os.Getenv("WARRANT_TEST_BFCL")
	if folder == "" {
		t.Skip("WARRANT_TEST_BFCL is not set")
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	counts := map[string]int{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			berkeleyCase(t, gjson.Parse(line), counts)
		}
	}
	if t.Log(counts); counts["calls"] == 0 {
		t.Errorf("%s has no cases", folder)
	}
}

func berkeleyCase(t *testing.T, c gjson.Result, counts map[string]int) {
	id, agent := c.Get("id").Str, &warrant.Agent{}
	for _, function := range c.Get("functions").Array() {
		tool := warrant.NewTool(warrant.Tool{Name: function.Get("name").Str, Schema: []byte(typeNames.Replace(function.Get("parameters").Raw)), Read: true},
			func(_ context.Context, arguments json.RawMessage) (string, error) { return string(arguments), nil })
		if counts["schemas"]++; tool.Err() != nil {
			t.Errorf("%s: %v", id, tool.Err())
			return
		}
		agent.Tools = append(agent.Tools, tool)
	}
	var calls []warrant.Call
	for _, expected := range c.Get("expected").Array() {
		for name, arguments := range expected.All() {
			calls = append(calls, warrant.Call{Name: name.Str, Arguments: []byte(firstChoices(arguments))})
		}
	}
	if counts["calls"] += len(calls); calls == nil {
		return
	}
	for _, d := range dialects {
		var written []string
		for _, call := range calls {
			written = append(written, fmt.Sprintf(d.call, call.Name, d.arguments(gjson.ParseBytes(call.Arguments))))
		}
		text, _ := json.Marshal(fmt.Sprintf(d.reply, strings.Join(written, d.separator)))
		agent.Model = providers[1].on(t, streams(`{"choices":[{"message":{"content":`+string(text)+`}}]}`, `{"choices":[{"message":{"content":"Done."}}]}`), model.Options{})
		run, err := agent.Ask(t.Context(), "Go.")
		if err != nil || len(run.Steps) != len(calls) {
			t.Errorf("%s in %s: %v, %d calls from %s", id, d.name, err, len(run.Steps), text)
			continue
		}
		for i, call := range calls {
			tool := agent.Tools[slices.IndexFunc(agent.Tools, func(tool *warrant.Tool) bool { return tool.Name == call.Name })]
			got, want := canonical(run.Steps[i].Name, []byte(run.Steps[i].Result.Text)), canonical(call.Name, call.Arguments)
			switch misfit := tool.Validate(call.Arguments); {
			case misfit == nil && got != want:
				t.Errorf("%s in %s: ran %s %s, want %s", id, d.name, got, run.Steps[i].Error, want)
			case misfit == nil, d.name == "Qwen XML": // it has no types, so null or true for a string is that word
			case run.Steps[i].Error != "":
				counts["refused, over all dialects"]++
			case got == canonical(call.Name, withoutNulls(call.Arguments)):
				counts["ran without nulls, over all dialects"]++
			default:
				t.Errorf("%s in %s: ran %s, though %v", id, d.name, got, misfit)
			}
		}
	}
}
