package status

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/warrant/internal/web"
)

const pageTimeout = 10 * time.Second

type component struct{ ID, Name, Status string }

// An incident has the same shape as a scheduled maintenance.
type incident struct {
	Name, Status string
	Components   []component
	Updates      []struct{ Body string } `json:"incident_updates"` // newest first
}

func statuspage(c Config) (reader, error) {
	address := c.URL
	if u, err := url.Parse(strings.TrimSpace(address)); err == nil && !strings.HasSuffix(u.Path, ".json") {
		u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/api/v2") + "/api/v2/summary.json"
		address = u.String()
	}
	client, err := web.New(address, nil, c.Client, c.Secrets...)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (entries []entry, err error) {
		ctx, cancel := context.WithTimeout(ctx, pageTimeout)
		defer cancel()
		var summary struct {
			Components   []component
			Incidents    []incident
			Maintenances []incident `json:"scheduled_maintenances"`
		}
		if _, err := client.JSON(ctx, web.Request{}, &summary); err != nil {
			return nil, fmt.Errorf("the status page cannot be read: %w", err)
		}
		incidents := slices.Concat(summary.Incidents, summary.Maintenances)
		for _, c := range summary.Components {
			entries = append(entries, entry{id: c.ID, name: c.Name, state: c.Status, note: c.note(incidents)})
		}
		return entries, nil
	}, nil
}

// note gives the latest word on each incident that affects the component now.
func (c component) note(incidents []incident) string {
	var parts []string
	for _, i := range incidents {
		over := slices.Contains([]string{"scheduled", "completed", "resolved", "postmortem"}, i.Status)
		if over || !slices.ContainsFunc(i.Components, func(affected component) bool { return affected.ID == c.ID }) {
			continue
		}
		parts = append(parts, strings.TrimSuffix(i.Name, ".")+".")
		if len(i.Updates) > 0 {
			parts = append(parts, i.Updates[0].Body)
		}
	}
	return strings.Join(parts, " ")
}
