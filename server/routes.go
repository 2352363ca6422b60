package server

import (
	_ "embed"
	"net/http"
	"strings"

	"github.com/goccy/go-yaml"
)

//go:embed openapi.yaml
var openAPI []byte

// An audience is who may call a route. A handler may narrow it further, as to a run's own asker.
type audience []Role

var (
	anyone   audience // without signing in
	signedIn = audience{Monitor, Asker, Approver, Admin}
	people   = audience{Asker, Approver, Admin}
	staff    = audience{Approver, Admin}
	admins   = audience{Admin}
	scrapers = audience{Monitor, Admin}
)

type route struct {
	pattern  string
	audience audience
	handle   func(*request) error
}

func (s *Server) routes() []route {
	return []route{
		{"GET /healthz", anyone, func(r *request) error { return r.text("text/plain", "ok\n") }},
		{"GET /readyz", anyone, s.ready},
		{"GET /metrics", scrapers, s.serveMetrics},

		{"GET /signin", anyone, s.signInPage},
		{"POST /signin", anyone, s.signIn},
		{"GET /signin/oidc", anyone, s.beginOIDC},
		{"GET " + callbackPath, anyone, s.finishOIDC},
		{"POST /signout", signedIn, s.signOut},

		{"GET /{$}", people, s.askPage},
		{"GET /turns/{run}", people, s.turnFragment},
		{"GET /guides/{agent}/{id...}", people, s.guidePage},
		{"GET /approvals", staff, s.approvalsPage},
		{"GET /tasks/{task}", people, s.taskPage},
		{"GET /runs", people, s.runsPage},
		{"GET /runs/{run}", people, s.runPage},
		{"GET /overview", staff, s.overviewPage},
		{"GET /admin", admins, s.adminPage},

		{"GET /api/openapi.json", signedIn, serveOpenAPI},
		{"GET /api/me", signedIn, api(func(r *request) (User, error) { return r.user, nil })},
		{"GET /api/agents", people, api(s.listAgents)},
		{"GET /api/search", people, api(s.search)},
		{"POST /api/runs", people, api(s.startRun)},
		{"GET /api/runs", people, api(s.listRuns)},
		{"GET /api/runs/{run}", people, api(s.getRun)},
		{"GET /api/runs/{run}/events", people, s.streamEvents},
		{"PUT /api/runs/{run}/feedback", people, s.putFeedback},
		{"GET /api/runs/{run}/case", staff, s.getCase},
		{"DELETE /api/runs/{run}", admins, s.eraseRun},
		{"GET /api/sessions", people, api(s.listSessions)},
		{"GET /api/sessions/{session}", people, api(s.getSession)},
		{"GET /api/tasks", people, api(s.listTasks)},
		{"GET /api/tasks/{task}", people, api(s.getTask)},
		{"POST /api/tasks/{task}/decision", people, api(s.decide)},
		{"GET /api/overview", staff, api(s.getOverview)},
		{"GET /api/users", admins, api(func(r *request) ([]User, error) { return s.accounts.Users(r.Context()) })},
		{"PUT /api/users/{user}", admins, api(s.putUser)},
		{"DELETE /api/users/{user}", admins, s.eraseUser},
		{"GET /api/tokens", admins, api(func(r *request) ([]Token, error) { return s.accounts.Tokens(r.Context()) })},
		{"POST /api/tokens", admins, api(s.createToken)},
		{"DELETE /api/tokens/{token}", admins, s.revokeToken},
		{"GET /api/settings", admins, api(func(r *request) (settings, error) { return s.settings(r.Context()) })},
		{"PUT /api/settings", admins, api(s.putSettings)},

		{"GET /v1/models", people, api(s.listModels)},
		{"GET /v1/models/{agent}", people, api(s.getModel)},
		{"POST /v1/chat/completions", people, s.chatCompletion},
		{"POST /mcp", people, s.serveMCP},
		{"POST /mcp/{agent}", people, s.serveMCP},
	}
}

func (s *Server) mount() {
	s.mux = http.NewServeMux()
	routes := s.routes()
	for _, route := range routes {
		s.mux.Handle(route.pattern, s.guard(route))
	}
	s.mux.Handle("/", s.guard(route{"other", signedIn, s.noRoute}))
}

// noRoute tells a wrong method from a wrong path.
func (s *Server) noRoute(r *request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return refuse(http.StatusNotFound, "there is nothing at this address")
	}
	r.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return refuse(http.StatusMethodNotAllowed, "this address takes %s", strings.Join(allowed, " or "))
}

func (s *Server) ready(r *request) error {
	if s.draining.Err() != nil {
		return errStopping
	}
	if err := s.db.Ping(r.Context()); err != nil {
		s.options.Log.Warn("the database takes no write", "error", err)
		return refuse(http.StatusServiceUnavailable, "the database is not ready")
	}
	return r.text("text/plain", "ok\n")
}

func serveOpenAPI(r *request) error {
	document, err := yaml.YAMLToJSON(openAPI)
	if err != nil {
		return err
	}
	return r.text("application/json", string(document))
}
