package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 64 << 10
	maxBrackets  = 2000 // the YAML parser's cost grows with the square of their nesting
)

func (c Config) readFile(context.Context) ([]entry, error) {
	if c.File == "" {
		return nil, errors.New("no status file or page is set up")
	}
	entries, err := c.parseFile()
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err // askers have no use for the whole path
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %s", filepath.Base(c.File), yaml.FormatError(err, false, false))
	}
	return entries, nil
}

func (c Config) parseFile() ([]entry, error) {
	fsys, name := c.FS, path.Clean(filepath.ToSlash(c.File))
	if fsys == nil || filepath.IsAbs(c.File) {
		fsys, name = os.DirFS(filepath.Dir(c.File)), filepath.Base(c.File)
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileBytes+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than %d KiB", maxFileBytes>>10)
	}
	// YAML takes neither as a space, but people who edit in a hurry type both.
	text := strings.NewReplacer("\t", "    ", "\u00a0", " ").Replace(string(data))
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, fmt.Errorf("it has more than %d brackets", maxBrackets)
	}
	var tree, second any
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&tree); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if decoder.Decode(&second) == nil && second != nil {
		return nil, errors.New("it holds more than one YAML document")
	}
	return entriesOf(tree)
}

// entriesOf takes a map by name or a list, either of them bare or under "services".
func entriesOf(tree any) (entries []entry, err error) {
	if inner := field(tree, "services"); inner != nil {
		tree = inner
	}
	add := func(name string, value any) {
		entries = append(entries, entry{
			name:  name,
			state: cmp.Or(scalar(value), scalar(field(value, "status")), scalar(field(value, "state"))),
			note:  cmp.Or(scalar(field(value, "note")), scalar(field(value, "notes")), scalar(field(value, "message"))),
		})
	}
	switch tree := tree.(type) {
	case map[string]any:
		for name, value := range tree {
			add(name, value)
		}
	case []any:
		for _, item := range tree {
			add(cmp.Or(scalar(field(item, "name")), scalar(field(item, "service"))), item)
		}
	default:
		return nil, errors.New(`it should have lines such as "vpn: operational"`)
	}
	return entries, nil
}

// field gives a map's value under name in any letter case, or nil unless there is exactly one.
func field(tree any, name string) (found any) {
	fields, _ := tree.(map[string]any)
	for key, value := range fields {
		if plain(key) == name {
			if found != nil {
				return nil
			}
			found = value
		}
	}
	return found
}

func scalar(value any) string {
	switch value.(type) {
	case nil, map[string]any, []any:
		return ""
	}
	return fmt.Sprint(value)
}
