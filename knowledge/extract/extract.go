// Package extract turns the documents that an organisation has into Markdown.
//
// The result is made to be searched and quoted, not rendered. It keeps headings,
// lists, tables and code, and it keeps wording, commands and addresses exactly as
// written, without Markdown escapes, because answers are checked against it. A line
// "<!-- page N -->" starts each PDF page or slide, and only this package can write one.
//
// Documents are untrusted: sizes, nesting and time are bounded, and a file that cannot
// be read gives an error that names the cause. Nothing is set up until a format is met.
package extract

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 64 << 20

const (
	maxUnfolded = 128 << 20
	maxElements = 1_000_000 // of HTML or XML, held in memory at once
	maxCells    = 4_000_000
	maxToken    = 8 << 20 // one tag or run of text
	maxDepth    = 256
)

var errEncrypted = errors.New("encrypted: save a copy without a password")

// A document is what a format's reader finds: a body, or else numbered pages.
type document struct {
	title string
	body  string
	pages []string
}

type reader func(ctx context.Context, data []byte) (document, error)

func readerFor(name string) reader {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".md", ".markdown":
		return readMarkdown
	case ".txt", ".text":
		return readText
	case ".html", ".htm", ".xhtml":
		return readHTML
	case ".csv", ".tsv":
		return readCSV
	case ".pdf":
		return readPDF
	case ".docx":
		return officeReader(readDOCX)
	case ".pptx":
		return officeReader(readPPTX)
	case ".xlsx":
		return officeReader(readXLSX)
	}
	return nil
}

// Supported reports whether Markdown reads files with this name's extension.
func Supported(name string) bool { return readerFor(name) != nil }

// Markdown converts a file's content to Markdown with LF line ends; the name only
// chooses the format. The document's own title becomes the first "#" heading if it has
// none. An error names the cause but not the file. It is safe for concurrent use.
func Markdown(ctx context.Context, name string, data []byte) (string, error) {
	read := readerFor(name)
	if read == nil {
		return "", fmt.Errorf("unsupported file type %q", filepath.Ext(name))
	}
	doc, err := guarded(ctx, read, data)
	if err != nil {
		return "", err
	}
	return doc.markdown(), nil
}

// A refusal is the panic with which a recursive reader gives up; guarded returns it.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

// A budget counts the bytes that a file unfolds to, since compression, merged cells and
// shared strings can all make a small file huge.
type budget int

func (b *budget) spend(bytes int) {
	if *b += budget(bytes); *b > maxUnfolded {
		refuse("too large: it unpacks to more than %d MB", maxUnfolded>>20)
	}
}

// guarded runs a reader within the size limit, and survives a parser that panics.
func guarded(ctx context.Context, read reader, data []byte) (doc document, err error) {
	if err := ctx.Err(); err != nil {
		return doc, err
	}
	if len(data) > MaxBytes {
		return doc, fmt.Errorf("too large: the limit is %d MB", MaxBytes>>20)
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = cause.error
		default:
			err = fmt.Errorf("corrupt file: %v", cause)
		}
	}()
	return read(ctx, data)
}

func (d document) markdown() string {
	text := tidy(d.body)
	if d.pages != nil {
		pages := make([]string, len(d.pages))
		for i, page := range d.pages {
			pages[i] = strings.TrimSpace(fmt.Sprintf("<!-- page %d -->\n\n%s", i+1, tidy(page)))
		}
		text = strings.Join(pages, "\n\n")
	}
	if title := tidy(oneLine(plain(d.title))); title != "" && !hasTitle(text) {
		text = strings.TrimSuffix("# "+title+"\n\n"+text, "\n\n")
	}
	if text == "" {
		return ""
	}
	return text + "\n"
}

// tidy trims a document's text and breaks whatever in it would pass for a page marker.
func tidy(text string) string {
	text = strings.ReplaceAll(plain(text), "<!-- page", "<!--page")
	return strings.TrimLeft(strings.TrimRight(text, " \t\n"), "\n")
}

var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[mK]`) })

// plain gives text LF line ends and ordinary spaces, and drops what cannot be seen:
// such characters break searches and pasted commands, and can drive a terminal.
func plain(text string) string {
	if strings.Contains(text, "\x1b[") {
		text = colourCodes().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r < 0x7f, r == '\n', r == '\t':
			return r
		case r == '\r', r == '\f', r == '\v', r == '\u0085', r == '\u2028', r == '\u2029':
			return '\n'
		case r == '\u00a0', r == '\u202f':
			return ' '
		case r < 0xa0, r == '\u00ad', r == '\u200b', r == '\ufeff':
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// decode reads Unicode, or the code page in which Windows saves "ANSI" text.
func decode(data []byte) (string, error) {
	encoding := transform.Transformer(transform.Nop)
	if !utf8.Valid(data) {
		encoding = charmap.Windows1252.NewDecoder()
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding), data)
	text := string(data)
	if err != nil || strings.Contains(text, "\x00") {
		return "", errors.New("not text: the file holds binary data; save it as UTF-8")
	}
	return plain(text), nil
}

func readText(_ context.Context, data []byte) (document, error) {
	text, err := decode(data)
	return document{body: text}, err
}
