package knowledge

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const typoFit = 0.85

// respell gives an unknown word the known terms that it could be a typo or an
// inflection of. Both keep the first letter, so only that range is read.
func (q *query) respell(c *concept) {
	typed := []rune(c.term)
	if len(typed) < 4 || strings.ContainsFunc(c.term, unicode.IsDigit) {
		return
	}
	var term string
	var passages int
	fits := map[string]float64{}
	first := string(typed[0])
	q.err = cmp.Or(q.err, each(q.tx, `SELECT term, passages FROM terms WHERE term > ? AND term < ? AND (abs(length(term) - ?) <= 2 OR substr(term, 1, 4) = ?)`,
		[]any{first, first + string(utf8.MaxRune), len(typed), string(typed[:4])}, []any{&term, &passages}, func() {
			if fit := resemblance(typed, []rune(term)); fit > 0 {
				fits[term] = fit + 0.01*min(math.Log(float64(passages)), 10)
			}
		}))
	best := slices.SortedFunc(maps.Keys(fits), func(a, b string) int { return cmp.Or(cmp.Compare(fits[b], fits[a]), cmp.Compare(a, b)) })
	if c.passages == 0 && len(best) > 0 && fits[best[0]] >= typoFit {
		c.meant = best[0]
	}
	for _, term := range best[:min(len(best), 3)] {
		q.addForm(c, term, fits[term])
	}
}

// resemblance is 0 unless two terms are probably one word. A short word is a
// slip away from many others, so less is forgiven in it.
func resemblance(a, b []rune) float64 {
	shorter, longer, shared := min(len(a), len(b)), max(len(a), len(b)), 0
	for shared < shorter && a[shared] == b[shared] {
		shared++
	}
	switch {
	case withinEdits(a, b, 1, shorter >= 6) && longer >= 5, longer >= 9 && withinEdits(a, b, 2, true):
		return typoFit
	case shared >= 5 && shorter-shared <= 2 && longer-shared <= shared:
		return 0.7
	}
	return 0
}

// withinEdits counts a swap of neighbours, a missing letter or an extra one
// as an edit, and if replace is set a wrong letter too.
func withinEdits(a, b []rune, edits int, replace bool) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 || edits == 0 {
		return len(a)+len(b) <= edits
	}
	edits--
	return withinEdits(a[1:], b, edits, replace) || withinEdits(a, b[1:], edits, replace) ||
		replace && withinEdits(a[1:], b[1:], edits, replace) ||
		len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && withinEdits(a[2:], b[2:], edits, replace)
}

// corrected mends the typos in text, which mislead an embedding model.
func (q *query) corrected(text string) string {
	words(text, func(w word) {
		for _, c := range q.concepts {
			if ending, ok := strings.CutPrefix(w.text, c.term); ok && c.meant != "" {
				text = strings.Replace(text, w.text, c.meant+ending, 1)
			}
		}
	})
	return text
}
