package server

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/warrant"
	"example.com/warrant/agentfile"
)

//go:embed web
var webFiles embed.FS

// site is what every page is made of. The style and the script are inside each
// page, so that signing in needs no other anonymous request.
type site struct {
	templates *template.Template
	style     template.CSS
	script    template.JS
	policy    string
}

var assets = sync.OnceValue(func() site {
	read := func(name string) (text, source string) {
		data, _ := webFiles.ReadFile("web/" + name)
		text = strings.ReplaceAll(string(data), "\r", "") // a browser hashes it so
		sum := sha256.Sum256([]byte(text))
		return text, "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	style, styleSource := read("style.css")
	script, scriptSource := read("app.js")
	return site{
		template.Must(template.New("").Funcs(templateFuncs()).ParseFS(webFiles, "web/*.html")), template.CSS(style), template.JS(script),
		"default-src 'none'; style-src " + styleSource + "; script-src " + scriptSource +
			"; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	}
})

// render gives the named template's HTML.
func render(name string, view any) (string, error) {
	var out strings.Builder
	err := assets().templates.ExecuteTemplate(&out, name, view)
	return out.String(), err
}

// page sends the named template inside the layout.
func (s *Server) page(r *request, name, title string, view any) error {
	body, err := render(name, view)
	if err != nil {
		return err
	}
	layout := struct {
		Name, Title string
		Body        template.HTML
		Style       template.CSS
		Script      template.JS
		User        User
		Staff       bool
		Waiting     int
	}{name, title, template.HTML(body), assets().style, assets().script, r.user, r.user.isStaff(), 0}
	if layout.Staff {
		layout.Waiting, _ = s.openTasks(r.Context(), 100) // an error page must not need the database
	}
	text, err := render("layout", layout)
	if err != nil {
		return err
	}
	return r.text("text/html", text)
}

// A turn is one question and its answer on the Ask page.
type turn struct {
	runView
	Citations []citation
	Own       bool
}

type citation struct {
	warrant.Source
	Link string
}

func guidePath(agent, id string) string {
	return "/guides/" + url.PathEscape(agent) + "/" + (&url.URL{Path: id}).EscapedPath()
}

// sourceLink leads to a run's nth source, and is empty if there is no page for it.
func (s *Server) sourceLink(agent, run string, n int, source warrant.Source) string {
	if source.Kind == "document" && slices.ContainsFunc(s.team(agent), func(a *agentfile.Agent) bool { return a.Index != nil }) {
		return fmt.Sprintf("%s?run=%s&source=%d#Cited", guidePath(agent, source.ID), run, n+1)
	}
	if strings.HasPrefix(source.URL, "https://") || strings.HasPrefix(source.URL, "http://") {
		return source.URL
	}
	return ""
}

func (s *Server) turn(r *request, run runView) turn {
	t := turn{runView: run, Own: run.Asker == r.user.Name}
	for i, source := range run.Sources {
		t.Citations = append(t.Citations, citation{source, s.sourceLink(run.Agent, run.ID, i, source)})
	}
	return t
}

func (s *Server) askPage(r *request) (err error) {
	var view struct {
		Session  string
		Agent    agentView
		Agents   []agentView
		Turns    []turn
		Sessions []sessionRow
		Tasks    []taskView
	}
	name := r.query("agent")
	if view.Session = r.query("session"); view.Session == "" {
		view.Session = "s-" + strings.ToLower(rand.Text()[:12])
	}
	runs, err := s.conversation(r, view.Session)
	if err != nil {
		return err
	}
	for _, run := range runs {
		view.Turns, name = append(view.Turns, s.turn(r, run)), run.Agent
	}
	view.Agents, _ = s.listAgents(r)
	view.Agent = view.Agents[max(0, slices.IndexFunc(view.Agents, func(a agentView) bool { return a.Name == name }))]
	if view.Sessions, err = s.listSessions(r); err != nil {
		return err
	}
	view.Sessions = view.Sessions[:min(len(view.Sessions), 15)]
	var own filter
	own.and("asker = ?", r.user.Name)
	if view.Tasks, err = s.loadTasks(r, own, "DESC", 8); err != nil {
		return err
	}
	return s.page(r, "ask", "Ask", view)
}

// turnFragment is what the script fetches when a run has new events.
func (s *Server) turnFragment(r *request) error {
	run, err := s.getRun(r)
	if err != nil {
		return err
	}
	text, err := render("turn", s.turn(r, run))
	if err != nil {
		return err
	}
	return r.text("text/html", text)
}

func (s *Server) guidePage(r *request) error {
	var view struct {
		Path, Back string
		Cited      warrant.Source
		Text       template.HTML
		Found      bool
	}
	id, member := r.PathValue("id"), ""
	// A link that was passed on still opens the guide, though not another's quote.
	if run, err := s.loadRun(r, r.query("run")); err == nil {
		if view.Back = "/runs/" + run.ID; run.Asker == r.user.Name && run.Session != "" {
			view.Back = "/?session=" + url.QueryEscape(run.Session) + "#" + run.ID
		}
		if n, _ := strconv.Atoi(r.query("source")); n >= 1 && n <= len(run.Sources) {
			view.Cited = run.Sources[n-1]
		}
		for _, part := range tree(run) { // two members' guides may share an id
			if slices.ContainsFunc(part.Sources, func(s warrant.Source) bool { return s.ID == id && s.Quote == view.Cited.Quote }) {
				member = part.Agent
			}
		}
	}
	guide, err := s.readGuide(r.Context(), r.PathValue("agent"), member, id)
	if err != nil {
		return err
	}
	view.Path = guide.Path
	view.Text, view.Found = renderGuide(guide.Markdown, view.Cited)
	return s.page(r, "guide", cmp.Or(guide.Title, guide.ID), view)
}

// nextPage gives the address of the page after a full one.
func nextPage(r *request, last string) string {
	query := r.URL.Query()
	query.Set("after", last)
	return r.URL.Path + "?" + query.Encode()
}

func (s *Server) approvalsPage(r *request) (err error) {
	view := struct {
		Tasks []taskView
		All   bool
		Next  string
	}{All: r.wantsAll()}
	if view.Tasks, err = s.listTasks(r); err != nil {
		return err
	}
	if n := len(view.Tasks); n >= tasksPerPage {
		view.Next = nextPage(r, view.Tasks[n-1].ID)
	}
	return s.page(r, "approvals", "Approvals", view)
}

func (s *Server) taskPage(r *request) error {
	task, err := s.getTask(r)
	if err != nil {
		return err
	}
	return s.page(r, "task", task.ID, task)
}

func (s *Server) runsPage(r *request) (err error) {
	view := struct {
		Runs     []runRow
		Statuses []warrant.Status
		Status   warrant.Status
		Staff    bool
		Next     string
	}{Statuses: statuses, Status: warrant.Status(r.query("status")), Staff: r.user.isStaff()}
	if view.Runs, err = s.listRuns(r); err != nil {
		return err
	}
	if n := len(view.Runs); n >= pageSize {
		view.Next = nextPage(r, view.Runs[n-1].ID)
	}
	return s.page(r, "runs", "Runs", view)
}

func (s *Server) runPage(r *request) error {
	run, err := s.loadRun(r, r.PathValue("run"))
	if err != nil {
		return err
	}
	seen, err := s.viewRun(r, run)
	if err != nil {
		return err
	}
	return s.page(r, "run", "Run "+run.ID, struct {
		Turn         turn
		Run          *warrant.Run
		Timeline     []moment
		Checks       string
		Staff, Admin bool
	}{s.turn(r, seen), run, timeline(r.user, run, run.Events[0].Time), s.checksOf(run), r.user.isStaff(), r.user.Role == Admin})
}

func (s *Server) overviewPage(r *request) error {
	o, err := s.overview(r.Context())
	if err != nil {
		return err
	}
	return s.page(r, "overview", "Overview", o)
}

func (s *Server) adminPage(r *request) (err error) {
	view := struct {
		Me       string
		Users    []User
		Roles    []Role
		Tokens   []Token
		Settings settings
	}{Me: r.user.Name, Roles: []Role{Asker, Approver, Admin, Monitor}}
	if view.Users, err = s.accounts.Users(r.Context()); err != nil {
		return err
	}
	if view.Tokens, err = s.accounts.Tokens(r.Context()); err != nil {
		return err
	}
	if view.Settings, err = s.settings(r.Context()); err != nil {
		return err
	}
	return s.page(r, "admin", "Admin", view)
}
