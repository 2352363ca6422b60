package warrant

import (
	"encoding/json"
	"strings"
	"unicode"
)

// CallsFor returns the calls that a question suggests, going by the schema. A
// tool with no required argument is called bare. One required string gets the
// question or, if it is an enum, each value that the question names.
func (t *Tool) CallsFor(question string) []Call {
	suggest := t.Suggest
	if suggest == nil {
		suggest = t.schema.suggest
	}
	var calls []Call
	for _, arguments := range suggest(question) {
		calls = append(calls, Call{Name: t.Name, Arguments: arguments})
	}
	return calls
}

func (s *schema) suggest(question string) []json.RawMessage {
	root := s.resolved.Schema()
	if len(root.Required) == 0 {
		return []json.RawMessage{[]byte("{}")}
	}
	name := root.Required[0]
	property := root.Properties[name]
	if len(root.Required) > 1 || property == nil || property.Type != "string" {
		return nil
	}
	var all []json.RawMessage
	add := func(value string) {
		arguments, _ := json.Marshal(map[string]string{name: value})
		all = append(all, arguments)
	}
	if property.Enum == nil {
		add(question)
	}
	for _, value := range property.Enum {
		if word, ok := value.(string); ok && Mentions(question, word) {
			add(word)
		}
	}
	return all
}

// Mentions reports whether text has name as whole words, whatever their case
// and the marks between them: "Wi-Fi" mentions "wifi", and "emails" "email".
func Mentions(text, name string) bool {
	words := func(s string) []string {
		return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	want, have := strings.Join(words(name), ""), words(text)
	for i := range have {
		joined := ""
		for _, word := range have[i:] {
			if joined += word; joined == want || joined == want+"s" {
				return true
			} else if !strings.HasPrefix(want, joined) {
				break
			}
		}
	}
	return false
}
