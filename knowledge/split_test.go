package knowledge

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSplitsAtHeadingsAndPages(t *testing.T) {
	title, passages := split("# Title\n\nIntro.\n\n## A\n\n```\n# a comment\n```\n\n### B {#b}\n\nText.\n\n<!-- page 2 -->\n\nMore.\n\nC\n---\n\nEnd.\n", bondSection)
	var got []string
	for _, p := range passages {
		got = append(got, fmt.Sprint(p.heading, "/", p.printed))
	}
	if want := []string{"/0", "A/0", "A > B/0", "A > B/2", "C/2"}; title != "Title" || !slices.Equal(got, want) {
		t.Errorf("got %q, %q", title, got)
	}
}

func TestAnExcerptShowsWhatItCuts(t *testing.T) {
	for _, c := range []struct{ markdown, starts, ends string }{
		{"| Name | Port |\n|---|---|\n" + strings.Repeat("| a service | 443 |\n", 200), "| Name | Port |\n|---|---|\n[…]\n| a service", "\n[…]"},
		{"```sh\n" + strings.Repeat("echo a long line\n", 250) + "```\n", "```\n[…]\necho", "[…]\n```"},
		{strings.Repeat("1. Do the next thing.\n", 200), "[…]\n\n1. Do", "\n[…]"},
	} {
		_, passages := split(c.markdown, bondSection)
		if got := excerpt(passages, 1, 2); !strings.HasPrefix(got, c.starts) || !strings.HasSuffix(got, c.ends) {
			t.Errorf("got %q", got)
		}
	}
}

func TestTidy(t *testing.T) {
	const wrapped = "This is a sentence that was wrapped by the editor of the"
	for in, want := range map[string]string{
		"See [the guide](../a.md#b) or [this](https://a.org).":              "See the guide or [this](https://a.org).",
		"A\n\n![shot](a.png)\n\n---\n\nB":                                   "A\n\nB",
		"| a     | b |\n|-------|---|":                                      "| a | b |\n|---|---|",
		wrapped + "\npage.":                                                 wrapped + " page.",
		wrapped + "\n- item":                                                "",
		"Call `[a](b)` or handlers[i](x).":                                  "",
		"```\n[a](b)  \n\n\n---\n```":                                       "",
		"rsync --archive /the/folder/of/mine to the server at a -v\nreboot": "",
	} {
		if want == "" {
			want = in
		}
		if got := tidy(in); got != want {
			t.Errorf("tidy(%q) = %q, want %q", in, got, want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, text := range office {
		f.Add(text)
	}
	f.Add(strings.Repeat("語", 1000))
	f.Add("a\n===\n\n- ```\nx\n<!-- page 1 -->\n|a|\n|-|\n![](")
	f.Fuzz(func(t *testing.T, markdown string) {
		_, passages := split(markdown, bondSection)
		if strings.TrimSpace(markdown) != "" && join(slices.Concat(paginate(passages)...)) != markdown {
			t.Error("the passages do not make up the document")
		}
		for i, p := range passages {
			if len(p.text) > passageBytes || utf8.ValidString(markdown) && !utf8.ValidString(tidy(excerpt(passages, i, i+1))) {
				t.Errorf("passage %d is %q", i, p.text)
			}
		}
	})
}
