// Package workbench serves the pages on which analysts search, read and correct
// the reports of a store, and the JSON API under them.
package workbench

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/taxii"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
)

// DefaultMaxUpload is the size in bytes of the largest file that can be uploaded.
const DefaultMaxUpload = 100 << 20

// An Analyzer analyses uploads, as a ctimill.Analyzer does.
type Analyzer interface {
	store.Analyzer
	io.Closer
}

// Config is what a [Workbench] works with.
type Config struct {
	Store *store.Store
	// Graph is the knowledge graph without the triples that analysts accepted.
	Graph *kg.Graph
	// Load makes an analyzer. It is called at the start, and again for the next
	// upload once the accepted triples have changed.
	Load func(context.Context, *kg.Graph) (Analyzer, error)
	// Advisor is that of a site that has named its defences. It may be nil.
	Advisor *ctimill.Advisor

	Token     string       // if set, every request needs it
	Hosts     []string     // names to answer to, besides localhost and IP addresses
	MaxTLP    document.TLP // the strictest marking that any answer holds; default none, and for TAXII its own
	MaxUpload int64        // default DefaultMaxUpload
}

// A Workbench is an [http.Handler].
type Workbench struct {
	http.Handler
	store   *store.Store
	graph   *kg.Graph
	advisor *ctimill.Advisor // may be nil
	uploads *uploads
	limit   export.Gate
	signsIn bool // browsers need the token
	taxii   *taxii.Server
	mux     http.ServeMux
	routes  []string // the patterns of all that can tell of reports
}

//go:embed static
var static embed.FS

// New returns a workbench, which the caller closes.
func New(ctx context.Context, c Config) (*Workbench, error) {
	c.Store.UseGraph(c.Graph)
	uploads, err := startUploads(ctx, c)
	if err != nil {
		return nil, err
	}
	w := &Workbench{
		store: c.Store, graph: c.Graph, advisor: c.Advisor, uploads: uploads,
		limit: export.Gate{Max: c.MaxTLP}, signsIn: c.Token != "", taxii: taxii.New(c.Store, c.MaxTLP),
	}
	mux := &w.mux

	// What can be read is both a page and JSON.
	read := func(pagePath, name, apiPath string, e endpoint, parameters ...string) {
		w.handle("GET "+pagePath, w.page(name, e))
		w.handle("GET /api"+apiPath, api(e), parameters...)
	}
	read("/{$}", "reports", "/reports", w.searchReports, searching()...)
	read("/reports/{id}", "review", "/reports/{id}", w.review)
	read("/indicator", "indicator", "/indicator", w.indicator, "value", "limit", "offset")
	read("/profiles", "profiles", "/profiles", w.tallies, selectors...)
	read("/profiles/{name}", "profile", "/profiles/{name}", w.profile, "since", "until")
	read("/techniques", "techniques", "/techniques", w.tallies, selectors...)
	read("/techniques/{id}", "technique", "/techniques/{id}", w.technique, searching()...)
	read("/graph", "graph", "/graph", w.correlation, searching()...)
	read("/suggestions", "suggestions", "/suggestions", w.suggestions, "decision", "limit", "offset")
	read("/exclusions", "exclusions", "/exclusions", w.exclusions, "value")

	w.handle("POST "+uploadsPath, api(uploads.accept), "name", "tlp")
	w.handle("GET "+uploadsPath+"/{id}", api(uploads.status))
	w.handle("DELETE /api/reports/{id}", api(w.remove))
	w.handle("GET /api/reports/{id}/related", api(w.related), "limit")
	w.handle("GET /api/reports/{id}/findings", api(w.findings), "subject", "find", "show", "type", "sort", "limit", "offset")
	w.handle("POST /api/reports/{id}/findings", api(w.judgeAll), "subject", "find", "show", "type")
	w.handle("PUT /api/reports/{id}/verdicts", api(w.judgeOne))
	w.handle("GET /api/reports/{id}/changes", api(w.changes))
	w.handle("POST /api/reports/{id}/changes", api(w.judge))
	w.handle("DELETE /api/reports/{id}/changes/{change}", api(w.undo))
	w.handle("GET /api/reports/{id}/versions", api(w.versions))
	w.handle("POST /api/reports/{id}/versions/{version}/restore", api(w.restore))
	w.handle("PUT /api/suggestions", api(w.decide))
	w.handle("PUT /api/exclusions", api(w.exclude))
	w.handle("DELETE /api/exclusions", api(w.unexclude), "value")
	w.handle("GET /api/export", http.HandlerFunc(w.export), exportParameters()...)
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		mux.Handle(method+" "+taxii.Path, w.taxii)
	}

	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	mux.HandleFunc("GET /static/report.css", func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(rw, view.Style)
	})
	mux.HandleFunc("GET /", func(rw http.ResponseWriter, r *http.Request) {
		fail(rw, r, refusal(http.StatusNotFound, "there is no such page"))
	})
	w.Handler = newGuard(c, mux)
	return w, nil
}

// Close abandons the uploads that are not stored yet, and releases the analyzer.
func (w *Workbench) Close() error {
	w.taxii.Close()
	return w.uploads.close()
}

// minToken is the length of the shortest token.
const minToken = 16

// ErrNoToken is the error of [Listen] for an address that others can reach.
var ErrNoToken = errors.New("is not a loopback address, so it needs a token")

// Listen listens on a TCP address: without a token, only on a loopback address.
func Listen(address, token string) (net.Listener, error) {
	if token != "" && len(token) < minToken {
		return nil, fmt.Errorf("the token is too short: it needs %d characters", minToken)
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if !resolved.IP.IsLoopback() && token == "" {
		return nil, fmt.Errorf("%s %w", address, ErrNoToken)
	}
	return net.ListenTCP("tcp", resolved)
}

// Serve answers requests until ctx ends, and gives those under way a moment to finish.
func (w *Workbench) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: w, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 10 * time.Minute, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
