package extract

import (
	"cmp"
	"strconv"
	"strings"
)

type listLevel struct {
	format, pattern string
	start           int
}

func (w *wordFile) readLists(numbering *element) {
	w.levels, w.counts, w.restarts = map[string]*[9]listLevel{}, map[string]*[9]int{}, map[string]bool{}
	define := func(levels *[9]listLevel, from *element) {
		for _, l := range from.all("lvl") {
			levels[depthOf(l.attr("ilvl"))] = listLevel{l.value("numFmt"), l.value("lvlText"), number(l.value("start"), 1)}
		}
	}
	shared, counts := map[string][9]listLevel{}, map[string]*[9]int{}
	for _, abstract := range numbering.all("abstractNum") {
		var levels [9]listLevel
		define(&levels, abstract)
		shared[abstract.attr("abstractNumId")], counts[abstract.attr("abstractNumId")] = levels, new([9]int)
	}
	for _, list := range numbering.all("num") {
		id, levels := list.attr("numId"), shared[list.value("abstractNumId")]
		define(&levels, list)
		w.levels[id], w.counts[id] = &levels, cmp.Or(counts[list.value("abstractNumId")], new([9]int))
		for _, override := range list.all("lvlOverride") {
			if start := override.value("startOverride"); start != "" {
				levels[depthOf(override.attr("ilvl"))].start, w.restarts[id] = number(start, 1), true
			}
		}
	}
}

func depthOf(level string) int { return min(max(number(level, 0), 0), 8) }

// marker counts a list item and gives its label as Word shows it, such as "2.1" or "b)".
func (w *wordFile) marker(list string, depth int) string {
	levels, counts := w.levels[list], w.counts[list]
	if levels == nil {
		return ""
	}
	if w.restarts[list] {
		clear(counts[depth:])
		delete(w.restarts, list)
	}
	counts[depth]++
	clear(counts[depth+1:])
	label := levels[depth].pattern
	if levels[depth].format == "bullet" || label == "" || len(label) > 100 {
		return "-"
	}
	for i, level := range levels {
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), ordinal(level.format, level.start+max(counts[i], 1)-1))
	}
	return label
}

func ordinal(format string, n int) string {
	text := strconv.Itoa(n)
	switch {
	case strings.HasSuffix(format, "Letter") && n > 0 && n <= 26:
		text = string(rune('a' + n - 1))
	case strings.HasSuffix(format, "Roman") && n > 0 && n < 40:
		text = strings.Repeat("x", n/10) + []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[n%10]
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(text)
	}
	return text
}
