package knowledge

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"slices"
)

// closeness is how near each passage is to a question. Models differ in the
// range of their cosines, so it is only ever read against the folder's own.
type closeness struct {
	cosines         map[int64][]float32 // by page
	mean, deviation float64
	usual           float64 // the cosine of two passages taken at random
}

// standing is in standard deviations above the average passage.
func (c closeness) standing(cosine float32) float64 {
	return (float64(cosine) - c.mean) / c.deviation
}

// affinity is 1 for the same text, and 0 for one no nearer than any two passages are.
func (c closeness) affinity(cosine float32) float64 {
	return (float64(cosine) - c.usual) / max(1-c.usual, 0.01)
}

// nearest returns the n pages with the nearest passages.
func (c closeness) nearest(n int) (keys []int64) {
	type entry struct {
		key    int64
		cosine float32
	}
	entries := make([]entry, 0, len(c.cosines))
	for key, cosines := range c.cosines {
		entries = append(entries, entry{key, slices.Max(cosines)})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(b.cosine, a.cosine), cmp.Compare(a.key, b.key)) })
	for _, e := range entries[:min(len(entries), n)] {
		keys = append(keys, e.key)
	}
	return keys
}

func (x *Index) compare(tx *sql.Tx, question []byte, passages int) (closeness, error) {
	const samples = 48
	var key int64
	var data sql.RawBytes
	var sample [][]byte
	var n, width int
	var sum, squares float64
	c, resized := closeness{cosines: map[int64][]float32{}}, false
	err := each(tx, `SELECT page, width, data FROM vectors WHERE +model = ?`, []any{x.opts.Embedder.Name()}, []any{&key, &width, &data}, func() {
		if resized = resized || width != len(question) || len(data)%width != 0; resized {
			return
		}
		cosines := make([]float32, 0, len(data)/len(question))
		for vector := range slices.Chunk(data, len(question)) {
			if n%(passages/samples+1) == 0 {
				sample = append(sample, slices.Clone(vector))
			}
			near := cosine(question, vector)
			cosines, n, sum, squares = append(cosines, float32(near)), n+1, sum+near, squares+near*near
		}
		c.cosines[key] = cosines
	})
	if resized {
		return c, fmt.Errorf("embedding model %s has changed its width; delete the cache of indexes", x.opts.Embedder.Name())
	}
	c.mean = sum / float64(max(n, 1))
	c.deviation = max(math.Sqrt(max(squares/float64(max(n, 1))-c.mean*c.mean, 0)), 0.01)
	for i, a := range sample {
		for _, b := range sample[:i] {
			c.usual += cosine(a, b) / float64(len(sample)*(len(sample)-1)/2)
		}
	}
	return c, err
}

func cosine(a, b []byte) float64 {
	var ab, aa, bb int
	b = b[:len(a)]
	for i := range a {
		x, y := int(int8(a[i])), int(int8(b[i])) //nolint:gosec // the bytes are signed
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return float64(ab) / math.Sqrt(max(float64(aa)*float64(bb), 1))
}
