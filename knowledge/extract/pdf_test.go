package extract

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestPDF(t *testing.T) {
	const one, table = "<!-- page 1 -->\n\n", "| Name | Port |\n| --- | --- |\n"
	line := func(y int, text string) string { return draw("R 10", 50, y, text) }
	furnished := func(n int, body string) string {
		return line(780, "Acme handbook") + body + line(20, fmt.Sprintf("Page %d of 3", n))
	}
	checkConversions(t, ".pdf", []conversion{
		{"headings and paragraphs", pdf(draw("B 20", 50, 750, "VPN")+line(720, "Sessions end after twelve hours, and you")+line(708, "then sign in again.")+
			draw("B 10", 50, 680, "Limits")+line(660, "None."), "", line(700, "Caf\xe9")),
			one + "# VPN\n\nSessions end after twelve hours, and you then sign in again.\n\n## Limits\n\nNone.\n\n<!-- page 2 -->\n\n<!-- page 3 -->\n\nCafé"},
		{"title that is only bold", pdf(draw("B 10", 50, 750, "VPN") + line(720, "Some text.")), one + "# VPN\n\nSome text."},
		{"bold start of a line", pdf("BT /B 10 Tf 50 700 Td (Note: ) Tj /R 10 Tf (call us) Tj ET"), one + "Note: call us"},
		{"lists", pdf(line(700, "1.") + draw("R 10", 70, 700, "Open the client and") + draw("R 10", 70, 688, "wait for it to come to life.") +
			draw("R 10", 75, 676, "\x95 Be patient") + line(664, "2. Connect")), one + "1. Open the client and wait for it to come to life.\n    - Be patient\n2. Connect"},
		{"code", pdf(draw("M 10", 50, 700, "if a; then") + draw("M 10", 62, 688, "rm -r  b")), one + "´´´\nif a; then\n  rm -r  b\n´´´"},
		{"narrow space in a command", pdf(line(700, "Run") + "BT /M 10 Tf 71 700 Td [(ls) -330 (-l)] TJ ET"), one + "Run ls -l"},
		{"superscript", pdf("BT /R 10 Tf 50 700 Td (10) Tj /R 6 Tf 4 Ts (3) Tj /R 10 Tf 0 Ts ( files) Tj ET"), one + "10^3 files"},
		{"hyphen that belongs", pdf(line(700, "The address to use is always vpn-") + line(688, "gw.example for all.")), one + "The address to use is always vpn-gw.example for all."},
		{"hyphen that splits", pdf(line(700, "A password is needed. Your pass-") + line(688, "word is secret.")), one + "A password is needed. Your password is secret."},
		{"stretched spaces", pdf("8 Tw " + line(700, "one two three four") + line(688, "five six seven eight")), one + "one two three four five six seven eight"},
		{"table", pdf(drawRow(700, "Name", "Port") + line(684, "web") + line(673, "proxy") + draw("R 10", 200, 684, "8080") +
			drawRow(657, "ping") + drawRow(641, "ssh", "22")), one + table + "| web proxy | 8080 |\n| ping |  |\n| ssh | 22 |"},
		{"cells centred", pdf(drawRow(700, "Name", "Port") + line(674, "web") + draw("R 10", 200, 680, "80 or") + draw("R 10", 200, 668, "443")),
			one + table + "| web | 80 or 443 |"},
		{"turned page", pdfWith("/Rotate 90", "", "0 1 -1 0 600 0 cm "+drawRow(500, "Name", "Port")+drawRow(484, "ssh", "22")), one + table + "| ssh | 22 |"},
		{"table over pages", pdf(furnished(1, drawRow(700, "Name", "Port")+drawRow(684, "ssh", "22")), furnished(2, drawRow(700, "dns", "53")), furnished(3, line(700, "End."))),
			one + table + "| ssh | 22 |\n\n<!-- page 2 -->\n\n" + table + "| dns | 53 |\n\n<!-- page 3 -->\n\nEnd.\n\nAcme handbook\n\nPage 3 of 3"},
		{"link", pdfWith("/Annots[<</Subtype/Link/Rect[68 697 98 710]/A<</S/URI/URI(https://a.example)>>>>]", "", line(700, "The portal.")),
			one + "The [portal](https://a.example)."},
	})
}

func TestCancellingStopsAPDFAndFreesTheEngine(t *testing.T) {
	must(pdfEngine())
	endless := []byte(pdf(strings.Repeat("q Q ", 10_000_000)))
	for range 3 { // more than there are engines
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := Markdown(ctx, "a.pdf", endless)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v, want the deadline's error", err)
		}
	}
	checkConversions(t, ".pdf", []conversion{{"next file", pdf(draw("R 10", 50, 700, "Fine")), "<!-- page 1 -->\n\nFine"}})
}
