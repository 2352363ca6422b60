package server

import (
	"cmp"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/time/rate"
)

const maxBodyBytes = 1 << 20

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Content-Security-Policy", assets().policy)
	s.mux.ServeHTTP(w, r)
}

// guard puts the checks, the errors and the log around a route.
func (s *Server) guard(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, incoming *http.Request) {
		began := time.Now()
		r := &request{Request: incoming, w: &response{ResponseWriter: w}}
		err := s.admit(r, route)
		if err == nil {
			err = route.handle(r)
		}
		// The route's pattern is logged, not the address, which may hold a sign-in code or a search.
		level, fields := slog.LevelInfo, []any{"route", route.pattern, "user", r.user.Name}
		if id := cmp.Or(r.PathValue("run"), r.PathValue("task")); id != "" {
			fields = append(fields, "id", id[:min(len(id), 64)])
		}
		switch {
		case r.Context().Err() != nil:
			r.w.status = cmp.Or(r.w.status, 499) // as nginx marks a caller who left
		case err != nil:
			why := explain(err)
			if why.status == http.StatusInternalServerError {
				level, fields = slog.LevelError, append(fields, "error", err)
			}
			s.fail(r, why)
		case r.w.status == 0:
			r.w.WriteHeader(http.StatusNoContent)
		}
		if r.Method == http.MethodGet && r.w.status < http.StatusBadRequest {
			level = min(level, slog.LevelDebug)
		}
		took := time.Since(began)
		s.metrics.request(route.pattern, r.w.status, took)
		s.options.Log.Log(r.Context(), level, "request", append(fields, "status", r.w.status, "ms", took.Milliseconds())...)
	}
}

func (s *Server) admit(r *request, route route) (err error) {
	if !s.ownHost(r.Request) {
		return refuse(http.StatusForbidden, "this server does not answer to that host name; its operator can set the public URL")
	}
	if s.crossSite(r) {
		return refuse(http.StatusForbidden, "requests from other sites are refused")
	}
	// PostgreSQL takes neither of these as text.
	if query, err := url.QueryUnescape(r.URL.RawQuery); err != nil || strings.ContainsRune(r.URL.Path+query, 0) || !utf8.ValidString(r.URL.Path+query) {
		return refuse(http.StatusBadRequest, "the address is not text")
	}
	if route.audience != nil {
		if r.user, err = s.identify(r); err != nil {
			return err
		}
	}
	// Behind a proxy everyone has one address, so only the sign-ins that fail are limited.
	if !strings.Contains(route.pattern, " /signin") {
		if err := s.limit(r); err != nil {
			return err
		}
	}
	switch {
	case route.audience == nil:
	case r.user.Name == "":
		return refuse(http.StatusUnauthorized, "sign in, or send a valid token as Authorization: Bearer TOKEN")
	case !slices.Contains(route.audience, r.user.Role):
		return refuse(http.StatusForbidden, "this needs the role %s, and yours is %s", route.audience[0], r.user.Role)
	}
	return r.readBody()
}

// limit counts a request against its caller's rate.
func (s *Server) limit(r *request) error {
	caller := "user " + r.user.Name
	if r.user.Name == "" { // by route, so that a flood of one kind cannot shut out health checks
		address, _, _ := net.SplitHostPort(r.RemoteAddr)
		caller = r.Pattern + address
	}
	if !s.rates.allow(caller, s.options.Rate) {
		return refuse(http.StatusTooManyRequests, "the limit is %d requests a second", s.options.Rate)
	}
	return nil
}

// ownHost stops DNS rebinding, in which another site's name is pointed at this server.
func (s *Server) ownHost(r *http.Request) bool {
	name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	ip := net.ParseIP(name)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return name == s.public.Hostname() || name == "localhost" || ip.IsLoopback() || local != nil && local.IP.Equal(ip)
}

// crossSite lets another site do one thing only: link to a page.
func (s *Server) crossSite(r *request) bool {
	if r.Method == http.MethodGet && r.wantsPage() && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return false
	}
	unsafe := *r.Request
	unsafe.Method = http.MethodPost // the standard check lets every GET pass
	return s.origins.Check(&unsafe) != nil
}

// identify gives the zero User to a caller without a valid credential.
func (s *Server) identify(r *request) (User, error) {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return s.accounts.holder(r.Context(), strings.TrimSpace(secret), APIToken)
	}
	return s.accounts.holder(r.Context(), s.cookie(r, sessionCookie), Session)
}

func (s *Server) fail(r *request, why refusal) {
	if r.w.status != 0 { // a stream has begun
		r.send("", why.body())
		return
	}
	r.status = why.status
	switch why.status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		r.w.Header().Set("Retry-After", "2")
	case http.StatusUnauthorized:
		r.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	switch {
	case !r.wantsPage():
		_ = r.json(why.body())
	case why.status == http.StatusUnauthorized && r.Method == http.MethodGet:
		_ = r.redirect("/signin?next=" + url.QueryEscape(r.URL.RequestURI()))
	default:
		_ = s.page(r, "error", http.StatusText(why.status), why.message)
	}
}

// rates holds a token bucket for each recent caller.
type rates struct {
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	sweepAt int
}

func (l *rates) allow(caller string, perSecond int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets == nil {
		l.buckets = map[string]*rate.Limiter{}
	}
	if len(l.buckets) > l.sweepAt { // a full bucket is as good as none
		maps.DeleteFunc(l.buckets, func(_ string, b *rate.Limiter) bool { return b.Tokens() >= float64(b.Burst()) })
		l.sweepAt = 2*len(l.buckets) + 1000
	}
	if l.buckets[caller] == nil {
		l.buckets[caller] = rate.NewLimiter(rate.Limit(perSecond), 10*perSecond)
	}
	return l.buckets[caller].Allow()
}
