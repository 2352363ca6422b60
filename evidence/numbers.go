package evidence

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A unit is what a figure measures in. A month is the unit of a day and of a year.
type unit struct {
	name, dimension string
	// seconds is set for a span of time, so that "a day" is "24 hours".
	seconds float64
}

var units = groups(`share 0 % percent pct prozent, size 0 KB kb kilobyte kilobytes, size 0 MB mb megabyte megabytes, size 0 GB gb gigabyte gigabytes,
size 0 TB tb terabyte terabytes, size 0 PB pb, size 0 KiB kib, size 0 MiB mib mi, size 0 GiB gib gi, size 0 TiB tib, speed 0 Mbps mbps, speed 0 Gbps gbps,
time 0.001 ms millisecond milliseconds, time 1 seconds second sec secs sekunden secondes segundos sekuntia, time 60 minutes minute min mins minuten minutos minuuttia minuter,
time 3600 hours hour h hr hrs hourly stunde stunden heure heures hora horas tuntia tunnin timmar, time 86400 days day daily tage tagen jour jours dia dias paivaa paivan dagar dagen,
time 604800 weeks week weekly woche wochen semaine semaines semana semanas viikkoa viikon veckor,
time 2629800 months month monthly monat monate monaten mois meses kuukautta kuukauden manader,
time 31557600 years year yearly annually jahr jahre jahren ans anos vuotta vuoden, money 0 euros euro eur euroa, money 0 dollars dollar usd,
length 0 mm, length 0 cm, length 0 km, length 0 miles mile, length 0 inches inch, length 0 feet foot ft, mass 0 kg, mass 0 mg, mass 0 pounds pound lb lbs, mass 0 ounces ounce oz,
heat 0 Fahrenheit f fahrenheit, heat 0 Celsius c celsius,
date 0 January january jan, date 0 February february feb, date 0 March march mar, date 0 April april apr, date 0 May may, date 0 June june jun, date 0 July july jul,
date 0 August august aug, date 0 September september sep sept, date 0 October october oct, date 0 November november nov, date 0 December december dec`,
	func(_ int, words []string) *unit {
		seconds, _ := strconv.ParseFloat(words[1], 64)
		return &unit{name: words[2], dimension: words[0], seconds: seconds}
	})

var (
	// eachWords make "1" of the unit after them, as in "per hour".
	eachWords = set(`a an per each every`)
	// someWords give a time without a number, as in "a few days".
	someWords = set(`few several some many take takes of within`)
	// unitFillers stand between a number and its unit, as in "3 working days" and "15th of May".
	unitFillers = set(`working business calendar full more additional extra st nd rd th of`)
)

// A figure is a number and what it counts.
type figure struct {
	value string
	unit  *unit
	// noun is the term after a number that has no unit, and label the one before, as in "port 25".
	noun, label string
	// spelt marks a number in words, and vague the "1" of "one", "an hour" or "per day".
	spelt, vague bool
	at           int // among the sentence's words
	passage      *passage
}

func figures(words []word) (all []figure) {
	for i := 0; i < len(words); i++ {
		w := words[i]
		if w.value == "" {
			if next := wordAt(words, i+1); next.unit != nil && next.unit.seconds > 1 && eachWords()[w.folded] {
				all = append(all, figure{value: "1", unit: next.unit, spelt: true, vague: true, at: i})
			}
			continue
		}
		if date, length := dateAt(words, i); length > 0 {
			month := units()[date.Month().String()]
			all = append(all, figure{value: strconv.Itoa(date.Day()), unit: month, at: i}, figure{value: strconv.Itoa(date.Year()), unit: month, at: i})
			i += length - 1
			continue
		}
		first, _ := utf8.DecodeRuneInString(w.raw)
		f := figure{value: w.value, at: i, spelt: !unicode.IsDigit(first), unit: unitAt(words, i)}
		f.vague = f.spelt && f.value == "1"
		previous, next := wordAt(words, i-1), wordAt(words, i+1)
		if f.unit == nil && next.adjoins() && next.weight > grammar && next.value == "" {
			f.noun = next.term
		}
		if previous.weight == topical && w.adjoins() {
			f.label = previous.term
		}
		if hour, minutes, _ := strings.Cut(f.value, ":"); next.folded == "pm" || next.folded == "p" && wordAt(words, i+2).folded == "m" {
			if n, err := strconv.Atoi(hour); err == nil && n < 12 {
				f.value, f.noun = strings.TrimSuffix(strconv.Itoa(n+12)+":"+minutes, ":"), ""
			}
		}
		if minus := strings.TrimRight(w.before, "-−"); minus != w.before && (strings.HasSuffix(minus, "= ") || strings.HasSuffix(minus, ":") ||
			strings.HasSuffix(minus, " ") && i > 0 && previous.value == "" || i == 0 && minus == "") {
			f.value = "-" + f.value
		}
		all = append(all, f)
	}
	return all
}

// adjoins reports whether only space or type stands before a word.
func (w word) adjoins() bool { return strings.Trim(w.before, " \u00a0-*_°\r\n") == "" }

func (u *unit) isMonth() bool { return u != nil && u.dimension == "date" }

// dateAt reads "15.10.2026" or "2026-10-15", and gives how many words that took.
func dateAt(words []word, at int) (time.Time, int) {
	layout, text, length := "2.1.2006", words[at].raw, 1
	if wordAt(words, at+1).before == "-" && wordAt(words, at+2).before == "-" {
		layout, text, length = time.DateOnly, text+"-"+words[at+1].raw+"-"+words[at+2].raw, 3
	}
	if len(text) >= len("1.1.2006") {
		if date, err := time.Parse(layout, text); err == nil {
			return date, length
		}
	}
	return time.Time{}, 0
}

func unitAt(words []word, at int) *unit {
	w, next := words[at], wordAt(words, at+1)
	switch sign := strings.TrimLeft(next.before, " \u00a0") + w.after; {
	case strings.HasPrefix(sign, "%") && (next.value == "" || sign != "%"):
		return units()["%"]
	case strings.HasPrefix(sign, "€"), strings.HasSuffix(w.before, "€"):
		return units()["euro"]
	case strings.HasSuffix(w.before, "$"):
		return units()["dollar"]
	}
	if next.folded == "to" && wordAt(words, at+2).value != "" && wordAt(words, at+3).folded != "to" { // "10 to 25 GB"
		if u := unitAt(words, at+2); u != nil && !u.isMonth() && wordAt(words, at+1).adjoins() {
			return u
		}
	}
	for i := at + 2; unitFillers()[next.folded] && next.adjoins(); i++ {
		next = wordAt(words, i)
	}
	if next.unit != nil && next.adjoins() && next.raw != "may" {
		return next.unit
	}
	// "May 12", and the year of "12 May, 2026" or "May 12th, 2026".
	for i := at - 1; i >= at-3 && (i == at-1 && w.adjoins() || len(w.value) == 4); i-- {
		previous := wordAt(words, i)
		if previous.unit.isMonth() && previous.raw != "may" {
			return previous.unit
		} else if previous.value == "" && !unitFillers()[previous.folded] {
			break
		}
	}
	return nil
}

// numberValue writes a number in one way: "1,000" and "1 000" are "1000", "2,5" is "2.5", "09:00" is "9".
func numberValue(digits string) string {
	groups := strings.FieldsFunc(digits, func(r rune) bool { return r == ',' || r == '.' || r == ' ' })
	if len(groups) == 0 {
		return digits
	}
	var number strings.Builder
	number.WriteString(groups[0])
	whole := len(groups[0]) <= 3 && groups[0] != "0" && (len(groups) < 4 || strings.Count(digits, ".") < 3)
	for _, group := range groups[1:] {
		if whole = whole && len(group) == 3; !whole {
			number.WriteByte('.')
		}
		number.WriteString(group)
	}
	value := number.String()
	if strings.Count(value, ".") <= 1 {
		value = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(value, ":00"), ".00"), ".0")
	}
	for len(value) > 1 && value[0] == '0' && value[1] != '.' && value[1] != ':' {
		value = value[1:]
	}
	return value
}

// duration names a span of time whatever its unit, and is empty for other figures.
func (f figure) duration() string {
	if f.unit == nil || f.unit.seconds == 0 {
		return ""
	}
	n, err := strconv.ParseFloat(f.value, 64)
	if err != nil {
		return ""
	}
	return strconv.FormatFloat(n*f.unit.seconds, 'f', -1, 64) + "s"
}

// readings are the values that a source's figure vouches for: its own, its
// duration, "12500" for "12 500", and the roundings of what a tool computed.
func (f figure) readings(computed bool) []string {
	values := []string{f.value}
	if duration := f.duration(); duration != "" {
		values = append(values, duration)
	}
	if f.passage != nil {
		if w, previous := f.passage.words[f.at], wordAt(f.passage.words, f.at-1); w.before == " " && len(w.raw) == 3 && previous.value != "" {
			values = append(values, previous.value+f.value)
		}
	}
	if computed && strings.Contains(f.value, ".") {
		if n, err := strconv.ParseFloat(f.value, 64); err == nil {
			for places := range 7 {
				values = append(values, numberValue(strconv.FormatFloat(n, 'f', places, 64)))
			}
		}
	}
	return values
}

const anyNumber = "#"

// kinds name the figures that could stand in this one's place.
func (f figure) kinds() []string {
	if f.unit.isMonth() && len(f.value) == 4 {
		return []string{"year"}
	} else if f.unit != nil {
		return []string{f.unit.dimension}
	}
	return slices.DeleteFunc([]string{"# " + f.noun, f.label + " #", anyNumber}, func(kind string) bool { return len(kind) == 2 })
}
