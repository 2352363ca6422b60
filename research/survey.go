package research

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
	"example.com/warrant/internal/keywords"
	"example.com/warrant/knowledge"
)

const (
	surveyTool      = "survey_documents"
	surveyDocuments = 10
	surveyBytes     = 1200 // of a long document
	wholeBytes      = 3000
)

// Survey returns survey_documents. Where search_guides looks for the one guide
// that answers a question, this gives what each of several documents says on a topic.
func Survey(index *knowledge.Index) *warrant.Tool {
	type input struct {
		Query string `json:"query" jsonschema:"A few keywords."`
	}
	spec := warrant.Tool{Name: surveyTool, Description: "Search the user's documents. Gives what each of the closest says on a topic.", Read: true}
	return warrant.NewTool(spec, func(ctx context.Context, in input) (result warrant.Result, _ error) {
		if strings.TrimSpace(in.Query) == "" {
			return result, errors.New("the query is empty")
		}
		hits, err := index.Search(ctx, in.Query, 3*surveyDocuments)
		if err != nil {
			return result, err
		}
		topic := interest(keywords.Stems(in.Query))
		var found []warrant.Source
		for place, hit := range hits {
			document, err := index.Read(ctx, hit.ID)
			if err != nil {
				return result, err
			}
			source := warrant.Source{ID: hit.ID, Title: hit.Title, Kind: fullText, Text: document.Markdown}
			if len(source.Text) > wholeBytes {
				p := topic.passage(hit.Title, source.Text, surveyBytes)
				source.Kind, source.Heading, source.Text = snippet, p.heading, p.text()
				if len(source.Text) > 2*wholeBytes { // one endless paragraph, list or table
					source.Text = cmp.Or(topic.gist(source.Text, surveyBytes), hit.Snippet)
				}
			}
			named := source.Title + " " + source.Heading
			if fit := topic.share(named + " " + source.Text); topic.enough(fit) { // the index also gives weak hits
				source.Score = max(fit+topic.share(named)/2-0.025*float64(place), 0) / 1.5
				found = append(found, source)
			}
		}
		slices.SortStableFunc(found, func(a, b warrant.Source) int { return cmp.Compare(b.Score, a.Score) })
		result.Sources = found[:min(len(found), surveyDocuments)]
		for _, source := range result.Sources {
			result.Text += fmt.Sprintf("id: %s\ntitle: %s\n%s: %s\n\n", source.ID, source.Title, source.Kind, source.Text)
		}
		if result.Sources == nil {
			result.Text = "No document is about this. Try fewer or other words."
		}
		return result, nil
	})
}
