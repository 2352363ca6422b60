package research

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/internal/keywords"
)

// pagesRead bounds the pages that the policy opens in a step.
const pagesRead = 3

// policy is a researcher made of code. It puts the topic, and the step if that
// adds to it, to every search that it has, and then reads the best pages.
type policy struct{}

func (policy) Name() string               { return "rules" }
func (policy) Window(context.Context) int { return 0 }

func (policy) Generate(_ context.Context, req *warrant.Request) (*warrant.Reply, error) {
	reply := &warrant.Reply{Usage: warrant.Usage{Cost: new(0.0)}}
	has := func(name string) bool {
		return slices.ContainsFunc(req.Tools, func(t warrant.ToolSpec) bool { return t.Name == name })
	}
	call := func(tool, key, value string) {
		arguments, _ := json.Marshal(map[string]string{key: value})
		if has(tool) && !slices.ContainsFunc(reply.Calls, func(c warrant.Call) bool { return c.Name == tool && string(c.Arguments) == string(arguments) }) {
			reply.Calls = append(reply.Calls, warrant.Call{Name: tool, Arguments: arguments})
		}
	}
	run := req.Run
	brief, _, _ := strings.Cut(strings.TrimPrefix(run.Question, topicLabel), "\n\n")
	topic, task, _ := strings.Cut(brief, "\n"+stepLabel)
	switch {
	case len(run.Steps) == 0:
		for _, query := range queries(topic, task) {
			for _, tool := range []string{surveyTool, "search_arxiv", "search_wikipedia", "search_web"} {
				call(tool, "query", query)
			}
		}
		for _, link := range address().FindAllString(brief, pagesRead) {
			call("read_page", "url", strings.TrimRight(link, ".,;"))
		}
	case run.Steps[len(run.Steps)-1].Name != "read_page":
		for _, source := range run.Evidence() {
			if source.Kind == snippet && source.URL != "" && len(reply.Calls) < pagesRead {
				call("read_page", "url", source.URL)
			}
		}
	}
	if reply.Calls == nil {
		reply.Text = fmt.Sprintf("Fixed rules made %d calls, and took no notes.", len(run.Steps))
	}
	return reply, nil
}

// queries are the step if it has words of its own, and the topic.
func queries(topic, task string) (all []string) {
	topic, task = withoutAddresses(topic), withoutAddresses(task)
	if interest(keywords.Stems(task)).share(topic) < 1 && keywords.Of(task) != nil {
		all = append(all, strings.Join(keywords.Of(task), " "))
	}
	if keywords.Of(topic) != nil {
		all = append(all, strings.TrimSpace(topic))
	}
	return all
}
