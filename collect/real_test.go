package collect

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctimill/ctimill/internal/testenv"
)

// TestRealFeedsAndPages serves real feeds and saved pages from a server that
// misbehaves. The articles' hosts are renamed under .example.
func TestRealFeedsAndPages(t *testing.T) {
	data := testenv.Data(t, "articles")
	w := newWeb(t)
	w.opts.Timeout = 3 * time.Second
	hosts := regexp.MustCompile(`https?://([\w.-]+)`)
	read := func(name string) string {
		file, err := os.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		var r io.Reader = file
		if strings.HasSuffix(name, ".gz") {
			if r, err = gzip.NewReader(r); err != nil {
				t.Fatal(err)
			}
		}
		text, err := io.ReadAll(r)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	rename := func(text string) string {
		return hosts.ReplaceAllStringFunc(text, func(m string) string {
			if m == "http://www.w3.org" || m == "http://purl.org" { // XML namespaces
				return m
			}
			return "http://" + strings.ReplaceAll(strings.ToLower(m[strings.Index(m, "//")+2:]), ".", "-") + ".example"
		})
	}

	var want []string
	publish := func(address, body string) {
		u, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		name, n := u.Host+u.RequestURI(), len(want)
		if w.pages[name] != nil {
			return
		}
		want = append(want, name)
		page := w.content([]string{"text/html", "text/html; charset=iso-8859-1", "text/html; charset=utf-16", "text/html; charset=nonsense"}[n%4], body)
		switch {
		case n%90 == 7:
			page = inTurn(stall, page)
		case n%5 < 3:
			page = inTurn([]http.HandlerFunc{status(429, "0"), status(500, ""), cut}[n%5], page)
		}
		w.handle(name, page)
	}

	sitemaps := make(map[string]string)
	for _, line := range strings.Split(strings.TrimSpace(read(filepath.Join(data, "html", "index.tsv"))), "\n")[1:] {
		cells := strings.Split(line, "\t")
		address := rename(cells[2])
		publish(address, read(filepath.Join(data, "html", cells[0])))
		sitemaps[hosts.FindStringSubmatch(address)[1]] += "<url><loc>" + address + "</loc></url>"
	}
	pages := len(want)
	var sources []Source
	for host, urls := range sitemaps {
		w.serve(host+"/sitemap.xml", "<urlset>"+urls+"</urlset>")
		sources = append(sources, Source{URL: "http://" + host + "/sitemap.xml"})
	}
	feeds, _ := filepath.Glob(filepath.Join(data, "feeds", "*.xml"))
	link := regexp.MustCompile(`(?s)<(?:item|entry)\b.*?<link(?:>|[^>]*href=")([^<"]*)`)
	for i, name := range feeds {
		host, feed := fmt.Sprintf("feed%d.example", i), rename(read(name))
		for _, m := range link.FindAllStringSubmatch(feed, -1) { // most entries' pages are not among the data
			publish(resolve(&url.URL{Scheme: "http", Host: host}, m[1]).String(), post(m[1], ""))
		}
		w.handle(host+"/feed", inTurn(status(503, ""), w.content("text/xml; charset=shift_jis", feed)))
		sources = append(sources, Source{URL: "http://" + host + "/feed"})
	}
	w.serve("bad.example/feed", rss("/loop", "/endless"))
	w.handle("bad.example/loop", redirect("/loop"))
	w.handle("bad.example/endless", endless)
	sources = append(sources, Source{URL: "http://bad.example/feed"})

	threats := 0
	for _, r := range w.run(sources...) {
		threats += r.Threats
		for _, failure := range r.Failures {
			if !strings.Contains(failure, "bad.example") && !strings.Contains(failure, ".pdf: the server answered 404") {
				t.Error(failure)
			}
		}
	}
	t.Logf("%d articles, of which %d are real pages, from %d feeds and %d sitemaps; %d about threats", len(want), pages, len(feeds), len(sitemaps), threats)
	w.want("saved", w.saved(), want...)
	w.run(sources...)
	w.want("bodies of a second run", w.full)
	if i := slices.IndexFunc(w.requests, func(name string) bool { return slices.Contains(want, name) }); i >= 0 || pages != 60 {
		t.Errorf("%d pages; request %d of the second run is for an article", pages, i)
	}
}
