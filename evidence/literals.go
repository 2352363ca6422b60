package evidence

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var (
	inlineCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`+[^`]+`+") })
	phone      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\+?\(?\d{1,4}\)?(?:[ .-]\(?\d{1,7}\)?){1,5}`) })
	// technical matches a field that is an address, path, option, file or identifier.
	technical = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://|\w@\w|^--?[A-Za-z]|^(?:~|\.\.?|\$\w+)?/[\w.]|\\\w|\w_\w|\w=\S|^\$[A-Z{]|` +
			`[A-Za-z][\w-]+\.[a-z][a-z0-9]+\b|^\d+(?:\.\d+){3}|^[A-Za-z]+\d+[A-Za-z]*(?:-\w+)*$|^[A-Za-z]\w*(?:-\w+)+-\d+$`)
	})
)

// literalProblem checks what must be exact: code, addresses, paths and phone
// numbers. It returns the prose that is left, and the literals that it found.
func (c *corpus) literalProblem(text string) (rest string, found []string, problem string) {
	fail := func(format, literal string) {
		if problem == "" {
			problem = fmt.Sprintf(format, literal)
		}
	}
	rest = inlineCode().ReplaceAllStringFunc(text, func(span string) string {
		span = strings.Trim(span, "` ")
		if found = append(found, span); !c.holdsCode(span) {
			fail("%q is not in the sources in that exact form", span)
		}
		return "§"
	})
	rest = phone().ReplaceAllStringFunc(rest, func(number string) string {
		digits := onlyDigits(number)
		if len(digits) < 7 || !isPhone(number) {
			return number
		}
		if found = append(found, number); !c.phones()[digits] {
			fail("the number %s is not in the sources", number)
		}
		return "§"
	})
	fields := strings.FieldsFunc(strings.ReplaceAll(rest, "](", "] ("), func(r rune) bool {
		return unicode.IsSpace(r) || isDense(r) || strings.ContainsRune("—。、，（）：「」", r)
	})
	if command := c.commands.altered(fields, c.known); command != "" {
		fail("the command %q is not in the sources", command)
	}
	for _, field := range fields {
		if field = bare(field); !technical().MatchString(field) {
			continue
		}
		if found = append(found, field); !c.holdsAddress(field) {
			fail("%q is not in the sources", field)
		}
		rest = strings.Replace(rest, field, "§", 1)
	}
	return rest, found, problem
}

// bare takes from a field the punctuation of the sentence around it.
func bare(field string) string {
	field = strings.TrimRight(strings.TrimLeft(field, `([{"'“‘«*`), `)]}"'”’»*.,;:!?`)
	field = strings.TrimSuffix(strings.TrimSuffix(field, "'s"), "’s")
	if strings.HasPrefix(field, "<") && strings.ContainsAny(field, ":@") || strings.HasPrefix(field, "_") && strings.HasSuffix(field, "_") {
		return strings.Trim(field, "<>_")
	}
	return field
}

func onlyDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
}

// isPhone tells a phone number from a range, an amount, a date or an IP address.
func isPhone(number string) bool {
	groups := strings.FieldsFunc(number, func(r rune) bool { return r < '0' || r > '9' })
	switch {
	case number[0] == '+' || number[0] == '(' && strings.Contains(number, ")"):
		return true
	case strings.Contains(number, "."), strings.Contains(number, " 000"), strings.Contains(number, "("), len(groups[0]) == 4 && number[0] != '0':
		return false
	}
	return len(groups) > 2 || number[0] == '0' || len(groups[0]) == 3 && len(groups[1]) == 4 && !strings.HasSuffix(number, "00")
}

// phones lists the digits of each phone number in the evidence, with and without its prefixes.
func (c *corpus) phones() map[string]bool {
	if c.phoneDigits == nil {
		c.phoneDigits = map[string]bool{}
		for _, number := range append(phone().FindAllString(c.text, -1), strings.Fields(c.text)...) {
			c.phoneDigits[onlyDigits(number)] = true
			if at := strings.IndexAny(number, " -."); at > 0 {
				c.phoneDigits[onlyDigits(number[at:])] = true
			}
		}
	}
	return c.phoneDigits
}

func (c *corpus) holdsAddress(field string) bool {
	field = unescape(field)
	if strings.HasPrefix(field, "-") || strings.Contains(field, "<") {
		return c.holdsCode(field)
	}
	address := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(field), "mailto:"), "/")
	host := strings.TrimPrefix(address, "https://")
	return standsIn(c.lower, address) || standsIn(c.lower, host) && !standsIn(c.lower, "http://"+host) || c.known[address] ||
		strings.Contains(field, "/") && !strings.Contains(field, "://") && c.holdsCode(field)
}

// holdsCode reports whether code stands in the evidence. Its placeholders may be
// renamed, or filled in with what the user said.
func (c *corpus) holdsCode(code string) bool {
	code = collapse(strings.TrimSuffix(strings.TrimPrefix(code, "$ "), `\`))
	if standsIn(c.text, code) || standsIn(c.text, unescape(code)) {
		return true
	}
	fields := strings.Fields(code)
	if len(fields) == 1 && isPlaceholder(code) && code[0] == '<' {
		return true
	}
	// A menu path or a label that the source sets in other type.
	if first, _ := utf8.DecodeRuneInString(code); unicode.IsUpper(first) && !slices.ContainsFunc(fields, technical().MatchString) &&
		!slices.ContainsFunc(c.read(code, true), func(w word) bool { return !c.known[w.folded] }) && !strings.Contains(code, "-") {
		return true
	}
	return len(fields) > 0 && slices.ContainsFunc(c.commands[fields[0]], func(known []string) bool {
		return len(known) >= len(fields) && slices.EqualFunc(fields, known[:len(fields)], c.fills)
	}) || len(fields) == 1 && strings.Contains(code, "<") && strings.Contains(c.text, code[:strings.Index(code, "<")+1])
}

// fills reports whether a field of an answer's command may stand for the source's.
func (c *corpus) fills(field, original string) bool {
	if field == original {
		return true
	}
	before, after := "", ""
	if open, end := strings.Index(original, "<"), strings.LastIndex(original, ">"); open >= 0 && end > open {
		before, after = original[:open], original[end+1:]
	} else if !isPlaceholder(original) {
		return false
	}
	value, starts := strings.CutPrefix(field, before)
	value, ends := strings.CutSuffix(value, after)
	return starts && ends && value != "" && (isPlaceholder(value) || standsIn(c.question, value))
}

func isPlaceholder(field string) bool {
	lower := strings.ToLower(field)
	return strings.HasPrefix(field, "<") && strings.HasSuffix(field, ">") || strings.HasPrefix(lower, "your") ||
		len(field) > 2 && strings.Trim(field, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" || lower == "username"
}

// standsIn reports whether text holds literal whole, and not as part of a longer name.
func standsIn(text, literal string) bool {
	joins := func(b byte) bool {
		return b < utf8.RuneSelf && (isWordRune(rune(b)) || b == '_' || b == '-' || b == '@')
	}
	for at := 0; literal != ""; at++ {
		i := strings.Index(text[at:], literal)
		if i < 0 {
			break
		}
		at += i
		before, after := text[:at], text[at+len(literal):]
		longerBefore := before != "" && joins(literal[0]) && (joins(before[len(before)-1]) && before[len(before)-1] != '@' ||
			len(before) > 1 && before[len(before)-1] == '.' && joins(before[len(before)-2]) && !strings.HasSuffix(before, "www."))
		longerAfter := after != "" && joins(literal[len(literal)-1]) && (joins(after[0]) || len(after) > 1 && after[0] == '.' && joins(after[1]) && !unicode.IsUpper(rune(after[1])))
		if !longerBefore && !longerAfter {
			return true
		}
	}
	return false
}
