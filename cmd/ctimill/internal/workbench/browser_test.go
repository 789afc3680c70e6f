package workbench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/store"
)

func TestInBrowser(t *testing.T) {
	browser := openTab(t)
	run := func(name string, width int64, scenario func(tab, *bench)) {
		t.Run(name, func(t *testing.T) {
			p := tab{t, browser.ctx}
			p.do(chromedp.EmulateViewport(width, 800))
			scenario(p, newBench(t, Config{}))
			p.open("about:blank")
		})
	}
	for name, width := range map[string]int64{"wide": 1400, "narrow": 380} {
		run("review/"+name, width, reviewLongReport)
		run("correct/"+name, width, correctTheBrief)
		run("lists/"+name, width, decideInLists)
		run("upload/"+name, width, uploadAndExport)
		run("sign-in/"+name, width, signInBehindProxy)
	}
	run("hostile", 1400, hostileTextStaysText)
	run("print", 1400, printEveryPage)
}

func rowOf(value string) string { return fmt.Sprintf(`.row[data-value=%q]`, value) }

func (b *bench) decisions(id string) (words []string) {
	for _, v := range decode[review](b, b.get("/api/reports/"+id)).Verdicts {
		words = append(words, strings.TrimSuffix(v.Value, ".moth.example")+" "+string(v.Decision))
	}
	return words
}

func reviewLongReport(p tab, b *bench) {
	id := b.tell(story{title: "Long", servers: numbered(partLines + 100)})
	decided := func(want ...string) {
		p.t.Helper()
		if p.until("true"); !slices.Equal(b.decisions(id), want) {
			p.t.Fatalf("the verdicts are %q", b.decisions(id))
		}
	}
	top := func(selector string) float64 {
		return value[float64](p, "Math.round($(%q).getBoundingClientRect().top)", selector)
	}

	// A hit opens at its match, also in a later part of the text.
	p.open(b.url)
	p.keys("/s01590[.]moth[.]example" + kb.Enter)
	p.shows("h1", "1 report with")
	p.press(".hits .title", kb.Enter)
	p.marked("s01590[.]moth[.]example")
	p.shows(".row", "Stage s01590 is at")

	p.open(b.url + "/reports/" + id)
	p.click("#review-held")
	p.shows(".row.current", "held for review")
	p.keys("a")
	p.shows("#message", "Accepted s00000[.]moth[.]example")
	p.shows(".row.current", "s00000")
	p.keys("u")
	decided()

	// Every tab is in sight, and so is the row on which the keys act, beside its text.
	p.until(`[...$(".tabs").children].every(tab => tab.getBoundingClientRect().right <= innerWidth)`)
	p.click(`#panel-indicator label:has([value=all])`)
	p.press(rowOf("s00005.moth.example"), "tj")
	p.marked("s00006[.]moth[.]example")
	p.until(`((box) => $(".current").contains(document.elementFromPoint(box.x, box.y + 5)))($(".current .words").getBoundingClientRect())`)
	p.keys(kb.Escape)

	// Rows stay in place, a double click decides once, and a form keeps what was typed.
	p.click(`#panel-indicator label:has([value=undecided])`)
	p.press("#panel-indicator .add input", "half")
	target, below := rowOf("s00040.moth.example"), rowOf("s00041.moth.example")
	p.aim(target + " .rejected")
	before := top(below)
	p.until(`window.samePage = $(%q)`, below)
	p.doubleClick(target + " .rejected")
	decided("s00040 rejected")
	p.until(`window.samePage.isConnected && $("#panel-indicator .add input").value == "half"`)
	p.click(below + " .jump")
	p.marked("s00041[.]moth[.]example")
	p.keys(kb.Escape)
	p.keys("rjr")
	decided("s00040 rejected", "s00041 rejected", "s00042 rejected")
	if p.until(`document.activeElement == $(%q)`, rowOf("s00042.moth.example")); top(below) > before || top(below) < before-200 {
		p.t.Errorf("the row went from %v to %v", before, top(below))
	}

	// The next page skips no row, and Back returns to the place.
	p.click("#list-indicator [rel=next]")
	p.shows(".row.current", "s00100")
	target = rowOf("s00150.moth.example")
	p.aim(target + " h3 a")
	before = top(target)
	p.click(target + " h3 a")
	p.shows("h2", "In 1 report")
	p.until("history.back() || true")
	p.until(`$(%[1]q).contains(document.activeElement) && Math.abs($(%[1]q).getBoundingClientRect().top - %v) < 2`, target, before)

	// Bulk verdicts, on ticked rows and on all that match.
	p.keys("xjxA")
	decided("s00040 rejected", "s00041 rejected", "s00042 rejected", "s00150 accepted", "s00151 accepted")
	p.keys("fs01" + kb.Enter)
	p.shows(".row.current", "s01000")
	p.click("#panel-indicator .tick-page")
	p.click("#panel-indicator .tick-matching")
	p.click("#panel-indicator .bulk [value=rejected]")
	p.shows("#message", "Rejected 600 rows")
	p.click("#act")
	p.shows("#message", "Undone")
	p.choose("#panel-indicator [name=sort]", "confidence")
	p.until(`location.search.includes("sort=confidence")`)
	p.click("[data-panel=history]")
	p.doubleClick("[data-undo]")
	decided("s00040 rejected", "s00041 rejected", "s00042 rejected")
}

func correctTheBrief(p tab, b *bench) {
	id := b.tell(story{title: "Brief", servers: numbered(3)})
	p.open(b.url + "/reports/" + id)

	// Evidence is kept where it was selected, across sentences, and beside earlier pieces.
	p.keys("s")
	p.drag("quietly. The uploads")
	p.press("#pick [data-for=technique] input", "T1059.001"+kb.Enter)
	p.shows("#message", "Added PowerShell, with its evidence")
	p.keys("shums quietly" + kb.Enter)
	p.shows("#matches", "1 of 2")
	p.press("#pick [data-for=technique] input", "T1059.001"+kb.Enter)
	p.until(`$("#pick").hidden`)
	var quotes []string
	for _, e := range b.report(id).Techniques[1].Evidence {
		quotes = append(quotes, e.Text)
	}
	if want := "At night it hums quietly.|The uploads then begin.|At dawn it hums quietly.|A script ran in PowerShell."; strings.Join(quotes, "|") != want {
		p.t.Errorf("the evidence is %q", quotes)
	}
	p.drag("missed[.]moth[.]example")
	p.click("#pick .primary")
	p.shows("#message", "Added missed[.]moth[.]example")
	p.drag("Lacewing")
	p.choose("#pick [name=type]", "malware")
	p.click("#pick .primary")
	p.shows("#message", "Added Lacewing")
	p.keys(kb.Escape)

	p.keys("2")
	p.keys("jr")
	p.shows(rowOf("missed.moth.example")+"[data-state=rejected]", "added")
	p.press("#panel-indicator .add input", "1.2.3.*"+kb.Enter)
	p.shows(".error #message", "no wildcards")
	p.click("[data-panel=entity]")
	p.click(rowOf("G0010") + " [value=involved]")
	p.shows("#message", "Marked Turla as involved")
	p.press(rowOf("S0367"), "e")
	p.until(`($("#editor [name=name]").value = "") == ""`)
	p.keys("TrickBot" + kb.Enter)
	p.shows(rowOf("S0367"), "TrickBot")
	p.keys("5")
	p.press("#panel-target .add input", "Poland"+kb.Enter)
	p.click(rowOf("UA") + " .rejected")
	p.keys("6")
	p.press("#panel-claim .add input", "Turla")
	p.press("#panel-claim .add [name=target]", "Lacewing"+kb.Enter)
	p.shows(".row", "Turla uses Lacewing")
	p.click("#set-date summary")
	p.until(`($("#set-date input").value = "") == ""`)
	p.press("#set-date input", "2019-05-04"+kb.Enter)
	p.shows("#about", "2019-05-04")
	p.press("#set-marking summary", kb.Enter)
	p.choose("#set-marking select", "amber")
	p.click("#set-marking .primary")
	p.shows("#about", "TLP:AMBER")
	p.keys("u")
	p.click("#set-marking summary")
	p.until(`$("#set-marking select").value == "none" && !$("#set-marking [value=pending]").checkVisibility()`)
	p.keys(kb.Escape)

	p.keys("1")
	p.until(`/Who.*Turla.*With.*TrickBot.*Lacewing.*Against\s*Poland\s*¶?\s*Exploits/s.test($(".brief").innerText)`)
	p.click(`.brief a[href="/profiles/G0010"]`)
	p.shows("#list-software", "Lacewing")
	p.click("#list-software summary small")
	p.shows("#list-software blockquote", "Lacewing is their loader")
	p.until("document.documentElement.scrollWidth <= innerWidth")
}

func decideInLists(p tab, b *bench) {
	b.tell(story{title: "Lists", servers: numbered(20)})
	for _, path := range []string{"/", "/profiles", "/techniques", "/techniques/T1003", "/graph", "/profiles/G0007"} {
		p.open(b.url + path)
	}
	p.click("#list-infrastructure [rel=next]")
	p.shows("#list-infrastructure", "s00019")

	p.open(b.url + "/suggestions?limit=1")
	first := value[string](p, `$(".words").innerText`)
	p.doubleClick(".row .rejected")
	p.shows("#message", first)
	p.keys("ua")
	p.shows("#message", "Accepted")
	p.click("[rel=next]")
	p.until(`location.search.includes("offset=0") && $(".words").innerText != %q`, first)
	if accepted, _ := b.store.Suggestions(p.t.Context(), store.Accepted, ""); len(accepted) != 1 {
		p.t.Errorf("accepted: %v", accepted)
	}
	p.open(b.url + "/suggestions?limit=1&offset=9")
	p.shows(".row", "APT28")

	p.open(b.url + "/exclusions")
	p.press("#new-exclusion", "lamp.example"+kb.Enter)
	p.shows("#message", "Excluded lamp[.]example. Covers this domain")
	p.press("#new-exclusion", "moth.example\tour own"+kb.Enter)
	p.shows("#message", "20 values in 1 report")
	p.doubleClick(".withdraw")
	p.shows("#message", "Withdrew the exclusion of lamp[.]example")
	if left, _ := b.store.Exclusions(p.t.Context(), ""); len(left) != 1 {
		p.t.Errorf("exclusions: %v", left)
	}
	p.open(b.url + "/indicator?value=s00001.moth.example")
	p.press(".withdraw", kb.Enter)
	p.until(`!$(".chips .aside")`)
	p.keys("u")
	p.shows(".chips", "a standing exclusion")
	p.shows(".exclusion:not(.gone)", "our own")
}

func uploadAndExport(p tab, b *bench) {
	file := func(name, content string) string {
		path := filepath.Join(p.t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			p.t.Fatal(err)
		}
		return path
	}
	p.open(b.url)
	p.shows("h1", "No reports yet")
	p.do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{
		file("one.md.meta.json", `{"tlp": "green"}`), file("one.md", note("First wave", "a", "b", "c")), file("broken.pdf", "%PDF-1.7"),
	}))
	p.shows("#uploads .failed", "broken.pdf")
	p.shows("#uploads .done", "TLP:GREEN")
	p.until(`((dataTransfer) => {
		dataTransfer.items.add(new File([%q], "two.md"));
		return document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
	})(new DataTransfer())`, note("Second wave", "a", "b", "c", "d"))
	p.shows("h1", "2 reports")

	p.click(`.bar a[href="/graph"]`)
	p.click(".badge")
	p.shows(".shared", "c[.]moth[.]example")
	p.keys(kb.Escape)
	p.until(`!$(".shared").checkVisibility() && document.activeElement.matches(".badge")`)
	p.keys(kb.Enter)
	p.shows(".shared", "Second wave")

	p.open(b.url + "/reports/" + b.tell(story{title: "Old", servers: []string{"x", "y"}}))
	p.export("blocklist")
	p.shows(".error #message", "There is nothing to export")
	p.shows("#message", "“Include expired addresses”")
	p.click("#export [name=include-expired]")
	if _, got := p.download("blocklist", "ctimill-old-*.blocklist.txt"); blocked(got) != "y.moth.example" {
		p.t.Errorf("the blocklist is %q", got)
	}
}

const hostileMarkup = `<img src=x onerror="document.title='run'"><script>document.title='run'</script> "'></textarea> =1+1`

func hostileTextStaysText(p tab, b *bench) {
	id := b.upload(`<b>x.txt`, hostileMarkup+"\n\nAPT28 deployed Emotet "+hostileMarkup+
		" with PowerShell (T1059.001) from the C2 server hxxp://evil[.]example/a. See https://link.example/ too.\n").Report
	for _, v := range []store.Verdict{{Subject: store.Entity, Value: hostileMarkup, Type: ctimill.Group}, {Subject: store.Entity, Value: "APT28", Role: ctimill.Involved}} {
		v.Decision, v.Note = store.Accepted, hostileMarkup
		if _, err := b.store.Judge(p.t.Context(), id, v); err != nil {
			p.t.Fatal(err)
		}
	}
	staysText := func(address string) {
		p.t.Helper()
		p.open(address)
		p.shows("main", "<script>document.title='run'</script>")
		p.until(`document.title != "run" && !$("main img, main script") && !/(evil|link)\.example/.test(document.body.textContent) &&
			[...document.links].every(a => a.protocol == location.protocol && a.host == location.host)`)
	}
	for _, path := range []string{
		"/", "/?q=onerror", "/suggestions", "/techniques/T1059.001", "/indicator?value=evil.example", "/profiles", "/profiles/G0007",
		"/reports/" + id + "#history", "/reports/" + id,
	} {
		staysText(b.url + path)
	}
	path, _ := p.download("html", "ctimill-*.html")
	staysText("file://" + filepath.ToSlash(path))
	p.until(`getComputedStyle($(".report")).display == "grid"`)
}

func printEveryPage(p tab, b *bench) {
	b.tell(story{title: "Public", marking: document.TLPClear, servers: numbered(3)})
	p.open(b.url + "/reports/" + b.tell(story{title: "Unmarked", servers: numbered(3)}))
	if d := p.print(); strings.Count(d.Text, "TLP:CLEAR") > 1 {
		p.t.Errorf("a report is printed under the marking of a related one: %s", d.Text)
	}
	p.until(`$("#related .tlp")`)

	id := b.tell(story{title: "Printed", marking: document.TLPRed, servers: numbered(30), edit: func(r *ctimill.Report) {
		r.Text += strings.Repeat("cell\t", 11) + "edge\n"
	}})
	p.open(b.url + "/reports/" + id)
	path, _ := p.download("html", "ctimill-*.html")
	for _, address := range []string{b.url + "/reports/" + id, "file://" + filepath.ToSlash(path)} {
		p.open(address)
		d := p.print()
		if len(d.Pages) < 3 || strings.Count(d.Text, "TLP:RED") < len(d.Pages) || lacksAny(d.Text, "edge", "others may use the host", "attack.mitre.org") {
			p.t.Errorf("%s prints %d pages: %s", address, len(d.Pages), d.Text)
		}
	}
}

func lacksAny(text string, pieces ...string) bool {
	return slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(text, piece) })
}

func signInBehindProxy(p tab, _ *bench) {
	const token = "sixteen-letters-"
	var current atomic.Pointer[url.URL]
	start := func() string {
		b := newBench(p.t, Config{Token: token})
		address, _ := url.Parse(b.url)
		current.Store(address)
		return b.tell(story{title: "Guarded", servers: numbered(2)})
	}
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(current.Load()) }})
	defer proxy.Close()
	link := proxy.URL + "/reports/" + start() + "#indicator"
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><a href="%s">a ticket's link</a>`, link)
	}))
	defer elsewhere.Close()

	p.open(link)
	p.press("#token", "wrong"+kb.Enter)
	p.shows("[role=alert]", "not the token")
	p.press("#token", token+kb.Enter)
	p.shows(".row", "s00001")
	p.open(strings.Replace(elsewhere.URL, "127.0.0.1", "localhost", 1))
	p.click("a")
	p.shows(".row", "s00001")
	p.keys("jr")
	p.shows("#message", "Rejected s00000")

	start()
	p.keys("jr")
	p.shows("#message", "You are signed out")
	p.until(`$(".row.current").dataset.decision == "pending"`)
	p.open(link)
	p.press("#token", token+kb.Enter)
	p.click("#sign-out")
	p.shows("h1", "Sign in")
	p.open(link)
	p.shows("h1", "Sign in")
}
