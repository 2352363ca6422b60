package eval

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func asJSON[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func mustRead(t testing.TB, name, text string) []Case {
	t.Helper()
	cases, err := read(strings.NewReader(text), name)
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const (
		first  = `{"id":"a","question":"Café, or tea?","expected_tools":["search","read"],"must_include":["50",["up","fine"]],"expected_status":"needs_info"}`
		second = `{"id":"b","question":"Hello","expected_tools":[]}`
		lines  = first + "\n" + second + "\n"
		table  = "id,question,expected_tools,must_include,expected_status\na,\"Café, or tea?\",\"search, read\",\"50;up|fine\",needs_info\nb,Hello,none,,\n"
	)
	separated := func(by string) string {
		return strings.ReplaceAll("ID~Query~Expected tools~Must-Include~expectedStatus\na~Café, or tea?~search,read~\"50\nup|fine\"~Needs info\nb~Hello~[]~~\n", "~", by)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(separated("\t"))
	for name, text := range map[string]string{
		"clean.jsonl":     lines,
		"windows.jsonl":   "\ufeff\r\n" + strings.ReplaceAll(lines, "\n", "\r\n\r\n"),
		"commented.jsonl": "# ours\n" + lines + "// end",
		"list.json":       "[\n" + strings.ReplaceAll(first, `,"`, ",\n  \"") + ",\n" + second + "\n]",
		"loose.jsonl":     `{"ID":"a ","query":"Café, or tea?","expected_tools":[" search",{"name":"read"}],"must_include":[50,["up","fine"]],"expected_status":"NEEDS_INFO","tags":null,"notes":1}` + "\n" + second,
		"clean.csv":       table,
		"windows.CSV":     "\ufeff" + strings.ReplaceAll(table, "\n", "\r\n") + ",,,,\r\n\r\n",
		"mac.csv":         strings.ReplaceAll(table, "\n", "\r"),
		"titled.csv":      "Our test questions,,,,\n\n" + table,
		"semicolons.csv":  "sep=;\n" + separated(";"),
		"tabs.tsv":        separated("\t"),
		"utf16.txt":       utf16,
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := asJSON(mustRead(t, name, text)), "["+first+","+second+"]"; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestOneColumnKeepsItsCommas(t *testing.T) {
	if got := asJSON(mustRead(t, "q.csv", "Question\nYes, or no?\n\"Up, or down?\"\n")); got != `[{"id":"#1","question":"Yes, or no?"},{"id":"#2","question":"Up, or down?"}]` {
		t.Error(got)
	}
}

var badFiles = []struct{ name, text, want string }{
	{"c.jsonl", "", "has no cases"},
	{"c.jsonl", `{"question":"a"}` + "\n\n" + `{"question":"b"`, "line 3: invalid JSON: the object is not closed"},
	{"c.jsonl", "{\"id\":1}\n{\"id\":2}", "line 1: there is no question (or query)\nc.jsonl, line 2: there is no question"},
	{"c.jsonl", `"a question"`, "a case is an object"},
	{"c.jsonl", `{"question":"a","query":"b"}`, "question is given twice"},
	{"c.jsonl", `{"question":"a","must_includes":["x"]}`, "the nearest is must_include"},
	{"c.jsonl", `{"question":"a","expected_answer":"x"}`, "there is no such field"},
	{"c.jsonl", `{"question":"a","must_include":[""]}`, "must_include has an empty entry"},
	{"c.jsonl", `{"question":"a","sources":[{}]}`, "is not text"},
	{"c.jsonl", `{"question":"a","expected_status":"done"}`, `expected_status is "done"`},
	{"c.jsonl", `{"question":"a","expected_tools":["x"],"forbidden_tools":["x"]}`, "both expected and forbidden"},
	{"c.jsonl", `{"question":"a","expected_tools":[{"tool":"x","arguments":"y"}]}`, "not a JSON object"},
	{"c.jsonl", `{"question":"a","earlier":[{"role":"user"}]}`, `write it as [{"question"`},
	{"c.jsonl", "{\"id\":1,\"question\":\"a\"}\n{\"id\":\"1\",\"question\":\"b\"}", `line 2: line 1 already has the id "1"`},
	{"c.csv", "a,b\n1,2\n", "a header with a question"},
	{"c.csv", "Title\nid,question\n1,Up, or down?\n", "line 3: the row has 3 cells"},
	{"c.csv", "id,question\n1,\"open\n2,b\n", "line 2: extraneous or missing \""},
	{"c.csv", "question,must_not_include\na,\"['x', 'y']\"\n", `write it as ["one", "another"]`},
	{"c.csv", "question\nCaf\xe9\n", "line 2 is not UTF-8"},
}

func TestABadLineIsNamedWithItsCause(t *testing.T) {
	for _, bad := range badFiles {
		if _, err := read(strings.NewReader(bad.text), bad.name); err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("%q: got %v, want %q", bad.text, err, bad.want)
		}
	}
}

// What loads must load the same again once it is written as JSON, as a saved result holds it so.
func FuzzRead(f *testing.F) {
	for _, bad := range badFiles {
		f.Add(bad.text)
	}
	f.Add("id;question;must_include;ordered;expected_tools\n1;a;b|c;yes;none\n")
	f.Add(`{"question":"a","tool_results":[{"tool":"t","arguments":{"a":1},"result":"r"}],"expected_tools":["t"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		cases, err := read(strings.NewReader(text), "cases")
		if err != nil {
			return
		}
		if again := mustRead(t, "cases", asJSON(cases)); asJSON(again) != asJSON(cases) {
			t.Errorf("%s became %s", asJSON(cases), asJSON(again))
		}
	})
}

func TestSelect(t *testing.T) {
	cases := []Case{{ID: "a", Tags: []string{"core"}}, {ID: "b"}, {ID: "c"}}
	if got, err := Select(cases, "Core", "c"); err != nil || len(got) != 2 || got[1].ID != "c" {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Select(cases, "core", "cor"); err == nil {
		t.Error("a misspelt tag was accepted")
	}
}
