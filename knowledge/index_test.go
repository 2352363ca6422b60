package knowledge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

type files = map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write returns once the files are old enough for their stamps to be trusted.
func write(t testing.TB, dir string, texts files) string {
	t.Helper()
	for name, text := range texts {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	time.Sleep(30 * time.Millisecond)
	return dir
}

func open(t testing.TB, dir string, opts Options) *Index {
	t.Helper()
	if opts.CacheDir == "" {
		opts.CacheDir = t.TempDir()
	}
	x, err := Open(t.Context(), dir, opts)
	check(t, err)
	t.Cleanup(func() { x.Close() })
	return x
}

func indexOf(t testing.TB, texts files) *Index {
	t.Helper()
	return open(t, write(t, t.TempDir(), texts), Options{})
}

func found(t testing.TB, x *Index, query string) (ids []string) {
	t.Helper()
	hits, err := x.Search(t.Context(), query, 10)
	check(t, err)
	for _, hit := range hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

func expect(t testing.TB, x *Index, query string, want ...string) {
	t.Helper()
	if got := found(t, x, query); !slices.Equal(got, want) {
		t.Errorf("%q found %q, want %q", query, got, want)
	}
}

func numbered(n int) files {
	texts := files{}
	for i := range n {
		texts[fmt.Sprintf("d%d.md", i)] = fmt.Sprintf("# Room r%d\n\nThe room has a projector and key k%d.\n", i, i)
	}
	return texts
}

func TestFollowsTheFolder(t *testing.T) {
	dir := write(t, t.TempDir(), files{"a.md": "apple", "b.md": "banana"})
	x := open(t, dir, Options{})
	expect(t, x, "apple", "a")

	// The same size and modification time, and no pause before the search.
	path := filepath.Join(dir, "a.md")
	before := must(os.Stat(path)).ModTime()
	check(t, os.WriteFile(path, []byte("melon"), 0o600))
	expect(t, x, "melon", "a")
	check(t, os.WriteFile(path, []byte("lemon"), 0o600))
	check(t, os.Chtimes(path, before, before.Add(time.Millisecond)))
	expect(t, x, "lemon", "a")
	expect(t, x, "apple")

	check(t, os.Rename(filepath.Join(dir, "b.md"), filepath.Join(dir, "c.md")))
	expect(t, x, "banana", "c")
	check(t, os.Remove(path))
	expect(t, x, "lemon")
}

func TestUpdatesLeaveWhatAFreshIndexHas(t *testing.T) {
	dir := write(t, t.TempDir(), numbered(20))
	x := open(t, dir, Options{})
	write(t, dir, files{"d3.md": "# Hall\n\n## Stage\n\nNo projector here.", "new.md": "A spare projector."})
	check(t, os.Remove(filepath.Join(dir, "d4.md")))
	statistics := func(x *Index) (rows []string) {
		found(t, x, "projector")
		var row string
		check(t, each(x.db, `SELECT concat_ws(' ', term, passages, pages, uses) FROM terms`, nil, []any{&row}, func() { rows = append(rows, row) }))
		return rows
	}
	if got, want := statistics(x), statistics(open(t, dir, Options{})); !slices.Equal(got, want) {
		t.Errorf("updated: %q\nfresh: %q", got, want)
	}
}

func TestOneChangedFileIsOneFilesWork(t *testing.T) {
	dir, work := write(t, t.TempDir(), numbered(50)), 0
	opts := Options{CacheDir: t.TempDir(), Progress: func(_ string, _, total int) { work = total }}
	for _, step := range []struct {
		change files
		want   int
	}{{nil, 50}, {nil, 0}, {files{"d7.md": "changed"}, 1}} {
		work = 0
		if open(t, write(t, dir, step.change), opts); work != step.want {
			t.Errorf("%d files were read, want %d", work, step.want)
		}
	}
}

func TestInterruptedIndexingGoesOn(t *testing.T) {
	dir, cache := write(t, t.TempDir(), numbered(200)), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Open(ctx, dir, Options{CacheDir: cache, Progress: func(_ string, done, _ int) {
		if done == 50 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	left := 0
	x := open(t, dir, Options{CacheDir: cache, Progress: func(_ string, _, total int) { left = total }})
	if n := len(must(x.Documents(t.Context()))); left == 0 || left > 150 || n != 200 {
		t.Errorf("%d files were left, and %d are in", left, n)
	}
}

func TestIDsAndWhatIsLeftOut(t *testing.T) {
	outside := write(t, t.TempDir(), files{"secret.md": "secret"})
	dir := write(t, t.TempDir(), files{
		"vpn.html": "<p>web</p>", "vpn.md": "# VPN\n\nsteps", "sub/Notes.TXT": "notes", "empty.md": "\n", "logo.png": "x",
		".env.md": "secret", ".git/a.md": "secret", "~$lock.docx": "x",
	})
	want := files{"vpn.html": "", "vpn": "", "sub/Notes": "", "empty": "no text", "logo.png": "not read"}
	if os.Symlink(filepath.Join(outside, "secret.md"), filepath.Join(dir, "out.md")) == nil {
		check(t, os.Symlink(".env.md", filepath.Join(dir, "hidden.md")))
		check(t, os.Symlink("vpn.md", filepath.Join(dir, "alias.md")))
		want["out.md"], want["hidden.md"], want["alias"] = "out of the folder", "hidden", ""
	}
	x := open(t, dir, Options{})
	documents := must(x.Documents(t.Context()))
	for _, d := range documents {
		if why, ok := want[d.ID]; !ok || !strings.Contains(d.LeftOut, why) || (why == "") != (d.LeftOut == "") {
			t.Errorf("got %+v, want it left out for %q", d, why)
		}
	}
	if len(documents) != len(want) {
		t.Errorf("got %+v", documents)
	}
	expect(t, x, "secret")
	for _, id := range []string{"../" + filepath.Base(outside) + "/secret", filepath.Join(outside, "secret.md"), ".env", "out", "out.md", ""} {
		if _, err := x.Read(t.Context(), id); !errors.Is(err, ErrNotFound) {
			t.Errorf("reading %q: %v", id, err)
		}
	}
	for _, id := range []string{"vpn", "VPN", "vpn.md"} {
		if d := must(x.Read(t.Context(), id)); d.ID != "vpn" || !strings.Contains(d.Markdown, "steps") {
			t.Errorf("reading %q gave %+v", id, d)
		}
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	const text = "# Badges\n\n## Lost badge\n\n1. Call reception.\n2. Bring a passport.\n"
	clean := searchGuides(t, indexOf(t, files{"a.md": text}), "lost badge")
	saved := searchGuides(t, indexOf(t, files{"a.MD": "\ufeff\r\n" + strings.ReplaceAll(text, "\n", "\r\n")}), "lost badge")
	if len(clean.Sources) == 0 || !reflect.DeepEqual(clean, saved) {
		t.Errorf("clean: %+v\nsaved: %+v", clean, saved)
	}
}

func TestADamagedIndexIsRebuilt(t *testing.T) {
	dir, opts := write(t, t.TempDir(), files{"a.md": "apple"}), Options{CacheDir: t.TempDir()}
	x := open(t, dir, opts)
	check(t, x.Close())
	check(t, os.WriteFile(x.path, []byte(strings.Repeat("junk", 1000)), 0o600))
	expect(t, open(t, dir, opts), "apple", "a")
}

func TestABadFolderIsNamed(t *testing.T) {
	dir := write(t, t.TempDir(), files{"a.md": "apple"})
	for _, name := range []string{"missing", "a.md"} {
		if _, err := Open(t.Context(), filepath.Join(dir, name), Options{CacheDir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
	expect(t, indexOf(t, nil), "anything")
}

func TestAThousandSearchesWhileFilesChange(t *testing.T) {
	dir := write(t, t.TempDir(), numbered(30))
	x := open(t, dir, Options{})
	var group sync.WaitGroup
	for i := range 1000 {
		group.Go(func() {
			hits, err := x.Search(t.Context(), fmt.Sprintf("k%d", i%30), 1)
			if err != nil || len(hits) != 1 || hits[0].ID != fmt.Sprintf("d%d", i%30) {
				t.Errorf("search %d: %v, %v", i, hits, err)
			}
		})
		if i%100 == 0 {
			write(t, dir, files{"news.md": fmt.Sprintf("edition e%d", i)})
			expect(t, x, fmt.Sprintf("e%d", i), "news")
		}
	}
	group.Wait()
}

func TestProcessesShareAnIndex(t *testing.T) {
	if dir := os.Getenv("KNOWLEDGE_TEST_DOCS"); dir != "" {
		x, name := open(t, dir, Options{CacheDir: os.Getenv("KNOWLEDGE_TEST_CACHE")}), fmt.Sprint("p", os.Getpid())
		write(t, dir, files{name + ".md": name})
		expect(t, x, name, name)
		expect(t, x, "k42", "d42")
		return
	}
	dir, cache := write(t, t.TempDir(), numbered(100)), t.TempDir()
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^TestProcessesShareAnIndex$")
			child.Env = append(os.Environ(), "KNOWLEDGE_TEST_DOCS="+dir, "KNOWLEDGE_TEST_CACHE="+cache)
			if out, err := child.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	group.Wait()
	if n := len(must(open(t, dir, Options{CacheDir: cache}).Documents(t.Context()))); n != 106 {
		t.Errorf("%d documents, want 106", n)
	}
}
