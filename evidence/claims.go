package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
)

const (
	gap       = "[removed]"
	cutNotice = "Part of this answer was removed, because the sources do not support it."
	// maxQuoteBytes bounds a citation's quote.
	maxQuoteBytes = 600
)

// Claims returns the check that the cited sources support what an answer says
// (see [Support]). It gives each citation its quote, heading and page. An answer
// that passes is left word for word. One that fails is cut down to what is
// supported, with each gap marked, unless that would no longer answer. A
// follow-up question may hold no command, address or phone number of its own.
func Claims() warrant.Check {
	return warrant.Check{Name: "claims", FollowUp: followUpProblem, Judge: func(_ context.Context, run *warrant.Run, draft warrant.Draft) (warrant.Verdict, error) {
		retrieved := run.Evidence()
		cited, problem := resolve(draft.Sources, retrieved)
		if problem != "" {
			return warrant.Verdict{Problem: problem}, nil
		}
		asked, sources := userWords(run), bearingOn(cited, retrieved)
		claims := Support(asked, draft.Text, sources)
		if len(claims) == 0 && draft.Text != "" {
			return warrant.Verdict{Problem: "Your answer states nothing that the sources say. Answer in full sentences, from the sources. " + orAsk}, nil
		}
		if !slices.ContainsFunc(claims, Claim.failed) {
			return warrant.Verdict{Draft: &warrant.Draft{Text: draft.Text, Sources: quoted(cited, claims)}}, nil
		}
		var uncited []Claim
		if all := bearingOn(retrieved, retrieved); len(all) > len(sources) {
			uncited = Support(asked, draft.Text, all)
		}
		verdict := warrant.Verdict{Problem: repairRequest(claims, uncited, cited)}
		if stillAnswers(run.Question, claims) {
			verdict.Draft = &warrant.Draft{Text: cut(draft.Text, claims), Sources: quoted(cited, claims)}
		}
		return verdict, nil
	}}
}

// followUpProblem keeps advice from reaching the user in the form of a question.
func followUpProblem(run *warrant.Run, question string) string {
	if len(question) > MaxTextBytes {
		return "the question is too long to check"
	}
	known := []string{userWords(run)}
	for _, step := range run.Steps {
		known = append(known, step.Name, step.Error) // a question may say what failed
	}
	c := newCorpus(strings.Join(known, "\n"), run.Evidence())
	for _, s := range segment(question) {
		text := question[s.start:s.end]
		if s.form == code && !c.holdsLine(text) {
			return notExact(text)
		}
		_, _, missing := c.literals(text)
		for _, literal := range missing {
			// A bare name, such as "Win11", tells the user to do nothing.
			if strings.ContainsAny(literal, ` ./\@=|`) || isOption(literal) || len(onlyDigits(literal)) >= 7 {
				return notExact(literal)
			}
		}
	}
	return ""
}

// userWords is what the user has said in this conversation. An answer may repeat it.
func userWords(run *warrant.Run) string {
	said := []string{run.Question, run.Asker}
	for _, turn := range run.Earlier {
		said = append(said, turn.Question)
	}
	return strings.Join(said, "\n\n")
}

// bearingOn picks the passages of the cited sources, the session's done tasks,
// and every status: leaving one uncited must not be a way to contradict it.
func bearingOn(cited, retrieved []warrant.Source) []warrant.Source {
	var sources []warrant.Source
	seen := map[[2]string]bool{}
	for _, source := range retrieved {
		if key := [2]string{source.ID, source.Text}; source.Kind == kindStatus || source.Kind == kindTask || !seen[key] && hasID(cited, source.ID) {
			sources, seen[key] = append(sources, source), true
		}
	}
	return sources
}

// repairRequest says what to do about each failed claim. uncited are the claims
// as all that was retrieved supports them.
func repairRequest(claims, uncited []Claim, cited []warrant.Source) string {
	failed := slices.DeleteFunc(slices.Clone(claims), func(claim Claim) bool { return !claim.failed() })
	holders := map[int]string{}
	for _, claim := range uncited {
		if !hasID(cited, claim.Source.ID) {
			holders[claim.Start] = claim.Source.ID
		}
	}
	var request strings.Builder
	request.WriteString("The sources that you cited do not support these parts of your answer:\n")
	for _, claim := range failed[:min(len(failed), maxListed)] {
		fmt.Fprintf(&request, "- %.160q: %s.", claim.Text, claim.Problem)
		if id := holders[claim.Start]; id != "" {
			fmt.Fprintf(&request, " Add %s to your Sources line.", id)
		} else if len(claim.ties) > 0 && !strings.Contains(claim.Problem, `: "`) { // unless it quotes the source already
			fmt.Fprintf(&request, " The closest text is %.200q.", collapse(claim.ties[0].text()))
		}
		request.WriteString("\n")
	}
	return request.String() + "Give the whole answer again, with its Sources line. Put each of these parts in the source's own words, or leave it out. " + orAsk
}

// quoted gives each citation the passage that carries most of the answer.
func quoted(cited []warrant.Source, claims []Claim) []warrant.Source {
	cited = slices.Clone(cited)
	for _, claim := range claims {
		if claim.Problem == "" && claim.Source.Kind == kindStatus && !hasID(cited, claim.Source.ID) {
			cited = append(cited, claim.Source)
		}
	}
	for i, source := range cited {
		var ties []tie
		for _, claim := range claims {
			for _, t := range claim.ties {
				if claim.Problem == "" && t.source.ID == source.ID {
					ties = append(ties, t)
				}
			}
		}
		if len(ties) > 0 {
			slices.SortStableFunc(ties, func(a, b tie) int { return b.strength - a.strength })
			best := ties[0]
			for _, t := range ties[1:] {
				start, end := min(best.start, t.start), max(best.end, t.end)
				if t.source == best.source && t.heading == best.heading && end-start <= maxQuoteBytes {
					best.start, best.end = start, end
				}
			}
			cited[i] = best.citation()
		}
		cited[i].Text = ""
	}
	return cited
}

// stillAnswers reports whether the supported claims are a fair part of the
// answer, and speak to the question at least as well as the others did.
func stillAnswers(question string, claims []Claim) bool {
	var keptBytes, lostBytes int
	var kept, lost strings.Builder
	for _, claim := range claims {
		if claim.Problem == "" {
			keptBytes += len(claim.Text)
			fmt.Fprintln(&kept, claim.Text)
		} else {
			lostBytes += len(claim.Text)
			fmt.Fprintln(&lost, claim.Text)
		}
	}
	if keptBytes < lostBytes || keptBytes == 0 {
		return false
	}
	if claims[0].Problem == "" {
		return true // answers lead with the answer
	}
	r := reader{}
	asked := topics(r.read(question, isEnglish(question)))
	bearing := func(text string) int { return shared(asked, topics(r.read(text, isEnglish(text)))) }
	return bearing(kept.String()) > bearing(lost.String())
}

// cut takes out the failed claims. Each leaves a mark where it stood, so that
// no procedure looks whole without one of its steps.
func cut(text string, claims []Claim) string {
	var out strings.Builder
	at := 0
	for _, claim := range claims {
		if claim.Problem == "" {
			continue
		}
		if between := text[at:claim.Start]; at == 0 || strings.Trim(between, " ") != "" {
			out.WriteString(between + gap)
		}
		at = claim.End
	}
	return out.String() + text[at:] + "\n\n" + cutNotice
}
