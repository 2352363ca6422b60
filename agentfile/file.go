package agentfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"example.com/warrant/model"
	"example.com/warrant/ticket"
	"example.com/warrant/tools/status"
)

const maxFileBytes = 1 << 20

// file is the front matter of agent.md, and its instructions.
type file struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	Model       string   `yaml:"model"`
	MaxTurns    *int     `yaml:"maxTurns"`
	Tools       toolList `yaml:"tools"`
	Docs        string   `yaml:"docs"`
	Embed       string   `yaml:"embed"`
	Contact     string   `yaml:"contact"`
	MaskSecrets bool     `yaml:"maskSecrets"`

	Temperature   *float64     `yaml:"temperature"`
	MaxTokens     int          `yaml:"maxTokens"`
	Thinking      string       `yaml:"thinking"`
	ContextWindow int          `yaml:"contextWindow"`
	FallbackModel string       `yaml:"fallbackModel"`
	Price         *model.Price `yaml:"price"`
	Limits        struct {
		Tokens  int           `yaml:"tokens"`
		Dollars float64       `yaml:"dollars"`
		Time    time.Duration `yaml:"time"`
	} `yaml:"limits"`

	Evidence *bool      `yaml:"evidence"`
	Judge    string     `yaml:"judge"`
	Output   jsonSchema `yaml:"output"`
	Prefetch []string   `yaml:"prefetch"`
	Require  []string   `yaml:"require"`
	Fallback string     `yaml:"fallback"`

	Status struct {
		status.Config `yaml:",inline"`
		Sample        bool `yaml:"sample"`
	} `yaml:"status"`
	Tickets ticket.Config `yaml:"tickets"`

	Servers serverList `yaml:"mcpServers"`
	Skills  toolList   `yaml:"skills"`

	Agents   toolList `yaml:"agents"`
	Handoffs toolList `yaml:"handoffs"`
	Verifier string   `yaml:"verifier"`
	Policy   string   `yaml:"policy"`
	Flow     string   `yaml:"flow"`
	Sources  Sources  `yaml:"sources"`
	// Autonomous holds the agent to a to-do list, and lets it ask no question.
	Autonomous bool `yaml:"autonomous"`

	instructions string
}

// A toolEntry is a built-in's name, or an HTTP tool.
type toolEntry struct {
	Name        string            `yaml:"name"`
	Description string            `yaml:"description"`
	Parameters  jsonSchema        `yaml:"parameters"`
	URL         string            `yaml:"url"`
	Headers     map[string]string `yaml:"headers"`
	Effect      string            `yaml:"effect"`
	Idempotent  bool              `yaml:"idempotent"`
	Timeout     time.Duration     `yaml:"timeout"`
	Approver    string            `yaml:"approver"`

	line int
}

type toolList []toolEntry

// UnmarshalYAML also takes "a, b", as editors' agent files write it.
func (l *toolList) UnmarshalYAML(node ast.Node) error {
	items := []ast.Node{node}
	if list, ok := node.(*ast.SequenceNode); ok {
		items = list.Values
	}
	for _, item := range items {
		entry := toolEntry{line: item.GetToken().Position.Line}
		names, ok := item.(*ast.StringNode)
		if !ok {
			if err := yaml.NodeToValue(item, &entry, yaml.Strict()); err != nil {
				return err
			}
			entry.line = item.GetToken().Position.Line
			*l = append(*l, entry)
			continue
		}
		for name := range strings.SplitSeq(names.Value, ",") {
			entry.Name = strings.TrimSpace(name)
			*l = append(*l, entry)
		}
	}
	return nil
}

// A jsonSchema is written in YAML and kept as JSON, in the order written.
type jsonSchema json.RawMessage

func (s *jsonSchema) UnmarshalYAML(node ast.Node) (err error) {
	var value any
	if err := yaml.NodeToValue(node, &value, yaml.UseOrderedMap()); err != nil {
		return err
	}
	*s, err = yaml.MarshalWithOptions(value, yaml.JSON())
	return err
}

// parse reads an agent file. Its errors start with the line, as in "3: …".
func parse(text string) (*file, error) {
	head, body, err := frontMatter(text)
	if err != nil {
		return nil, err
	}
	f, lines := &file{instructions: body}, strings.Split(head, "\n")
	tree, err := parser.ParseBytes([]byte(head), 0)
	if err == nil && len(tree.Docs) > 0 && tree.Docs[0].Body != nil {
		known := keysOf(reflect.TypeFor[file]())
		if mapping, ok := tree.Docs[0].Body.(*ast.MappingNode); ok {
			for _, pair := range mapping.Values {
				if key, ok := pair.Key.(*ast.StringNode); ok {
					if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, key.Value) }); i >= 0 {
						key.Value = known[i]
					}
				}
			}
		}
		err = yaml.NodeToValue(tree.Docs[0].Body, f, yaml.Strict())
	}
	if unknown, ok := errors.AsType[*yaml.UnknownFieldError](err); ok {
		at := unknown.Token
		return nil, fmt.Errorf("%d: unknown key %q; the nearest is %q", at.Position.Line, at.Value, nearest(at.Value, keysOf(reflect.TypeFor[file]())))
	}
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		at, message := located.GetToken(), located.GetMessage()
		if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
			message = fmt.Sprintf("%q needs %s", strings.TrimSpace(lines[at.Position.Line-1]), describe(wrong.DstType))
		}
		return nil, fmt.Errorf("%d: %s", at.Position.Line, message)
	}
	if err != nil {
		return nil, fmt.Errorf(" %w", err)
	}
	return f, nil
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Bool:
		return "true or false"
	case reflect.Int64:
		return "a time such as 30s"
	}
	return "a " + t.Kind().String()
}

// keysOf lists the YAML keys of a type and of all that it holds.
func keysOf(t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keysOf(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if tag, ok := field.Tag.Lookup("yaml"); ok && tag != "-" {
				key, _, _ := strings.Cut(tag, ",")
				keys = append(append(keys, key), keysOf(field.Type)...)
			}
		}
	}
	return keys
}

func nearest(name string, known []string) string {
	distance := func(to string) int { return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(to)) }
	known = slices.DeleteFunc(slices.Clone(known), func(k string) bool { return k == "" })
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}
