package main

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/warrant"
	"example.com/warrant/research"
)

// maxInputBytes leaves room in a question for the topic and the task.
const maxInputBytes = warrant.MaxQuestionBytes / 2

func (a *app) researchCommand() *cobra.Command {
	var plan, input, output, format string
	report, sources := &a.options.Report, &a.options.Sources
	cmd := &cobra.Command{
		Use:   "research TOPIC",
		Short: "Write a cited report on a topic",
		Long: `Write a cited report on a topic, from arXiv, Wikipedia and the web.
With --docs it uses your documents, and sends nothing to those services unless you add --web.`,
		Example: `  warrant research "the ensemble Kalman filter for time series forecasting"
  warrant research --docs ./guides "remote access" -o report.html
  warrant research --plan-only "solar cells" > plan.md
  warrant research --plan plan.md "solar cells"
  warrant research --role editor --input draft.md "solar cells"`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if report.Plan, err = readInput(plan); err != nil {
				return err
			}
			if report.Input, err = readInput(input); err != nil {
				return err
			}
			if format, output, err = destination(format, output); err != nil {
				return err
			}
			if report.Role = strings.ToLower(report.Role); !cmd.Flags().Changed("agent") {
				a.agent = "research"
			}
			agent, err := a.openAgent(cmd.Context())
			if err != nil {
				return err
			}
			if agent.Flow == nil {
				return badInput("%s is not a research team. To make your own: warrant init DIR --from research", a.agent)
			}
			agent.Origin["format"], agent.Origin["output"] = format, output // for resume
			run, err := a.follow(agent.Start(cmd.Context(), warrant.Input{Question: strings.Join(args, " "), Asker: a.user}))
			if err != nil {
				return err
			}
			a.hintAtTasks(run)
			return statusOf(run)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&plan, "plan", "", "follow the plan in this file, a step a line (- for standard input)")
	flags.BoolVar(&report.PlanOnly, "plan-only", false, "print a plan, and stop")
	flags.IntVar(&report.MaxSteps, "plan-steps", 4, "the most steps in the planner's plan")
	flags.StringVar(&report.Role, "role", "", "run one role alone: researcher, writer or editor")
	flags.StringVar(&input, "input", "", "the notes for --role writer, or the draft for --role editor (- for standard input)")
	flags.BoolVar(&report.Web, "web", false, "with --docs, also use arXiv, Wikipedia and the web")
	flags.StringVarP(&output, "output", "o", "", "write the report to this file")
	flags.StringVar(&format, "format", "", "markdown or html (default: by the file's name, else markdown)")
	flags.StringVar(&sources.Engine, "search", "", "duckduckgo, searxng or tavily (WARRANT_SEARCH; default duckduckgo)")
	flags.StringVar(&sources.Search, "search-url", "", "the search engine's base address (WARRANT_SEARCH_URL)")
	flags.StringVar(&sources.Arxiv, "arxiv-url", "", "arXiv's base address (WARRANT_ARXIV_URL)")
	flags.StringVar(&sources.Wikipedia, "wikipedia-url", "", "Wikipedia's base address (WARRANT_WIKIPEDIA_URL)")
	flags.StringVar(&sources.Contact, "contact", "", "your email or web address, for the services (WARRANT_CONTACT)")
	flags.StringSliceVar(&sources.Allow, "allow-host", nil, "a private host, or host:port, whose pages may be read")
	return cmd
}

// readInput reads the text file that a flag names, if it names one.
func readInput(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", inputError{err}
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxInputBytes+1))
	switch {
	case err != nil:
		return "", inputError{err}
	case len(data) > maxInputBytes:
		return "", badInput("%s is longer than the limit of %d bytes", path, maxInputBytes)
	case len(bytes.TrimSpace(data)) == 0:
		return "", badInput("%s is empty", path)
	case bytes.ContainsRune(data, 0):
		return "", badInput("%s is not a text file", path)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

// destination settles the format and the file before any work is done.
func destination(format, output string) (_, _ string, err error) {
	extension := strings.ToLower(filepath.Ext(output))
	switch format = strings.ToLower(format); {
	case format == "html" || format == "" && (extension == ".html" || extension == ".htm"):
		format = "html"
	case format != "" && format != "markdown" && format != "md":
		return "", "", badInput("the format is markdown or html, not %q", format)
	}
	if output == "" || output == "-" {
		return format, "", nil
	}
	if info, err := os.Stat(filepath.Dir(output)); err != nil || !info.IsDir() {
		return "", "", badInput("cannot write %s: there is no folder %s", output, filepath.Dir(output))
	}
	if info, err := os.Stat(output); err == nil && info.IsDir() {
		return "", "", badInput("cannot write %s: it is a folder", output)
	}
	output, err = filepath.Abs(output)
	return format, output, err
}

// deliver gives a research run's answer, which lists its own references. A file is
// replaced only by a report that has just been finished: a person may have edited it since.
func (a *app) deliver(run *warrant.Run, fresh bool) error {
	text, path := harmless(run.Answer)+"\n", run.Origin["output"]
	if run.Origin["format"] == "html" && run.Status == warrant.Answered {
		var page strings.Builder
		if err := research.WriteHTML(&page, text); err != nil {
			return err
		}
		text = page.String()
	}
	var failure error
	if _, missing := os.Stat(path); path != "" && run.Status == warrant.Answered && (fresh || missing != nil) {
		if failure = os.WriteFile(path, []byte(text), 0o666); failure == nil { //nolint:gosec // a report is the user's document, under their umask
			a.log.line(plain, "Wrote %s", path)
			text = ""
		}
	}
	if a.json {
		return cmp.Or(printJSON(run), failure)
	}
	a.out.write(plain, text)
	return failure
}
