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
	synonymFit    = 0.5
)

// A concept is one word of a question, with the terms that may stand for it.
type concept struct {
	term      string
	meant     string             // the term that it is a typo of
	forms     map[string]float64 // the known terms, and how well each stands for it
	termCount                    // of the first form
	reach     int                // how many pages have its commonest form
	emphasis  float64            // 1 in the question itself
	weight    float64
	repeats   int
	everyday  bool
	name      bool // written like a product or a code
	asked     bool // in a sentence that asks
}

// A query is a question as the index understands it.
type query struct {
	concepts []*concept
	own      int  // how many concepts are the question's; the rest are from the conversation
	leans    bool // on the conversation
	embedded bool // it was matched by meaning too
	forms    map[string][]form
	pairs    map[[2]int]bool // concepts that stood side by side
	units    map[string]bool // of the figure that it asks for
	code     bool            // it asks what to type
	all      termCount       // the whole index

	tx      *sql.Tx
	stemmer stemmer
	err     error
}

// A form is a term's way of standing for a concept.
type form struct {
	concept int
	fit     float64
}

// understand reads a question, and with less weight what was said before it, latest first.
func understand(tx *sql.Tx, question string, earlier []string) (*query, error) {
	q := &query{tx: tx, stemmer: stemmer{}, forms: map[string][]form{}, pairs: map[[2]int]bool{}}
	q.all = q.lookUp(everyPassage)
	question = question[:min(len(question), maxQueryBytes)]
	inflected := q.read(question, 1)
	q.own, q.units = len(q.concepts), units(question, q.stemmer)
	q.code = slices.ContainsFunc(q.concepts, func(c *concept) bool { return codeWords()[c.term] })
	q.leans = len(earlier) > 0 && leans(question)
	emphasis := 0.2
	if q.leans {
		emphasis = 0.6
	}
	for _, text := range earlier {
		q.read(text[:min(len(text), maxQueryBytes)], emphasis)
		emphasis *= 0.6
	}
	spellings := 0
	for i, c := range q.concepts {
		if (c.passages == 0 || inflected) && !c.everyday && spellings < maxSpellings {
			spellings++
			q.respell(c)
		}
		for _, other := range synonyms()[c.term] {
			q.addForm(c, other, synonymFit)
		}
		for term, fit := range c.forms {
			q.forms[term] = append(q.forms[term], form{i, fit})
		}
		c.weigh(q.all.passages)
	}
	return q, q.err
}

// weigh starts from the word's rarity. But the chatter in a rambling question is
// rare too, so a word also counts for being a topic, which a page repeats.
func (c *concept) weigh(passages int) {
	rarity := math.Log(1 + (float64(passages-c.passages)+0.5)/(float64(c.passages)+0.5))
	c.weight = c.emphasis * rarity * (1 + 0.8*math.Log(float64(c.repeats)))
	if c.pages > 0 {
		c.weight *= math.Pow(min(max(float64(c.uses)/float64(c.pages), 1), 4)/2, 0.3)
	}
	if c.everyday {
		c.weight /= 2
	}
}

// leans reports whether a question needs the one before it, as "And on a Mac?" does.
func leans(question string) bool {
	var topics, n int
	refers, s := false, stemmer{}
	words(question, func(w word) {
		term, folded := s.term(w.text), fold(w.text)
		topics += btoi(term != "" && !everydayWords()[term])
		refers = refers || topics < 3 && referringWords()[folded] && !isAcronym(w.text) || n == 0 && folded == "and" || n == 1 && folded == "about"
		n++
	})
	return topics == 0 || refers && topics <= 4
}

func (q *query) lookUp(term string) (c termCount) {
	q.err = cmp.Or(q.err, each(q.tx, `SELECT passages, pages, uses FROM terms WHERE term = ?`,
		[]any{term}, []any{&c.passages, &c.pages, &c.uses}, func() {}))
	return c
}

func (q *query) addForm(c *concept, term string, fit float64) {
	if term == "" || c.forms[term] > 0 {
		return
	}
	if n := q.lookUp(term); n.passages > 0 {
		if len(c.forms) == 0 {
			c.pages, c.uses = n.pages, n.uses
		}
		c.forms[term] = fit
		c.passages, c.reach = max(c.passages, int(fit*fit*float64(n.passages)), 1), max(c.reach, n.pages)
	}
}

// read adds a text's concepts, and reports whether it is in another language than English.
func (q *query) read(text string, emphasis float64) bool {
	var all []word
	words(text, func(w word) { all = append(all, w) })
	foreign := language(all)
	last, sentence := -1, []*concept{}
	asking := func() {
		for _, c := range sentence {
			c.asked = emphasis == 1
		}
	}
	for i, w := range all {
		opens := i == 0 || strings.ContainsAny(w.after, "?!\n") || strings.Contains(w.after, ". ") || strings.Contains(w.after, ": ")
		if strings.Contains(w.after, "?") {
			asking()
		}
		if opens {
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
		_, first := utf8.DecodeRuneInString(w.text)
		c.name = c.name || !c.everyday && strings.ContainsFunc(w.text[first*btoi(opens):], unicode.IsUpper)
		if i > 0 {
			q.addForm(c, q.stemmer.term(compound(all[i-1].text, w)), 1)
		}
		if i+1 < len(all) {
			q.addForm(c, q.stemmer.term(compound(w.text, all[i+1])), 1)
		}
		if last >= 0 && last != n && !opens {
			q.pairs[[2]int{min(last, n), max(last, n)}] = true
		}
		last = n
	}
	asking()
	return foreign != nil || strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// language returns the stop words of a question that is not in English.
func language(all []word) (stop map[string]bool) {
	var plain []string
	for _, w := range all {
		if !strings.ContainsFunc(w.text[1:], unicode.IsUpper) {
			plain = append(plain, fold(w.text))
		}
	}
	count := func(set map[string]bool) (n int) {
		for _, w := range plain {
			n += btoi(set[w])
		}
		return n
	}
	most := count(stopWords())
	if 3*most >= len(plain) {
		return nil
	}
	for _, set := range foreignStopWords {
		if n := count(set()); n > most {
			most, stop = n, set()
		}
	}
	return stop
}

// match gives the FTS5 query. Ranking costs time for each page that matches,
// so in a large index the commonest words are left to the second stage.
func (q *query) match() string {
	const rowBudget = 6000
	var terms []string
	rows := 0
	for _, c := range slices.SortedStableFunc(slices.Values(q.concepts), func(a, b *concept) int { return cmp.Compare(b.weight, a.weight) }) {
		if len(terms) > 0 && (rows+c.reach > rowBudget || c.everyday && len(terms) > 3) {
			continue
		}
		rows += c.reach
		for _, term := range slices.Sorted(maps.Keys(c.forms)) {
			if c.forms[term] > synonymFit || c.forms[c.term] == 0 {
				terms = append(terms, `"`+term+`"`)
			}
		}
	}
	return strings.Join(terms, " OR ")
}
