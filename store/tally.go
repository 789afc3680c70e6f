package store

import (
	"cmp"
	"context"
)

// A Tally is a technique, an entity or a target with the number of reports that
// a search for it finds. A technique so counts its sub-techniques' reports too.
type Tally struct {
	Type     string `json:"type"` // as in a [Match]
	ID       string `json:"id"`
	Name     string `json:"name"`
	Reports  int    `json:"reports"`
	Involved int    `json:"involved"` // of those, the ones that do more than mention it
}

// Tallies returns what the selected reports name, that of most reports first.
// The query's Limit and Offset play no part.
func (s *Store) Tallies(ctx context.Context, q Query) ([]Tally, error) {
	return view(ctx, s, func(t tx) ([]Tally, error) {
		p, err := t.plan(q)
		if err != nil {
			return nil, err
		}
		return t.tallies(p)
	})
}

func (t tx) tallies(p *plan) ([]Tally, error) {
	all, err := collect(t, func(c *Tally) []any { return []any{&c.Type, &c.ID, &c.Name, &c.Reports, &c.Involved} }, `
		WITH selected AS (SELECT * FROM mentions WHERE report IN (SELECT n FROM reports WHERE `+p.where+`))
		SELECT min(type), min(id), coalesce(min(name), ''), count(DISTINCT report), count(DISTINCT report) FILTER (WHERE involved) FROM (
			SELECT report, type, id, name, involved FROM selected
			UNION ALL SELECT report, type, substr(id, 1, instr(id, '.') - 1), NULL, involved FROM selected WHERE `+ofTechniques+` AND instr(id, '.')
		) GROUP BY `+familyColumn+` ORDER BY 4 DESC, 2`, p.args...)
	for i, tally := range all {
		if tally.Name != "" {
			continue
		}
		if parent := t.graph().Entity(tally.ID); parent != nil {
			tally.Name = parent.Name
		}
		all[i].Name = cmp.Or(tally.Name, tally.ID)
	}
	return all, err
}
