package research

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/internal/keywords"
	"example.com/warrant/team"
)

// report puts together what the steps gave. Only a checked text is its body.
func (j *job) report() warrant.Outcome {
	s := j.shelf()
	outcome := warrant.Outcome{Status: warrant.Answered}
	var draft, body, notice string
	for i, work := range j.done {
		j.noteTroubles(s, i+1, work)
		switch {
		case j.Role == Researcher && hasText(work):
			body = s.cite(j.topic, work.Run.Outcome)
		case work.Role == Researcher:
		case work.Run.Status == warrant.Answered:
			if body = work.Run.Answer; work.Role == Writer {
				draft = body
			}
		case refused(work.Run):
			j.digest = "the " + work.Role + "'s text did not pass the checks"
		default:
			j.digest, outcome.Status = "the "+work.Role+" could not finish", work.Run.Status
		}
	}
	digested := body == ""
	if body != "" && j.digest != "" {
		notice = "**This is an unedited draft:** " + j.digest + "."
	} else if digested {
		body = s.digest()
		notice = "**This is a digest of quoted findings, not a written report:** " + cmp.Or(j.digest, "the researcher gave no notes that passed the checks") + "."
	}
	if body == "" {
		outcome.Status, notice = j.emptyHanded()
	}

	title := "# " + literal(j.topic)
	if headingLevel(body) == 1 {
		title, body, _ = strings.Cut(body, "\n")
	}
	var cited shelf // in the order of first citation, which gives the report's own numbers
	renumber := func(numbers []int) (marks string) {
		for _, n := range numbers {
			if !slices.Contains(cited, s[n-1]) {
				cited = append(cited, s[n-1])
			}
			marks += fmt.Sprintf("[%d]", slices.Index(cited, s[n-1])+1)
		}
		return marks
	}
	parts := []string{replaceCitations(title, renumber), notice, strings.TrimSpace(replaceCitations(body, renumber))}
	parts = append(parts, cited.references(), j.limitations(cited), j.steps(), s.trail(draft, cited, digested))
	outcome.Answer = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	for _, ref := range cited {
		outcome.Sources = append(outcome.Sources, warrant.Source{ID: ref.ID, Title: ref.Title, Kind: ref.Kind, URL: ref.URL})
	}
	return outcome
}

// cite turns a researcher's notes into a body, without any paragraph that fails the checks.
func (s shelf) cite(topic string, notes warrant.Outcome) string {
	var marks string
	for _, source := range notes.Sources {
		if at := s.index(source.ID); at >= 0 && !strings.Contains(marks, fmt.Sprintf("[%d]", at+1)) {
			marks += fmt.Sprintf("[%d]", at+1)
		}
	}
	kept, _, _ := s.vet(topic, replaceCitations(notes.Answer, func([]int) string { return "" }))
	if kept == "" || marks == "" {
		return ""
	}
	return kept + "\n\nFrom " + marks + "."
}

// emptyHanded keeps "there is nothing" apart from "nobody could look".
func (j *job) emptyHanded() (warrant.Status, string) {
	status := warrant.Failed
	for _, work := range j.done {
		if slices.ContainsFunc(work.Run.Steps, func(s warrant.Step) bool { return s.Error == "" && string(s.Arguments) != "{}" }) {
			status = warrant.NeedsInfo
		}
		if work.Run.Status == warrant.Stopped && !refused(work.Run) {
			return warrant.Stopped, "**There is no report:** a limit was reached first."
		}
	}
	if status == warrant.Failed {
		return status, "**There is no report:** no source could be searched."
	}
	return status, "**There is no report:** nothing was found on this topic. Try other words, or other sources."
}

func (j *job) noteTroubles(s shelf, number int, work team.Work) {
	for _, step := range work.Run.Steps {
		if note := literal(outage(step)); note != "" && !slices.Contains(j.notes, note) {
			j.notes = append(j.notes, note)
		}
	}
	lead := fmt.Sprintf("Step %d (%s)", number, work.Role)
	switch run := work.Run; {
	case run.Status != warrant.Answered && !refused(run):
		j.notes = append(j.notes, fmt.Sprintf("%s ended as %s: %s", lead, run.Status, literal(run.Answer)))
	case run.Status == warrant.Answered && work.Role != Researcher:
		var written string
		for _, e := range run.Events {
			if e.Reply != nil {
				written = e.Reply.Text
			}
		}
		if _, problems, _ := s.vet(j.topic, written); problems != nil {
			j.notes = append(j.notes, fmt.Sprintf("%s: paragraphs removed for failing the checks: %d.", lead, len(problems)))
		}
	}
}

func (s shelf) references() string {
	var list string
	for i, ref := range s {
		where := "`" + strings.ReplaceAll(literal(ref.ID), "`", "'") + "`"
		if strings.HasPrefix(ref.URL, "http") {
			where = "<" + strings.NewReplacer("<", "%3C", ">", "%3E", " ", "%20", "\n", "", "\r", "").Replace(ref.URL) + ">"
		}
		title := strings.TrimRight(literal(cmp.Or(ref.Title, ref.ID)), ".…")
		if !strings.HasSuffix(title, "?") {
			title += "."
		}
		list += fmt.Sprintf("\n%d. %s %s (%s)", i+1, title, where, ref.Kind)
	}
	return section("References", list)
}

func (j *job) limitations(cited shelf) string {
	var list string
	for _, note := range j.notes {
		list += "\n- " + note
	}
	var read strings.Builder
	for _, ref := range cited {
		read.WriteString(ref.Title + " " + ref.Heading + " " + ref.Text + " ")
	}
	missing := interest(keywords.Stems(withoutAddresses(j.topic))).missing(read.String())
	unseen := slices.DeleteFunc(keywords.Of(withoutAddresses(j.topic)), func(word string) bool { return !slices.Contains(missing, strings.Join(keywords.Stems(word), "")) })
	if len(cited) > 0 && len(unseen) > 0 {
		list += "\n- These words of the topic are in none of the cited text: " + strings.Join(unseen, ", ") + "."
	}
	if partly := slices.DeleteFunc(slices.Clone(cited), func(r *reference) bool { return r.Kind == fullText }); len(partly) > 0 {
		list += fmt.Sprintf("\n- References that were read only in part: %d of %d.", len(partly), len(cited))
	}
	return section("Limitations", list)
}

func (j *job) steps() string {
	table := "\n| Step | Task | Role | Chosen by |\n|---|---|---|---|"
	for i, work := range j.done {
		table += fmt.Sprintf("\n| %d | %s | %s | %s |", i+1, withoutLinks(work.Task), work.Role, work.ChosenBy)
	}
	return section("Steps", table)
}

// withoutLinks shows a task, which a model may have written.
func withoutLinks(task string) string {
	return literal(address().ReplaceAllString(task, "(an address)"))
}

// trail follows each source from research to draft to report.
func (s shelf) trail(draft string, cited shelf, digest bool) string {
	if len(s) == 0 {
		return ""
	}
	inDraft, yes := citations(draft), map[bool]string{true: "yes", false: "no"}
	table := "\n| Source | Found in step | In the notes | In the draft | In the report | Lost |\n|---|---|---|---|---|---|"
	for i, ref := range s {
		drafted, final, lost := yes[slices.Contains(inDraft, i+1)], "no", ""
		if draft == "" {
			drafted = "–"
		}
		switch n := slices.Index(cited, ref); {
		case n >= 0:
			final = fmt.Sprintf("[%d]", n+1)
		case digest:
			lost = "not quoted"
		case drafted == "yes":
			lost = "in editing"
		case ref.noted:
			lost = "in writing"
		default:
			lost = "in research"
		}
		table += fmt.Sprintf("\n| %s | %d | %s | %s | %s | %s |", literal(cmp.Or(ref.Title, ref.ID)), ref.step, yes[ref.noted], drafted, final, lost)
	}
	return section("Source trail", table)
}

func section(title, lines string) string {
	if lines == "" {
		return ""
	}
	return "## " + title + "\n" + lines
}
