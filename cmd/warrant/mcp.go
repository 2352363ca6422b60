package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/warrant"
	"example.com/warrant/mcp"
)

const minTokenBytes = 16

func (a *app) mcpCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer the agent, its tools and its documents over MCP",
		Long: "Offer the agent, its tools and its documents over MCP, on standard input and output or with --http.\n" +
			"A write becomes a task for `warrant approve`. Away from loopback, --http needs a token in WARRANT_MCP_TOKEN.",
		Example: "  warrant mcp config claude\n  warrant mcp --agent desk --http 3001",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx, options, asker := cmd.Context(), mcp.ServerOptions{}, a.user
			var listener net.Listener
			if address != "" {
				if options.Token = os.Getenv("WARRANT_MCP_TOKEN"); options.Token != "" {
					asker = "an MCP client with the token"
				}
				if listener, err = listenMCP(address, options.Token); err != nil {
					return err
				}
				defer listener.Close()
			}
			a.options.LateModel = true
			agent, err := a.openAgent(ctx)
			if err != nil {
				return err
			}
			options.Asker, options.Documents = func(*http.Request) string { return asker }, agent.Resources()
			server, err := mcp.NewServer(agent.Agent, options)
			if err != nil {
				return inputError{err}
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(400) // the heap is a few MB, so collecting it often costs a quarter of each call
			}
			if listener == nil {
				return server.ServeStdio(ctx)
			}
			mux := http.NewServeMux()
			mux.Handle("/mcp", server)
			web := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
				BaseContext: func(net.Listener) context.Context { return ctx }}
			defer context.AfterFunc(ctx, func() { _ = web.Close() })()
			a.log.line(plain, "Serving %s at http://%s/mcp", agent.Name, listener.Addr())
			if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&address, "http", "", "serve streamable HTTP at this port of loopback, or at HOST:PORT")
	cmd.AddCommand(a.mcpConfigCommand())
	return cmd
}

func listenMCP(address, token string) (net.Listener, error) {
	if !strings.Contains(strings.TrimPrefix(address, ":"), ":") {
		address = "127.0.0.1:" + strings.TrimPrefix(address, ":")
	}
	at, err := net.ResolveTCPAddr("tcp", address)
	switch {
	case err != nil:
		return nil, badInput("--http takes PORT or HOST:PORT: %w", err)
	case !at.IP.IsLoopback() && len(token) < minTokenBytes:
		return nil, badInput("%s is not loopback, so set WARRANT_MCP_TOKEN to a secret of at least %d characters", address, minTokenBytes)
	}
	return net.Listen("tcp", at.String())
}

// noteServerFaults reports each server that kept an agent from loading, and whether there was one.
func (d *doctor) noteServerFaults(err error) (found bool) {
	if joined, ok := errors.AsType[interface {
		error
		Unwrap() []error
	}](err); ok {
		for _, err := range joined.Unwrap() {
			found = d.noteServerFaults(err) || found
		}
		return found
	}
	fault, found := errors.AsType[*mcp.ServerError](err)
	if found {
		d.note("MCP server", "", fmt.Errorf("%s %s", fault.Name, fault.Problem),
			"Check its entry under mcpServers. A program gets only the variables under env, and an address may need a token under headers.")
	}
	return found
}

// examineServers reports on servers that have started and listed their tools.
func (d *doctor) examineServers(servers []*mcp.Client) {
	for _, server := range servers {
		tools := mcp.Tools(nil, server)
		writes := len(slices.DeleteFunc(slices.Clone(tools), func(t *warrant.Tool) bool { return t.Read }))
		detail := fmt.Sprintf("%s speaks %s, tools: %d, needing approval: %d", server.Name, server.Revision, len(tools), writes)
		d.note("MCP server", strings.Join(append([]string{detail}, server.Warnings...), "; "), nil, "")
	}
}
