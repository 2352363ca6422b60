package dialect

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/warrant/model/internal/wire"
)

// lookAround is how much of the prose on each side of a call says whether it is an example.
const lookAround = 300

// Words that introduce a call, or follow one, when it is only being shown.
var (
	introductions = []string{
		"example", "e.g.", "for instance", "like this", "like so", "looks like", "look like", "such as", "this shape", "this form",
		"would be", "would send", "would write", "would call", "would use", "you would", "show you", "show how", "show what", "demonstrat", "illustrat",
	}
	// These introduce one too, unless the sentence says that the model is about to act.
	hints       = []string{"format", "syntax", "template", "sample", "you could", "you can", "says", "said", "reads", "contains", "wrote", "quote"}
	intentions  = []string{"let me ", "i will ", "i'll ", "i’ll ", "i am ", "i'm ", "i’m "}
	disclaimers = []string{
		"example", "illustrat", "not sent", "nothing was", "not run", "not execut", "not call", "n't run", "n't execut", "n't call", "n't sen", "will not", "won't",
		"shall i", "should i", "would you like", "do you want", "want me to",
	}
)

func lastLine(text string) string {
	text = text[max(len(text)-lookAround, 0):]
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func atLineStart(before string) bool { return trimLeft(lastLine(before)) == "" }

// inSentence reports whether what comes next is a word of the sentence so far.
func inSentence(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	return !atLineStart(before) && strings.ContainsRune(" \"'`(“‘*", last)
}

// mentioned reports whether a marker between before and after is being spoken of.
func mentioned(before, after string) bool {
	next, _ := utf8.DecodeRuneInString(after)
	if next == ' ' {
		next, _ = utf8.DecodeRuneInString(after[1:])
		return inSentence(before) && unicode.IsLower(next)
	}
	return inSentence(before) && strings.ContainsRune("\"'`).,;:?!”’*", next)
}

// isExample reports whether the prose around a marked call shows it, and does not make it.
func isExample(before, after string) bool {
	after = after[:min(len(after), lookAround)]
	if m := markerAt(trimLeft(after)); m != nil && m.role == endsTurn || skipClosers(after) == "" {
		after = ""
	}
	left := strings.TrimSpace(lastLine(before))
	right, _, _ := strings.Cut(after, "\n")
	right = strings.TrimSpace(right)
	next, _ := utf8.DecodeRuneInString(right)
	stop, _ := utf8.DecodeLastRuneInString(left)
	ended := strings.ContainsRune(".!…。", stop)
	if strings.HasPrefix(left, ">") || unicode.IsLower(next) || left != "" && right != "" && (!ended || !unicode.IsUpper(next)) {
		return true
	}
	intro := strings.ToLower(lastLine(strings.TrimRight(before[max(len(before)-lookAround, 0):], " \t\r\n")))
	if i := strings.LastIndex(intro, ". "); i >= 0 && !strings.Contains(intro, "e.g.") {
		intro = intro[i:]
	}
	if !strings.HasSuffix(intro, ".") && !strings.HasSuffix(intro, "!") || strings.HasSuffix(intro, "e.g.") {
		says := func(cue string) bool { return wire.ContainsAny(" "+intro, " "+cue, "("+cue) }
		if slices.ContainsFunc(introductions, says) || slices.ContainsFunc(hints, says) && !slices.ContainsFunc(intentions, says) {
			return true
		}
	}
	// Markdown's other code blocks.
	if strings.HasPrefix(intro, "~~~") || intro != "" && left == "" && len(lastLine(before)) >= 4 && trimLeft(after) != "" {
		return true
	}
	return wire.ContainsAny(strings.ToLower(after), disclaimers...)
}

// codeLength measures the Markdown code that text begins with, or else its opening backticks.
func codeLength(text string, lineStart bool) int {
	n := len(text) - len(strings.TrimLeft(text, "`"))
	ticks, rest := text[:n], text[n:]
	if n < 3 {
		for i := 0; i < len(rest) && rest[i] != '\n'; i++ {
			if strings.HasPrefix(rest[i:], ticks) {
				return n + i + n
			}
		}
		return n
	}
	if i := strings.Index(rest, ticks); i >= 0 {
		return n + i + n
	}
	// A fence that is never closed runs to the end, or to the end of the reasoning that it is in.
	if i := strings.Index(rest, "\n</think>"); i >= 0 {
		return n + i
	}
	if lineStart {
		return len(text)
	}
	return n
}
