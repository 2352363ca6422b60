package evidence

import (
	"slices"
	"strings"
)

// commands holds the sources' code as fields, under the program's name. It
// lets a command be checked where an answer does not mark it as code.
type commands map[string][][]string

func (c commands) learn(text string, form form) {
	lines := []string{text}
	if form != code {
		lines = nil
		for i, part := range strings.Split(text, "`") {
			if i%2 == 1 {
				lines = append(lines, part)
			}
		}
	}
	for _, line := range lines {
		line, _, _ = strings.Cut(line, " #")
		if _, command, prompt := strings.Cut(line, "$ "); prompt {
			line = command
		}
		if fields := strings.Fields(line); len(fields) > 0 && len(c[fields[0]]) < 4*maxPostings {
			c[fields[0]] = append(c[fields[0]], fields)
		}
	}
}

// altered returns the first command in a sentence that departs from the sources.
func (c commands) altered(fields []string, known map[string]bool) string {
	for i := 0; i < len(fields); i++ {
		program := bare(fields[i])
		if program == "" || program[0] < 'a' || program[0] > 'z' || grammarWords()[program] {
			continue
		}
		told := i > 0 && runWords()[strings.ToLower(fields[i-1])]
		hasOption := program == fields[i] && i+1 < len(fields) && isOption(fields[i+1])
		if len(c[program]) == 0 {
			// A program that the sources never name, or a variation on one that they do.
			family, _, hyphenated := strings.Cut(program, "-")
			suspect := hasOption || told && len(c) > 0 || hyphenated && c.hasFamily(family)
			if suspect && !known[termOf(program)] && !known[strings.ReplaceAll(program, "-", "")] && !plainTerms()[termOf(program)] && !technical().MatchString(program) {
				return program
			}
			continue
		}
		length, ok := c.follow(fields[i:], told)
		if !ok {
			return bare(strings.Join(fields[i:i+length], " "))
		}
		i += length - 1
	}
	return ""
}

func (c commands) hasFamily(name string) bool {
	for program := range c {
		if strings.HasPrefix(program, name+"-") {
			return true
		}
	}
	return false
}

// follow walks along the known commands that start as fields do, until prose
// takes over. It gives how many fields that took, and whether they all fit.
func (c commands) follow(fields []string, told bool) (length int, ok bool) {
	candidates := c[bare(fields[0])]
	for length = 1; length < len(fields); length++ {
		next := bare(fields[length])
		if last := fields[length-1]; strings.ContainsAny(last[len(last)-1:], ".,;:)") || strings.HasPrefix(fields[length], "(") {
			break
		}
		var going [][]string
		var mayEnd, takesValue bool
		for _, known := range candidates {
			switch {
			case len(known) == length:
				mayEnd = true
			case bare(known[length]) == next || strings.Contains(known[length], "<") && strings.Contains(next, "<"):
				going = append(going, known)
			case strings.ContainsAny(known[length], "</.") || isPlaceholder(known[length]):
				takesValue = true
			}
		}
		if going == nil {
			if isOption(next) { // options may come in any order
				return length + 1, slices.ContainsFunc(c[bare(fields[0])], func(known []string) bool {
					return slices.ContainsFunc(known, func(field string) bool { return standsIn(field, next) })
				}) || len(c[next]) > 0
			}
			isProse := next == "§" || grammarWords()[strings.ToLower(next)] || foreignGrammar()[next] || afterCommand()[next] || strings.ContainsAny(next, "</.")
			if isProse || takesValue || !told && (mayEnd || length == 1 && !c.hasSubcommands(fields)) || mayEnd && plainTerms()[termOf(next)] {
				break
			}
			return length + 1, false
		}
		candidates = going
	}
	return length, true
}

// hasSubcommands reports whether the program is no English word, like "oc" or "git", and is never used alone.
func (c commands) hasSubcommands(fields []string) bool {
	return len(fields[0]) <= 3 && !plainTerms()[termOf(fields[0])]
}

func isOption(field string) bool {
	name := strings.TrimLeft(field, "-")
	return name != field && name != "" && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z'
}
