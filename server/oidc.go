package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"example.com/warrant"
	"example.com/warrant/internal/sqlrows"
)

const (
	callbackPath  = "/signin/callback"
	attemptCookie = "warrant_signin"
	// oidcSessionLife bounds how long someone whom the provider has shut out stays in.
	oidcSessionLife = 12 * time.Hour
)

// OIDC names an OpenID Connect provider. Its redirect address is the public URL and /signin/callback.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	// Allow lists the domains whose verified email addresses may sign in, or "all"
	// for everyone whom the provider accepts. It is required, as some accept the whole world.
	Allow []string
	// Approvers and Admins name groups of the claim "groups". If either is set,
	// each sign-in sets the user's role. Otherwise a new user is an asker.
	Approvers, Admins []string
}

type provider struct {
	OIDC
	remote *oidc.Provider
	oauth  oauth2.Config
}

func withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: 15 * time.Second})
}

func discover(ctx context.Context, config OIDC, redirect string) (*provider, error) {
	if config.ClientID == "" || len(config.Allow) == 0 {
		return nil, fmt.Errorf("%w: OIDC needs a client id, and the email domains to allow (or \"all\")", warrant.ErrInvalid)
	}
	remote, err := oidc.NewProvider(withClient(ctx), config.Issuer)
	if err != nil {
		return nil, fmt.Errorf("the OIDC provider %s: %w", config.Issuer, err)
	}
	p := &provider{config, remote, oauth2.Config{
		ClientID: config.ClientID, ClientSecret: config.ClientSecret, Endpoint: remote.Endpoint(),
		RedirectURL: redirect, Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}}
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	// Some providers send groups only under this scope, and others refuse the scope.
	if remote.Claims(&offered) == nil && slices.Contains(offered.Scopes, "groups") && p.setsRoles() {
		p.oauth.Scopes = append(p.oauth.Scopes, "groups")
	}
	return p, nil
}

func (p *provider) setsRoles() bool { return len(p.Approvers)+len(p.Admins) > 0 }

var errNoOIDC = refuse(http.StatusNotFound, "this server has no single sign-on")

// beginOIDC keeps the attempt in a cookie, so that any server can finish it.
func (s *Server) beginOIDC(r *request) error {
	if s.provider == nil {
		return errNoOIDC
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {r.query("next")}}
	s.setCookie(r, attemptCookie, attempt.Encode(), 10*time.Minute)
	return r.redirect(s.provider.oauth.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)))
}

func (s *Server) finishOIDC(r *request) error {
	if s.provider == nil {
		return errNoOIDC
	}
	attempt, _ := url.ParseQuery(s.cookie(r, attemptCookie))
	s.setCookie(r, attemptCookie, "", -time.Second)
	if state := attempt.Get("state"); state == "" || state != r.query("state") {
		return s.signInAgain(r, "That sign-in took too long, or began in another browser. Please try again.")
	}
	who, err := s.provider.redeem(withClient(r.Context()), r.URL.Query(), attempt)
	if err != nil {
		s.options.Log.Warn("single sign-on failed", "error", err)
		return s.signInAgain(r, "The provider did not sign you in. The server's log has the cause.")
	}
	name, err := s.userOf(r.Context(), who)
	if err != nil {
		return err
	}
	return s.openSession(r, Token{User: name, Label: "single sign-on", Expires: time.Now().Add(oidcSessionLife)}, attempt.Get("next"))
}

type claims struct {
	Subject  string   `json:"sub"`
	Email    string   `json:"email"`
	Verified any      `json:"email_verified"` // some providers write the boolean as a string
	Username string   `json:"preferred_username"`
	Groups   []string `json:"groups"`
}

func (p *provider) redeem(ctx context.Context, reply, attempt url.Values) (who claims, err error) {
	if refused := reply.Get("error"); refused != "" {
		return who, fmt.Errorf("%.100s: %.300s", refused, reply.Get("error_description"))
	}
	token, err := p.oauth.Exchange(ctx, reply.Get("code"), oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return who, err
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := p.remote.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return who, err
	}
	if id.Nonce != attempt.Get("nonce") || id.Subject == "" {
		return who, errors.New("the ID token is not for this sign-in")
	}
	if err := id.Claims(&who); err != nil || who.Email != "" || p.remote.UserInfoEndpoint() == "" {
		return who, err
	}
	// The standard lets a provider keep all but the subject out of the ID token.
	info, err := p.remote.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return who, err
	}
	if info.Subject != id.Subject {
		return who, errors.New("the user info is about someone else")
	}
	err = info.Claims(&who)
	return who, err
}

// userOf finds or adds the user. They are known by the provider's subject, as names and addresses can change hands.
func (s *Server) userOf(ctx context.Context, who claims) (string, error) {
	p, email := s.provider, strings.ToLower(who.Email)
	verified := email != "" && fmt.Sprint(who.Verified) == "true"
	if !slices.ContainsFunc(p.Allow, func(domain string) bool {
		return domain == "all" || verified && strings.HasSuffix(email, "@"+strings.ToLower(strings.TrimPrefix(domain, "@")))
	}) {
		return "", refuse(http.StatusForbidden, "%s is not a verified address of a domain that may sign in here", cmp.Or(email, "yours"))
	}
	subject := p.Issuer + " " + who.Subject
	name, err := row(ctx, s.db, sqlrows.Column[string], "SELECT name FROM users WHERE subject = $1", subject)
	if err == nil && name == "" {
		name = cmp.Or(email, who.Username, who.Subject)
		err = s.adopt(ctx, name, subject, verified)
	}
	if err != nil || !p.setsRoles() {
		return name, err
	}
	role := Asker
	if member := func(group string) bool { return slices.Contains(who.Groups, group) }; slices.ContainsFunc(p.Admins, member) {
		role = Admin
	} else if slices.ContainsFunc(p.Approvers, member) {
		role = Approver
	}
	return name, s.accounts.Put(ctx, User{name, role})
}

// adopt ties a name to a subject. Only a verified address may take over a name that has a user or runs.
func (s *Server) adopt(ctx context.Context, name, subject string, verified bool) error {
	if err := checkName("a user's name", name); err != nil {
		return err
	}
	statement := "INSERT INTO users (name, role, subject, signed_in) SELECT $1, 'asker', $2, 0 "
	if verified {
		statement += "WHERE true ON CONFLICT (name) DO UPDATE SET subject = $2 WHERE users.subject IS NULL OR users.subject = $2"
	} else {
		statement += "WHERE NOT EXISTS (SELECT 1 FROM runs WHERE asker = $1) ON CONFLICT DO NOTHING"
	}
	adopted, err := exec(ctx, s.db, statement, name, subject)
	if err == nil && adopted == 0 {
		return refuse(http.StatusForbidden, "the name %s belongs to another account here; an admin can erase that one", name)
	}
	return err
}
