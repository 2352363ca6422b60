package evidence

import (
	"cmp"
	"slices"
	"strings"

	"example.com/warrant"
)

const (
	kindDocument = "document"
	kindStatus   = "status"
	kindTool     = "tool"
	kindTask     = "task"
	// maxPlaces bounds the work for one word or figure of a claim, which keeps the whole check linear.
	maxPlaces = 128
	// maxClosest is how many passages a claim is compared with in detail.
	maxClosest = 8
	// reach is how many words apart two may stand and still be said together.
	reach = 4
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

// A passage is a sentence of a source. A title and the question are passages without one.
type passage struct {
	tie
	form  form
	words []word
	// from and to are the places of its words in the corpus.
	from, to int
	// above is the heading or title that it stands under, and lead is its
	// table's header or the sentence before it.
	above, lead *passage
	level       int      // of a heading
	score       int      // see closest
	stances     []stance // see clauses
}

// A corpus is the sources and the question, indexed.
type corpus struct {
	reader
	sources []warrant.Source
	asked   *passage
	// places lists where each term stands, and passages what stands at each place. The question comes first.
	places   map[string][]int
	passages []*passage
	// spelt holds the words of sources and question, their starts, and "wifi" for "Wi-Fi".
	spelt map[string]bool
	// stated and rivals are the figures, by value and by kind.
	stated, rivals map[string][]figure
	// text is everything, with white space collapsed; lower is that in lower case.
	question, text, lower string
	commands              commands
	phoneDigits           map[string]bool // see phones
	services              []service
	// english and foreign say which languages the sources have. A status has none.
	english, foreign bool
}

func newCorpus(question string, sources []warrant.Source) *corpus {
	size := 0
	for _, source := range sources {
		size += len(source.Text)
	}
	vocabulary := min(size/12, 1<<12) // spares the maps most of their growing
	c := &corpus{
		reader: make(reader, vocabulary), sources: sources, question: collapse(question),
		places: make(map[string][]int, vocabulary), spelt: make(map[string]bool, vocabulary),
		stated: map[string][]figure{}, rivals: map[string][]figure{}, commands: newCommands(),
	}
	c.asked = c.index(&passage{}, question, isEnglish(question))
	var all strings.Builder
	for i := range sources {
		source := &sources[i]
		c.add(source)
		all.WriteString(strings.Join([]string{unescape(collapse(unquote(source.Text))), source.ID, source.Title, source.Heading, source.URL, ""}, "\n"))
	}
	c.text = all.String() + c.question
	c.lower = strings.ToLower(c.text)
	for key, m := range c.reader {
		c.spelt[m.folded], c.spelt[prefix(m.folded, 6)] = true, true
		if !key.english {
			c.spelt[prefix(m.folded, 5)] = true
		}
	}
	return c
}

func (c *corpus) index(p *passage, text string, english bool) *passage {
	p.words, p.from = c.read(text, english), len(c.passages)
	for i, w := range p.words {
		if w.before == "-" && i > 0 {
			c.spelt[p.words[i-1].folded+w.folded] = true
		}
		if w.weight > grammar {
			c.places[w.term], c.passages = append(c.places[w.term], len(c.passages)), append(c.passages, p)
		}
	}
	p.to = len(c.passages)
	for _, f := range figures(p.words) {
		if f.passage = p; isLabel(p.words, f.at) && !labels()[wordAt(p.words, f.at+1).folded] {
			continue
		}
		for _, value := range f.readings(p.source != nil && p.source.Kind == kindTool) {
			c.stated[value] = append(c.stated[value], f)
		}
		for _, kind := range f.kinds() {
			c.rivals[kind] = append(c.rivals[kind], f)
		}
	}
	return p
}

func (c *corpus) add(source *warrant.Source) {
	english := isEnglish(source.Text)
	if source.Kind == kindStatus {
		c.services = append(c.services, serviceOf(source))
	} else {
		c.english, c.foreign = c.english || english, c.foreign || !english
	}
	above := c.index(&passage{tie: tie{heading: source.Heading}}, source.Title+"\n"+source.Heading+"\n"+source.ID, english)
	var lead *passage
	for _, s := range segment(source.Text) {
		text := source.Text[s.start:s.end]
		c.commands.learn(text, s.form)
		if source.Kind == kindTool {
			text = unescape(text)
		}
		p := c.index(&passage{tie: tie{source: source, start: s.start, end: s.end, heading: above.heading}, form: s.form, above: above, lead: lead}, text, english)
		switch {
		case s.form == heading:
			marks := strings.TrimRight(source.Text[:s.start], " ")
			p.heading, p.lead, p.level = text, nil, len(marks)-len(strings.TrimRight(marks, "#"))
			for p.above.level >= p.level && p.above.above != nil {
				p.above = p.above.above
			}
			above, lead = p, nil
		case s.form == prose || s.form == row && (lead == nil || lead.form != row):
			lead = p
		}
	}
}

// within reports whether a term stands at a place from from up to to.
func (c *corpus) within(term string, from, to int) bool {
	places := c.places[term]
	i, _ := slices.BinarySearch(places, from)
	return i < len(places) && places[i] < to
}

func (c *corpus) inSources(term string) bool { return c.within(term, c.asked.to, len(c.passages)) }

func (c *corpus) in(p *passage, term string) bool { return p != nil && c.within(term, p.from, p.to) }

// under reports whether a heading above a passage holds a term.
func (c *corpus) under(p *passage, term string) bool {
	return p.above != nil && (c.in(p.above, term) || c.under(p.above, term))
}

// around reports whether a passage or what it leans on holds a term.
func (c *corpus) around(p *passage, term string) bool {
	return c.in(p, term) || c.in(p.lead, term) || c.under(p, term)
}

// overlap counts the terms that a passage holds, in the sense of has.
func overlap(p *passage, terms map[string]bool, has func(*passage, string) bool) (n int) {
	for term := range terms {
		if has(p, term) {
			n++
		}
	}
	return n
}

// placesOf gives a bounded number of a term's places.
func (c *corpus) placesOf(term string) []int { return firstOf(c.places[term]) }

func firstOf[T any](all []T) []T { return all[:min(len(all), maxPlaces)] }

// together reports whether some sentence has two terms close to each other.
func (c *corpus) together(a, b string) bool {
	if len(c.places[b]) < len(c.places[a]) {
		a, b = b, a
	}
	return slices.ContainsFunc(c.placesOf(a), func(at int) bool {
		return c.within(b, max(at-reach, c.passages[at].from), min(at+reach+1, c.passages[at].to))
	})
}

// closest returns the passages that share most with terms, best first. Rare words count for more.
func (c *corpus) closest(terms map[string]bool) []*passage {
	var found []*passage
	for term := range terms {
		var last *passage
		worth := 10 + 20/(1+len(c.places[term]))
		for _, at := range c.placesOf(term) {
			if p := c.passages[at]; p != last && p.source != nil {
				if p.score == 0 {
					found = append(found, p)
				}
				p.score, last = p.score+worth, p
			}
		}
	}
	best := make([]*passage, 0, maxClosest+1)
	for _, p := range found {
		at, _ := slices.BinarySearchFunc(best, p, func(a, b *passage) int { return cmp.Or(b.score-a.score, a.from-b.from) })
		best = slices.Insert(best, at, p)[:min(len(best)+1, maxClosest)]
	}
	for _, p := range found {
		p.score = 0
	}
	return best
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// unescape undoes the escapes of JSON and Markdown, and the breaking of long commands.
func unescape(text string) string {
	if !strings.ContainsAny(text, `\&`) {
		return text
	}
	return escapes().Replace(text)
}
