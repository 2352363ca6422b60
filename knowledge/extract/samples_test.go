package extract

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// zipped makes an archive from names and contents in turn.
func zipped(parts ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(parts); i += 2 {
		_, _ = must(archive.Create(parts[i])).Write([]byte(parts[i+1]))
	}
	_ = archive.Close()
	return out.String()
}

// related lists parts by their kind, which also serves as their id.
func related(kindsAndTargets ...string) string {
	out := "<Relationships>"
	for i := 0; i < len(kindsAndTargets); i += 2 {
		kind, target, mode := kindsAndTargets[i], kindsAndTargets[i+1], ""
		if strings.Contains(target, ":") {
			mode = `TargetMode="External"`
		}
		out += fmt.Sprintf(`<Relationship Id=%q Type="urn:x/%s" Target=%q %s/>`, kind, kind, target, mode)
	}
	return out + "</Relationships>"
}

func docx(body string) string {
	return zipped("_rels/.rels", related("officeDocument", "word/document.xml"),
		"word/document.xml", `<w:document xmlns:w="urn:w"><w:body>`+body+"</w:body></w:document>",
		"word/_rels/document.xml.rels", related("styles", "styles.xml", "numbering", "numbering.xml", "footnotes", "notes.xml",
			"footer", "footer.xml", "hyperlink", "https://it.example/vpn"),
		"word/styles.xml", `<styles><style styleId="Otsikko1"><name val="heading 1"/></style><style styleId="T"><name val="Title"/></style>
			<style styleId="Step"><name val="Step"/><pPr><numPr><numId val="1"/></numPr></pPr></style></styles>`,
		"word/numbering.xml", `<numbering><abstractNum abstractNumId="0"><lvl ilvl="0"><numFmt val="decimal"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><numFmt val="lowerLetter"/><lvlText val="%2)"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num>
			<num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num></numbering>`,
		"word/notes.xml", "<footnotes/>",
		"word/footer.xml", "<ftr>"+para("", "Desk: 555 0100")+"</ftr>")
}

func para(style, text string) string {
	return `<p><pPr><pStyle val="` + style + `"/></pPr><r><t>` + text + "</t></r></p>"
}

func pptx(slides ...string) string {
	list, links, parts := "", []string{}, []string{"_rels/.rels", related("officeDocument", "ppt/main.xml")}
	for i, slide := range slides {
		id := fmt.Sprint("slide", i)
		list += `<sldId r:id="` + id + `" id="256"/>`
		links, parts = append(links, id, id+".xml"), append(parts, "ppt/"+id+".xml", slide)
	}
	return zipped(append(parts, "ppt/main.xml", "<presentation><sldIdLst>"+list+"</sldIdLst></presentation>",
		"ppt/_rels/main.xml.rels", related(links...))...)
}

func shape(kind, paragraphs string) string {
	return `<sp><nvSpPr><nvPr><ph type="` + kind + `"/></nvPr></nvSpPr><txBody>` + paragraphs + "</txBody></sp>"
}

func xlsx(sheet string) string {
	return zipped("_rels/.rels", related("officeDocument", "/xl/book.xml"),
		"xl/book.xml", `<workbook><sheets><sheet name="Prices" id="sheet"/><sheet name="Salaries" state="hidden" id="sheet"/></sheets></workbook>`,
		"xl/_rels/book.xml.rels", related("sheet", "sheet.xml", "sharedStrings", "strings.xml", "styles", "styles.xml"),
		"xl/strings.xml", "<sst><si><r><t>Sha</t></r><r><t>red_x000D_text</t></r><rPh><t>hint</t></rPh></si></sst>",
		"xl/styles.xml", `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/sheet.xml", "<worksheet>"+sheet+"</worksheet>")
}

// sheetRows makes a row from each line of comma-separated text.
func sheetRows(lines ...string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString("<row>")
		for cell := range strings.SplitSeq(line, ",") {
			out.WriteString(`<c t="inlineStr"><is><t>` + cell + "</t></is></c>")
		}
		out.WriteString("</row>")
	}
	return out.String()
}

// pdfWith makes a PDF from each page's drawing. It has no table of offsets, which readers rebuild.
func pdfWith(inPage, inTrailer string, pages ...string) string {
	var out, kids strings.Builder
	for i, page := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 3+2*i)
		fmt.Fprintf(&out, "%d 0 obj<</Type/Page/Parent 2 0 R/Contents %d 0 R%s>>endobj\n", 3+2*i, 4+2*i, inPage)
		fmt.Fprintf(&out, "%d 0 obj<</Length %d>>stream\n%s\nendstream endobj\n", 4+2*i, len(page), page)
	}
	const font = "<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont/"
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 600 800]"+
		"/Resources<</Font<</R%[3]sHelvetica>>/B%[3]sHelvetica-Bold>>/M%[3]sCourier>>>>>>>>endobj\n%[4]strailer<</Root 1 0 R%[5]s>>",
		kids.String(), len(pages), font, out.String(), inTrailer)
}

func pdf(pages ...string) string { return pdfWith("", "", pages...) }

// draw sets text in a font such as "B 18": R is regular, B bold and M fixed-width.
func draw(font string, x, y int, text string) string {
	return fmt.Sprintf("BT /%s Tf %d %d Td (%s) Tj ET\n", font, x, y, text)
}

func drawRow(y int, cells ...string) (out string) {
	for i, cell := range cells {
		out += draw("R 10", 50+150*i, y, cell)
	}
	return out
}

// A conversion is a file and its Markdown, in which ´ stands for a backtick.
type conversion struct{ name, file, want string }

func checkConversions(t *testing.T, extension string, cases []conversion) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, err := Markdown(t.Context(), "a"+extension, []byte(c.file))
			if want := strings.ReplaceAll(c.want, "´", "`") + "\n"; err != nil || got != want {
				t.Errorf("got %v:\n%s\nwant:\n%s", err, got, want)
			}
		})
	}
}
