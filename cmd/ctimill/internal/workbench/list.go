package workbench

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/store"
)

// filters are the values of the parameter show.
var filters = map[string]func(*finding) bool{
	"":          func(f *finding) bool { return f.first != rejected || f.Decision != store.Pending },
	"held":      func(f *finding) bool { return f.State == held },
	"undecided": func(f *finding) bool { return f.State != rejected && f.Decision == store.Pending },
	"accepted":  func(f *finding) bool { return f.Decision == store.Accepted },
	"rejected":  func(f *finding) bool { return f.State == rejected },
	"all":       func(*finding) bool { return true },
}

// orders are the values of the parameter sort.
var orders = map[string]func(a, b *finding) int{
	"":           func(_, _ *finding) int { return 0 },
	"text":       func(a, b *finding) int { return a.At.Start - b.At.Start },
	"name":       func(a, b *finding) int { return cmp.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)) },
	"confidence": func(a, b *finding) int { return cmp.Compare(a.Confidence, b.Confidence) },
}

// A list is the findings of one subject, filtered, sorted and paged.
type list struct {
	Window
	Findings []*finding `json:"findings"`

	Subject                store.Subject `json:"-"`
	Find, Show, Type, Sort string        `json:"-"`
	all, matching          []*finding
	needle                 string
}

// newList reads the parameters of a list from those of its window.
func newList(review *store.Review, subject store.Subject, w Window) (*list, error) {
	l := &list{Window: w, Subject: subject, Find: w.parameter("find"), Show: w.parameter("show"), Type: w.parameter("type"), Sort: w.parameter("sort")}
	switch {
	case !slices.Contains(subjects, subject):
		return nil, invalid("subject must be indicator, technique, entity, target or claim")
	case filters[l.Show] == nil:
		return nil, invalid("show must be held, undecided, accepted, rejected or all")
	case orders[l.Sort] == nil:
		return nil, invalid("sort must be text, name or confidence")
	}
	l.all, l.needle = findingsOf(review, subject), strings.ToLower(ioc.Refang(strings.TrimSpace(l.Find)))
	l.matching = slices.DeleteFunc(slices.Clone(l.all), func(f *finding) bool { return !l.Matches(f) })
	slices.SortStableFunc(l.matching, orders[l.Sort])
	l.Findings = cut(&l.Window, l.matching)
	return l, nil
}

// Matches reports whether the list's filter lets a finding through.
func (l *list) Matches(f *finding) bool { return filters[l.Show](f) && l.sought(f) }

func (l *list) sought(f *finding) bool {
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), l.needle) }
	return (l.Type == "" || l.Type == f.Type) && (l.needle == "" || has(f.Value) || has(f.Label) || has(f.Note))
}

// Count returns how many findings the list would have with another value of show.
func (l *list) Count(show string) int {
	return count(l.all, func(f *finding) bool { return filters[show](f) && l.sought(f) })
}

// Kept returns how many findings the report has.
func (l *list) Kept() int { return count(l.all, func(f *finding) bool { return f.State != rejected }) }

// Held returns how many of them wait for review.
func (l *list) Held() int { return count(l.all, filters["held"]) }

func count(findings []*finding, holds func(*finding) bool) (n int) {
	for _, f := range findings {
		if holds(f) {
			n++
		}
	}
	return n
}

// Types returns those of the findings.
func (l *list) Types() []string {
	types := map[string]bool{}
	for _, f := range l.all {
		types[f.Type] = true
	}
	delete(types, "")
	return slices.Sorted(maps.Keys(types))
}

// listOf returns the list that a request to the API asks for.
func (w *Workbench) listOf(r *http.Request) (*list, error) {
	review, err := w.stored(r)
	if err != nil {
		return nil, err
	}
	window, err := windowOf(r, rowsShown)
	if err != nil {
		return nil, err
	}
	return newList(review, store.Subject(r.URL.Query().Get("subject")), window)
}

func (w *Workbench) findings(r *http.Request) (any, error) { return w.listOf(r) }
