// Package report presents an evaluation's result: as tables of text, as JUnit
// XML, as a dataset for Foundry Toolkit, and as one HTML page.
package report

import (
	"bufio"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.com/warrant/eval"
)

// The files that [Save] writes.
const (
	ResultFile  = "result.json"
	FoundryFile = "foundry.jsonl"
	JUnitFile   = "junit.xml"
	HTMLFile    = "report.html"
)

// Save writes every format into a folder that exists. ResultFile comes last,
// so a folder that has it is complete.
func Save(dir string, r *eval.Result) error {
	for _, format := range []struct {
		name  string
		write func(io.Writer, *eval.Result) error
	}{{FoundryFile, Foundry}, {JUnitFile, JUnit}, {HTMLFile, HTML}, {ResultFile, JSON}} {
		file, err := os.Create(filepath.Join(dir, format.name))
		if err != nil {
			return err
		}
		buffered := bufio.NewWriter(file)
		if err := errors.Join(format.write(buffered, r), buffered.Flush(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// JSON writes the whole result on one line, as [eval.ReadResult] reads it. It
// goes a case at a time, so that a large result is not in memory twice.
func JSON(w io.Writer, r *eval.Result) error {
	head := *r
	head.Cases = nil
	text, err := json.Marshal(head)
	if err != nil {
		return err
	}
	before := strings.TrimSuffix(string(text), "null}") + "["
	for _, c := range r.Cases {
		if text, err = json.Marshal(c); err == nil {
			_, err = fmt.Fprintf(w, "%s%s", before, text)
		}
		if before = ","; err != nil {
			return err
		}
	}
	_, err = io.WriteString(w, "]}\n")
	return err
}

// Foundry writes a line for each scored run, with just the three text columns that Foundry Toolkit imports.
func Foundry(w io.Writer, r *eval.Result) error {
	type row struct {
		Query       string `json:"query"`
		Response    string `json:"response"`
		GroundTruth string `json:"ground_truth"`
	}
	encoder := json.NewEncoder(w)
	for _, c := range r.Cases {
		for _, t := range c.Trials {
			if t.Error != "" {
				continue
			}
			if err := encoder.Encode(row{c.Question, t.Answer, c.GroundTruth}); err != nil {
				return err
			}
		}
	}
	return nil
}

// JUnit writes a test for each case. A wrong run is a failure, and a server error an error.
func JUnit(w io.Writer, r *eval.Result) error {
	type problem struct {
		Message string `xml:"message,attr"`
		Detail  string `xml:",chardata"`
	}
	type test struct {
		Name    string   `xml:"name,attr"`
		Class   string   `xml:"classname,attr"`
		Time    string   `xml:"time,attr"`
		Failure *problem `xml:"failure"`
		Error   *problem `xml:"error"`
	}
	var suite struct {
		XMLName  xml.Name `xml:"testsuite"`
		Name     string   `xml:"name,attr"`
		Count    int      `xml:"tests,attr"`
		Failures int      `xml:"failures,attr"`
		Errors   int      `xml:"errors,attr"`
		Tests    []test   `xml:"testcase"`
	}
	suite.Name, suite.Count = r.Label(), len(r.Cases)
	for _, c := range r.Cases {
		var seconds float64
		var wrong strings.Builder
		var serverError string
		for _, t := range c.Trials {
			if seconds += t.Seconds; t.Error != "" {
				serverError = t.Error
			} else if !t.Passed() {
				fmt.Fprintf(&wrong, "%s: %s\n%s\n\n", t.Run, strings.Join(t.Causes, "; "), t.Answer)
			}
		}
		one := test{Name: c.ID, Class: r.Agent, Time: fmt.Sprintf("%.3f", seconds)}
		if wrong.Len() > 0 {
			suite.Failures++
			one.Failure = &problem{strings.Join(c.Causes(), "; "), c.Question + "\n\n" + wrong.String()}
		} else if serverError != "" {
			suite.Errors++
			one.Error = &problem{Message: serverError}
		}
		suite.Tests = append(suite.Tests, one)
	}
	_, before := io.WriteString(w, xml.Header+"<testsuites>\n")
	encoder := xml.NewEncoder(w)
	encoder.Indent("  ", "  ")
	err := encoder.Encode(suite)
	_, after := io.WriteString(w, "\n</testsuites>\n")
	return errors.Join(before, err, after)
}
