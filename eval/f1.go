package eval

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// F1 is the word overlap of a response with a reference answer, from 0 to 1,
// exactly as the F1 evaluator of azure-ai-evaluation computes it. It is blind
// to meaning: "the VPN is not down" scores 0.86 against "the VPN is down".
func F1(response, groundTruth string) float64 {
	said, truth := f1Words(response), f1Words(groundTruth)
	left := map[string]int{}
	for _, word := range truth {
		left[word]++
	}
	common := 0.0
	for _, word := range said {
		if left[word] > 0 {
			left[word]--
			common++
		}
	}
	if common == 0 {
		return 0
	}
	precision, recall := common/float64(len(said)), common/float64(len(truth))
	return 2 * precision * recall / (precision + recall)
}

// f1Words follows Python's rules for lower case, word boundaries and white space.
func f1Words(text string) []string {
	var out, word strings.Builder
	endWord := func() {
		if w := word.String(); w == "a" || w == "an" || w == "the" {
			out.WriteByte(' ')
		} else {
			out.WriteString(w)
		}
		word.Reset()
	}
	for _, r := range cases.Lower(language.Und).String(text) {
		switch {
		case strings.ContainsRune("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", r):
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			word.WriteRune(r)
		default:
			endWord()
			out.WriteRune(r)
		}
	}
	endWord()
	return strings.FieldsFunc(out.String(), func(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f })
}
