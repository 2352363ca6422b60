package evidence

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A claim fails when its drift reaches failDrift. An answer that has failed is
// likely to have invented more, so its other claims are held to doubtDrift.
const failDrift, doubtDrift = 0.45, 0.2

var (
	summing    = set(`overall therefore thus summary summarize conclusion short so`)
	addressing = set(`you your yours`)
)

// wording is how far the words of a claim are from the sources.
type wording struct {
	// drift is 0 for a copy, and nears 1 for a long sentence of new words.
	drift float64
	// fresh are its topical words that the evidence lacks.
	fresh []string
	// states says that it takes something from the sources.
	states bool
}

// wordingOf gives each word up to three marks: for being new to the sources, for
// missing from the closest passage, and for standing beside none of its neighbours there.
func (c *corpus) wordingOf(s *sentence, leads bool) (result wording, problem string) {
	content := slices.DeleteFunc(slices.Clone(s.words), func(w word) bool { return w.weight < plain || w.value != "" })
	var marks, weighed, backed, run, longest int
	var onlyAsked []string
	seen := map[string]bool{}
	for i, w := range content {
		if seen[w.term] {
			continue
		}
		seen[w.term] = true
		switch {
		case w.weight < topical:
		case c.inSources(w.term), s.translated && c.spelt[w.folded] && !c.in(c.asked, w.term):
			backed, run = backed+1, 0
		case c.in(c.asked, w.term):
			onlyAsked = append(onlyAsked, w.raw)
			continue
		case !c.knows(content, i) && !c.spellsOut(content, i):
			result.fresh = append(result.fresh, w.raw)
			marks, run = marks+1, run+1
			longest = max(longest, run)
		}
		if weighed++; len(s.closest) == 0 || !c.in(s.closest[0], w.term) {
			marks++
		}
		if !slices.ContainsFunc(content[max(i-2, 0):min(i+3, len(content))], func(v word) bool { return v.term != w.term && c.together(w.term, v.term) }) {
			marks++
		}
	}
	result.states = s.anchors > 0 || !leads && (backed > 0 || weighed >= 2 && marks == 0)
	switch {
	case s.translated:
		if s.anchors == 0 && backed*3 < len(result.fresh) && len(result.fresh) > 1 && (!leads || len(result.fresh) > 5) {
			problem = "it is in another language than the sources, so it cannot be checked: write it in their language, or keep their names and labels"
		}
		return wording{states: result.states}, problem
	case leads && len(result.fresh) <= 3:
		return wording{states: result.states}, ""
	case len(onlyAsked) >= 2 && len(onlyAsked) > backed+s.anchors && !anyOf(s.words, addressing()):
		return result, "only the user, who is no source, speaks of " + listed(onlyAsked)
	}
	room := weighed + s.anchors
	if len(s.closest) > 0 && s.closest[0].source.Kind == kindTool {
		room += 4 // data has few words, so prose about it must add some
	}
	result.drift = float64(marks) / 3 / float64(room+2)
	switch {
	case s.step: // will be carried out as written
		result.drift *= 1.25
	case anyOf(s.words[:min(len(s.words), 2)], summing()): // says again, in other words
		result.drift *= 0.7
	}
	// New words in a row are a clause of their own, added to a true sentence.
	result.drift += 0.1 * float64(max(longest-2, 0))
	return result, ""
}

// knows reports whether the evidence has a word in some spelling.
func (c *corpus) knows(words []word, at int) bool {
	w := words[at]
	return c.places[w.term] != nil || c.spelt[w.folded] || c.spelt[prefix(w.folded, 6)] ||
		c.places[termOf(strings.TrimSuffix(strings.TrimSuffix(w.folded, "est"), "er"))] != nil ||
		c.spelt[wordAt(words, at-1).folded+w.folded] || c.spelt[w.folded+wordAt(words, at+1).folded] ||
		strings.HasPrefix(w.folded, "re") && c.places[termOf(w.folded[2:])] != nil
}

// weigh fails the claims that drift too far from the sources.
func weigh(claims []Claim) {
	if !slices.ContainsFunc(claims, func(claim Claim) bool {
		return claim.Problem != "" || claim.drift >= failDrift && len(claim.fresh) > 0
	}) {
		return
	}
	for i := range claims {
		if claim := &claims[i]; claim.Problem == "" && claim.drift >= doubtDrift && len(claim.fresh) > 0 {
			claim.Problem = "the sources say nothing of " + listed(claim.fresh)
		}
	}
}

func listed(words []string) string { return strings.Join(words[:min(len(words), 6)], ", ") }

// statements drops the clauses that only greet, offer help, or say what the sources lack.
func (c *corpus) statements(words []word) (kept []word) {
	aside := false
	for _, clause := range clauses(words) {
		aside = aside && !turns()[clause[0].folded] && !strings.ContainsAny(clause[0].before, ";:—") || isDisclaimer(clause)
		if !aside && !c.isCourtesy(clause) {
			kept = append(kept, clause...)
		}
	}
	return kept
}

func isDisclaimer(clause []word) bool {
	return anyOf(clause, aboutSources()) && anyOf(clause, telling()) && slices.ContainsFunc(clause, func(w word) bool { return w.negates })
}

func (c *corpus) isCourtesy(clause []word) bool {
	fresh := 0
	for i, w := range clause {
		if w.weight == topical && !courtesies()[w.folded] && !c.knows(clause, i) {
			fresh++
		}
	}
	return len(clause) <= 14 && fresh <= 2 && anyOf(clause[:min(len(clause), 4)], courtesies())
}

// nameProblem finds a name that the evidence lacks. Only English marks names with a capital.
func (c *corpus) nameProblem(s *sentence) string {
	if !s.english || s.translated || s.form == heading {
		return ""
	}
	for i, w := range s.words {
		first, _ := utf8.DecodeRuneInString(w.raw)
		if w.weight == topical && w.unit == nil && w.raw == w.folded && isCoined(w.raw) && !commonNames()[w.raw] && !c.knows(s.words, i) {
			return fmt.Sprintf("the name %q is not in the sources", w.raw)
		}
		if i == 0 || w.weight < topical || !unicode.IsUpper(first) || strings.ContainsAny(w.before, ":|.(") || commonNames()[w.folded] ||
			w.unit != nil && !w.unit.isMonth() || c.knows(s.words, i) || isTitle(s.words, i) || c.spellsOut(s.words, i) {
			continue
		}
		if !w.unit.isMonth() || wordAt(s.words, i-1).value == "" && wordAt(s.words, i+1).value == "" { // a date is a figure
			return fmt.Sprintf("the name %q is not in the sources", w.raw)
		}
	}
	return ""
}

// isCoined reports whether a word starts as no English one does, like "qsub" or "nslookup".
func isCoined(word string) bool {
	if len(word) < 3 || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return false
	}
	vowel := strings.IndexAny(word, "aeiouy")
	return vowel < 0 || vowel > 1 && !onsets()[word[:vowel]]
}

// spellsOut reports whether a word is part of a name whose initials the evidence has.
func (c *corpus) spellsOut(words []word, at int) bool {
	for from := max(at-4, 0); from <= at; from++ {
		initials := ""
		for i := from; i < min(from+7, len(words)); i++ {
			if words[i].weight > grammar {
				initials += prefix(words[i].raw, 1)
			}
			if i >= at && len(initials) >= 2 && initials == strings.ToUpper(initials) && c.spelt[strings.ToLower(initials)] && standsIn(c.text, initials) {
				return true
			}
		}
	}
	return false
}

// isTitle reports whether a word is part of a label that opens its sentence, as in "Clear Your Cache: …".
func isTitle(words []word, at int) bool {
	for _, w := range words[at+1 : max(at+1, min(len(words), 7))] {
		if strings.Contains(w.before, ":") {
			return true
		}
	}
	return len(words) <= 7 && strings.ContainsAny(words[len(words)-1].after, ":")
}
