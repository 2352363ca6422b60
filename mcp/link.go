package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxTools = 10_000
	// handshakeRevision is the last one that opens with `initialize`.
	handshakeRevision = "2025-11-25"
)

// A link is one life of a server: a connection, and the process if there is one.
type link struct {
	session *sdk.ClientSession
	process *process
	tools   []*sdk.Tool
	retired atomic.Bool
	ended   chan struct{}
}

// dial connects and lists the tools.
func (c *Client) dial(ctx context.Context) (*link, error) {
	if c.config.Command == "" {
		return c.dialAs(ctx, "", c.config.Timeout)
	}
	// Some older servers exit or fall silent at the first message of the newest revision.
	l, err := c.dialAs(ctx, "", c.config.Timeout/2)
	if err != nil && ctx.Err() == nil {
		return c.dialAs(ctx, handshakeRevision, c.config.Timeout/2)
	}
	return l, err
}

func (c *Client) dialAs(ctx context.Context, revision string, timeout time.Duration) (_ *link, err error) {
	l := &link{ended: make(chan struct{})}
	var transport sdk.Transport
	switch web := (&http.Client{Transport: headers(c.config)}); {
	case c.config.Command != "":
		if l.process, err = startProcess(c.config); err != nil {
			return nil, c.errorf("could not start: %v", err)
		}
		transport = l.process
	case c.config.SSE:
		transport = &sdk.SSEClientTransport{Endpoint: c.config.URL, HTTPClient: web}
	default:
		transport = &sdk.StreamableClientTransport{Endpoint: c.config.URL, HTTPClient: web, OAuthHandler: c.config.OAuth, DisableStandaloneSSE: true}
	}

	// The connection outlives ctx, which bounds only its opening.
	life, end := context.WithCancel(c.life)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, silence(c.config.Timeout))
	defer cancel()
	defer context.AfterFunc(ctx, end)()
	c.closing.Go(func() {
		<-life.Done()
		if l.process != nil {
			_ = l.process.Close()
		}
		close(l.ended)
	})

	// No capabilities: a server may not ask for our model, our folders or our user's input.
	client := sdk.NewClient(implementation("warrant"), &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	if l.session, err = client.Connect(life, transport, &sdk.ClientSessionOptions{ProtocolVersion: revision}); err == nil {
		go func() {
			_ = l.session.Wait()
			l.retired.Store(true)
			end()
		}()
		context.AfterFunc(life, func() { _ = l.session.Close() })
		err = l.list(life)
	}
	if err != nil {
		err = c.explain(ctx, l, err)
		end()
		<-l.ended
		return nil, err
	}
	return l, nil
}

func (l *link) list(ctx context.Context) error {
	for tool, err := range l.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if l.tools = append(l.tools, tool); len(l.tools) > maxTools {
			return fmt.Errorf("it lists over %d tools, which is the limit", maxTools)
		}
	}
	return nil
}

// retire takes the link out of use. Other calls on it may finish first, as one may be a write.
func (l *link) retire() {
	l.retired.Store(true)
	go l.session.Close()
	waitFor(l.ended, 3*stopGrace)
}

type silence time.Duration

func (d silence) Error() string { return "gave no answer in " + time.Duration(d).String() }

// explain turns a failure of the connection into words that name its cause.
func (c *Client) explain(ctx context.Context, l *link, err error) error {
	cause, clues := "failed: "+err.Error(), ""
	if web, ok := errors.AsType[*url.Error](err); ok {
		cause = "could not be reached: " + web.Err.Error()
	}
	if timedOut, ok := errors.AsType[silence](context.Cause(ctx)); ok {
		cause = timedOut.Error()
	} else if p := l.process; p != nil && p.fault.Load() != nil {
		cause = fmt.Sprint("failed: ", *p.fault.Load())
	} else if p != nil && hungUp(err) && waitFor(p.exited, stopGrace) {
		cause = fmt.Sprintf("ended (%s)", p.state)
	}
	if l.process != nil {
		clues = l.process.clues(c.hide)
	}
	return c.errorf("%s%s", cause, clues)
}

func hungUp(err error) bool {
	_, pipe := errors.AsType[*fs.PathError](err)
	return pipe || errors.Is(err, io.EOF) || errors.Is(err, sdk.ErrConnectionClosed)
}

// headers adds a server's headers to its requests, and sends nothing anywhere else.
type headers Config

func (h headers) RoundTrip(req *http.Request) (*http.Response, error) {
	if named, _ := url.Parse(h.URL); req.URL.Host != named.Host || req.URL.Scheme != named.Scheme && req.URL.Scheme != "https" {
		return nil, fmt.Errorf("it points to another address, %s://%s", req.URL.Scheme, req.URL.Host)
	}
	req = req.Clone(req.Context())
	for name, value := range h.Headers {
		req.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(req)
}
