package store

import (
	"cmp"
	"context"
	"iter"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
)

// A Review is a stored report with the verdicts on it. Its two reports share
// the lists in which they do not differ.
type Review struct {
	Summary  Summary
	Report   *ctimill.Report // with the verdicts and the exclusions applied
	Found    *ctimill.Report // as it was analysed
	Verdicts []Verdict       // by subject and value

	records []*record
	byKey   map[key]*record
	marked  document.TLP // before any correction
}

// Verdict returns the verdict on the finding that has an id or a value in Report
// or in Found. Its Decision is [Pending] if there is none.
func (r *Review) Verdict(subject Subject, value string) Verdict {
	if record := r.recordOf(subject, value); record != nil {
		return record.Verdict
	}
	return Verdict{Subject: subject, Value: value, Decision: Pending}
}

func (r *Review) recordOf(subject Subject, value string) *record {
	return r.byKey[Verdict{Subject: subject, Value: value}.key()]
}

// Review returns a report both with and without its verdicts. See [Query.Reports]
// for the ways to name one.
func (s *Store) Review(ctx context.Context, name string) (*Review, error) {
	return view(ctx, s, func(t tx) (*Review, error) {
		review, err := t.reviewNamed(name)
		if err != nil {
			return nil, err
		}
		return review, t.advise(review)
	})
}

// Reviews is [Store.Reports] with the verdicts, and without the history.
func (s *Store) Reviews(ctx context.Context, q Query) iter.Seq2[*Review, error] {
	return stream(ctx, s, func(t tx, pass func(*Review) error) error {
		return t.eachReview(q, func(review *Review) error {
			if err := t.advise(review); err != nil {
				return err
			}
			return pass(review)
		})
	})
}

// advise makes a report's advice anew, if the stored one does not fit it. The
// store is shared, so it gives no advice that was made for one site.
func (t tx) advise(review *Review) error {
	r := review.Report
	if unchanged := len(review.records) == 0 && len(r.Indicators) == len(review.Found.Indicators); unchanged && r.Advice != nil && r.Coverage == nil {
		return nil
	}
	advisor, err := t.advisor()
	if err == nil {
		advisor.Advise(r)
	}
	return err
}

func (t tx) eachReview(q Query, f func(*Review) error) error {
	p, err := t.plan(q)
	if err != nil {
		return err
	}
	query, args := p.page("n", q)
	rows, err := column[int64](t, query, args...)
	if err != nil {
		return err
	}
	for _, n := range rows {
		review, err := t.stored(n)
		if err != nil {
			return err
		}
		if err := f(review); err != nil {
			return err
		}
	}
	return nil
}

func (t tx) reviewNamed(name string) (*Review, error) {
	n, err := t.resolve(name)
	if err != nil {
		return nil, err
	}
	return t.stored(n)
}

func (t tx) stored(n int64) (*Review, error) {
	found, err := t.found(n)
	if err != nil {
		return nil, err
	}
	return t.review(n, found)
}

// review applies the exclusions, and then the verdicts of row n, to a report.
func (t tx) review(n int64, found *ctimill.Report) (_ *Review, err error) {
	report := *found
	r := &Review{Report: &report, Found: found, Verdicts: []Verdict{}, byKey: map[key]*record{}}
	if err := t.row("SELECT "+summaryColumns+", marked FROM reports WHERE n = ?", n).Scan(append(r.Summary.fields(), &r.marked)...); err != nil {
		return nil, err
	}
	r.records, err = collect(t, func(r **record) []any { return []any{asJSON{r}} }, "SELECT verdict FROM verdicts WHERE report = ? ORDER BY subject, value", n)
	if err != nil {
		return nil, err
	}
	for _, record := range r.records {
		if record.Technique != nil {
			record.Label = record.Technique.Name // format 1 had no labels
		}
		record.Label = cmp.Or(record.Label, record.Value)
		r.Verdicts, r.byKey[record.key()] = append(r.Verdicts, record.Verdict), record
	}
	exclusions, err := t.exclusions()
	if err != nil {
		return nil, err
	}
	r.applyMarking()
	if len(r.records)+len(exclusions) > 0 {
		r.applyDate()
		r.applyIndicators(exclusions)
		r.applyTechniques()
		r.applyTargets()
		r.applyClaims(r.applyEntities())
	}
	return r, nil
}
