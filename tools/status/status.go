// Package status gives the tool check_service_status, which says whether a
// service works, from a file that the IT team edits or from a Statuspage site.
//
// The services are an enum, so a model cannot invent one. Only a source that
// says so makes a service operational: whatever cannot be read or understood
// is "unknown", and that is a result which an answer may cite, not an error.
package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"example.com/warrant"
	"example.com/warrant/internal/web"
)

// Config names the services and one source of their status: File or URL.
type Config struct {
	// Services are by default vpn, email and wifi.
	Services []Service `yaml:"services"`
	// File is YAML or JSON, and is read on each call.
	File string `yaml:"file"`
	// FS holds File. By default File is a path on this machine.
	FS fs.FS `yaml:"-"`
	// URL is the address of a Statuspage site.
	URL string `yaml:"url"`
	// Secrets are values in URL to keep out of results.
	Secrets []string `yaml:"-"`
	// Client is optional.
	Client *http.Client `yaml:"-"`
}

// A Service is something whose status can be asked for.
type Service struct {
	Name string `yaml:"name"`
	// Aliases are other words by which people name it.
	Aliases []string `yaml:"aliases"`
	// Component is its id or name at the source, if that is not Name or an alias.
	Component string `yaml:"component"`
}

// UnmarshalYAML lets a bare name stand for a service.
func (s *Service) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal(&s.Name) == nil {
		return nil
	}
	type fields Service
	return unmarshal((*fields)(s))
}

func (s Service) names() []string { return append([]string{s.Name}, s.Aliases...) }

// An entry is what a source says of one thing.
type entry struct{ id, name, state, note string }

type arguments struct {
	Service string `json:"service"`
}

// Tool gives check_service_status. Its source has the id "status:" and the service's name.
func Tool(c Config) (*warrant.Tool, error) {
	if len(c.Services) == 0 {
		c.Services = []Service{
			{Name: "vpn"},
			{Name: "email", Aliases: []string{"mail", "mailbox", "inbox", "outlook"}},
			{Name: "wifi", Aliases: []string{"wireless", "wlan"}},
		}
	}
	var names []string
	for _, s := range c.Services {
		if plain(s.Name) == "" || strings.Contains(s.Name, ",") {
			return nil, fmt.Errorf("status: a service needs a name without commas, not %q", s.Name)
		} else if slices.ContainsFunc(names, func(name string) bool { return plain(name) == plain(s.Name) }) {
			return nil, fmt.Errorf("status: the service %s is listed twice", s.Name)
		}
		names = append(names, s.Name)
	}
	read, err := c.source()
	if err != nil {
		return nil, fmt.Errorf("status: %w", err)
	}
	enum, _ := json.Marshal(names)
	return warrant.NewTool(warrant.Tool{
		Name:        "check_service_status",
		Description: "Check whether a service is working right now.",
		Schema:      fmt.Appendf(nil, `{"type":"object","properties":{"service":{"type":"string","enum":%s}},"required":["service"],"additionalProperties":false}`, enum),
		Read:        true,
		Suggest:     c.suggest,
	}, func(ctx context.Context, in arguments) (warrant.Result, error) {
		text, err := c.Services[slices.Index(names, in.Service)].check(ctx, read)
		if ctx.Err() != nil {
			return warrant.Result{}, ctx.Err()
		} else if err != nil {
			text = fmt.Sprintf("The status of %s is unknown: %s.", in.Service, strings.TrimSuffix(web.Line(err.Error(), 300), "."))
		}
		source := warrant.Source{Kind: "status", ID: "status:" + in.Service, Title: in.Service + " status", Text: text}
		return warrant.Result{Text: text + "\nCite this as " + source.ID, Sources: []warrant.Source{source}}, nil
	}), nil
}

type reader func(context.Context) ([]entry, error)

func (c Config) source() (reader, error) {
	switch {
	case c.File != "" && c.URL != "":
		return nil, errors.New("give a file or a url, not both")
	case c.URL != "":
		return statuspage(c)
	}
	return c.readFile, nil
}

func (c Config) suggest(question string) (calls []json.RawMessage) {
	for _, s := range c.Services {
		if slices.ContainsFunc(s.names(), func(name string) bool { return plain(name) != "" && warrant.Mentions(question, name) }) {
			call, _ := json.Marshal(arguments{s.Name})
			calls = append(calls, call)
		}
	}
	return calls
}

func (s Service) check(ctx context.Context, read reader) (string, error) {
	entries, err := read(ctx)
	if err != nil {
		return "", err
	}
	e, err := s.find(entries)
	if err != nil {
		return "", err
	}
	var state string
	switch plain(e.state) {
	case "operational", "ok", "up", "working", "online":
		return s.Name + " is operational.", nil // a note here is left from the last outage
	case "outage", "majoroutage", "down", "offline":
		state = "has an outage."
	case "partialoutage":
		state = "has an outage. It affects part of the service."
	case "degraded", "degradedperformance", "slow":
		state = "is degraded."
	case "maintenance", "undermaintenance":
		state = "is under maintenance."
	default:
		return "", fmt.Errorf("it is given as %q, which is not operational, degraded, outage or maintenance", web.Line(e.state, 80))
	}
	return strings.TrimSpace(s.Name + " " + state + " " + web.Line(e.note, 2000)), nil
}

// find takes the entry under the first of the service's names that has one.
func (s Service) find(entries []entry) (entry, error) {
	names := s.names()
	if s.Component != "" {
		names = []string{s.Component}
	}
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.id != name && plain(e.name) != plain(name) })
		if len(matches) > 1 {
			return entry{}, fmt.Errorf("%s is listed more than once", name)
		} else if len(matches) == 1 {
			return matches[0], nil
		}
	}
	return entry{}, fmt.Errorf("%s is not listed", names[0])
}

// plain drops case and marks, so that "Wi-Fi" is "wifi". It keeps a question
// mark, as "up?" does not say up.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '?' {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
