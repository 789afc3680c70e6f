package workbench

import (
	"net/http"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
)

// A review is a report with the verdicts on it.
type review struct {
	Report   *ctimill.Report `json:"report"`
	Verdicts []store.Verdict `json:"verdicts"`
	graph    *kg.Graph
}

func (w *Workbench) review(r *http.Request) (any, error) {
	stored, err := w.store.Review(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return &review{stored.Report, orEmpty(stored.Verdicts), w.graph}, nil
}

// View returns the report for its template.
func (v *review) View() *view.Report { return &view.Report{Report: v.Report, Review: v} }

// A control is the pair of buttons with which a finding is judged.
type control struct {
	Report, Subject, Value string
	Decision               store.Decision
}

// Control returns the buttons of a finding.
func (v *review) Control(subject, value string) control {
	c := control{v.Report.SHA256, subject, value, store.Pending}
	i := slices.IndexFunc(v.Verdicts, func(x store.Verdict) bool { return string(x.Subject) == subject && x.Value == value })
	if i >= 0 && v.Verdicts[i].Accept {
		c.Decision = store.Accepted
	} else if i >= 0 {
		c.Decision = store.Declined
	}
	return c
}

// RejectedTechniques returns the verdicts that took a technique out of the report.
func (v *review) RejectedTechniques() []store.Verdict {
	return slices.DeleteFunc(slices.Clone(v.Verdicts), func(x store.Verdict) bool { return x.Subject != store.Technique || x.Accept })
}

// Choices returns the techniques that can be added.
func (v *review) Choices() []*kg.Entity { return v.graph.Entities(kg.Technique) }

// A judgement is the body of a request that gives or withdraws a verdict.
type judgement struct {
	Subject  store.Subject  `json:"subject"`
	Value    string         `json:"value"`
	Decision store.Decision `json:"decision"`
	Evidence string         `json:"evidence"` // words of the text, for a technique that is added
	Note     string         `json:"note"`
}

func (w *Workbench) judge(r *http.Request) (any, error) {
	j, err := readJSON[judgement](r)
	if err != nil {
		return nil, err
	}
	if err := checkDecision(j.Decision); err != nil {
		return nil, err
	}
	stored, err := w.store.Review(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	v := store.Verdict{Subject: j.Subject, Accept: j.Decision == store.Accepted, Note: j.Note, Time: ctimill.Now()}
	switch j.Value = strings.TrimSpace(j.Value); j.Subject {
	case store.Indicator:
		if v.Indicator, err = findIndicator(stored, j.Value); err == nil {
			v.Value = v.Indicator.Value
		}
	case store.Technique:
		if v.Technique, err = w.findTechnique(stored, j); err == nil {
			v.Value = v.Technique.ID
		}
	default:
		err = invalid("subject must be indicator or technique")
	}
	switch {
	case err != nil:
		return nil, err
	case j.Decision == store.Pending:
		return nil, w.store.ClearVerdict(r.Context(), stored.Report.SHA256, v.Subject, v.Value)
	}
	return nil, w.store.SetVerdict(r.Context(), stored.Report.SHA256, v)
}

// parseValue reads what a user typed as exactly one indicator, defanged or not.
func parseValue(text string) (ioc.Candidate, bool) {
	if domain, ok := ioc.ParseDomain(ioc.Refang(text)); ok {
		return ioc.Candidate{Type: ioc.Domain, Value: domain}, true
	}
	found := ioc.Scan(text)
	if len(found) != 1 || found[0].Start > 0 || found[0].End < len(text) {
		return ioc.Candidate{}, false
	}
	return found[0], true
}

// findIndicator returns the finding that has a value, or makes one.
func findIndicator(stored *store.Review, value string) (*hbksl.Indicator, error) {
	c, ok := parseValue(value)
	known := slices.Concat(stored.Found.Indicators, stored.Found.Rejected, stored.Report.Indicators)
	for _, v := range stored.Verdicts {
		if v.Indicator != nil {
			known = append(known, *v.Indicator)
		}
	}
	for _, wanted := range []string{value, c.Value} {
		if i := slices.IndexFunc(known, func(in hbksl.Indicator) bool { return in.Value == wanted }); i >= 0 {
			return withKind(known[i]), nil
		}
	}
	if !ok {
		return nil, invalid("%q is not one address, hash, CVE, file or registry key", value)
	}
	return withKind(hbksl.Indicator{Type: c.Type, Value: c.Value}), nil
}

func withKind(in hbksl.Indicator) *hbksl.Indicator {
	if in.Type == ioc.CVE {
		in.Kind = hbksl.Vulnerability
	} else if in.Kind == "" {
		in.Kind = hbksl.General
	}
	return &in
}

// findTechnique returns the finding that a value names, or makes one. The value
// is an id, which a name may follow, or a name.
func (w *Workbench) findTechnique(stored *store.Review, j judgement) (*ctimill.Technique, error) {
	id, _, _ := strings.Cut(j.Value, " ")
	t, ok := ctimill.LookupTechnique(w.graph, id)
	if named := slices.DeleteFunc(slices.Clone(w.graph.Named(j.Value)), func(e *kg.Entity) bool { return e.Type != kg.Technique || e.Retired }); !ok && len(named) == 1 {
		t, ok = ctimill.LookupTechnique(w.graph, named[0].ID)
	} else if !ok && len(named) > 1 {
		return nil, invalid("several techniques are called %q: give the id, such as %s", j.Value, named[0].ID)
	}
	known := slices.Clone(stored.Found.Techniques)
	for _, v := range stored.Verdicts {
		if v.Technique != nil {
			known = append(known, *v.Technique)
		}
	}
	for _, wanted := range []string{id, t.ID} {
		if i := slices.IndexFunc(known, func(k ctimill.Technique) bool { return k.ID == wanted }); i >= 0 {
			t, ok = known[i], true
			break
		}
	}
	if !ok {
		return nil, invalid("%q is not a technique of ATT&CK", j.Value)
	}
	if strings.TrimSpace(j.Evidence) != "" {
		if t.Evidence = locate(stored.Report, j.Evidence); len(t.Evidence) == 0 {
			return nil, invalid("the report's text does not have the words given as evidence")
		}
	}
	return &t, nil
}

// locate returns the first sentence that has the words, or else the sentences
// that they have. They may be copied from the page, where the text is defanged.
func locate(r *ctimill.Report, words string) []document.Passage {
	const shortest = 20 // bytes of a sentence that is not found in the words by chance
	words = strings.ToLower(view.Line(words))
	d := document.Document{Text: r.Text, Pages: r.Pages}
	var covered []document.Passage
	for _, s := range document.SplitSentences(r.Text) {
		sentence := strings.ToLower(view.Line(r.Text[s.Start:s.End]))
		if strings.Contains(sentence, words) {
			return []document.Passage{d.Passage(s)}
		}
		if len(sentence) >= shortest && strings.Contains(words, sentence) {
			covered = append(covered, d.Passage(s))
		}
	}
	return covered
}

func (w *Workbench) remove(r *http.Request) (any, error) {
	_, err := w.store.Remove(r.Context(), r.PathValue("id"))
	return nil, err
}

func (w *Workbench) exclusions(r *http.Request) (any, error) {
	list, err := w.store.Exclusions(r.Context())
	return map[string]any{"exclusions": orEmpty(list)}, err
}

func (w *Workbench) exclude(r *http.Request) (any, error) {
	e, err := readJSON[store.Exclusion](r)
	if err != nil {
		return nil, err
	}
	return nil, w.store.Exclude(r.Context(), e)
}

func (w *Workbench) unexclude(r *http.Request) (any, error) {
	return nil, w.store.Unexclude(r.Context(), r.URL.Query().Get("value"))
}
