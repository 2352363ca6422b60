package research

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	digestSources   = 10
	digestSentences = 3
	digestBytes     = 700 // of each source
)

// digest quotes what each source says about the topic, the closest source first.
func (s shelf) digest() string {
	ranked := slices.Clone(s)
	slices.SortStableFunc(ranked, func(a, b *reference) int { return cmp.Compare(b.fit(), a.fit()) })
	var sections, seen []string
	for _, ref := range ranked {
		if len(sections) == digestSources || ref.fit() < 0.5 || ref.fit() < ranked[0].fit()*0.6 {
			break
		}
		var quotes []string
		for _, sentence := range ref.closest(digestBytes, digestSentences) {
			if !slices.Contains(seen, sentence) {
				seen, quotes = append(seen, sentence), append(quotes, fmt.Sprintf("> “%s” [%d]", literal(sentence), s.index(ref.ID)+1))
			}
		}
		if quotes != nil {
			sections = append(sections, fmt.Sprintf("### %s\n\n%s", literal(ref.Title), strings.Join(quotes, "\n>\n")))
		}
	}
	if sections == nil {
		return ""
	}
	return "## Findings\n\n" + strings.Join(sections, "\n\n")
}

// fit is how much of the topic, or of a step that found it, the source covers.
func (r *reference) fit() float64 { return r.share(r.Title + " " + r.Text) }

// share is the largest part that text has of any of the reference's sets of keywords.
func (r *reference) share(text string) (best float64) {
	text = strings.ToLower(text)
	for _, words := range r.words {
		found := 0
		for _, word := range words {
			if stem := []rune(word); strings.Contains(text, string(stem[:min(len(stem), max(len(stem)-3, 4))])) {
				found++
			}
		}
		best = max(best, float64(found)/float64(max(len(words), 1)))
	}
	return best
}

// closest gives up to count of the sentences nearest to the topic, in their own
// order and in about size bytes.
func (r *reference) closest(size, count int) []string {
	all := sentences(r.Text)
	shares := make(map[string]float64, len(all))
	for _, sentence := range all {
		shares[sentence] = r.share(sentence)
	}
	ranked := slices.Clone(all)
	slices.SortStableFunc(ranked, func(a, b string) int { return cmp.Compare(shares[b], shares[a]) })
	chosen := map[string]bool{}
	for _, sentence := range ranked {
		if len(chosen) < count && len(sentence) <= size && shares[sentence] > 0 && !chosen[sentence] {
			chosen[sentence], size = true, size-len(sentence)
		}
	}
	return slices.DeleteFunc(all, func(sentence string) bool {
		keep := chosen[sentence]
		delete(chosen, sentence)
		return !keep
	})
}
