package server

import (
	"net/http"
	"strings"
	"time"
	"unicode"
)

const (
	sessionCookie = "warrant_session"
	sessionLife   = 30 * 24 * time.Hour
)

// cookieName adds, under TLS, the prefix that keeps sibling domains from setting the cookie.
func (s *Server) cookieName(name string) string {
	if s.public.Scheme == "https" {
		return "__Host-" + name
	}
	return name
}

func (s *Server) cookie(r *request, name string) string {
	if cookie, err := r.Cookie(s.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie deletes the cookie if life is negative.
func (s *Server) setCookie(r *request, name, value string, life time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name: s.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: s.public.Scheme == "https", SameSite: http.SameSiteLaxMode,
	})
}

// localPath keeps a redirect on this server.
func localPath(path string) string {
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.ContainsFunc(path, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return "/"
	}
	return path
}

type signInView struct {
	Next, Problem string
	// Code is that of a valid link, which is for User.
	Code, User string
	OIDC       bool
}

const badCode = "That link or token is not valid. It may have been used, revoked, or be too old. Ask an admin for a new one."

// signInPage does not use a link up, since chat programs and mail filters open links too.
func (s *Server) signInPage(r *request) error {
	user, err := s.accounts.holder(r.Context(), r.query("code"), Link)
	switch {
	case err != nil:
		return err
	case user.Name != "":
		return s.page(r, "signin", "Sign in", signInView{Code: r.query("code"), User: user.Name, Next: "/"})
	case r.query("code") != "":
		return s.signInAgain(r, badCode)
	}
	return s.page(r, "signin", "Sign in", signInView{Next: localPath(r.query("next")), OIDC: s.provider != nil})
}

func (s *Server) signInAgain(r *request, problem string) error {
	if err := s.limit(r); err != nil {
		return err
	}
	r.status = http.StatusUnauthorized
	return s.page(r, "signin", "Sign in", signInView{Next: localPath(r.FormValue("next")), Problem: problem, OIDC: s.provider != nil})
}

// signIn trades a link or an API token for a session.
func (s *Server) signIn(r *request) error {
	found, err := s.accounts.tokens(r.Context(), " AND hash = $2 AND kind <> 'session'", hash(strings.TrimSpace(r.PostFormValue("code"))))
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return s.signInAgain(r, badCode)
	}
	token := found[0]
	session := Token{User: token.User, Expires: time.Now().Add(sessionLife), parent: token.ID}
	if token.Kind == Link && s.accounts.Revoke(r.Context(), token.ID) != nil { // another request used it first
		return s.signInAgain(r, badCode)
	}
	if token.Kind == Link {
		session.parent = ""
	} else if !token.Expires.IsZero() && token.Expires.Before(session.Expires) {
		session.Expires = token.Expires
	}
	return s.openSession(r, session, r.PostFormValue("next"))
}

func (s *Server) openSession(r *request, session Token, next string) error {
	session.Kind = Session
	session, err := s.accounts.issue(r.Context(), session)
	if err != nil {
		return err
	}
	r.user.Name = session.User // for the log
	s.setCookie(r, sessionCookie, session.Secret, time.Until(session.Expires))
	return r.redirect(localPath(next))
}

func (s *Server) signOut(r *request) error {
	if _, err := exec(r.Context(), s.db, "DELETE FROM tokens WHERE hash = $1 AND kind = 'session'", hash(s.cookie(r, sessionCookie))); err != nil {
		return err
	}
	s.setCookie(r, sessionCookie, "", -time.Second)
	return r.redirect("/signin")
}
