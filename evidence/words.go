package evidence

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// weight says how much of a claim a word carries.
type weight int

const (
	grammar weight = iota // "the", "of"
	filler                // "mentions", "following": talk about the answer, not its subject
	plain                 // "cause", "usually": any paraphrase may add it
	topical
)

// A word is a run of letters, a number, or two characters of a script without spaces.
type word struct {
	raw string
	// before is what stands between it and the word before.
	before string
	// after is what follows the last word of a text.
	after string
	*meaning
}

type meaning struct {
	folded string
	// term is the same for the forms of a word and for its synonyms.
	term   string
	weight weight
	// value is set for a number, in digits or in words.
	value   string
	negates bool
	// unit is set for the name of a unit or a month.
	unit *unit
}

// A reader splits text into words, and remembers what each means.
type reader map[spelling]*meaning

type spelling struct {
	raw     string
	english bool
}

func (r reader) read(text string, english bool) []word {
	words := make([]word, 0, len(text)/5+1)
	last := 0
	for at := 0; at < len(text); {
		first, size := utf8.DecodeRuneInString(text[at:])
		if strings.HasPrefix(text[at:], "](") { // a link's address is not prose
			at += max(strings.IndexAny(text[at:], ") "), 1)
			continue
		} else if !isWordRune(first) {
			at += size
			continue
		}
		end, next := wordEnd(text, at)
		key := spelling{text[at:end], english}
		m, ok := r[key]
		if !ok {
			m = meaningOf(key)
			r[key] = m
		}
		words = append(words, word{raw: key.raw, before: text[min(last, at):at], meaning: m})
		at, last = next, end
	}
	if len(words) > 0 {
		words[len(words)-1].after = strings.TrimSpace(text[last:])
	}
	return words
}

// wordEnd gives the end of the word at start, and where to look for the next.
func wordEnd(text string, start int) (end, next int) {
	first, size := utf8.DecodeRuneInString(text[start:])
	end = start + size
	if isDense(first) {
		second, size := utf8.DecodeRuneInString(text[end:])
		if !isDense(second) {
			return end, end
		}
		if third, _ := utf8.DecodeRuneInString(text[end+size:]); isDense(third) {
			return end + size, end
		}
		return end + size, end + size
	}
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		rest := text[end+size:]
		if unicode.IsDigit(first) {
			digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
			grouped := digits == 3 && end-start <= 11 && strings.ContainsRune(" \u00a0\u202f", r) && (r != ' ' || strings.HasPrefix(rest, "0"))
			if !unicode.IsDigit(r) && !grouped && (digits == 0 || !strings.ContainsRune(".,:", r)) {
				break
			}
		} else if contracted := (r == '\'' || r == '’') && text[end-1]|0x20 == 'n' && strings.HasPrefix(rest, "t"); !contracted && (!isWordRune(r) || isDense(r)) {
			break
		}
		end += size
	}
	return end, end
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r >= 0x300 && r < 0xFE00 && unicode.IsMark(r)
}

func isDense(r rune) bool {
	return r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) || r == 'ー'
}

func meaningOf(s spelling) *meaning {
	folded := fold(s.raw)
	m := &meaning{folded: folded, term: folded, weight: topical, unit: units()[folded]}
	first, _ := utf8.DecodeRuneInString(s.raw)
	switch {
	case unicode.IsDigit(first):
		m.value = numberValue(folded)
		m.term, m.weight = m.value, plain
	case isDense(first):
		m.negates = strings.ContainsAny(folded, "不没沒無无勿禁") || s.raw == "せん" || s.raw == "ない"
		if strings.ContainsFunc(s.raw, func(r rune) bool { return unicode.Is(unicode.Hiragana, r) }) || denseCourtesy(folded) {
			m.weight = grammar
		}
	case s.english:
		m.negates = negations()[folded] || strings.HasSuffix(folded, "n't")
		if grammarWords()[folded] || strings.HasSuffix(folded, "n't") || len(folded) == 1 {
			m.weight = grammar
			break
		}
		if m.term, m.value = termOf(folded), englishNumbers()[folded]; fillerTerms()[m.term] {
			m.weight = filler
		} else if plainTerms()[m.term] || m.value != "" || len(folded) > 5 && strings.HasSuffix(folded, "ly") {
			m.weight = plain
		}
	default:
		// With no stemmer for the language, the start of a word stands for it.
		m.term, m.value, m.negates = prefix(folded, 5), foreignNumbers()[folded], foreignNegations()[folded]
		switch {
		case unicode.Is(unicode.Hangul, first):
			m.term = prefix(folded, 2)
		case foreignGrammar()[folded] || m.negates || utf8.RuneCountInString(folded) <= 3 && strings.ToUpper(s.raw) != s.raw:
			m.weight = grammar
		case m.value != "":
			m.weight = plain
		}
	}
	if m.value != "" {
		m.term = m.value
	} else if m.unit != nil && m.weight > grammar {
		m.term = m.unit.name
	}
	return m
}

func prefix(text string, runes int) string {
	for i := range text {
		if runes--; runes < 0 {
			return text[:i]
		}
	}
	return text
}

// fold removes the differences of case, accents and width.
func fold(text string) string {
	if len(text) != utf8.RuneCountInString(text) {
		text = norm.NFC.String(strings.Map(func(r rune) rune {
			if r >= 0x300 && r <= 0x36F {
				return -1
			}
			return r
		}, norm.NFKD.String(strings.ReplaceAll(text, "’", "'"))))
	}
	return strings.ToLower(text)
}

func stem(folded string) string {
	env := snowballstem.NewEnv(folded)
	english.Stem(env)
	return env.Current()
}

func termOf(folded string) string {
	term := stem(folded)
	if common, ok := synonyms()[term]; ok {
		return common
	}
	return term
}

// isEnglish reports whether text shows no more sign of another language than of English.
func isEnglish(text string) bool { return englishness(text) >= 0 }

// englishness counts the signs of English at the start of text, less those of other languages.
func englishness(text string) int {
	var english, other int
	for w := range strings.FieldsSeq(strings.ToLower(text[:min(len(text), 1500)])) {
		w = strings.TrimFunc(w, unicode.IsPunct)
		switch {
		case len(w) > 1 && grammarWords()[w]:
			english++
		case strings.ContainsFunc(w, isDense):
			other += len(w) / 6
		case len(w) > 1 && (foreignGrammar()[w] || foreignNegations()[w]), strings.ContainsFunc(w, func(r rune) bool { return r > 0x7F && unicode.IsLetter(r) }):
			other++
		}
	}
	return english - other
}

// topics is the set of terms that are more than grammar.
func topics(words []word) map[string]bool {
	set := make(map[string]bool, len(words)/2)
	for _, w := range words {
		if w.weight > grammar {
			set[w.term] = true
		}
	}
	return set
}

func shared(a, b map[string]bool) (n int) {
	if len(b) < len(a) {
		a, b = b, a
	}
	for term := range a {
		if b[term] {
			n++
		}
	}
	return n
}

// clauses splits a sentence at punctuation and at the words that start a new statement.
func clauses(words []word) (all [][]word) {
	from := 0
	for i, w := range words {
		if i > from && w.opensClause() {
			all, from = append(all, words[from:i]), i
		}
	}
	if from < len(words) {
		all = append(all, words[from:])
	}
	return all
}

func (w word) opensClause() bool {
	return clauseOpeners()[w.folded] ||
		w.before != " " && (strings.ContainsAny(w.before, ",;:()|—–，、；") && !strings.Contains(w.before, "](") || strings.Contains(w.before, " - "))
}

// anyOf reports whether one of the words is in a set of spellings.
func anyOf(words []word, set map[string]bool) bool {
	return slices.ContainsFunc(words, func(w word) bool { return set[w.folded] })
}

// wordAt gives a word that means nothing for an index outside words.
func wordAt(words []word, i int) word {
	if i < 0 || i >= len(words) {
		return word{meaning: &nothing}
	}
	return words[i]
}

var nothing meaning
