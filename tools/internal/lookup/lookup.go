// Package lookup is what the search tools share: one request at a time at the
// service's pace, a day's cache, a pause after a refusal, and three outcomes
// that are never confused: results, nothing found, and unavailable.
package lookup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"example.com/warrant"
)

const (
	// Results is how many results a search asks for.
	Results = 5

	requestTime   = 15 * time.Second
	cacheTime     = 24 * time.Hour
	pauseTime     = 15 * time.Minute
	maxRemembered = 1000
	maxReplyBytes = 8 << 20
	maxQueryRunes = 400
)

// ErrBlocked is wrapped by the error for a refusal after which a service is left alone.
var ErrBlocked = errors.New("it is refusing this client")

// A Service is one outside search service.
type Service struct {
	name, cacheDir, contact string

	pace *rate.Limiter
	busy chan struct{} // held during a search; it guards the fields below

	remembered  map[string]entry
	pausedUntil time.Time
	pausedBy    error
}

type entry struct {
	Time    time.Time
	Sources []warrant.Source
}

// New returns a service that sends at most one request every interval. Results
// are also kept in cacheDir, if it is set. contact goes into the User-Agent.
func New(name string, interval time.Duration, cacheDir, contact string) *Service {
	return &Service{
		name: name, cacheDir: cacheDir, contact: contact,
		pace: rate.NewLimiter(rate.Every(interval), 1), busy: make(chan struct{}, 1), remembered: map[string]entry{},
	}
}

// Tool makes a read of search. address keeps apart the caches of different servers.
func (s *Service) Tool(name, description, address string, search func(ctx context.Context, query string) ([]warrant.Source, error)) *warrant.Tool {
	type input struct {
		Query string `json:"query" jsonschema:"A few keywords."`
	}
	// Calls wait their turn, so the time-out is longer than one request's.
	spec := warrant.Tool{Name: name, Description: description, Read: true, Timeout: 3 * time.Minute}
	return warrant.NewTool(spec, func(ctx context.Context, in input) (warrant.Result, error) {
		query := fmt.Sprintf("%.*s", maxQueryRunes, Line(in.Query))
		if query == "" {
			return warrant.Result{}, errors.New("the query is empty")
		}
		key := fmt.Sprintf("%s-%.16x.json", name, sha256.Sum256([]byte(address+" "+strings.ToLower(query))))
		sources, err := s.cached(ctx, key, func() ([]warrant.Source, error) { return search(ctx, query) })
		if err != nil {
			return warrant.Result{}, fmt.Errorf("%s is unavailable: %w. Use another source", s.name, err)
		}
		if len(sources) == 0 {
			return warrant.Result{Text: s.name + " found nothing. Try fewer or other words."}, nil
		}
		parts := make([]string, len(sources))
		for i, source := range sources {
			parts[i] = Describe(source)
		}
		return warrant.Result{Text: strings.Join(parts, "\n\n"), Sources: sources}, nil
	})
}

func (s *Service) cached(ctx context.Context, key string, search func() ([]warrant.Source, error)) ([]warrant.Source, error) {
	select {
	case s.busy <- struct{}{}:
		defer func() { <-s.busy }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	saved, ok := s.remembered[key]
	if !ok && s.cacheDir != "" {
		if data, err := os.ReadFile(filepath.Join(s.cacheDir, key)); err == nil && json.Unmarshal(data, &saved) != nil {
			saved = entry{}
		}
	}
	if time.Since(saved.Time) < cacheTime {
		return saved.Sources, nil
	}
	if time.Now().Before(s.pausedUntil) {
		return nil, s.pausedBy
	}
	sources, err := search()
	if errors.Is(err, ErrBlocked) {
		if s.pausedBy = err; !time.Now().Before(s.pausedUntil) { // unless the server named a time
			s.pausedUntil = time.Now().Add(pauseTime)
		}
	}
	if err != nil {
		return nil, err
	}
	saved = entry{time.Now(), sources[:min(len(sources), Results)]}
	s.remember(key, saved)
	return saved.Sources, nil
}

// remember ignores a failing disk: the cache only saves requests.
func (s *Service) remember(key string, e entry) {
	if len(s.remembered) >= maxRemembered {
		clear(s.remembered)
	}
	s.remembered[key] = e
	if s.cacheDir == "" || os.MkdirAll(s.cacheDir, 0o700) != nil {
		return
	}
	tool, _, _ := strings.Cut(key, "-")
	files, _ := os.ReadDir(s.cacheDir)
	for _, file := range files {
		if info, err := file.Info(); err == nil && strings.HasPrefix(file.Name(), tool+"-") && time.Since(info.ModTime()) > cacheTime {
			_ = os.Remove(filepath.Join(s.cacheDir, file.Name()))
		}
	}
	data, _ := json.Marshal(e)
	_ = os.WriteFile(filepath.Join(s.cacheDir, key), data, 0o600)
}

// Fetch sends one request at the service's pace: a GET, or a POST if there is
// a body. It is for a search function. A 429 is an error; other statuses are the caller's.
func (s *Service) Fetch(ctx context.Context, address string, header http.Header, body string) (status int, reply []byte, err error) {
	if err := s.pace.Wait(ctx); err != nil {
		return 0, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return 0, nil, Cause(err)
	}
	if header != nil {
		req.Header = header
	}
	req.Header.Set("User-Agent", UserAgent(s.contact))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, nil, Cause(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusTooManyRequests {
		if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
			s.pausedUntil = time.Now().Add(time.Duration(min(seconds, 86400)) * time.Second)
		}
		return 0, nil, fmt.Errorf("%w (HTTP 429, too many requests)", ErrBlocked)
	}
	reply, err = ReadAll(resp.Body, maxReplyBytes)
	return resp.StatusCode, reply, err
}

// ReadAll reads a body of at most limit bytes.
func ReadAll(body io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("the reply is larger than %d MB", limit>>20)
	}
	return data, err
}

// Cause takes the address, which may hold a secret, out of a client's error.
func Cause(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if failed.Timeout() {
			return errors.New("it did not reply in time")
		}
		return failed.Err
	}
	return err
}

// Unexpected is the error for a reply that is not a list of results.
func Unexpected(status int) error {
	if status == http.StatusOK {
		return errors.New("its reply is not in the expected format")
	}
	return fmt.Errorf("it answered HTTP %d", status)
}

// UserAgent names the program and how to reach whoever runs it.
func UserAgent(contact string) string {
	return fmt.Sprintf("warrant/1 (%s)", cmp.Or(Line(contact), "research agent"))
}

// Describe is a source as a model sees it.
func Describe(s warrant.Source) string {
	return fmt.Sprintf("id: %s\ntitle: %s\nurl: %s\n%s: %s", s.ID, s.Title, s.URL, s.Kind, s.Text)
}

// ID makes a source's id, free of the marks that separate the ids of a Sources line.
func ID(text string) string {
	return strings.NewReplacer(",", "%2C", ";", "%3B", " ", "_").Replace(text)
}

// Line collapses all white space.
func Line(text string) string { return strings.Join(strings.Fields(text), " ") }
