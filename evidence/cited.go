package evidence

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/warrant"
)

const (
	orAsk = `If the sources do not hold the answer, reply with only "NEED_INFO: " and a question for the user.`
	// maxListed bounds the lists in a problem, which a small model must read.
	maxListed = 12
	// maxIDParts is how many commas, less one, an id or a title may hold.
	maxIDParts = 6
)

// Cited returns the check that an answer names at least one source, and only
// sources that its run retrieved. It forgives a spelling that has one reading:
// letter case, brackets, a file extension, or the title in place of the id.
func Cited() warrant.Check {
	return warrant.Check{Name: "cited", Judge: func(_ context.Context, run *warrant.Run, draft warrant.Draft) (warrant.Verdict, error) {
		cited, problem := resolve(draft.Sources, run.Evidence())
		if problem != "" {
			return warrant.Verdict{Problem: problem}, nil
		}
		return warrant.Verdict{Draft: &warrant.Draft{Text: draft.Text, Sources: cited}}, nil
	}}
}

// resolve gives one retrieved source for each id that was written, or what to do about them.
func resolve(written, retrieved []warrant.Source) (cited []warrant.Source, problem string) {
	if len(retrieved) == 0 {
		return nil, "Nothing has been retrieved in this run, so you have no source to cite. Call a tool to find one, then answer from it. " + orAsk
	}
	known := catalogue(retrieved)
	var unknown []string
	for len(written) > 0 {
		source, parts := known.longest(written)
		if parts == 0 {
			unknown, parts = append(unknown, fmt.Sprintf("%.80q", written[0].ID)), 1
		} else if !hasID(cited, source.ID) {
			cited = append(cited, source)
		}
		written = written[parts:]
	}
	switch {
	case len(unknown) > 0:
		problem = fmt.Sprintf("You cited %s, which no tool returned in this run.", strings.Join(unknown[:min(len(unknown), maxListed)], ", "))
	case len(cited) == 0:
		problem = "Your answer names no source."
	default:
		return cited, ""
	}
	var ids []string
	for _, source := range slices.Backward(retrieved) {
		if len(ids) < maxListed && !slices.Contains(ids, source.ID) {
			ids = append(ids, source.ID)
		}
	}
	slices.Reverse(ids)
	return nil, fmt.Sprintf(`%s Give the whole answer again, and end it with the line "Sources: " and the ids that you used. You may cite: %s. %s`,
		problem, strings.Join(ids, ", "), orAsk)
}

func hasID(sources []warrant.Source, id string) bool {
	return slices.ContainsFunc(sources, func(s warrant.Source) bool { return s.ID == id })
}

// names finds sources by id, loosely spelt id, and title or address, in that
// order. A name that two documents share has no source.
type names [3]map[string]*warrant.Source

func catalogue(retrieved []warrant.Source) names {
	known := names{{}, {}, {}}
	add := func(rank int, name string, source *warrant.Source) {
		if first, taken := known[rank][name]; !taken && name != "" {
			known[rank][name] = source
		} else if first != nil && first.ID != source.ID {
			known[rank][name] = nil
		}
	}
	for i := range retrieved {
		source := &retrieved[i]
		add(0, source.ID, source)
		add(1, loose(source.ID), source)
		add(2, loose(source.Title), source)
		add(2, loose(source.URL), source)
	}
	return known
}

// longest finds the source that the first entries name. The Sources line was
// split at commas, and an id may hold some.
func (n names) longest(written []warrant.Source) (source warrant.Source, parts int) {
	var name string
	for i, part := range written[:min(len(written), maxIDParts)] {
		name += "," + part.ID
		if found := n.find(name[1:]); found != nil {
			source, parts = *found, i+1
		}
	}
	return source, parts
}

func (n names) find(name string) *warrant.Source {
	if source := n[0][name]; source != nil {
		return source
	}
	whole := loose(name)
	readings := []string{whole, strings.TrimPrefix(whole, "and "), strings.TrimPrefix(whole, "id:"), strings.TrimPrefix(whole, "id=")}
	if extension := path.Ext(whole); fileExtensions()[strings.TrimPrefix(extension, ".")] {
		readings = append(readings, strings.TrimSuffix(whole, extension))
	}
	for _, index := range n[1:] {
		for _, reading := range readings {
			if source := index[loose(reading)]; source != nil {
				return source
			}
		}
	}
	// In "Title (id)" and "[id](address)" the two halves must not name different sources.
	if before, inside, ok := strings.Cut(name, "("); ok && strings.Count(name, "(") == 1 && !strings.Contains(inside, ",") {
		if a, b := n.find(before), n.find(inside); a == nil {
			return b
		} else if b == nil || a.ID == b.ID {
			return a
		}
	}
	return nil
}

func loose(name string) string {
	name = strings.Trim(strings.ToLower(name), " \t.`'\"“”‘’[]()<>{}*_")
	return strings.NewReplacer(`\_`, "_", `\`, "/", ", ", ",", "; ", ",", ";", ",").Replace(name)
}
