package dialect

import (
	"encoding/json"
	"strings"
	"testing"

	"example.com/warrant"
)

var tools = []warrant.ToolSpec{
	{Name: "status", Schema: []byte(`{"type":"object","properties":{"service":{"type":"string","enum":["vpn","email"]}},"required":["service"]}`)},
	{Name: "search", Schema: []byte(`{"type":"object","properties":{"query":{"type":"string"},"k":{"type":"integer"}},"required":["query"]}`)},
	{Name: "list_all", Schema: []byte(`{"type":"object","properties":{}}`)},
	{Name: "tag", Schema: []byte(`{"type":"object","properties":{"id":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}},"urgent":{"type":"boolean"}},"required":["id","tags"]}`)},
}

// runnable mends the calls, and writes those that could run with their keys sorted.
func runnable(calls []warrant.Call) string {
	var all []string
	for _, call := range calls {
		Mend(&call, tools)
		var value any
		if call.Problem == "" && findTool(tools, call.Name) != nil && json.Unmarshal(call.Arguments, &value) == nil {
			var sorted strings.Builder
			encoder := json.NewEncoder(&sorted)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(value)
			all = append(all, call.Name+strings.TrimSpace(sorted.String()))
		}
	}
	return strings.Join(all, " ")
}

const (
	vpn      = `status{"service":"vpn"}`
	both     = vpn + ` search{"k":2,"query":"a b"}`
	envelope = `{"name": "status", "arguments": {"service": "vpn"}}`
	second   = `{"name": "search", "arguments": {"query": "a b", "k": 2}}`
	tagged   = "<tool_call>" + envelope + "</tool_call>"
	fence    = "```"
)

var written = []struct{ text, want string }{
	// Qwen
	{"<tool_call>\n" + envelope + "\n</tool_call>\n<tool_call>\n" + second + "\n</tool_call>", both},
	{"<tool_call>" + envelope + "\n" + second + "</tool_call>", both},
	{"<tool_call>[" + envelope + "," + second + "]</tool_call>", both},
	{"<tool_call>\n" + envelope, vpn},
	{envelope + "\n</tool_call>", vpn},
	{"I will look.\n" + envelope + "\n</tool_call>", vpn},
	{"<tool_call>\n<tool_call>\n" + envelope + "\n</tool_call>", vpn},
	{"<tools>\n" + envelope + "\n</tools>", vpn},
	{"<tool_call>" + fence + "json\n" + envelope + "\n" + fence + "</tool_call>", vpn},
	{fence + "xml\n" + tagged + "\n" + fence, vpn},
	{`<tool_call>{"arguments": {"service": "vpn"}, "name": "status"}</tool_call>`, vpn},
	{`<tool_call>{"name": "status", "arguments": "{\"service\": \"vpn\"}"}</tool_call>`, vpn},
	{`<tool_call>{'name': 'status', 'arguments': {'service': 'vpn'}}</tool_call>`, vpn},
	{`<tool_call>{"name": "status", "arguments": {"service": "vpn"}</tool_call>`, vpn},
	{`<tool_call>{"name": "status", "arguments": {"service": "vpn"}}}</tool_call>`, vpn},
	{`<tool_call>{{"name": "status", "arguments": {"service": "vpn"}}}</tool_call>`, vpn},
	{`<tool_call>{"name": "list_all"}</tool_call>`, "list_all{}"},
	{`<tool_call>{"name": "search", "arguments": {"query": "a </tool_call> b"}}</tool_call>`, `search{"query":"a </tool_call> b"}`},
	{"<tool_call>status\n<arg_key>service</arg_key>\n<arg_value>vpn</arg_value>\n</tool_call>", vpn},
	{"<tool_call>\n<function=tag>\n<parameter=id>\n42\n</parameter>\n<parameter=tags>\n[\"a\"]\n</parameter>\n<parameter=urgent>\nTrue\n</parameter>\n</function>\n</tool_call>", `tag{"id":"42","tags":["a"],"urgent":true}`},
	{"<function=search>\n<parameter=query>\na b\n<parameter=k>\n2\n</function>", `search{"k":2,"query":"a b"}`},
	{"<tool_call>\n<function=list_all>\n</function>\n</tool_call>", "list_all{}"},
	// Llama
	{`{"type": "function", "name": "status", "parameters": {"service": "vpn"}}`, vpn},
	{`{"type": "function", "function": {"name": "status", "arguments": "{\"service\":\"vpn\"}"}}`, vpn},
	{"<|python_tag|>" + envelope + "; " + second + "<|eom_id|>", both},
	{envelope + "\n" + second, both},
	{"[" + envelope + ", " + second + "]", both},
	{`[tag(id='T-1', tags=['a', "b"], urgent=False)]`, `tag{"id":"T-1","tags":["a","b"],"urgent":false}`},
	{`status(service="vpn")`, vpn},
	{`[list_all()]`, "list_all{}"},
	{`<function=status>{"service": "vpn"}</function><|eot_id|>`, vpn},
	// Mistral
	{"[TOOL_CALLS] [" + envelope + ", " + second + "]</s>", both},
	{`[TOOL_CALLS][{"name": "status", "arguments": {"service": "vpn"}, "id": "abcDEF123"}]`, vpn},
	{`[TOOL_CALLS]status[CALL_ID]abcDEF123[ARGS]{"service": "vpn"}[TOOL_CALLS]search{"query": "a b", "k": 2}`, both},
	{`status{"service": "vpn"}`, vpn},
	{`status[ARGS]{"service": "vpn"}`, vpn},
	{`[THINK]Hm.[/THINK]I will check.[TOOL_CALLS]status[ARGS]{"service": "vpn"}`, vpn},
	// Gemma
	{fence + "tool_code\nprint(default_api.status(service='vpn'))\n" + fence, vpn},
	{"Let me check.\n" + fence + "tool_code\nstatus(service='vpn')\nsearch(query='a b', k=2)\n" + fence, both},
	{"<start_function_call>call:status{service:<escape>vpn<escape>}<end_function_call>", vpn},
	{`<|channel>thought` + "\n" + `Hm.<channel|><|tool_call>call:tag{id:<|"|>a"b<|"|>,tags:[<|"|>x<|"|>],urgent:true}<tool_call|><|tool_response>`, `tag{"id":"a\"b","tags":["x"],"urgent":true}`},
	{`call:status{service:vpn}`, vpn},
	// DeepSeek
	{`<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>status<｜tool▁sep｜>{"service": "vpn"}<｜tool▁call▁end｜><｜tool▁call▁begin｜>search<｜tool▁sep｜>{"query": "a b", "k": 2}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`, both},
	{"<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"search\">\n<｜DSML｜parameter name=\"query\" string=\"true\">7</｜DSML｜parameter>\n<｜DSML｜parameter name=\"k\" string=\"false\">2</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>", `search{"k":2,"query":"7"}`},
	{`<|tool_calls_begin|><|tool_call_begin|>status<|tool_sep|>{"service": "vpn"}<|tool_call_end|><|tool_calls_end|>`, vpn},
	// gpt-oss
	{`<|start|>assistant to=functions.status<|channel|>commentary json<|message|>{"service":"vpn"}<|call|>`, vpn},
	{` to=functions.status<|channel|>commentary json<|message|>{"service":"vpn"}`, vpn},
	{`analysisWe need the status.assistantcommentary to=functions.status json{"service":"vpn"}`, vpn},
	// Others
	{`<|tool_calls_section_begin|><|tool_call_begin|>functions.status:0<|tool_call_argument_begin|>{"service": "vpn"}<|tool_call_end|><|tool_calls_section_end|>`, vpn},
	{`<function_calls><invoke name="status"><parameter name="service">vpn</parameter></invoke></function_calls>`, vpn},
	{`<|tool_call_start|>[status(service="vpn")]<|tool_call_end|>`, vpn},
	{"functools[" + envelope + "]", vpn},
	// With prose or reasoning around
	{"<think>Check it.</think>\n" + envelope, vpn},
	{"<think>Or " + strings.Replace(tagged, "vpn", "email", 1) + "?</think>" + tagged, vpn},
	{"Check it.\n</think>\n\n" + tagged, vpn},
	{"Let me check that for you. " + tagged, vpn},
	{"I'll check the status:\n" + tagged + "\nOne moment.", vpn},
	{"I will check so that you can get back to work:\n" + tagged, vpn},
	{"You said the VPN is down, so I am checking it:\n" + tagged, vpn},
	{tagged + "\nAnd the guides.\n<tool_call>" + second + "</tool_call>", both},
	{tagged + "\n<tool_response>down</tool_response>\n<tool_call>" + second + "</tool_call>", vpn},
}

func TestCallsWrittenAsText(t *testing.T) {
	for _, c := range written {
		if got := runnable(Read(c.text, tools).Calls); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

var prose = []string{
	"A call is `" + tagged + "` on the wire.",
	"Let me show you the format:\n" + tagged,
	"For example:\n" + tagged,
	"It looks like this:\n\n" + tagged + "\n\nThat is all.",
	"I could send " + tagged + " if you wish.",
	"The page says:\n> " + tagged,
	"Here is the log line.\n\n    " + tagged + "\n\nIt is from Monday.",
	tagged + " is how a model asks for a tool.",
	tagged + "\nThis is only an example.",
	"Send this:\n" + fence + "\n" + tagged + "\n" + fence,
	"Send this:\n~~~\n" + tagged + "\n~~~",
	"Send this:\n" + fence + "json\n" + envelope + "\n" + fence,
	"The request " + envelope + " would check it.",
	envelope + " is what I would send.",
	"Models wrap calls in <tool_call> and </tool_call> tags.",
	"Mistral starts with [TOOL_CALLS], then a list.",
	"Remove the <think> tag from the template.",
	"A lone </think> tag means that the template opened it.",
	`status(service="vpn") tells you about the VPN.`,
	"status (as of Monday): fine",
	"search",
	"[1] See the guide.",
	"[status](https://status.example) has more.",
	`{"name": "status", "value": "green"}`,
	`{"name": "search", "description": "Finds guides", "parameters": {"type": "object"}}`,
	`{"name": "Ann", "arguments": {"for": 1}}`,
	`[{"name": "vpn"}, {"name": "email"}]`,
	`{"answer": "<think>x</think> and <tool_call>"}`,
	"analysis of the logs shows nothing",
	"Use a < b && c[0] > d.",
}

func TestProseIsLeftAsItIs(t *testing.T) {
	for _, text := range prose {
		if got := Read(text, tools); got.Text != text || got.Calls != nil || got.Reasoning != "" {
			t.Errorf("%s\nwas read as %q, calls %s, reasoning %q", text, got.Text, runnable(got.Calls), got.Reasoning)
		}
	}
}

var reasoned = []string{
	"<think>\n\n</think>\n\nDone.",
	"<think>a</think><think>b</think>Done.",
	"<think>" + tagged + "</think>Done.",
	"<think>Say `</think>` last.</think>Done.",
	tagged + "\nNo.\n</think>\nDone.",
	"Hm.</think>Done.",
	"[THINK]" + tagged + "[/THINK]Done.",
	"<|channel>thought\n" + tagged + "<channel|>Done.",
	"<|channel|>analysis<|message|>" + envelope + "<|end|><|start|>assistant<|channel|>final<|message|>Done.<|return|>",
	"analysisHm.assistantfinalDone.",
	"<reasoning>Hm.</reasoning>Done.",
	"Done.<|im_end|>",
	"Done.\n</tool_call>",
}

func TestReasoningAndMarkersAreNotTheAnswer(t *testing.T) {
	for _, text := range reasoned {
		if got := Read(text, tools); got.Text != "Done." || got.Calls != nil {
			t.Errorf("%s\nwas read as %q, calls %s", text, got.Text, runnable(got.Calls))
		}
	}
}

// These neither run nor pass for an answer.
var refused = []string{
	"<think>I will send " + tagged,
	`<tool_call>{"name": "tag", "arguments": {"id": "T-1", "tags": ["a"`,
	`<tool_call>{"name": "tag", "arguments": {"id": "T-1", "tags": ["a"]`,
	`<tool_call>{"name": "tag", "arguments": {"id": "T-1", "tags": ["a"]</tool_call>`,
	`{"name": "tag", "arguments": {"id": "T-1", "tags": ["a"`,
	"<function=tag>\n<parameter=id>\nT-1\n</parameter>\n<parameter=tags>\n[\"a\"]\n</parameter>",
	`[status(service="vpn"), search(query="a`,
	`search(query="a`,
	`[search(query=question)]`,
	`[tag("T-1", ["a"])]`,
	`[TOOL_CALLS]search[ARGS]`,
	`<|channel|>commentary to=functions.list_all<|message|>`,
	`<tool_call>{"name": "Status", "arguments": {"service": "vpn"}}</tool_call>`,
	`{"name": "get_status", "arguments": {"service": "vpn"}}`,
	`<tool_call>{"name": "search", "arguments": {"query": "a", "query": "b"}}</tool_call>`,
	`<tool_call>{"name": "search", "name": "status", "arguments": {}}</tool_call>`,
	`<tool_call>{"name": "status", "service": "vpn"}</tool_call>`,
	"<tool_call>",
	"<tool_call></tool_call>",
}

func TestWhatIsCutOrUnclearNeverRuns(t *testing.T) {
	for _, text := range refused {
		if got := Read(text, tools); runnable(got.Calls) != "" || got.Text != "" {
			t.Errorf("%s\nwas read as %q, calls %s", text, got.Text, runnable(got.Calls))
		}
	}
}

// However a call is cut, nothing runs but what the whole text would have run.
func TestEveryCutOfACall(t *testing.T) {
	for _, c := range written {
		if strings.Contains(c.text, "</think>") {
			continue
		}
		for n := range len(c.text) {
			if got := runnable(Read(c.text[:n], tools).Calls); !strings.HasPrefix(c.want, got) {
				t.Errorf("%s\nran %s", c.text[:n], got)
			}
		}
	}
}

func TestMendingArguments(t *testing.T) {
	const query, tag = `search{"query":"a"}`, `tag{"id":"7","tags":["a"],"urgent":true}`
	for _, c := range []struct{ name, arguments, want string }{
		{"search", `{'query': 'a'}`, query},
		{"search", `{“query”: “a”}`, query},
		{"search", `"{\"query\": \"a\"}"`, query},
		{"search", `{\"query\": \"a\"}`, query},
		{"search", `{}{"query": "a"}`, query},
		{"search", `{"query": "a"}{"query": "a"}`, query},
		{"search", `{"query": "a"}}`, query},
		{"search", `{{"query": "a"}}`, query},
		{"search", `[{"query": "a"}]`, query},
		{"search", `{"query": "a"}<|call|>`, query},
		{"search", `{"query": "a"}</tool_call>`, query},
		{"search", "{\"query\": \"a\" // why\n}", query},
		{"search", `{"query": "a", "k": null}`, query},
		{"search", `{"name": "search", "arguments": {"query": "a"}}`, query},
		{"functions.search", `{"query": "a"}`, query},
		{" search\n", `{"query": "a"}`, query},
		{"search", "{\"query\": \"a\nb\"}", `search{"query":"a\nb"}`},
		{"search", `{"query": "it\'s in C:\Users"}`, `search{"query":"it's in C:\\Users"}`},
		{"search", `{"query": 404, "k": 2.0}`, `search{"k":2,"query":"404"}`},
		{"search", `{"query": "[1]", "k": "2"}`, `search{"k":2,"query":"[1]"}`},
		{"tag", `{"id": 7, "tags": "[\"a\"]", "urgent": "true"}`, tag},
		{"tag", `{'id': '7', 'tags': 'a', 'urgent': True,}`, tag},
		{"status", `{"service": "VPN"}`, vpn},
		{"list_all", `null`, "list_all{}"},
		{"list_all", `[]`, "list_all{}"},
		// The validator refuses these, as they stand.
		{"search", `{"query": "a", "k": "2.5"}`, `search{"k":"2.5","query":"a"}`},
		{"tag", `{"tags": "a, b", "urgent": "yes"}`, `tag{"tags":"a, b","urgent":"yes"}`},
		// These have no reading, or two.
		{"search", `{"query": "a"`, ""},
		{"search", `{"query": "a", "k": 1`, ""},
		{"search", `{"query": "a"}{"query": "b"}`, ""},
		{"search", `{"query": "say "hi" now"}`, ""},
		{"search", `{"query": "C:\new\Users"}`, ""},
		{"search", `{"query": "a", "k": NaN}`, ""},
		{"search", `a`, ""},
		{"list_all", `{`, ""},
		{"searches", `{"query": "a"}`, ""},
	} {
		call := warrant.Call{Name: c.name, Arguments: []byte(c.arguments)}
		if got := runnable([]warrant.Call{call}); got != c.want {
			t.Errorf("%s %s\n got %s\nwant %s", c.name, c.arguments, got, c.want)
		}
		if repairs := Mend(&call, tools); call.Problem == "" && string(call.Arguments) != c.arguments && repairs == nil {
			t.Errorf("%s was changed without a word", c.arguments)
		}
	}
}
