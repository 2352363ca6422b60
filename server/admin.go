package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/sqlrows"
)

const (
	day     = 24 * time.Hour
	maxDays = 36500
)

var errSelf = refuse(http.StatusConflict, "another admin must do this to your own account, so that one always remains")

func (s *Server) putUser(r *request) (User, error) {
	body, err := decode[struct{ Role Role }](r, true)
	user := User{r.PathValue("user"), body.Role}
	if err != nil {
		return user, err
	}
	if user.Name == r.user.Name && user.Role != Admin {
		return user, errSelf
	}
	if err = s.accounts.Put(r.Context(), user); err == nil {
		s.options.Log.Info("role set", "by", r.user.Name, "user", user.Name, "role", user.Role)
	}
	return user, err
}

type issued struct {
	Token
	URL string `json:"url,omitempty"`
}

func (s *Server) createToken(r *request) (made issued, err error) {
	grant, err := decode[Grant](r, true)
	if err != nil {
		return made, err
	}
	if _, made.Token, err = s.accounts.Grant(r.Context(), grant); err != nil {
		return made, err
	}
	if made.Kind == Link {
		made.URL = made.SignInURL(s.link(""))
	}
	s.options.Log.Info("token issued", "by", r.user.Name, "user", made.User, "kind", made.Kind, "id", made.ID)
	r.status = http.StatusCreated
	return made, nil
}

func (s *Server) revokeToken(r *request) error {
	return s.accounts.Revoke(r.Context(), r.PathValue("token"))
}

func (s *Server) eraseRun(r *request) error {
	if err := s.mayRead(r, r.PathValue("run")); err != nil {
		return err
	}
	return s.erase(r.Context(), r.PathValue("run"))
}

// erase deletes runs with their feedback, and their tickets in the built-in system, which repeat the question.
func (s *Server) erase(ctx context.Context, runs ...string) error {
	ctx = context.WithoutCancel(ctx)
	defer s.overviews.forget()
	for _, id := range runs {
		tasks, err := rows(ctx, s.db, sqlrows.Column[string], "SELECT id FROM tasks WHERE status <> 'pending_approval' AND run IN (SELECT id FROM runs WHERE id = $1 OR root = $1 AND root <> '')", id)
		if err != nil {
			return err
		}
		for _, id := range tasks {
			task, err := warrant.LoadTask(ctx, s.db, id)
			if err == nil {
				_, err = exec(ctx, s.db, "DELETE FROM tickets WHERE task_key = $1", task.Key)
			}
			if err != nil {
				return err
			}
		}
	}
	if err := s.db.Delete(ctx, runs...); err != nil {
		return err
	}
	return s.dropRemains(ctx)
}

// eraseUser also serves for an asker who has no account, as one of the command line has not.
func (s *Server) eraseUser(r *request) error {
	ctx, name := context.WithoutCancel(r.Context()), r.PathValue("user")
	if name == r.user.Name {
		return errSelf
	}
	// The account goes first, so that it starts no run meanwhile.
	var found int64
	for _, statement := range []string{"DELETE FROM tokens WHERE owner = $1", "DELETE FROM users WHERE name = $1", "DELETE FROM tickets WHERE asker = $1"} {
		deleted, err := exec(ctx, s.db, statement, name)
		if err != nil {
			return err
		}
		found += deleted
	}
	runs, err := rows(ctx, s.db, sqlrows.Column[string], "SELECT id FROM runs WHERE asker = $1 AND root = ''", name)
	if err != nil {
		return err
	}
	if found == 0 && len(runs) == 0 {
		return fmt.Errorf("user %s: %w", name, warrant.ErrNotFound)
	}
	return s.erase(ctx, runs...)
}

type settings struct {
	// KeepDays is how long a run is kept after it has ended, and 0 for ever.
	KeepDays int `json:"keep_days"`
}

func (s *Server) settings(ctx context.Context) (settings, error) {
	days, err := setting[int](ctx, s.db, "keep_days")
	return settings{days}, err
}

func (s *Server) putSettings(r *request) (settings, error) {
	body, err := decode[struct {
		KeepDays *int `json:"keep_days"`
	}](r, true)
	if err != nil || body.KeepDays == nil || *body.KeepDays < 0 || *body.KeepDays > maxDays {
		return settings{}, cmp.Or(err, refuse(http.StatusBadRequest, "keep_days is from 1 to %d, or 0 for ever", maxDays))
	}
	if err := putSetting(r.Context(), s.db, "keep_days", strconv.Itoa(*body.KeepDays)); err != nil {
		return settings{}, err
	}
	return settings{*body.KeepDays}, s.prune(r.Context())
}

func (s *Server) prune(ctx context.Context) error {
	set, err := s.settings(ctx)
	if err != nil || set.KeepDays == 0 {
		return err
	}
	pruned, err := s.db.Prune(ctx, time.Now().Add(-time.Duration(set.KeepDays)*day))
	if pruned > 0 {
		s.overviews.forget()
		s.options.Log.Info("old runs deleted", "runs", pruned, "keep_days", set.KeepDays)
	}
	return err
}

// dropRemains ends each round of deleting. SQLite's log still has the old pages,
// and cannot be emptied while another process reads, so tidy comes back to it.
func (s *Server) dropRemains(ctx context.Context) error {
	_, err := exec(ctx, s.db, "DELETE FROM feedback WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = run)")
	if err == nil {
		_, err = s.db.Scrub(ctx)
	}
	return err
}

// tidy deletes what has outlived its use, and keeps the overview fresh.
func (s *Server) tidy(ctx context.Context) error {
	pruning := s.prune(ctx)
	_, tokens := exec(ctx, s.db, "DELETE FROM tokens WHERE NOT "+unexpired, time.Now().UnixMicro())
	_, notices := exec(ctx, s.db, "DELETE FROM notices WHERE NOT EXISTS (SELECT 1 FROM tasks WHERE id = task AND "+taskIsOpen+")")
	_, counting := s.overview(ctx)
	return cmp.Or(pruning, tokens, notices, s.dropRemains(ctx), counting)
}
