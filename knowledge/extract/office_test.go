package extract

import "testing"

func TestDOCX(t *testing.T) {
	item := func(list, depth, text string) string {
		return `<p><pPr><numPr><ilvl val="` + depth + `"/><numId val="` + list + `"/></numPr></pPr><r><t>` + text + "</t></r></p>"
	}
	cell := func(format, text string) string { return "<tc><tcPr>" + format + "</tcPr>" + para("", text) + "</tc>" }
	checkConversions(t, ".docx", []conversion{
		{"headings in any language", docx(para("T", "VPN") + para("Otsikko1", "Setup") + para("", "# reboot")), "# VPN\n\n## Setup\n\n # reboot"},
		{"numbering", docx(para("Step", "A") + item("1", "1", "x") + para("", "Note") + para("Step", "B") + item("2", "0", "C")),
			"1. A\n    - a) x\n\nNote\n\n2. B\n1. C"},
		{"tracked and hidden", docx(`<p><del><r><t>5</t></r></del><ins><r><t>6</t></r></ins><r><rPr><vanish/></rPr><t>7</t></r></p>`), "6"},
		{"link", docx(`<p><hyperlink id="hyperlink"><r><t>portal</t></r></hyperlink></p>`), "[portal](https://it.example/vpn)"},
		{"code", docx(`<p><r><rPr><rFonts ascii="Consolas"/></rPr><t>ls  -l</t></r></p>` + para("Code", " pwd")), "´´´\nls  -l\n pwd\n´´´"},
		{"merged cells", docx("<tbl><tr>" + cell("", "a") + cell("", "b") + "</tr><tr>" + cell(`<vMerge val="restart"/>`, "x") + cell("", "1") +
			"</tr><tr>" + cell("<vMerge/>", "") + cell("", "2") + "</tr></tbl>"), "| a | b |\n| --- | --- |\n| x | 1 |\n| x | 2 |"},
		{"text box once", docx("<p><r><t>A</t><Choice><txbxContent>" + para("", "Box") + "</txbxContent></Choice><Fallback><txbxContent>" +
			para("", "Box") + "</txbxContent></Fallback></r></p>"), "A\n\nBox"},
		{"footer once", docx(para("", "A") + `<sectPr><footerReference id="footer"/><footerReference id="footer"/></sectPr>`), "A\n\nDesk: 555 0100"},
	})
}

func TestPPTX(t *testing.T) {
	const numbered = `<p><pPr><buAutoNum/></pPr><r><t>step</t></r></p>`
	cell := func(text string) string { return "<tc>" + para("", text) + "</tc>" }
	checkConversions(t, ".pptx", []conversion{
		{"slides keep their numbers", pptx(
			"<sld>"+shape("body", para("", "point"))+shape("title", para("", "First"))+shape("sldNum", para("", "1"))+"</sld>",
			`<sld show="0">`+shape("body", para("", "draft"))+"</sld>",
			"<sld>"+shape("body", numbered+numbered)+"</sld>"),
			"<!-- page 1 -->\n\n# First\n\n- point\n\n<!-- page 2 -->\n\n<!-- page 3 -->\n\n1. step\n2. step"},
		{"table", pptx("<sld><graphicFrame><tr>" + cell("a") + cell("b") + "</tr><tr>" + cell("x") + `<tc hMerge="1"/></tr></graphicFrame></sld>`),
			"<!-- page 1 -->\n\n| a | b |\n| --- | --- |\n| x | x |"},
	})
}

func TestXLSX(t *testing.T) {
	const head = "## Prices\n\n| a | b |\n| --- | --- |\n"
	checkConversions(t, ".xlsx", []conversion{
		{"kinds of value", xlsx(sheetRows("a,b") + `<row><c t="s"><v>0</v></c><c s="1"><v>46082</v></c></row>
			<row><c t="b"><v>1</v></c><c><f>0.1+0.2</f><v>0.30000000000000004</v></c></row>`), head + "| Shared text | 2026-03-01 |\n| TRUE | 0.3 |"},
		{"merged cells", xlsx(sheetRows("a,b", "x,1", ",2") + `<mergeCell ref="A2:A3"/>`), head + "| x | 1 |\n| x | 2 |"},
		{"a column for spacing", xlsx(sheetRows("a,,b", "1,,2")), head + "| 1 | 2 |"},
		{"side by side", xlsx(sheetRows("a,b", "1,2,,c,d", ",,,3,4")), head + "| 1 | 2 |\n\n| c | d |\n| --- | --- |\n| 3 | 4 |"},
		{"one under another", xlsx(sheetRows("a,b", "1,2", "", "c,d,e", "3,4,5")), head + "| 1 | 2 |\n\n| c | d | e |\n| --- | --- | --- |\n| 3 | 4 | 5 |"},
		{"far corner", xlsx(sheetRows("a,b") + `<row r="1048576"><c r="B1048576"><v>7</v></c></row>`), head + "|  | 7 |"},
	})
}

func TestNumbersAreShownAsInTheSpreadsheet(t *testing.T) {
	for _, c := range []struct {
		format string
		value  float64
		want   string
	}{
		{"General", 1234567.5, "1234567.5"}, {"0.0%", 0.256, "25.6%"}, {`#,##0.00 "€"`, 1234.5, "1,234.50 €"},
		{"[$£-809]0.00;[Red]-0.00", -3, "-£3.00"}, {"000-0000", 5550100, "555-0100"}, {"00000", 501, "00501"},
		{`0" GB"`, 49.5, "50 GB"}, {`#,##0,"k"`, 12000, "12k"}, {"d.m.yyyy h:mm", 46082.5, "2026-03-01 12:00"},
		{"[h]:mm", 1.5, "36:00"}, {"0.00E+00", 1500, "1500"},
	} {
		if got := parseFormat(c.format).show(c.value, false); got != c.want {
			t.Errorf("%v as %s: got %q, want %q", c.value, c.format, got, c.want)
		}
	}
}
