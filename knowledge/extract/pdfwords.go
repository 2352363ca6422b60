package extract

import (
	"math"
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
	weight   int
	style    span    // of the last word
	place    box     // of the character that style was taken from
	cos, sin float64 // the direction of writing
}

type box struct{ left, right, bottom, top float64 }

func (a box) level(b box) bool { return math.Abs(a.bottom-b.bottom)+math.Abs(a.top-b.top) < 0.1 }

// letters gives a rune for each of the page's characters.
func (t *textPage) letters() []rune {
	count := must(t.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t.page})).Count
	if count > maxPageChars {
		refuse("too large: more than %d characters on a page", maxPageChars)
	} else if count <= 0 {
		return nil
	}
	letters := []rune(must(t.engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: t.page, Count: count})).Text)
	if len(letters) != count { // the text leaves out some characters, and joins others
		letters = make([]rune, count)
		for i := range letters {
			letters[i] = rune(must(t.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.page, Index: i})).Unicode)
		}
	}
	return letters
}

func (t *textPage) words(size *budget) (words []word) {
	var letters []rune
	all, before := append(t.letters(), '\n'), lineEnd
	size.spend(8 * len(all))
	for i, letter := range all {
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
		first, n := t.styleAt(index, before), len(letters)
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
func (t *textPage) styleAt(index int, before spacing) box {
	place, weight := t.box(index), 0
	if answer, err := t.engine.FPDFText_GetFontWeight(&requests.FPDFText_GetFontWeight{TextPage: t.page, Index: index}); err == nil {
		weight = answer.FontWeight
	}
	if before != lineEnd && weight == t.weight && place.level(t.place) && !t.style.bold {
		return place
	}
	font := "" // a font need not have a name
	if info, err := t.engine.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: t.page, Index: index}); err == nil {
		font = info.FontName
	}
	size := must(t.engine.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: t.page, Index: index})).FontSize
	m := must(t.engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: t.page, Index: index})).Matrix
	origin := must(t.engine.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: t.page, Index: index}))
	quarters := math.Round(math.Atan2(float64(m.B), float64(m.A)) / (math.Pi / 2))
	t.sin, t.cos = math.Sincos(quarters * math.Pi / 2)
	t.weight, t.place = weight, t.box(index)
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
