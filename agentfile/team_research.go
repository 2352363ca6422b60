package agentfile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/research"
	"example.com/warrant/tools/arxiv"
	"example.com/warrant/tools/web"
	"example.com/warrant/tools/wikipedia"
)

// Sources say where the web tools go. Each comes from [Options], else from
// its variable, else from the file.
type Sources struct {
	// Arxiv, Wikipedia and Search are base addresses (WARRANT_ARXIV_URL, WARRANT_WIKIPEDIA_URL, WARRANT_SEARCH_URL).
	Arxiv     string `yaml:"arxiv" json:"arxiv,omitempty"`
	Wikipedia string `yaml:"wikipedia" json:"wikipedia,omitempty"`
	Search    string `yaml:"search" json:"search,omitempty"`
	// Engine is duckduckgo, searxng or tavily (WARRANT_SEARCH). Tavily's key is in TAVILY_API_KEY.
	Engine string `yaml:"engine" json:"engine,omitempty"`
	// Contact tells the services who runs the program (WARRANT_CONTACT).
	Contact string `yaml:"contact" json:"contact,omitempty"`
	// Allow lists the private hosts that read_page may open.
	Allow []string `yaml:"allow" json:"allow,omitempty"`
}

// Report is the settings of a research team's run.
type Report struct {
	research.Settings
	// Web keeps the web tools when there are documents.
	Web bool `json:"web,omitempty"`
}

var webTools = []string{"search_arxiv", "search_wikipedia", "search_web", "read_page"}

// sources gives the settings in force. What is not from a file is saved with
// the run, so that a resumed one asks the same servers.
func (l *loader) sources() (Sources, error) {
	given, own := l.opts.Sources, l.file.Sources
	all := Sources{Allow: slices.Concat(given.Allow, own.Allow)}
	inherited := l.team.root.file.Sources
	all.Allow = append(all.Allow, inherited.Allow...)
	for _, setting := range []struct {
		variable    string
		all, given  *string
		own, others string
	}{
		{"WARRANT_ARXIV_URL", &all.Arxiv, &given.Arxiv, own.Arxiv, inherited.Arxiv},
		{"WARRANT_WIKIPEDIA_URL", &all.Wikipedia, &given.Wikipedia, own.Wikipedia, inherited.Wikipedia},
		{"WARRANT_SEARCH_URL", &all.Search, &given.Search, own.Search, inherited.Search},
		{"WARRANT_SEARCH", &all.Engine, &given.Engine, own.Engine, inherited.Engine},
		{"WARRANT_CONTACT", &all.Contact, &given.Contact, own.Contact, inherited.Contact},
	} {
		*setting.given = cmp.Or(*setting.given, os.Getenv(setting.variable))
		*setting.all = cmp.Or(*setting.given, setting.own, setting.others)
		if err := l.expand(setting.all); err != nil {
			return all, err
		}
		if *setting.all == "" || !strings.HasSuffix(setting.variable, "_URL") {
			continue
		}
		switch u, err := url.Parse(*setting.all); {
		case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "":
			return all, fmt.Errorf("the base address for %s must be like https://host/path", setting.variable)
		case u.User != nil && *setting.given == *setting.all && !strings.Contains(*setting.given, "${"):
			return all, fmt.Errorf("%s is saved with the run, so it cannot hold a password: write the address under sources: in the agent file, with ${VAR}", setting.variable)
		}
	}
	saved, err := json.Marshal(given)
	l.team.root.Origin["sources"] = string(saved)
	return all, err
}

func (l *loader) webTool(name string) func() ([]*warrant.Tool, error) {
	return func() ([]*warrant.Tool, error) {
		s, err := l.sources()
		if err != nil {
			return nil, err
		}
		var cache string
		if l.opts.CacheDir != "" {
			cache = filepath.Join(l.opts.CacheDir, "searches")
		}
		key := fmt.Sprint(name, s)
		tool := l.team.searches[key]
		switch {
		case tool != nil:
		case name == "search_arxiv":
			tool = arxiv.Tool(arxiv.Options{URL: s.Arxiv, Contact: s.Contact, CacheDir: cache})
		case name == "search_wikipedia":
			tool = wikipedia.Tool(wikipedia.Options{URL: s.Wikipedia, Contact: s.Contact, CacheDir: cache})
		case name == "read_page":
			tool = web.Read(web.ReadOptions{Allow: s.Allow, Contact: s.Contact})
		default:
			if tool, err = web.Search(web.SearchOptions{Engine: s.Engine, URL: s.Search, Key: os.Getenv("TAVILY_API_KEY"), Contact: s.Contact, CacheDir: cache}); err != nil {
				return nil, err
			}
		}
		l.team.searches[key] = tool
		return []*warrant.Tool{new(*tool)}, nil // a copy, as the file may change its description
	}
}

func (l *loader) surveyTool() ([]*warrant.Tool, error) {
	if l.Index == nil {
		return nil, errors.New("survey_documents needs documents: add docs: FOLDER, or use --docs")
	}
	return []*warrant.Tool{research.Survey(l.Index)}, nil
}

// addFlow makes a research team of the five agents in the folders beside the file.
func (l *loader) addFlow(ctx context.Context) (err error) {
	if l.file.Flow == "" {
		return nil
	}
	if !strings.EqualFold(l.file.Flow, "research") {
		return l.fault(0, fmt.Errorf("flow can only be research, not %q", l.file.Flow))
	}
	t := research.Team{Settings: l.opts.Report.Settings}
	roles := []**warrant.Agent{&t.Planner, &t.Router, &t.Researcher, &t.Writer, &t.Editor}
	for i, name := range []string{"planner", "router", research.Researcher, research.Writer, research.Editor} {
		*roles[i], err = l.member(ctx, name, func(m *loader) {
			// The words of a private topic must not reach a search engine unasked.
			hasDocs := l.Index != nil || m.file.Docs != ""
			if hasDocs && !l.opts.Report.Web {
				m.file.Tools = slices.DeleteFunc(m.file.Tools, func(e toolEntry) bool { return slices.Contains(webTools, strings.ToLower(e.Name)) })
			}
			if hasDocs && name == research.Researcher && !slices.ContainsFunc(m.file.Tools, toolEntry.readsDocs) {
				m.file.Tools = append(toolList{{Name: "survey_documents"}, {Name: "search_guides"}, {Name: "read_guide"}}, m.file.Tools...)
			}
		})
		if err != nil {
			return l.fault(0, err)
		}
	}
	saved, err := json.Marshal(l.opts.Report)
	l.Flow, l.Origin["report"] = t.Flow, string(saved)
	return errors.Join(err, t.Err())
}
