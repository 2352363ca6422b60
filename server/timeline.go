package server

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/warrant"
	"example.com/warrant/internal/web"
)

// maxDetail bounds one result on a page. The event stream has it whole.
const maxDetail = 20000

// A moment is one line of a run's timeline.
type moment struct {
	At time.Duration
	// Class colours the line, like the status of that name.
	Class, Title, Note string
	// Detail is folded away under its Label.
	Label, Detail string
	Link          string
	Child         []moment
}

// timeline tells a run's events as the user may see them, with each child's inside.
func timeline(user User, run *warrant.Run, began time.Time) (moments []moment) {
	for _, e := range run.Events {
		m := describe(user.sees(e))
		if e.Kind == warrant.EventDelegated {
			if i := slices.IndexFunc(run.Children, func(c *warrant.Run) bool { return c.ID == e.Name }); i >= 0 {
				child := run.Children[i]
				m = moment{Title: "Handed to " + child.Agent, Note: usage(child.Usage), Child: timeline(user, child, began)}
			}
		}
		if m.At, m.Detail = e.Time.Sub(began), web.Clip(m.Detail, maxDetail); m.Title != "" {
			moments = append(moments, m)
		}
	}
	return moments
}

func usage(u warrant.Usage) string {
	text := fmt.Sprintf("%d tokens in, %d out", u.InputTokens, u.OutputTokens)
	if u.Cost != nil && *u.Cost > 0 {
		text += ", " + cost(u)
	}
	return text
}

func describe(e warrant.Event) moment {
	switch e.Kind {
	case warrant.EventAsked:
		return moment{Title: "Asked", Note: web.Line(e.Input.Question, 200)}
	case warrant.EventStarted:
		if e.Setup != nil {
			return moment{Title: "Started", Note: e.Setup.Model, Label: "Instructions", Detail: e.Setup.Instructions}
		}
	case warrant.EventReplied:
		return describeReply(e)
	case warrant.EventToolDone:
		m := moment{Title: words(e.Step.Name), Note: duration(e.Took), Label: "Result", Detail: e.Step.Result.Text}
		var found []string
		for _, source := range e.Step.Result.Sources {
			if !slices.Contains(found, source.ID) {
				found = append(found, source.ID)
			}
		}
		if e.Step.Error != "" {
			m.Class, m.Note = "failed", web.Line(e.Step.Error, 300)
		} else if found != nil {
			m.Note += " · " + strings.Join(found, ", ")
		}
		return m
	case warrant.EventTask:
		return moment{
			Class: string(e.Change.Status), Title: e.Change.Task, Note: change(*e.Change), Link: "/tasks/" + e.Change.Task,
			Label: "Arguments", Detail: exact(string(e.Change.Arguments)),
		}
	case warrant.EventCheckFailed:
		return moment{Class: "failed", Title: "Check failed: " + e.Name, Note: e.Text}
	case warrant.EventFellBack:
		return moment{Class: "needs_info", Title: "Fixed rules took over from the model"}
	case warrant.EventCompacted:
		return moment{Title: "Older messages left out", Note: "to fit the model's window"}
	case warrant.EventRecorded:
		return moment{Title: "Recorded " + e.Name, Label: "Value", Detail: string(e.Value)}
	case warrant.EventEnded:
		return moment{Class: string(e.Outcome.Status), Title: state(e.Outcome.Status), Label: "Outcome", Detail: e.Outcome.Answer}
	}
	return moment{}
}

func describeReply(e warrant.Event) moment {
	reply, who := e.Reply, "The model"
	notes := []string{duration(e.Took), usage(reply.Usage)}
	if reply.Runtime {
		who, notes = "Code", nil
	}
	m := moment{Title: who + " drafted an answer", Label: "Draft, before the checks", Detail: reply.Text}
	var names []string
	for _, call := range reply.Calls {
		names = append(names, web.Line(call.Name, 80))
		m.Title, m.Label = who+" called "+strings.Join(names, ", "), "Arguments"
		m.Detail = strings.TrimSpace(fmt.Sprintf("%s\n%s %s", m.Detail, call.Name, call.Arguments))
	}
	for _, repair := range reply.Repairs {
		notes = append(notes, "repaired: "+repair)
	}
	m.Note = strings.Join(notes, " · ")
	return m
}

// checksOf says in a few words how a run's drafts fared. The journal records only failures.
func (s *Server) checksOf(run *warrant.Run) string {
	failed, drafted := 0, false
	for _, e := range run.Events {
		if e.Kind == warrant.EventCheckFailed {
			failed++
		}
		drafted = drafted || e.Reply != nil && len(e.Reply.Calls) == 0
	}
	agent, err := s.agent(run.Agent)
	switch {
	case failed > 0:
		return fmt.Sprintf("%d failed", failed)
	case drafted && run.Status == warrant.Answered && err == nil && len(agent.Checks) > 0:
		return "passed"
	}
	return "none ran"
}
