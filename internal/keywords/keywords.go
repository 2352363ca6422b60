// Package keywords picks the words of a topic that are worth searching for.
package keywords

import (
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// filler is English function words, and the words with which a plan or a
// person asks for research.
const filler = " a about after all also an and andnot any are as at be been between but by can could do does for from had has have how i if in " +
	"into is it its me more most my no not of on or our should so some such than that the their them then there these they this " +
	"those to use used uses using was we were what when where which while who why will with would you your " +
	"articles arxiv collect explain find gather information latest literature look overview paper papers recent relevant research " +
	"search sources up wikipedia "

// Of returns the distinct words of text that are not filler, in lower case and in order.
func Of(text string) (words []string) {
	seen := map[string]bool{"s": true}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }) {
		if !seen[word] && !strings.Contains(filler, " "+word+" ") {
			words = append(words, word)
		}
		seen[word] = true
	}
	return words
}

// Stems returns the distinct stems of text's keywords, sorted. A word in a
// script that is written without spaces counts as its pairs of characters.
func Stems(text string) (stems []string) {
	for _, word := range Of(text) {
		if runes := []rune(word); len(runes) > 2 && slices.ContainsFunc(runes, unspaced) {
			for i := range runes[1:] {
				stems = append(stems, string(runes[i:i+2]))
			}
			continue
		}
		env := snowballstem.NewEnv(word)
		english.Stem(env)
		stem := env.Current()
		if len(stem) > 3 {
			stem = strings.TrimSuffix(stem, "s") // the stemmer leaves "GPUs" as it is
		}
		stems = append(stems, stem)
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

func unspaced(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
