package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
	"github.com/agnivade/levenshtein"
)

// A field is a key or a column, with its value as JSON.
type field struct {
	name  string
	value json.RawMessage
}

var fieldNames = []string{
	"id", "question", "tags", "earlier", "tool_results", "expected_tools", "ordered", "forbidden_tools",
	"must_include", "must_not_include", "sources", "ground_truth", "expected_status",
}

// shapes shows the fields that hold objects, for an error.
var shapes = map[string]string{
	"earlier":        `[{"question": "…", "answer": "…"}]`,
	"tool_results":   `[{"tool": "…", "arguments": {…}, "result": "…"}]`,
	"expected_tools": `["a_tool", {"tool": "another", "arguments": {…}}]`,
}

// snake reads "Ground truth" and "ground-truth" as "ground_truth".
func snake(text string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("-", " ", "_", " ").Replace(strings.ToLower(text))), "_")
}

func fieldName(written string) string {
	name := snake(written)
	if name == "query" {
		return "question"
	}
	joined := strings.ReplaceAll(name, "_", "")
	if i := slices.IndexFunc(fieldNames, func(known string) bool { return strings.ReplaceAll(known, "_", "") == joined }); i >= 0 {
		return fieldNames[i]
	}
	return name
}

func (r row) toCase() (c Case, err error) {
	if r.err != nil {
		return c, r.err
	}
	seen := map[string]bool{}
	for _, f := range r.fields {
		name := fieldName(f.name)
		if string(f.value) == "null" {
			continue
		}
		if seen[name] && slices.Contains(fieldNames, name) {
			return c, fmt.Errorf("%s is given twice", name)
		}
		seen[name] = true
		if err := c.set(name, f.value); err != nil {
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				err = fmt.Errorf("%s cannot be a JSON %s", strings.TrimSpace("its value "+wrong.Field), wrong.Value)
			}
			if _, ok := errors.AsType[*json.SyntaxError](err); ok || strings.Contains(err.Error(), "unknown field") {
				err = fmt.Errorf("%w; write it as %s", err, cmp.Or(shapes[name], `["one", "another"]`))
			}
			return c, fmt.Errorf("%q: %s", f.name, strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	return c, c.validate()
}

func (c *Case) set(name string, value json.RawMessage) (err error) {
	list := value
	if value[0] != '[' { // one entry needs no brackets
		list = slices.Concat([]byte("["), value, []byte("]"))
	}
	switch name {
	case "id":
		c.ID, err = scalar(value)
	case "question":
		c.Question, err = scalar(value)
	case "ground_truth":
		c.GroundTruth, err = scalar(value)
	case "expected_status":
		name, err = scalar(value)
		c.ExpectedStatus = warrant.Status(snake(name))
	case "ordered":
		err = json.Unmarshal(value, &c.Ordered)
	case "tags":
		err = json.Unmarshal(list, (*AnyOf)(&c.Tags))
	case "sources":
		err = json.Unmarshal(list, (*AnyOf)(&c.Sources))
	case "forbidden_tools":
		err = json.Unmarshal(list, (*AnyOf)(&c.ForbiddenTools))
	case "must_not_include":
		var entries []AnyOf
		err = json.Unmarshal(list, &entries)
		c.MustNotInclude = slices.Concat(entries...)
	case "must_include":
		err = json.Unmarshal(list, &c.MustInclude)
	case "expected_tools":
		err = json.Unmarshal(list, &c.ExpectedTools)
	case "earlier":
		err = decodeStrictly(list, &c.Earlier)
	case "tool_results":
		err = decodeStrictly(list, &c.ToolResults)
	default:
		c.ignored = append(c.ignored, name)
		return misspelt(name)
	}
	return err
}

// misspelt refuses a name that was meant as a check, since ignoring it would
// pass the case unchecked. Other names, such as "notes", are the user's own.
func misspelt(name string) error {
	name = name[:min(len(name), 60)]
	distance := func(known string) int { return levenshtein.ComputeDistance(name, known) }
	nearest := slices.MinFunc(fieldNames, func(a, b string) int { return distance(a) - distance(b) })
	word, _, _ := strings.Cut(name, "_")
	if distance(nearest) <= len(nearest)/4 || slices.Contains([]string{"expect", "expected", "must", "forbid", "forbidden"}, word) {
		return fmt.Errorf("there is no such field; the nearest is %s", nearest)
	}
	return nil
}

// cellValue gives a spreadsheet's cell as JSON. A list is JSON itself, or has
// ";" or line breaks between entries and "|" between alternatives.
func cellValue(name, cell string) json.RawMessage {
	split := func(text, separators string) []string {
		parts := []string{}
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
			if part = strings.TrimSpace(part); part != "" {
				parts = append(parts, part)
			}
		}
		return parts
	}
	var value any = cell
	switch word := strings.ToLower(cell); {
	case slices.Contains([]string{"id", "question", "ground_truth", "expected_status"}, name):
	case name == "earlier" || name == "tool_results" || cell[0] == '[' && strings.ContainsAny(cell, `"'`) || cell == "[]":
		return json.RawMessage(cell) // a list in Python's quotes is refused, not taken for one phrase
	case name == "ordered" && slices.Contains([]string{"true", "yes", "1", "x"}, word):
		value = true
	case name == "ordered" && slices.Contains([]string{"false", "no", "0"}, word):
		value = false
	case name == "expected_tools" && word == "none":
		value = []string{}
	case name == "must_include" || name == "must_not_include":
		var entries [][]string
		for _, entry := range split(cell, ";\n") {
			entries = append(entries, split(entry, "|"))
		}
		value = entries
	default:
		value = split(cell, ";\n,|")
	}
	encoded, _ := json.Marshal(value)
	return encoded
}
