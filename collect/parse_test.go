package collect

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestSourcesAsUsersSaveThem(t *testing.T) {
	want := []Source{{URL: "https://a.example/feed?x=1#y", Name: "Café"}, {URL: "https://b.example/"}}
	list := "# mine\r\n- url: https://a.example/feed?x=1#y\r\n  name: Café\r\n\r\n- url: https://b.example/"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(list)
	for _, text := range []string{
		list, wide, "\ufeff" + list, strings.Replace(list, "é", "\xe9", 1),
		"<?xml version='1.0' encoding='ISO-8859-1'?><opml><body><outline text='All'><outline text='Caf\xe9' xmlUrl='https://a.example/feed?x=1#y'/></outline><outline xmlurl='https://b.example/'/></body></opml>",
	} {
		if got, err := parseSources([]byte(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	want[0].Name = ""
	if got, err := parseSources([]byte("# See: mine\n\nhttps://a.example/feed?x=1#y # the best\nhttps://b.example/\n")); err != nil || !slices.Equal(got, want) {
		t.Errorf("plain list: got %v, %v", got, err)
	}
	for text, cause := range map[string]string{"": "no sources", "- link: x": "link not found", "url: x": "- url:", "<opml><body": "EOF"} {
		if _, err := parseSources([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}

func TestStarterListParses(t *testing.T) {
	sources, err := parseSources([]byte(Starter))
	if err != nil || len(sources) < 25 {
		t.Fatal(len(sources), err)
	}
	for _, s := range sources {
		if _, err := s.compile(); err != nil || s.Name == "" || s.Type == "" {
			t.Errorf("%+v: %v", s, err)
		}
	}
}

func TestRobotsAsSitesWriteThem(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "<html>Not found</html>": true,
		"\ufeffuser-agent:*\r\ndisallow:/café # no":                             false,
		"User-agent: *\rDisallow: /*é/$":                                        false,
		"Disallow: /x\nUser-agent: *\nCrawl-delay: soon\nDisallow: /caf":        false,
		"User-agent: *\nDisallow:\n\nUser-agent: other\nDisallow: /":            true,
		"User-agent: *\nDisallow: /\n\nUser-agent: CTImill\nDisallow:":          true,
		"User-agent: *\nDisallow: /\nAllow: /caf\nSitemap: http://a.example/ x": true,
	} {
		if parseRobots(text).allows(&url.URL{Path: "/café/"}) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestRobotsByRFC9309(t *testing.T) {
	const anyone = "User-agent: *\n"
	for _, c := range []struct{ rules, allowed, refused string }{
		{anyone + "Disallow: /$", "/blog/post/ /?a", "/"},
		{anyone + "Allow: /$\nDisallow: /", "/ /robots.txt", "/blog/ /blog/post/"},
		{anyone + "Disallow: /a\nAllow: /a", "/a", ""},
		{anyone + "Allow: /a\nDisallow: /a", "/a", ""},
		{anyone + "Allow: /page\nDisallow: /*.html", "/page", "/page.html"},
		{anyone + "Disallow: /*.pdf$", "/a.pdf?x /a.pdfs", "/a.pdf /a.pdf/b.pdf"},
		{anyone + "Disallow: /ab*b$", "/ab", "/abb"},
		{anyone + "Disallow: /a$b", "/a", "/a$b /a%24b"},
		{anyone + "Disallow: /%62%61z\nDisallow: /~me\nDisallow: /caf%c3%a9", "/Baz", "/baz /%7Eme /café"},
		{anyone + "Disallow: /a%2Fb\nDisallow: /star-%2A", "/a/b /star-x", "/a%2fb /star-*"},
		{anyone + "Disallow: /go?to=https://a.example", "/go", "/go?to=https%3A%2F%2Fa.example"},
		{"User-agent: cti\nUser-agent: ctimill-images\nDisallow: /", "/a", ""},
		{"User-agent: CTIMILL/1.0\nDisallow: /a\n" + anyone + "Disallow: /", "/b", "/a"},
		{"User-agent: ctimill\nDisallow: /a\nUser-agent: b\nDisallow: /b\nUser-agent: ctimill\nDisallow: /c", "/b", "/a /c"},
		{"User-agent: ctimill\nSitemap: /s.xml\n\nUser-agent: other\nDisallow: /a", "/b", "/a"},
		{anyone + "Disallow: /\nUser-agent: ctimill", "/a", ""},
	} {
		for want, paths := range map[bool]string{true: c.allowed, false: c.refused} {
			for path := range strings.FieldsSeq(paths) {
				if parseRobots(c.rules).allows(resolve(&url.URL{Scheme: "http", Host: "a.example"}, path)) != want {
					t.Errorf("%q: allows(%s) is not %v", c.rules, path, want)
				}
			}
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Now()
	for value, want := range map[string]time.Duration{"90": 90 * time.Second, "99999999999999": 168 * time.Hour, "Mon, 03 Mar 2031 10:05:00 GMT": 5 * time.Minute} {
		if got := retryAfter(http.Header{"Retry-After": {value}, "Date": {"Mon, 03 Mar 2031 10:00:00 GMT"}}, now).Sub(now); got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{
		rss("/a", `<atom:link rel="next" href="2"/>`), `<feed><entry><link href="a"/></entry></feed>`, `{"items": [{"url": "/a"}]}`,
		"<urlset><url><loc>/a</loc></url></urlset>", `<base href=/x/><h2><a href=a></h2><a rel=next href=2>`,
		"User-agent: *\nDisallow: /*a$\nCrawl-delay: 1", "- url: http://a.example",
	} {
		f.Add([]byte(seed))
	}
	s, _ := Source{URL: blog.URL, Links: "h2"}.compile()
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = parseSources(data)
		if rules := parseRobots(string(data)); rules.delay < 0 || rules.delay > maxWait || !rules.allows(&url.URL{Path: "/robots.txt"}) {
			t.Errorf("rules %+v", rules)
		}
		l, _ := s.parseListing(&response{url: s.root, body: data}, 1<<20)
		for _, e := range l.entries {
			if !strings.HasPrefix(e.URL, "http") {
				t.Errorf("entry %q", e.URL)
			}
		}
	})
}
