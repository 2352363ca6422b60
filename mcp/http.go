package mcp

import (
	"crypto/subtle"
	"net"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/warrant"
)

func (s *Server) handler() http.Handler {
	replying := func(withJSON bool) http.Handler {
		// Without sessions, one handler serves every revision and any number of replicas.
		return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.sdk }, &sdk.StreamableHTTPOptions{
			Stateless: true, JSONResponse: withJSON, PropagateRequestCancellation: true, DisableLocalhostProtection: s.options.Guarded,
		})
	}
	stream, whole := replying(false), replying(true)
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A plain read sends no progress, and one body costs less than a stream.
		name := r.Header.Get("Mcp-Name")
		if slices.ContainsFunc(s.agent.Tools, func(t *warrant.Tool) bool { return t.Name == name && plainRead(t) }) {
			whole.ServeHTTP(w, r)
		} else {
			stream.ServeHTTP(w, r)
		}
	}))
}

// ServeHTTP serves the streamable HTTP transport, at whatever path it is mounted.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	switch want := s.options.Token; {
	case s.options.Guarded:
	case want == "" && (local == nil || !local.IP.IsLoopback()):
		http.Error(w, "This server has no token, so it takes requests only on loopback.", http.StatusForbidden)
		return
	case want != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(want)) != 1):
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "Send this server's token as Authorization: Bearer TOKEN.", http.StatusUnauthorized)
		return
	}
	s.http.ServeHTTP(w, r.WithContext(s.withAsker(r.Context(), r)))
}
