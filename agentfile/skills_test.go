package agentfile_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const usesSkills = "---\nskills: skills\n---\nHelp."

func TestSkillsAreReadOnDemand(t *testing.T) {
	agent, err := loadTree(t, "agent.md", usesSkills,
		"skills/refund/SKILL.md", "---\nname: refund\ndescription: >\n  Handle a\n  refund.\nallowed-tools: Bash\n---\nAsk for the receipt.",
		"skills/refund/scripts/pay.sh", "echo paid", "skills/refund/logo.png", "\x89PNG\x00", "skills/refund/.env", "KEY=1",
		"skills/leave/skill.md", "\uFEFF\r\n---\r\nDescription: Book leave.\r\n---\r\nUse the form.\r\n",
		"skills/README.md", "Not a skill.")
	noFault(t, err)
	says(t, agent.Instructions, "\n- leave: Book leave.\n- refund: Handle a refund.")
	if strings.Contains(agent.Instructions, "receipt") || len(agent.Tools) != 1 {
		t.Fatalf("a skill should add only its description, and read_skill: %s", agent.Instructions)
	}
	read := func(name, file string) string {
		result, err := agent.Tools[0].Call(t.Context(), json.RawMessage(fmt.Sprintf(`{"name":%q,"file":%q}`, name, file)))
		return fmt.Sprint(result.Text, "|", err)
	}
	says(t, read("leave", ""), "Use the form.|<nil>")
	says(t, read("refund", ""), "Ask for the receipt.", "run: logo.png, scripts/pay.sh|<nil>")
	says(t, read("refund", "./scripts/pay.sh"), "echo paid|<nil>")
	says(t, read("refund", "logo.png"), "is not text")
	says(t, read("fax", ""), "invalid arguments")
	outside := filepath.Join(agent.Dir, "agent.md")
	_ = os.Symlink(outside, filepath.Join(agent.Dir, "skills", "refund", "link"))
	for _, file := range []string{".env", "../../agent.md", outside, "link", "scripts", "missing"} {
		if got := read("refund", file); !strings.HasPrefix(got, "|") || got == "|<nil>" {
			t.Errorf("%s gave %s", file, got)
		}
	}
}

// Other programs take these, although they are not strict YAML or not strings in it.
func TestSkillsAsPeopleWriteThem(t *testing.T) {
	for head, want := range map[string]string{
		"description: Use when: the user asks for a refund":          "- a: Use when: the user asks for a refund",
		"name: 007\ndescription: \"Spy: well.\"":                     "- 007: Spy: well.",
		"description: Pay.\nargument-hint: [sum] [reason]":           "- a: Pay.",
		"description: |\n  One.\n\n  Two.\nmetadata:\n  name: other": "- a: One. Two.",
	} {
		agent, err := loadTree(t, "agent.md", usesSkills, "skills/a/SKILL.md", "---\n"+head+"\n---\nBody.")
		noFault(t, err)
		says(t, agent.Instructions, want)
	}
}

func TestFaultsInSkills(t *testing.T) {
	const fine = "---\nname: b\ndescription: Fine.\n---"
	for want, files := range map[string][]string{
		"agent.md:2: skills: open":  nil,
		"there is no SKILL.md":      {"skills/a/notes.md", ""},
		"SKILL.md:1: the file must": {"skills/a/SKILL.md", "# No front matter"},
		"needs a description":       {"skills/a/SKILL.md", "---\nname: a\n---"},
		"at most 1024":              {"skills/a/SKILL.md", "---\ndescription: " + strings.Repeat("x", 1025) + "\n---"},
		"two skills are named b":    {"skills/a/SKILL.md", fine, "skills/b/SKILL.md", fine},
	} {
		_, err := loadTree(t, append(files, "agent.md", usesSkills)...)
		says(t, err, want)
	}
}
