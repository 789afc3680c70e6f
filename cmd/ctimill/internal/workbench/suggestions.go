package workbench

import (
	"cmp"
	"net/http"

	"github.com/ctimill/ctimill/store"
)

// quotesShown is the most evidence that comes with a suggestion.
const quotesShown = 3

type suggestion struct {
	store.Suggestion
	Evidence []store.Quote `json:"evidence"`
}

func (w *Workbench) suggestions(r *http.Request) (any, error) {
	var result struct {
		Decision store.Decision `json:"decision"`
		Window
		Suggestions []suggestion `json:"suggestions"`
	}
	result.Decision = cmp.Or(store.Decision(r.URL.Query().Get("decision")), store.Pending)
	var err error
	if result.Window, err = windowOf(r, 20); err != nil {
		return nil, err
	}
	all, err := w.store.Suggestions(r.Context(), result.Decision, gateOf(r).Max)
	if err != nil {
		return nil, err
	}
	result.Suggestions = []suggestion{}
	for _, s := range cut(&result.Window, all) {
		quotes, err := w.store.Evidence(r.Context(), s.Triple, store.Query{Limit: quotesShown, MaxTLP: gateOf(r).Max})
		if err != nil {
			return nil, err
		}
		result.Suggestions = append(result.Suggestions, suggestion{s, orEmpty(quotes)})
	}
	return result, nil
}

func (w *Workbench) decide(r *http.Request) (any, error) {
	body, err := readJSON[struct {
		store.Triple
		Decision store.Decision `json:"decision"`
	}](r)
	if err != nil {
		return nil, err
	}
	return nil, w.store.Decide(r.Context(), body.Triple, body.Decision)
}
