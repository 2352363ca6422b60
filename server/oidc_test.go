package server

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"example.com/warrant/internal/dbtest"
)

var signingKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

// standIn starts a provider whose authorization code is the ID token's claims.
func standIn(t *testing.T) string {
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: signingKey().Public(), KeyID: "1", Algorithm: oidc.RS256}}}
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			keys.ServeHTTP(w, r)
			return
		}
		var code struct{ Challenge string }
		if json.Unmarshal([]byte(r.FormValue("code")), &code) != nil || code.Challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
			http.Error(w, "wrong verifier", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": "x", "id_token": oidctest.SignIDToken(signingKey(), "1", oidc.RS256, r.FormValue("code"))})
	}))
	t.Cleanup(provider.Close)
	keys.SetIssuer(provider.URL)
	return provider.URL
}

// comeBack goes to the provider, and returns from it with the claims.
func (s *testSite) comeBack(claims map[string]any) reply {
	s.t.Helper()
	left := s.anonymous().get("/signin/oidc?next=/runs").is(http.StatusSeeOther)
	asked := must(url.Parse(left.header.Get("Location"))).Query()
	all := map[string]any{"iss": s.provider.Issuer, "aud": "warrant", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce"),
		"challenge": asked.Get("code_challenge"), "state": asked.Get("state"), "sub": "1", "email": "Dana@example.org", "email_verified": true}
	maps.Copy(all, claims)
	back := url.Values{"state": {all["state"].(string)}, "code": {string(must(json.Marshal(all)))}}
	return s.anonymous().withCookies(left).get(callbackPath + "?" + back.Encode())
}

func (s *testSite) becomes(claims map[string]any, want User) {
	s.t.Helper()
	back := s.comeBack(claims).is(http.StatusSeeOther)
	if got := as[User](s.anonymous().withCookies(back).get("/api/me")); got != want || back.header.Get("Location") != "/runs" {
		s.t.Errorf("%v became %v at %s, want %v", claims, got, back.header.Get("Location"), want)
	}
}

func TestOIDCChecksTheSignIn(t *testing.T) {
	s := start(t, Options{OIDC: OIDC{Issuer: standIn(t), ClientID: "warrant", Allow: []string{"Example.org"}, Approvers: []string{"it"}, Admins: []string{"root"}}})
	for _, wrong := range []map[string]any{{"state": "x"}, {"state": ""}, {"nonce": "x"}, {"challenge": "x"}, {"aud": "x"}, {"iss": "x"}, {"exp": 1}, {"sub": ""}} {
		s.comeBack(wrong).is(http.StatusUnauthorized)
	}
	for _, outsider := range []map[string]any{{"email": "dana@notexample.org"}, {"email_verified": false}, {"email_verified": nil}} {
		s.comeBack(outsider).is(http.StatusForbidden, "not a verified address")
	}
	s.becomes(map[string]any{"groups": []string{"it", "root"}}, User{"dana@example.org", Admin})
	s.becomes(map[string]any{"groups": []string{"it"}, "email_verified": "true"}, User{"dana@example.org", Approver})
	s.becomes(nil, User{"dana@example.org", Asker})
}

func TestOIDCKnowsPeopleBySubject(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		s := startOn(t, database, Options{OIDC: OIDC{Issuer: standIn(t), ClientID: "warrant", Allow: []string{"all"}}})
		s.user("dana@example.org", Approver)
		s.comeBack(map[string]any{"email_verified": false}).is(http.StatusForbidden, "belongs to another account")
		s.becomes(nil, User{"dana@example.org", Approver})
		s.becomes(map[string]any{"email": "married@example.org"}, User{"dana@example.org", Approver})
		s.comeBack(map[string]any{"sub": "2"}).is(http.StatusForbidden, "belongs to another account")
		s.becomes(map[string]any{"sub": "3", "email": "erin@example.org", "email_verified": nil}, User{"erin@example.org", Asker})
	})
}
