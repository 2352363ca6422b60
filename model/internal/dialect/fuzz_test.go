package dialect

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/warrant"
)

func seeds() []string {
	all := slices.Concat(prose, reasoned, refused)
	for _, c := range written {
		all = append(all, c.text)
	}
	return all
}

func FuzzRead(f *testing.F) {
	for _, text := range seeds() {
		f.Add(text)
	}
	f.Fuzz(checkRead)
}

func checkRead(t *testing.T, text string) {
	for _, call := range Read(text, tools).Calls {
		if Mend(&call, tools); call.Problem == "" && (!json.Valid(call.Arguments) || call.Arguments[0] != '{') {
			t.Errorf("the arguments are %q", call.Arguments)
		}
	}
	if calls := Read(text, nil).Calls; calls != nil && !strings.Contains(text, "to=") {
		t.Errorf("with no tools, read %v", calls)
	}
	if !strings.Contains(text, "</think>") && !strings.HasSuffix(text, "`") {
		if got := Read("<think>"+text+"</think>Done.", tools); got.Calls != nil || got.Text != "Done." {
			t.Errorf("reasoning got out: %+v", got)
		}
	}
}

// The lenient parser reads real JSON as encoding/json does, and mending twice is mending once.
func FuzzMend(f *testing.F) {
	for _, text := range []string{`{"query":"a\u00e9\ud83d\ude00\n","k":-1e3}`, `{id:7,tags:'a',}`, `"{\"k\":\"2\"}"`, `{"a":[{"b":null},""]}`} {
		f.Add(text)
	}
	f.Fuzz(checkMend)
}

func checkMend(t *testing.T, text string) {
	var want, got any
	if json.Unmarshal([]byte(text), &want) == nil && utf8.ValidString(text) && strings.Count(text, "[")+strings.Count(text, "{") < maxDepth {
		if value, ok := literal(text); !ok || json.Unmarshal(value, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("read as %s", value)
		}
	}
	for _, tool := range tools {
		call := warrant.Call{Name: tool.Name, Arguments: []byte(text)}
		if Mend(&call, tools); !json.Valid(call.Arguments) {
			t.Fatalf("mended to %q", call.Arguments)
		}
		again := call
		if Mend(&again, tools); call.Problem == "" && !strings.Contains(text, `arguments`) && !strings.Contains(text, `parameters`) && !bytes.Equal(again.Arguments, call.Arguments) {
			t.Errorf("mended to %s, and then to %s", call.Arguments, again.Arguments)
		}
	}
}

// In pieces of any size, a stream shows the reply's text once, and no call or marked reasoning.
func FuzzGate(f *testing.F) {
	for _, text := range seeds() {
		f.Add(text, uint8(0))
		f.Add(text, uint8(4))
	}
	f.Fuzz(checkGate)
}

func checkGate(t *testing.T, text string, size uint8) {
	var shown strings.Builder
	gate := Gate{Show: func(piece string) { shown.WriteString(piece) }, Tools: tools}
	for piece := range slices.Chunk([]byte(text), int(size)+1) {
		gate.Write(string(piece))
	}
	reading := Read(text, tools)
	gate.Close(reading.Text)
	got, want := strings.TrimSpace(trimLeft(shown.String())), strings.TrimSpace(trimLeft(reading.Text))
	if !strings.HasSuffix(got, want) {
		t.Errorf("showed %q of %q", got, want)
	}
	if got != want && !reading.Unopened && reading.Dialect != "no opening tag" && slices.Contains(seeds(), text) {
		t.Errorf("showed %q, want %q", got, want)
	}
}

// Whole markers and pieces of real calls reach further than random bytes do.
func TestSplicedText(t *testing.T) {
	pieces := slices.Concat(seeds(), separators, prefixes, []string{"\n", "\n\n", " ", "`", "{", "}", "[", "]", `"`, "(", ")", ",", `\`, "to=", "<|message|>"})
	for _, m := range markers {
		pieces = append(pieces, m.text)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text string
		for range 1 + random.IntN(5) {
			piece := pieces[random.IntN(len(pieces))]
			at := random.IntN(len(piece) + 1)
			text += []string{piece, piece, piece[:at], piece[at:]}[random.IntN(4)]
		}
		checkRead(t, text)
		checkMend(t, text)
		if checkGate(t, text, uint8(random.IntN(8))); t.Failed() {
			t.Fatalf("the text was %q", text)
		}
	}
}

// BenchmarkRead shows that ten times the text takes about ten times as long, whatever it holds.
func BenchmarkRead(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "See [1], `x` and <b>. ", "calls": tagged + "\n", "openers": "a <tool_call>{", "ticks": "` `` ", "thoughts": "<think>a</think>", "braces": `{"a":`,
	} {
		for size, n := range map[string]int{"20kB": 20_000, "200kB": 200_000} {
			text := strings.Repeat(unit, n/len(unit))
			b.Run(name+"/"+size, func(b *testing.B) {
				for b.Loop() {
					Read(text, tools)
				}
			})
		}
	}
}
