package knowledge

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
)

// An Embedder turns texts into vectors that lie close when their meanings do.
type Embedder interface {
	// Name identifies the model. Vectors are cached under it.
	Name() string
	// Embed returns one vector for each text.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

const (
	embedBatch  = 32
	cacheSchema = `CREATE TABLE embeddings (key BLOB PRIMARY KEY, vector BLOB NOT NULL);`
)

// embedPages gives vectors to the pages that have none. Each batch is saved as
// it arrives, in a cache that all folders share and that is keyed by content.
func (x *Index) embedPages(ctx context.Context, digest string) error {
	model := x.opts.Embedder.Name()
	if stored, err := x.storedDigest("model " + model); err != nil || stored == digest && stored != "" {
		return err
	}
	var key int64
	var keys []int64
	var n, total, done int
	err := each(x.db, `SELECT id / ?1, count(*) FROM passages WHERE id / ?1 NOT IN (SELECT page FROM vectors WHERE model = ?2) GROUP BY 1`,
		[]any{pagePassages, model}, []any{&key, &n}, func() { keys, total = append(keys, key), total+n })
	if err != nil {
		return err
	}
	path, err := x.cacheFile("embeddings.db")
	if err != nil {
		return err
	}
	cache, err := openDatabase(ctx, path, cacheSchema)
	if err != nil {
		return fmt.Errorf("the cache of embeddings, which is safe to delete: %v", err) //nolint:errorlint // its damage is not the index's
	}
	defer cache.Close()
	x.progress("embedding", 0, total)
	for len(keys) > 0 {
		var batch []*page
		var texts []string
		for ; len(keys) > 0 && len(texts) < embedBatch; keys = keys[1:] {
			pages, err := loadPages(x.db, keys[0], keys[0]+1)
			if err != nil {
				return err
			}
			for _, page := range pages {
				batch = append(batch, page)
				for _, p := range page.passages {
					texts = append(texts, embeddedText(page.title, p.passage))
				}
			}
		}
		vectors, err := x.embedCached(ctx, cache, texts)
		if err != nil {
			return err
		}
		err = x.write(func(w *writer) {
			for _, page := range batch {
				w.exec(`INSERT OR REPLACE INTO vectors SELECT ?, ?, ?, ? FROM files WHERE id = ?`,
					page.key, model, len(vectors[0]), slices.Concat(vectors[:len(page.passages)]...), page.key/filePages)
				vectors = vectors[len(page.passages):]
			}
		})
		if err != nil {
			return err
		}
		done += len(texts)
		x.progress("embedding", done, total)
	}
	return x.storeDigest("model "+model, digest)
}

// embeddedText puts a passage under its title and headings, without the
// markup that would use up a small model's window.
func embeddedText(title string, p passage) string {
	text := []string{strings.TrimSuffix(title+headingSeparator+p.heading, headingSeparator) + ":"}
	opening := true
	for line := range strings.Lines(prose(p.text)) {
		if level, _ := heading(line); opening && (level > 0 || strings.TrimSpace(line) == "") {
			continue
		}
		opening = false
		for field := range strings.FieldsSeq(line) {
			if field = strings.Trim(field, "*`|#!"); strings.Trim(field, "-:|=") != "" {
				text = append(text, field)
			}
		}
	}
	return strings.Join(text, " ")
}

func (x *Index) embedCached(ctx context.Context, cache *sql.DB, texts []string) ([][]byte, error) {
	key := func(text string) []byte {
		sum := sha256.Sum256([]byte(x.opts.Embedder.Name() + "\x00" + text))
		return sum[:]
	}
	vectors := make([][]byte, len(texts))
	var missing []string
	for i, text := range texts {
		if err := each(cache, `SELECT vector FROM embeddings WHERE key = ?`, []any{key(text)}, []any{&vectors[i]}, func() {}); err != nil {
			return nil, err
		}
		if vectors[i] == nil {
			missing = append(missing, text)
		}
	}
	if len(missing) == 0 {
		return vectors, ctx.Err()
	}
	fresh, err := x.embed(ctx, missing)
	if err != nil {
		return nil, err
	}
	return vectors, transact(cache, nil, func(tx *sql.Tx) error {
		for i := range vectors {
			if vectors[i] == nil {
				vectors[i], fresh = fresh[0], fresh[1:]
				if _, err := tx.Exec(`INSERT OR REPLACE INTO embeddings VALUES (?, ?)`, key(texts[i]), vectors[i]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// embed returns vectors of one signed byte a dimension.
func (x *Index) embed(ctx context.Context, texts []string) ([][]byte, error) {
	vectors, err := x.opts.Embedder.Embed(ctx, texts)
	if err == nil && (len(vectors) != len(texts) || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) })) {
		err = fmt.Errorf("it did not return %d vectors of one width", len(texts))
	}
	if err != nil {
		return nil, fmt.Errorf("embedding model %s: %w", x.opts.Embedder.Name(), err)
	}
	packed := make([][]byte, len(vectors))
	for i, vector := range vectors {
		scale := 127 / max(slices.Max(vector), -slices.Min(vector), 1e-20)
		for _, v := range vector {
			packed[i] = append(packed[i], byte(int8(math.Round(float64(v*scale)))))
		}
	}
	return packed, nil
}
