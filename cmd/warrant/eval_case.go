package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/warrant/eval"
)

func (a *app) caseCommand() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "case RUN",
		Short: "Turn a run into a case for eval",
		Long: `Turn a run into a case for eval.

The case expects what the run did. If the run went wrong, edit the line to say
what should have happened.`,
		Example: "  warrant case r-k3v9x0abq2mz --to desk/cases.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := a.loadRun(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			c := eval.CaseOf(run)
			if to == "" {
				return printJSON(c)
			}
			if err := appendCase(to, c); err != nil {
				return inputError{err}
			}
			a.log.line(plain, "Added the case %s to %s. It expects what the run did: correct it if that was wrong.", c.ID, to)
			return nil
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "add the case to this JSONL file, in place of printing it")
	return cmd
}

func appendCase(path string, c eval.Case) error {
	if !strings.EqualFold(filepath.Ext(path), ".jsonl") {
		return errors.New("--to takes a .jsonl file")
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if bytes.IndexByte(old, 0) >= 0 {
		return errors.New(path + " is not UTF-8, so a line cannot be added to it")
	}
	var line bytes.Buffer
	if len(bytes.TrimSpace(old)) > 0 {
		cases, err := eval.ReadFile(path)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(cases, func(other eval.Case) bool { return other.ID == c.ID }) {
			return errors.New(path + " already has the case " + c.ID)
		}
		if !bytes.HasSuffix(old, []byte("\n")) {
			line.WriteByte('\n')
		}
	}
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(c); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = line.WriteTo(file)
	return errors.Join(err, file.Close())
}
