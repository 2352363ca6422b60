package evidence

import (
	"maps"
	"slices"
	"strings"

	"example.com/warrant"
)

const (
	kindStatus = "status"
	kindTool   = "tool"
	// maxPostings bounds the work for one word of a claim, which keeps the whole check linear.
	maxPostings = 64
	// maxClosest is how many passages a claim is compared with in detail.
	maxClosest = 8
)

// A tie is a place in a source that supports a claim.
type tie struct {
	source     *warrant.Source
	start, end int
	heading    string
	strength   int
}

func (t tie) text() string { return t.source.Text[t.start:t.end] }

func (t tie) citation() warrant.Source {
	source := *t.source
	source.Text, source.Heading, source.Quote = "", t.heading, t.text()
	if len(source.Quote) > maxQuoteBytes {
		source.Quote = strings.ToValidUTF8(source.Quote[:maxQuoteBytes], "")
	}
	return source
}

// A passage is a sentence of a source.
type passage struct {
	tie
	words []word
	terms map[string]bool
	// setting is the terms of what it leans on: title, heading, table header and the sentence before.
	setting [4]map[string]bool
	stances []stance // see clauses
}

// has reports whether the passage or its setting holds a term.
func (p *passage) has(term string) bool {
	return p.terms[term] || slices.ContainsFunc(p.setting[:], func(terms map[string]bool) bool { return terms[term] })
}

// A corpus is the sources and the question, indexed.
type corpus struct {
	reader
	sources  []warrant.Source
	question string
	postings map[string][]*passage
	// known holds the terms and spellings of sources and question; asked, the question's terms.
	known, asked map[string]bool
	// stated and measured are the sources' figures, by value and by unit.
	stated, measured map[string][]figure
	askedFigures     map[string]bool
	// text is everything, with white space collapsed; lower is that in lower case.
	text, lower string
	flat        []string // each source's text, collapsed
	commands    commands
	phoneDigits map[string]bool // see phones
	services    []service
	english     bool
}

func newCorpus(question string, sources []warrant.Source) *corpus {
	c := &corpus{
		reader: reader{}, sources: sources, question: collapse(question), postings: map[string][]*passage{}, known: map[string]bool{},
		stated: map[string][]figure{}, measured: map[string][]figure{}, askedFigures: map[string]bool{}, commands: commands{},
	}
	words := c.learn(question, isEnglish(question))
	c.asked = topics(words)
	for _, f := range figures(words) {
		c.askedFigures[f.value] = true
	}
	var all strings.Builder
	for i := range sources {
		source := &sources[i]
		c.add(source)
		c.flat = append(c.flat, collapse(unquote(source.Text)))
		all.WriteString(strings.Join([]string{unescape(c.flat[i]), source.ID, source.Title, source.Heading, source.URL, ""}, "\n"))
	}
	c.text = all.String() + c.question
	c.lower = strings.ToLower(c.text)
	return c
}

// learn reads text and adds its words to those that an answer may use.
func (c *corpus) learn(text string, english bool) []word {
	words := c.read(text, english)
	for i, w := range words {
		c.known[w.term], c.known[w.folded] = true, true
		if i > 0 && w.before == "-" {
			c.known[words[i-1].folded+w.folded] = true // "wifi" for "Wi-Fi"
		}
		if len(w.folded) >= 6 {
			c.known[prefix(w.folded, 6)] = true
		}
	}
	return words
}

func (c *corpus) add(source *warrant.Source) {
	english := isEnglish(source.Text)
	c.english = c.english || english
	if s, ok := serviceOf(source); ok {
		c.services = append(c.services, s)
	}
	c.learn(source.ID, english)
	title := c.learn(source.Title+"\n"+source.Heading, english)
	for _, f := range figures(title) {
		c.askedFigures[f.value] = true
	}
	section, setting, inTable := source.Heading, [4]map[string]bool{topics(title)}, false
	for _, s := range segment(source.Text) {
		text := source.Text[s.start:s.end]
		c.commands.learn(text, s.form)
		if source.Kind == kindTool {
			text = unescape(text)
		}
		words := c.learn(text, english)
		terms := topics(words)
		switch {
		case s.form == heading:
			section, setting = text, [4]map[string]bool{setting[0], terms}
		case s.form != row:
			setting[2] = nil
		case !inTable:
			setting[2] = terms
		}
		p := &passage{tie: tie{source: source, start: s.start, end: s.end, heading: section}, words: words, terms: terms, setting: setting}
		if inTable = s.form == row; !inTable {
			setting[3] = terms
		}
		for term := range terms {
			c.postings[term] = append(c.postings[term], p)
		}
		for _, f := range figures(words) {
			f.passage = p
			c.measured[f.unit] = append(c.measured[f.unit], f)
			for _, value := range f.readings(source.Kind == kindTool) {
				c.stated[value] = append(c.stated[value], f)
			}
		}
	}
}

// closest returns the passages that share most with terms, best first. Rare words count for more.
func (c *corpus) closest(terms map[string]bool) []*passage {
	sorted := slices.Sorted(maps.Keys(terms))
	scores := map[*passage]int{}
	var found []*passage
	for _, term := range sorted {
		for _, p := range c.postings[term][:min(len(c.postings[term]), maxPostings)] {
			if _, seen := scores[p]; !seen {
				found, scores[p] = append(found, p), 0
			}
		}
	}
	for _, term := range sorted {
		worth := 10 + 20/(1+len(c.postings[term]))
		for _, p := range found {
			if p.terms[term] {
				scores[p] += worth
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *passage) int { return scores[b] - scores[a] })
	return found[:min(len(found), maxClosest)]
}

// verbatim finds a quotation in the sources.
func (c *corpus) verbatim(quotation string) (tie, bool) {
	quotation = collapse(unquote(quotation))
	for i, flat := range c.flat {
		if at := strings.Index(flat, quotation); at >= 0 && quotation != "" {
			return c.locate(&c.sources[i], strings.Count(flat[:at], " "), strings.Count(quotation, " ")+1), true
		}
	}
	return tie{}, false
}

// locate gives the place of a run of a source's space-separated fields.
func (c *corpus) locate(source *warrant.Source, skip, count int) tie {
	t, at := tie{source: source, heading: source.Heading, strength: count}, 0
	for field := range strings.FieldsSeq(unquote(source.Text)) {
		at += strings.Index(source.Text[at:], field)
		if skip == 0 {
			t.start = at
		}
		at += len(field)
		if skip--; skip == -count {
			break
		}
	}
	t.end = at
	for _, s := range segment(source.Text[:t.end]) {
		if s.form == heading && (s.start <= t.start || strings.Trim(source.Text[t.start:s.start], "# ") == "") {
			t.heading = source.Text[s.start:s.end]
		}
	}
	return t
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// unquote takes the blockquote marks from the start of each line.
func unquote(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(strings.TrimLeft(line, "> \t"))
	}
	return out.String()
}

// unescape undoes the escapes of JSON and Markdown, and the breaking of long commands.
func unescape(text string) string { return escapes().Replace(text) }
