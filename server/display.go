package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"example.com/warrant"
	"example.com/warrant/internal/web"
)

func templateFuncs() template.FuncMap {
	return template.FuncMap{
		"markdown": renderAnswer, "words": words, "gist": gist, "exact": exact, "line": web.Line, "pathEscape": url.PathEscape,
		"state": state, "cost": cost, "duration": duration, "change": change, "caption": caption,
		"sentence": func(text string) string { return capital(text) + "." },
		"when": func(t time.Time) template.HTML {
			return template.HTML(t.UTC().Format(`<time datetime="2006-01-02T15:04:05Z">2 Jan 2006, 15:04 UTC</time>`))
		},
		"is":      func(b *bool, want bool) bool { return b != nil && *b == want },
		"percent": func(part, whole int) int { return (200*part + whole) / max(2*whole, 1) },
		"plus":    func(a, b int) int { return a + b },
	}
}

func capital(text string) string {
	for _, first := range text {
		return string(unicode.ToUpper(first)) + strings.TrimPrefix(text, string(first))
	}
	return ""
}

// words turns a name such as search_guides into "Search guides".
func words(name string) string { return capital(strings.ReplaceAll(web.Line(name, 80), "_", " ")) }

// gist is a call's first argument, which mostly says what the call is about.
func gist(arguments json.RawMessage) (text string) {
	parsed := gjson.ParseBytes(arguments)
	parsed.ForEach(func(_, value gjson.Result) bool {
		text = value.String()
		return false
	})
	return web.Line(cmp.Or(parsed.Get("title").String(), text), 100)
}

// exact spells out the characters that would be unseen, or would reorder what is seen.
func exact(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "‹U+%04X›", r)
		}
	}
	return out.String()
}

// state words a run's or a task's status.
func state(status any) string {
	name := fmt.Sprint(status)
	return cmp.Or(map[string]string{"running": "Working", "needs_info": "Unanswered", "pending_approval": "Waiting for approval"}[name], capital(name))
}

func cost(u warrant.Usage) string {
	switch {
	case u.Cost != nil && *u.Cost > 0:
		return fmt.Sprintf("$%.4f", *u.Cost)
	case u.Cost == nil && u.InputTokens+u.OutputTokens > 0:
		return "not known"
	}
	return "$0"
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(d.Milliseconds(), 0))
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f h", d.Hours())
}

// caption says where in its document a source stands, or else how its quote begins.
func caption(source warrant.Source) string {
	place := strings.Trim(strings.TrimPrefix(source.Heading, source.Title), " >›")
	if source.Page > 0 {
		place = strings.TrimPrefix(fmt.Sprintf("%s, page %d", place, source.Page), ", ")
	}
	return cmp.Or(place, web.Line(plainText(source.Quote), 200))
}

func change(c warrant.Change) string { return capital(exact(c.String())) }

// A field is one argument of a task.
type field struct {
	Name string
	// Text is the value as a person reads it, and Raw as JSON. Both are empty for an argument left out.
	Text, Raw string
	IsText    bool
	Choices   []string
}

// Fields are the task's arguments, the required ones first, and then those that its schema also allows.
func (t taskView) Fields() (fields []field) {
	properties := gjson.GetBytes(t.spec.Schema, "properties")
	add := func(name string, value gjson.Result) {
		schema := properties.Get(gjson.Escape(name))
		f := field{Name: name, Text: value.Raw, Raw: value.Raw}
		if f.IsText = value.Type == gjson.String || !value.Exists() && schema.Get("type").Str == "string"; f.IsText {
			f.Text = value.Str
			for _, choice := range schema.Get("enum").Array() {
				f.Choices = append(f.Choices, choice.String())
			}
		}
		fields = append(fields, f)
	}
	for name, value := range gjson.ParseBytes(t.Arguments).ForEach {
		add(name.Str, value)
	}
	for name := range properties.ForEach {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.Name == name.Str }) {
			add(name.Str, gjson.Result{})
		}
	}
	required := gjson.GetBytes(t.spec.Schema, "required").Array()
	place := func(f field) uint {
		return uint(slices.IndexFunc(required, func(name gjson.Result) bool { return name.Str == f.Name })) // -1 sorts last
	}
	slices.SortStableFunc(fields, func(a, b field) int { return cmp.Compare(place(a), place(b)) })
	return fields
}

// Decidable reports whether the task waits for a decision that this user may make.
func (t taskView) Decidable() bool {
	return t.Refusal == "" && (t.Status == warrant.TaskPending || t.Status == warrant.TaskFailed)
}

// seesEvidence gives the start of each guide and status that the run had retrieved, once.
func (u User) seesEvidence(root *warrant.Run) (evidence []citation) {
	for _, source := range root.Evidence() {
		var link string
		if source.Kind == "document" {
			link = guidePath(root.Agent, source.ID)
		}
		// The text of any other tool's result is for staff alone.
		if (u.isStaff() || link != "") && !slices.ContainsFunc(evidence, func(e citation) bool { return e.ID == source.ID }) {
			evidence = append(evidence, citation{warrant.Source{ID: source.ID, Title: source.Title, Text: fmt.Sprintf("%.1500s", source.Text)}, link})
		}
	}
	return evidence
}

// Link leads the asker to the conversation that made the task.
func (t taskView) Link() string {
	if t.session == "" || strings.HasPrefix(t.Run, "mcp-") {
		return "/tasks/" + t.ID
	}
	return "/?session=" + url.QueryEscape(t.session) + "#" + t.Run
}

// A bar is one day of the overview's chart, which is 100 high.
type bar struct {
	tally
	X     int
	Parts []barPart
}

type barPart struct {
	Class     string
	Y, Height float64
}

// Most is the top of the chart.
func (o *overview) Most() (most int) {
	for _, day := range o.Days {
		most = max(most, day.Sum())
	}
	return max(most+most%2, 2)
}

// Bars are the days, stacked.
func (o *overview) Bars() (bars []bar) {
	scale := 100 / float64(o.Most())
	for i, day := range o.Days {
		b, y := bar{tally: day, X: 10 * i}, 100.0
		for j, n := range []int{day.Answered, day.Escalated, day.Unanswered} {
			y -= float64(n) * scale
			b.Parts = append(b.Parts, barPart{[]string{"answered", "pending_approval", "needs_info"}[j], y, float64(n) * scale})
		}
		bars = append(bars, b)
	}
	return bars
}
