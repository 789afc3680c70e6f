package collect

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ctimill/ctimill"
)

// A web is one local server that plays every host. Its resolver and dialer are
// fakes: whatever is dialled, the connection goes to that server.
type web struct {
	t      *testing.T
	dir    string
	server *httptest.Server
	opts   Options

	mu       sync.Mutex
	pages    map[string]http.HandlerFunc // by HOST/PATH?QUERY
	names    map[string][]string         // addresses of the names that are not public
	requests []string
	full     []string // the requests that got a page's body
	dialled  []string
}

func newWeb(t *testing.T) *web {
	w := &web{t: t, dir: filepath.Join(t.TempDir(), "articles"), pages: make(map[string]http.HandlerFunc), names: make(map[string][]string)}
	w.server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		name := r.Host + r.URL.RequestURI()
		w.mu.Lock()
		w.requests = append(w.requests, name)
		handler := w.pages[name]
		w.mu.Unlock()
		if handler == nil {
			handler = http.NotFound
		}
		handler(out, r)
	}))
	t.Cleanup(w.server.Close)
	w.opts = Options{Delay: time.Microsecond, Timeout: time.Minute, MaxSize: 8 << 20, network: &network{
		lookup: func(_ context.Context, _, host string) (addresses []netip.Addr, err error) {
			given, ok := w.names[host]
			if !ok {
				given = []string{"203.0.113.7"}
			} else if len(given) == 0 {
				return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
			}
			for _, a := range given {
				addresses = append(addresses, netip.MustParseAddr(a))
			}
			return addresses, nil
		},
		dial: func(ctx context.Context, _, address string) (net.Conn, error) {
			w.mu.Lock()
			w.dialled = append(w.dialled, address)
			w.mu.Unlock()
			return new(net.Dialer).DialContext(ctx, "tcp", w.server.Listener.Addr().String())
		},
		proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
	}}
	return w
}

func (w *web) handle(name string, h http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pages[name] = h
}

// content answers with body and an ETag, or with 304.
func (w *web) content(contentType, body string) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		tag := `"` + shortHash(body) + `"`
		if r.Header.Get("If-None-Match") == tag {
			out.WriteHeader(http.StatusNotModified)
			return
		}
		w.mu.Lock()
		w.full = append(w.full, r.Host+r.URL.RequestURI())
		w.mu.Unlock()
		out.Header().Set("ETag", tag)
		out.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(out, body)
	}
}

func (w *web) serve(name, body string) { w.handle(name, w.content("text/html", body)) }

// posts serves an article at each name.
func (w *web) posts(names ...string) {
	for _, name := range names {
		w.serve(name, post(name, "Nothing more is known."))
	}
}

func post(title, text string) string {
	return "<!doctype html><html><title>" + title + "</title><body><article><h1>" + title + "</h1><p>A note of " + title + ". " + text + "</p></article></html>"
}

func rss(links ...string) string {
	feed := `<?xml version="1.0"?><rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom"><channel><title>Blog</title>`
	for _, link := range links {
		if !strings.HasPrefix(link, "<") {
			link = "<item><link>" + link + "</link></item>"
		}
		feed += link
	}
	return feed + "</channel></rss>"
}

func redirect(to string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Location", to)
		out.WriteHeader(http.StatusFound)
	}
}

func status(code int, retryAfter string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Retry-After", retryAfter)
		out.WriteHeader(code)
	}
}

// inTurn answers with each handler once, and then with the last for ever.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	return func(out http.ResponseWriter, r *http.Request) {
		mu.Lock()
		h := handlers[0]
		if len(handlers) > 1 {
			handlers = handlers[1:]
		}
		mu.Unlock()
		h(out, r)
	}
}

func stall(out http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(out, "<html><p>Half a pa")
	out.(http.Flusher).Flush()
	<-r.Context().Done()
}

func endless(out http.ResponseWriter, _ *http.Request) {
	for block := strings.Repeat("<p>more</p>", 10000); ; {
		if _, err := io.WriteString(out, block); err != nil {
			return
		}
	}
}

func cut(out http.ResponseWriter, _ *http.Request) {
	out.Header().Set("Content-Length", "5000")
	_, _ = io.WriteString(out, post("Cut", "short"))
}

var blog = Source{URL: "http://blog.example/feed"}

// run collects, and leaves in w only that run's requests.
func (w *web) run(sources ...Source) []Result {
	w.t.Helper()
	w.mu.Lock()
	w.requests, w.full, w.dialled = nil, nil, nil
	w.mu.Unlock()
	results, _, err := Run(w.t.Context(), w.dir, sources, w.opts)
	if err != nil {
		w.t.Fatal(err)
	}
	return results
}

// saved returns the addresses of the folder's articles, read as analyze reads them.
func (w *web) saved() (addresses []string) {
	w.t.Helper()
	for in := range ctimill.Inputs([]string{w.dir}, ctimill.InputOptions{}) {
		if in.Source == w.dir {
			return nil
		}
		d, err := in.Read(w.t.Context())
		if err != nil {
			w.t.Fatal(err)
		}
		addresses = append(addresses, strings.TrimPrefix(d.URL, "http://"))
	}
	return addresses
}

func (w *web) want(what string, got []string, want ...string) {
	w.t.Helper()
	if got, want := slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		w.t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func (w *web) wantFailures(r Result, causes ...string) {
	w.t.Helper()
	if len(r.Failures) != len(causes) {
		w.t.Fatalf("failures %q, want %q", r.Failures, causes)
	}
	for i, cause := range causes {
		if !strings.Contains(r.Failures[i], cause) {
			w.t.Errorf("failure %q, want %q", r.Failures[i], cause)
		}
	}
}

// files returns the content of the folder's files that match pattern.
func (w *web) files(pattern string) string {
	names, _ := filepath.Glob(filepath.Join(w.dir, pattern))
	var all strings.Builder
	for _, name := range names {
		data, _ := os.ReadFile(name)
		all.Write(data)
	}
	return all.String()
}

// pdf returns a one-page PDF with a line of text.
func pdf(text string) string {
	content := "BT /F1 12 Tf 72 700 Td (" + text + ") Tj ET"
	file, xref := "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
	for i, object := range []string{
		"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content), "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
	} {
		xref += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", file, xref, len(file))
}
