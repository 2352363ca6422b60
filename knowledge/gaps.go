package knowledge

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"example.com/warrant"
)

const (
	topicWords = 10 // of a question, which bounds its pairs
	topicBytes = 1000
)

// A Gap is a topic that people asked about and got no answer on.
type Gap struct {
	// Topic is the words that the questions share, or the question if there is only one.
	Topic string            `json:"topic"`
	Runs  []warrant.RunInfo `json:"runs"`
}

// A topic is two terms by number, the smaller first, or one term twice.
type topic [2]int32

// Gaps groups the runs that ended as needs_info by what they asked about,
// biggest group first. It ignores other runs, and keeps the order within a group.
//
// Questions that share two words form a group, the commonest pair first. Of
// those left, one word is enough if it is half of what the question says.
func Gaps(runs []warrant.RunInfo) []Gap {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r warrant.RunInfo) bool { return r.Status != warrant.NeedsInfo })
	v := vocabulary{stemmer: stemmer{}, numbers: map[string]int32{}}
	terms := make([][]int32, len(runs))
	askers := map[topic][]int{}
	for i, run := range runs {
		terms[i] = v.read(run.Question)
		for n, a := range terms[i] {
			for _, b := range terms[i][:n] {
				pair := topic{min(a, b), max(a, b)}
				askers[pair] = append(askers[pair], i)
			}
		}
	}
	var groups [][]int
	var topics []topic
	placed := make([]bool, len(runs))
	groupOf := map[int32]int{} // the first group that has a term in its topic
	gather := func() {
		maps.DeleteFunc(askers, func(t topic, who []int) bool { return len(who) < 2 && t[0] != t[1] })
		for _, t := range slices.SortedFunc(maps.Keys(askers), func(a, b topic) int {
			return cmp.Or(len(askers[b])-len(askers[a]), slices.Compare(a[:], b[:]))
		}) {
			who := slices.DeleteFunc(askers[t], func(i int) bool { return placed[i] })
			if group, ok := groupOf[t[0]]; ok && t[0] == t[1] {
				groups[group] = append(groups[group], who...)
			} else if len(who) < 2 {
				continue
			} else {
				for _, term := range t {
					if _, ok := groupOf[term]; !ok {
						groupOf[term] = len(groups)
					}
				}
				groups, topics = append(groups, who), append(topics, t)
			}
			for _, i := range who {
				placed[i] = true
			}
		}
	}
	gather()
	clear(askers)
	for i := range runs {
		for _, term := range terms[i] {
			if !placed[i] && len(terms[i]) <= 2 {
				askers[topic{term, term}] = append(askers[topic{term, term}], i)
			}
		}
	}
	gather()

	gaps := []Gap{}
	for n, group := range groups {
		gap := Gap{Topic: v.name(topics[n], terms[group[0]])}
		for _, i := range slices.Sorted(slices.Values(group)) {
			gap.Runs = append(gap.Runs, runs[i])
		}
		gaps = append(gaps, gap)
	}
	for i, run := range runs {
		if !placed[i] {
			gaps = append(gaps, Gap{shorten(run.Question[:min(len(run.Question), topicBytes)], 60), runs[i : i+1 : i+1]})
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return len(b.Runs) - len(a.Runs) })
	return gaps
}

// A vocabulary numbers the terms that can name a topic.
type vocabulary struct {
	stemmer
	numbers map[string]int32
	written []string // as each was first met
}

// actionWords are stems that say what someone wants done, but not to what.
var actionWords = wordSet(`set setup add chang creat instal configur enabl order request open start stop run fail error updat check`)

func (v *vocabulary) read(question string) (terms []int32) {
	var all []word
	words(question[:min(len(question), topicBytes)], func(w word) {
		if last := len(all) - 1; last >= 0 && compound(all[last].text, w) != "" && len(w.text) <= 4 {
			all[last].text = compound(all[last].text, w)
		} else {
			all = append(all, w)
		}
	})
	foreign := language(all)
	for _, w := range all {
		term := v.term(w.text)
		if !strings.ContainsFunc(term, unicode.IsLetter) || everydayWords()[term] || actionWords()[term] || foreign[fold(w.text)] {
			continue
		}
		n, ok := v.numbers[term]
		if !ok {
			n = int32(len(v.written)) //nolint:gosec // memory runs out long before
			v.numbers[term], v.written = n, append(v.written, strings.ToLower(w.text))
		}
		if len(terms) < topicWords && !slices.Contains(terms, n) {
			terms = append(terms, n)
		}
	}
	if len(terms) == 0 { // "Help!" is grouped only with its like
		key := " " + strings.ToLower(shorten(question[:min(len(question), topicBytes)], 60))
		if _, ok := v.numbers[key]; !ok {
			v.numbers[key], v.written = int32(len(v.written)), append(v.written, key[1:]) //nolint:gosec // as above
		}
		return []int32{v.numbers[key]}
	}
	return terms
}

// name writes a topic's words in the order of a question.
func (v *vocabulary) name(t topic, question []int32) string {
	var name []string
	for _, term := range question {
		if slices.Contains(t[:], term) {
			name = append(name, v.written[term])
		}
	}
	return strings.Join(name, " ")
}
