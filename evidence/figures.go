package evidence

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A figure is a number and what it counts.
type figure struct {
	value string
	// unit is the term after the number or, failing that, the one before, as in "port 25".
	unit string
	// measure says that unit is one of size, time, money or the like.
	measure bool
	spelt   bool
	at      int // among the sentence's words
	passage *passage
}

func figures(words []word) (all []figure) {
	for i, w := range words {
		f := figure{value: w.value, at: i, spelt: !unicode.IsDigit([]rune(w.raw)[0])}
		var next word
		if i+1 < len(words) {
			next = words[i+1]
		}
		adjacent := strings.Trim(next.before, " \u00a0-*_°\n") == ""
		if unit := units()[next.folded]; f.value == "" && unit != "" && adjacent && (w.folded == "a" || w.folded == "an") {
			f.value = "1"
		} else if f.value == "" {
			continue
		}
		switch sign := strings.TrimLeft(next.before, " \u00a0") + w.after; {
		case strings.HasPrefix(sign, "%"):
			f.unit, f.measure = "%", true
		case strings.HasPrefix(sign, "€"), strings.HasSuffix(w.before, "€"):
			f.unit, f.measure = "euro", true
		case strings.HasSuffix(w.before, "$"):
			f.unit, f.measure = "dollar", true
		case adjacent && units()[next.folded] != "":
			f.unit, f.measure = units()[next.folded], true
		case adjacent && next.weight > grammar && next.value == "":
			f.unit = next.term
		case i > 0 && words[i-1].weight == topical && strings.TrimSpace(w.before) == "":
			f.unit = words[i-1].term + " #"
		}
		if hour, minutes, _ := strings.Cut(f.value, ":"); next.folded == "pm" || next.folded == "p" {
			if n, err := strconv.Atoi(hour); err == nil && n < 12 {
				f.value = strings.TrimSuffix(strconv.Itoa(n+12)+":"+minutes, ":")
			}
		}
		if minus := strings.TrimRight(w.before, "-−"); minus != w.before && (strings.HasSuffix(minus, "= ") || strings.HasSuffix(minus, ":") ||
			strings.HasSuffix(minus, " ") && i > 0 && words[i-1].value == "" || i == 0 && minus == "") {
			f.value = "-" + f.value
		}
		all = append(all, f)
	}
	return all
}

// numberValue writes a number in one way: "1,000" and "1 000" are "1000", "2,5" is "2.5", "09:00" is "9".
func numberValue(digits string) string {
	groups := strings.FieldsFunc(digits, func(r rune) bool { return r == ',' || r == '.' || r == ' ' })
	value := groups[0]
	for i, group := range groups[1:] {
		thousands := len(group) == 3 && len(groups[0]) <= 3 && groups[0] != "0" && !strings.Contains(value, ".") && (i == 0 || len(groups) < 4 || !strings.Contains(digits, "."))
		if !thousands {
			value += "."
		}
		value += group
	}
	if strings.Count(value, ".") <= 1 {
		value = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(value, ":00"), ".00"), ".0")
	}
	for len(value) > 1 && value[0] == '0' && value[1] != '.' && value[1] != ':' {
		value = value[1:]
	}
	return value
}

// readings are the values that a source's figure vouches for: its own, the
// parts of a date, and the roundings of what a tool computed.
func (f figure) readings(computed bool) []string {
	values := []string{f.value}
	if date, err := time.Parse("2.1.2006", f.value); err == nil {
		values = append(values, strconv.Itoa(date.Day()), strconv.Itoa(date.Year()))
	}
	if n, err := strconv.ParseFloat(f.value, 64); computed && err == nil && strings.Contains(f.value, ".") {
		for places := range 5 {
			values = append(values, numberValue(strconv.FormatFloat(n, 'f', places, 64)))
		}
	}
	return values
}

// figureProblem checks that each figure of a sentence stands in the evidence, for the same thing.
func (c *corpus) figureProblem(words []word) string {
	own := figures(words)
	for _, f := range own {
		if f.spelt && f.value == "1" || isLabel(words, f.at) {
			continue
		}
		name := words[f.at].raw
		if f.measure {
			name += " " + f.unit
		}
		context := topics(words[max(f.at-10, 0):min(f.at+7, len(words))])
		fit := -1
		for _, g := range c.stated[f.value][:min(len(c.stated[f.value]), 4*maxPostings)] {
			if !f.measure || !g.measure || f.unit == g.unit {
				fit = max(fit, g.fit(f, context))
			}
		}
		if fit < 0 && !c.askedFigures[f.value] && (f.measure || !f.spelt) {
			return fmt.Sprintf("the figure %s is not in the sources", name)
		}
		if f.unit == "" {
			continue
		}
		// The figure stands somewhere, but the sources may give another for this very thing.
		for _, g := range c.measured[f.unit][:min(len(c.measured[f.unit]), 4*maxPostings)] {
			repeated := slices.ContainsFunc(own, func(o figure) bool { return o.value == g.value })
			if !repeated && (!g.spelt || g.value != "1") && g.fit(f, context) >= max(fit+rivalMargin, rivalFloor) {
				return fmt.Sprintf("the source gives another figure than %s: %.200q", name, g.passage.text())
			}
		}
	}
	return ""
}

var rivalMargin, rivalFloor = 4, 6

// fit scores how well the words around g in its source match those around f in a claim.
func (g figure) fit(f figure, context map[string]bool) (score int) {
	if g.unit == f.unit {
		score = 2
	}
	near := g.passage.words[max(g.at-14, 0):min(g.at+10, len(g.passage.words))]
	for term := range context {
		switch {
		case term == f.value || term == f.unit:
		case slices.ContainsFunc(near, func(w word) bool { return w.term == term }):
			score += 2
		case g.passage.has(term):
			score++
		}
	}
	return score
}

// isLabel reports whether a number only points at something: "step 3", "sources 1 and 2", "[4]".
func isLabel(words []word, at int) bool {
	if len(words[at].raw) > 2 {
		return false
	}
	if strings.HasSuffix(words[at].before, "[") || strings.HasSuffix(words[at].before, "(") && at+1 < len(words) && strings.HasPrefix(words[at+1].before, ")") {
		return true
	}
	if at+1 < len(words) && labels()[words[at+1].folded] { // "these 3 steps"
		return true
	}
	for _, w := range slices.Backward(words[max(at-6, 0):at]) {
		if w.value == "" && w.folded != "and" && w.folded != "or" {
			return labels()[w.folded]
		}
	}
	return false
}

// missingResult names a calculator's last result if text has figures, but none that was computed.
func (c *corpus) missingResult(text string) (missing string) {
	given := figures(c.read(text, isEnglish(text)))
	for _, source := range c.sources {
		_, result, ok := strings.Cut(source.Text, " = ")
		computed := figures(c.read(result, true))
		if source.Kind != kindTool || !ok || len(computed) != 1 || strings.Contains(result, " ") {
			continue
		}
		if slices.ContainsFunc(given, func(f figure) bool { return slices.Contains(computed[0].readings(true), f.value) }) {
			return ""
		}
		missing = source.Text
	}
	return missing
}
