// Package standin plays arXiv, Wikipedia, DuckDuckGo and one web page on a
// loopback server, for tests. The papers and pages are invented.
package standin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Services is the running server. Under Server.URL+"/limited", arXiv answers 429.
type Services struct {
	*httptest.Server

	mu       sync.Mutex
	requests []string
}

// Start starts the server. Every query with "kalman" in it has results, and no other has.
func Start() *Services {
	s := new(Services)
	s.Server = httptest.NewServer(http.HandlerFunc(s.serve))
	return s
}

// Requests gives each request so far as its path, a space and its search words.
func (s *Services) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Services) serve(w http.ResponseWriter, r *http.Request) {
	query := r.FormValue("search_query") + r.FormValue("gsrsearch") + r.FormValue("q")
	s.mu.Lock()
	s.requests = append(s.requests, r.URL.Path+" "+query)
	s.mu.Unlock()
	reply := func(found, nothing string) {
		if !strings.Contains(strings.ToLower(query), "kalman") {
			found = nothing
		}
		fmt.Fprint(w, strings.NewReplacer("BASE", s.URL, "WRAPPED", url.QueryEscape(s.URL+"/tutorial")).Replace(found))
	}
	switch r.URL.Path {
	case "/limited/api/query":
		http.Error(w, "Rate exceeded.", http.StatusTooManyRequests)
	case "/api/query":
		reply(feed, `<feed xmlns="http://www.w3.org/2005/Atom"></feed>`)
	case "/w/api.php":
		reply(articles, `{"batchcomplete":true}`)
	case "/html/":
		reply(results, `<div id="links"></div>`)
	case "/tutorial":
		fmt.Fprint(w, tutorial)
	default:
		http.NotFound(w, r)
	}
}

const feed = `<feed xmlns="http://www.w3.org/2005/Atom">
<entry><id>http://arxiv.org/abs/2401.99999v2</id><title>Ensemble Kalman Filters
  for Load Forecasting</title><published>2024-01-05T10:00:00Z</published>
<summary>  We apply the ensemble Kalman filter to time series forecasting of electric load.
With 50 members, the filter cuts the forecast error by 12% against a seasonal baseline.</summary>
<author><name>A. Writer</name></author></entry>
<entry><id>http://arxiv.org/abs/physics/0699001v1</id><title>Inflation in Small Ensembles</title><published>2006-02-01T10:00:00Z</published>
<summary>A small ensemble underestimates the variance of a Kalman filter. Covariance inflation keeps the filter from diverging.</summary>
<author><name>B. One</name></author><author><name>C. Two</name></author><author><name>D. Three</name></author></entry>
</feed>`

const articles = `{"batchcomplete":true,"query":{"pages":[
{"title":"Kalman","index":2,"extract":"Kalman may refer to:","pageprops":{"disambiguation":""},"fullurl":"https://en.wikipedia.org/wiki/Kalman"},
{"title":"Kalman, Rudolf","index":3,"extract":"Rudolf Kalman was an engineer.","fullurl":"https://en.wikipedia.org/wiki/Kalman,_Rudolf"},
{"title":"Ensemble Kalman filter","index":1,"fullurl":"https://en.wikipedia.org/wiki/Ensemble_Kalman_filter",
 "extract":"The ensemble Kalman filter is a recursive filter for problems with many variables. It replaces the covariance matrix with the sample covariance of an ensemble."}]}}`

const results = `<div id="links">
<div class="result result--ad"><h2><a class="result__a" href="https://ads.example/buy">Buy filters</a></h2></div>
<div class="result web-result"><h2><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fduckduckgo.com%2Fy.js%3Fad">An ad</a></h2></div>
<div class="result results_links web-result"><div class="links_main result__body">
<h2 class="result__title"><a class="result__a" href="//duckduckgo.com/l/?uddg=WRAPPED&amp;rut=1">A filter tutorial</a></h2>
<a class="result__snippet">Forecasting a time series with the ensemble <b>Kalman</b> filter, step by step.</a></div></div></div>`

const tutorial = `<!doctype html><html><head><title>A filter tutorial</title></head><body><article><h1>A filter tutorial</h1>
<p>Each cycle of the ensemble Kalman filter has a forecast step and an analysis step. The forecast step moves every member forward with the model.</p>
<p>The analysis step pulls each member towards the new observation. The spread of the members then gives the uncertainty of the forecast.</p>
</article></body></html>`
