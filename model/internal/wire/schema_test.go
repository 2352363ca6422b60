package wire

import (
	"encoding/json"
	"testing"
)

var narrow = SchemaRules{OneType: true, Closed: true, Keep: []string{"type", "enum", "items", "properties", "required", "anyOf"}}

var adapted = map[string]string{
	`true`: `{"type":"object","properties":{},"additionalProperties":false}`,
	`{"properties":{"a":{"type":["null","array"]},"b":{"const":"x"},"c":{"enum":[1,2]},"d":true}}`: `{"type":"object","properties":{"a":{"type":"array","items":{}},"b":{"enum":["x"]},"c":{"description":"(enum: [1,2])"},"d":{}},"additionalProperties":false}`,
	`{"oneOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}`:                                  `{"type":"object","properties":{"a":{},"b":{}},"additionalProperties":false}`,
	`{"properties":{"n":{"$ref":"#/$defs/n"}},"$defs":{"n":{"items":{"$ref":"#/$defs/n"}}}}`:       `{"type":"object","properties":{"n":{"items":{}}},"additionalProperties":false}`,
}

func TestSchemasAreNarrowed(t *testing.T) {
	for schema, want := range adapted {
		if got := string(narrow.Arguments([]byte(schema))); got != want {
			t.Errorf("%s\n got %s\nwant %s", schema, got, want)
		}
	}
}

func FuzzSchema(f *testing.F) {
	for schema := range adapted {
		f.Add([]byte(schema))
	}
	f.Fuzz(func(t *testing.T, schema []byte) {
		for _, rules := range []SchemaRules{{}, narrow} {
			if json.Valid(schema) && (!json.Valid(rules.Arguments(schema)) || !json.Valid(rules.Adapt(schema))) {
				t.Errorf("adapted to %s and %s", rules.Arguments(schema), rules.Adapt(schema))
			}
		}
	})
}
