package workbench

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
)

type gateKey struct{}

// gateOf returns the gate through which the answer to a request must pass.
func gateOf(r *http.Request) export.Gate { return r.Context().Value(gateKey{}).(export.Gate) }

// visible selects the reports that a request may see.
func visible(r *http.Request) store.Query { return store.Query{MaxTLP: gateOf(r).Max} }

// handle adds a route. Its handler gets a gate at the stricter of the server's
// limit and the parameter max-tlp. The API refuses all but the named parameters,
// since a misspelt one would select or let out everything.
func (w *Workbench) handle(pattern string, h http.Handler, parameters ...string) {
	w.routes = append(w.routes, pattern)
	known := slices.Compact(slices.Sorted(slices.Values(append(parameters, "max-tlp"))))
	w.mux.HandleFunc(pattern, func(rw http.ResponseWriter, r *http.Request) {
		gate, err := w.gate(r, known)
		if err != nil {
			fail(rw, r, err)
			return
		}
		h.ServeHTTP(rw, r.WithContext(context.WithValue(r.Context(), gateKey{}, gate)))
	})
}

func (w *Workbench) gate(r *http.Request, known []string) (gate export.Gate, err error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return gate, invalid("the parameters: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if isAPI(r) && !slices.Contains(known, name) {
			return gate, invalid("unknown parameter %q: use %s", name, strings.Join(known, ", "))
		}
	}
	var limit pflag.FlagSet
	share.AddMaxTLP(&limit, &gate.Max)
	if err := setParameters(&limit, query); err != nil {
		return gate, err
	}
	if gate.Max == "" || !w.limit.Allows(gate.Max) {
		gate = w.limit
	}
	return gate, nil
}

// setParameters sets the flags that a query names.
func setParameters(flags *pflag.FlagSet, query url.Values) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		for _, value := range query[f.Name] {
			if setErr := f.Value.Set(value); setErr != nil {
				err = invalid("%s: %w", f.Name, setErr)
			}
		}
	})
	return err
}

// stored returns the report that a request's path names, if it may see it.
func (w *Workbench) stored(r *http.Request) (*store.Review, error) {
	review, err := w.store.Review(r.Context(), r.PathValue("id"))
	if err == nil && !gateOf(r).Allows(review.Report.TLP) {
		return nil, tooStrict(r)
	}
	return review, err
}

func tooStrict(r *http.Request) error {
	return refusal(http.StatusForbidden, "the report is marked stricter than %s", view.TLP(gateOf(r).Max))
}
