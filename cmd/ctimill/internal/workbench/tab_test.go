package workbench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/testenv"
)

// patience is how long a condition may take to come true, on a busy machine.
const patience = 15 * time.Second

// A tab is a page of headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

var local = regexp.MustCompile(`^(about:|file:|data:|(blob:)?https?://(127\.0\.0\.1|localhost):)`)

// openTab fails the test if a page throws, breaks its content security policy,
// or asks for anything that is not on this machine.
func openTab(t *testing.T) tab {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.IgnoreCertErrors, chromedp.WindowSize(1400, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.StartTimeout(2 * time.Minute),
	}
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stopTimer := context.WithTimeout(context.Background(), 9*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var (
		mu     sync.Mutex
		faults []string
	)
	err := chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			if e.Entry.Source == log.EntrySourceSecurity {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if address := e.Request.URL; !local.MatchString(address) {
				faults = append(faults, "a request for "+address)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopTimer()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			t.Error(fault)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return tab{t, ctx}
}

func (p tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, actions...); err != nil {
		p.t.Fatal(err)
	}
}

// eval returns the value of an expression, in which $ is document.querySelector.
func eval[T any](p tab, format string, args ...any) (T, error) {
	return chromedp.Run(p.ctx, chromedp.Evaluate[T]("(($) => ("+fmt.Sprintf(format, args...)+"))((s) => document.querySelector(s))"))
}

func value[T any](p tab, format string, args ...any) T {
	p.t.Helper()
	v, err := eval[T](p, format, args...)
	if err != nil {
		p.t.Fatal(err)
	}
	return v
}

// until waits until the page is at rest and a condition holds, also across a navigation.
func (p tab) until(format string, args ...any) {
	p.t.Helper()
	const atRest = `document.readyState == "complete" && !$("[data-busy], .split:not([data-ready]) .tabs")`
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if holds, _ := eval[bool](p, "%s && Boolean(%s)", atRest, condition); holds {
			return
		}
	}
	message, _ := eval[string](p, `location.href + ": " + $("#message").textContent`)
	p.t.Fatalf("never true: %s, on %s", condition, message)
}

// shows waits for an element to show a text.
func (p tab) shows(selector, text string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll(%q)].some(e => e.checkVisibility({visibilityProperty: true}) && e.innerText.includes(%q))`, selector, text)
}

// open loads a page, which must fit the window's width.
func (p tab) open(address string) {
	p.t.Helper()
	page, _, _ := strings.Cut(address, "#")
	if strings.HasPrefix(value[string](p, "location.href"), page+"#") { // which would not be loaded anew
		p.do(chromedp.Navigate("about:blank"))
	}
	p.do(chromedp.Navigate(address))
	p.until("document.documentElement.scrollWidth <= innerWidth")
}

// keys types as a keyboard does, where a key that a page has handled writes no character.
func (p tab) keys(keys string) {
	p.t.Helper()
	p.until("true")
	for _, key := range keys {
		events := kb.Encode(key)
		if len(events) == 3 {
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, *event); err != nil {
				p.t.Fatal(err)
			}
		}
	}
}

// press works an element by keyboard.
func (p tab) press(selector, keys string) {
	p.t.Helper()
	p.until("($(%[1]q).focus(), document.activeElement == $(%[1]q))", selector)
	p.keys(keys)
}

func (p tab) choose(selector, option string) {
	p.t.Helper()
	p.until(`($(%[1]q).value = %[2]q, $(%[1]q).dispatchEvent(new Event("input", {bubbles: true})))`, selector, option)
}

type point struct{ X, Y float64 }

// aim returns a point at which the mouse hits an element. It scrolls only if it must.
func (p tab) aim(selector string) point {
	p.t.Helper()
	const middle = `((box) => ({x: box.x + box.width / 2, y: box.y + box.height / 2}))($(%[1]q).getClientRects()[0])`
	p.until(`(({x, y}) => $(%[1]q).contains(document.elementFromPoint(x, y)))(`+middle+`) || $(%[1]q).scrollIntoView({block: "center", inline: "center"}) && false`, selector)
	return value[point](p, middle, selector)
}

func (p tab) click(selector string) {
	p.t.Helper()
	at := p.aim(selector)
	p.do(chromedp.MouseClickXY(at.X, at.Y))
}

// doubleClick lets the page answer the first click before the second comes.
func (p tab) doubleClick(selector string) {
	p.t.Helper()
	at := p.aim(selector)
	p.do(chromedp.MouseClickXY(at.X, at.Y))
	p.until("true")
	p.do(chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(2)))
	p.until("true")
}

// drag selects some words of the text with the mouse, in the first run that has them.
func (p tab) drag(words string) {
	p.t.Helper()
	p.until("true")
	ends := value[[2]point](p, `((words) => {
		const run = [...document.querySelectorAll("[data-span]")].find((run) => run.textContent.includes(words));
		run.scrollIntoView({block: "center"});
		const [range, start] = [new Range(), run.textContent.indexOf(words)];
		range.setStart(run.firstChild, start);
		range.setEnd(run.firstChild, start + words.length);
		const [first, last] = [range.getClientRects()[0], [...range.getClientRects()].at(-1)];
		return [{x: first.left + 1, y: first.top + 5}, {x: last.right - 1, y: last.top + 5}];
	})(%q)`, words)
	p.do(chromedp.MouseEvent(chromedp.MousePressed, ends[0].X, ends[0].Y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, ends[1].X, ends[1].Y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, ends[1].X, ends[1].Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

// marked waits until the text shows some words as the place that was gone to.
func (p tab) marked(words string) {
	p.t.Helper()
	p.until(`((range) => range.toString() == %q && $("#reader").contains(document.elementFromPoint(range.getClientRects()[0].x + 1, range.getClientRects()[0].y + 5)))(
		[...CSS.highlights.get("place")][0])`, words)
}

// print returns the page as it comes out on paper.
func (p tab) print() *document.Document {
	p.t.Helper()
	pdf, err := chromedp.Call(p.ctx, page.PrintToPDF, page.PrintToPDFParams{})
	if err != nil {
		p.t.Fatal(err)
	}
	d, err := document.Read(p.t.Context(), bytes.NewReader(pdf.Data), document.Options{})
	if err != nil {
		p.t.Fatal(err)
	}
	return d
}

func (p tab) export(format string) {
	p.t.Helper()
	p.until(`!($("#export").open = false)`)
	p.press("#export summary", kb.Enter)
	p.choose("#export [name=format]", format)
	p.press("#export button", kb.Enter)
}

// download exports in a format, and returns the file that the browser saved.
func (p tab) download(format, pattern string) (path, content string) {
	p.t.Helper()
	dir := p.t.TempDir()
	behavior := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir}
	if _, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, behavior); err != nil {
		p.t.Fatal(err)
	}
	p.export(format)
	p.shows("#message", "Exported ctimill-")
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		for _, path := range paths {
			if data, _ := os.ReadFile(path); len(data) > 0 {
				return path, string(data)
			}
		}
	}
	p.t.Fatalf("%s never arrived", pattern)
	return "", ""
}
