package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/internal/keywords"
	"example.com/warrant/team"
	"example.com/warrant/tools/calculator"
	"example.com/warrant/tools/todo"
)

// triage gives the question to the specialist whose description has most of its words.
// An agent with guides of its own tries those first.
func (t turn) triage() *warrant.Reply {
	specialists := slices.DeleteFunc(slices.Clone(t.tools), func(tool *warrant.Tool) bool {
		return tool.Timeout >= 0 || !strings.HasPrefix(tool.Name, team.HandoffPrefix) && !strings.HasPrefix(tool.Name, team.ToolPrefix)
	})
	if len(specialists) == 0 || t.tool(searchTool) != nil && !strings.HasPrefix(cmp.Or(t.ticket(), t.helpDesk()).Text, "NEED_INFO") {
		return nil
	}
	var best *warrant.Tool
	var offers []string
	most := 0
	for _, tool := range specialists {
		_, name, _ := strings.Cut(strings.TrimPrefix(tool.Name, "hand_"), "_")
		_, about, _ := strings.Cut(tool.Description, ". ") // after the sentence that all such tools share
		about = cmp.Or(about, tool.Description)
		offers = append(offers, "- "+name+": "+about)
		score := 2 * shared(t.Question, name+" "+about)
		if len(t.Earlier) > 0 { // "That did not help" stays with the same specialist
			score += min(shared(t.Earlier[len(t.Earlier)-1].Question, name+" "+about), 1)
		}
		if score > most {
			best, most = tool, score
		}
	}
	if best != nil {
		call := newCall(best.Name, map[string]string{})
		if strings.HasPrefix(best.Name, team.ToolPrefix) {
			call = newCall(best.Name, map[string]string{"question": t.Question})
		}
		if step := t.made(call); step == nil {
			return calling(call)
		} else if _, question, asks := strings.Cut(step.Result.Text, team.NoAnswer); asks {
			return asking(question)
		} else if step.Error == "" {
			return &warrant.Reply{Message: warrant.Message{Text: step.Result.Text}}
		}
	}
	if t.tool(searchTool) != nil {
		return nil
	}
	return asking("I cannot tell who should answer this. Which of these is it about?\n\n" + strings.Join(offers, "\n"))
}

// shared counts the words that two texts have in common.
func shared(a, b string) int {
	stems := func(text string) []string { return keywords.Stems(strings.ReplaceAll(text, "-", "")) } // "Wi-Fi" is "wifi"
	others := stems(b)
	return len(slices.DeleteFunc(stems(a), func(stem string) bool { return !slices.Contains(others, stem) }))
}

// todo works through sums that are given one a line, or with semicolons between them.
func (t turn) todo() *warrant.Reply {
	if t.tool(todo.AddTool) == nil || t.tool("calculate") == nil {
		return nil
	}
	var sums []string
	for part := range strings.FieldsFuncSeq(t.Question, func(r rune) bool { return r == ';' || r == '\n' }) {
		if sum, ok := calculator.Find(part); ok && !slices.Contains(sums, sum) {
			sums = append(sums, sum)
		} else if !ok && strings.TrimSpace(part) != "" {
			return nil
		}
	}
	if sums == nil || len(sums) > todo.MaxItems {
		return nil
	}
	items, _ := json.Marshal(map[string][]string{"items": sums})
	calls := []warrant.Call{{Name: todo.AddTool, Arguments: items}}
	var results []string
	for i, sum := range sums {
		call := newCall("calculate", map[string]string{"expression": sum})
		step := t.made(call)
		if step == nil {
			calls = append(calls, call)
			continue
		}
		note, _ := json.Marshal(step.Result.Text + step.Error)
		calls = append(calls, warrant.Call{Name: todo.CloseTool, Arguments: fmt.Appendf(nil, `{"number":%d,"note":%s,"skipped":%t}`, i+1, note, step.Error != "")})
		results = append(results, step.Result.Text)
	}
	if calls = slices.DeleteFunc(calls, func(c warrant.Call) bool { return t.made(c) != nil }); len(calls) > 0 {
		return calling(calls...)
	}
	return &warrant.Reply{Message: warrant.Message{Text: cmp.Or(strings.TrimSpace(strings.Join(results, "\n")), "Nothing could be worked out.")}}
}
