package workbench

import (
	"net/http"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
)

// rowsShown is the length of a page of findings.
const rowsShown = 100

// A review is a report with the verdicts on it. Its methods serve the parts of
// the report's page, so that each part costs only what it shows.
type review struct {
	Report   *ctimill.Report `json:"report"`
	Verdicts []store.Verdict `json:"verdicts"`

	Lists     map[string]*list `json:"-"` // by subject
	stored    *store.Review
	ends      map[string]store.Match
	indicated map[string][]store.Match
	bench     *Workbench
	request   *http.Request
}

func (w *Workbench) review(r *http.Request) (any, error) {
	stored, err := w.stored(r)
	if err != nil {
		return nil, err
	}
	v := &review{Report: stored.Report, Verdicts: stored.Verdicts, Lists: map[string]*list{}, stored: stored, bench: w, request: r}
	if showsAdvice := partOf(r) == "" || partOf(r) == "overview"; showsAdvice && w.advisor != nil {
		v.Report = new(*stored.Report)
		w.advisor.Advise(v.Report)
	}
	if isAPI(r) || partOf(r) == "text" {
		return v, nil
	}
	for _, subject := range subjects {
		window, err := namedWindow(r, string(subject), rowsShown)
		if err == nil {
			v.Lists[string(subject)], err = newList(stored, subject, window)
		}
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

// View returns the report for the templates of package view.
func (v *review) View() *view.Report { return &view.Report{Report: v.Report} }

// Found returns the report as it was analysed.
func (v *review) Found() *ctimill.Report { return v.stored.Found }

// Scope selects the report alone.
func (v *review) Scope() scope {
	s := scope{Values: selected(v.request)}
	s.Set("report", v.Report.SHA256)
	return s
}

// Corrected reports whether an analyst has set the date or the marking.
func (v *review) Corrected(subject store.Subject) bool {
	return v.stored.Verdict(subject, "").Decision != store.Pending
}

// A panel is a list with its words.
type panel struct {
	*list
	Title, Noun string
	Review      *review
}

// Panels returns the lists in the order of the page.
func (v *review) Panels() []panel {
	return []panel{
		{v.Lists["indicator"], "Indicators", "an indicator", v}, {v.Lists["technique"], "Techniques", "a technique", v},
		{v.Lists["entity"], "Names", "a name", v}, {v.Lists["target"], "Targets", "a target", v}, {v.Lists["claim"], "Claims", "a claim", v},
	}
}

// Rows returns those of the list's page or, if the parameter rows names some, those.
func (t panel) Rows() (rows []listed) {
	findings := t.Findings
	if query := t.Review.request.URL.Query(); query.Has("rows") {
		ids := strings.Split(query.Get("rows"), ",")
		findings = slices.DeleteFunc(slices.Clone(t.all), func(f *finding) bool { return !slices.Contains(ids, f.ID()) })
	}
	for _, f := range findings {
		rows = append(rows, listed{f, !t.Matches(f), t.Review})
	}
	return rows
}

// End returns the finding at an end of a claim.
func (v *review) End(id string) store.Match {
	if v.ends == nil {
		v.ends = map[string]store.Match{}
		for _, subject := range []store.Subject{store.Indicator, store.Technique, store.Entity, store.Target} {
			for _, f := range slices.Concat(rowsOf(v.Found(), subject), rowsOf(v.Report, subject)) {
				m := store.Match{Type: f.Type, Value: f.Value, Name: f.Label}
				if subject == store.Technique {
					m.Type = techniqueType
				}
				v.ends[f.Value] = m
			}
		}
	}
	if m, ok := v.ends[id]; ok {
		return m
	}
	return store.Match{Value: id}
}

// Indicated returns the names that the analysis ties a value to.
func (v *review) Indicated(value string) []store.Match {
	if v.indicated == nil {
		v.indicated = map[string][]store.Match{}
		for _, c := range view.Claims(v.Found()) {
			if c.Relation == ctimill.Indicates {
				v.indicated[c.Source] = append(v.indicated[c.Source], v.End(c.Target))
			}
		}
	}
	return v.indicated[value]
}

// Asked returns the subject of the list that the part "list" holds.
func (v *review) Asked() string { return v.request.URL.Query().Get("list") }

// Choices returns what the graph has of some types, for a field's list of choices.
func (v *review) Choices(types ...kg.Type) (all []*kg.Entity) {
	for _, typ := range types {
		all = append(all, v.bench.graph.Entities(typ)...)
	}
	return all
}

// Kinds returns those that an analyst can give to an indicator.
func (*review) Kinds() []hbksl.Kind {
	return []hbksl.Kind{
		hbksl.General, hbksl.Backdoor, hbksl.Botnet, hbksl.C2, hbksl.Compromised, hbksl.Downloader, hbksl.Exfiltration, hbksl.Exploit,
		hbksl.Malware, hbksl.Miner, hbksl.Phishing, hbksl.Proxy, hbksl.Ransomware, hbksl.Scanner, hbksl.Spam, hbksl.Stealer,
	}
}

// Versions returns the earlier ones.
func (v *review) Versions() ([]store.Version, error) { return v.bench.versionsOf(v.request) }

// A history is a page of a report's changes.
type history struct {
	Window
	Changes []store.Change
}

// History returns the changes that can be undone, the latest first.
func (v *review) History() (h history, err error) {
	if h.Window, err = namedWindow(v.request, "history", rowsShown); err != nil {
		return h, err
	}
	all, err := v.bench.changesOf(v.request)
	h.Changes = cut(&h.Window, all)
	return h, err
}

// neighbors are the reports nearest to one.
type neighbors struct{ Near, Weak []store.Neighbor }

// Related returns the nearest reports.
func (v *review) Related() (n neighbors, err error) {
	all, err := v.bench.store.Related(v.request.Context(), v.Report, visible(v.request))
	for _, neighbor := range all {
		if neighbor.Weak {
			n.Weak = append(n.Weak, neighbor)
		} else {
			n.Near = append(n.Near, neighbor)
		}
	}
	return n, err
}

func (w *Workbench) related(r *http.Request) (any, error) {
	stored, err := w.stored(r)
	if err != nil {
		return nil, err
	}
	window, err := windowOf(r, store.DefaultRelatedLimit)
	if err != nil {
		return nil, err
	}
	q := visible(r)
	q.Limit = window.Limit
	all, err := w.store.Related(r.Context(), stored.Report, q)
	return map[string]any{"related": orEmpty(all)}, err
}
