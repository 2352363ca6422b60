package warrant

import (
	"encoding/json"
	"regexp"
	"slices"
	"sync"
)

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// redacted returns a copy in which all text that a person gave has been through redact.
func (in Input) redacted(redact func(string) string) Input {
	in.Question, in.Earlier, in.Calls = redact(in.Question), slices.Clone(in.Earlier), slices.Clone(in.Calls)
	for i := range in.Earlier {
		turn := &in.Earlier[i]
		turn.Question, turn.Answer = redact(turn.Question), redact(turn.Answer)
	}
	for i := range in.Calls {
		in.Calls[i].Arguments = jsonString().ReplaceAllFunc(in.Calls[i].Arguments, func(quoted []byte) []byte {
			var text string
			if json.Unmarshal(quoted, &text) == nil && redact(text) != text {
				quoted, _ = json.Marshal(redact(text))
			}
			return quoted
		})
	}
	return in
}
