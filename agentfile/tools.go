package agentfile

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/ticket"
	"example.com/warrant/tools/calculator"
	"example.com/warrant/tools/httptool"
	"example.com/warrant/tools/status"
	"example.com/warrant/tools/todo"
)

const statusTool = "check_service_status"

// builtIns are the tools that a file can name. One name may stand for a set.
func (l *loader) builtIns() map[string]func() ([]*warrant.Tool, error) {
	return map[string]func() ([]*warrant.Tool, error){
		"search_guides":    func() ([]*warrant.Tool, error) { return l.guideTool("search_guides") },
		"read_guide":       func() ([]*warrant.Tool, error) { return l.guideTool("read_guide") },
		statusTool:         l.statusTool,
		"draft_ticket":     l.ticketTool,
		"todo":             ready(todo.Tools),
		"survey_documents": l.surveyTool,
		"search_arxiv":     l.webTool("search_arxiv"),
		"search_wikipedia": l.webTool("search_wikipedia"),
		"search_web":       l.webTool("search_web"),
		"read_page":        l.webTool("read_page"),
		"calculate":        ready(func() []*warrant.Tool { return []*warrant.Tool{calculator.Tool()} }),
	}
}

// ready is for tools that have no settings, and so cannot fail.
func ready(tools func() []*warrant.Tool) func() ([]*warrant.Tool, error) {
	return func() ([]*warrant.Tool, error) { return tools(), nil }
}

// dropped reports whether --docs removes a tool: made-up status data must not
// be mixed with a user's own documents.
func (l *loader) dropped(tool string) bool {
	return tool == statusTool && l.file.Status.Sample && l.opts.Docs != ""
}

func (l *loader) addTools(context.Context) error {
	entries := l.file.Tools
	// Documents are of no use without a way to reach them.
	lent := l.file.Docs == "" && len(l.file.Agents)+len(l.file.Handoffs) > 0 || l.file.Flow != "" // --docs is then for its members
	if l.Index != nil && !lent && !slices.ContainsFunc(entries, toolEntry.readsDocs) {
		entries = append(entries, toolEntry{Name: "search_guides"}, toolEntry{Name: "read_guide"})
	}
	for _, entry := range entries {
		tools, err := l.build(entry)
		if err != nil {
			return l.fault(entry.line, err)
		}
		for _, tool := range tools {
			tool.AskerApproves, tool.Timeout = entry.Approver == "asker", cmp.Or(entry.Timeout, tool.Timeout)
			tool.Description = cmp.Or(entry.Description, tool.Description)
			if err := tool.Err(); err != nil {
				return l.fault(entry.line, err)
			}
		}
		l.Tools = append(l.Tools, tools...)
	}
	return nil
}

func (l *loader) build(entry toolEntry) ([]*warrant.Tool, error) {
	switch {
	case entry.Approver != "" && entry.Approver != "asker":
		return nil, fmt.Errorf("approver can only be asker, not %q", entry.Approver)
	case entry.URL != "":
		return l.httpTool(entry)
	case entry.Parameters != nil || entry.Headers != nil || entry.Effect != "" || entry.Idempotent:
		return nil, fmt.Errorf("the tool %s has no url; parameters, headers, effect and idempotent are for HTTP tools", entry.Name)
	case l.dropped(entry.Name):
		return nil, nil
	}
	builtIns := l.builtIns()
	if build, ok := builtIns[strings.ToLower(entry.Name)]; ok {
		return build()
	}
	return nil, fmt.Errorf("unknown tool %q; the nearest is %q", entry.Name, nearest(entry.Name, slices.Sorted(maps.Keys(builtIns))))
}

func (e toolEntry) readsDocs() bool {
	return slices.Contains([]string{"search_guides", "read_guide", "survey_documents"}, strings.ToLower(e.Name))
}

func (l *loader) guideTool(name string) ([]*warrant.Tool, error) {
	if l.Index == nil {
		return nil, fmt.Errorf("%s needs documents: add docs: FOLDER, or use --docs", name)
	}
	return slices.DeleteFunc(l.Index.Tools(), func(t *warrant.Tool) bool { return t.Name != name }), nil
}

func (l *loader) statusTool() ([]*warrant.Tool, error) {
	config := l.file.Status.Config
	if err := l.expand(&config.URL); err != nil {
		return nil, err
	}
	if config.File == "" && config.URL == "" {
		config.File = "status.yaml"
	}
	config.FS, config.Secrets = l.Files, l.secrets
	if l.Dir != "" && config.File != "" {
		path := l.resolve(config.File)
		config.FS, config.File = os.DirFS(filepath.Dir(path)), filepath.Base(path)
	}
	tool, err := status.Tool(config)
	return []*warrant.Tool{tool}, err
}

func (l *loader) ticketTool() ([]*warrant.Tool, error) {
	config := l.file.Tickets
	if err := l.expand(&config.URL, &config.Token, &config.Email, &config.Repo, &config.Project); err != nil {
		return nil, err
	}
	var db *sql.DB
	if store, ok := l.opts.Store.(interface{ SQL() *sql.DB }); ok {
		db = store.SQL()
	}
	system, err := ticket.Open(config, db)
	if err != nil {
		return nil, err
	}
	return []*warrant.Tool{ticket.Tool(system)}, nil
}

func (l *loader) httpTool(entry toolEntry) ([]*warrant.Tool, error) {
	effect := strings.ToLower(cmp.Or(entry.Effect, "write"))
	if effect != "read" && effect != "write" {
		return nil, fmt.Errorf("effect is read or write, not %q", entry.Effect)
	}
	err := l.expand(&entry.URL)
	for name, value := range entry.Headers {
		err = errors.Join(err, l.expand(&value))
		entry.Headers[name] = value
	}
	if err != nil {
		return nil, err
	}
	tool, err := httptool.New(
		warrant.Tool{Name: entry.Name, Schema: json.RawMessage(entry.Parameters), Read: effect == "read", Idempotent: entry.Idempotent, Timeout: entry.Timeout},
		httptool.Endpoint{URL: entry.URL, Headers: entry.Headers, Secrets: l.secrets})
	return []*warrant.Tool{tool}, err
}

// expand replaces ${NAME} and ${NAME:-default} from the environment, and notes
// the values as secrets. A bare $NAME stays as it is.
func (l *loader) expand(fields ...*string) (err error) {
	for _, field := range fields {
		*field, err = substitute(*field, func(name string) (string, string) {
			if value := os.Getenv(name); value != "" {
				l.secrets = append(l.secrets, value)
			}
			return name, os.Getenv(name)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// substitute replaces each ${…} in text. lookUp gives its value, and the variable that sets it.
func substitute(text string, lookUp func(reference string) (name, value string)) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		var reference string
		if reference, text, found = strings.Cut(after, "}"); !found {
			return "", errors.New("a ${ is not closed")
		}
		reference, otherwise, hasDefault := strings.Cut(reference, ":-")
		name, value := lookUp(reference)
		if value == "" && !hasDefault {
			return "", fmt.Errorf("the environment variable %s is not set", name)
		}
		out.WriteString(cmp.Or(value, otherwise))
	}
}
