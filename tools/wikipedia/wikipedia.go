// Package wikipedia is the tool search_wikipedia. One request gives the best
// articles with their introductions, since Wikimedia allows a client that names
// no contact only ten requests a minute.
package wikipedia

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/warrant"
	"example.com/warrant/tools/internal/lookup"
)

// Options set up the tool. The zero value asks the English Wikipedia.
type Options struct {
	// URL is the wiki's base address, such as "https://de.wikipedia.org", or that of its api.php.
	URL string
	// Contact is an email or web address of whoever runs the program.
	Contact string
	// Interval is the least time between requests: by default 6 s, or 0.3 s with a Contact.
	Interval time.Duration
	// CacheDir, if set, keeps results for a day across processes.
	CacheDir string
}

// Tool returns search_wikipedia. Agents that share the tool share its pace and cache.
func Tool(o Options) *warrant.Tool {
	address := strings.TrimSuffix(cmp.Or(o.URL, "https://en.wikipedia.org"), "/")
	if !strings.HasSuffix(address, ".php") {
		address += "/w/api.php"
	}
	interval := 6 * time.Second
	if o.Contact != "" {
		interval = 300 * time.Millisecond
	}
	service := lookup.New("Wikipedia", cmp.Or(o.Interval, interval), o.CacheDir, o.Contact)
	return service.Tool("search_wikipedia", "Search Wikipedia for background and definitions. Gives the introductions of articles.", address,
		func(ctx context.Context, query string) ([]warrant.Source, error) {
			count := strconv.Itoa(lookup.Results)
			status, reply, err := service.Fetch(ctx, address+"?"+url.Values{
				"action": {"query"}, "format": {"json"}, "formatversion": {"2"}, "redirects": {"1"},
				"generator": {"search"}, "gsrsearch": {query}, "gsrlimit": {count}, "gsrnamespace": {"0"},
				"prop": {"extracts|info|pageprops"}, "exintro": {"1"}, "explaintext": {"1"}, "exlimit": {count},
				"inprop": {"url"}, "ppprop": {"disambiguation"},
			}.Encode(), nil, "")
			if err != nil {
				return nil, err
			}
			return parse(status, reply)
		})
}

type page struct {
	Index                   int
	Title, Extract, FullURL string
	PageProps               struct{ Disambiguation *string }
}

func parse(status int, reply []byte) ([]warrant.Source, error) {
	var body struct {
		Error *struct{ Info string }
		Query struct{ Pages []page }
	}
	if status != http.StatusOK || json.Unmarshal(reply, &body) != nil {
		return nil, lookup.Unexpected(status)
	}
	if body.Error != nil {
		return nil, fmt.Errorf("it answered %.200q", body.Error.Info)
	}
	slices.SortStableFunc(body.Query.Pages, func(a, b page) int { return cmp.Compare(a.Index, b.Index) })
	var sources []warrant.Source
	for _, p := range body.Query.Pages {
		if text := strings.TrimSpace(p.Extract); text != "" && p.PageProps.Disambiguation == nil {
			title := lookup.Line(p.Title)
			sources = append(sources, warrant.Source{ID: lookup.ID("wikipedia:" + title), Title: title, Kind: "abstract", URL: p.FullURL, Text: text})
		}
	}
	return sources, nil
}
