package arxiv

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/standin"
)

func search(t *testing.T, tool *warrant.Tool, query string) (warrant.Result, error) {
	return tool.Call(t.Context(), fmt.Appendf(nil, `{"query":%q}`, query))
}

func start(t *testing.T) *standin.Services {
	services := standin.Start()
	t.Cleanup(services.Close)
	return services
}

func TestResultsAreCachedAcrossProcesses(t *testing.T) {
	services := start(t)
	options := Options{URL: services.URL, CacheDir: t.TempDir()}
	for range 2 {
		result, err := search(t, Tool(options), `Find papers on the "ensemble Kalman" (filter)`)
		if err != nil || len(result.Sources) != 2 {
			t.Fatalf("got %+v, %v", result, err)
		}
		first, second := result.Sources[0], result.Sources[1]
		if first.ID != "arxiv:2401.99999" || first.URL != "https://arxiv.org/abs/2401.99999v2" || first.Title != "Ensemble Kalman Filters for Load Forecasting (A. Writer, 2024)" ||
			second.ID != "arxiv:physics/0699001" || !strings.HasSuffix(second.Title, "(B. One et al., 2006)") {
			t.Errorf("got %+v", result.Sources)
		}
	}
	if got := services.Requests(); !slices.Equal(got, []string{"/api/query all:ensemble AND all:kalman AND all:filter"}) {
		t.Errorf("requests: %q", got)
	}
}

func TestNothingFoundIsLoosenedOnceAndPaced(t *testing.T) {
	services, began := start(t), time.Now()
	result, err := search(t, Tool(Options{URL: services.URL, Interval: 100 * time.Millisecond}), "purple cows fly south")
	if got := services.Requests(); err != nil || !strings.Contains(result.Text, "found nothing") || len(got) != 2 || got[1] != "/api/query all:purple AND all:cows" {
		t.Errorf("got %+v, %v after %q", result, err, got)
	}
	if took := time.Since(began); took < 90*time.Millisecond {
		t.Errorf("two requests took only %s", took)
	}
}

func TestA429StopsTheAsking(t *testing.T) {
	services := start(t)
	tool := Tool(Options{URL: services.URL + "/limited"})
	var wg sync.WaitGroup
	for i := range 5 {
		wg.Go(func() {
			if _, err := search(t, tool, fmt.Sprint("kalman ", i)); err == nil || !strings.Contains(err.Error(), "arXiv is unavailable") || !strings.Contains(err.Error(), "429") {
				t.Errorf("got %v", err)
			}
		})
	}
	wg.Wait()
	if got := services.Requests(); len(got) != 1 {
		t.Errorf("requests: %q", got)
	}
}

func TestFailuresAreNotResults(t *testing.T) {
	const errorFeed = `<feed><entry><id>https://arxiv.org/api/errors#bad</id><title>Error</title><summary>bad id</summary></entry></feed>`
	for _, c := range []struct {
		status      int
		reply, want string
	}{{200, errorFeed, "bad id"}, {400, errorFeed, "bad id"}, {200, "<html></html>", "format"}, {503, "<feed/>", "503"}} {
		if _, err := parse(c.status, []byte(c.reply)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d %s gave %v", c.status, c.reply, err)
		}
	}
}
