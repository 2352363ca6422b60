// Package web makes the HTTP requests of tools. It exists to get two things
// right in one place: whether a failed write may have happened, and that no
// secret comes back in a reply or an error.
package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/warrant"
)

// maxJSONBytes is above a page of 100 issues of the greatest length.
const maxJSONBytes = 32 << 20

// A Client talks to one service.
type Client struct {
	// URL is the service's address, without any secret in it.
	URL string

	base    string
	header  http.Header
	http    *http.Client
	secrets secrets
}

// New checks the address and headers. client may be nil. The address's
// password and the credentials in the headers join the secrets.
func New(address string, headers map[string]string, client *http.Client, hidden ...string) (*Client, error) {
	address = strings.TrimSpace(address)
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the url must be a valid address that starts with http:// or https://")
	}
	c := &Client{base: address, header: http.Header{}, http: client}
	for name, value := range headers {
		value = strings.TrimSpace(value)
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }) {
			return nil, fmt.Errorf("%q is not a valid header name", name)
		}
		if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			return nil, fmt.Errorf("the header %s has a line break or control character in its value", name)
		}
		c.header.Set(name, value)
	}
	c.secrets = newSecrets(u, c.header, hidden)
	c.URL = c.secrets.hide(address)
	return c, nil
}

// A Request is one exchange with the service.
type Request struct {
	// Path is appended to the client's address.
	Path string
	// Body is JSON to POST. Without it the request is a GET.
	Body []byte
	// Write has the request sent at most once, and never redirected.
	Write bool
	// Key, if set, is sent as the Idempotency-Key.
	Key string
}

// A Reply is a 2xx response, with secrets hidden.
type Reply struct {
	Status int
	Header http.Header
	Body   string
	// Cut says that the body went on past the limit.
	Cut bool
}

// Do sends the request and reads at most limit bytes of the reply. The error
// is a [warrant.NotDone] only if the request surely had no effect.
func (c *Client) Do(ctx context.Context, r Request, limit int) (*Reply, error) {
	// Both are watched, as a transport that reports neither proves nothing.
	var dialled, connected atomic.Bool
	req, err := c.request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { dialled.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), r)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, &warrant.NotDone{Err: c.explain("the request was not sent", err), Retry: ctx.Err() != nil}
	}
	resp, err := c.client(r).Do(req)
	if err != nil && dialled.Load() && !connected.Load() {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return nil, &warrant.NotDone{Err: c.explain("could not connect to the service", err), Retry: !untrusted}
	} else if err != nil {
		return nil, c.explain("no reply came from the service", err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(limit)+1))
	reply := &Reply{Status: resp.StatusCode, Header: resp.Header, Body: c.secrets.hide(string(body)), Cut: len(body) > limit}
	if reply.Cut || err != nil {
		reply.Body = c.secrets.trimPartial(reply.Body)
	}
	if reply.Status/100 != 2 {
		return nil, refusal(reply, r)
	} else if err != nil {
		return nil, c.explain("the service's reply broke off", err)
	}
	return reply, nil
}

// JSON is [Client.Do] for a reply that is decoded into out.
func (c *Client) JSON(ctx context.Context, r Request, out any) (http.Header, error) {
	reply, err := c.Do(ctx, r, maxJSONBytes)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(reply.Body), out); err != nil {
		return nil, fmt.Errorf("the service's reply is not the JSON that was expected: %w", err)
	}
	return reply.Header, nil
}

func (c *Client) request(ctx context.Context, r Request) (*http.Request, error) {
	method, address := http.MethodGet, c.base
	if r.Body != nil {
		method = http.MethodPost
	}
	if r.Path != "" {
		address = strings.TrimRight(address, "/") + r.Path
	}
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "warrant")
	if r.Body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	for name := range c.header {
		req.Header.Set(name, c.header.Get(name))
	}
	req.Host = cmp.Or(c.header.Get("Host"), req.Host)
	if r.Key != "" {
		req.Header.Set("Idempotency-Key", r.Key)
	}
	if r.Write {
		// net/http resends a POST that has a key, unless it cannot read the body again.
		req.GetBody, req.Close = nil, true
	}
	return req, nil
}

// writeTransport keeps no connections: on one that went stale, a write fails
// in a way that leaves its outcome unknown.
var writeTransport = sync.OnceValue(func() http.RoundTripper {
	shared, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultTransport
	}
	fresh := shared.Clone()
	fresh.DisableKeepAlives = true
	return fresh
})

func (c *Client) client(r Request) *http.Client {
	client := *cmp.Or(c.http, http.DefaultClient)
	if r.Write && client.Transport == nil {
		client.Transport = writeTransport()
	}
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		first := via[0]
		sameOrigin := next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host
		public := r.Body == nil && len(c.header) == 0 && len(c.secrets) == 0
		if r.Write || len(via) > 5 || next.Method != first.Method || !sameOrigin && !public {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &client
}

// explain keeps the cause of a transport's error and drops the address in it.
// It does not wrap, so that no caller can print what was dropped.
func (c *Client) explain(what string, err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		err = e.Err
	}
	cause := err.Error()
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		cause = e.Err
	} else if errors.Is(err, io.EOF) {
		cause = "it closed the connection"
	} else if errors.Is(err, context.DeadlineExceeded) {
		cause = "timed out"
	}
	return fmt.Errorf("%s: %s", what, c.secrets.hide(cause))
}
