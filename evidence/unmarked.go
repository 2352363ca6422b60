package evidence

import (
	"slices"
	"strings"
)

// alteredCommand returns the first command that departs from the sources, among
// the fields of a sentence that does not mark it as code.
func (c *corpus) alteredCommand(fields []string) string {
	for i := 0; i < len(fields); i++ {
		program := bare(fields[i])
		if program == "" || program[0] != '#' && (program[0] < 'a' || program[0] > 'z') || grammarWords()[program] {
			continue
		}
		told := i > 0 && runWords()[strings.ToLower(fields[i-1])]
		var length int
		var ok bool
		if c.commands.byFirst[program] == nil {
			length, ok = c.unknownProgram(fields[i:], told)
		} else if length, ok = c.follow(fields[i:], told); ok && length == 1 {
			length, ok = c.unknownProgram(fields[i:], false)
		}
		if !ok {
			return bare(strings.Join(fields[i:min(i+length, len(fields))], " "))
		}
		i += length - 1
	}
	return ""
}

// unknownProgram looks at a word that starts no command of the sources. It is
// prose, unless it stands where a program would, or is nearly the name of one.
func (c *corpus) unknownProgram(fields []string, told bool) (length int, ok bool) {
	program, next := bare(fields[0]), ""
	if len(fields) > 1 && !endsCommand(fields[0]) {
		next = bare(fields[1])
	}
	if aroundCode()[program] || strings.HasSuffix(program, "ly") || strings.HasSuffix(program, "ing") {
		return 1, true
	}
	w := wordAt(c.read(program, true), 0)
	strange := w.weight == topical && c.places[w.term] == nil || w.raw != program && !standsIn(c.lower, program)
	if next != "" && c.commands.bySecond[next] != nil && !standsIn(c.text, program+" "+next) {
		for _, known := range firstOf(c.commands.bySecond[next]) {
			twice := len(known) > 2 && len(fields) > 2 && bare(fields[2]) == known[2] && !grammarWords()[next] && !grammarWords()[known[2]]
			if twice || strange && c.commands.byFirst[next] != nil || told && !grammarWords()[next] || strings.Contains(next, "=") ||
				isOption(next) || strings.HasPrefix(next, "<") || strings.HasPrefix(next, "./") {
				return 2, false
			}
		}
	}
	if w.raw == program && c.spelt[program] && c.places[w.term] != nil || w.raw != program && !strange || isTechnical(program) {
		return 1, true
	}
	switch {
	case strange && (isOption(next) || strings.HasPrefix(next, "<")):
		return 2, false
	case program == "sudo" || strange && told && len(c.commands.names) > 0 && w.unit == nil:
		return 1, false
	}
	return 1, !slices.ContainsFunc(c.commands.names, func(name string) bool {
		head, tail, hyphenated := strings.Cut(name, "-")
		return hyphenated && len(head) > 0 && (strings.HasPrefix(program, head+"-") || strings.HasSuffix(program, "-"+tail)) && !strings.HasSuffix(program, "ed") ||
			strange && len(name) > 3 && oneApart(program, name)
	})
}

// follow walks along the known commands that start as fields do, until prose
// takes over. It gives how many fields that took, and whether they all fit.
func (c *corpus) follow(fields []string, told bool) (length int, ok bool) {
	all := c.commands.byFirst[bare(fields[0])]
	candidates := all
	for length = 1; length < len(fields) && !endsCommand(fields[length-1]) && !strings.HasPrefix(fields[length], "("); length++ {
		next, after := bare(fields[length]), ""
		if length+1 < len(fields) && !endsCommand(fields[length]) {
			after = bare(fields[length+1])
		}
		var going [][]string
		var mayEnd, resumes bool
		for _, known := range candidates {
			switch {
			case len(known) == length:
				mayEnd = true
			case c.fills(next, bare(known[length])):
				going = append(going, known)
			case len(known) > length+1 && after != "" && !grammarWords()[after] && after == bare(known[length+1]):
				resumes = true
			}
		}
		if going != nil {
			candidates = going
			continue
		}
		isProse := next == hole || next == "" || grammarWords()[strings.ToLower(next)] || foreignGrammar()[next] || aroundCode()[next] && !resumes
		switch {
		case isOption(next): // options may come in any order
			return length + 1, standsIn(c.text, bare(fields[length-1])+" "+next) || !mayEnd && !resumes && length > 1 && standsIn(c.text, next) || c.offers(all, next)
		case isProse || strings.HasSuffix(next, "ing") || standsIn(c.text, bare(fields[length-1])+" "+next) && length == 1:
			return length, true
		case resumes || told || length > 1 && (!mayEnd || isTechnical(next)) || length == 1 && !mayEnd && (isTechnical(next) || isCoined(bare(fields[0])) && !strings.HasSuffix(next, "s")):
			return length + 1, mayEnd && !resumes && !isTechnical(next) && wordAt(c.read(next, true), 0).weight < topical && (told || length == 1)
		}
		return length, true
	}
	return length, true
}

// offers reports whether an option belongs to a program: one of its commands has it, or the sources name it alone.
func (c *corpus) offers(known [][]string, option string) bool {
	return len(c.commands.byFirst[option]) > 0 || slices.ContainsFunc(known, func(fields []string) bool { return slices.Contains(fields, option) })
}

func endsCommand(field string) bool { return strings.ContainsAny(field[len(field)-1:], ".,;:)") }

// oneApart reports whether one letter added, dropped or changed makes a into b.
func oneApart(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	i := 0
	for i < len(a) && a[i] == b[i] {
		i++
	}
	return i < len(b) && (a[i:] == b[i+1:] || len(a) == len(b) && a[i+1:] == b[i+1:])
}
