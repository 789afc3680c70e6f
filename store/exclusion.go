package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/hbksl"
)

// An Exclusion is a value that is an indicator in no report, present or future,
// unless an analyst accepts it there. A domain also covers its subdomains, a
// network its addresses, and any host the URLs and e-mail addresses on it.
type Exclusion struct {
	Value string `json:"value"`
	Note  string `json:"note,omitempty"`
}

// Exclude adds a standing exclusion. Its value may be defanged.
func (s *Store) Exclude(ctx context.Context, e Exclusion) error {
	p := parsePattern(e.Value)
	if p.value == "" {
		return fmt.Errorf("%w exclusion: it has no value", ErrInvalid)
	}
	return s.write(ctx, func(t tx) error {
		if err := t.exec("INSERT OR REPLACE INTO exclusions VALUES (?, ?)", p.value, e.Note); err != nil {
			return err
		}
		return t.reindexCovered(p)
	})
}

// Unexclude withdraws a standing exclusion.
func (s *Store) Unexclude(ctx context.Context, value string) error {
	p := parsePattern(value)
	return s.write(ctx, func(t tx) error {
		deleted, err := column[string](t, "DELETE FROM exclusions WHERE value = ? RETURNING value", p.value)
		if err != nil {
			return err
		}
		if len(deleted) == 0 {
			return fmt.Errorf("the exclusion %q is %w", value, ErrNotFound)
		}
		return t.reindexCovered(p)
	})
}

// Exclusions returns the standing exclusions in the order of their values.
func (s *Store) Exclusions(ctx context.Context) ([]Exclusion, error) {
	return view(ctx, s, tx.exclusions)
}

func (t tx) exclusions() ([]Exclusion, error) {
	return collect(t, func(e *Exclusion) []any { return []any{&e.Value, &e.Note} }, "SELECT value, note FROM exclusions ORDER BY value")
}

func (t tx) reindexCovered(p pattern) error {
	query, args := p.covered("report", "true", false)
	rows, err := column[int64](t, query, args...)
	for _, n := range rows {
		if err := t.reindex(n); err != nil {
			return err
		}
	}
	return err
}

// exclude moves a report's excluded indicators to the rejected ones.
func (t tx) exclude(r *ctimill.Report) error {
	exclusions, err := t.exclusions()
	if err != nil || len(exclusions) == 0 {
		return err
	}
	patterns := make([]pattern, len(exclusions))
	for i, e := range exclusions {
		patterns[i] = parsePattern(e.Value)
	}
	r.Indicators = slices.DeleteFunc(r.Indicators, func(in hbksl.Indicator) bool {
		host := hostKey(in.Type, in.Value)
		excluded := slices.ContainsFunc(patterns, func(p pattern) bool { return p.covers(in.Value, host) })
		if excluded {
			in.Reason, in.Confidence = ReasonExcluded, 0
			r.Rejected = append(r.Rejected, in)
		}
		return excluded
	})
	return nil
}
