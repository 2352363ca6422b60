package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/warrant/agentfile"
	"example.com/warrant/knowledge"
)

// openIndex opens the agent's documents, without its model, tools or database.
func (a *app) openIndex(ctx context.Context) (*knowledge.Index, error) {
	index, err := agentfile.OpenDocs(ctx, a.agent, a.options)
	if err != nil {
		return nil, inputError{err}
	}
	a.closers = append(a.closers, index.Close)
	return index, nil
}

func (a *app) searchCommand() *cobra.Command {
	var count int
	cmd := &cobra.Command{
		Use:     "search QUERY",
		Short:   "Rank the documents for a query, with no model",
		Example: "  warrant search vpn drops\n  warrant search --docs ./guides -k 3 --json \"new badge\"",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if count < 1 {
				return badInput("-k must be at least 1")
			}
			index, err := a.openIndex(cmd.Context())
			if err != nil {
				return err
			}
			hits, err := index.Search(cmd.Context(), strings.Join(args, " "), count)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(append([]knowledge.Hit{}, hits...))
			}
			if len(hits) == 0 {
				a.log.line(plain, "Nothing was found.")
			}
			for _, hit := range hits {
				a.out.line(bold, "%s: %s", hit.ID, brief(hit.Title, 200))
				a.out.line(dim, "  %s", brief(hit.Snippet, 2*a.out.width-4))
			}
			return nil
		},
	}
	cmd.Flags().IntVarP(&count, "count", "k", 5, "how many documents to list")
	return cmd
}

func (a *app) indexCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "index",
		Short:   "Index the documents, and show what is in and what was left out",
		Example: "  warrant index --docs ./guides",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			index, err := a.openIndex(cmd.Context())
			if err != nil {
				return err
			}
			documents, err := index.Documents(cmd.Context())
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(append([]knowledge.Document{}, documents...))
			}
			in, out := sortOut(documents)
			_ = printList(a, in, "No document is in the index.", []string{"ID", "PASSAGES", "TITLE"},
				func(d knowledge.Document) []string {
					return []string{d.ID, strconv.Itoa(d.Passages), cmp.Or(d.Title, d.Path)}
				})
			a.out.line(plain, "\nIn the index: %d. Left out: %d.", len(in), len(out))
			for _, document := range out {
				a.out.line(yellow, "  %s: %s", document.Path, document.LeftOut)
			}
			return nil
		},
	}
}

func sortOut(documents []knowledge.Document) (in, leftOut []knowledge.Document) {
	for _, document := range documents {
		if document.LeftOut == "" {
			in = append(in, document)
		} else {
			leftOut = append(leftOut, document)
		}
	}
	return in, leftOut
}
