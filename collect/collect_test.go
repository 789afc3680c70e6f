package collect

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ctimill/ctimill"
)

func TestTakesOnlyWhatIsNewOrChanged(t *testing.T) {
	w := newWeb(t)
	feed := func(updated string, more ...string) {
		w.serve("blog.example/feed", `<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>First &amp; last</title><link href="/a"/>
			<published>2031-03-04T10:00:00+02:00</published><updated>`+updated+`</updated></entry>`+strings.Join(more, "")+`</feed>`)
	}
	source := Source{URL: blog.URL, Name: "Example Labs", Type: "Team"}
	w.posts("blog.example/a", "blog.example/b")
	feed("1")
	w.run(source)
	for in := range ctimill.Inputs([]string{w.dir}, ctimill.InputOptions{}) {
		d, err := in.Read(t.Context())
		if err != nil || d.Title != "First & last" || d.Publisher != "Example Labs" || d.Date.Format(time.RFC3339) != "2031-03-04T08:00:00Z" {
			t.Errorf("read back: %+v, %v", d, err)
		}
	}
	if got := w.files("*/*.html"); got != post("blog.example/a", "Nothing more is known.") {
		t.Errorf("not the original bytes: %s", got)
	}

	w.run(source)
	w.want("bodies of an idle run", w.full)

	feed("2", `<entry><link href="/b"/></entry>`)
	w.run(source)
	w.want("bodies after a new entry", w.full, "blog.example/feed", "blog.example/b")

	feed("3")
	w.serve("blog.example/a", post("blog.example/a", "Nothing more is known.")+"<!-- made in 3 ms -->")
	if r := w.run(source)[0]; r.Changed != 0 {
		t.Errorf("the same text counts as changed: %+v", r)
	}

	feed("4")
	w.serve("blog.example/a", post("blog.example/a", "A correction."))
	if r := w.run(source)[0]; r.Changed != 1 || r.New != 0 || !strings.Contains(w.files("*/a-*.html"), "correction") {
		t.Errorf("after a correction: %+v", r)
	}
	if !strings.Contains(w.files(".collect/earlier-*"), "Nothing more") {
		t.Error("the earlier version is lost")
	}

	w.serve("blog.example/b", post("blog.example/b", "A silent correction."))
	w.opts.Recheck = true
	w.run(source)
	w.want("bodies of a recheck", w.full, "blog.example/feed", "blog.example/b")
	w.want("saved", w.saved(), "blog.example/a", "blog.example/b")
}

func TestMarkedArticlesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no such permissions")
	}
	w := newWeb(t)
	w.serve("blog.example/feed", rss("/open", "/marked", "/later", "<item><title>[TLP:AMBER] Ferries</title><link>/titled</link></item>"))
	w.posts("blog.example/open", "blog.example/later", "blog.example/titled")
	w.serve("blog.example/marked", post("Marked", "TLP:GREEN"))
	w.run(blog)
	w.serve("blog.example/later", post("blog.example/later", "Nothing more is known. TLP:RED"))
	w.opts.Recheck = true
	w.run(blog)
	usual := filepath.Join(t.TempDir(), "usual")
	if err := os.WriteFile(usual, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	mode := func(path string) os.FileMode {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return info.Mode()
	}
	paths, _ := filepath.Glob(filepath.Join(w.dir, "*", "*"))
	for _, path := range paths {
		want := os.FileMode(0o600)
		if strings.HasPrefix(filepath.Base(path), "open-") {
			want = mode(usual)
		}
		if mode(path) != want {
			t.Errorf("%s has the mode %v, want %v", path, mode(path), want)
		}
	}
	w.want("saved", w.saved(), "blog.example/later", "blog.example/marked", "blog.example/open", "blog.example/titled")
}

func TestAGuessedDateStaysAGuess(t *testing.T) {
	w := newWeb(t)
	w.serve("blog.example/feed", rss("/a"))
	w.serve("blog.example/a", post("A", "The attackers came back to the ferry company on 4 March 2021, and stayed for long."))
	w.run(blog)
	var kinds []string
	for in := range ctimill.Inputs([]string{w.dir}, ctimill.InputOptions{}) {
		d, err := in.Read(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		kinds = append(kinds, string(d.DateKind))
	}
	w.want("kinds of date", kinds, "mentioned")
}

func TestWalksEveryKindOfHistory(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(z, `<urlset><url><loc>http://blog.example/p/3</loc></url><url><loc>http://other.example/p/9</loc></url></urlset>`)
	z.Close()
	wordpress := "<generator>https://wordpress.org/?v=6.8</generator>"
	for name, c := range map[string]struct {
		source Source
		pages  map[string]string
	}{
		"paged feed that loops": {blog, map[string]string{
			"feed": rss(`<atom:link rel="next" href="f2"/>`, "/p/1"), "f2": rss(`<atom:link rel="next" href="f3"/>`, "/p/2"), "f3": rss(`<atom:link rel="next" href="f2"/>`, "/p/3"),
		}},
		"atom archive": {blog, map[string]string{
			"feed": `<feed xmlns="http://www.w3.org/2005/Atom"><link rel="prev-archive" href="old"/><entry><link href="p/1"/></entry></feed>`, "old": rss("/p/2", "/p/3"),
		}},
		"wordpress": {blog, map[string]string{"feed": rss(wordpress, "/p/1"), "feed?paged=2": rss(wordpress, "/p/2", "/p/3")}},
		"home page": {Source{URL: "http://blog.example"}, map[string]string{
			"": `<html><link rel="alternate" type="application/rss+xml" href="feed">`, "feed": rss("/p/1", "/p/2", "/p/3"),
		}},
		"sitemaps": {Source{URL: "http://blog.example/map", Match: "/p/"}, map[string]string{
			"map": `<sitemapindex><sitemap><loc>/m1</loc></sitemap><sitemap><loc>/m2.gz</loc></sitemap><sitemap><loc>/map</loc></sitemap></sitemapindex>`,
			"m1":  `<urlset><url><loc>/p/1</loc></url><url><loc>/about</loc></url><url><loc> /p/2 </loc></url></urlset>`, "m2.gz": zipped.String(),
		}},
		"index pages": {Source{URL: "http://blog.example/i", Links: "h2", Next: ".older"}, map[string]string{
			"i":     `<h2><a href="p/1">1</a></h2><a href="/about">About</a><h2><a href="http://other.example/p/9">9</a></h2><a class=older href="?n=2">`,
			"i?n=2": `<base href="/p/"><h2><a href="2#top">2</a></h2><h2><a href="3">3</a></h2><a class=older href="/i?n=3">`, "i?n=3": "<p>No more posts.",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWeb(t)
			w.posts("blog.example/p/1", "blog.example/p/2", "blog.example/p/3", "blog.example/about", "other.example/p/9")
			for path, body := range c.pages {
				w.serve("blog.example/"+path, body)
			}
			if r := w.run(c.source)[0]; r.New != 3 || r.Waiting != 0 || r.Failures != nil {
				t.Errorf("%+v", r)
			}
			w.want("saved", w.saved(), "blog.example/p/1", "blog.example/p/2", "blog.example/p/3")
			w.run(c.source)
			w.want("bodies of a second run", w.full)
		})
	}
}

func TestSavesAnArticleOnce(t *testing.T) {
	w := newWeb(t)
	long := post("A", strings.Repeat("There is much to tell. ", 100))
	w.serve("blog.example/a", long)
	w.serve("blog.example/copy", long)
	w.handle("short.example/1", redirect("http://blog.example/a"))
	w.serve("blog.example/feed", rss("/a", "/a/#more", "/a?utm_source=rss", "/copy"))
	w.serve("blog.example/tag", rss("http://short.example/1", "/a"))
	sources := []Source{blog, {URL: "http://blog.example/tag"}, blog}
	if results := w.run(sources...); len(results) != 2 || len(w.saved()) != 1 {
		t.Errorf("%+v saved %q", results, w.saved())
	}
	w.serve("blog.example/tag", rss("/a", "/copy", "http://short.example/1"))
	w.run(sources...)
	w.want("bodies", w.full, "blog.example/tag")
}

func TestAWallHidesNoArticleForGood(t *testing.T) {
	w := newWeb(t)
	w.serve("blog.example/feed", rss("/a", "/b"))
	w.serve("blog.example/a", post("One moment", ""))
	w.serve("blog.example/b", post("One moment", ""))
	w.wantFailures(w.run(blog)[0], "same few words")
	w.posts("blog.example/a", "blog.example/b")
	w.opts.Recheck = true
	if r := w.run(blog)[0]; r.New != 1 || r.Changed != 1 {
		t.Errorf("%+v", r)
	}
}

func TestAWallReplacesNoArticle(t *testing.T) {
	var paragraphs []string
	for i := range 12 {
		paragraphs = append(paragraphs, "Stage "+shortHash(fmt.Sprint(i))+" of the loader has the key "+shortHash(fmt.Sprint(-i-1))+".")
	}
	whole := strings.Join(paragraphs, "</p><p>")
	for name, page := range map[string]string{
		"teaser":      post("A loader", strings.Join(paragraphs[:6], "</p><p>")+" Abonnez-vous pour lire la suite."),
		"long teaser": post("A loader", paragraphs[0]+strings.Repeat(" Members read on.", 60)),
		"challenge":   post("Just a moment", "Checking your browser."),
	} {
		w := newWeb(t)
		w.serve("blog.example/feed", rss("/a"))
		w.serve("blog.example/a", post("A loader", whole))
		w.run(blog)
		w.opts.Recheck = true
		w.serve("blog.example/a", page)
		w.wantFailures(w.run(blog)[0], "lacks much of the saved article")
		if w.files("*/a-*.html") != post("A loader", whole) || w.files(".collect/declined-*") != page {
			t.Errorf("%s: the article or the download is lost", name)
		}
		w.serve("blog.example/a", post("A loader", whole+" An update names a second server."))
		if r := w.run(blog)[0]; r.Changed != 1 {
			t.Errorf("%s: a later revision is not taken: %+v", name, r)
		}
	}
}

func TestFollowsOnlyPDFsOfTheSameSite(t *testing.T) {
	w := newWeb(t)
	w.serve("blog.example/feed", rss("/a"))
	w.serve("blog.example/a", post("A", `See <a href="//cdn.blog.example/R.PDF">the report</a>, <a href="/scan.pdf">a scan</a>, <a href="/away.pdf">this</a>,
		<a href="/form.pdf">that</a>, <a href="/x.zip">the sample</a> and <a href="http://evil.example/lure.pdf">the lure</a>.`))
	w.serve("cdn.blog.example/R.PDF", pdf("The whole report"))
	w.serve("blog.example/scan.pdf", pdf(""))
	w.handle("blog.example/away.pdf", redirect("http://evil.example/lure.pdf"))
	w.posts("blog.example/form.pdf")
	r := w.run(blog)[0]
	w.wantFailures(r, "another site", "not a PDF")
	if all := strings.Join(w.requests, " "); r.New != 3 || strings.Contains(all, "evil") || strings.Contains(all, "zip") {
		t.Errorf("%+v after %s", r, all)
	}
	if !strings.Contains(w.files("*/scan-*.pdf.meta.json"), `"unreadable"`) {
		t.Error("the scan is not marked")
	}
}

func TestOutlastsABadServer(t *testing.T) {
	w := newWeb(t)
	w.opts.Timeout = 2 * time.Second
	good := func(name string) http.HandlerFunc { return w.content("text/html", post(name, "")) }
	w.serve("blog.example/feed", rss("/flaky", "/slow", "/loop", "/endless", "/down", "/gone", "/home", "/image", "/file", "/last"))
	w.handle("blog.example/flaky", inTurn(status(429, "0"), cut, good("flaky")))
	w.handle("blog.example/slow", inTurn(stall, good("slow")))
	w.handle("blog.example/loop", redirect("/loop"))
	w.handle("blog.example/endless", endless)
	w.handle("blog.example/down", inTurn(status(500, ""), status(502, ""), status(503, "soon"), good("down")))
	w.handle("blog.example/home", redirect("/"))
	w.handle("blog.example/image", w.content("application/javascript", "alert(1)"))
	w.handle("blog.example/file", redirect("file:///nothing"))
	w.posts("blog.example/last", "blog.example/")
	w.serve("broken.example/feed", "<p>We moved.")

	results := w.run(Source{URL: "http://broken.example/feed"}, Source{URL: "ftp://old.example"}, blog)
	w.wantFailures(results[0], "not a feed")
	w.wantFailures(results[1], "http://")
	w.wantFailures(results[2], "10 redirects", "limit of 8 MiB", "503", "404", "home page", "application/javascript", "not a web address")
	w.want("saved", w.saved(), "blog.example/flaky", "blog.example/slow", "blog.example/last")

	// The feed has not changed, and yet what was down is not forgotten.
	if r := w.run(blog)[0]; r.New != 1 || r.Waiting != 6 {
		t.Errorf("%+v", r)
	}
	w.want("requests", w.requests, "blog.example/robots.txt", "blog.example/feed", "blog.example/down")
}

func TestKeepsTheServersCharset(t *testing.T) {
	w := newWeb(t)
	w.handle("blog.example/feed", w.content("text/xml; charset=utf-8", rss("<item><title>Caf\xe9</title><link>/a</link></item>")))
	w.handle("blog.example/a", w.content("text/html; charset=windows-1251", post("\xd3\xe3\xf0\xee\xe7\xe0", "")))
	w.run(blog)
	for in := range ctimill.Inputs([]string{w.dir}, ctimill.InputOptions{}) {
		if d, err := in.Read(t.Context()); err != nil || d.Title != "Угроза" || !strings.Contains(d.Text, "Угроза") {
			t.Errorf("%+v, %v", d, err)
		}
	}
}

func TestObeysRobots(t *testing.T) {
	w := newWeb(t)
	w.serve("blog.example/robots.txt", "User-agent: *\nDisallow: /\n\nUser-agent: ctimill\nDisallow: /private")
	w.handle("down.example/robots.txt", status(503, ""))
	w.serve("blog.example/feed", rss("/a", "/private/b", "/via", "http://down.example/c"))
	w.handle("blog.example/via", redirect("/private/d"))
	w.posts("blog.example/a", "down.example/c")
	r := w.run(blog)[0]
	w.wantFailures(r, "robots.txt: the server answered 503")
	if all := strings.Join(w.requests, " "); r.New != 1 || r.Disallowed != 2 || strings.Contains(all, "private") {
		t.Errorf("%+v after %s", r, all)
	}
}

func TestWaitsAsAsked(t *testing.T) {
	w := newWeb(t)
	var times []time.Time
	timed := func(h http.HandlerFunc) http.HandlerFunc {
		return func(out http.ResponseWriter, r *http.Request) {
			w.mu.Lock()
			times = append(times, time.Now())
			w.mu.Unlock()
			h(out, r)
		}
	}
	w.serve("blog.example/robots.txt", "User-agent: *\nCrawl-delay: 0.2")
	w.serve("blog.example/feed", rss("/a", "/b", "/c"))
	w.handle("blog.example/a", timed(inTurn(status(429, "1"), w.content("text/html", post("A", "")))))
	w.handle("blog.example/b", timed(status(429, "3600")))
	r := w.run(blog)[0]
	w.wantFailures(r, "asked to be left until")
	if len(times) != 3 || times[1].Sub(times[0]) < time.Second || times[2].Sub(times[1]) < 200*time.Millisecond || r.Waiting != 2 {
		t.Errorf("%+v at %v", r, times)
	}
	w.run(blog)
	w.want("requests within the hour", w.requests)
}

// pagedBlog serves six articles and a PDF on three pages, and returns their names.
func pagedBlog(w *web) []string {
	names := []string{"blog.example/r.pdf"}
	for page := range 3 {
		a, b := fmt.Sprint("blog.example/a", page), fmt.Sprint("blog.example/b", page)
		w.serve(strings.TrimSuffix(fmt.Sprint("blog.example/feed", page), "0"), rss(fmt.Sprintf(`<atom:link rel="next" href="feed%d"/>`, page+1), "//"+a, "//"+b))
		w.posts(a, b)
		names = append(names, a, b)
	}
	w.serve("blog.example/a1", post("A", `Read <a href="r.pdf">the report</a>.`))
	w.serve("blog.example/r.pdf", pdf("The whole report"))
	return names
}

// A killed run leaves the folder as it was at some moment. The test copies it
// at every request and every saved article, and resumes from each copy.
func TestResumesFromAnyMoment(t *testing.T) {
	w := newWeb(t)
	want := pagedBlog(w)
	var copies []string
	var copying atomic.Bool
	snapshot := func() {
		if !copying.Load() {
			return
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		copies = append(copies, t.TempDir())
		if err := os.CopyFS(copies[len(copies)-1], os.DirFS(w.dir)); err != nil {
			t.Error(err)
		}
	}
	for name, h := range w.pages {
		w.pages[name] = func(out http.ResponseWriter, r *http.Request) { snapshot(); h(out, r) }
	}
	w.opts.Saved = func() {
		snapshot()
		if !copying.Load() {
			return
		}
		// And the moment between the sidecar and its article.
		before, _ := filepath.Glob(copies[len(copies)-2] + "/blog-example/*")
		snapshot()
		after, _ := filepath.Glob(copies[len(copies)-1] + "/blog-example/*[lf]")
		for _, name := range after {
			if !strings.Contains(strings.Join(before, " "), filepath.Base(name)) {
				if err := os.Rename(name, filepath.Join(filepath.Dir(name), ".ctimill-X.tmp")); err != nil {
					t.Error(err)
				}
			}
		}
	}
	copying.Store(true)
	w.run(blog)
	copying.Store(false)
	if len(copies) != 10+2*7 {
		t.Fatalf("%d moments", len(copies))
	}
	for _, w.dir = range copies {
		had := len(w.saved())
		if r := w.run(blog)[0]; r.New != len(want)-had || r.Waiting != 0 || w.files("*/.ctimill-*") != "" {
			t.Errorf("with %d saved: %+v", had, r)
		}
		w.want("saved", w.saved(), want...)
	}
}

func TestLimitAndCancellationLoseNothing(t *testing.T) {
	w := newWeb(t)
	want := pagedBlog(w)
	ctx, cancel := context.WithCancel(t.Context())
	opts := w.opts
	opts.Saved = cancel
	if results, _, err := Run(ctx, w.dir, []Source{blog}, opts); err == nil || results[0].New != 1 || results[0].Failures != nil {
		t.Errorf("%+v, %v", results, err)
	}
	w.opts.Limit = 2
	for range 3 {
		if r := w.run(blog)[0]; r.New != 2 {
			t.Errorf("%+v", r)
		}
	}
	w.want("saved", w.saved(), want...)
}

func TestRefusesAFolderInUse(t *testing.T) {
	w := newWeb(t)
	a, err := openArchive(w.dir)
	if err != nil {
		t.Fatal(err)
	}
	defer a.close()
	if _, _, err := Run(t.Context(), w.dir, []Source{blog}, w.opts); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("got %v", err)
	}
}

// The kept folder is pagedBlog after a run with a limit of 3.
func TestVersion1(t *testing.T) {
	w := newWeb(t)
	want := pagedBlog(w)
	if err := os.CopyFS(w.dir, os.DirFS("testdata/version1")); err != nil {
		t.Fatal(err)
	}
	if r := w.run(blog)[0]; r.New != 4 {
		t.Errorf("%+v", r)
	}
	w.want("saved", w.saved(), want...)
	if err := os.WriteFile(filepath.Join(w.dir, "blog-example", "x.html.meta.json"), []byte(`{"version": 2, "stamps": 1}`), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, _, err := Run(t.Context(), w.dir, []Source{blog}, w.opts); err == nil || !strings.Contains(err.Error(), "newer ctimill") {
		t.Errorf("got %v", err)
	}
}
