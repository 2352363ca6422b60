package evidence

import (
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
)

// regions splits text into blockquotes, the lines that introduce them, and the rest.
func regions(text string) (all []span) {
	at, previous, fenced := 0, "", false
	for line := range strings.Lines(text) {
		kind := "prose"
		switch body := strings.TrimLeft(line, " "); {
		case strings.HasPrefix(body, "```") && strings.Count(body, "```") == 1, strings.HasPrefix(body, "~~~"):
			fenced = !fenced
		case fenced:
		case strings.HasPrefix(body, ">"):
			kind = "quote"
		case strings.HasPrefix(line, `From "`):
			kind = "from"
		}
		if kind != previous {
			all = append(all, span{start: at})
		}
		at, previous = at+len(line), kind
		all[len(all)-1].end = at
	}
	return all
}

func (c *corpus) isAttribution(line string) bool {
	line = strings.TrimSpace(line)
	return slices.ContainsFunc(c.sources, func(s warrant.Source) bool {
		return line == `From "`+s.Title+`":` || line == fmt.Sprintf("From %q:", s.Title)
	})
}

// verbatim finds a blockquote in the sources. It must be made of whole words,
// and not start after the "Do not" of its sentence.
func (c *corpus) verbatim(quotation string) (tie, bool) {
	quotation = collapse(unquote(quotation))
	for i := range c.sources {
		source := &c.sources[i]
		flat := " " + collapse(unquote(source.Text)) + " "
		at := strings.Index(flat, " "+quotation+" ")
		if at < 0 || quotation == "" {
			continue
		}
		t := locate(source, strings.Count(flat[:at], " "), strings.Count(quotation, " ")+1)
		skipped := source.Text[strings.LastIndexAny(source.Text[:t.start], ".!?:\n")+1 : t.start]
		if !slices.ContainsFunc(c.read(skipped, isEnglish(source.Text)), func(w word) bool { return w.negates }) {
			return t, true
		}
	}
	return tie{}, false
}

// locate gives the place of a run of a source's space-separated fields.
func locate(source *warrant.Source, skip, count int) tie {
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

// unquote takes the blockquote marks from the start of each line.
func unquote(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(strings.TrimLeft(line, "> \t"))
	}
	return out.String()
}
