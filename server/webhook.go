package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/web"
)

const (
	// noticeRetry is how long a notice stays with the process that claimed it.
	noticeRetry = time.Minute
	// noticeWindow bounds the search for new tasks, however many are parked.
	noticeWindow = 2000
)

type webhook struct {
	client *web.Client
	slack  bool
	wake   chan struct{}
	retry  time.Duration
}

func newWebhook(address string) (*webhook, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, errors.New("the webhook is not an http or https URL")
	}
	// The path of a webhook is its secret.
	client, err := web.New(address, nil, nil, u.EscapedPath())
	if err != nil {
		return nil, fmt.Errorf("the webhook: %w", err)
	}
	client.URL = u.Scheme + "://" + u.Host
	return &webhook{client, u.Hostname() == "hooks.slack.com", make(chan struct{}, 1), noticeRetry}, nil
}

// announce tells the webhook of each task of the last day that needs a person,
// whichever process made it. A notice is claimed in the database before it is
// sent, so that one process sends it, and another does if that one fails.
func (s *Server) announce(ctx context.Context) (failure error) {
	type notice struct {
		task  string
		stamp int64 // tells one failure of a task from the next
	}
	now := time.Now()
	due, err := rows(ctx, s.db, func(n *notice) []any { return []any{&n.task, &n.stamp} }, `SELECT id, stamp FROM (
			SELECT t.n, t.id, CASE WHEN t.status = 'failed' THEN updated ELSE 0 END AS stamp
			FROM (SELECT n, id, run, status FROM tasks WHERE n > (SELECT MAX(n) FROM tasks) - $1 AND status = 'pending_approval'
				UNION ALL SELECT n, id, run, status FROM tasks WHERE status = 'failed') AS t
			CROSS JOIN runs WHERE runs.id = t.run AND runs.status <> 'running' AND updated > $2) AS waiting
		WHERE NOT EXISTS (SELECT 1 FROM notices WHERE task = id AND notices.stamp = waiting.stamp AND (due = 0 OR due > $3)) ORDER BY n`,
		noticeWindow, now.Add(-day).UnixMicro(), now.UnixMicro())
	if err != nil {
		return err
	}
	for _, n := range due {
		claimed, err := exec(ctx, s.db, `INSERT INTO notices VALUES ($1, $2, $3) ON CONFLICT (task, stamp)
			DO UPDATE SET due = $3 WHERE notices.due BETWEEN 1 AND $4`, n.task, n.stamp, time.Now().Add(s.webhook.retry).UnixMicro(), time.Now().UnixMicro())
		if err == nil && claimed > 0 {
			if err = s.tell(ctx, n.task, n.stamp); err == nil {
				_, err = exec(context.WithoutCancel(ctx), s.db, "UPDATE notices SET due = 0 WHERE task = $1 AND stamp = $2", n.task, n.stamp)
			}
		}
		if err != nil { // the rest wait too, as the receiver may be down or asking for a slower pace
			return err
		}
	}
	return nil
}

// tell sends one body that suits both kinds of receiver: Slack and its likes read "text", and a program the rest.
func (s *Server) tell(ctx context.Context, id string, stamp int64) error {
	task, err := warrant.LoadTask(ctx, s.db, id)
	if err != nil {
		return err
	}
	var home string
	if s.options.PublicURL == "" { // the server may have started since, or moved
		if home, err = LastPublicURL(ctx, s.db); err != nil {
			return err
		}
	}
	link, need := cmp.Or(home, s.link(""))+"/tasks/"+task.ID, "needs approval"
	if task.Status == warrant.TaskFailed {
		need = "failed, and needs a person"
	}
	// Nothing that an asker or a model wrote is sent: it could ping a channel, and a channel is a wider audience.
	text := fmt.Sprintf("%s %s: %s, asked by %s. ", task.ID, need, task.Tool, cmp.Or(web.Line(task.Asker, 200), "someone"))
	body := map[string]string{"text": strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text) + link}
	if !s.webhook.slack {
		body["task"], body["status"], body["run"] = task.ID, string(task.Status), warrant.RootID(task.Run)
		body["tool"], body["asker"], body["url"] = task.Tool, task.Asker, link
	}
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err = s.webhook.client.Do(ctx, web.Request{Body: data, Write: true, Key: fmt.Sprintf("%s-%d", task.ID, stamp)}, 1000)
	return err
}
