package warrant_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "example.com/warrant"

// mayImport says which parts of the project each part may use, besides the root
// package, itself and internal. A part is a top folder.
var mayImport = map[string]string{
	"":            "",
	"internal":    "",
	"model":       "",
	"store":       "",
	"knowledge":   "",
	"evidence":    "",
	"ticket":      "",
	"team":        "",
	"eval":        "",
	"replay":      "",
	"telemetry":   "",
	"mcp":         "",
	"warranttest": "",
	"worker":      "store",
	"tools":       "knowledge",
	"research":    "evidence knowledge team",
	"agents":      "evidence knowledge team tools",
	"agentfile":   "agents evidence knowledge mcp model research team ticket tools",
	"server":      "agentfile eval knowledge mcp model store ticket worker",
}

func goList(t *testing.T, args ...string) []string {
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func partOf(path string) string {
	part, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, module), "/"), "/")
	return part
}

func TestWhoMayImportWhom(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		part := partOf(paths[0])
		if part == "cmd" || part == "examples" {
			continue
		}
		allowed, known := mayImport[part]
		if !known {
			t.Errorf("%s is in no layer", paths[0])
		}
		if part != "" {
			allowed += " internal " + part
		}
		for _, path := range paths[1:] {
			if strings.HasPrefix(path, module+"/") && !slices.Contains(strings.Fields(allowed), partOf(path)) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}

func TestTheCoreAndItsModelsLinkLittleElse(t *testing.T) {
	light := []string{module, "github.com/google/jsonschema-go", "github.com/tidwall/", "charm.land/catwalk", "github.com/charmbracelet/x/etag", "golang.org/x/"}
	for _, path := range goList(t, "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".", "./model") {
		if !slices.ContainsFunc(light, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
			t.Errorf("a program with the core and a model links %s", path)
		}
	}
}
