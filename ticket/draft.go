package ticket

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/warrant"
	"example.com/warrant/internal/secret"
	"example.com/warrant/internal/web"
)

// Limits in characters, which together keep a body under Jira's 32,767.
const (
	maxTitle       = 200
	maxDescription = 16000
	maxQuestion    = 4000
	maxItem        = 200
	maxItems       = 15
)

// A draft is the part of a ticket that a model writes.
type draft struct {
	Title       string `json:"title" jsonschema:"the problem in one line"`
	Description string `json:"description" jsonschema:"what happens, and what was tried"`
	Priority    string `json:"priority,omitempty" enum:"low,normal,high" jsonschema:"normal by default; high only when many people cannot work, or for a security incident"`
}

func (d draft) check() error {
	if web.Line(d.Title, maxTitle) == "" {
		return errors.New("the title is empty")
	}
	if n := utf8.RuneCountInString(d.Title + d.Description); n > maxDescription {
		return fmt.Errorf("the title and description have %d characters, and the limit is %d", n, maxDescription)
	}
	return nil
}

// ticket adds what the run knows. Those facts come first and the free text
// last, so that it cannot pose as one of them.
func (d draft) ticket(run *warrant.Run, key string) Ticket {
	t := Ticket{Key: key, Title: web.Line(d.Title, maxTitle), Priority: cmp.Or(d.Priority, "normal"), Asker: web.Line(run.Asker, maxItem)}
	parts := []string{fmt.Sprintf("Asked by: %s\nPriority: %s\nRun: %s", cmp.Or(t.Asker, "not known"), t.Priority, run.ID)}
	section := func(heading string, lines ...string) {
		if text := strings.Join(lines, "\n"); text != "" {
			parts = append(parts, heading+":\n"+text)
		}
	}
	var earlier, guides, statuses []string
	add := func(list *[]string, item string) {
		if item = "- " + web.Line(item, maxItem); len(*list) < maxItems && !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	guide := func(s warrant.Source) string {
		return fmt.Sprintf("%s (%s)", cmp.Or(s.Title, s.ID), cmp.Or(s.URL, s.ID))
	}
	for _, turn := range run.Earlier {
		add(&earlier, secret.Mask(turn.Question))
		for _, s := range turn.Sources {
			if s.Kind == "document" {
				add(&guides, guide(s))
			}
		}
	}
	for _, s := range run.Evidence() {
		switch s.Kind {
		case "document":
			add(&guides, guide(s))
		case "status":
			add(&statuses, s.Text)
		}
	}
	section("Guides already tried or found", guides...)
	section("Service status at the time", statuses...)
	section("Earlier questions", earlier...)
	// The approver sees only the draft, so what code adds must hold no password.
	section("Question", web.Clip(printable(secret.Mask(run.Question)), maxQuestion))
	if whole := web.Line(d.Title, maxDescription); whole != t.Title {
		section("Full title", whole)
	}
	section("Description", printable(d.Description))
	t.Body = strings.Join(parts, "\n\n")
	return t
}

// printable drops control characters, which a terminal would obey and PostgreSQL refuse.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}
