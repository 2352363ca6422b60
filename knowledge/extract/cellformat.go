package extract

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A cellFormat is the part of a spreadsheet's number format that carries meaning: dates
// and times, percentages, units, decimals and the digit pattern of phone numbers.
type cellFormat struct {
	date, clock, seconds, elapsed bool
	percent                       bool
	prefix, digits, suffix        string
}

// builtInFormat stands in for the formats that ECMA-376 part 1, 18.8.30 gives by number.
func builtInFormat(id int) string {
	if id >= 14 && id <= 17 || id >= 27 && id <= 31 || id >= 50 && id <= 58 {
		return "yyyy-mm-dd"
	}
	return map[int]string{
		1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 18: "h:mm", 19: "h:mm:ss", 20: "h:mm", 21: "h:mm:ss",
		22: "yyyy-mm-dd h:mm", 37: "#,##0", 38: "#,##0", 39: "#,##0.00", 40: "#,##0.00", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss",
	}[id]
}

var formatToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)"[^"]*"|\[[^\]]*\]|[\\_*].|general|.`)
})

func parseFormat(code string) (f cellFormat) {
	month := false
	for _, token := range formatToken().FindAllString(code[:min(len(code), 255)], -1) {
		literal := ""
		switch lower := strings.ToLower(token); {
		case token == ";":
			return f.finished(month)
		case lower == "e" || token == "/" && f.digits != "" || token == "?" && f.suffix != "":
			return cellFormat{date: f.date} // exponents and fractions are shown as plain numbers
		case lower == "y" || lower == "d":
			f.date = true
		case lower == "m":
			month = true
		case lower == "h" || lower == "s":
			f.clock, f.seconds = true, lower == "s"
		case lower == "[h]" || lower == "[hh]" || lower == "[m]" || lower == "[mm]":
			f.clock, f.elapsed = true, true
		case token == "0" || token == "#" || f.digits != "" && (token == "." || token == ","):
			f.digits, f.suffix = f.digits+f.suffix+token, ""
		case strings.HasPrefix(token, "[$"):
			literal, _, _ = strings.Cut(token[2:len(token)-1], "-")
		case token[0] == '"' || token[0] == '\\':
			literal = strings.Trim(strings.TrimPrefix(token, `\`), `"`)
		case !strings.ContainsAny(token[:1], "[_*@?") && lower != "general":
			literal, f.percent = token, f.percent || token == "%"
		}
		if f.digits == "" && !strings.HasPrefix(strings.ToLower(code), "general") {
			f.prefix += literal
		} else {
			f.suffix += literal
		}
	}
	return f.finished(month)
}

func (f cellFormat) finished(month bool) cellFormat {
	f.date = f.date || month && !f.clock
	return f
}

func (f cellFormat) show(n float64, from1904 bool) string {
	if f.date || f.clock {
		if n >= 0 && n < 3e6 {
			return f.showTime(n, from1904)
		}
		f = cellFormat{}
	}
	if f.percent {
		n *= 100
	}
	sign := ""
	if n < 0 {
		sign, n = "-", -n
	}
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 15, 64), 64) // a spreadsheet's precision
	if f.digits == "" {
		return sign + f.prefix + strconv.FormatFloat(n, 'f', -1, 64) + f.suffix
	}
	scaled := strings.TrimRight(f.digits, ",") // each comma at the end stands for a thousand
	pattern, decimals, _ := strings.Cut(scaled, ".")
	unit := math.Pow10(len(decimals))
	n = math.Round(n/math.Pow(1000, float64(len(f.digits)-len(scaled)))*unit) / unit
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(n, 'f', len(decimals), 64), ".")
	for len(fraction) > strings.Count(decimals, "0") && strings.HasSuffix(fraction, "0") {
		fraction = fraction[:len(fraction)-1]
	}
	return sign + f.prefix + strings.TrimSuffix(fillDigits(pattern, whole)+"."+fraction, ".") + f.suffix
}

// fillDigits sets a whole number into a pattern such as "#,##0" or "000-0000".
func fillDigits(pattern, whole string) (text string) {
	if strings.Contains(pattern, ",") {
		for ; len(whole) > 3; whole = whole[:len(whole)-3] {
			text = "," + whole[len(whole)-3:] + text
		}
		return whole + text
	}
	for i := len(pattern) - 1; i >= 0; i-- {
		switch mark := pattern[i : i+1]; {
		case whole != "" && (mark == "0" || mark == "#"):
			text, whole = whole[len(whole)-1:]+text, whole[:len(whole)-1]
		case mark != "#":
			text = mark + text
		}
	}
	return whole + text
}

// showTime writes ISO 8601, since the order of day and month depends on who opens the file.
func (f cellFormat) showTime(days float64, from1904 bool) string {
	seconds := int64(math.Round(days * 86400))
	hours := seconds / 3600
	if !f.elapsed {
		hours %= 24
	}
	clock := fmt.Sprintf("%02d:%02d", hours, seconds/60%60)
	if f.seconds {
		clock += fmt.Sprintf(":%02d", seconds%60)
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	date := epoch.AddDate(0, 0, int(seconds/86400)).Format(time.DateOnly)
	switch {
	case !f.date:
		return clock
	case !f.clock:
		return date
	}
	return date + " " + clock
}
