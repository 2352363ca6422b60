package extract

import (
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// addLinks writes each link's address after the words that it covers, unless they spell it.
func (t *textPage) addLinks(words []word, page requests.Page, size *budget) {
	const maxLinks = 1000
	for position := 0; position < maxLinks; {
		found := must(t.engine.FPDFLink_Enumerate(&requests.FPDFLink_Enumerate{Page: page, StartPos: position}))
		if found.Link == nil || found.NextStartPos == nil {
			return
		}
		position = *found.NextStartPos
		address, area := t.target(*found.Link, page)
		covered := func(w word) bool {
			return w.y > area.bottom-1 && w.y < area.top-1 && min(w.right, area.right)-max(w.left, area.left) > (w.right-w.left)/2
		}
		first := slices.IndexFunc(words, covered)
		if address == "" || first < 0 {
			continue
		}
		last := first
		for last+1 < len(words) && covered(words[last+1]) {
			last++
		}
		label := strings.Trim(words[first].text, "()<>.,;:"+brokenWord)
		if first < last || !strings.Contains(address, label) || !strings.ContainsAny(label, "./=-_"+brokenWord) {
			size.spend(len(address))
			end := strings.TrimRight(words[last].text, ".,;:")
			words[last].text = end + "](" + address + ")" + words[last].text[len(end):]
			words[first].text = "[" + words[first].text
		}
	}
}

// target gives a link's address, if it leads out of the document, and where it can be clicked.
func (t *textPage) target(link references.FPDF_LINK, page requests.Page) (string, box) {
	action := must(t.engine.FPDFLink_GetAction(&requests.FPDFLink_GetAction{Link: link})).Action
	if action == nil {
		return "", box{}
	}
	uri := must(t.engine.FPDFAction_GetURIPath(&requests.FPDFAction_GetURIPath{Document: page.ByIndex.Document, Action: *action})).URIPath
	area := must(t.engine.FPDFLink_GetAnnotRect(&requests.FPDFLink_GetAnnotRect{Link: link})).Rect
	if uri == nil || area == nil {
		return "", box{}
	}
	return *uri, t.turn(*area)
}
