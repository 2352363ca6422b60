package server

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"example.com/warrant"
	"example.com/warrant/knowledge"
)

const (
	overviewDays = 30
	gapQuestions = 1000 // the latest unanswered ones
	gapsShown    = 20
	gapExamples  = 5
	// overviewPatience is how long a request waits for a new count before it takes the last.
	overviewPatience = 10 * time.Millisecond
)

// An overview is how the last days' questions went.
type overview struct {
	Counted    time.Time `json:"counted"`
	Total      tally     `json:"total"`
	Days       []tally   `json:"days"`
	Helpful    int       `json:"helpful"`
	NotHelpful int       `json:"not_helpful"`
	Gaps       []gap     `json:"gaps"`
	// Unhelpful are the latest answers that their askers marked so.
	Unhelpful []runRow `json:"unhelpful"`

	took time.Duration
}

// A tally counts runs that have an outcome. Escalated ones made a task; unanswered ones needed more, stopped or failed.
type tally struct {
	Day        string `json:"day,omitempty"`
	Answered   int    `json:"answered"`
	Unanswered int    `json:"unanswered"`
	Escalated  int    `json:"escalated"`
}

func (t *tally) add(u tally) {
	t.Answered, t.Unanswered, t.Escalated = t.Answered+u.Answered, t.Unanswered+u.Unanswered, t.Escalated+u.Escalated
}

// Sum is for the page.
func (t tally) Sum() int { return t.Answered + t.Unanswered + t.Escalated }

type gap struct {
	Topic string            `json:"topic"`
	Count int               `json:"count"`
	Runs  []warrant.RunInfo `json:"runs"`
}

// overviews keeps the last count, since counting takes longer the more runs there are.
type overviews struct {
	counting  singleflight.Group
	mu        sync.Mutex
	last      *overview
	forgotten time.Time
}

// forget drops a count that may quote erased questions.
func (o *overviews) forget() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.last, o.forgotten = nil, time.Now()
	o.counting.Forget("")
}

func (s *Server) getOverview(r *request) (*overview, error) { return s.overview(r.Context()) }

func (s *Server) overview(ctx context.Context) (*overview, error) {
	o := &s.overviews
	o.mu.Lock()
	last := o.last
	o.mu.Unlock()
	var impatient <-chan time.Time
	if last != nil {
		if last.took > overviewPatience && time.Since(last.Counted) < 20*last.took { // counting may take a twentieth of the time
			return last, nil
		}
		impatient = time.After(overviewPatience)
	}
	select {
	case result := <-o.counting.DoChan("", func() (any, error) {
		counted, err := s.count(s.life)
		o.mu.Lock()
		defer o.mu.Unlock()
		if err == nil && counted.Counted.After(o.forgotten) {
			o.last = counted
		}
		return counted, err
	}):
		return result.Val.(*overview), result.Err
	case <-impatient:
		return last, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// count goes by days of the server's time zone.
func (s *Server) count(ctx context.Context) (*overview, error) {
	now := time.Now()
	first := time.Date(now.Year(), now.Month(), now.Day()-overviewDays+1, 0, 0, 0, 0, time.Local)
	o := &overview{Counted: now, Days: make([]tally, overviewDays), Gaps: []gap{}}
	for i := range o.Days {
		o.Days[i].Day = first.AddDate(0, 0, i).Format(time.DateOnly)
	}
	type group struct {
		quarter   int64 // of an hour, by which every time zone's days begin
		status    warrant.Status
		escalated bool
		runs      int
	}
	groups, err := rows(ctx, s.db, func(g *group) []any { return []any{&g.quarter, &g.status, &g.escalated, &g.runs} },
		`SELECT created / 900000000, status, status = 'pending_approval' OR id IN (
			SELECT COALESCE(NULLIF(root, ''), runs.id) FROM tasks JOIN runs ON runs.id = run WHERE tasks.status IN ('done', 'rejected')), COUNT(*)
		FROM runs WHERE root = '' AND status <> 'running' AND created >= $1 GROUP BY 1, 2, 3`, first.UnixMicro())
	if err != nil {
		return nil, err
	}
	byDay := map[string]*tally{}
	for i := range o.Days {
		byDay[o.Days[i].Day] = &o.Days[i]
	}
	for _, g := range groups {
		t := tally{Unanswered: g.runs}
		if g.escalated {
			t = tally{Escalated: g.runs}
		} else if g.status == warrant.Answered {
			t = tally{Answered: g.runs}
		}
		if day := byDay[time.Unix(g.quarter*900, 0).Format(time.DateOnly)]; day != nil {
			day.add(t)
			o.Total.add(t)
		}
	}
	err = s.addOpinions(ctx, o, filter{" AND created >= $1", []any{first.UnixMicro()}})
	o.took = time.Since(now)
	return o, err
}

// addOpinions adds the feedback and the gaps in the guides, for the runs of the period.
func (s *Server) addOpinions(ctx context.Context, o *overview, period filter) error {
	err := s.db.SQL().QueryRowContext(ctx, "SELECT COALESCE(SUM(helpful), 0), COALESCE(SUM(1 - helpful), 0) FROM feedback JOIN runs ON id = run"+period.where,
		period.args...).Scan(&o.Helpful, &o.NotHelpful)
	if err != nil {
		return err
	}
	if o.Unhelpful, err = s.runRows(ctx, filter{period.where + " AND id IN (SELECT run FROM feedback WHERE helpful = 0)", period.args}, gapsShown); err != nil {
		return err
	}
	unanswered, err := s.runRows(ctx, filter{period.where + " AND status = 'needs_info'", period.args}, gapQuestions)
	runs := make([]warrant.RunInfo, len(unanswered))
	for i, run := range unanswered {
		runs[i] = run.RunInfo
	}
	gaps := knowledge.Gaps(runs)
	for _, g := range gaps[:min(len(gaps), gapsShown)] {
		o.Gaps = append(o.Gaps, gap{g.Topic, len(g.Runs), g.Runs[:min(len(g.Runs), gapExamples)]})
	}
	return err
}
