package extract

import (
	"bufio"
	"context"
	"encoding/csv"
	"strings"
)

func readCSV(_ context.Context, data []byte) (document, error) {
	text, err := decode(data)
	if err != nil {
		return document{}, err
	}
	separator := likelySeparator(text[:min(len(text), 32<<10)])
	if first, rest, _ := strings.Cut(text, "\n"); len(first) == 5 && strings.EqualFold(first[:4], "sep=") {
		separator, text = rune(first[4]), rest
	}
	var out blocks
	out.table(records(text, separator))
	return document{body: out.String()}, nil
}

// likelySeparator picks the separator that splits the most rows alike. On a tie the
// comma loses, as it is also a decimal mark.
func likelySeparator(sample string) rune {
	best, most := ',', 0
	for _, separator := range "\t;,|" {
		widths := map[int]int{}
		for _, row := range records(sample, separator) {
			if widths[len(row)]++; len(row) > 1 && widths[len(row)] > most {
				best, most = separator, widths[len(row)]
			}
		}
	}
	return best
}

// records splits text into rows. A line whose quotes are only text, as in
// `"Save" fails`, is split as it stands, so that it cannot swallow the rows after it.
func records(text string, separator rune) (rows [][]string) {
	if strings.Count(text, string(separator))+strings.Count(text, "\n") > maxCells {
		refuse("too large: more than %d cells", maxCells)
	}
	buffer := bufio.NewReader(nil)
	for text = strings.TrimLeft(text, "\n"); text != ""; text = strings.TrimLeft(text, "\n") {
		line, rest, _ := strings.Cut(text, "\n")
		row := strings.Split(line, string(separator))
		if strings.Contains(line, `"`) {
			buffer.Reset(strings.NewReader(text))
			reader := csv.NewReader(buffer)
			reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
			if quoted, err := reader.Read(); err == nil {
				row, rest = quoted, text[reader.InputOffset():]
			}
		}
		rows, text = append(rows, row), rest
	}
	return rows
}
