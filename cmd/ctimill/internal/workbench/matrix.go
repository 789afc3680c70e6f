package workbench

import (
	"context"
	"maps"
	"math"
	"net/http"
	"slices"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
)

// A Matrix holds techniques by tactic. Each count is that of the reports which
// the technique's page lists within the same scope.
type Matrix struct {
	Tactics []tacticTally `json:"tactics"`
	Scope   scope         `json:"-"`
	most    int
}

// A tacticTally holds the techniques of a tactic, those of most reports first.
type tacticTally struct {
	Tactic     string        `json:"tactic"`
	Techniques []store.Tally `json:"techniques"`
}

func (w *Workbench) matrixOf(tallies []store.Tally, s scope) Matrix {
	m, byTactic := Matrix{Tactics: []tacticTally{}, Scope: s}, map[string][]store.Tally{}
	for _, tally := range tallies {
		if tally.Type != techniqueType {
			continue
		}
		m.most = max(m.most, tally.Reports)
		t, _ := ctimill.LookupTechnique(w.graph, tally.ID)
		for _, tactic := range t.Tactics {
			byTactic[tactic] = append(byTactic[tactic], tally)
		}
	}
	for _, tactic := range slices.SortedFunc(maps.Keys(byTactic), kg.CompareTactics) {
		m.Tactics = append(m.Tactics, tacticTally{tactic, byTactic[tactic]})
	}
	return m
}

// Heat returns a technique's shade, from 0 to 3.
func (m Matrix) Heat(t store.Tally) int {
	const shades = 4
	return min(shades-1, int(shades*math.Log(float64(t.Reports))/math.Log(float64(m.most+1))))
}

// An overview is what the reports of a scope name.
type overview struct {
	Matrix
	Entities []store.Tally `json:"entities"`
	Targets  []store.Tally `json:"targets"`
	Reports  int           `json:"reports"`
	TLP      document.TLP  `json:"tlp,omitempty"` // the strictest of theirs, unless that is clear
	request  *http.Request
}

func (w *Workbench) tallies(r *http.Request) (any, error) {
	s, err := w.scopeOf(r)
	if err != nil {
		return nil, err
	}
	tallies, err := w.store.Tallies(r.Context(), s.query)
	if err != nil {
		return nil, err
	}
	o := overview{Matrix: w.matrixOf(tallies, s), Entities: []store.Tally{}, Targets: []store.Tally{}, request: r}
	for _, tally := range tallies {
		if isEntity(tally.Type) {
			o.Entities = append(o.Entities, tally)
		} else if isTarget(tally.Type) {
			o.Targets = append(o.Targets, tally)
		}
	}
	if o.Reports, err = w.store.Count(r.Context(), s.query); err != nil {
		return nil, err
	}
	o.TLP, err = w.strictest(r.Context(), s.query, o.Reports)
	return o, err
}

// strictest returns the loosest limit that lets through the total of a query's
// reports, or "" if none of them is restricted.
func (w *Workbench) strictest(ctx context.Context, q store.Query, total int) (document.TLP, error) {
	for _, limit := range []document.TLP{document.TLPClear, document.TLPGreen, document.TLPAmber, document.TLPAmberStrict} {
		q.MaxTLP = limit
		switch n, err := w.store.Count(ctx, q); {
		case err != nil || n >= total && limit == document.TLPClear:
			return "", err
		case n >= total:
			return limit, nil
		}
	}
	return document.TLPRed, nil
}

// A ranking is a page of the entities or targets of one type.
type ranking struct {
	Window
	Tallies []store.Tally
	Most    int
}

// Ranking returns those of a type, the one that most reports involve first.
func (o overview) Ranking(typ string) (list ranking, err error) {
	all := slices.DeleteFunc(slices.Concat(o.Entities, o.Targets), func(t store.Tally) bool { return t.Type != typ })
	slices.SortStableFunc(all, func(a, b store.Tally) int { return b.Involved - a.Involved })
	for _, t := range all {
		list.Most = max(list.Most, t.Reports)
	}
	if list.Window, err = namedWindow(o.request, typ, 15); err == nil {
		list.Tallies = cut(&list.Window, all)
	}
	return list, err
}
