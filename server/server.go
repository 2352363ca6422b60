// Package server puts agents in front of a team: web pages, a JSON API, an
// OpenAI-compatible endpoint and MCP, behind one sign-in.
//
// A request never runs an agent. It saves the question or the decision, wakes
// a worker, and follows the journal. So a closed tab or a restart loses
// nothing, and any number of servers can share one database.
//
// Every route is a row of one table, which names who may call it. The pages
// only read; their script makes each change through the API.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/mcp"
	"example.com/warrant/model"
	"example.com/warrant/store"
	"example.com/warrant/worker"
)

// The defaults of [Options].
const (
	DefaultAddress     = "127.0.0.1:8470"
	DefaultRate        = 20
	DefaultRunsPerUser = 10
	queuePerWorker     = 50
)

// Options configure a [Server]. Only Agents is required.
type Options struct {
	// Agents are served under their names, and the first is the default. The
	// Store of each must be the server's database.
	Agents []*agentfile.Agent
	// PublicURL is where people reach the server, such as https://help.example.org.
	// It gives the accepted Host, the links and the OIDC redirect. Without it they
	// are for [DefaultAddress], and the webhook's links for [LastPublicURL].
	PublicURL string
	// OIDC, if it has an Issuer, lets people sign in through that provider.
	OIDC OIDC
	// Webhook, if set, is a URL that is told of each task that needs a person.
	Webhook string

	// Workers is how many runs this process works on at once, as in new(8), and how
	// many requests it has open at each model server. The default is
	// what the agents' model servers take: see [model.Parallel].
	Workers *int
	// Queue is how many runs may be unfinished at once. The default is 50 a worker.
	Queue int
	// RunsPerUser is how many of those one user may have.
	RunsPerUser int
	// Rate is the requests a second for each user, with bursts of ten times as many.
	Rate int

	// Prepare, if set, may change a copy of each agent before it works. It stands
	// in for [warrant.Intercept], which the server uses itself.
	Prepare func(*warrant.Agent)
	// Log defaults to [slog.Default]. It gets no question, answer or secret.
	Log *slog.Logger
}

// A Server is an [http.Handler] with its workers. End it with [Server.Close].
type Server struct {
	options  Options
	public   *url.URL
	db       *store.DB
	accounts Accounts
	pool     *worker.Pool
	mux      *http.ServeMux
	origins  *http.CrossOriginProtection
	mcp      map[string]*mcp.Server
	provider *provider // nil without OIDC
	webhook  *webhook  // nil without one

	rates     rates
	slots     sync.Map // a model's provider → chan struct{}
	admission admission
	overviews overviews
	metrics   metrics

	draining   context.Context // ends when no more runs are taken
	drain      context.CancelFunc
	life       context.Context // ends when the workers have stopped
	end        context.CancelFunc
	background sync.WaitGroup
}

// New checks the options and starts the workers. Runs get the values of ctx, except its interceptor.
func New(ctx context.Context, db *store.DB, options Options) (_ *Server, err error) {
	s := &Server{db: db, accounts: Accounts{db}, origins: http.NewCrossOriginProtection()}
	if err := s.configure(options); err != nil {
		return nil, fmt.Errorf("%w: %w", warrant.ErrInvalid, err)
	}
	if options.OIDC.Issuer != "" {
		if s.provider, err = discover(ctx, options.OIDC, s.link(callbackPath)); err != nil {
			return nil, err
		}
	}
	if err := s.offerMCP(); err != nil {
		return nil, err
	}
	s.mount()
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	s.draining, s.drain = context.WithCancel(s.life)
	s.pool, err = worker.Start(warrant.Intercept(ctx, warrant.Interceptor{Agent: s.prepare}), db, worker.Options{
		Agent: s.agentOf, Concurrency: *s.options.Workers, Watch: s.metrics.watch, Done: s.done, Log: s.options.Log,
	})
	if err != nil {
		s.end()
		return nil, err
	}
	s.background.Go(func() { s.every(5*time.Minute, nil, "cannot tidy the database", s.tidy) })
	if s.webhook != nil {
		s.background.Go(func() { s.every(10*time.Second, s.webhook.wake, "cannot tell the webhook", s.announce) })
	}
	return s, nil
}

func (s *Server) configure(o Options) (err error) {
	if len(o.Agents) == 0 {
		return errors.New("there is no agent to serve")
	}
	workers := 64 // a policy in code has no server to overload
	for i, agent := range o.Agents {
		switch {
		case agent.Name == "" || strings.Contains(agent.Name, "/"):
			return fmt.Errorf("%q cannot be the name of a served agent: it needs one, without a slash", agent.Name)
		case slices.ContainsFunc(o.Agents[:i], func(a *agentfile.Agent) bool { return a.Name == agent.Name }):
			return fmt.Errorf("two agents are named %s", agent.Name)
		case agent.Store != warrant.Store(s.db):
			return fmt.Errorf("the Store of the agent %s is not the server's database", agent.Name)
		}
		for _, member := range append([]*agentfile.Agent{agent}, agent.Members...) {
			if member.Model != nil && strings.Contains(member.Model.Name(), ":") {
				workers = min(workers, model.Parallel(member.Model.Name()))
			}
		}
	}
	o.Workers = cmp.Or(o.Workers, &workers)
	if min(*o.Workers, o.Queue, o.RunsPerUser, o.Rate) < 0 {
		return errors.New("a limit cannot be negative")
	}
	o.Queue = cmp.Or(o.Queue, queuePerWorker*cmp.Or(*o.Workers, workers))
	o.RunsPerUser, o.Rate, o.Log = cmp.Or(o.RunsPerUser, DefaultRunsPerUser), cmp.Or(o.Rate, DefaultRate), cmp.Or(o.Log, slog.Default())
	s.options = o
	if s.public, err = parsePublicURL(cmp.Or(o.PublicURL, "http://"+DefaultAddress)); err != nil {
		return err
	}
	if o.Webhook != "" {
		if s.webhook, err = newWebhook(o.Webhook); err != nil {
			return err
		}
	}
	return s.origins.AddTrustedOrigin(s.public.String())
}

// parsePublicURL gives the address as a browser writes it in an Origin header.
func parsePublicURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.ToLower(address), "/"))
	if err != nil || u.Hostname() == "" || u.String() != "http://"+u.Host && u.String() != "https://"+u.Host {
		return nil, fmt.Errorf("the public URL must be a scheme and a host with no path, such as https://help.example.org, not %q", address)
	}
	u.Host = strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u, nil
}

// Serve answers requests until ctx ends. Then it closes the server, giving the
// runs under way the time grace to finish. With no listener it only works on runs.
func (s *Server) Serve(ctx context.Context, listener net.Listener, grace time.Duration) (err error) {
	web := &http.Server{
		Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	if listener != nil {
		go func() {
			if err := putSetting(s.life, s.db, "public_url", s.link("")); err != nil {
				failed <- err
				return
			}
			failed <- web.Serve(listener)
		}()
	}
	s.options.Log.Info("serving", "workers", *s.options.Workers, "queue", s.options.Queue)
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.options.Log.Info("stopping", "grace", grace.String())
	// Requests are still answered meanwhile, so that those who wait get their results.
	working, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	err = errors.Join(err, s.Close(working))
	answering, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if web.Shutdown(answering) != nil {
		return errors.Join(err, web.Close())
	}
	return err
}

// LastPublicURL gives the public URL of the server that last listened on a database, or "".
func LastPublicURL(ctx context.Context, db *store.DB) (string, error) {
	return setting[string](ctx, db, "public_url")
}

// Close refuses new runs, waits for those under way, and ends all streams. When
// ctx ends first, the runs are interrupted and go on at the next start.
func (s *Server) Close(ctx context.Context) error {
	s.drain()
	err := s.pool.Stop(ctx)
	s.end()
	s.background.Wait()
	return err
}

// every does a chore now, after each interval, and when woken.
func (s *Server) every(interval time.Duration, wake <-chan struct{}, failure string, chore func(context.Context) error) {
	for ticks := time.Tick(interval); s.life.Err() == nil; {
		if err := chore(s.life); err != nil && s.life.Err() == nil {
			s.options.Log.Warn(failure, "error", err)
		}
		select {
		case <-ticks:
		case <-wake:
		case <-s.life.Done():
		}
	}
}

func (s *Server) done(run *warrant.Run) {
	s.metrics.ended(run)
	s.options.Log.Info("run", "run", run.ID, "agent", run.Agent, "status", run.Status, "model_calls", run.ModelCalls, "ms", run.Elapsed.Milliseconds())
	if run.Status == warrant.PendingApproval && s.webhook != nil {
		select {
		case s.webhook.wake <- struct{}{}:
		default:
		}
	}
}

// link makes a path absolute.
func (s *Server) link(path string) string { return s.public.String() + path }
