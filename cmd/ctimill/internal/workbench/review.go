package workbench

import (
	"net/http"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
)

// A review is a report with the verdicts on it.
type review struct {
	Report   *ctimill.Report `json:"report"`
	Verdicts []store.Verdict `json:"verdicts"`
	stored   *store.Review
	graph    *kg.Graph
}

func (w *Workbench) review(r *http.Request) (any, error) {
	stored, err := w.stored(r)
	if err != nil {
		return nil, err
	}
	return &review{stored.Report, stored.Verdicts, stored, w.graph}, nil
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
	return control{v.Report.SHA256, subject, value, v.stored.Verdict(store.Subject(subject), value).Decision}
}

// RejectedTechniques returns the verdicts that took a technique out of the report.
func (v *review) RejectedTechniques() []store.Verdict {
	return slices.DeleteFunc(slices.Clone(v.Verdicts), func(x store.Verdict) bool { return x.Subject != store.Technique || x.Decision == store.Accepted })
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
	if _, err := w.stored(r); err != nil {
		return nil, err
	}
	v := store.Verdict{Subject: j.Subject, Value: j.Value, Decision: j.Decision, Note: j.Note}
	if strings.TrimSpace(j.Evidence) != "" {
		v.Evidence = []document.Passage{{Text: j.Evidence}}
	}
	_, err = w.store.Judge(r.Context(), r.PathValue("id"), v)
	return nil, err
}

func (w *Workbench) remove(r *http.Request) (any, error) {
	if _, err := w.stored(r); err != nil {
		return nil, err
	}
	_, err := w.store.Remove(r.Context(), r.PathValue("id"))
	return nil, err
}

func (w *Workbench) exclusions(r *http.Request) (any, error) {
	list, err := w.store.Exclusions(r.Context(), "")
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
