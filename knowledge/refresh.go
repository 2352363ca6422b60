package knowledge

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"path"
	"runtime"
	"strings"
	"time"

	"example.com/warrant/knowledge/extract"
	"golang.org/x/sync/errgroup"
)

const (
	// A folder of up to this many files is looked at before every search. A
	// larger one is trusted for a time that grows with its size.
	alwaysFresh  = 1000
	trustPerFile = 100 * time.Microsecond

	batchBytes = 16 << 20 // of text between commits
	batchTime  = 5 * time.Second
)

// refresh makes the index match the folder. Callers that wait together share one look.
func (x *Index) refresh(ctx context.Context) error {
	asked := time.Now()
	select {
	case x.refreshing <- struct{}{}:
		defer func() { <-x.refreshing }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil || asked.Before(x.freshUntil) {
		return ctx.Err()
	}
	began := time.Now()
	return x.look(ctx, func(f *folder) error {
		stored, err := x.storedDigest("files")
		if err == nil && (stored != f.digest || stored == "") {
			err = exclusively(ctx, x.path, func() error { return x.update(ctx, f, false) })
		}
		if err == nil && x.opts.Embedder != nil {
			err = x.embedPages(ctx, f.digest)
		}
		if err != nil {
			return err
		}
		if x.freshUntil = began; len(f.files) > alwaysFresh {
			x.freshUntil = time.Now().Add(time.Duration(len(f.files)) * trustPerFile)
		}
		return nil
	})
}

// A change is one file's way from the folder into the index.
type change struct {
	file
	name string // the document's id
	old  row

	same              bool // only the stamp or the id is new
	hash              []byte
	title, titleTerms string
	pages             [][]analysed
}

// A row is what the index remembers of a file. Its id is 0 if there is none.
type row struct {
	id          int64
	name, stamp string
	hash        []byte
}

// An analysed passage has its terms, separated by spaces.
type analysed struct {
	passage
	headingTerms, terms string
}

// update runs under the lock. f may be from before it was taken, unless it is recent.
func (x *Index) update(ctx context.Context, f *folder, recent bool) error {
	var name string
	var r row
	known := map[string]row{}
	err := each(x.db, `SELECT path, id, name, stamp, hash FROM files`, nil, []any{&name, &r.id, &r.name, &r.stamp, &r.hash}, func() { known[name] = r })
	if err != nil {
		return err
	}
	var stale []int
	ids := f.ids()
	for name := range known {
		if ids[name] == "" && !recent { // another process may have added it since
			return x.look(ctx, func(f *folder) error { return x.update(ctx, f, true) })
		}
	}
	for i, file := range f.files {
		if old := known[file.path]; old.stamp != file.stamp || file.stamp == unsettled || old.name != ids[file.path] {
			stale = append(stale, i)
		}
	}
	// Until the end, the index matches no state of the folder.
	if _, err := x.db.Exec(`DELETE FROM digests`); err != nil {
		return err
	}
	err = x.write(func(w *writer) {
		for name, old := range known {
			if ids[name] == "" {
				w.remove(old.id)
			}
		}
	})
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	workers := min(runtime.GOMAXPROCS(0), 4)
	queues := make([]chan *change, workers)
	for n := range queues {
		queues[n] = make(chan *change, 8)
		group.Go(func() error {
			s := stemmer{}
			for i := n; i < len(stale); i += workers {
				file := f.files[stale[i]]
				c := &change{file: file, name: ids[file.path], old: known[file.path]}
				if c.prepare(ctx, f, s); ctx.Err() != nil { // a cancelled reading is no fault of the file
					break
				}
				select {
				case queues[n] <- c:
				case <-ctx.Done():
				}
			}
			close(queues[n])
			return ctx.Err()
		})
	}
	group.Go(func() error { return x.store(queues, len(stale)) })
	if err := group.Wait(); err != nil {
		return err
	}
	return x.storeDigest("files", f.digest)
}

// store writes changes in the order of their files, and commits in batches.
func (x *Index) store(queues []chan *change, total int) error {
	x.progress("indexing", 0, total)
	for done, open := 0, true; open && done < total; {
		err := x.write(func(w *writer) {
			for start := time.Now(); w.err == nil && done < total && w.bytes < batchBytes && time.Since(start) < batchTime; {
				var c *change
				if c, open = <-queues[done%len(queues)]; !open {
					return
				}
				w.put(c)
				done++
				x.progress("indexing", done, total)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// prepare does all the work on a file that needs no database.
func (c *change) prepare(ctx context.Context, f *folder, s stemmer) {
	if c.problem != "" {
		return
	}
	data, err := f.read(c.file)
	if err != nil {
		c.problem, c.stamp = cause(err), unsettled // the next update tries again
		return
	}
	hash := sha256.Sum256(data)
	if c.hash = hash[:]; bytes.Equal(c.hash, c.old.hash) {
		c.same = true
		return
	}
	markdown, err := extract.Markdown(ctx, c.path, data)
	if err != nil {
		c.problem = strings.TrimPrefix(err.Error(), c.path+": ")
		return
	}
	title, passages := split(markdown, bondSection)
	if len(passages) == 0 {
		c.problem = "it has no text"
		return
	}
	base := strings.TrimSuffix(path.Base(c.path), path.Ext(c.path))
	c.title, c.titleTerms = cmp.Or(title, shorten(base, headingBytes)), s.terms(title)
	// People name files and folders for their topic too.
	for term := range strings.FieldsSeq(s.terms(strings.NewReplacer("-", " ", "_", " ").Replace(path.Dir(c.path) + " " + base))) {
		if !strings.Contains(" "+c.titleTerms, " "+term+" ") {
			c.titleTerms += term + " "
		}
	}
	for _, page := range paginate(passages) {
		var all []analysed
		for _, p := range page {
			all = append(all, analysed{p, s.terms(p.heading + "\n" + p.resume), s.terms(p.text)})
		}
		c.pages = append(c.pages, all)
	}
}

func (x *Index) write(do func(*writer)) error {
	return transact(x.db, nil, func(tx *sql.Tx) error {
		w := &writer{tx: tx, statements: map[string]*sql.Stmt{}, counts: termCounts{}}
		do(w)
		return w.finish()
	})
}
