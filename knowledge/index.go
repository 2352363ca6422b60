// Package knowledge turns a folder of documents into evidence for an agent.
//
// Each file becomes Markdown, which is cut into passages at its headings.
// Passages are grouped into pages, and a page is one row of a SQLite FTS5
// index. The index is a cache: it follows the folder by itself, and is rebuilt
// if it is lost or damaged.
//
// A search has two stages. FTS5, and the [Embedder] if there is one, propose a
// few dozen pages. Their passages are then ranked in Go by their words,
// headings, phrases and meaning. Rank says which passage is best, not whether
// it is any good, so a second formula weighs its lead over the others against
// what it lacks of the question. That is [warrant.Source.Score], on which [Quote] decides.
package knowledge

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Options adjust an [Index]. The zero value is ready to use.
type Options struct {
	// CacheDir holds indexes and embeddings. The default is "warrant" in the user's cache folder.
	CacheDir string
	// Embedder, if set, lets a search match by meaning as well as by words.
	Embedder Embedder
	// Progress is told of work on changed documents. The stage is "indexing",
	// which counts files, or "embedding", which counts passages.
	Progress func(stage string, done, total int)
}

// An Index searches a folder, and notices added, changed and deleted files by
// itself. It is safe for concurrent use, also by several processes.
type Index struct {
	opts Options
	dir  string // empty for an index of fsys
	fsys fs.FS
	path string // of the database; empty if it is in memory
	db   *sql.DB

	refreshing chan struct{} // a lock that a context can give up on
	freshUntil time.Time
}

// A Document is one file of the folder.
type Document struct {
	// ID is the path without its extension. Where that would name two files,
	// Markdown keeps it and the others keep their extensions.
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
	// Path is relative to the folder, with forward slashes.
	Path     string `json:"path"`
	Passages int    `json:"passages"`
	// LeftOut says why the file is not in the index, and is empty if it is.
	LeftOut string `json:"left_out,omitempty"`
	// Markdown is the whole text. Only [Index.Read] sets it.
	Markdown string `json:"markdown,omitempty"`
}

// ErrNotFound is wrapped by the error for an id that names no document.
var ErrNotFound = errors.New("no such document")

// Open brings the index of the folder dir up to date. If it is interrupted,
// the next call goes on where it stopped.
func Open(ctx context.Context, dir string, opts Options) (*Index, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("documents folder: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("documents folder: %s is a file; name the folder that holds it", dir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	x := &Index{opts: opts, dir: dir}
	sum := sha256.Sum256([]byte(dir))
	if x.path, err = x.cacheFile(fmt.Sprintf("index-%d-%x.db", format, sum[:10])); err != nil {
		return nil, err
	}
	if err = x.open(ctx); isDamage(err) {
		removeDatabase(x.path)
		err = x.open(ctx)
	}
	if err != nil {
		return nil, err
	}
	return x, nil
}

// OpenFS indexes fsys in memory, which suits a few embedded guides.
func OpenFS(ctx context.Context, fsys fs.FS, opts Options) (*Index, error) {
	x := &Index{opts: opts, fsys: fsys}
	if err := x.open(ctx); err != nil {
		return nil, err
	}
	return x, nil
}

func (x *Index) open(ctx context.Context) (err error) {
	x.refreshing = make(chan struct{}, 1)
	if x.db, err = openDatabase(ctx, x.path, indexSchema); err != nil {
		return err
	}
	if err = x.refresh(ctx); err != nil {
		x.db.Close()
	}
	return err
}

// Close releases the index.
func (x *Index) Close() error { return x.db.Close() }

func (x *Index) cacheFile(name string) (string, error) {
	dir := x.opts.CacheDir
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no folder for the index: %w", err)
		}
		dir = filepath.Join(cache, "warrant")
	}
	// The index holds the documents' text, so it is for its owner alone.
	dir = filepath.Join(dir, "knowledge")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("no folder for the index: %w", err)
	}
	return filepath.Abs(filepath.Join(dir, name))
}

func (x *Index) progress(stage string, done, total int) {
	if x.opts.Progress != nil && total > 0 {
		x.opts.Progress(stage, done, total)
	}
}

// view runs read on one up-to-date state of the index.
func (x *Index) view(ctx context.Context, read func(*sql.Tx) error) error {
	if err := x.refresh(ctx); err != nil {
		return err
	}
	return x.read(read)
}

func (x *Index) read(read func(*sql.Tx) error) error {
	err := transact(x.db, &sql.TxOptions{ReadOnly: true}, read)
	if isDamage(err) {
		removeDatabase(x.path)
		return fmt.Errorf("the index was damaged, and will be rebuilt at the next start: %w", err)
	}
	return err
}

// Documents lists the folder's files by path, with those that were left out.
// Hidden files are not listed.
func (x *Index) Documents(ctx context.Context) ([]Document, error) {
	documents := []Document{}
	err := x.view(ctx, func(tx *sql.Tx) error {
		var d Document
		return each(tx, `SELECT name, title, path, passages, problem FROM files ORDER BY path`, nil,
			[]any{&d.ID, &d.Title, &d.Path, &d.Passages, &d.LeftOut}, func() { documents = append(documents, d) })
	})
	return documents, err
}

// Read returns a document with its whole text. It also takes a path for an id.
func (x *Index) Read(ctx context.Context, id string) (Document, error) {
	document, pages, err := x.pages(ctx, id)
	var all []passage
	for _, page := range pages {
		all = append(all, page...)
	}
	document.Markdown = join(all)
	return document, err
}

func (x *Index) pages(ctx context.Context, id string) (d Document, pages [][]passage, err error) {
	err = x.view(ctx, func(tx *sql.Tx) error {
		var file, key int64
		const find = `SELECT id, name, title, path, passages, problem FROM files WHERE `
		scan := []any{&file, &d.ID, &d.Title, &d.Path, &d.Passages, &d.LeftOut}
		err := tx.QueryRow(find+`name = ?`, id).Scan(scan...)
		if errors.Is(err, sql.ErrNoRows) {
			err = tx.QueryRow(find+`path = ?1 COLLATE NOCASE OR name = ?1 COLLATE NOCASE ORDER BY path = ?1 DESC, path`, id).Scan(scan...)
		}
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return fmt.Errorf("%w: %q", ErrNotFound, id)
		case err != nil:
			return err
		case d.LeftOut != "":
			return fmt.Errorf("%w: %s was left out: %s", ErrNotFound, d.Path, d.LeftOut)
		}
		var p passage
		return each(tx, `SELECT id, text, heading, printed, resume FROM passages WHERE id >= ? AND id < ?`,
			[]any{passageKey(pageKey(file, 0), 0), passageKey(pageKey(file+1, 0), 0)},
			[]any{&key, &p.text, &p.heading, &p.printed, &p.resume}, func() {
				if key%pagePassages == 0 {
					pages = append(pages, nil)
				}
				pages[len(pages)-1] = append(pages[len(pages)-1], p)
			})
	})
	return d, pages, err
}
