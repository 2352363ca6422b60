package warrant

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// schema is a JSON Schema that is ready to validate.
type schema struct {
	raw      json.RawMessage // compact, as the journal stores it
	resolved *jsonschema.Resolved
}

func compileSchema(raw json.RawMessage) (*schema, error) {
	var parsed jsonschema.Schema
	if err := json.Unmarshal(raw, &parsed); err != nil {
		return nil, fmt.Errorf("invalid schema: %w", err)
	}
	if !strings.Contains(parsed.Schema, "draft-07") {
		parsed.Schema = "" // the validator refuses drafts that it does not know by name
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("invalid schema: %w", err)
	}
	compact, err := json.Marshal(raw)
	return &schema{compact, resolved}, err
}

func (s *schema) validate(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	// Readers differ over a repeated key, so an approver could be shown one value and a tool get another.
	if countKeys(value) != countColons(data) {
		return errors.New("an object has the same key twice")
	}
	if err := s.resolved.Validate(value); err != nil {
		tidy := strings.NewReplacer("validating root: ", "", "validating /properties/", "", "/properties/", ".", "<invalid reflect.Value>", "null")
		return errors.New(tidy.Replace(err.Error()))
	}
	return nil
}

func countKeys(value any) (n int) {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			n += 1 + countKeys(member)
		}
	case []any:
		for _, item := range value {
			n += countKeys(item)
		}
	}
	return n
}

// countColons counts the keys as they are written in valid JSON.
func countColons(data []byte) (n int) {
	for i, quoted := 0, false; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ':' && !quoted:
			n++
		}
	}
	return n
}

func schemaFor(t reflect.Type) (*schema, error) {
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{})
	if err != nil {
		return nil, err
	}
	if err := addEnums(t, s); err != nil {
		return nil, err
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return nil, err
	}
	raw, err := json.Marshal(s)
	return &schema{raw, resolved}, err
}

// addEnums copies `enum` tags into the schema that was inferred from t.
func addEnums(t reflect.Type, s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return addEnums(t.Elem(), s)
	case reflect.Slice, reflect.Array:
		return addEnums(t.Elem(), s.Items)
	case reflect.Map:
		return addEnums(t.Elem(), s.AdditionalProperties)
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			property := s.Properties[cmp.Or(name, field.Name)]
			if err := addEnums(field.Type, property); err != nil {
				return err
			}
			if tag := field.Tag.Get("enum"); tag != "" && property != nil {
				if err := setEnum(cmp.Or(property.Items, property), tag); err != nil {
					return fmt.Errorf("field %s: %w", field.Name, err)
				}
			}
		}
	}
	return nil
}

func setEnum(s *jsonschema.Schema, tag string) error {
	for word := range strings.SplitSeq(tag, ",") {
		var value any = strings.TrimSpace(word)
		if s.Type != "string" && !slices.Contains(s.Types, "string") && json.Unmarshal([]byte(word), &value) != nil {
			return fmt.Errorf("the enum value %q does not fit the field's type", word)
		}
		s.Enum = append(s.Enum, value)
	}
	return nil
}

// same reports whether two calls ask for the same thing.
func (c Call) same(d Call) bool {
	if c.Name != d.Name {
		return false
	}
	if bytes.Equal(c.Arguments, d.Arguments) {
		return true
	}
	decode := func(data []byte) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber() // long ids differ where floats do not
		_ = decoder.Decode(&value)
		return value
	}
	return reflect.DeepEqual(decode(c.Arguments), decode(d.Arguments))
}
