package collect

import (
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// No address here is dialled: see [web].
var privateHosts = []string{
	"127.0.0.9", "10.1.2.3", "192.168.7.7:8080", "169.254.7.7", "100.64.7.7", "0.0.0.0", "224.0.0.7",
	"[::1]", "[::ffff:10.1.2.3]", "[fe80::7]", "[fd00::7]", "[64:ff9b::a01:203]", "[2002:a01:203::]",
	"inner.example", "mixed.example", "wiki.example:6379",
}

func privateWeb(t *testing.T) (*web, []Source) {
	w := newWeb(t)
	w.names = map[string][]string{"inner.example": {"10.0.0.2"}, "mixed.example": {"203.0.113.7", "10.0.0.3"}, "wiki.example": {"10.0.0.1"}}
	var links []string
	for _, host := range privateHosts {
		via := "/via/" + shortHash(host)
		w.handle("blog.example"+via, redirect("http://"+host+"/redirected"))
		links = append(links, "http://"+host+"/linked", via)
	}
	w.serve("blog.example/feed", rss(links...))
	w.serve("wiki.example/feed", rss("/a"))
	w.posts("wiki.example/a")
	return w, []Source{blog, {URL: "http://wiki.example/feed"}}
}

func TestReachesNoPrivateAddressButTheListed(t *testing.T) {
	w, sources := privateWeb(t)
	w.wantFailures(w.run(sources...)[0], slices.Repeat([]string{errPrivate.Error()}, 2*len(privateHosts))...)
	w.want("dialled", slices.Compact(slices.Sorted(slices.Values(w.dialled))), "203.0.113.7:80", "10.0.0.1:80")
	w.want("saved", w.saved(), "wiki.example/a")
}

func TestGuardHoldsBehindAProxy(t *testing.T) {
	w, sources := privateWeb(t)
	w.opts.network.proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "10.9.9.9:3128"})
	links := []string{"http://outside.example.com/a"}
	for _, host := range []string{"intranet", "db.internal", "167838211", "10.9.9.9:3128"} {
		w.names[host], links = nil, append(links, "http://"+host+"/a")
	}
	w.names["outside.example.com"] = nil
	w.posts("outside.example.com/a")
	w.serve("blog.example/more", rss(links...))
	results := w.run(append(sources, Source{URL: "http://blog.example/more"})...)
	w.wantFailures(results[0], slices.Repeat([]string{errPrivate.Error()}, 2*len(privateHosts))...)
	w.wantFailures(results[2], slices.Repeat([]string{errPrivate.Error()}, 4)...)
	w.want("dialled", slices.Compact(w.dialled), "10.9.9.9:3128")
	w.want("saved", w.saved(), "wiki.example/a", "outside.example.com/a")
}

func TestPasswordGoesOnlyToItsHost(t *testing.T) {
	w := newWeb(t)
	only := func(want string, h http.HandlerFunc) http.HandlerFunc {
		return func(out http.ResponseWriter, r *http.Request) {
			if _, got, _ := r.BasicAuth(); got != want {
				t.Errorf("%s got the password %q", r.Host, got)
			}
			h(out, r)
		}
	}
	w.handle("blog.example/feed", only("s3cret", w.content("", rss("/a"))))
	w.handle("blog.example/a", only("s3cret", redirect("http://other.example/a")))
	w.handle("other.example/a", only("", w.content("", post("A", ""))))
	if r := w.run(Source{URL: "http://me:s3cret@blog.example/feed"})[0]; r.New != 1 || strings.Contains(r.Source+w.files("*/*"), "s3cret") {
		t.Errorf("%+v, %s", r, w.files("*/*"))
	}
}

func TestAnyAddressGetsAPlainName(t *testing.T) {
	plain := regexp.MustCompile(`^[a-z0-9]+-[a-z0-9-]{0,70}/[a-z0-9][a-z0-9-]{1,80}$`)
	part := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"..", "/", `\`, "con", ".collect", "C:", "\x00", ".meta.json", strings.Repeat("é-a", 200)}))
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return strings.Join(rapid.SliceOfN(part, 0, 5).Draw(t, "parts"), "") }
		u := &url.URL{Scheme: "http", Host: text(), Path: text(), RawQuery: text()}
		if name := fileName(u, keyOf(u)); !plain.MatchString(name) || !filepath.IsLocal(name) {
			t.Fatalf("%q", name)
		}
	})
}
