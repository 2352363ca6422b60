package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	maxPDFPages  = 5000
	maxPDFMemory = 512 << 20
	maxPDFTime   = 5 * time.Minute
	maxPageTime  = 30 * time.Second
)

// pdfEngine is PDFium in a WebAssembly sandbox that sees no files. Compiling it takes
// seconds, so that waits for the first PDF, and the result is kept in the user's cache.
var pdfEngine = sync.OnceValues(func() (pdfium.Pool, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxPDFMemory >> 16).
		WithCloseOnContextDone(true)
	start := func(config wazero.RuntimeConfig) (pdfium.Pool, error) {
		return webassembly.Init(webassembly.Config{
			MaxTotal: 2, RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		})
	}
	if folder, err := os.UserCacheDir(); err == nil {
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(folder, "warrant", "pdf-engine")); err == nil {
			if pool, err := start(config.WithCompilationCache(cache)); err == nil {
				return pool, nil
			}
		}
	}
	return start(config)
})

func readPDF(ctx context.Context, data []byte) (document, error) {
	if !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF")) {
		return document{}, errors.New("corrupt PDF: it does not start like one")
	}
	pool, err := pdfEngine()
	if err != nil {
		return document{}, fmt.Errorf("starting the PDF engine: %w", err)
	}
	engine, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return document{}, errors.Join(ctx.Err(), fmt.Errorf("starting the PDF engine: %w", err))
	}
	tooSlow := fmt.Errorf("too complex: the limit is %v for a page and %v for a PDF", maxPageTime, maxPDFTime)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(maxPDFTime, func() { cancel(tooSlow) }).Stop()
	pageTimer := time.AfterFunc(maxPageTime, func() { cancel(tooSlow) })
	defer pageTimer.Stop()
	spare := context.AfterFunc(ctx, func() { _ = engine.Kill() })
	defer func() {
		if spare() {
			_ = engine.Close()
		}
	}()
	doc, err := pdfDocument(engine, data, func() { pageTimer.Reset(maxPageTime) })
	switch {
	case ctx.Err() != nil:
		return document{}, context.Cause(ctx)
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		return document{}, errors.New("encrypted: save a copy without a password")
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "\n") // a stack trace may follow
		return document{}, fmt.Errorf("corrupt PDF: %s", strings.TrimLeft(cause, "0123456789: "))
	case strings.Join(doc.pages, "") == "":
		return document{}, errors.New("scanned or empty: the PDF holds no text; run OCR on it first")
	}
	return doc, nil
}

func pdfDocument(engine pdfium.Pdfium, data []byte, nextPage func()) (document, error) {
	file, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return document{}, err
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file.Document})
	if err != nil {
		return document{}, err
	}
	if count.PageCount > maxPDFPages {
		refuse("too large: more than %d pages", maxPDFPages)
	}
	var size budget
	pages := make([][]pdfLine, count.PageCount)
	for i := range pages {
		nextPage()
		text, err := engine.GetPageTextStructured(&requests.GetPageTextStructured{
			Page: requests.Page{ByIndex: &requests.PageByIndex{Document: file.Document, Index: i}},
			Mode: requests.GetPageTextStructuredModeChars, CollectFontInformation: true,
		})
		if err != nil {
			return document{}, fmt.Errorf("page %d: %w", i+1, err)
		}
		size.spend(4 * len(text.Chars))
		pages[i] = pdfLines(pdfSpans(text.Chars))
	}
	doc := document{pages: layOut(pages)}
	if title, err := engine.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: file.Document, Tag: "Title"}); err == nil {
		// Printer drivers put a file's name here.
		if name := strings.ToLower(title.Value); name != "untitled" && !strings.HasPrefix(name, "microsoft ") && !Supported(name) {
			doc.title = title.Value
		}
	}
	return doc, nil
}
