package eval

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 64 << 20
	maxProblems  = 10 // bad lines named in one error
	maxTitleRows = 20
)

// A row is one case as its file has it.
type row struct {
	line   int
	fields []field
	err    error
}

// ReadFile reads cases from JSON Lines, a JSON list, or a spreadsheet's CSV.
// The error names each bad line with its cause.
func ReadFile(path string) ([]Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(file, path)
}

// ReadFS is [ReadFile] for a file in fsys, such as an agent's folder.
func ReadFS(fsys fs.FS, name string) ([]Case, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(file, name)
}

func read(r io.Reader, name string) ([]Case, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s: a cases file has at most %d MB", name, maxFileBytes>>20)
	}
	rows, err := splitRows(data, strings.ToLower(filepath.Ext(name)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var cases []Case
	var problems []error
	lineOf := map[string]int{}
	for _, row := range rows {
		c, err := row.toCase()
		if first, taken := lineOf[c.ID]; err == nil && taken && c.ID != "" {
			err = fmt.Errorf("line %d already has the id %q", first, c.ID)
		}
		if err == nil {
			cases, lineOf[c.ID] = append(cases, c), row.line
		} else if problems = append(problems, fmt.Errorf("%s, line %d: %w", name, row.line, err)); len(problems) == maxProblems {
			break
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s has no cases", name)
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	nameCases(cases)
	return cases, nil
}

// nameCases numbers the cases that have no id.
func nameCases(cases []Case) {
	for i := range cases {
		if cases[i].ID == "" {
			cases[i].ID = fmt.Sprintf("#%d", i+1)
		}
	}
}

func splitRows(data []byte, ext string) ([]row, error) {
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	lines := bytes.Split(data, []byte("\n"))
	if i := slices.IndexFunc(lines, func(line []byte) bool { return !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 }); i >= 0 {
		return nil, fmt.Errorf(`line %d is not UTF-8 text; save the file as UTF-8 (in a spreadsheet, "CSV UTF-8")`, i+1)
	}
	first := bytes.TrimSpace(data)
	switch {
	case len(first) == 0:
		return nil, nil
	case ext == ".csv" || ext == ".tsv":
		return tableRows(data)
	case first[0] == '[' || first[0] == '{' || ext == ".jsonl":
		return jsonRows(data), nil
	}
	return tableRows(data)
}

// jsonRows reads objects that stand one a line, over several lines, or in a list.
func jsonRows(data []byte) []row {
	var rows []row
	for line, bad := 1, 0; len(data) > 0 && bad < maxProblems; {
		size := 1
		switch {
		case bytes.ContainsAny(data[:1], " \t\n,[]"):
		case data[0] == '#' || bytes.HasPrefix(data, []byte("//")):
			size = lineLength(data)
		default:
			decoder := json.NewDecoder(bytes.NewReader(data))
			fields, err := objectFields(decoder)
			if size = int(decoder.InputOffset()); err != nil {
				size, bad = lineLength(data), bad+1
				_, err = objectFields(json.NewDecoder(bytes.NewReader(data[:size])))
				if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
					err = errors.New("the object is not closed, or has a fault further down")
				}
				err = fmt.Errorf("invalid JSON: %w", err)
			}
			rows = append(rows, row{line, fields, err})
		}
		line, data = line+bytes.Count(data[:size], []byte("\n")), data[size:]
	}
	return rows
}

func lineLength(data []byte) int {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	return len(line)
}

// objectFields keeps a repeated key, which decoding into a map would hide.
func objectFields(decoder *json.Decoder) ([]field, error) {
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil, errors.New(`a case is an object, as in {"question": "…"}`)
	}
	var fields []field
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		f := field{name: fmt.Sprint(key)}
		if err := decoder.Decode(&f.value); err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	_, err := decoder.Token()
	return fields, err
}

// tableRows reads CSV. The header is the row with a question column, under
// whichever separator gives it the most known columns.
func tableRows(data []byte) ([]row, error) {
	var reader *csv.Reader
	var header []string
	best, bestAt := 0, 0
	open := func(data []byte, separator rune) *csv.Reader {
		r := csv.NewReader(bytes.NewReader(data))
		r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
		return r
	}
	at := 0
	for i, line := range bytes.SplitAfterN(data, []byte("\n"), maxTitleRows+1) {
		for _, separator := range ",;\t|" {
			r := open(data[at:], separator)
			cells, _ := r.Read()
			known, asks := 0, false
			for _, cell := range cells {
				if name := fieldName(cell); slices.Contains(fieldNames, name) {
					known, asks = known+1, asks || name == "question"
				}
			}
			if asks && known > best {
				reader, header, best, bestAt = r, cells, known, i
			}
		}
		at += len(line)
	}
	if reader == nil {
		return nil, fmt.Errorf("none of the first %d rows is a header with a question (or query) column", maxTitleRows)
	}
	if len(header) == 1 { // a spreadsheet with one column quotes only its own separator
		reader.Comma = '\t'
	}
	var rows []row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return append(rows, row{line: bestAt + bad.StartLine, err: bad.Err}), nil
		}
		line, _ := reader.FieldPos(0)
		if r := tableRow(header, cells); r.err != nil || len(r.fields) > 0 && !slices.Equal(cells, header) {
			r.line = bestAt + line
			rows = append(rows, r)
		}
	}
}

func tableRow(header, cells []string) (r row) {
	for i, cell := range cells {
		switch cell = strings.TrimSpace(cell); {
		case cell == "":
		case i >= len(header):
			r.err = fmt.Errorf("the row has %d cells and the header %d; put quotes around text that has the separator in it", len(cells), len(header))
		default:
			r.fields = append(r.fields, field{header[i], cellValue(fieldName(header[i]), cell)})
		}
	}
	return r
}
