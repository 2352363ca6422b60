package knowledge

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

const maxWordBytes = 48 // anything longer is a key or a hash

// A word is a run of letters and digits as it was written.
type word struct {
	text string
	// after is what stands between it and the word before.
	after string
}

// words walks through text. Scripts that use no spaces give overlapping pairs of characters.
func words(text string, visit func(word)) {
	start, end, pair := -1, 0, -1
	emit := func(from, to int) {
		visit(word{text[from:to], text[min(end, from):from]})
		end = to
	}
	for i, r := range text {
		dense := r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai) || r == 'ー'
		letter := !dense && (unicode.IsLetter(r) || unicode.IsDigit(r) || r >= 0x300 && unicode.IsMark(r))
		switch {
		case letter && start < 0:
			start = i
		case !letter && start >= 0:
			emit(start, i)
			start = -1
		}
		if !dense {
			if pair >= end {
				emit(pair, i)
			}
			pair = -1
			continue
		}
		if pair >= 0 {
			emit(pair, i+utf8.RuneLen(r))
		}
		pair = i
	}
	if from := max(start, pair); from >= end {
		emit(from, len(text))
	}
}

// fold removes the differences of case, accents and width.
func fold(text string) string {
	if len(text) == utf8.RuneCountInString(text) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36F || !unicode.In(r, unicode.L, unicode.N, unicode.M) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(strings.ReplaceAll(text, "ß", "ss"))))
}

func stem(folded string) string {
	env := snowballstem.NewEnv(folded)
	english.Stem(env)
	return env.Current()
}

// A stemmer turns words into the terms that are indexed, and remembers its work.
type stemmer map[string]string

// term is empty for a word that is not worth indexing.
func (s stemmer) term(text string) string {
	term, ok := s[text]
	if !ok {
		if folded := fold(text); len(folded) <= maxWordBytes && (!stopWords()[folded] || isAcronym(text)) {
			term = stem(folded)
		}
		if len(s) > 200_000 {
			clear(s)
		}
		s[strings.Clone(text)] = strings.Clone(term)
	}
	return term
}

// isAcronym tells "IT" from "it".
func isAcronym(text string) bool { return text == "IT" || text == "US" || text == "WHO" }

// terms gives text's terms in order, separated by spaces. After them come the
// other ways to write its compounds: "wifi" for "Wi-Fi", "login" for "sign in".
func (s stemmer) terms(text string) string {
	var out, compounds strings.Builder
	var before string
	words(prose(text), func(w word) {
		if term := s.term(w.text); term != "" {
			out.WriteString(term)
			out.WriteByte(' ')
		}
		if joined := compound(before, w); joined != "" && s.term(joined) != "" {
			compounds.WriteString(s.term(joined))
			compounds.WriteByte(' ')
		}
		before = w.text
	})
	return out.String() + compounds.String()
}

// compound returns the one word that before and w are also written as, if any.
func compound(before string, w word) string {
	switch {
	case before == "":
	case len(w.text) <= 4 && len(before) <= 8 && (w.after == " " || w.after == "-") && phrasalVerbs()[strings.ToLower(before+" "+w.text)] != "":
		return phrasalVerbs()[strings.ToLower(before+" "+w.text)]
	case w.after == "-" || w.after == "\u2011":
		return before + w.text
	}
	return ""
}
