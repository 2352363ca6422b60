package knowledge

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var benchPages = flag.Int("pages", 10_000, "how many pages BenchmarkFolder indexes")

// BenchmarkFolder uses pages of 6 KB, whose words are as unevenly common as real ones.
func BenchmarkFolder(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.3, 8, 200_000)
	phrase := func(n int) string {
		var text strings.Builder
		for range n {
			text.WriteString([]string{"the ", "of ", "", ""}[random.IntN(4)])
			for id := zipf.Uint64() + 400; id > 0; id /= 20 {
				text.WriteString([]string{"ba", "ce", "di", "fo", "gu", "ha", "je", "ki", "lo", "mu", "na", "pe", "ri", "so", "tu", "va", "we", "xi", "yo", "zu"}[id%20])
			}
			text.WriteByte(' ')
		}
		return text.String()
	}
	dir, texts := b.TempDir(), files{}
	for i := range *benchPages {
		text := "# " + phrase(4)
		for range 8 {
			text += "\n\n## " + phrase(3) + "\n\n" + phrase(80)
		}
		if texts[fmt.Sprintf("s%d/p%d.md", i/200, i)] = text; len(texts) == 1000 {
			write(b, dir, texts)
			clear(texts)
		}
	}
	write(b, dir, texts)
	opts := Options{CacheDir: b.TempDir()}
	search := func(b *testing.B) {
		b.Helper()
		x := must(Open(b.Context(), dir, opts))
		searchGuides(b, x, phrase(8))
		check(b, x.Close())
	}
	b.Run("first index", func(b *testing.B) {
		for b.Loop() {
			opts.CacheDir = dir + fmt.Sprint("/.cache", random.Int())
			search(b)
		}
	})
	b.Run("open and search", func(b *testing.B) {
		for b.Loop() {
			search(b)
		}
	})
	b.Run("change one file", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			write(b, dir, files{"s0/p0.md": phrase(700)})
			b.StartTimer()
			search(b)
		}
	})
	b.Run("search while open", func(b *testing.B) {
		x := open(b, dir, opts)
		for b.Loop() {
			searchGuides(b, x, phrase(8))
		}
	})
}
