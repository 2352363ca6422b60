// Package web tests the pages of `warrant serve` in Chromium. With
// WARRANT_TEST_SHOTS set to a folder, it leaves a picture of each page there.
package web

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"example.com/warrant/internal/dbtest"
)

// A browser is one person's, with its own cookies.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func chromium(t *testing.T) string {
	return dbtest.Need(t, "WARRANT_TEST_CHROMIUM", "the path of Chromium")
}

// open fails the test if a page throws, breaks its security policy, or asks anything of another machine.
func open(t *testing.T, address string) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	var mu sync.Mutex
	var faults []string
	t.Cleanup(func() {
		cancel()
		release()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			t.Error(fault)
		}
	})
	err := chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, fmt.Sprint("the script threw: ", e.ExceptionDetails.Exception.Description))
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; !strings.HasPrefix(url, "http://127.0.0.1:") && !strings.HasPrefix(url, "data:") {
				faults = append(faults, "the page asked for "+url)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	b := &browser{t, ctx}
	b.do(chromedp.EmulateViewport(1100, 760), chromedp.Navigate(address))
	return b
}

func signIn(t *testing.T, link string) *browser {
	t.Helper()
	b := open(t, link)
	b.click("button.primary")
	b.sees("h1", "How can I help?")
	return b
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		b.t.Fatalf("%v; the page says:\n%s", err, b.value("document.body.innerText"))
	}
}

func (b *browser) value(expression string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")) // a page may be on its way out
	return text
}

func (b *browser) until(condition string) {
	b.t.Helper()
	for giveUp := time.Now().Add(time.Minute); b.value(condition) != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(giveUp) {
			b.t.Fatalf("never true: %s; the page says:\n%s", condition, b.value("document.body.innerText"))
		}
	}
}

func (b *browser) sees(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.readyState == 'complete' && [...document.querySelectorAll(%q)].some(e => e.innerText.includes(%q))", selector, text))
}

func (b *browser) lacks(text string) {
	b.t.Helper()
	if strings.Contains(b.value("document.querySelector('main').innerHTML"), text) {
		b.t.Errorf("the page has %q", text)
	}
}

// click uses the mouse, so it fails on a control that something covers.
func (b *browser) click(selector string) {
	b.t.Helper()
	element := fmt.Sprintf("document.querySelector(%q)", selector)
	b.until("!!" + element)
	var x, y float64
	if _, err := fmt.Sscan(b.value("(e => { e.scrollIntoView({block: 'center'}); const r = e.getBoundingClientRect(); return [r.x + r.width/2, r.y + r.height/2].join(' ') })("+element+")"), &x, &y); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.MouseClickXY(x, y))
}

func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.value("document.activeElement.select()")
	b.do(chromedp.KeyEvent(text))
}

// ask types into whatever has the focus, as someone without a mouse would.
func (b *browser) ask(question string) {
	b.t.Helper()
	b.until("document.activeElement.name == 'question' && !document.activeElement.form.ariaBusy")
	b.do(chromedp.KeyEvent(question + "\r"))
}

// inspect checks the page on a desktop and a phone, in light and dark.
func (b *browser) inspect(name string) {
	b.t.Helper()
	for _, look := range []struct {
		name, scheme  string
		width, height int64
	}{{"phone", "light", 360, 740}, {"dark", "dark", 1100, 760}, {"light", "light", 1100, 760}} {
		b.do(chromedp.EmulateViewport(look.width, look.height))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}},
		})
		if err != nil {
			b.t.Fatal(err)
		}
		if b.value("document.documentElement.scrollWidth > innerWidth") != "false" {
			b.t.Errorf("%s scrolls sideways (%s)", name, look.name)
		}
		if folder := os.Getenv("WARRANT_TEST_SHOTS"); folder != "" {
			height, _ := strconv.ParseInt(b.value("document.documentElement.scrollHeight"), 10, 64)
			b.do(chromedp.EmulateViewport(look.width, height))
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			b.do(chromedp.EmulateViewport(look.width, look.height))
			if err == nil {
				err = os.WriteFile(filepath.Join(folder, name+"-"+look.name+".png"), picture, 0o600)
			}
			if err != nil {
				b.t.Fatal(err)
			}
		}
	}
	const unnamed = `[...document.querySelectorAll("a, button, input:not([type=hidden]), select, textarea")]
		.filter(e => !e.ariaLabel && !e.labels?.length && !(e.matches("a, button") && e.textContent.trim())).map(e => e.outerHTML).join()`
	if controls := b.value(unnamed); controls != "" {
		b.t.Errorf("%s has controls without a name: %s", name, controls)
	}
}
