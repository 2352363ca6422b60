// Package httptool makes a tool of an HTTP endpoint: the arguments are POSTed
// as JSON, and the body of the reply is the result.
//
// An attempt at a write is exactly one request. It is never resent or
// redirected from here, because only the runtime knows whether a second
// request is safe. A failure is a [warrant.NotDone] if the connection was never
// made or the service refused, and otherwise leaves the outcome unknown.
package httptool

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"example.com/warrant"
	"example.com/warrant/internal/web"
)

const maxResultBytes = 512 << 10

// An Endpoint says where a tool's calls go.
type Endpoint struct {
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers"`
	// Secrets are values in URL or Headers to keep out of results and errors.
	// A password in URL and the Authorization header are kept out anyway.
	Secrets []string `yaml:"-"`
	// Client is optional. Its transport must not retry.
	Client *http.Client `yaml:"-"`
}

// New gives the tool that t describes, served by e. Without t.Schema it takes
// no arguments. An Idempotent write sends its task's key as Idempotency-Key.
func New(t warrant.Tool, e Endpoint) (*warrant.Tool, error) {
	client, err := web.New(e.URL, e.Headers, e.Client, e.Secrets...)
	if err != nil {
		return nil, fmt.Errorf("tool %s: %w", t.Name, err)
	}
	for name := range e.Headers {
		if strings.EqualFold(name, "Idempotency-Key") {
			return nil, fmt.Errorf("tool %s: a fixed Idempotency-Key would make every call look like the first; mark the tool idempotent instead", t.Name)
		}
	}
	if t.Schema == nil {
		t.Schema = json.RawMessage(`{"type":"object","properties":{},"additionalProperties":false}`)
	}
	t.Cite, t.Address = true, client.URL
	if client.URL != strings.TrimSpace(e.URL) {
		// An approval must lapse when the hidden part changes, too.
		t.Address += fmt.Sprintf(" (%.4x)", sha256.Sum256([]byte(e.URL)))
	}
	tool := warrant.NewTool(t, func(ctx context.Context, arguments json.RawMessage) (string, error) {
		request := web.Request{Body: arguments, Write: !t.Read}
		if request.Write && t.Idempotent {
			request.Key = warrant.Current(ctx).Task.Key
		}
		reply, err := client.Do(ctx, request, maxResultBytes)
		switch {
		case err != nil:
			return "", err
		case reply.Cut:
			return fmt.Sprintf("%s\n[The reply was cut at %d KiB.]", reply.Body, maxResultBytes>>10), nil
		case strings.TrimSpace(reply.Body) == "":
			return fmt.Sprintf("The service answered %d %s.", reply.Status, http.StatusText(reply.Status)), nil
		}
		return reply.Body, nil
	})
	if err := tool.Err(); err != nil {
		return nil, err
	}
	return tool, nil
}
