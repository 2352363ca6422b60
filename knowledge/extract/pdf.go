package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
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
	maxPageChars = 200_000
	maxPDFMemory = 256 << 20
	maxPDFTime   = 2 * time.Minute
	maxPageTime  = 10 * time.Second
)

// pdfEngine is PDFium in a WebAssembly sandbox that sees no files. Compiling it takes
// seconds, so that waits for the first PDF, and the result is kept in the user's cache.
var pdfEngine = sync.OnceValues(func() (pdfium.Pool, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxPDFMemory >> 16).
		WithCloseOnContextDone(true)
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	ctx = experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory {
		return new(engineMemory)
	}))
	start := func(config wazero.RuntimeConfig) (pdfium.Pool, error) {
		return webassembly.Init(webassembly.Config{
			Context: ctx, MaxTotal: 2, RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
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

// engineMemory grows in one step to the limit, since the copies that many small steps
// leave behind would come to several times as much.
type engineMemory []byte

func (m *engineMemory) Reallocate(size uint64) []byte {
	if size > uint64(cap(*m)) {
		room := uint64(maxPDFMemory)
		if size <= room/8 {
			room /= 8
		}
		*m = append(make([]byte, 0, room), *m...)
	}
	*m = (*m)[:size]
	return *m
}

func (*engineMemory) Free() {}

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
	doc, err := guarded(ctx, func(context.Context, []byte) (document, error) {
		return pdfDocument(engine, data, func() { pageTimer.Reset(maxPageTime) }), nil
	}, data)
	failure, failed := errors.AsType[engineError](err)
	switch {
	case ctx.Err() != nil:
		return document{}, context.Cause(ctx)
	case errors.Is(failure.error, pdferrors.ErrPassword), errors.Is(failure.error, pdferrors.ErrSecurity):
		return document{}, errEncrypted
	case failed && strings.Contains(err.Error(), "wasm"): // PDFium aborts when memory runs out
		return document{}, fmt.Errorf("too large or corrupt: the PDF cannot be read in %d MB of memory", maxPDFMemory>>20)
	case failed:
		return document{}, fmt.Errorf("corrupt PDF: %s", strings.TrimLeft(err.Error(), "0123456789: "))
	case err == nil && strings.Join(doc.pages, "") == "":
		return document{}, errors.New("scanned or empty: the PDF holds no text; run OCR on it first")
	}
	return doc, err
}

type engineError struct{ error }

// must gives PDFium's answer, or gives up on the file.
func must[T any](answer T, err error) T {
	if err != nil {
		panic(refusal{engineError{err}})
	}
	return answer
}

func pdfDocument(engine pdfium.Pdfium, data []byte, nextPage func()) document {
	file := must(engine.OpenDocument(&requests.OpenDocument{File: &data})).Document
	count := must(engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file})).PageCount
	if count > maxPDFPages {
		refuse("too large: more than %d pages", maxPDFPages)
	}
	var size budget
	pages := make([][]pdfLine, count)
	for i := range pages {
		nextPage()
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: file, Index: i}}
		text := textPage{engine: engine, page: must(engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})).TextPage}
		words := text.words(&size)
		text.addLinks(words, page, &size)
		spans := pdfSpans(words)
		size.spend(128 * len(spans))
		pages[i] = pdfLines(spans)
		must(engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: text.page}))
	}
	nextPage()
	doc := document{pages: layOut(pages)}
	if title, err := engine.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: file, Tag: "Title"}); err == nil {
		// Printer drivers put a file's name here.
		if name := strings.ToLower(title.Value); strings.Trim(name, "()") != "anonymous" && name != "untitled" && !strings.HasPrefix(name, "microsoft ") && !Supported(name) {
			doc.title = title.Value
		}
	}
	return doc
}
