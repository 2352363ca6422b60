package calculator

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

type rewrite struct {
	pattern *regexp.Regexp
	with    string
}

// rewrites turn English into symbols, in order. N stands for a number.
var rewrites = sync.OnceValue(func() (all []rewrite) {
	for _, r := range [][2]string{
		{`^((hi|hello|hey|please|can you|could you|tell me|what is|what['’]?s|what does|how much is|calculate|compute|evaluate|work out|solve|find|the|result of|value of)\b[,:!]? ?)+`, ""},
		{`([ ,]+(please|equals?)|[ ?.=])+$`, ""},
		{`^(?:add|sum of) N (?:and|to) N$`, "$1 + $2"},
		{`^(?:subtract|take) N from N$`, "$2 - $1"},
		{`^(?:multiply|product of) N (?:by|and) N$`, "$1 * $2"},
		{`^divide N by N$`, "$1 / $2"},
		{` ?(%|percent|per cent) of `, "% of "},
		{` plus `, " + "},
		{`(^| )minus `, "$1- "},
		{` (times|multiplied by|x) `, " * "},
		{`([1-9]|\d0)x(\d)`, "$1*$2"},
		{` (divided by|over) `, " / "},
		{` (raised )?to the power of `, " ^ "},
		{` modulo `, " mod "},
		{` squared\b`, " ^ 2"},
		{` cubed\b`, " ^ 3"},
		// What is left of a lone number, a date or a telephone number is no sum.
		{`^(N|\d{4}[-/]\d+[-/]\d+|\d+[-/]\d+[-/]\d{4}|\d{3}-\d{4}|(.*[^\d.,])?0\d.*)$`, ""},
	} {
		all = append(all, rewrite{regexp.MustCompile(strings.ReplaceAll(r[0], "N", `(-?[\d.,]+)`)), r[1]})
	}
	return all
})

// Find gives the expression that a question asks for, as in "What is 12 minus
// 7?" or "15% of 80". If any word is left unexplained, ok is false.
func Find(question string) (expression string, ok bool) {
	if len(question) > maxLength {
		return "", false
	}
	expression = strings.Join(strings.Fields(strings.ToLower(question)), " ")
	for _, r := range rewrites() {
		expression = r.pattern.ReplaceAllString(expression, r.with)
	}
	if _, err := evaluate(expression); errors.Is(err, errSyntax) {
		return "", false
	}
	return expression, true
}
