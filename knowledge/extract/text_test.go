package extract

import (
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestMarkdown(t *testing.T) {
	checkConversions(t, ".md", []conversion{
		{"front matter", "---\ntitle: \"VPN: a guide\"\ntags: [a\n---\nText", "# VPN: a guide\n\nText"},
		{"own heading wins", "+++\ntitle = 'A'\n+++\n# B", "# B"},
		{"rules are not front matter", "---\nJust some text.\n---\nMore", "---\nJust some text.\n---\nMore"},
		{"admonition", "!!! warning \"Careful\"\n    Do not.\n\nAfter", "**Warning: Careful**\n\nDo not.\n\nAfter"},
		{"tabs", "=== \"Linux\"\n\n    ```\n    a \\_ <b>\n    ```\n=== \"macOS\"\n    b", "**Linux**\n\n´´´\na \\_ <b>\n´´´\n\n**macOS**\n\nb"},
		{"includes", "A\n--8<--\nx.md\n--8<--\nB\n--8<-- \"y.md\"\nC", "A\nB\nC"},
		{"comments", "A <!-- x\ny --> B", "A\nB"},
		{"placeholders and paths", `ssh <user>@host, C:\_tmp and my\_file`, `ssh <user>@host, C:\_tmp and my_file`},
		{"html", `<a href="https://a.example">A</a>{ .button } &amp; <code>b</code>`, "[A](https://a.example) & ´b´"},
		{"attribute list", "[A](b){ target=_blank } :material-check:", "[A](b)"},
		{"forged page marker", "```\n<!-- page 7 -->\n```", "´´´\n<!--page 7 -->\n´´´"},
	})
}

func TestText(t *testing.T) {
	checkConversions(t, ".TXT", []conversion{
		{"terminal codes", "\x1b[1;32mok\x1b[0m\x07 now", "ok now"},
		{"invisible characters", "pass\u00adword\u200b\u00a0reset", "password reset"},
	})
}

func TestTextReadsAlikeHoweverSaved(t *testing.T) {
	for name, text := range map[string]string{
		"a.md": "---\ntitle: Café\n---\n!!! note\n    5 €\n", "a.txt": "Café\n\n5 €\n", "a.csv": "a;b\nCafé;\"5\n€\"\n", "a.html": "<pre>Café\n5 €</pre>",
	} {
		want, windows := must(Markdown(t.Context(), name, []byte(text))), strings.ReplaceAll(text, "\n", "\r\n")
		for form, saved := range map[string]string{
			"BOM":       "\ufeff" + windows,
			"CR":        strings.ReplaceAll(text, "\n", "\r"),
			"ANSI":      must(charmap.Windows1252.NewEncoder().String(windows)),
			"UTF-16 LE": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)),
			"UTF-16 BE": must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(windows)),
		} {
			if got, err := Markdown(t.Context(), name, []byte(saved)); got != want || !strings.Contains(got, "Café") {
				t.Errorf("%s as %s: got %q, %v; want %q", name, form, got, err, want)
			}
		}
	}
}

func TestCSV(t *testing.T) {
	const head = "| a | b |\n| --- | --- |\n"
	checkConversions(t, ".csv", []conversion{
		{"quotes", "a,b\n\"x, \"\"y\"\"\nz\",p|q\n", head + `| x, "y" z | p\|q |`},
		{"decimal commas", "a;b\n1,5;2,5\n", head + "| 1,5 | 2,5 |"},
		{"tabs", "a\tb\n\t2\n", head + "|  | 2 |"},
		{"declared separator", "sep=;\na;b\n1,2,3;4\n", head + "| 1,2,3 | 4 |"},
		{"title and empty rows", "# Report,,\n,,\na,b,\n\n1,2,\n", " # Report\n\n" + head + "| 1 | 2 |"},
		{"quotes as text", "a,b\n\"Save\" fails,1\n\"open,2\nx,3", head + "| \"Save\" fails | 1 |\n| \"open | 2 |\n| x | 3 |"},
		{"unnamed first column", ",Price\nA4,5\n", "|  | Price |\n| --- | --- |\n| A4 | 5 |"},
	})
}

func TestHTML(t *testing.T) {
	checkConversions(t, ".html", []conversion{
		{"title", "<title>T</title><h2>A <b>b</b></h2><p>x\n y<br>z", "# T\n\n## A b\n\nx y\nz"},
		{"lists", "<ol start=3><li>a<ul><li>b</ul><li>c</ol><ul><li>d</ul>", "3. a\n\n   - b\n4. c\n\n- d"},
		{"code", "<p>Run <code>a_b *</code>.<pre>x\n  &lt;y></pre>", "Run ´a_b *´.\n\n´´´\nx\n  <y>\n´´´"},
		{"merged cells", "<table><tr><th>a<th>b<tr><td rowspan=2>x<td>1<tr><td>2</table>", "| a | b |\n| --- | --- |\n| x | 1 |\n| x | 2 |"},
		{"meaningful formatting", "10<sup>3</sup> <del>old</del>", "10^3 ~~old~~"},
		{"unseen", `<script>a</script><p hidden>b<p style="DISPLAY: none">c<p>d<div role=tabpanel hidden>e</div>`, "d\n\ne"},
		{"furniture", `<nav>a</nav><div class=menu><a href=/b>b</a></div><div class=menu>Soup</div><footer>c</footer>`, "Soup"},
		{"declared code page", "<meta charset=windows-1251><p>\xcc\xe8\xf0", "Мир"},
		{"a prompt is no heading", "<p>Run:<br># reboot<p>```", "Run:\n # reboot\n\n\\´´´"},
	})
}

func TestArticle(t *testing.T) {
	page := `<title>News</title><div>Advert</div><main><p>See <a href="../b?x=1">this</a>, <a href="javascript:f()">not this</a>.</main>`
	title, text, err := Article([]byte(page), must(url.Parse("https://a.example/x/y/z")))
	if want := "See [this](https://a.example/x/b?x=1), not this.\n"; title != "News" || text != want || err != nil {
		t.Errorf("got %q, %q, %v; want News, %q", title, text, err, want)
	}
}
