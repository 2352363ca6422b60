package knowledge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/warrant"
)

type searchInput struct {
	Query string `json:"query" jsonschema:"The question, or its key words and any exact error message."`
}

type readInput struct {
	DocID string `json:"doc_id" jsonschema:"The guide's id, as search_guides gives it."`
	Page  int    `json:"page,omitempty" jsonschema:"Which page of a long guide. The first is 1."`
}

// Tools returns search_guides and read_guide.
func (x *Index) Tools() []*warrant.Tool {
	return []*warrant.Tool{
		warrant.NewTool(warrant.Tool{
			Name:        "search_guides",
			Description: "Search the guides. Returns the passages that fit best, each with its guide's id.",
			Read:        true,
		}, x.searchGuides),
		warrant.NewTool(warrant.Tool{
			Name:        "read_guide",
			Description: "Read a guide by its id. A long guide comes one page at a time.",
			Read:        true,
			Recall:      x.recall,
		}, x.readGuide),
	}
}

func (x *Index) searchGuides(ctx context.Context, in searchInput) (warrant.Result, error) {
	if strings.TrimSpace(in.Query) == "" {
		return warrant.Result{}, errors.New("the query is empty")
	}
	q, matches, err := x.find(ctx, in.Query, conversation(warrant.Current(ctx).Run), 0)
	if err != nil {
		return warrant.Result{}, err
	}
	return present(in.Query[:min(len(in.Query), maxQueryBytes)], q, matches), nil
}

// conversation gives the latest questions before run's, latest first.
func conversation(run *warrant.Run) (earlier []string) {
	if run == nil {
		return nil
	}
	for _, turn := range slices.Backward(run.Earlier) {
		earlier = append(earlier, turn.Question)
	}
	return earlier[:min(len(earlier), 3)]
}

func (x *Index) readGuide(ctx context.Context, in readInput) (warrant.Result, error) {
	d, pages, err := x.pages(ctx, strings.TrimSpace(in.DocID))
	if errors.Is(err, ErrNotFound) {
		return warrant.Result{}, fmt.Errorf("%w; search_guides gives the ids", err)
	} else if err != nil {
		return warrant.Result{}, err
	}
	if in.Page < 0 || in.Page > len(pages) {
		return warrant.Result{}, fmt.Errorf("%s has no page %d; its last is %d", d.ID, in.Page, len(pages))
	}
	number := max(in.Page, 1)
	passages := pages[number-1]
	var sources []warrant.Source
	for from, to := 0, 1; from < len(passages); to++ {
		if to < len(passages) && passages[to].printed == passages[from].printed {
			continue
		}
		source := document(d.ID, d.Title, excerpt(passages, from, to))
		if source.Page = passages[from].printed; number > 1 {
			source.Heading = passages[from].heading
		}
		if from = to; source.Text != "" {
			sources = append(sources, source)
		}
	}
	result := warrant.Result{Text: dataNotice, Sources: sources}
	for _, source := range sources {
		result.Text += fence(source, "")
	}
	if number < len(pages) {
		result.Text += fmt.Sprintf("This is page %d of %d. The guide goes on: call read_guide with page %d.\n", number, len(pages), number+1)
	}
	return result, nil
}

// recall asks for the page that a cited passage stands on.
func (x *Index) recall(source warrant.Source) json.RawMessage {
	if source.Kind != "document" {
		return nil
	}
	in := readInput{DocID: source.ID}
	_, pages, err := x.pages(context.Background(), source.ID)
	if err != nil {
		return nil
	}
	cited := func(p passage) bool { return p.heading == source.Heading && p.printed == source.Page }
	if n := slices.IndexFunc(pages, func(page []passage) bool { return slices.ContainsFunc(page, cited) }); n > 0 {
		in.Page = n + 1
	}
	arguments, _ := json.Marshal(in)
	return arguments
}
