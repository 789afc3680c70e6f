package workbench

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/store"
)

// selectors are the parameters that select reports.
var selectors = []string{"q", "report", "entity", "role", "target", "since", "until"}

// searching returns the parameters of a paged list of selected reports.
func searching() []string { return append(slices.Clone(selectors), "limit", "offset") }

// A scope is a search. It goes along from page to page, and into an export.
type scope struct {
	url.Values
	query store.Query
	name  func(id string) string
}

// selected returns those of a request's parameters that narrow what it shows.
func selected(r *http.Request) url.Values {
	kept := url.Values{}
	for key, values := range r.URL.Query() {
		for _, value := range values {
			value = strings.TrimSpace(value)
			narrows := value != "" && (slices.Contains(selectors, key) || key == "max-tlp")
			if narrows && !slices.Contains(kept[key], value) {
				kept.Add(key, value)
			}
		}
	}
	return kept
}

func (w *Workbench) scopeOf(r *http.Request) (s scope, err error) {
	s = scope{Values: selected(r), query: visible(r), name: w.nameOf}
	if slices.Contains(r.URL.Query()["report"], "") { // an unset variable of a script must not select all
		return s, invalid("report is empty")
	}
	q := &s.query
	q.Terms, q.Reports, q.Targets = store.ParseTerms(s.Get("q")), s.Values["report"], s.Values["target"]
	q.Entity, q.Role = s.Get("entity"), ctimill.Role(s.Get("role"))
	if typ, cve, _ := store.ParseValue(q.Entity); typ == ioc.CVE {
		q.Entity, q.Indicator = "", cve
	}
	if s.Has("since") {
		q.Since, _, err = store.ParsePeriod(s.Get("since"))
	}
	if s.Has("until") && err == nil {
		_, q.Before, err = store.ParsePeriod(s.Get("until"))
	}
	return s, err
}

// nameOf returns what people call an entity or a target.
func (w *Workbench) nameOf(id string) string {
	if e := w.graph.Entity(id); e != nil {
		return e.Name
	} else if target, ok := entity.LookupTarget(id); ok {
		return target.Name
	}
	_, name, _ := strings.Cut(id, ":")
	return cmp.Or(name, id)
}

// Link returns the address of a page within the scope.
func (s scope) Link(path string) string {
	if len(s.Values) == 0 {
		return path
	}
	if strings.Contains(path, "?") {
		return path + "&" + s.Encode()
	}
	return path + "?" + s.Encode()
}

// Words says which reports are selected, to follow the word "reports". It is
// empty if all are.
func (s scope) Words() string {
	var words []string
	add := func(key, before string, word func(string) string) {
		for _, value := range s.Values[key] {
			words = append(words, before+" "+view.Line(word(value)))
		}
	}
	same := func(value string) string { return value }
	verb := map[ctimill.Role]string{ctimill.Involved: "that involve", ctimill.Mentioned: "that only mention"}[s.query.Role]
	add("q", cmp.Or(verb, "with"), func(q string) string { return "“" + q + "”" })
	add("entity", cmp.Or(verb, "that name"), s.name)
	add("target", "with the target", s.name)
	add("since", "since", same)
	add("until", "until", same)
	add("report", "with the id", func(id string) string { return view.Shorten(id, 13) })
	return strings.Join(words, " ")
}
