package workbench

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/store"
)

// quotesShown is the most evidence that comes with a suggestion.
const quotesShown = 3

type suggestion struct {
	store.Suggestion
	Evidence []store.Quote `json:"evidence"`

	SourceRef, TargetRef store.Match `json:"-"` // the second has no Type if it is no thing with a page
}

// refOf returns an end of a suggestion as a page links to it.
func (w *Workbench) refOf(id, name string) store.Match {
	m := store.Match{Value: id, Name: name}
	if typ, _, isNew := strings.Cut(id, ":"); isNew && isEntity(typ) {
		m.Type = typ
	} else if e := w.graph.Entity(id); e != nil && hasName(string(e.Type)) {
		m.Type = string(e.Type)
	} else if target, ok := entity.LookupTarget(id); ok {
		m.Type = string(target.Type)
	} else if typ, _, err := store.ParseValue(id); err == nil {
		m.Type = string(typ)
	}
	return m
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
		result.Suggestions = append(result.Suggestions, suggestion{s, orEmpty(quotes), w.refOf(s.Source, s.SourceName), w.refOf(s.Target, s.TargetName)})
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
