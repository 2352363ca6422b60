package server

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/yuin/goldmark/v2/ast"
	"golang.org/x/net/html"

	"example.com/warrant"
	"example.com/warrant/warranttest"
)

func FuzzMarkdownRunsAndLoadsNothing(f *testing.F) {
	for _, seed := range []string{
		"<script>alert(1)</script>", "a <img src=x onerror=alert(1)>", "![x](https://pictures.invalid/x.png)", "[![x](//a/b)](https://a)",
		"[x](javascript:alert(1))", "[x](JaVa&#x53;cript:x)", "[x](<java\tscript:x>)", "[x]( data:text/html,x)", "<vbscript:x>", "[x]\n\n[x]: file:///etc",
		"[x](https://a '\" onclick=\"x')", "```\" onclick=\"x\n<b>\n```", "# a {onclick=x}", "|a|\n|:-:|\n|<br>|", "<!-- a --><script> -->", "[x](&#1;javascript:x)",
	} {
		f.Add(seed, seed)
	}
	tags := strings.Fields("p br hr a em strong del code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 table thead tbody tr th td span mark")
	scheme := regexp.MustCompile(`^[\x00-\x20]*([a-zA-Z][a-zA-Z0-9+.\t\n\r-]*):`)
	f.Fuzz(func(t *testing.T, markdown, quote string) {
		_ = ast.Walk(markdownParser().Parse([]byte(defuse(markdown))), func(n ast.Node, _ bool) (ast.WalkStatus, error) {
			if slices.Contains([]ast.NodeKind{ast.KindImage, ast.KindRawHTML, ast.KindHTMLBlock}, n.Kind()) {
				t.Fatalf("%s in %q", n.Kind(), defuse(markdown))
			}
			return ast.WalkContinue, nil
		})
		guide, _ := renderGuide(markdown, warrant.Source{Quote: quote})
		page := string(guide + renderAnswer(markdown))
		for tokens := html.NewTokenizer(strings.NewReader(page)); tokens.Next() != html.ErrorToken; {
			token := tokens.Token()
			if token.Type != html.TextToken && !slices.Contains(tags, token.Data) {
				t.Fatalf("%s in %s", token, page)
			}
			for _, a := range token.Attr {
				found := scheme.FindStringSubmatch(a.Val)
				if !slices.Contains([]string{"href", "title", "id", "class", "align", "start"}, a.Key) ||
					a.Key == "href" && found != nil && !slices.Contains([]string{"http", "https", "mailto"}, strings.ToLower(found[1])) {
					t.Fatalf("%s in %s", token, page)
				}
			}
		}
	})
}

func TestMarkdownLosesNoText(t *testing.T) {
	for markdown, want := range map[string]string{
		"Type <username> here":              "Type &lt;username&gt; here",
		"<div>\nblock\n</div>":              "&lt;div&gt;\nblock",
		"![The **map**](https://a/m.png)":   `<span class="image">The <strong>map</strong></span>`,
		"See https://portal.example.org.":   `<a href="https://portal.example.org">`,
		"[Sign out](/signout) or <smb://x>": "<p>Sign out or smb://x</p>",
		"one\ntwo":                          "one<br>",
	} {
		if got := string(renderAnswer(markdown)); !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q in it", markdown, got, want)
		}
	}
}

func TestAChatFrontEndGetsNoImage(t *testing.T) {
	const code = "Done! Run `if ![ -f <file> ]`.\n\n"
	agent := &warrant.Agent{Name: "plain", Model: warranttest.Script(warranttest.Say(code + "<div>\n![map](https://pictures.invalid/a) <img src=b>"))}
	r := start(t, Options{}, agent).user("dana", Asker).do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":"Go"}]}`)
	if got := gjson.Get(r.body, "choices.0.message.content").Str; got != code+"&lt;div>\n&#33;[map](https://pictures.invalid/a) &lt;img src=b>" {
		t.Errorf("the answer is %q", got)
	}
}

func TestAGuideMarksTheQuote(t *testing.T) {
	const guide = "# VPN\n\n## Windows\n\nRestart the client.\n\n<!-- page 2 -->\n\n## Mac\n\nRestart the client.\n\n" +
		"1. Open the **Settings** panel.\n2. Choose [Network](net.md). ![Icon](i.png) Then wait.\n3. Press the big button.\n\n```sh\nvpn up\n```\n\n| Code | Cause |\n|---|---|\n| 809 | Firewall |\n| 691 | Password |\n\nSee [the list][codes].\n\n[codes]: codes.md\n"
	marks := regexp.MustCompile(`(?s)<mark.*?</mark>`)
	for _, c := range []struct{ heading, quote, before, want string }{
		{"", "Restart the client.", "Windows", "restarttheclient"},
		{"VPN > Mac", "Restart the client.", "Mac", "restarttheclient"},
		{"", "Choose Network. Then wait.", "Settings", "choosenetworkiconthenwait"},
		{"", "1. Open the **Settings** panel.\n\n[…]\n\n3. Press the big button.", "Mac", "openthesettingspanel pressthebigbutton"},
		{"", "```sh\nvpn up\n```", "button", "vpnup"},
		{"", "| 691 | Password |", "Firewall", "691 password"},
		{"", "See [the list][codes].", "Password", "seethelist"},
		{"", "This was deleted from the guide.", "", ""},
	} {
		page, found := renderGuide(guide, warrant.Source{Heading: c.heading, Quote: c.quote})
		var marked []string
		for _, mark := range marks.FindAllString(string(page), -1) {
			marked = append(marked, letters(regexp.MustCompile(`<.*?>`).ReplaceAllString(mark, "")))
		}
		before, _, _ := strings.Cut(string(page), `<mark id="Cited">`)
		if got := strings.Join(marked, " "); got != c.want || found != (c.want != "") || !strings.Contains(before, c.before) {
			t.Errorf("%q marks %q, want %q after %q", c.quote, got, c.want, c.before)
		}
	}
}
