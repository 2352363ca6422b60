package knowledge

import (
	"context"
	"errors"
	"hash/crc32"
	"strings"
	"testing"
)

// An embedder is a bag of words, for which a bicycle is a bike.
type embedder struct {
	width, texts int
	failAfter    int
}

func (*embedder) Name() string { return "test" }

func (e *embedder) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	if e.failAfter > 0 && e.texts >= e.failAfter {
		return nil, errors.New("connection refused")
	}
	e.texts += len(texts)
	for _, text := range texts {
		vector := make([]float32, e.width)
		for term := range strings.FieldsSeq(stemmer{}.terms(strings.ReplaceAll(text, "bicycle", "bike"))) {
			vector[int(crc32.ChecksumIEEE([]byte(term))>>1)%e.width]++
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

func TestFindsByMeaning(t *testing.T) {
	dir := write(t, write(t, t.TempDir(), office), files{"shed.md": "# Shed\n\nLock your bike.\n"})
	expect(t, open(t, dir, Options{}), "bicycle")
	x := open(t, dir, Options{Embedder: &embedder{width: 4099}})
	if got := searchGuides(t, x, "bicycle").Sources; len(got) != 1 || got[0].ID != "shed" {
		t.Errorf("got %+v", got)
	}
	if got := searchGuides(t, x, "chocolate cake").Sources; len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestEachPassageIsEmbeddedOnce(t *testing.T) {
	e := &embedder{width: 16, failAfter: 60}
	dir, opts := write(t, t.TempDir(), numbered(100)), Options{CacheDir: t.TempDir(), Embedder: e}
	if _, err := Open(t.Context(), dir, opts); err == nil || !strings.Contains(err.Error(), "embedding model test: connection refused") {
		t.Fatalf("got %v", err)
	}
	e.failAfter = 0
	if open(t, dir, opts); e.texts != 100 {
		t.Errorf("%d texts after an interruption", e.texts)
	}
	if open(t, write(t, t.TempDir(), numbered(100)), opts); e.texts != 100 {
		t.Errorf("%d texts after a copy of the folder", e.texts)
	}
	if open(t, write(t, dir, files{"d1.md": numbered(2)["d1.md"] + "\n## More\n\nNew."}), opts); e.texts != 101 {
		t.Errorf("%d texts after adding a section", e.texts)
	}
}

func TestAChangedModelIsAnError(t *testing.T) {
	for _, width := range []int{8, 24} {
		e := &embedder{width: 16}
		x := open(t, write(t, t.TempDir(), office), Options{Embedder: e})
		e.width = width
		if _, err := x.Search(t.Context(), "vpn", 1); err == nil || !strings.Contains(err.Error(), "width") {
			t.Errorf("width %d: got %v", width, err)
		}
	}
}
