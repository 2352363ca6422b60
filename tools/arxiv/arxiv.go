// Package arxiv is the tool search_arxiv, which gives the abstracts of papers.
//
// arXiv joins bare words with OR, which matches nearly anything. So the tool
// asks for all of a query's keywords, and for fewer only if nothing has them
// all. It sends one request every three seconds, as arXiv's terms require, and
// stops asking after a 429.
package arxiv

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/keywords"
	"example.com/warrant/tools/internal/lookup"
)

const maxTerms = 8

// Options set up the tool. The zero value asks arXiv itself.
type Options struct {
	// URL is the base address, by default "https://export.arxiv.org".
	URL string
	// Contact is an email or web address of whoever runs the program.
	Contact string
	// Interval is the least time between requests, by default 3 s.
	Interval time.Duration
	// CacheDir, if set, keeps results for a day across processes.
	CacheDir string
}

// Tool returns search_arxiv. Agents that share the tool share its pace and cache.
func Tool(o Options) *warrant.Tool {
	const path = "/api/query"
	address := strings.TrimSuffix(strings.TrimSuffix(cmp.Or(o.URL, "https://export.arxiv.org"), "/"), path) + path
	service := lookup.New("arXiv", cmp.Or(o.Interval, 3*time.Second), o.CacheDir, o.Contact)
	return service.Tool("search_arxiv", "Search arXiv for papers in science, mathematics and computing. Gives their abstracts.", address,
		func(ctx context.Context, query string) ([]warrant.Source, error) {
			for _, search := range searches(query) {
				status, reply, err := service.Fetch(ctx, address+"?"+url.Values{
					"search_query": {search}, "start": {"0"}, "max_results": {strconv.Itoa(lookup.Results)}, "sortBy": {"relevance"},
				}.Encode(), nil, "")
				if err != nil {
					return nil, err
				}
				if sources, err := parse(status, reply); err != nil || len(sources) > 0 {
					return sources, err
				}
			}
			return nil, nil
		})
}

// searches gives the queries to try in turn: every keyword, then the first half of them.
func searches(query string) []string {
	terms := keywords.Of(query)
	terms = terms[:min(len(terms), maxTerms)]
	all := func(terms []string) string { return "all:" + strings.Join(terms, " AND all:") }
	switch {
	case len(terms) == 0:
		return nil
	case len(terms) < 3:
		return []string{all(terms)}
	}
	return []string{all(terms), all(terms[:(len(terms)+1)/2])}
}

func parse(status int, reply []byte) ([]warrant.Source, error) {
	var feed struct {
		XMLName xml.Name `xml:"feed"`
		Entries []struct {
			ID        string   `xml:"id"`
			Title     string   `xml:"title"`
			Summary   string   `xml:"summary"`
			Published string   `xml:"published"`
			Authors   []string `xml:"author>name"`
		} `xml:"entry"`
	}
	if xml.Unmarshal(reply, &feed) != nil {
		return nil, lookup.Unexpected(status)
	}
	var sources []warrant.Source
	for _, entry := range feed.Entries {
		if strings.Contains(entry.ID, "/api/errors") {
			return nil, fmt.Errorf("it answered %.200q", lookup.Line(entry.Summary))
		}
		address := strings.Replace(strings.TrimSpace(entry.ID), "http://arxiv.org/", "https://arxiv.org/", 1)
		_, id, ok := strings.Cut(address, "/abs/")
		if !ok {
			continue
		}
		if bare := strings.TrimRight(id, "0123456789"); bare != id && strings.HasSuffix(bare, "v") {
			id = strings.TrimSuffix(bare, "v") // the versions of a paper are one source
		}
		title := lookup.Line(entry.Title)
		if by := byline(entry.Authors, entry.Published); by != "" {
			title += " (" + by + ")"
		}
		sources = append(sources, warrant.Source{ID: lookup.ID("arxiv:" + id), Title: title, Kind: "abstract", URL: address, Text: lookup.Line(entry.Summary)})
	}
	if status != http.StatusOK {
		return nil, lookup.Unexpected(status)
	}
	return sources, nil
}

func byline(authors []string, published string) string {
	names := strings.Join(authors, " and ")
	if len(authors) > 2 {
		names = authors[0] + " et al."
	}
	year, _, _ := strings.Cut(published, "-")
	return strings.Trim(lookup.Line(names+", "+year), ", ")
}
