package workbench

import (
	"net/http"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
)

// Hits are the reports that a search found.
type Hits struct {
	Window
	Reports []store.Hit `json:"reports"`
	Scope   scope       `json:"-"`
}

// search finds the reports of a request's scope, which narrow can narrow further.
func (w *Workbench) search(r *http.Request, narrow func(*store.Query)) (hits Hits, err error) {
	if hits.Scope, err = w.scopeOf(r); err != nil {
		return hits, err
	}
	if hits.Window, err = windowOf(r, 25); err != nil {
		return hits, err
	}
	q := hits.Scope.query
	narrow(&q)
	for {
		q.Limit, q.Offset = hits.Limit, hits.Offset
		found, total, err := w.store.Search(r.Context(), q)
		if err != nil || !hits.fit(total) {
			hits.Reports = orEmpty(found)
			return hits, err
		}
	}
}

// Profiles returns the things with a profile that the search has found.
func (h Hits) Profiles() []store.Match {
	var named []store.Match
	for _, hit := range h.Reports {
		for _, m := range hit.Matches {
			isNew := !slices.ContainsFunc(named, func(earlier store.Match) bool { return earlier.Value == m.Value })
			if isNew && (isEntity(m.Type) || m.Type == string(ioc.CVE) && !m.Rejected) {
				if catalogued(m.Value) != "" {
					m.Name = h.Scope.name(m.Value) // the catalogue's, not one report's
				}
				named = append(named, m)
			}
		}
	}
	return named
}

func (w *Workbench) searchReports(r *http.Request) (any, error) {
	hits, err := w.search(r, func(*store.Query) {})
	return struct {
		Query string `json:"q"`
		Hits
	}{hits.Scope.Get("q"), hits}, err
}

func (w *Workbench) indicator(r *http.Request) (_ any, err error) {
	result := struct {
		Value      string            `json:"value"`
		Excluded   bool              `json:"excluded"`
		Exclusions []store.Exclusion `json:"exclusions"` // that cover it
		Includes   string            `json:"-"`          // what else a search for it finds
		Hits
	}{Value: ioc.Refang(strings.TrimSpace(r.URL.Query().Get("value")))}
	if result.Value == "" {
		return nil, invalid("name an indicator with ?value=")
	}
	if typ, value, err := store.ParseValue(result.Value); err == nil {
		result.Value = value
		result.Includes = map[ioc.Type]string{ioc.Domain: "the names and URLs under it", ioc.CIDR: "the addresses in it"}[typ]
	}
	if result.Exclusions, err = w.covering(r, result.Value); err != nil {
		return nil, err
	}
	result.Excluded = len(result.Exclusions) > 0
	result.Hits, err = w.search(r, func(q *store.Query) { q.Indicator, q.Rejected = result.Value, true })
	return result, err
}

func (w *Workbench) technique(r *http.Request) (any, error) {
	t, ok := ctimill.LookupTechnique(w.graph, r.PathValue("id"))
	if !ok {
		return nil, refusal(http.StatusNotFound, "the knowledge graph has no technique %s", r.PathValue("id"))
	}
	hits, err := w.search(r, func(q *store.Query) { q.Technique = t.ID })
	var analytics []kg.Analytic
	for _, d := range w.graph.Detections(t.ID) {
		analytics = append(analytics, d.Analytics...)
	}
	return struct {
		Technique ctimill.Technique `json:"technique"`
		Logs      []advice.Log      `json:"logs,omitempty"`
		Hits
	}{t, advice.Logs(analytics...), hits}, err
}
