package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"example.com/warrant"
	"example.com/warrant/store"
)

// A Role says what a user may do.
type Role string

// The roles. Each of the first three includes the one before.
const (
	Asker    Role = "asker"    // asks, and sees their own runs and every guide
	Approver Role = "approver" // sees all runs, and decides other people's tasks
	Admin    Role = "admin"    // manages users, tokens and what is kept
	Monitor  Role = "monitor"  // reads the metrics and nothing else
)

// A User is a person or program that may sign in.
type User struct {
	// Name is the [warrant.Input.Asker] of their runs. An email address serves best.
	Name string `json:"name"`
	Role Role   `json:"role"`
}

func (u User) isStaff() bool { return slices.Contains(staff, u.Role) }

// A TokenKind says how a token is presented.
type TokenKind string

// The kinds of token.
const (
	APIToken TokenKind = "api"     // in an Authorization header, or typed into the sign-in page
	Link     TokenKind = "link"    // in a sign-in link, once
	Session  TokenKind = "session" // in a browser's cookie
)

// DefaultTokenDays is how long an API token lasts unless its maker says otherwise.
const DefaultTokenDays = 365

// A Token lets its holder act as a user.
type Token struct {
	ID      string    `json:"id"`
	User    string    `json:"user"`
	Kind    TokenKind `json:"kind"`
	Label   string    `json:"label,omitempty"`
	Created time.Time `json:"created"`
	// Expires is zero for a token that lasts until it is revoked.
	Expires time.Time `json:"expires,omitzero"`
	// Secret is known only to [Accounts.Grant]. The database has its hash.
	Secret string `json:"secret,omitempty"`

	parent string // the API token that a session was opened with, and ends with
}

// Accounts are the users and tokens in a database. A change holds at once, on every server.
type Accounts struct{ DB *store.DB }

// checkName refuses text that could hide or pose as other text where it is shown.
func checkName(what, name string) error {
	if name == "" || len(name) > 200 || name != strings.TrimSpace(name) || strings.Trim(name, ".") == "" ||
		!utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return fmt.Errorf("%w: %s is 1 to 200 bytes of printable text, with no space at either end", warrant.ErrInvalid, what)
	}
	return nil
}

// Put adds a user, or changes their role.
func (a Accounts) Put(ctx context.Context, user User) error {
	if !slices.Contains(signedIn, user.Role) {
		return fmt.Errorf("%w: a role is asker, approver, admin or monitor, not %q", warrant.ErrInvalid, user.Role)
	}
	if err := checkName("a user's name", user.Name); err != nil {
		return err
	}
	_, err := exec(ctx, a.DB, "INSERT INTO users (name, role, signed_in) VALUES ($1, $2, 0) ON CONFLICT (name) DO UPDATE SET role = $2", user.Name, string(user.Role))
	return err
}

func userColumns(u *User) []any { return []any{&u.Name, &u.Role} }

// Users lists the users by name.
func (a Accounts) Users(ctx context.Context) ([]User, error) {
	return rows(ctx, a.DB, userColumns, "SELECT name, role FROM users ORDER BY name")
}

// A Grant asks for an API token or a sign-in link.
type Grant struct {
	User string
	// Role is for a new user, and by default Asker. One that differs from a known user's is refused.
	Role Role
	// Kind is APIToken, the default, or Link.
	Kind  TokenKind
	Label string
	// Days is how long it lasts, and 0 for no end. The default is [DefaultTokenDays], or 1 for a link.
	Days *int
}

// Grant makes a token, and adds its user if they are new.
func (a Accounts) Grant(ctx context.Context, g Grant) (User, Token, error) {
	token, days := Token{User: g.User, Kind: cmp.Or(g.Kind, APIToken), Label: g.Label}, DefaultTokenDays
	if token.Kind == Link {
		days = 1
	}
	if days = *cmp.Or(g.Days, &days); days > 0 {
		token.Expires = time.Now().UTC().Add(time.Duration(days) * day)
	}
	if err := cmp.Or(checkName("a user's name", g.User), checkName("a label", cmp.Or(g.Label, "none"))); err != nil {
		return User{}, Token{}, err
	}
	user, err := row(ctx, a.DB, userColumns, "SELECT name, role FROM users WHERE name = $1", g.User)
	switch {
	case err != nil:
	case token.Kind != APIToken && token.Kind != Link:
		err = fmt.Errorf("%w: kind is api or link", warrant.ErrInvalid)
	case days < 0 || days > maxDays:
		err = fmt.Errorf("%w: days is from 1 to %d, or 0 for no end", warrant.ErrInvalid, maxDays)
	case user.Name == "":
		user = User{g.User, cmp.Or(g.Role, Asker)}
		err = a.Put(ctx, user)
	case g.Role != "" && g.Role != user.Role:
		err = fmt.Errorf("%w: %s has the role %s, and a token cannot have another; change the role first", warrant.ErrRefused, user.Name, user.Role)
	}
	if err != nil {
		return User{}, Token{}, err
	}
	token, err = a.issue(ctx, token)
	return user, token, err
}

func hash(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// issue gives a token its id and secret, and saves it.
func (a Accounts) issue(ctx context.Context, t Token) (Token, error) {
	t.ID, t.Created = strings.ToLower(rand.Text()[:10]), time.Now().UTC()
	t.Secret = "wrt_" + strings.ToLower(rand.Text())
	expires := int64(0)
	if !t.Expires.IsZero() {
		expires = t.Expires.UnixMicro()
	}
	added, err := exec(ctx, a.DB, `INSERT INTO tokens (id, hash, owner, kind, label, parent, created, expires)
		SELECT $1, $2, name, $4, $5, $6, $7, $8 FROM users WHERE name = $3`,
		t.ID, hash(t.Secret), t.User, string(t.Kind), t.Label, t.parent, t.Created.UnixMicro(), expires)
	if err == nil && added == 0 {
		err = fmt.Errorf("user %s: %w", t.User, warrant.ErrNotFound)
	}
	if err == nil && t.Kind != Link {
		_, err = exec(ctx, a.DB, "UPDATE users SET signed_in = 1 WHERE name = $1", t.User)
	}
	return t, err
}

const unexpired = "(expires = 0 OR expires > $1)"

func (a Accounts) tokens(ctx context.Context, condition string, args ...any) ([]Token, error) {
	return rows(ctx, a.DB, func(t *Token) []any {
		return []any{&t.ID, &t.User, &t.Kind, &t.Label, (*microseconds)(&t.Created), (*microseconds)(&t.Expires)}
	}, "SELECT id, owner, kind, label, created, expires FROM tokens WHERE "+unexpired+condition, append([]any{time.Now().UnixMicro()}, args...)...)
}

// Tokens lists the tokens that have not expired, by user.
func (a Accounts) Tokens(ctx context.Context) ([]Token, error) {
	return a.tokens(ctx, " ORDER BY owner, created")
}

// Revoke ends a token, and the browser sessions that were opened with it.
func (a Accounts) Revoke(ctx context.Context, id string) error {
	revoked, err := exec(ctx, a.DB, "DELETE FROM tokens WHERE id = $1 OR parent = $1 AND parent <> ''", id)
	if err == nil && revoked == 0 {
		err = fmt.Errorf("token %s: %w", id, warrant.ErrNotFound)
	}
	return err
}

// holder gives the user of a valid token, and otherwise the zero User.
func (a Accounts) holder(ctx context.Context, secret string, kind TokenKind) (User, error) {
	if secret == "" {
		return User{}, nil
	}
	return row(ctx, a.DB, userColumns, "SELECT name, role FROM tokens JOIN users ON name = owner WHERE "+unexpired+" AND hash = $2 AND kind = $3",
		time.Now().UnixMicro(), hash(secret), string(kind))
}

// FirstLink gives a sign-in link's token for the first admin, or the zero Token
// once any admin has had a way in. If there is no admin, it adds one of that name.
func (a Accounts) FirstLink(ctx context.Context, name string) (Token, error) {
	type admin struct {
		name     string
		signedIn int
	}
	first, err := row(ctx, a.DB, func(u *admin) []any { return []any{&u.name, &u.signedIn} },
		"SELECT name, signed_in FROM users WHERE role = 'admin' ORDER BY signed_in DESC LIMIT 1")
	if err != nil || first.signedIn > 0 {
		return Token{}, err
	}
	_, link, err := a.Grant(ctx, Grant{User: cmp.Or(first.name, name), Role: Admin, Kind: Link})
	return link, err
}

// SignInURL is the link for a token of the kind [Link], at a server's public URL.
func (t Token) SignInURL(publicURL string) string {
	return strings.TrimRight(publicURL, "/") + "/signin?code=" + t.Secret
}
