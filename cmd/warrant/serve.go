package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/warrant"
	"example.com/warrant/agentfile"
	"example.com/warrant/server"
)

// serving is the flags of serve.
type serving struct {
	server.Options
	address string
	workers int
	grace   time.Duration
	verbose bool
}

func (a *app) serveCommand() *cobra.Command {
	var s serving
	cmd := &cobra.Command{
		Use:   "serve [AGENT...]",
		Short: "Serve agents to a team: web pages, an API and MCP",
		Long: `Serve agents to a team: web pages, a JSON API, an OpenAI-compatible endpoint and MCP.

The first start prints a sign-in link for an admin. Secrets come from the environment:
WARRANT_WEBHOOK is a URL to tell of new tasks, and WARRANT_OIDC_SECRET the OIDC client secret.`,
		Example: `  warrant serve
  warrant serve desk calculator --public-url https://help.example.org
  warrant serve --db postgres://db/warrant --addr none`,
		RunE: func(cmd *cobra.Command, agents []string) error {
			if cmd.Flags().Changed("workers") {
				s.Workers = &s.workers
			}
			if len(agents) == 0 {
				agents = []string{a.agent}
			} else if cmd.Flags().Changed("agent") {
				agents = append([]string{a.agent}, agents...)
			}
			return a.serve(cmd.Context(), agents, s)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&s.address, "addr", "", `listen at HOST:PORT, or "none" to only work on runs (WARRANT_ADDR; default `+server.DefaultAddress+")")
	flags.StringVar(&s.PublicURL, "public-url", "", "where people reach the server, behind a TLS proxy (WARRANT_PUBLIC_URL)")
	flags.IntVar(&s.workers, "workers", 0, "runs, and requests to a model server, at once (default: what the model's server takes)")
	flags.IntVar(&s.Queue, "queue", 0, "the most unfinished runs (default: 50 a worker)")
	flags.IntVar(&s.RunsPerUser, "runs-per-user", server.DefaultRunsPerUser, "the most unfinished runs of one user")
	flags.IntVar(&s.Rate, "rate", server.DefaultRate, "requests a second for each user")
	flags.DurationVar(&s.grace, "grace", 20*time.Second, "how long runs may take to finish at shutdown")
	flags.BoolVar(&s.verbose, "verbose", false, "also log requests that only read")
	flags.StringVar(&s.OIDC.Issuer, "oidc-issuer", "", "the URL of an OpenID Connect provider")
	flags.StringVar(&s.OIDC.ClientID, "oidc-client", "", "the OIDC client id")
	flags.StringSliceVar(&s.OIDC.Allow, "oidc-allow", nil, `email domains that may sign in, or "all"`)
	flags.StringSliceVar(&s.OIDC.Approvers, "oidc-approvers", nil, "groups whose members are approvers")
	flags.StringSliceVar(&s.OIDC.Admins, "oidc-admins", nil, "groups whose members are admins")
	return cmd
}

func (a *app) serve(ctx context.Context, agents []string, s serving) (err error) {
	s.Webhook, s.OIDC.ClientSecret, s.Log = os.Getenv("WARRANT_WEBHOOK"), os.Getenv("WARRANT_OIDC_SECRET"), a.serverLog(s.verbose)
	var listener net.Listener
	if s.address = cmp.Or(s.address, os.Getenv("WARRANT_ADDR"), server.DefaultAddress); s.address != "none" {
		if _, err := strconv.Atoi(s.address); err == nil {
			s.address = "127.0.0.1:" + s.address
		}
		if listener, err = net.Listen("tcp", s.address); err != nil {
			return badInput("--addr: %w", err)
		}
		defer listener.Close()
	}
	db, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	// A worker that is given none looks it up for each link, as the server may start later.
	if s.PublicURL = cmp.Or(s.PublicURL, os.Getenv("WARRANT_PUBLIC_URL")); listener != nil {
		if s.PublicURL, err = a.publicURL(ctx, s.PublicURL, listener); err != nil {
			return err
		}
	}
	s.Prepare = func(agent *warrant.Agent) {
		if agent.Store != nil {
			agent.Store = tracedStore(ctx, agent.Store)
		}
	}
	for _, name := range agents {
		agent, err := a.keep(agentfile.Load(ctx, name, a.options))
		if err != nil {
			return err
		}
		s.Agents = append(s.Agents, agent)
	}
	web, err := server.New(ctx, db, s.Options)
	if err != nil {
		return err
	}
	if listener != nil {
		a.greet(ctx, listener, s.PublicURL)
	}
	return web.Serve(ctx, listener, s.grace)
}

// greet says where the server is, and how to get in.
func (a *app) greet(ctx context.Context, listener net.Listener, publicURL string) {
	a.out.line(bold, "Warrant is at %s", publicURL)
	switch link, err := (server.Accounts{DB: a.journal}).FirstLink(ctx, a.user); {
	case err != nil:
		a.log.line(yellow, "There is no admin, and none could be added: %v\nAdd one with: warrant token link NAME --role admin", err)
	case link.Secret != "":
		a.out.line(plain, "Sign in as the admin %s with this link. It works once, within a day:\n%s", link.User, link.SignInURL(publicURL))
	default:
		a.out.line(plain, "For a sign-in link: warrant token link NAME")
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() && !strings.HasPrefix(publicURL, "https:") {
		a.log.line(yellow, "Other machines can connect without TLS. Put a TLS proxy in front, and give its address as --public-url.")
	}
}

// publicURL is the one that was given, or else where this machine reaches the
// listener. A process without one takes that of the database's server.
func (a *app) publicURL(ctx context.Context, given string, listener net.Listener) (string, error) {
	if given = cmp.Or(given, os.Getenv("WARRANT_PUBLIC_URL")); given != "" {
		return given, nil
	}
	if listener == nil {
		last, err := server.LastPublicURL(ctx, a.journal)
		return cmp.Or(last, "http://"+server.DefaultAddress), err
	}
	if at := listener.Addr().(*net.TCPAddr); at.IP.IsUnspecified() {
		return fmt.Sprintf("http://127.0.0.1:%d", at.Port), nil
	}
	return "http://" + listener.Addr().String(), nil
}

// serverLog writes key=value lines, or with --json one object a line.
func (a *app) serverLog(verbose bool) *slog.Logger {
	options := &slog.HandlerOptions{}
	if verbose {
		options.Level = slog.LevelDebug
	}
	if a.json {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
