package workbench

import (
	"net/http"

	"github.com/ctimill/ctimill/store"
)

// covering returns the exclusions that cover a value, or all for "". Behind a
// limit it counts only the reports within that, and leaves out an entry that
// only others have the value of.
func (w *Workbench) covering(r *http.Request, value string) ([]store.Exclusion, error) {
	all, err := w.store.Exclusions(r.Context(), value)
	if err != nil || gateOf(r).Max == "" {
		return all, err
	}
	list := []store.Exclusion{}
	for _, e := range all {
		q := visible(r)
		q.Indicator, q.Rejected = e.Value, true
		seen, err := w.store.Count(r.Context(), q)
		switch {
		case err != nil:
			return nil, err
		case seen >= e.Reports:
			list = append(list, e)
		case seen > 0:
			e.Reports, e.Values = seen, 0
			list = append(list, e)
		}
	}
	return list, nil
}

func (w *Workbench) exclusions(r *http.Request) (any, error) {
	list, err := w.covering(r, r.URL.Query().Get("value"))
	return map[string]any{"exclusions": orEmpty(list)}, err
}

func (w *Workbench) exclude(r *http.Request) (any, error) {
	e, err := readJSON[store.Exclusion](r)
	if err != nil {
		return nil, err
	}
	_, err = w.store.Exclude(r.Context(), e.Value, e.Note)
	return nil, err
}

func (w *Workbench) unexclude(r *http.Request) (any, error) {
	return nil, w.store.Unexclude(r.Context(), r.URL.Query().Get("value"))
}
