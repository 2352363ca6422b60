package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/warrant/agents"
	"example.com/warrant/agents/rules"
	"example.com/warrant/eval"
	"example.com/warrant/eval/report"
)

func (a *app) compareCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "compare BEFORE AFTER",
		Short: "Compare two results, models or agents on the same cases",
		Long: `Compare two results, models or agents on the same cases.

Each side is a result that eval saved, a model, an agent's folder or file, or
the word alone or helped: the agent without and with the runtime's helps.
A side that is not a result is evaluated first.`,
		Example: `  warrant compare before after
  warrant compare rules ollama:qwen3:4b --tag core
  warrant compare desk desk-reworded
  warrant compare alone helped --model ollama:qwen3:4b`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			results, err := a.sides(cmd.Context(), &f, args)
			if err != nil {
				return err
			}
			c, err := eval.Compare(results[0], results[1])
			if err != nil {
				return inputError{err}
			}
			if a.json {
				return printJSON(c)
			}
			a.out.line(bold, "Before: %s (%s)\nAfter:  %s (%s)", c.Before.Label, args[0], c.After.Label, args[1])
			a.out.line(plain, "%s in common. Calls, tokens and time are for one question.", report.Count(c.Cases, "case"))
			if c.LeftOut > 0 {
				a.out.line(yellow, "Left out: %s that one side lacks, words differently or has no score for.", report.Count(c.LeftOut, "case"))
			}
			for _, table := range []report.Table{report.Changes(c), report.Moves("Got better", c.Better), report.Moves("Got worse", c.Worse)} {
				if len(table) > 1 {
					a.out.line(plain, "")
					a.out.table(table)
				}
			}
			return nil
		},
	}
	f.add(cmd)
	return cmd
}

// sides reads the saved results first, so that the other side runs on their cases.
func (a *app) sides(ctx context.Context, f *evalFlags, args []string) (results [2]*eval.Result, err error) {
	for i, arg := range args {
		if results[i], err = savedResult(arg); err != nil {
			return results, err
		} else if results[i] == nil {
			if !exists(arg) && !isModelName(arg) && !slices.Contains(append(agents.Names(), "alone", "helped"), arg) {
				return results, badInput("%s is not a saved result, a model, an agent, or the word alone or helped", arg)
			}
			continue
		}
		if results[i].Cases, err = selectResults(results[i].Cases, f.tags); err != nil {
			return results, inputError{err}
		}
		if f.cases == "" && f.loaded == nil {
			f.loaded = casesOf(results[i].Cases)
		}
	}
	out := f.out
	for i, arg := range args {
		if results[i] != nil {
			continue
		}
		agent, options := a.agent, a.options
		switch {
		case arg == "alone" || arg == "helped":
			options.Bare = arg == "alone"
		case isModelName(arg):
			options.Model = arg
		default:
			agent = arg
		}
		if out != "" {
			f.out = filepath.Join(out, []string{"before", "after"}[i])
		}
		if results[i], _, err = a.evaluate(ctx, f, agent, options, nil); err != nil {
			return results, err
		}
	}
	return results, nil
}

func casesOf(results []eval.CaseResult) (cases []eval.Case) {
	for _, c := range results {
		cases = append(cases, c.Case)
	}
	return cases
}

func selectResults(results []eval.CaseResult, tags []string) ([]eval.CaseResult, error) {
	chosen, err := eval.Select(casesOf(results), tags...)
	ids := map[string]bool{}
	for _, c := range chosen {
		ids[c.ID] = true
	}
	return slices.DeleteFunc(results, func(c eval.CaseResult) bool { return !ids[c.ID] }), err
}

func isModelName(arg string) bool {
	return arg == rules.Name || !exists(arg) && strings.Contains(arg, ":") && filepath.VolumeName(arg) == ""
}

// savedResult reads a result's folder or JSON file. It gives nil for a path that is neither.
func savedResult(path string) (*eval.Result, error) {
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		if path = filepath.Join(path, report.ResultFile); !exists(path) {
			return nil, nil
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, inputError{err}
	}
	defer file.Close()
	result, err := eval.ReadResult(file)
	if err != nil {
		return nil, inputError{fmt.Errorf("%s: %w", path, err)}
	}
	return result, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
