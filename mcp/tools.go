package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/warrant"
)

// maxNameBytes is the longest tool name that every provider takes.
const maxNameBytes = 64

type remoteTool struct {
	*sdk.Tool
	schema json.RawMessage
	read   bool
	helps  helps
}

// choose keeps the tools that the configuration allows and that can be validated.
func (c *Client) choose(offered []*sdk.Tool) error {
	var names []string
	seen, named := map[string]bool{}, slices.Concat(c.config.Tools, c.config.Reads)
	for _, spec := range offered {
		if seen[spec.Name] {
			continue
		}
		seen[spec.Name], names = true, append(names, spec.Name)
		if c.config.Tools != nil && !slices.Contains(named, spec.Name) {
			continue
		}
		tool := remoteTool{Tool: spec, schema: usableSchema(spec.InputSchema), read: slices.Contains(c.config.Reads, spec.Name)}
		if tool.read {
			tool.helps = fromMeta[helps](spec.Meta, helpsKey)
		}
		if err := c.tool(tool, spec.Name).Err(); err == nil {
			c.tools = append(c.tools, tool)
		} else if slices.Contains(named, spec.Name) {
			return c.errorf("has a tool that cannot be used: %v", err)
		} else {
			c.Warnings = append(c.Warnings, fmt.Sprintf("left out: %q", err))
		}
	}
	for _, name := range named {
		if !seen[name] {
			return c.errorf("has no tool named %q. Its tools are %q", name, names[:min(len(names), 50)])
		}
	}
	return nil
}

// usableSchema drops the patterns that Go cannot compile, such as look-aheads.
// The server still checks them.
func usableSchema(schema any) json.RawMessage {
	var clean func(any) any
	clean = func(value any) any {
		switch value := value.(type) {
		case []any:
			list := make([]any, len(value))
			for i, item := range value {
				list[i] = clean(item)
			}
			return list
		case map[string]any:
			object := make(map[string]any, len(value))
			for key, item := range value {
				if pattern, ok := item.(string); ok && key == "pattern" {
					if _, err := regexp.Compile(pattern); err != nil {
						continue
					}
				}
				object[key] = clean(item)
			}
			return object
		}
		return value
	}
	if schema == nil {
		return json.RawMessage(`{"type":"object"}`)
	}
	data, _ := json.Marshal(clean(schema)) // it was decoded from JSON
	return data
}

// Tools returns own, then the clients' tools, each under a legal name of its
// own. A name that is shared gets its server's name in front, as in files_search.
func Tools(own []*warrant.Tool, clients ...*Client) []*warrant.Tool {
	taken, wanted := map[string]bool{"read_result": true}, map[string]int{}
	for _, tool := range own {
		taken[tool.Name] = true
	}
	for _, c := range clients {
		for _, tool := range c.tools {
			wanted[legalName(tool.Name)]++
		}
	}
	all := slices.Clone(own)
	for _, c := range clients {
		for _, tool := range c.tools {
			name := legalName(tool.Name)
			if taken[name] || wanted[name] > 1 {
				name = legalName(c.config.Name + "_" + tool.Name)
				for taken[name] || wanted[name] > 0 {
					name = withHash(name, name+tool.Name)
				}
			}
			taken[name], all = true, append(all, c.tool(tool, name))
		}
	}
	return all
}

// legalName keeps to letters, digits, _ and -, and starts with a letter or _.
func legalName(name string) string {
	legal := strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	if legal == "" || legal[0] <= '9' {
		legal = "_" + legal
	}
	if len(legal) > maxNameBytes {
		return withHash(legal, name)
	}
	return legal
}

func withHash(name, of string) string {
	return fmt.Sprintf("%.*s_%.4x", maxNameBytes-9, name, sha256.Sum256([]byte(of)))
}

func (c *Client) tool(remote remoteTool, name string) *warrant.Tool {
	tool := warrant.Tool{
		Name: name, Description: cmp.Or(remote.Description, remote.Title), Schema: remote.schema,
		Read: remote.read, Cite: !remote.helps.Sources, Address: c.address(remote.Name),
		// Room for a restart and a second try; the client's own time-outs give the better error.
		Timeout: 4*c.config.Timeout + 20*stopGrace,
	}
	c.addHelps(&tool, remote)
	return warrant.NewTool(tool, func(ctx context.Context, arguments json.RawMessage) (warrant.Result, error) {
		result, err := c.call(ctx, remote, &sdk.CallToolParams{Name: remote.Name, Arguments: arguments, Meta: remote.conversation(ctx)})
		if err != nil {
			return warrant.Result{}, err
		}
		text := c.hide(textOf(result))
		if result.IsError {
			return warrant.Result{}, errors.New(text)
		}
		return warrant.Result{Text: text, Sources: c.sourcesOf(result)}, nil
	})
}

// textOf gives a result as a model can read it.
func textOf(result *sdk.CallToolResult) string {
	var parts []string
	omitted := func(kind string, data []byte) string {
		return fmt.Sprintf("[%s, %d bytes, not shown]", kind, len(data))
	}
	hasText := false
	for _, content := range result.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			parts, hasText = append(parts, content.Text), true
		case *sdk.ImageContent:
			parts = append(parts, omitted(content.MIMEType, content.Data))
		case *sdk.AudioContent:
			parts = append(parts, omitted(content.MIMEType, content.Data))
		case *sdk.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s <%s> %s", content.Name, content.URI, content.Description)))
		case *sdk.EmbeddedResource:
			if r := content.Resource; r != nil {
				parts = append(parts, cmp.Or(r.Text, omitted(r.URI, r.Blob)))
			}
		}
	}
	if !hasText && result.StructuredContent != nil {
		data, _ := json.Marshal(result.StructuredContent)
		parts = append(parts, string(data))
	}
	return strings.Join(parts, "\n")
}

// sourcesOf restores the sources that a Warrant server sent.
func (c *Client) sourcesOf(result *sdk.CallToolResult) []warrant.Source {
	sources := fromMeta[[]warrant.Source](result.Meta, sourcesKey)
	for i := range sources {
		s := &sources[i]
		s.Quote = "" // only our own checks may say what supports an answer
		for _, text := range []*string{&s.ID, &s.Title, &s.URL, &s.Heading, &s.Text} {
			*text = c.hide(*text)
		}
	}
	return slices.DeleteFunc(sources, func(s warrant.Source) bool { return s.ID == "" })
}
