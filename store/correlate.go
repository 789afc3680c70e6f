package store

import (
	"context"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/ioc"
)

// Correlate links the selected reports into events and groups, by their
// indicators as verdicts and exclusions leave them.
func (s *Store) Correlate(ctx context.Context, q Query, opts correlate.Options) (*correlate.Result, error) {
	reports, err := view(ctx, s, func(t tx) ([]correlate.Report, error) { return t.linkable(q) })
	if err != nil {
		return nil, err
	}
	return correlate.Run(ctx, reports, opts)
}

func (t tx) linkable(q Query) ([]correlate.Report, error) {
	p, err := t.plan(q)
	if err != nil {
		return nil, err
	}
	var (
		reports          []correlate.Report
		index            = map[int64]int{}
		n                int64
		id, source, text string
		marking          string
		typ              ioc.Type
		sketch           []byte
		weak             bool
		count            int
	)
	err = t.each("SELECT n, id, source, tlp, sketch FROM reports WHERE "+p.where, p.args, []any{&n, &id, &source, &marking, &sketch}, func() error {
		index[n] = len(reports)
		reports = append(reports, correlate.Report{ID: id, Source: source, Marking: marking})
		return reports[len(reports)-1].Sketch.UnmarshalBinary(sketch)
	})
	if err != nil {
		return nil, err
	}
	err = t.each("SELECT report, value, type, weak FROM indicators NOT INDEXED WHERE NOT rejected", nil, []any{&n, &text, &typ, &weak}, func() error {
		if i, ok := index[n]; ok && weak && !typ.Fingerprint() {
			reports[i].Weak = append(reports[i].Weak, text)
		} else if ok && !weak {
			reports[i].Values = append(reports[i].Values, text)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = t.each("SELECT report, name, count FROM mentions WHERE type = ? AND involved", []any{ctimill.Group}, []any{&n, &text, &count}, func() error {
		if i, ok := index[n]; ok {
			if reports[i].Actors == nil {
				reports[i].Actors = map[string]int{}
			}
			reports[i].Actors[text] += count
		}
		return nil
	})
	return reports, err
}
