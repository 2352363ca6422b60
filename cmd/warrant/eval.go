package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"example.com/warrant/agentfile"
	"example.com/warrant/agents/rules"
	"example.com/warrant/eval"
	"example.com/warrant/eval/report"
	"example.com/warrant/model"
	"example.com/warrant/store"
)

const (
	evalRunsFile     = "runs.db"
	evalProgressFile = "progress.jsonl"
)

// evalFlags are what eval and compare share.
type evalFlags struct {
	cases, judge, out string
	tags, without     []string
	repeat, parallel  int
	fresh             bool

	loaded []eval.Case // the first agent's, so that compare gives both sides the same
}

func (f *evalFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.cases, "cases", "", "a JSONL or CSV file (default: the agent's cases.jsonl)")
	flags.StringSliceVar(&f.tags, "tag", nil, "only the cases with this tag or id")
	flags.IntVar(&f.repeat, "repeat", 3, "runs of each case")
	flags.IntVar(&f.parallel, "parallel", 0, "runs at once (default: what the model's server takes)")
	flags.StringSliceVar(&f.without, "without", nil, "switch off a help: prefetch, require or fallback")
	flags.StringVar(&f.judge, "judge", "", "a model that grades relevance and tool calls, as provider:name")
	flags.StringVar(&f.out, "out", "", "the folder for the results (default: a new one in your data folder)")
	flags.BoolVar(&f.fresh, "fresh", false, "start again, where an interrupted evaluation would go on")
}

func (a *app) evalCommand() *cobra.Command {
	var f evalFlags
	var minimums, prices []string
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Score an agent on its cases",
		Example: `  warrant eval --tag core
  warrant eval --bare --out before        # the model alone
  warrant eval --agent desk --cases questions.csv --min 0.9 --min grounded=0.95
  warrant eval --price openai:gpt-5-mini`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			least, err := parseMinimums(minimums)
			if err != nil {
				return err
			}
			priced, err := parsePrices(prices)
			if err != nil {
				return err
			}
			result, dir, err := a.evaluate(cmd.Context(), &f, a.agent, a.options, priced)
			if err != nil {
				return err
			}
			if !a.json {
				a.printEvaluation(result, dir)
			} else if err := report.JSON(os.Stdout, result); err != nil {
				return err
			}
			if result.Errors == result.Runs {
				return fmt.Errorf("every run met a server error: %s", result.ServerErrors[0].Cause)
			}
			for _, metric := range eval.Metrics() {
				if minimum, ok := least[metric]; ok {
					err = errors.Join(err, result.Meets(metric, minimum))
				}
			}
			return err
		},
	}
	f.add(cmd)
	cmd.Flags().StringSliceVar(&minimums, "min", nil, "exit with 1 below this pass rate, as 0.9, or this score, as grounded=0.9")
	cmd.Flags().StringSliceVar(&prices, "price", nil, priceUsage)
	return cmd
}

func parseMinimums(written []string) (map[eval.Metric]float64, error) {
	least := map[eval.Metric]float64{}
	for _, text := range written {
		name, number, named := strings.Cut(text, "=")
		if !named {
			name, number = string(eval.Pass), text
		}
		number, isPercent := strings.CutSuffix(number, "%")
		value, err := strconv.ParseFloat(number, 64)
		if isPercent {
			value /= 100
		}
		if inRange := value >= 0 && value <= 1; err != nil || !inRange {
			return nil, badInput("--min %s: give a number from 0 to 1, or a percentage such as 90%%", text)
		}
		if !slices.Contains(eval.Metrics(), eval.Metric(name)) {
			return nil, badInput("--min %s: the scores are %s", text, eval.Metrics())
		}
		least[eval.Metric(name)] = value
	}
	return least, nil
}

// evaluate runs one evaluation, and saves it in the folder that it returns.
func (a *app) evaluate(ctx context.Context, f *evalFlags, name string, options agentfile.Options, prices []namedPrice) (*eval.Result, string, error) {
	e, err := a.plan(ctx, f, name, options)
	if err != nil {
		return nil, "", inputError{err}
	}
	dir := f.out
	for n := 1; dir == ""; n++ { // the first folder that holds no finished result, so an interrupted one is found again
		dir = filepath.Join(xdg.DataHome, "warrant", "evals", fmt.Sprintf("%s-%d", e.ID(), n))
		if exists(filepath.Join(dir, report.ResultFile)) {
			dir = ""
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, "", inputError{err}
	}
	e.Checkpoint = filepath.Join(dir, evalProgressFile)
	if f.fresh {
		if err := os.Remove(e.Checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, "", err
		}
	}
	journals, err := store.Open(ctx, filepath.Join(dir, evalRunsFile))
	if err != nil {
		return nil, "", err
	}
	a.closers = append(a.closers, journals.Close)
	e.Journals, e.Progress = tracedStore(ctx, journals), func(done, total int) { a.log.progress("Evaluating", done, total) }

	if e.Agent.Origin["model"] != rules.Name { // the first run can take minutes
		a.log.line(dim, "Evaluating %s on %s: %s, %d at a time.", e.Agent.Name, e.Agent.Origin["model"], report.Count(e.Repeat*len(e.Cases), "run"), e.Parallel)
	}
	result, err := e.Run(ctx)
	if err != nil {
		a.log.line(yellow, "The finished runs are saved. The same command goes on from them.")
		return nil, "", err
	}
	for _, p := range prices {
		result.Price(p.name, p.cost)
	}
	if result.Resumed > 0 {
		a.log.line(dim, "Went on from %s of an interrupted evaluation.", report.Count(result.Resumed, "run"))
	}
	for _, note := range result.Notes {
		a.log.line(yellow, "%s", note)
	}
	if err := report.Save(dir, result); err != nil {
		return nil, "", err
	}
	a.log.line(dim, "Saved in %s", dir)
	return result, dir, nil
}

// plan loads the agent and its cases. The agent gets no store, so it cannot reach the real inbox.
func (a *app) plan(ctx context.Context, f *evalFlags, name string, options agentfile.Options) (e eval.Evaluation, err error) {
	if f.repeat < 1 {
		return e, errors.New("--repeat must be at least 1")
	}
	agent, err := a.keep(agentfile.Load(ctx, name, options))
	if err != nil {
		return e, err
	}
	if f.loaded == nil {
		if f.loaded, err = readCases(f.cases, agent); err != nil {
			return e, err
		}
	}
	e = eval.Evaluation{Agent: agent.Agent, Repeat: f.repeat, Parallel: f.parallel, Version: version + folderStamp(agent, options.Docs)}
	if e.Cases, err = eval.Select(f.loaded, f.tags...); err != nil {
		return e, err
	}
	for _, help := range f.without {
		e.Without = append(e.Without, eval.Help(help))
	}
	if options.Bare {
		e.Without = eval.Helps()
	}
	if f.judge != "" {
		if e.Judge, err = model.Open(f.judge, model.Options{Temperature: new(0.0)}); err != nil {
			return e, fmt.Errorf("--judge: %w", err)
		}
	}
	if name := agent.Origin["model"]; name == rules.Name && e.Judge == nil {
		e.Parallel = cmp.Or(e.Parallel, 4*runtime.GOMAXPROCS(0))
	} else {
		e.Parallel = cmp.Or(e.Parallel, model.Parallel(name))
	}
	return e, e.Err()
}

func readCases(path string, agent *agentfile.Agent) ([]eval.Case, error) {
	if path != "" {
		return eval.ReadFile(path)
	}
	if agent.Dir == "" && agent.Origin["docs"] != "" {
		return nil, fmt.Errorf("the cases of %s are about its own documents; with --docs, name yours with --cases FILE", agent.Name)
	}
	for _, name := range []string{"cases.jsonl", "cases.csv"} {
		if cases, err := eval.ReadFS(agent.Files, name); !errors.Is(err, fs.ErrNotExist) {
			return cases, err
		}
	}
	return nil, fmt.Errorf(`%s has no cases.jsonl; write one, with lines such as {"question": "…", "must_include": ["…"]}, or name one with --cases FILE`, agent.Name)
}

// folderStamp changes when the agent's files or documents do, so that runs
// from before an edit are not mixed with runs from after it.
func folderStamp(agent *agentfile.Agent, docs string) string {
	const mostEntries = 20_000 // an agent file may lie in a home folder
	var stamp strings.Builder
	folders := []fs.FS{agent.Files}
	if docs != "" {
		folders = append(folders, os.DirFS(docs))
	}
	for _, folder := range folders {
		seen := 0
		_ = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, _ error) error {
			if seen++; entry == nil || seen > mostEntries {
				return fs.SkipAll
			}
			if entry.IsDir() && path != "." {
				if _, err := fs.Stat(folder, path+"/"+evalRunsFile); err == nil || entry.Name()[0] == '.' {
					return fs.SkipDir
				}
			}
			// At the top lie logs and databases, which change by themselves.
			if defines := strings.Contains(path, "/") || slices.Contains([]string{".md", ".yaml", ".yml"}, filepath.Ext(path)); defines && !entry.IsDir() {
				if info, err := entry.Info(); err == nil {
					fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
				}
			}
			return nil
		})
	}
	return stamp.String()
}

func (a *app) printEvaluation(r *eval.Result, dir string) {
	a.out.line(bold, "%s: %s, %s each\n", r.Label(), report.Count(len(r.Cases), "case"), report.Count(r.Repeat, "run"))
	if len(r.Scores) > 0 {
		a.out.table(report.Scores(&r.Summary))
		a.out.line(plain, "")
	}
	a.out.line(plain, "%s\n", strings.Join(report.Facts(&r.Summary), "\n"))
	a.out.table(report.Costs(r.Costs))
	a.printFailures("Failures", r.Failures)
	a.printFailures("Server errors", r.ServerErrors)
	a.out.line(plain, "\nReport: %s", filepath.Join(dir, report.HTMLFile))
	if wrong := slices.Concat(r.Failures, r.ServerErrors); len(wrong) > 0 {
		db := filepath.Join(dir, evalRunsFile)
		if strings.Contains(db, " ") {
			db = `"` + db + `"`
		}
		a.out.line(plain, "A run:  warrant show %s --db %s", wrong[0].Runs[0], db)
	}
}

func (a *app) printFailures(title string, failures []eval.Failure) {
	const most = 12
	if len(failures) > 0 {
		a.out.line(bold, "\n%s", title)
	}
	for _, f := range failures[:min(len(failures), most)] {
		a.out.write(red, fmt.Sprintf("%s: %s", brief(f.Cause, 300), report.Count(len(f.Runs), "run")))
		a.out.line(dim, " (%s; see %s)", brief(strings.Join(f.Cases, ", "), 50), f.Runs[0])
	}
	if len(failures) > most {
		a.out.line(dim, "The report has %s.", report.Count(len(failures)-most, "more cause"))
	}
}
