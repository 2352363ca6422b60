// Package ticket opens help-desk tickets, once each, in a built-in table or in
// GitHub, Gitea or Jira.
//
// None of the hosted systems takes an idempotency key, so each ticket carries
// its task's key, and after a lost reply the key is looked up. What a miss
// proves differs, and a system's [Traits] say how: a request that timed out may
// still commit, and some searches lag. Where a miss proves nothing, the task
// goes to a person and is not sent again.
package ticket

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// A Ticket is a request for help.
type Ticket struct {
	// ID, URL and Created are the system's. URL may be empty.
	ID      string    `json:"id"`
	URL     string    `json:"url,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// Key is the key of the task that made the ticket.
	Key   string `json:"key"`
	Title string `json:"title"`
	// Body is plain text, which a system must not render as markup. It repeats Priority and Asker.
	Body     string `json:"body"`
	Priority string `json:"priority"`
	Asker    string `json:"asker"`
}

// A System keeps tickets. The tickets that it returns need only ID and URL.
type System interface {
	// Create sends the ticket once, with its Key. If it surely made nothing,
	// the error is a [example.com/warrant.NotDone].
	Create(ctx context.Context, t Ticket) (*Ticket, error)
	// Find gives the ticket with the key, open or closed, or nil if it sees
	// none. No attempt was made before since. A failed search is an error.
	Find(ctx context.Context, key string, since time.Time) (*Ticket, error)
	Traits() Traits
}

// Traits say what can be relied on in a [System]. The zero value relies on nothing.
type Traits struct {
	// Address names the place where tickets go, without secrets.
	Address string
	// Idempotent says that Create makes one ticket for a key, however often it is called.
	Idempotent bool
	// Consistent says that Find sees every ticket that has been committed.
	Consistent bool
	// Settle is how long after an attempt its ticket may still turn up.
	Settle time.Duration
}

// Config chooses a system. The zero Config is the local one.
type Config struct {
	// System is local, github, gitea or jira.
	System string `yaml:"system"`
	// URL is the site. For github it is needed only for an Enterprise server, as https://HOST/api/v3.
	URL string `yaml:"url"`
	// Repo is owner/name, for github and gitea.
	Repo string `yaml:"repo"`
	// Project is a Jira project's key, and IssueType is by default Task.
	Project   string `yaml:"project"`
	IssueType string `yaml:"issueType"`
	Token     string `yaml:"token"`
	// Email is the account that a Jira API token belongs to. Without it, Token is an OAuth token.
	Email string `yaml:"email"`
	// Settle is how long to look for a ticket after a lost reply. The default is 30 seconds.
	Settle time.Duration `yaml:"settle"`
	// Client is optional. Its transport must not retry.
	Client *http.Client `yaml:"-"`
}

// Open checks the configuration and gives its system, without contacting it.
// db is the journal's database, which only the local system uses. It may be
// nil as long as no ticket is created.
func Open(c Config, db *sql.DB) (system System, err error) {
	if c.Settle < 0 {
		return nil, errors.New("tickets: settle cannot be negative")
	}
	c.Settle, c.Token = cmp.Or(c.Settle, 30*time.Second), strings.TrimSpace(c.Token)
	switch c.System = strings.ToLower(strings.TrimSpace(c.System)); c.System {
	case "", "local":
		if c.URL+c.Repo+c.Project+c.Token != "" {
			return nil, errors.New("tickets: the local system takes no url, repo, project or token; set system to github, gitea or jira")
		}
		return local{db}, nil
	case "github", "gitea":
		system, err = openForge(c)
	case "jira":
		system, err = openJira(c)
	default:
		return nil, fmt.Errorf("tickets: the system %q is not local, github, gitea or jira", c.System)
	}
	if err == nil && c.Token == "" {
		err = errors.New("the token is missing or empty")
	}
	if err != nil {
		return nil, fmt.Errorf("tickets in %s: %w", c.System, err)
	}
	return system, nil
}
