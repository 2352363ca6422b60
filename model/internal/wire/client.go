// Package wire is the plumbing under the protocols: one HTTP client, one
// reader for event streams, one reading of errors.
//
// A request is a list of byte slices that were each encoded once, so a step
// costs about the same however long the history is. Replies are read with
// gjson, since servers disagree on the type of nearly every field.
package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"example.com/warrant/model/provider"
	"github.com/tidwall/gjson"
)

// A Client talks to one model on one server.
type Client struct {
	provider.Config
	// Header goes with every request.
	Header http.Header
	// Advice for a server that is not running, and for a model that it lacks.
	IfDown, IfMissing string

	name    string
	query   string // of BaseURL, which Azure needs on every request
	http    *http.Client
	refused sync.Map // names of the optional parameters that the server does not take
}

// NewClient fills in the defaults and sends the key as a bearer token.
func NewClient(cfg provider.Config, protocol, baseURL string) *Client {
	c := &Client{Config: cfg, Header: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"warrant"}}}
	c.Provider = cmp.Or(c.Provider, protocol)
	c.name = c.Provider + ":" + c.Model
	c.BaseURL, c.query, _ = strings.Cut(cmp.Or(c.BaseURL, baseURL), "?")
	c.BaseURL = strings.TrimRight(c.BaseURL, "/")
	c.FirstToken, c.Stall = cmp.Or(c.FirstToken, 10*time.Minute), cmp.Or(c.Stall, 3*time.Minute)
	c.IfDown, c.IfMissing = "check the address, and that the server is running", "check the model's name and the address"
	if c.APIKey = strings.TrimSpace(c.APIKey); c.APIKey != "" {
		c.Header.Set("Authorization", "Bearer "+c.APIKey)
	}
	c.http = &http.Client{Transport: sharedTransport()}
	if cfg.Client != nil {
		c.http = new(*cfg.Client)
	}
	own := c.http.CheckRedirect
	c.http.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		if err := sameOrigin(req, via); err != nil || own == nil {
			return err
		}
		return own(req, via)
	}
	return c
}

// Name is the string that opens the model.
func (c *Client) Name() string { return c.name }

var errRedirect = errors.New("a redirect was not followed")

// sameOrigin keeps keys and prompts at the address that the user named.
func sameOrigin(req *http.Request, via []*http.Request) error {
	if first := via[0].URL; req.URL.Host != first.Host || req.URL.Scheme != first.Scheme || len(via) > 5 {
		return fmt.Errorf("%w, to %s://%s", errRedirect, req.URL.Scheme, req.URL.Host)
	}
	return nil
}

// send posts the body, or gets the address if there is none. Any status but 2xx is an error.
func (c *Client) send(ctx context.Context, address string, body Body) (*http.Response, error) {
	if c.query != "" {
		address += "?" + c.query
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || req.URL.Host == "" {
		return nil, &provider.Error{Message: "the address of " + c.name + " is not a URL", Fix: "write it as http://host:port/path"}
	}
	req.Header = c.Header.Clone()
	if body != nil {
		req.Method = http.MethodPost
		for _, part := range body {
			req.ContentLength += int64(len(part))
		}
		req.GetBody = func() (io.ReadCloser, error) { return body.reader(req.ContentLength), nil }
		req.Body, _ = req.GetBody()
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.unreachable(ctx, req.URL, err)
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
		return nil, c.refusal(resp.StatusCode, resp.Header, string(text))
	}
	return resp, nil
}

func (c *Client) unreachable(ctx context.Context, at *url.URL, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its text has the whole address, which may hold a secret
	}
	e := &provider.Error{Message: c.redact(fmt.Sprintf("cannot reach %s at %s://%s: %v", c.name, at.Scheme, at.Host, err)), Err: err}
	op, isOp := errors.AsType[*net.OpError](err)
	dns, isDNS := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(err, errRedirect):
		e.Fix = "if you trust that address, name it instead"
	case isOp && op.Op == "dial":
		e.Fix, e.Retry = c.IfDown, isDNS && dns.IsTemporary
	default:
		text := err.Error()
		e.Retry = !strings.Contains(text, "certificate") && !strings.Contains(text, "HTTPS client") && !strings.Contains(text, "invalid header")
	}
	return e
}

// JSON makes a request that is answered by one JSON value.
func (c *Client) JSON(ctx context.Context, address string, body []byte) (gjson.Result, error) {
	var parts Body
	if body != nil {
		parts = Body{body}
	}
	var value gjson.Result
	turn := new(Turn)
	err := c.stream(ctx, address, parts, turn, func(event gjson.Result) error {
		value, turn.State = event, Ended
		return nil
	})
	return value, err
}
