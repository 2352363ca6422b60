package mcp

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"example.com/warrant/internal/web"
)

// Config says how to reach a server, and what its tools may do. Set either Command or URL.
type Config struct {
	// Name stands in errors, and before a tool's name when that is taken.
	Name string

	// Command starts a server that speaks on its standard input and output.
	Command string
	Args    []string
	Dir     string
	// Env is all that the server gets, besides PATH, HOME and the like.
	Env map[string]string

	// URL is a streamable HTTP endpoint, or with SSE one of the older HTTP+SSE transport.
	URL     string
	SSE     bool
	Headers map[string]string
	// OAuth, if set, signs in when a streamable HTTP server asks for it.
	// [auth.NewAuthorizationCodeHandler] makes one.
	OAuth auth.OAuthHandler

	// Tools, unless nil, lists the only tools to use, by the server's names for them.
	Tools []string
	// Reads lists the tools that run at once. Every other tool needs approval.
	Reads []string
	// Timeout bounds the start, and each call. The default is a minute.
	Timeout time.Duration
	// Variables are the values that were put into the fields above. Like Env and
	// Headers, those with a name such as API_KEY are hidden in results and errors.
	Variables map[string]string
}

func (c Config) check() error {
	switch u, err := url.Parse(c.URL); {
	case (c.Command == "") == (c.URL == ""):
		return errors.New("give either a command or a url")
	case c.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https"):
		return errors.New("the url must be an http:// or https:// address")
	case c.Timeout < 0:
		return errors.New("the timeout cannot be negative")
	}
	return nil
}

// address is where a write goes. Secrets are left out, so that an approval outlasts a new token.
func (c *Client) address(tool string) string {
	return c.hide(fmt.Sprintf("%s %q", tool, append([]string{c.config.URL + c.config.Command, c.config.Dir}, c.config.Args...)))
}

// hider hides the credentials that the server was given. It goes by their
// names, as a folder's path in a result is no secret and must stay.
func (c Config) hider() func(string) string {
	var values []string
	add := func(name, value string) {
		words := []string{"TOKEN", "SECRET", "PASSW", "KEY", "AUTHORIZATION", "CREDENTIAL", "COOKIE", "WEBHOOK"}
		name = strings.ToUpper(name)
		if strings.HasSuffix(name, "_PAT") || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) }) {
			values = append(values, value, strings.TrimPrefix(value, "Bearer "))
		}
	}
	addresses := append([]string{c.URL}, c.Args...)
	for _, named := range []map[string]string{c.Env, c.Headers, c.Variables} {
		for name, value := range named {
			add(name, value)
			addresses = append(addresses, value)
		}
	}
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil {
			password, _ := u.User.Password()
			add("password", password)
			for name := range u.Query() {
				add(name, u.Query().Get(name))
			}
		}
	}
	return web.Hider(new(url.URL), nil, values)
}
