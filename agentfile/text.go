package agentfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText reads and closes a file that was just opened, as editors save it.
func readText(file fs.File, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return "", fmt.Errorf("%s has %d bytes, and the limit is %d", info.Name(), info.Size(), maxFileBytes)
	}
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxFileBytes), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

// frontMatter splits a file. The head keeps its line numbers, and errors start with the line.
func frontMatter(text string) (head, body string, err error) {
	lines := strings.Split(text, "\n")
	isRule := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || !isRule(lines[start]) {
		return "", "", errors.New("1: the file must start with front matter between two --- lines")
	}
	lines[start] = ""
	end := slices.IndexFunc(lines, isRule)
	if end < 0 {
		return "", "", fmt.Errorf("%d: the front matter has no closing --- line", start+1)
	}
	// Text pasted from a web page brings no-break spaces, which YAML takes for letters.
	return strings.ReplaceAll(strings.Join(lines[:end], "\n"), "\u00a0", " "), strings.TrimSpace(strings.Join(lines[end+1:], "\n")), nil
}
