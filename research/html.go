package research

import (
	"bytes"
	"html/template"
	"io"
	"strings"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/renderer/html"
)

const page = `<!doctype html>
<html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{{.Title}}</title>
<style>
:root { color-scheme: light dark; }
body { max-width: 46rem; margin: 2rem auto; padding: 0 1rem; font: 1.05rem/1.6 system-ui, sans-serif; overflow-wrap: break-word; }
h1, h2, h3 { line-height: 1.25; }
blockquote { margin: 0; padding-left: 1rem; border-left: 3px solid #8886; }
table { display: block; overflow-x: auto; border-collapse: collapse; font-size: .9rem; }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #8886; text-align: left; vertical-align: top; }
pre { overflow-x: auto; }
</style>
<main>
{{.Body}}</main>
</html>
`

// WriteHTML writes a report as one page that loads nothing and runs nothing.
func WriteHTML(w io.Writer, report string) error {
	var body bytes.Buffer
	source := []byte(report)
	if err := html.New(html.WithExtensions(extension.NewGFMHTMLRenderer())).Render(&body, source, markdown().Parse(source)); err != nil {
		return err
	}
	title, _, _ := strings.Cut(strings.TrimLeft(report, "# "), "\n")
	return template.Must(template.New("").Parse(page)).Execute(w, struct {
		Title string
		Body  template.HTML // goldmark leaves out raw HTML and unsafe links
	}{title, template.HTML(body.String())})
}
