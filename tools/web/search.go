// Package web has the tools search_web and read_page.
//
// A search gives snippets, from DuckDuckGo, SearXNG or Tavily. A service that
// blocks the client is reported as unavailable and left alone, never worked around.
//
// The reader is what a hostile page would use to reach the local network or to
// carry data out in an address. So it opens only addresses that a person or a
// tool gave, and checks each connection's IP address just before it is made.
package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/PuerkitoBio/goquery"

	"example.com/warrant"
	"example.com/warrant/tools/internal/lookup"
)

// SearchOptions set up search_web. The zero value asks DuckDuckGo.
type SearchOptions struct {
	// Engine is "duckduckgo", "searxng" or "tavily".
	Engine string
	// URL is the engine's base address.
	URL string
	// Key is Tavily's API key.
	Key string
	// Contact is an email or web address of whoever runs the program.
	Contact string
	// Interval is the least time between requests: by default 3 s for DuckDuckGo, else 0.5 s.
	Interval time.Duration
	// CacheDir, if set, keeps results for a day across processes.
	CacheDir string
}

type engine struct {
	name, base, path string
	interval         time.Duration
	search           func(client, context.Context, string) ([]hit, error)
}

type client struct {
	*lookup.Service
	address, key string
}

// A hit has the field names of both SearXNG and Tavily.
type hit struct{ Title, URL, Content string }

// Search returns search_web. Agents that share the tool share its pace and cache.
func Search(o SearchOptions) (*warrant.Tool, error) {
	e, ok := map[string]engine{
		"duckduckgo": {"DuckDuckGo", "https://html.duckduckgo.com", "/html/", 3 * time.Second, client.duckDuckGo},
		"searxng":    {"SearXNG", "http://127.0.0.1:8888", "/search", time.Second / 2, client.searXNG},
		"tavily":     {"Tavily", "https://api.tavily.com", "/search", time.Second / 2, client.tavily},
	}[strings.ToLower(cmp.Or(o.Engine, "duckduckgo"))]
	if !ok {
		return nil, fmt.Errorf("there is no search engine named %q: use duckduckgo, searxng or tavily", o.Engine)
	}
	if e.name == "Tavily" && o.Key == "" {
		return nil, errors.New("searching with Tavily needs an API key")
	}
	base := strings.TrimSuffix(strings.TrimSuffix(cmp.Or(o.URL, e.base), "/"), strings.TrimSuffix(e.path, "/"))
	c := client{lookup.New(e.name, cmp.Or(o.Interval, e.interval), o.CacheDir, o.Contact), base + e.path, o.Key}
	return c.Tool("search_web", "Search the web. Gives short snippets of pages.", c.address,
		func(ctx context.Context, query string) ([]warrant.Source, error) {
			hits, err := e.search(c, ctx, query)
			var sources []warrant.Source
			for _, h := range hits {
				page, ok := parseAddress(h.URL)
				if !ok || slices.ContainsFunc(sources, func(s warrant.Source) bool { return s.ID == pageID(page) }) {
					continue
				}
				title := cmp.Or(lookup.Line(h.Title), page.Host)
				sources = append(sources, warrant.Source{ID: pageID(page), Title: title, Kind: "snippet", URL: page.String(), Text: cmp.Or(lookup.Line(h.Content), title)})
			}
			return sources, err
		}), nil
}

func (c client) duckDuckGo(ctx context.Context, query string) ([]hit, error) {
	form := url.Values{"q": {withoutBangs(query)}, "b": {""}, "l": {"us-en"}}
	status, reply, err := c.Fetch(ctx, c.address, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, form.Encode())
	if err != nil {
		return nil, err
	}
	return parseDuckDuckGo(status, reply)
}

// withoutBangs drops the mark with which a word sends a query to another site.
func withoutBangs(query string) string {
	words := strings.Fields(query)
	for i := range words {
		words[i] = strings.Trim(words[i], "!")
	}
	return strings.Join(words, " ")
}

func parseDuckDuckGo(status int, reply []byte) ([]hit, error) {
	page, err := goquery.NewDocumentFromReader(bytes.NewReader(reply))
	if err != nil {
		return nil, lookup.Unexpected(status)
	}
	var hits []hit
	for _, result := range page.Find(".web-result, .result").Not(".result--ad").EachIter() {
		title := result.Find("a.result__a, h2 a").First()
		link := title.AttrOr("href", "")
		if wrapped, err := url.Parse(link); err == nil && wrapped.Path == "/l/" && wrapped.Query().Has("uddg") {
			link = wrapped.Query().Get("uddg")
		}
		if link != "" && !strings.Contains(link, "duckduckgo.com/y.js") {
			hits = append(hits, hit{title.Text(), link, result.Find(".result__snippet").Text()})
		}
	}
	switch {
	case hits != nil:
		return hits, nil
	// The page repeats the query, so only its markup can tell of a block.
	case status == http.StatusAccepted || status == http.StatusForbidden || page.Find(`#challenge-form, [class*="anomaly-modal"]`).Length() > 0:
		return nil, fmt.Errorf("%w (it asks for proof of a human)", lookup.ErrBlocked)
	case status != http.StatusOK:
		return nil, lookup.Unexpected(status)
	}
	return nil, nil
}

func (c client) searXNG(ctx context.Context, query string) ([]hit, error) {
	status, reply, err := c.Fetch(ctx, c.address+"?"+url.Values{"q": {withoutBangs(query)}, "format": {"json"}}.Encode(), nil, "")
	var body struct {
		Results      []hit
		Unresponsive [][]string `json:"unresponsive_engines"`
	}
	switch {
	case err != nil:
		return nil, err
	case status == http.StatusForbidden:
		return nil, fmt.Errorf("%w (HTTP 403: add json to search.formats in its settings.yml)", lookup.ErrBlocked)
	case status != http.StatusOK || json.Unmarshal(reply, &body) != nil || body.Results == nil:
		return nil, lookup.Unexpected(status)
	case len(body.Results) == 0 && len(body.Unresponsive) > 0:
		return nil, fmt.Errorf("its engines did not respond (%.200s)", strings.Join(body.Unresponsive[0], ": "))
	}
	return body.Results, nil
}

// tavily leaves out the reply's "answer", which is generated text and no source.
func (c client) tavily(ctx context.Context, query string) ([]hit, error) {
	request, _ := json.Marshal(map[string]any{"query": query, "max_results": lookup.Results, "search_depth": "basic"})
	status, reply, err := c.Fetch(ctx, c.address, http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + c.key}}, string(request))
	var body struct{ Results []hit }
	switch {
	case err != nil:
		return nil, err
	case slices.Contains([]int{401, 403, 432, 433}, status):
		return nil, fmt.Errorf("%w (HTTP %d: check the key and the plan's limits)", lookup.ErrBlocked, status)
	case status != http.StatusOK || json.Unmarshal(reply, &body) != nil || body.Results == nil:
		return nil, lookup.Unexpected(status)
	}
	return body.Results, nil
}
