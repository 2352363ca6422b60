// Package keywords picks the words of a topic that are worth searching for.
package keywords

import (
	"slices"
	"strings"
	"unicode"
)

// filler is English function words, and the words with which a plan or a
// person asks for research.
const filler = " a about after all also an and andnot any are as at be been between but by can could do does for from had has have how i if in " +
	"into is it its me more most my no not of on or our should so some such than that the their them then there these they this " +
	"those to use used uses using was we were what when where which while who why will with would you your " +
	"articles arxiv collect explain find gather information latest literature look overview paper papers recent relevant research " +
	"search sources up wikipedia "

// Of returns the distinct words of text that are not filler, in lower case and in order.
func Of(text string) []string {
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }) {
		if word != "s" && !strings.Contains(filler, " "+word+" ") && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}
