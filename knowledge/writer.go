package knowledge

import (
	"database/sql"
	"maps"
	"slices"
	"strings"
)

// A writer changes the index within one transaction. After an error it does nothing.
type writer struct {
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	counts     termCounts
	serial     int // numbers pages and passages as they are counted
	bytes      int
	err        error
}

// termCounts says in how many more passages and pages each term stands.
type termCounts map[string]*termCount

type termCount struct{ passages, pages, uses, lastSeen int }

// everyPassage is a term that no text can have. It counts everything.
const everyPassage = "*"

func (w *writer) exec(query string, args ...any) (id int64) {
	if w.err == nil && w.statements[query] == nil {
		w.statements[query], w.err = w.tx.Prepare(query)
	}
	if w.err != nil {
		return 0
	}
	var result sql.Result
	if result, w.err = w.statements[query].Exec(args...); w.err == nil {
		id, w.err = result.LastInsertId()
	}
	return id
}

func (w *writer) put(c *change) {
	if c.same {
		w.exec(`UPDATE files SET name = ?, stamp = ? WHERE id = ?`, c.name, c.stamp, c.old.id)
		return
	}
	if c.old.id != 0 {
		w.remove(c.old.id)
	}
	passages := 0
	for _, page := range c.pages {
		passages += len(page)
	}
	file := w.exec(`INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)`, c.path, c.name, c.stamp, c.hash, c.title, c.titleTerms, passages, c.problem)
	for n, page := range c.pages {
		var body strings.Builder
		for i, p := range page {
			w.exec(`INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)`,
				passageKey(pageKey(file, n), i), p.headingTerms, p.terms, p.heading, p.printed, p.resume, p.text)
			body.WriteString(p.terms)
			w.bytes += len(p.text)
		}
		w.exec(`INSERT INTO pages (rowid, title, body) VALUES (?, ?, ?)`, pageKey(file, n), c.titleTerms+page[0].headingTerms, body.String())
		w.count(c.titleTerms, page, 1)
	}
}

func (w *writer) remove(file int64) {
	first, end := pageKey(file, 0), pageKey(file+1, 0)
	var pages []*page
	if w.err == nil {
		pages, w.err = loadPages(w.tx, first, end)
	}
	for _, p := range pages {
		w.count(p.titleTerms, p.passages, -1)
		w.exec(`DELETE FROM pages WHERE rowid = ?`, p.key)
	}
	w.exec(`DELETE FROM passages WHERE id >= ? AND id < ?`, passageKey(first, 0), passageKey(end, 0))
	w.exec(`DELETE FROM vectors WHERE page >= ? AND page < ?`, first, end)
	w.exec(`DELETE FROM files WHERE id = ?`, file)
}

// count adds a page's terms to the statistics, or with sign -1 takes them out.
func (w *writer) count(titleTerms string, page []analysed, sign int) {
	pageStart, length := w.serial, 0
	add := func(term string) *termCount {
		c := w.counts[term]
		if c == nil {
			c = &termCount{}
			w.counts[strings.Clone(term)] = c
		}
		if c.lastSeen <= pageStart {
			c.pages += sign
		}
		if c.lastSeen != w.serial {
			c.passages += sign
		}
		c.lastSeen = w.serial
		return c
	}
	for _, p := range page {
		w.serial++
		for _, terms := range [...]string{everyPassage, titleTerms, p.headingTerms} {
			for term := range strings.FieldsSeq(terms) {
				add(term)
			}
		}
		for term := range strings.FieldsSeq(p.terms) {
			add(term).uses += sign
			length++
		}
	}
	add(everyPassage).uses += sign * length
}

func (w *writer) finish() error {
	for _, term := range slices.Sorted(maps.Keys(w.counts)) {
		c := w.counts[term]
		w.exec(`INSERT INTO terms VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET passages = passages + ?2, pages = pages + ?3, uses = uses + ?4`, term, c.passages, c.pages, c.uses)
		if c.passages <= 0 {
			w.exec(`DELETE FROM terms WHERE term = ? AND passages = 0`, term)
		}
	}
	return w.err
}
