package knowledge

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"
	"strings"
)

const (
	wordPages    = 40 // proposed by FTS5
	meaningPages = 15 // proposed by the embedder
	maxHits      = 1000
	snippetBytes = 240
)

// A Hit is a document that a search found.
type Hit struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Snippet is from the passage that fits best.
	Snippet string `json:"snippet"`
	// Score orders the hits of one search. It does not compare two searches.
	Score float64 `json:"score"`
}

// Search returns the k documents that fit the query best, however weakly.
func (x *Index) Search(ctx context.Context, query string, k int) ([]Hit, error) {
	k = min(k, maxHits)
	q, matches, err := x.find(ctx, query, nil, k)
	hits, seen := []Hit{}, map[string]bool{}
	for _, m := range matches {
		if len(hits) < k && !seen[m.page.id] {
			seen[m.page.id] = true
			hits = append(hits, Hit{m.page.id, m.page.title, q.snippet(m.passage().text), math.Round(m.score*1e4) / 1e4})
		}
	}
	return hits, err
}

// A page is a run of a document's passages.
type page struct {
	key                   int64
	id, title, titleTerms string
	inDocument            int // how many passages the whole document has
	passages              []analysed
}

// loadPages reads the pages with keys from first up to end, which are of one file.
func loadPages(db querier, first, end int64) (pages []*page, err error) {
	var key int64
	var of page
	var p analysed
	err = each(db, `SELECT name, title, title_terms, passages FROM files WHERE id = ?`, []any{first / filePages},
		[]any{&of.id, &of.title, &of.titleTerms, &of.inDocument}, func() {})
	return pages, cmp.Or(err, each(db, `SELECT * FROM passages WHERE id >= ? AND id < ?`, []any{passageKey(first, 0), passageKey(end, 0)},
		[]any{&key, &p.headingTerms, &p.terms, &p.heading, &p.printed, &p.resume, &p.text}, func() {
			if key%pagePassages == 0 {
				of.key = key / pagePassages
				pages = append(pages, new(of))
			}
			last := pages[len(pages)-1]
			last.passages = append(last.passages, p)
		}))
}

// find returns the passages of the likeliest pages, best first. They are from
// at least that many documents, if so many match.
func (x *Index) find(ctx context.Context, question string, earlier []string, documents int) (q *query, matches []*match, err error) {
	err = x.view(ctx, func(tx *sql.Tx) error {
		q, err = understand(tx, question, earlier)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	var vector []byte
	if x.opts.Embedder != nil && strings.TrimSpace(question) != "" {
		text := q.corrected(shorten(question[:min(len(question), maxQueryBytes)], passageBytes))
		if q.leans {
			text = shorten(earlier[0], passageBytes/2) + " " + text
		}
		vectors, err := x.embed(ctx, []string{text})
		if err != nil {
			return nil, nil, err
		}
		vector = vectors[0]
	}
	err = x.read(func(tx *sql.Tx) error {
		keys, err := propose(tx, q, documents)
		if err != nil {
			return err
		}
		var near closeness
		if vector != nil {
			if near, err = x.compare(tx, vector, q.all.passages); err != nil {
				return err
			}
			keys = append(keys, near.nearest(max(meaningPages, documents))...)
		}
		slices.Sort(keys)
		var pages []*page
		for _, key := range slices.Compact(keys) {
			loaded, err := loadPages(tx, key, key+1)
			if err != nil {
				return err
			}
			pages = append(pages, loaded...)
		}
		matches = q.rank(pages, near)
		return nil
	})
	return q, matches, err
}

// propose asks FTS5 for the pages that share the question's words.
func propose(tx *sql.Tx, q *query, documents int) (keys []int64, err error) {
	match := q.match()
	if match == "" {
		return nil, nil
	}
	var key int64
	files := map[int64]bool{}
	err = each(tx, `SELECT rowid FROM pages WHERE pages MATCH ? ORDER BY bm25(pages, 3, 1) LIMIT ?`,
		[]any{match, 10 * max(wordPages, documents)}, []any{&key}, func() {
			if len(keys) < wordPages || len(files) < documents && !files[key/filePages] {
				keys, files[key/filePages] = append(keys, key), true
			}
		})
	return keys, err
}

// snippet starts at the sentence that has most of the question.
func (q *query) snippet(text string) string {
	var sentences []string
	for line := range strings.Lines(prose(text)) {
		if level, _ := heading(line); level == 0 {
			sentences = append(sentences, strings.SplitAfter(line, ". ")...)
		}
	}
	best, most := 0, 0.0
	for i, sentence := range sentences {
		if weight := q.tally(q.stemmer.terms(sentence)).dense; weight > most {
			best, most = i, weight
		}
	}
	return shorten(cmp.Or(strings.TrimSpace(strings.Join(sentences[best:], "")), text), snippetBytes)
}
