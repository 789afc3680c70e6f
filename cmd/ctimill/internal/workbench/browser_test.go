package workbench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ctimill/ctimill/internal/testenv"
)

// A tab is a page of headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openTab fails the test if a page throws, breaks its content security policy,
// or asks for anything that is not under origin or a local file.
func openTab(t *testing.T, origin string) tab {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.WindowSize(1400, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.StartTimeout(2 * time.Minute),
	}
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stopTimer := context.WithTimeout(context.Background(), 4*time.Minute)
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
			if address := e.Request.URL; !strings.Contains(address, origin) && !strings.HasPrefix(address, "file:") && !strings.HasPrefix(address, "data:") {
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

// until waits for a condition in JavaScript, also across a navigation.
func (p tab) until(format string, args ...any) {
	p.t.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if holds, _ := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("document.readyState == 'complete' && Boolean("+condition+")")); holds {
			return
		}
	}
	p.t.Fatalf("never true: %s", condition)
}

// shows waits for an element to show a text.
func (p tab) shows(selector, text string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.innerText.includes(%q))`, selector, text)
}

// press works an element by keyboard.
func (p tab) press(selector, keys string) {
	p.t.Helper()
	p.until("document.querySelector(%q)", selector)
	p.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

func (p tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

// download exports in a format, and returns the file that the browser saved.
func (p tab) download(format, name string) (path, content string) {
	p.t.Helper()
	dir := p.t.TempDir()
	behavior := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir}
	if _, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, behavior); err != nil {
		p.t.Fatal(err)
	}
	p.press("#export summary", kb.Enter)
	p.do(chromedp.SetValue(chromedp.CSS("#export [name=format]"), format))
	p.press("#export button", kb.Enter)
	path = filepath.Join(dir, name)
	for ; p.ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
		if data, _ := os.ReadFile(path); len(data) > 0 {
			return path, string(data)
		}
	}
	p.t.Fatalf("%s never arrived", name)
	return "", ""
}

const hostileMarkup = `<img src=x onerror="document.title='run'"><script>document.title='run'</script> "'></textarea> =1+1`

func TestInBrowser(t *testing.T) {
	b := newBench(t, Config{})
	p := openTab(t, b.url)
	file := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}

	t.Log("upload")
	p.do(chromedp.Navigate(b.url))
	p.shows("h1", "No reports yet")
	p.do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{file("one.md", note("First wave", "a", "b", "c")), file("broken.pdf", "%PDF-1.7")}))
	p.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([%q], "two.md"));
		void document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
	}`, note("Second wave", "a", "b", "c", "d"))))
	p.shows("#uploads .failed", "broken.pdf")
	p.until(`document.querySelectorAll("#uploads .done").length == 2`)
	p.shows("h1", "2 reports")

	t.Log("graph")
	p.click(`.bar a[href="/graph"]`)
	p.until(`document.querySelector(".shared") && !document.querySelector(".shared").checkVisibility()`)
	p.click(".badge circle")
	p.shows(".shared", "c[.]moth[.]example")
	p.do(chromedp.KeyEvent(kb.Escape))
	p.until(`!document.querySelector(".shared").checkVisibility() && document.activeElement.matches(".badge")`)
	p.do(chromedp.KeyEvent(kb.Enter))
	p.shows(".shared", "3 shared values")

	t.Log("search and review, by keyboard")
	p.do(chromedp.Navigate(b.url), chromedp.KeyEvent("/d[.]moth[.]example"+kb.Enter))
	p.shows("h1", "1 report with")
	p.press(".hits .title", kb.Enter)
	p.shows("h1", "Second wave")
	p.shows(".prose .m-indicator", "d[.]moth[.]example")
	p.press("#indicators .rejected", kb.Enter)
	p.shows("#rejected summary", "1 rejected value")
	p.until(`document.activeElement.matches("#indicators .rejected")`)
	p.press("#new-indicator", "198.51.100[.]7"+kb.Enter)
	p.shows("#indicators", "added by the analyst")
	p.press("#new-technique", "no such thing"+kb.Enter)
	p.shows("#message.error", "ATT&CK has no")
	p.press(`[id="T1003.001"] .rejected`, " ")
	p.shows("#techniques s", "LSASS Memory")

	t.Log("export")
	if _, got := p.download("blocklist", "ctimill.blocklist.txt"); blocked(got) != "b.moth.example c.moth.example d.moth.example 198.51.100.7" {
		t.Errorf("the blocklist is %q", got)
	}
	p.do(chromedp.Navigate(b.url + "/graph"))
	p.shows("main", "No links to show")

	t.Log("a hostile report")
	id := b.upload(`<b>x.txt`, hostileMarkup+"\n\nAPT28 deployed Emotet "+hostileMarkup+
		" with PowerShell (T1059.001) from the C2 server hxxp://evil[.]example/a. See https://link.example/ too.\n").Report
	staysText := func(address string) {
		t.Helper()
		p.do(chromedp.Navigate(address))
		p.shows("main", "<script>document.title='run'</script>")
		p.until(`document.title != "run" && !document.querySelector("main img, main script") && !/(evil|link)\.example/.test(document.body.innerText) &&
			[...document.links].every(a => a.protocol == location.protocol && a.host == location.host)`)
	}
	for _, path := range []string{"/", "/?q=onerror", "/suggestions", "/techniques/T1059.001", "/indicator?value=evil.example", "/reports/" + id} {
		staysText(b.url + path)
	}
	path, _ := p.download("html", "ctimill.html")
	staysText("file://" + filepath.ToSlash(path))
	p.until(`getComputedStyle(document.querySelector(".report")).display == "grid"`)
}
