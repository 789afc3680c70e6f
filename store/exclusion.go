package store

import (
	"context"
	"fmt"

	"github.com/ctimill/ctimill/ioc"
)

// An Exclusion is a value that is an indicator in no report, present or future,
// unless an analyst accepts it there.
type Exclusion struct {
	Value string `json:"value"`
	Note  string `json:"note,omitempty"`
	// Covers says in words what it covers, such as "this domain, its subdomains,
	// and the URLs and e-mail addresses on them".
	Covers string `json:"covers"`
	// Values counts the different values in the store that it covers, kept or
	// rejected, and Reports those that have one.
	Values  int `json:"values"`
	Reports int `json:"reports"`
}

// An exclusion is an [Exclusion] that is ready for matching.
type exclusion struct {
	pattern
	stored, note string
}

// Exclude adds a standing exclusion of a value that [ParseValue] takes, or that
// a stored report has. If it stands already, an empty note keeps the old one.
func (s *Store) Exclude(ctx context.Context, value, note string) (added Exclusion, err error) {
	err = s.write(ctx, func(t tx) error {
		e := exclusion{pattern: parsePattern(value)}
		if _, _, invalid := ParseValue(value); invalid != nil {
			var stored bool
			if err := t.row("SELECT EXISTS (SELECT 1 FROM indicators WHERE value = ? COLLATE NOCASE)", e.value).Scan(&stored); err != nil {
				return err
			} else if !stored || e.low != "" && e.typ != "" {
				return invalid
			}
		}
		err := t.row("INSERT INTO exclusions VALUES (?1, ?2) ON CONFLICT DO UPDATE SET note = iif(?2 = '', note, ?2) RETURNING value, note",
			e.value, note).Scan(&e.stored, &e.note)
		if err != nil {
			return err
		}
		if added, err = t.describe(e); err != nil {
			return err
		}
		return t.reindexCovered(e.pattern)
	})
	return added, err
}

// Unexclude withdraws a standing exclusion.
func (s *Store) Unexclude(ctx context.Context, value string) error {
	p := parsePattern(value)
	return s.write(ctx, func(t tx) error {
		deleted, err := column[string](t, "DELETE FROM exclusions WHERE value IN (?, ?) RETURNING value", p.value, value)
		if err != nil {
			return err
		}
		if len(deleted) == 0 {
			return fmt.Errorf("the exclusion %q is %w", value, ErrNotFound)
		}
		return t.reindexCovered(p)
	})
}

// Exclusions returns the standing exclusions in the order of their values. Given
// a value, defanged or not, it returns only those that cover it.
func (s *Store) Exclusions(ctx context.Context, value string) ([]Exclusion, error) {
	p := parsePattern(value)
	return view(ctx, s, func(t tx) ([]Exclusion, error) {
		all, err := t.exclusions()
		list := []Exclusion{}
		for _, e := range all {
			if value == "" || e.covers(p.value, hostKey(p.typ, p.value)) {
				described, err := t.describe(e)
				if err != nil {
					return nil, err
				}
				list = append(list, described)
			}
		}
		return list, err
	})
}

func (t tx) exclusions() ([]exclusion, error) {
	all, err := collect(t, func(e *exclusion) []any { return []any{&e.stored, &e.note} }, "SELECT value, note FROM exclusions ORDER BY value")
	for i := range all {
		all[i].pattern = parsePattern(all[i].stored)
	}
	return all, err
}

func (t tx) describe(e exclusion) (Exclusion, error) {
	described := Exclusion{Value: e.stored, Note: e.note, Covers: "only this value"}
	switch {
	case e.typ == ioc.CIDR:
		described.Covers = "the addresses of this network, and the URLs on them"
	case e.network.IsValid():
		described.Covers = "this address, and the URLs on it"
	case e.typ == ioc.Domain:
		described.Covers = "this domain, its subdomains, and the URLs and e-mail addresses on them"
	case e.typ == ioc.URL:
		described.Covers = "this URL, with http or https"
	}
	query, args := e.covered("report, value", "true", false)
	err := t.row("SELECT count(DISTINCT value), count(DISTINCT report) FROM ("+query+")", args...).Scan(&described.Values, &described.Reports)
	return described, err
}

// covering returns the first exclusion that covers a value, or nil.
func covering(exclusions []exclusion, typ ioc.Type, value string) *exclusion {
	if len(exclusions) == 0 {
		return nil
	}
	host := hostKey(typ, value)
	for i := range exclusions {
		if exclusions[i].covers(value, host) {
			return &exclusions[i]
		}
	}
	return nil
}

func (t tx) reindexCovered(p pattern) error {
	query, args := p.covered("report", "true", false)
	rows, err := column[int64](t, "SELECT DISTINCT report FROM ("+query+")", args...)
	for _, n := range rows {
		if err := t.reindex(n); err != nil {
			return err
		}
	}
	return err
}
