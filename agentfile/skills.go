package agentfile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"example.com/warrant"
)

const (
	maxSkills           = 500
	maxSkillDescription = 1024 // characters, as the format says
	maxSkillFiles       = 100  // listed with a skill
)

// A skill is a folder with SKILL.md: instructions that the model reads when it needs them.
type skill struct {
	Name        string
	Description string
	body, dir   string
}

type skills map[string]skill

type skillInput struct {
	Name string `json:"name"`
	File string `json:"file"`
}

// addSkills puts the descriptions in the prompt, and the rest behind read_skill.
func (l *loader) addSkills(context.Context) error {
	all := skills{}
	for _, entry := range l.file.Skills {
		if err := all.add(l.resolve(entry.Name)); err != nil {
			return l.fault(entry.line, err)
		}
	}
	if len(all) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(all))
	l.Instructions += "\n\nYou have these skills. When one fits the task, call read_skill for its instructions, and follow them."
	for _, name := range names {
		l.Instructions += fmt.Sprintf("\n- %s: %s", name, all[name].Description)
	}
	enum, _ := json.Marshal(names)
	l.Tools = append(l.Tools, warrant.NewTool(warrant.Tool{
		Name: "read_skill", Description: "Read a skill's instructions, or one of its files.", Read: true,
		Schema: fmt.Appendf(nil, `{"type":"object","properties":{"name":{"type":"string","enum":%s},`+
			`"file":{"type":"string","description":"A file that the skill lists. Leave it out for the instructions."}},"required":["name"]}`, enum),
	}, all.read))
	return nil
}

// add reads a skill's folder, or a folder of such folders.
func (all skills) add(dir string) error {
	if isSkillFile(filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("skills: %w", err)
	}
	files := skillFile(dir)
	if files == nil {
		for _, entry := range entries {
			files = append(files, skillFile(filepath.Join(dir, entry.Name()))...)
		}
	}
	if files == nil {
		return fmt.Errorf("there is no SKILL.md in %s, or in a folder directly in it", dir)
	}
	for _, file := range files {
		s, err := readSkill(file)
		if err != nil {
			return err
		}
		if other, ok := all[s.Name]; ok && other.dir != s.dir {
			return fmt.Errorf("two skills are named %s: %s and %s", s.Name, other.dir, s.dir)
		}
		if all[s.Name] = s; len(all) > maxSkills {
			return fmt.Errorf("the limit is %d skills", maxSkills)
		}
	}
	return nil
}

func isSkillFile(name string) bool { return strings.EqualFold(name, "SKILL.md") }

// skillFile gives the path of dir's SKILL.md, if it has one.
func skillFile(dir string) []string {
	entries, _ := os.ReadDir(dir)
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return isSkillFile(e.Name()) }); i >= 0 {
		return []string{filepath.Join(dir, entries[i].Name())}
	}
	return nil
}

func readSkill(file string) (skill, error) {
	s := skill{dir: filepath.Dir(file)}
	text, err := readText(os.Open(file))
	if err != nil {
		return s, err
	}
	head, body, err := frontMatter(text)
	if err != nil {
		return s, fmt.Errorf("%s:%w", file, err)
	}
	// Other keys are for other programs. None of them grants anything here.
	s.Name, s.Description, s.body = cmp.Or(skillValue(head, "name"), filepath.Base(s.dir)), skillValue(head, "description"), body
	if n := len([]rune(s.Description)); n == 0 || n > maxSkillDescription {
		return s, fmt.Errorf("%s: a skill needs a description, of at most %d characters", file, maxSkillDescription)
	}
	return s, nil
}

// skillValue gives one key's value on one line. Many published skills are not
// valid YAML ("description: Use when: …"), so only a value that is quoted or a
// block goes through the parser.
func skillValue(head, key string) string {
	lines := strings.Split(head, "\n")
	for i, line := range lines {
		name, value, _ := strings.Cut(line, ":")
		if !strings.EqualFold(strings.TrimRight(name, " \t"), key) {
			continue
		}
		for _, more := range lines[i+1:] {
			if more != "" && more[0] != ' ' && more[0] != '\t' {
				break
			}
			value += "\n" + more
		}
		var parsed struct{ Value string }
		if value = strings.TrimSpace(value); strings.IndexAny(value, `"'|>`) == 0 && yaml.Unmarshal([]byte("value: "+value), &parsed) == nil {
			value = parsed.Value
		} else if key == "name" {
			value, _, _ = strings.Cut(value, " #")
		}
		return strings.Join(strings.Fields(value), " ")
	}
	return ""
}

// read gives text from within the skill's folder. It runs nothing.
func (all skills) read(_ context.Context, in skillInput) (warrant.Result, error) {
	s := all[in.Name]
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return warrant.Result{}, err
	}
	defer root.Close()
	text, file := s.body, path.Clean(filepath.ToSlash(in.File))
	if in.File == "" || isSkillFile(file) {
		text += listFiles(root.FS())
	} else if strings.Contains("/"+file, "/.") {
		return warrant.Result{}, errors.New("only the files that the skill lists can be read")
	} else if text, err = readText(root.Open(file)); err != nil {
		return warrant.Result{}, err
	} else if strings.ContainsRune(text, 0) {
		return warrant.Result{}, fmt.Errorf("%s is not text", file)
	}
	return warrant.Result{Text: text, Sources: []warrant.Source{{ID: s.Name, Title: s.Name, Kind: "skill"}}}, nil
}

func listFiles(folder fs.FS) string {
	var files []string
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case len(files) == maxSkillFiles:
			return fs.SkipAll
		case err != nil || name == "." || isSkillFile(name):
		case entry.Name()[0] == '.' && entry.IsDir():
			return fs.SkipDir
		case entry.Name()[0] != '.' && !entry.IsDir():
			files = append(files, name)
		}
		return nil //nolint:nilerr // a folder that cannot be read is left off the list
	})
	if files == nil {
		return ""
	}
	return "\n\nFiles of this skill, which read_skill can show but nothing can run: " + strings.Join(files, ", ")
}
