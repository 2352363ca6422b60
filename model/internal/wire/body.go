package wire

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/warrant"
	"example.com/warrant/model/provider"
	"github.com/tidwall/gjson"
)

// A Body is a request in parts, which are sent without being joined.
type Body [][]byte

// Quote appends text as a JSON string.
func Quote(dst []byte, text string) []byte { return gjson.AppendJSONString(dst, text) }

// JSONf appends JSON from a format in which each %s takes a string to quote,
// raw JSON as bytes, or an int.
func JSONf(dst []byte, format string, values ...any) []byte {
	for _, value := range values {
		before, after, _ := strings.Cut(format, "%s")
		dst, format = append(dst, before...), after
		switch value := value.(type) {
		case string:
			dst = Quote(dst, value)
		case []byte:
			dst = append(dst, value...)
		case int:
			dst = strconv.AppendInt(dst, int64(value), 10)
		default:
			panic("wire: JSONf takes strings, bytes and ints")
		}
	}
	return append(dst, format...)
}

// Comma appends a comma, unless dst has just opened an array or object.
func Comma(dst []byte) []byte {
	if n := len(dst); n == 0 || dst[n-1] == '[' || dst[n-1] == '{' {
		return dst
	}
	return append(dst, ',')
}

// Arguments gives a call's arguments as the JSON object that servers insist on in a history.
func Arguments(call warrant.Call) []byte {
	if !bytes.HasPrefix(call.Arguments, []byte("{")) || !Valid(string(call.Arguments)) {
		return []byte("{}")
	}
	return call.Arguments
}

// A Param is a member of a request, with its value as JSON.
type Param struct{ Name, Value string }

// Params are members that a request can do without.
type Params []Param

// Tuning gives the parameters that every protocol spells alike.
func (c *Client) Tuning() Params {
	if c.Temperature == nil {
		return nil
	}
	return Params{{"temperature", strconv.FormatFloat(*c.Temperature, 'g', -1, 64)}}
}

// Append adds the parameters to an open JSON object.
func (ps Params) Append(dst []byte) []byte {
	for _, p := range ps {
		dst = append(append(Quote(Comma(dst), p.Name), ':'), p.Value...)
	}
	return dst
}

// Has reports whether the named parameter is among ps.
func (ps Params) Has(name string) bool {
	return slices.ContainsFunc(ps, func(p Param) bool { return p.Name == name })
}

// blamed gives the parameter that a refusal names, if any.
func (ps Params) blamed(err error) string {
	e, ok := errors.AsType[*provider.Error](err)
	if !ok || e.Err != nil || e.Retry || e.Status != http.StatusBadRequest && e.Status != http.StatusUnprocessableEntity {
		return ""
	}
	_, said, _ := strings.Cut(strings.ToLower(e.Message), " answered ") // the model's name could hold any word
	for _, p := range ps {
		if strings.Contains(said, p.Name) {
			return p.Name
		}
	}
	return ""
}

func (c *Client) accepted(ps Params) Params {
	refused := func(p Param) bool { _, ok := c.refused.Load(p.Name); return ok }
	if !slices.ContainsFunc(ps, refused) {
		return ps
	}
	return slices.DeleteFunc(slices.Clone(ps), refused)
}

// A ToolCache remembers how the latest lists of tools were encoded.
type ToolCache struct {
	mu      sync.Mutex
	entries [16]struct {
		tools   []warrant.ToolSpec
		encoded []byte
	}
	next int
}

// Encode gives `,"tools":[…]`, or nothing if there are none. The format takes
// a tool's name, description and schema, as in [JSONf].
func (c *ToolCache) Encode(tools []warrant.ToolSpec, format string, rules SchemaRules) []byte {
	if len(tools) == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.entries {
		if slices.EqualFunc(c.entries[i].tools, tools, func(a, b warrant.ToolSpec) bool {
			return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
		}) {
			return c.entries[i].encoded
		}
	}
	encoded := []byte(`,"tools":[`)
	for _, tool := range tools {
		encoded = JSONf(Comma(encoded), format, ToolName(tools, tool.Name), tool.Description, rules.Arguments(tool.Schema))
	}
	entry := &c.entries[c.next%len(c.entries)]
	encoded = append(encoded, ']')
	entry.tools, entry.encoded = slices.Clone(tools), encoded
	c.next++
	return entry.encoded
}

const maxName = 64

// Plain replaces all but letters, digits, _ and -, which every provider takes in a name or id.
func Plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' {
			return r
		}
		return '_'
	}, name)
}

// ToolName gives the name under which a tool is sent.
func ToolName(tools []warrant.ToolSpec, name string) string {
	plain := Plain(name)
	if plain != "" && len(plain) <= maxName && (plain == name ||
		!slices.ContainsFunc(tools, func(t warrant.ToolSpec) bool { return t.Name != name && Plain(t.Name) == plain })) {
		return plain
	}
	return fmt.Sprintf("%.*s_%08x", maxName-9, plain, crc32.ChecksumIEEE([]byte(name)))
}

// FindTool gives the tool that has this name or was sent under it, or nil.
func FindTool(tools []warrant.ToolSpec, name string) *warrant.ToolSpec {
	i := slices.IndexFunc(tools, func(t warrant.ToolSpec) bool { return t.Name == name })
	if i < 0 {
		i = slices.IndexFunc(tools, func(t warrant.ToolSpec) bool { return ToolName(tools, t.Name) == name })
	}
	if i < 0 {
		return nil
	}
	return &tools[i]
}

// OwnName undoes [ToolName].
func OwnName(tools []warrant.ToolSpec, name string) string {
	if tool := FindTool(tools, name); tool != nil {
		return tool.Name
	}
	return name
}

// Text gives a string's value, and any other value as JSON.
func Text(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return value.Raw
}
