package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/evidence"
)

// BenchmarkSupport checks a five-step answer against 4.6 KB of guides, about what
// a search returns, and then 10 and 100 times both, with words that differ in each copy.
func BenchmarkSupport(b *testing.B) {
	s := samples(b, "honest.txt")[0]
	for _, copies := range []int{1, 10, 100} {
		sources, answer, size := s.sources[1:], "", 0
		for n := range copies {
			own := strings.NewReplacer("client", fmt.Sprintf("client%c%c", 'a'+n%26, 'a'+n/26), "work", fmt.Sprintf("work%c%c", 'a'+n%26, 'a'+n/26))
			answer += own.Replace(s.answer)
			for _, id := range strings.Fields("vpn wifi email-outage password-reset printer-jams escalation-policy cluster") {
				text := own.Replace(guide(b, id).Text)
				sources, size = append(sources, warrant.Source{ID: fmt.Sprint(id, n), Kind: "document", Text: text}), size+len(text)
			}
		}
		b.Run(fmt.Sprintf("sources=%dKB", size/1000), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				evidence.Support(s.question, answer, sources)
			}
		})
	}
}
