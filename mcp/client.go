package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/warrant"
)

// A Client holds the connection to one server, and makes it again when it is
// lost. [Tools] gives its tools.
type Client struct {
	// Name is the configuration's.
	Name string
	// Revision is the revision of the protocol that was agreed.
	Revision string
	// Warnings say what is amiss with the server, but does not stop its use.
	Warnings []string

	config Config
	hide   func(string) string
	tools  []remoteTool

	life    context.Context
	end     context.CancelFunc
	closing sync.WaitGroup
	dialing chan struct{} // a lock on link, which a caller can stop waiting for
	link    *link
}

// Connect starts or reaches a server and lists its tools. ctx bounds only that:
// the server runs until [Client.Close].
func Connect(ctx context.Context, config Config) (*Client, error) {
	config.Name, config.Timeout = cmp.Or(config.Name, "mcp"), cmp.Or(config.Timeout, time.Minute)
	c := &Client{Name: config.Name, config: config, hide: config.hider(), dialing: make(chan struct{}, 1)}
	if err := config.check(); err != nil {
		return nil, c.errorf("is set up wrongly: %v", err)
	}
	c.life, c.end = context.WithCancel(context.Background())
	l, err := c.current(ctx)
	if err == nil {
		c.Revision = l.session.InitializeResult().ProtocolVersion
		err = c.choose(l.tools)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	if l.process != nil {
		if stray := l.process.stray.last(c.hide); stray != "" {
			c.Warnings = append(c.Warnings, fmt.Sprintf("its standard output has text that is not MCP: %q", stray))
		}
	}
	return c, nil
}

// Close ends the connection, the server's process, and any that it started.
func (c *Client) Close() error {
	select {
	case c.dialing <- struct{}{}:
	default:
		c.end() // cuts a start short
		c.dialing <- struct{}{}
	}
	defer func() { <-c.dialing }()
	if l := c.link; l != nil && l.process == nil {
		l.retire() // says goodbye to a server that keeps sessions
	}
	c.end()
	c.closing.Wait()
	return nil
}

// A ServerError says what went wrong with a server. It holds no secret.
type ServerError struct{ Name, Problem string }

func (e *ServerError) Error() string { return "the MCP server " + e.Name + " " + e.Problem }

func (c *Client) errorf(format string, args ...any) error {
	return &ServerError{c.config.Name, c.hide(fmt.Sprintf(format, args...))}
}

// current returns a link that is not known to be broken.
func (c *Client) current(ctx context.Context) (l *link, err error) {
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c.life.Err() != nil {
		return nil, c.errorf("has been closed")
	}
	if c.link == nil || c.link.retired.Load() {
		c.link, err = c.dial(ctx)
	}
	return c.link, err
}

// call runs a tool. A read that loses its server is tried once more, on a new
// one. A write is sent once: only the runtime may decide to send it again.
func (c *Client) call(ctx context.Context, tool remoteTool, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	result, lost, err := c.send(ctx, tool, params)
	if lost && tool.read {
		result, _, err = c.send(ctx, tool, params)
	}
	return result, err
}

func (c *Client) send(ctx context.Context, tool remoteTool, params *sdk.CallToolParams) (result *sdk.CallToolResult, lost bool, err error) {
	l, err := c.current(ctx)
	if err != nil {
		return nil, false, &warrant.NotDone{Err: err, Retry: true}
	}
	if !tool.read && !slices.ContainsFunc(l.tools, func(t *sdk.Tool) bool {
		return t.Name == tool.Name && reflect.DeepEqual(t.InputSchema, tool.InputSchema)
	}) {
		return nil, false, &warrant.NotDone{Err: c.errorf("has changed its tool %s, so the approval no longer covers it", tool.Name)}
	}
	callCtx, cancel := context.WithTimeoutCause(ctx, c.config.Timeout, silence(c.config.Timeout))
	defer cancel()
	result, failure := l.session.CallTool(callCtx, params)
	if failure == nil {
		return result, false, nil
	} else if ctx.Err() != nil {
		return nil, false, ctx.Err()
	}
	if refusal := refused(failure); refusal != nil {
		err = c.errorf("refused the call: %s", refusal.Message)
		if refusal.Code == jsonrpc.CodeInvalidParams || refusal.Code == jsonrpc.CodeMethodNotFound {
			err = &warrant.NotDone{Err: err}
		}
		return nil, false, err
	}
	lost, err = callCtx.Err() == nil, c.explain(callCtx, l, failure)
	l.retire()
	if network, ok := errors.AsType[*net.OpError](failure); ok && network.Op == "dial" || errors.Is(failure, sdk.ErrSessionMissing) {
		err = &warrant.NotDone{Err: err, Retry: true}
	}
	return nil, lost, err
}

// refused returns the error that a server answered with, if err is one. The
// SDK gives the same type to its own failures, with codes of its own.
func refused(err error) *jsonrpc.Error {
	const closing, rejected = -32004, -32005
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code != closing && e.Code != rejected {
		return e
	}
	return nil
}
