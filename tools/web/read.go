package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html/charset"

	"example.com/warrant"
	"example.com/warrant/knowledge/extract"
	"example.com/warrant/tools/internal/lookup"
)

const (
	maxPageBytes = 20 << 20
	maxTextRunes = 200_000
	maxRedirects = 5
)

// ReadOptions set up read_page. The zero value opens public addresses only.
type ReadOptions struct {
	// Allow lists private hosts that may be read, each as "host" or "host:port".
	Allow []string
	// Contact is an email or web address of whoever runs the program.
	Contact string
}

// Read returns read_page, which gives the main text of an HTML page, a PDF or
// a text file. It uses no proxy, which would hide where a name leads.
func Read(o ReadOptions) *warrant.Tool {
	client := &http.Client{
		Transport: &http.Transport{DialContext: dialer(o.Allow), DisableKeepAlives: true},
		CheckRedirect: func(_ *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return fmt.Errorf("it redirects more than %d times", maxRedirects)
			}
			return nil
		},
	}
	type input struct {
		URL string `json:"url" jsonschema:"An address exactly as the user or a tool result gave it."`
	}
	spec := warrant.Tool{Name: "read_page", Description: "Read the full text of a web page or PDF.", Read: true}
	return warrant.NewTool(spec, func(ctx context.Context, in input) (warrant.Result, error) {
		page, ok := parseAddress(in.URL)
		if !ok {
			return warrant.Result{}, errors.New("give a whole http or https address, with no password in it")
		}
		owner, ok := given(warrant.Current(ctx), page)
		if !ok {
			return warrant.Result{}, errors.New("neither the user nor a tool result gave this address, so it is not opened")
		}
		title, text, err := fetch(ctx, client, page, o.Contact)
		if err != nil {
			return warrant.Result{}, fmt.Errorf("%s is unavailable: %w. Use another source", page.Host, err)
		}
		source := warrant.Source{
			ID: cmp.Or(owner.ID, pageID(page)), Title: cmp.Or(owner.Title, lookup.Line(title), pageID(page)),
			Kind: "full text", URL: page.String(), Text: fmt.Sprintf("%.*s", maxTextRunes, text),
		}
		if len(source.Text) < len(text) {
			source.Kind = "snippet"
		} else if strings.HasPrefix(owner.ID, "arxiv:") && owner.Kind == "abstract" {
			source.Kind = "abstract" // a paper's own address leads only to its abstract
		}
		return warrant.Result{Text: lookup.Describe(source), Sources: []warrant.Source{source}}, nil
	})
}

func fetch(ctx context.Context, client *http.Client, page *url.URL, contact string) (title, text string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, page.String(), nil)
	if err != nil {
		return "", "", lookup.Cause(err)
	}
	req.Header.Set("User-Agent", lookup.UserAgent(contact))
	resp, err := client.Do(req)
	if err != nil {
		return "", "", lookup.Cause(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", "", lookup.Unexpected(resp.StatusCode)
	}
	data, err := lookup.ReadAll(resp.Body, maxPageBytes)
	if err != nil {
		return "", "", err
	}
	contentType := cmp.Or(resp.Header.Get("Content-Type"), http.DetectContentType(data))
	kind, _, _ := mime.ParseMediaType(contentType)
	if encoding, _, declared := charset.DetermineEncoding(data, contentType); declared && kind != "application/pdf" {
		data, _ = encoding.NewDecoder().Bytes(data)
	}
	switch {
	case kind == "text/html" || kind == "application/xhtml+xml":
		title, text, err = extract.Article(data, resp.Request.URL)
	case kind == "application/pdf":
		text, err = extract.Markdown(ctx, "page.pdf", data)
	case strings.HasPrefix(kind, "text/"):
		text, err = extract.Markdown(ctx, "page.txt", data)
	default:
		err = fmt.Errorf("its type is %.60q, and only HTML, PDF and text can be read", kind)
	}
	if text = strings.TrimSpace(text); text == "" && err == nil {
		err = errors.New("it has no text")
	}
	return title, text, err
}
