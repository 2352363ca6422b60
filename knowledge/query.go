package knowledge

import (
	"cmp"
	"database/sql"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxQueryBytes = 16 << 10
	maxConcepts   = 128
	maxSpellings  = 8 // unknown words that are looked up for typos
)

// A concept is one word of a question, with the terms that may stand for it.
type concept struct {
	term     string
	forms    map[string]float64 // the known terms, and how well each stands for it
	passages int                // how many have it
	pages    int
	emphasis float64 // 1 for a plain word of the question itself
	rarity   float64
	repeats  int
	burst    float64
	headed   bool
	everyday bool
	name     bool // written like a product or a code
	asked    bool // in the sentence that asks
	earlier  bool // from the conversation only
}

func (c *concept) weight() float64 { return c.emphasis * c.rarity }

// A query is a question as the index understands it.
type query struct {
	concepts []*concept
	units    map[string]bool
	pairs    map[[2]int]bool // concepts that stood side by side
	passages int             // in the index
	pages    int
	length   float64 // of the average passage, in terms

	forms   map[string][]form
	tx      *sql.Tx
	stemmer stemmer
	err     error
}

// understand reads a question, and with less weight what was said before it, latest first.
func understand(tx *sql.Tx, question string, earlier []string) (*query, error) {
	q := &query{tx: tx, stemmer: stemmer{}, pairs: map[[2]int]bool{}}
	all, terms := q.lookUp(everyPassage), q.lookUp(everyTerm).passages
	q.passages, q.pages = all.passages, all.pages
	q.length = max(float64(terms)/float64(max(q.passages, 1)), 1)
	q.read(question, 1)
	own := len(q.concepts)
	q.units = units(question, q.stemmer)
	for i, text := range earlier {
		q.read(text, P["ctx"]*math.Pow(P["decay"], float64(i)))
	}
	spellings := 0
	for i, c := range q.concepts {
		c.earlier = i >= own
		if c.passages == 0 && !c.everyday && spellings < maxSpellings {
			spellings++
			q.respell(c)
		}
		for _, other := range synonyms()[c.term] {
			q.addForm(c, other, P["syn"])
		}
		c.rarity = math.Log(1 + (float64(q.passages-c.passages)+0.5)/(float64(c.passages)+0.5))
		c.emphasis *= 1 + P["rep"]*math.Log(float64(c.repeats))
		if len(c.forms) > 0 {
			c.rarity *= math.Pow(min(c.burst, P["bcap"])/2, P["burst"]) * math.Pow(c.rarity/4, P["idfp"])
		}
		if !c.headed && !c.name {
			c.rarity *= P["unh"]
		}
		if c.everyday {
			c.emphasis *= P["everyday"]
		}
		if c.asked {
			c.emphasis *= P["asked"]
		}
		if c.name {
			c.emphasis *= P["name"]
		}
	}
	return q, q.err
}

func (q *query) lookUp(term string) (c termCount) {
	q.err = cmp.Or(q.err, each(q.tx, `SELECT passages, pages, uses, headed FROM terms WHERE term = ?`, []any{term}, []any{&c.passages, &c.pages, &c.uses, &c.headed}, func() {}))
	return c
}

func (q *query) addForm(c *concept, term string, fit float64) {
	if term == "" || c.forms[term] > 0 {
		return
	}
	if n := q.lookUp(term); n.passages > 0 {
		passages, pages := n.passages, n.pages
		if len(c.forms) == 0 {
			c.burst, c.headed = max(float64(n.uses)/float64(pages), 1), n.headed > 0
		}
		c.forms[term] = fit
		c.passages, c.pages = max(c.passages, int(fit*fit*float64(passages)), 1), max(c.pages, pages)
	}
}

func (q *query) read(text string, emphasis float64) {
	text = text[:min(len(text), maxQueryBytes)]
	var all []word
	words(text, func(w word) { all = append(all, w) })
	foreign := language(all)
	last, sentence := -1, []*concept{}
	for i, w := range all {
		opens := i == 0 || strings.ContainsAny(w.after, "?!\n") || strings.Contains(w.after, ". ") || strings.Contains(w.after, ": ")
		if opens {
			for _, c := range sentence {
				c.asked = c.asked || strings.Contains(w.after, "?")
			}
			sentence = nil
		}
		term := q.stemmer.term(w.text)
		if term == "" || foreign[fold(w.text)] {
			continue
		}
		n := slices.IndexFunc(q.concepts, func(c *concept) bool { return c.term == term })
		if n < 0 {
			if n = len(q.concepts); n == maxConcepts {
				continue
			}
			q.concepts = append(q.concepts, &concept{term: term, forms: map[string]float64{}, emphasis: emphasis, everyday: everydayWords()[term]})
			q.addForm(q.concepts[n], term, 1)
		}
		c := q.concepts[n]
		if emphasis == c.emphasis {
			c.repeats++
			sentence = append(sentence, c)
		}
		c.name = c.name || !c.everyday && strings.ContainsFunc(w.text[btoi(opens):], unicode.IsUpper)
		if i > 0 {
			q.addForm(c, q.stemmer.term(compound(all[i-1].text, w)), 1)
		}
		if i+1 < len(all) {
			q.addForm(c, q.stemmer.term(compound(w.text, all[i+1])), 1)
		}
		if last >= 0 && last != n && !opens {
			q.pairs[[2]int{last, n}] = true
		}
		last = n
	}
	for _, c := range sentence {
		c.asked = c.asked || emphasis == 1
	}
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// language returns the stop words of a question that is not in English.
func language(all []word) (stop map[string]bool) {
	count := func(set map[string]bool) (n int) {
		for _, w := range all {
			n += btoi(set[fold(w.text)] && !strings.ContainsFunc(w.text[1:], unicode.IsUpper))
		}
		return n
	}
	most := count(stopWords())
	for _, set := range foreignStopWords {
		if n := count(set()); n > most {
			most, stop = n, set()
		}
	}
	return stop
}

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
				fits[term] = fit + 0.01*math.Log(float64(passages))
			}
		}))
	best := slices.SortedFunc(maps.Keys(fits), func(a, b string) int { return cmp.Or(cmp.Compare(fits[b], fits[a]), cmp.Compare(a, b)) })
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
		return 0.85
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

// match gives the FTS5 query. Ranking costs time for each page that matches,
// so in a large index the commonest words are left to the second stage.
func (q *query) match() string {
	const rowBudget = 6000
	var terms []string
	rows := 0
	for _, c := range slices.SortedStableFunc(slices.Values(q.concepts), func(a, b *concept) int { return cmp.Compare(b.weight(), a.weight()) }) {
		if len(terms) > 0 && (rows+c.pages > rowBudget || c.everyday && len(terms) > 3) {
			continue
		}
		rows += c.pages
		for _, term := range slices.Sorted(maps.Keys(c.forms)) {
			if c.forms[term] > P["syn"] || c.forms[c.term] == 0 {
				terms = append(terms, `"`+term+`"`)
			}
		}
	}
	return strings.Join(terms, " OR ")
}
