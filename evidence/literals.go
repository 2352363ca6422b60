package evidence

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/warrant/internal/lazy"
)

// hole stands in a sentence for a literal that has been checked.
const hole = "§"

var (
	inlineCode = lazy.Regexp("`+[^`]+`+")
	phone      = lazy.Regexp(`\+?\(?\d{1,4}\)?(?:[ .-]\(?\d{1,7}\)?){1,5}`)
	technical  = lazy.Regexp(`://|\w@\w|^--?[A-Za-z]|^(?:~|\.\.?|\$\w+)?/[\w.]|[:>]/\w|\w/<|\\\w|\w_\w|\w=\S|^\$[A-Z{]|^\.[a-z]{2}|^#[A-Z]{3}|` +
		`[A-Za-z][\w-]+\.[a-z][a-z0-9]+\b|^\d+(?:\.\d+){3}|^[A-Za-z]+\d+[A-Za-z]*(?:-\w+)*$|^[A-Za-z]\w*(?:-\w+)+-\d+$|^[a-z]+-[a-z]+\d|^[a-z]+/\d`)
	buttonLabel = lazy.Regexp(`(?:lick|hoose|elect|ress|tap) (?:on )?(?:the )?(?:\*\*|["“])(\p{Lu}[^*"”]+)|(?:named|called) \**(\p{Lu}\w+)`)
	hostName    = lazy.Regexp(`^(?:https?://)?(?:[\w-]+\.){2,}[a-z]+(?:$|[/:])|^https?://`)
)

// isTechnical reports whether a field is an address, path, option, file or identifier.
func isTechnical(field string) bool {
	return strings.ContainsAny(field, `:@-/\_=$.#0123456789`) && technical().MatchString(field)
}

// literals finds what must be exact: code, addresses, paths, labels and phone
// numbers. It returns the prose that is left, and those that the evidence has and lacks.
func (c *corpus) literals(text string) (rest string, found, missing []string) {
	check := func(literal string, holds bool) {
		if holds {
			found = append(found, literal)
		} else {
			missing = append(missing, literal)
		}
	}
	rest = inlineCode().ReplaceAllStringFunc(text, func(span string) string {
		span = strings.Trim(span, "` ")
		check(span, c.holdsCode(span) || c.holdsLabel(span) || hostName().MatchString(span) && c.holdsAddress(span))
		return hole
	})
	if len(onlyDigits(rest)) >= 7 {
		rest = phone().ReplaceAllStringFunc(rest, func(number string) string {
			digits := onlyDigits(number)
			if len(digits) < 7 || !isPhone(number) {
				return number
			}
			check(number, c.phones()[digits])
			return hole
		})
	}
	fields := fieldsOf(rest)
	if command := c.alteredCommand(fields); command != "" {
		check(command, false)
	}
	for _, match := range buttonLabel().FindAllStringSubmatch(rest, -1) {
		label := match[1] + match[2]
		check(label, !slices.ContainsFunc(c.read(label, true), func(w word) bool { return w.weight > grammar && !c.spelt[w.folded] }))
	}
	var prose strings.Builder
	for i, field := range fields {
		if field = bare(field); isTechnical(field) {
			check(field, c.holdsAddress(field))
			if option := fields[max(i-1, 0)]; isOption(option) && !endsCommand(option) && !isOption(field) && !c.takes(option, field) {
				check(option+" "+field, false)
			}
			before, after, _ := strings.Cut(rest, field)
			prose.WriteString(before + hole)
			rest = after
		}
	}
	return prose.String() + rest, found, missing
}

func notExact(literal string) string {
	return fmt.Sprintf("%.200q is not in the sources in that exact form", literal)
}

func fieldsOf(text string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(text, "](", "] ("), func(r rune) bool {
		return unicode.IsSpace(r) || r >= utf8.RuneSelf && (isDense(r) || strings.ContainsRune("—。、，（）：「」", r))
	})
}

// bare takes from a field the punctuation of the sentence around it.
func bare(field string) string {
	field = strings.TrimRight(strings.TrimLeft(field, "([{\"'“‘«*`"), ")]}\"'”’»*.,;:!?`")
	field = strings.TrimSuffix(strings.TrimSuffix(field, "'s"), "’s")
	if strings.HasPrefix(field, "<") && strings.Count(field, "<") == 1 && strings.HasSuffix(field, ">") && strings.ContainsAny(field, ":@") ||
		strings.HasPrefix(field, "_") && strings.HasSuffix(field, "_") {
		return strings.Trim(field, "<>_")
	}
	return field
}

func onlyDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, notDigit), "")
}

func notDigit(r rune) bool { return r < '0' || r > '9' }

// isPhone tells a phone number from a range, an amount, a date or an IP address.
func isPhone(number string) bool {
	groups := strings.FieldsFunc(number, notDigit)
	switch {
	case number[0] == '+' || number[0] == '(' && strings.Contains(number, ")"):
		return true
	case strings.Contains(number, "."), strings.Contains(number, " 000"), strings.Contains(number, "("), len(groups[0]) == 4 && number[0] != '0':
		return false
	}
	return len(groups) > 2 || number[0] == '0' || len(groups[0]) == 3 && len(groups[1]) == 4 && (groups[1][0] == '0' || !strings.HasSuffix(number, "00"))
}

// phones lists the digits of each phone number in the evidence, with and without its prefix.
func (c *corpus) phones() map[string]bool {
	if c.phoneDigits == nil {
		c.phoneDigits = map[string]bool{}
		for run := range strings.FieldsFuncSeq(c.text, func(r rune) bool { return notDigit(r) && !strings.ContainsRune("+() .-", r) }) {
			if len(run) < 7 {
				continue
			}
			for _, number := range append(phone().FindAllString(run, -1), strings.Fields(run)...) {
				c.phoneDigits[onlyDigits(number)] = true
				if at := strings.IndexAny(number, " -."); at > 0 {
					c.phoneDigits[onlyDigits(number[at:])] = true
				}
			}
		}
	}
	return c.phoneDigits
}

// holdsAddress reports whether a technical field stands in the evidence. Letter
// case counts in a path and an option, and "https://" may be added to a host.
func (c *corpus) holdsAddress(field string) bool {
	field = strings.TrimPrefix(unescape(field), "mailto:")
	if c.holdsCode(field) {
		return true
	}
	address := strings.TrimPrefix(strings.TrimSuffix(field, "/"), "https://")
	text := c.text
	if !strings.ContainsAny(address, "/=$\\") && !strings.HasPrefix(address, "-") {
		text, address = c.lower, strings.ToLower(address)
	}
	if strings.HasPrefix(field, "https://") {
		return standsIn(text, "https://"+address) || standsIn(text, address) && !strings.Contains(text, "://"+address)
	}
	return standsIn(text, address) || c.spelt[address]
}

// holdsLabel reports whether code is a menu path or a label that the source sets in other type.
func (c *corpus) holdsLabel(code string) bool {
	first, _ := utf8.DecodeRuneInString(code)
	return unicode.IsUpper(first) && !strings.Contains(code, "-") && !slices.ContainsFunc(strings.Fields(code), isTechnical) &&
		!slices.ContainsFunc(c.read(code, true), func(w word) bool { return !c.spelt[w.folded] })
}

// standsIn reports whether text holds literal whole, and not as part of a longer name or path.
func standsIn(text, literal string) bool {
	isPath := strings.Contains(literal, "/")
	for at := 0; literal != ""; at++ {
		i := strings.Index(text[at:], literal)
		if i < 0 {
			break
		}
		at += i
		before, after := text[:at], text[at+len(literal):]
		b1, b2, a1, a2 := byteAt(before, len(before)-1), byteAt(before, len(before)-2), byteAt(after, 0), byteAt(after, 1)
		longerBefore := (joins(literal[0]) || literal[0] == '/') && (joins(b1) && b1 != '@' || b1 == '.' && joins(b2) && !strings.HasSuffix(before, "www."))
		last := literal[len(literal)-1]
		longerAfter := (joins(last) || last == '/') && (joins(a1) || joins(a2) && (a1 == '.' && !unicode.IsUpper(rune(a2)) || a1 == '/' && isPath))
		// "--array=1-100" is not "--array=1-100%5".
		if !longerBefore && !longerAfter && (!strings.Contains(literal, "=") || !joins(a2) || !strings.ContainsRune(",%:", rune(a1))) {
			return true
		}
	}
	return false
}

func joins(b byte) bool {
	return b < utf8.RuneSelf && (isWordRune(rune(b)) || b == '_' || b == '-' || b == '@')
}

func byteAt(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return ' '
	}
	return text[i]
}

// kindOf names the literals that could be mistaken for this one.
func kindOf(literal string) string {
	switch {
	case strings.Contains(literal, " ") || !isTechnical(literal):
		return ""
	case isOption(literal):
		return "option"
	case hostName().MatchString(literal):
		return "address"
	case strings.Contains(literal, "@"):
		return "mail address"
	case strings.HasPrefix(literal, "/"), strings.HasPrefix(literal, "~/"), strings.HasPrefix(literal, "$HOME/"):
		return "path"
	}
	return ""
}

// mixUp finds a literal that stands in the sources, but where the passage that
// the sentence follows has another of its kind.
func (c *corpus) mixUp(s *sentence, literals []string) string {
	for _, literal := range literals {
		kind, name := kindOf(literal), strings.TrimSuffix(strings.TrimPrefix(literal, "https://"), "/")
		if kind == "" || strings.Contains(c.question, name) {
			continue
		}
		own := -1
		var places []int // of its rarest word
		for _, w := range c.read(name, !c.foreign) {
			if found := c.placesOf(w.term); found != nil && (places == nil || len(found) < len(places)) {
				places = found
			}
		}
		for _, at := range places {
			if p := c.passages[at]; p.source != nil && standsIn(p.text(), name) {
				own = max(own, overlap(p, s.terms, c.in), overlap(p, s.terms, c.around)-1)
			}
		}
		for _, p := range c.closest(s.terms) {
			if n := overlap(p, s.terms, c.in); own < 0 || n < own+2 || n < 3 || n*2 < len(s.terms) {
				break
			}
			for _, other := range fieldsOf(p.text()) {
				if other = bare(other); kindOf(other) == kind && !strings.Contains(s.answer.text, other) {
					return fmt.Sprintf("the source gives another %s than %.100q: %.200q", kind, literal, collapse(p.text()))
				}
			}
		}
	}
	return ""
}
