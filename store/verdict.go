package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// Subject is what a verdict is about.
type Subject string

// The subjects.
const (
	Indicator Subject = "indicator"
	Technique Subject = "technique"
)

// The reasons that an indicator gets from an analyst's decision.
const (
	ReasonAccepted = "accepted by the analyst"
	ReasonAdded    = "added by the analyst"
	ReasonRejected = "rejected by the analyst"
	ReasonExcluded = "a standing exclusion"
)

// A Verdict is an analyst's decision on one finding of one report.
type Verdict struct {
	Subject Subject   `json:"subject"`
	Value   string    `json:"value"` // an indicator's value or a technique's id
	Accept  bool      `json:"accept"`
	Note    string    `json:"note,omitempty"`
	Time    time.Time `json:"time,omitzero"`

	// One of these is the whole finding, so that it can be added to an analysis
	// that lacks it. A rejection can do without.
	Indicator *hbksl.Indicator   `json:"indicator,omitempty"`
	Technique *ctimill.Technique `json:"technique,omitempty"`
}

// A Review is a stored report with the verdicts on it.
type Review struct {
	Report   *ctimill.Report // with the verdicts and the exclusions applied
	Found    *ctimill.Report // as it was analysed
	Verdicts []Verdict       // by subject and value
}

// Review returns a report both with and without its verdicts. See [Query.Reports]
// for the ways to name one.
func (s *Store) Review(ctx context.Context, name string) (*Review, error) {
	return view(ctx, s, func(t tx) (*Review, error) {
		n, err := t.resolve(name)
		if err != nil {
			return nil, err
		}
		return t.stored(n)
	})
}

// SetVerdict records a verdict on a report, in place of any earlier one on the
// same value.
func (s *Store) SetVerdict(ctx context.Context, report string, v Verdict) error {
	whole := v.Subject == Indicator && v.Indicator != nil && v.Indicator.Value == v.Value ||
		v.Subject == Technique && v.Technique != nil && v.Technique.ID == v.Value
	switch {
	case v.Subject != Indicator && v.Subject != Technique || v.Value == "":
		return fmt.Errorf("%w verdict: it must name an indicator or a technique", ErrInvalid)
	case v.Accept && !whole:
		return fmt.Errorf("%w verdict: accepting %s needs the finding itself", ErrInvalid, v.Value)
	}
	return s.revise(ctx, report, "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)", v.Subject, v.Value, asJSON{v})
}

// ClearVerdict withdraws a verdict, if there is one.
func (s *Store) ClearVerdict(ctx context.Context, report string, subject Subject, value string) error {
	return s.revise(ctx, report, "DELETE FROM verdicts WHERE (report, subject, value) = (?, ?, ?)", subject, value)
}

// revise runs a statement whose first argument is a report's row.
func (s *Store) revise(ctx context.Context, report, statement string, args ...any) error {
	return s.write(ctx, func(t tx) error {
		n, err := t.resolve(report)
		if err != nil {
			return err
		}
		if err := t.exec(statement, append([]any{n}, args...)...); err != nil {
			return err
		}
		return t.reindex(n)
	})
}

func (t tx) stored(n int64) (*Review, error) {
	found, err := t.found(n)
	if err != nil {
		return nil, err
	}
	return t.review(n, found)
}

// review applies the exclusions, and then the verdicts of row n, to a report.
func (t tx) review(n int64, found *ctimill.Report) (*Review, error) {
	verdicts, err := collect(t, func(v *Verdict) []any { return []any{asJSON{v}} },
		"SELECT verdict FROM verdicts WHERE report = ? ORDER BY subject, value", n)
	if err != nil {
		return nil, err
	}
	r := *found
	r.Indicators, r.Rejected, r.Techniques = slices.Clone(r.Indicators), slices.Clone(r.Rejected), slices.Clone(r.Techniques)
	if err := t.exclude(&r); err != nil {
		return nil, err
	}
	for _, v := range verdicts {
		if v.Subject == Indicator {
			judgeIndicator(&r, v)
		} else {
			judgeTechnique(&r, v)
		}
	}
	if len(r.Rejected) > 0 {
		rejected := map[string]bool{}
		for _, in := range r.Rejected {
			rejected[in.Value] = true
		}
		r.Claims = slices.DeleteFunc(slices.Clone(r.Claims), func(c ctimill.Claim) bool { return rejected[c.Source] })
	}
	return &Review{&r, found, verdicts}, nil
}

func judgeIndicator(r *ctimill.Report, v Verdict) {
	from, to, reason, confidence := &r.Indicators, &r.Rejected, ReasonRejected, 0.0
	if v.Accept {
		from, to, reason, confidence = to, from, ReasonAccepted, 1
	}
	same := func(in hbksl.Indicator) bool { return in.Value == v.Value }
	if i := slices.IndexFunc(*from, same); i >= 0 {
		*to = append(*to, (*from)[i])
		*from = slices.Delete(*from, i, i+1)
	} else if v.Accept && !slices.ContainsFunc(*to, same) {
		in := *v.Indicator
		in.Evidence, in.Places, reason = relocate(r, in.Evidence), places(r.Text, in), ReasonAdded
		*to = append(*to, in)
	}
	if i := slices.IndexFunc(*to, same); i >= 0 {
		in := &(*to)[i]
		in.Reason, in.Confidence = reason, confidence
		if v.Accept && v.Indicator.Kind != "" {
			in.Kind = v.Indicator.Kind
		}
	}
}

func judgeTechnique(r *ctimill.Report, v Verdict) {
	i := slices.IndexFunc(r.Techniques, func(t ctimill.Technique) bool { return t.ID == v.Value })
	switch {
	case v.Accept && i >= 0:
		r.Techniques[i].Score = 1
	case v.Accept:
		added := *v.Technique
		added.Score, added.Evidence = 1, []document.Passage{}
		for _, p := range v.Technique.Evidence {
			if p = relocate(r, p); p.Text != "" {
				added.Evidence = append(added.Evidence, p)
			}
		}
		r.Techniques = append(r.Techniques, added)
	case i >= 0:
		r.Techniques = slices.Delete(r.Techniques, i, i+1)
		r.Claims = slices.DeleteFunc(slices.Clone(r.Claims), func(c ctimill.Claim) bool { return c.Target == v.Value })
		r.Actions = slices.Clone(r.Actions)
		for j, a := range r.Actions {
			r.Actions[j].Techniques = slices.DeleteFunc(slices.Clone(a.Techniques), func(id string) bool { return id == v.Value })
		}
	}
}

// relocate finds a passage in a report whose text may have changed since it was
// quoted. It returns the zero Passage if the words are gone.
func relocate(r *ctimill.Report, p document.Passage) document.Passage {
	if 0 <= p.Start && p.Start <= p.End && p.End <= len(r.Text) && r.Text[p.Start:p.End] == p.Text {
		return p
	}
	start := strings.Index(r.Text, p.Text)
	if start < 0 || p.Text == "" {
		return document.Passage{}
	}
	return passage(r, start, start+len(p.Text))
}

func passage(r *ctimill.Report, start, end int) document.Passage {
	d := document.Document{Text: r.Text, Pages: r.Pages}
	return d.Passage(document.Span{Start: start, End: end})
}

// places finds an added indicator in the text, defanged or as it stands.
func places(text string, in hbksl.Indicator) []document.Span {
	spans := []document.Span{}
	for _, c := range ioc.Scan(text) {
		if c.Value == in.Value {
			spans = append(spans, document.Span{Start: c.Start, End: c.End})
		}
	}
	if start := strings.Index(text, in.Value); len(spans) == 0 && start >= 0 {
		spans = append(spans, document.Span{Start: start, End: start + len(in.Value)})
	}
	return spans
}
