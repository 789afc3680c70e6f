package workbench

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
)

// Hits are the reports that a search found.
type Hits struct {
	Window
	Reports []store.Hit `json:"reports"`
}

func (w *Workbench) search(r *http.Request, q store.Query) (hits Hits, err error) {
	if hits.Window, err = windowOf(r, 25); err != nil {
		return hits, err
	}
	q.Limit, q.Offset, q.MaxTLP = hits.Limit, hits.Offset, gateOf(r).Max
	hits.Reports, hits.Total, err = w.store.Search(r.Context(), q)
	hits.Reports = orEmpty(hits.Reports)
	return hits, err
}

// selection is the reports that a request's parameters select.
func selection(r *http.Request) store.Query {
	query := r.URL.Query()
	return store.Query{Terms: store.ParseTerms(query.Get("q")), Reports: query["report"], MaxTLP: gateOf(r).Max}
}

func (w *Workbench) searchReports(r *http.Request) (any, error) {
	hits, err := w.search(r, selection(r))
	return struct {
		Query string `json:"q"`
		Hits
	}{strings.TrimSpace(r.URL.Query().Get("q")), hits}, err
}

func (w *Workbench) indicator(r *http.Request) (any, error) {
	result := struct {
		Value    string `json:"value"`
		Excluded bool   `json:"excluded"`
		Hits
	}{Value: ioc.Refang(strings.TrimSpace(r.URL.Query().Get("value")))}
	if result.Value == "" {
		return nil, invalid("name an indicator with ?value=")
	}
	if _, value, err := store.ParseValue(result.Value); err == nil {
		result.Value = value
	}
	exclusions, err := w.store.Exclusions(r.Context(), result.Value)
	if err != nil {
		return nil, err
	}
	result.Excluded = slices.ContainsFunc(exclusions, func(e store.Exclusion) bool { return e.Value == result.Value })
	result.Hits, err = w.search(r, store.Query{Indicator: result.Value, Rejected: true})
	return result, err
}

func (w *Workbench) technique(r *http.Request) (any, error) {
	t, ok := ctimill.LookupTechnique(w.graph, r.PathValue("id"))
	if !ok {
		return nil, refusal(http.StatusNotFound, "the knowledge graph has no technique %s", r.PathValue("id"))
	}
	hits, err := w.search(r, store.Query{Technique: t.ID})
	return struct {
		Technique ctimill.Technique `json:"technique"`
		Hits
	}{t, hits}, err
}

// A tacticTally holds the techniques of a tactic, those of most reports first.
type tacticTally struct {
	Tactic     string        `json:"tactic"`
	Techniques []store.Tally `json:"techniques"`
}

// An overview is what the reports of the store name.
type overview struct {
	Tactics  []tacticTally `json:"tactics"`
	Entities []store.Tally `json:"entities"`
	most     int
}

// Heat returns a technique's shade in the matrix, from 0 to 3.
func (o overview) Heat(t store.Tally) int {
	heat := 3
	for limit := o.most / 3; heat > 0 && t.Reports <= limit; limit /= 3 {
		heat--
	}
	return heat
}

func (w *Workbench) techniques(r *http.Request) (any, error) {
	tallies, err := w.store.Tallies(r.Context(), visible(r))
	if err != nil {
		return nil, err
	}
	o := overview{Tactics: []tacticTally{}, Entities: []store.Tally{}}
	byTactic := map[string][]store.Tally{}
	for _, tally := range tallies {
		if tally.Type != "technique" {
			o.Entities = append(o.Entities, tally)
			continue
		}
		o.most = max(o.most, tally.Reports)
		t, _ := ctimill.LookupTechnique(w.graph, tally.ID)
		for _, tactic := range t.Tactics {
			byTactic[tactic] = append(byTactic[tactic], tally)
		}
	}
	for _, tactic := range slices.SortedFunc(maps.Keys(byTactic), kg.CompareTactics) {
		o.Tactics = append(o.Tactics, tacticTally{tactic, byTactic[tactic]})
	}
	return o, nil
}
