package ticket

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/web"
)

const (
	maxPages = 200
	// clockSkew is how far the server's clock may be behind ours.
	clockSkew = 24 * time.Hour
	marker    = "<!-- warrant-key:"
)

// A forge is GitHub or Gitea, whose issue APIs differ only in details.
type forge struct {
	client *web.Client
	traits Traits
	issues string // the path
	filter string // for listing them
}

type issue struct {
	Number      int
	URL         string `json:"html_url"`
	Body        string
	PullRequest *struct{} `json:"pull_request"`
}

func (i issue) ticket() *Ticket { return &Ticket{ID: fmt.Sprintf("#%d", i.Number), URL: i.URL} }

func openForge(c Config) (System, error) {
	if ok, _ := regexp.MatchString(`^[\w-][\w.-]*/\.?[\w-][\w.-]*$`, c.Repo); !ok {
		return nil, errors.New("the repo must be given as owner/name")
	}
	// The list is read, not searched, as both systems index new issues late.
	f := &forge{issues: "/repos/" + c.Repo + "/issues", filter: "type=issues&limit=50"}
	site, headers := strings.TrimRight(c.URL, "/"), map[string]string{"Authorization": "token " + c.Token}
	api := strings.TrimSuffix(site, "/api/v1") + "/api/v1"
	if c.System == "github" {
		f.filter, api = "sort=created&direction=desc&per_page=100", githubAPI(site)
		headers = map[string]string{"Authorization": "Bearer " + c.Token, "Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
	}
	var err error
	if f.client, err = web.New(api, headers, c.Client, c.Token); err != nil {
		return nil, err
	}
	// On GitHub even the list can lag by minutes.
	f.traits = Traits{Address: f.client.URL + f.issues, Consistent: c.System == "gitea", Settle: c.Settle}
	return f, nil
}

// githubAPI gives the API's address for github.com, and leaves any other as it is.
func githubAPI(site string) string {
	if site == "https://github.com" {
		site = ""
	}
	return cmp.Or(site, "https://api.github.com")
}

func (f *forge) Traits() Traits { return f.traits }

func (f *forge) Create(ctx context.Context, t Ticket) (*Ticket, error) {
	body, _ := json.Marshal(map[string]string{"title": t.Title, "body": fenced(t.Body) + "\n\n" + marker + t.Key + " -->"})
	var made issue
	_, err := f.client.JSON(ctx, web.Request{Path: f.issues, Body: body, Write: true}, &made)
	// GitHub's secondary limit may come with no header, and then means a minute.
	if e, ok := errors.AsType[*warrant.NotDone](err); ok && e.After == 0 && strings.Contains(e.Error(), "secondary rate limit") {
		e.Retry, e.After = true, time.Minute
	}
	if err != nil {
		return nil, err
	} else if made.Number == 0 {
		return nil, errors.New("the reply names no issue")
	}
	return made.ticket(), nil
}

func (f *forge) Find(ctx context.Context, key string, since time.Time) (*Ticket, error) {
	from := url.QueryEscape(since.Add(-clockSkew).UTC().Format(time.RFC3339))
	// Pages go by number: Gitea's Link header names its public address, which may not be ours.
	for page := 1; page <= maxPages; page++ {
		var issues []issue
		path := fmt.Sprintf("%s?state=all&%s&since=%s&page=%d", f.issues, f.filter, from, page)
		if _, err := f.client.JSON(ctx, web.Request{Path: path}, &issues); err != nil || len(issues) == 0 {
			return nil, err
		}
		var oldest *Ticket // a later one is somebody's copy
		for _, i := range issues {
			if i.PullRequest == nil && strings.Contains(i.Body, marker+key+" -->") {
				oldest = i.ticket()
			}
		}
		if oldest != nil {
			return oldest, nil
		}
	}
	return nil, fmt.Errorf("more than %d pages of issues have changed since the attempt", maxPages)
}

// fenced makes text a block of code, where Markdown has no mentions, links,
// images or HTML, and where it cannot pass for another task's marker.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + wrap(strings.ReplaceAll(text, marker, "<!-- warrant key:")) + "\n" + fence
}

// wrap breaks long lines at spaces, as a block of code would scroll sideways.
func wrap(text string) string {
	const width = 90
	out := []byte(text)
	start, space := 0, -1
	for i, b := range out {
		switch b {
		case '\n':
			start = i + 1
		case ' ':
			space = i
		}
		if i-start >= width && space > start {
			out[space], start = '\n', space+1
		}
	}
	return string(out)
}
