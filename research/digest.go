package research

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	digestSources = 7
	digestBytes   = 700 // of each source
)

// digest quotes what each source says about the topic, the closest source first.
func (s shelf) digest() string {
	type finding struct {
		title, quote string
		fit, rank    float64
	}
	var findings []finding
	for i, ref := range s {
		var best finding
		for _, in := range ref.interests {
			p := in.passage(ref.Title, ref.Text, digestBytes)
			f := finding{title: literal(cmp.Or(ref.Title, ref.ID)), quote: in.quote(p, digestBytes)}
			if heading := cmp.Or(p.heading, ref.Heading); !strings.Contains(ref.Title, heading) {
				f.title += ": " + literal(inlineLink().ReplaceAllString(heading, "$1"))
			}
			if f.fit = in.share(f.title + " " + f.quote); f.quote != "" && f.fit > best.fit && in.enough(f.fit) {
				best = f
				// A search knows which words are rare, so its own order counts too.
				best.rank = f.fit + in.share(f.title)/2 - 0.025*float64(ref.place)
				best.title += fmt.Sprintf(" [%d]", i+1)
			}
		}
		if best.quote != "" && !slices.ContainsFunc(findings, func(f finding) bool { return f.quote == best.quote }) {
			findings = append(findings, best)
		}
	}
	if findings == nil {
		return ""
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(b.rank, a.rank) })
	text := "## Findings"
	for _, f := range findings[:min(len(findings), digestSources)] {
		if f.rank > findings[0].rank*0.45 {
			text += "\n\n### " + f.title + "\n\n" + f.quote
		}
	}
	return text
}
