package extract

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestUnreadableFilesNameTheirCause(t *testing.T) {
	var unclosed strings.Builder
	for i := range 400 {
		fmt.Fprintf(&unclosed, "<b id=%d>", i)
	}
	word, key := docx(para("", "a")), "<"+strings.Repeat("ab", 32)+">"
	for _, c := range []struct{ name, file, want string }{
		{"a.doc", "", "unsupported"},
		{"binary.txt", "a\x00b", "not text"},
		{"huge.txt", strings.Repeat("a", MaxBytes+1), "too large"},
		{"huge.csv", strings.Repeat(",", maxCells+1), "too large"},
		{"deep.html", strings.Repeat("<div>", 1000), "nested"},
		{"reopened.html", "<p>" + unclosed.String() + strings.Repeat("<p>x", 100_000), "too large"},
		{"merged.html", "<table>" + strings.Repeat("<tr><td rowspan=9999 colspan=1000>x", 10_000), "too large"},
		{"cut.docx", word[:len(word)/2], "corrupt"},
		{"sheet.docx", xlsx(""), "no document"},
		{"deep.docx", docx(strings.Repeat("<p>", 1000)), "nested"},
		{"bomb.docx", docx(strings.Repeat(" ", maxToken+1<<16)), "too large"},
		{"locked.docx", "\xd0\xcf\x11\xe0 E\x00n\x00c\x00r\x00y\x00p\x00t\x00", "without a password"},
		{"wide.xlsx", xlsx(strings.Repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 1000)), "too large"},
		{"empty.pdf", "", "corrupt"},
		{"cut.pdf", "%PDF-1.4\n1 0 obj<<", "corrupt"},
		{"scan.pdf", pdf("0 0 600 800 re f"), "scanned"},
		{"long.pdf", pdf(make([]string, maxPDFPages+1)...), "too large"},
		{"locked.pdf", pdfWith("", "/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>", ""), "encrypted"},
	} {
		if _, err := Markdown(t.Context(), c.name, []byte(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error that says %q", c.name, err, c.want)
		}
	}
}

// formats makes a file of each kind around some content, so that fuzzing gets past the
// container. A page is about 2 kB of text.
var formats = []struct {
	name, page string
	file       func(pages ...string) string
}{
	{"md", "## Step\n\n!!! note\n    See <b>this</b> `x`.\n\n" + strings.Repeat(sentence+"\n", 30), joined},
	{"html", "<h2>Step</h2><ol><li><a href=b>a</a></ol><table><tr><td rowspan=2>a<td>b</table>" + strings.Repeat("<p>"+sentence, 30), joined},
	{"csv", strings.Repeat(`7;"`+sentence+"\"\n", 30), joined},
	{"docx", para("Otsikko1", "Step") + strings.Repeat(para("Step", sentence), 30), func(p ...string) string { return docx(joined(p...)) }},
	{"pptx", "<sld>" + shape("body", strings.Repeat(para("", sentence), 30)) + "</sld>", pptx},
	{"xlsx", strings.Repeat(sheetRows("7,"+sentence), 30) + `<mergeCell ref="A2:A3"/>`, func(p ...string) string { return xlsx(joined(p...)) }},
	{"pdf", drawRow(780, "a", "b") + drawRow(765, "c", "d") + "BT /R 10 Tf 12 TL 50 700 Td " + strings.Repeat("("+sentence+")' ", 30) + "ET", pdf},
}

const sentence = "Open the client, wait until it is ready and then enter the address."

func joined(pages ...string) string { return strings.Join(pages, "") }

func FuzzMarkdown(f *testing.F) {
	for i, format := range formats {
		f.Add(uint8(i), strings.Replace(format.page, sentence, "a", 29))
	}
	f.Add(uint8(0), "---\ntitle: 'a'\n---\n=== \"b\"\n    ```\n<!-- page 1 -->\n```\n<!&#45;- page 2 --> &#27;")
	f.Fuzz(checkClean)
}

func checkClean(t *testing.T, kind uint8, page string) {
	format := formats[int(kind)%len(formats)]
	text, err := Markdown(t.Context(), "a."+format.name, []byte(format.file(page)))
	if err != nil && strings.HasPrefix(err.Error(), "corrupt file:") {
		t.Fatalf("the %s reader panicked on %q: %v", format.name, page, err)
	}
	markers := 0
	if err == nil && (format.name == "pdf" || format.name == "pptx") {
		markers = 1
	}
	if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x02\x1b\r") || strings.Count(text, "<!-- page") != markers {
		t.Fatalf("%s %q gave unclean text: %q", format.name, page, text)
	}
}

func TestJumbledContentGivesCleanText(t *testing.T) {
	marks := strings.Split("a|1.| |\n|    |\t|#|`|```|\\|\"|;|,|!!! |=== \"a\"|---|{ .a }|&#27;|é|\xff|<!--| page|-->|<a href=b>|</a>|<pre>|</pre>|<code>|"+
		"<table>|<tr>|<td colspan=2>|<td rowspan=2>|<ol>|<li>|<h1>|<title>|<b>|<sup>|--8<--", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(marks[random.IntN(len(marks))])
		}
		for kind := range uint8(3) {
			checkClean(t, kind, text.String())
		}
	}
	for range 20 {
		var drawing strings.Builder
		for range 300 {
			font := fmt.Sprintf("%c %d", "RRBM"[random.IntN(4)], 6+4*random.IntN(3))
			drawing.WriteString(draw(font, 40*random.IntN(8), 700-6*random.IntN(8), []string{"a b", "1.", "-", "c-", "\x95 d"}[random.IntN(5)]))
		}
		checkClean(t, uint8(len(formats)-1), drawing.String())
	}
}

func FuzzCellFormat(f *testing.F) {
	f.Add(`[$€-40B] #,##0.0#,"k";[h]:mm`, 1234.5)
	f.Fuzz(func(t *testing.T, code string, value float64) {
		if parseFormat(code).show(value, false) == "" {
			t.Fatal("the value was lost")
		}
	})
}

func BenchmarkMarkdown(b *testing.B) {
	must(pdfEngine())
	for _, format := range formats {
		for _, pages := range []int{10, 100} {
			b.Run(fmt.Sprintf("%s/%d_pages", format.name, pages), func(b *testing.B) {
				file := []byte(format.file(slices.Repeat([]string{format.page}, pages)...))
				b.ReportAllocs()
				for b.Loop() {
					must(Markdown(b.Context(), "a."+format.name, file))
				}
			})
		}
	}
}
