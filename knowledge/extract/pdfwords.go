package extract

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// brokenWord is PDFium's mark for a hyphen that ends a line.
const brokenWord = "\x02"

// A span is text on one line. Positions are in points, turned so that the text runs to
// the right; y is its baseline, and grows upwards.
type span struct {
	text           string
	left, right, y float64
	size           float64
	bold, mono     bool // all of it
	seams          []seam
}

// A seam is a space that was not typed, and so may lie between two cells that nearly touch.
type seam struct {
	at          int // in the text
	left, right float64
}

// A word is a span with no space and no change of type size in it.
type word struct {
	span
	before spacing
}

type spacing int

const (
	noSpace      spacing = iota
	guessedSpace         // PDFium saw a gap
	typedSpace
	lineEnd
)

// A textPage asks PDFium about characters. Each question crosses into the sandbox, so
// it asks about the ends of words, and about type only when that seems to have changed.
type textPage struct {
	engine   pdfium.Pdfium
	page     references.FPDF_TEXTPAGE
	font     string
	style    span    // of the last word
	place    box     // of the character that style was taken from
	cos, sin float64 // the direction of writing
}

type box struct{ left, right, bottom, top float64 }

func (a box) level(b box) bool { return math.Abs(a.bottom-b.bottom)+math.Abs(a.top-b.top) < 0.1 }

func (t *textPage) words(size *budget) (words []word) {
	count := must(t.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t.page})).Count
	size.spend(8 * count)
	if count > maxPageChars {
		refuse("too large: more than %d characters on a page", maxPageChars)
	}
	var letters []rune
	before := lineEnd
	for i := 0; i <= count; i++ {
		letter := '\n'
		if i < count {
			letter = rune(must(t.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.page, Index: i})).Unicode)
		}
		if letter != 0 && !unicode.IsSpace(letter) {
			letters = append(letters, letter)
			continue
		}
		if len(letters) > 0 {
			words = t.appendWord(words, letters, i-len(letters), before)
			letters, before = letters[:0], noSpace
		}
		switch {
		case letter == '\n' || letter == '\r':
			before = lineEnd
		case letter == 0:
		case must(t.engine.FPDFText_IsGenerated(&requests.FPDFText_IsGenerated{TextPage: t.page, Index: i})).IsGenerated:
			before = max(before, guessedSpace)
		default:
			before = max(before, typedSpace)
		}
	}
	return words
}

// appendWord adds the letters from index on, in pieces if they are not all level.
func (t *textPage) appendWord(words []word, letters []rune, index int, before spacing) []word {
	for len(letters) > 0 {
		first, n := t.styleAt(index), len(letters)
		last := t.box(index + n - 1)
		if before == noSpace || !last.level(first) || math.Abs(last.right-first.left) > 1.2*float64(n)*t.style.size {
			for last, n = first, 1; n < len(letters); n++ {
				next := t.box(index + n)
				if !utf16.IsSurrogate(letters[n-1]) && (!next.level(first) || next.left-last.right > t.style.size) {
					break
				}
				last = next
			}
		}
		w := word{t.style, before}
		w.text, w.left, w.right = wordText(letters[:n]), min(first.left, last.left), max(first.right, last.right)
		words, letters, index, before = append(words, w), letters[n:], index+n, noSpace
	}
	return words
}

func wordText(letters []rune) string {
	units := make([]uint16, 0, len(letters))
	for _, letter := range letters {
		if utf16.IsSurrogate(letter) {
			units = append(units, uint16(letter))
		} else {
			units = utf16.AppendRune(units, letter)
		}
	}
	return strings.ReplaceAll(string(utf16.Decode(units)), "\ufffe", brokenWord)
}

// styleAt brings the style up to date for a character, and gives that character's box.
func (t *textPage) styleAt(index int) box {
	font := "" // a font need not have a name
	if info, err := t.engine.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: t.page, Index: index}); err == nil {
		font = info.FontName
	}
	if place := t.box(index); t.style.size > 0 && font == t.font && place.level(t.place) {
		return place
	}
	size := must(t.engine.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: t.page, Index: index})).FontSize
	m := must(t.engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: t.page, Index: index})).Matrix
	origin := must(t.engine.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: t.page, Index: index}))
	quarters := math.Round(math.Atan2(float64(m.B), float64(m.A)) / (math.Pi / 2))
	t.sin, t.cos = math.Sincos(quarters * math.Pi / 2)
	t.font, t.place = font, t.box(index)
	t.style = span{
		y:    origin.Y*t.cos - origin.X*t.sin,
		size: max(math.Abs(size)*math.Hypot(float64(m.C), float64(m.D)), 1),
		bold: strings.Contains(strings.ToLower(font), "bold") || strings.Contains(font, "BX"),
		mono: monospaced(font),
	}
	return t.place
}

// box gives the room that a character takes: its advance, by its font's height.
func (t *textPage) box(index int) box {
	return t.turn(must(t.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.page, Index: index})).Rect)
}

func (t *textPage) turn(r structs.FPDF_FS_RECTF) box {
	turn := func(x, y float32) (float64, float64) {
		return float64(x)*t.cos + float64(y)*t.sin, float64(y)*t.cos - float64(x)*t.sin
	}
	x1, y1 := turn(r.Left, r.Bottom)
	x2, y2 := turn(r.Right, r.Top)
	return box{min(x1, x2), max(x1, x2), min(y1, y2), max(y1, y2)}
}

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
