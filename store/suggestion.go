package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/kg"
)

// A Triple is a claim without its evidence.
type Triple struct {
	Source   string           `json:"source"`
	Relation ctimill.Relation `json:"relation"`
	Target   string           `json:"target"`
}

// String returns the triple as the Value of a [Verdict] on a claim.
func (t Triple) String() string { return t.Source + " " + string(t.Relation) + " " + t.Target }

func tripleOf(c ctimill.Claim) Triple { return Triple{c.Source, c.Relation, c.Target} }

// IsA is the relation by which a [Suggestion] brings in a name that the graph
// lacks. Its target is a [ctimill.EntityType].
const IsA ctimill.Relation = kg.IsA

// A Suggestion is a fact for the knowledge graph that reports state: a new name,
// or a claim about a group, a campaign or software.
type Suggestion struct {
	Triple
	SourceName string       `json:"source_name"`
	TargetName string       `json:"target_name"`
	Reports    int          `json:"reports"`       // that state it
	TLP        document.TLP `json:"tlp,omitempty"` // the loosest of their markings
}

// Fact returns the suggestion as a row of a user's triples, in which the ends
// that no catalogue has go by their names.
func (s Suggestion) Fact() kg.Triple {
	fact := kg.Triple{Head: s.Source, Relation: string(s.Relation), Tail: s.Target}
	if _, ok := newType(s.Source); ok {
		fact.Head = s.SourceName
	}
	if _, ok := newType(s.Target); ok || s.Relation == ctimill.Targets {
		fact.Tail = s.TargetName
	}
	return fact
}

// A Quote is a passage with the report that it comes from.
type Quote struct {
	Report   Summary          `json:"report"`
	Evidence document.Passage `json:"evidence"`
}

// indexClaims writes what a report suggests.
func (t tx) indexClaims(n int64, r *ctimill.Report) error {
	err := t.dropClaims(n, r.TLP)
	names := map[string]string{}
	for _, m := range mentionsOf(r) {
		if names[m.id] = m.name; m.typ == string(ctimill.Sector) {
			names[m.id] += " sector"
		}
	}
	suggest := func(c Triple, evidence document.Passage) {
		err = cmp.Or(err, t.execOften("INSERT OR IGNORE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?)",
			n, c.Source, c.Relation, c.Target, cmp.Or(names[c.Source], c.Source), cmp.Or(names[c.Target], c.Target), asJSON{evidence}))
	}
	for _, e := range r.Entities {
		if _, ok := newType(e.ID); ok {
			suggest(Triple{e.ID, IsA, string(e.Type)}, e.Evidence)
		}
	}
	for _, c := range r.Claims {
		if c.Relation != ctimill.Indicates && !c.Inferred {
			suggest(tripleOf(c), c.Evidence)
		}
	}
	return err
}

// dropClaims deletes a report's suggestions. Those that are decided keep their
// names and its marking, in case no other report states them.
func (t tx) dropClaims(n int64, marking document.TLP) error {
	return t.exec(`UPDATE decisions AS d SET (head_name, tail_name, tlp) = (c.head_name, c.tail_name, ?2) FROM claims c
		WHERE c.report = ?1 AND (d.head, d.relation, d.tail) = (c.head, c.relation, c.tail);
		DELETE FROM claims WHERE report = ?1`, n, marking)
}

// Suggestions returns the suggestions that have a decision, those of most reports
// first, as far as reports with a marking within a limit state them. One that the
// graph has is not pending. One that was decided stays when its reports are gone,
// unless a name of it came only from removed reports.
func (s *Store) Suggestions(ctx context.Context, d Decision, limit document.TLP) ([]Suggestion, error) {
	if err := cmp.Or(d.check(), checkMarking(limit)); err != nil {
		return nil, err
	}
	stated := "decisions d CROSS JOIN claims c USING (head, relation, tail)"
	if d == Pending {
		stated = "claims c LEFT JOIN decisions d USING (head, relation, tail)"
	}
	query := `SELECT head, relation, tail, min(head_name), min(tail_name), count(report), json_group_array(DISTINCT tlp) FROM (
			SELECT head, relation, tail, c.head_name, c.tail_name, report, r.tlp FROM ` + stated + ` CROSS JOIN reports r ON n = report
			WHERE coalesce(decision, 'pending') = ?1
			UNION ALL SELECT head, relation, tail, coalesce(head_name, head), coalesce(tail_name, tail), NULL, tlp FROM decisions d
			WHERE decision = ?1 AND NOT EXISTS (SELECT 1 FROM claims c WHERE (d.head, d.relation, d.tail) = (c.head, c.relation, c.tail))
		) WHERE ` + amongMarkings + " GROUP BY 1, 2, 3 ORDER BY 6 DESC, 1, 2, 3"
	return view(ctx, s, func(t tx) ([]Suggestion, error) {
		var (
			all      = []Suggestion{}
			g        Suggestion
			markings []document.TLP
		)
		err := t.each(query, []any{d, markingsUpTo(limit)}, []any{&g.Source, &g.Relation, &g.Target, &g.SourceName, &g.TargetName, &g.Reports, asJSON{&markings}}, func() error {
			if g.TLP = slices.MinFunc(markings, document.TLP.Compare); d != Pending || !knows(t.graph(), g.Triple) {
				all = append(all, g)
			}
			return nil
		})
		return all, err
	})
}

// knows reports whether a graph has a triple, or a more exact one.
func knows(g *kg.Graph, t Triple) bool {
	if t.Relation == IsA {
		return g.Entity(t.Source) != nil
	}
	return slices.ContainsFunc(g.Tails(t.Source, string(t.Relation)), func(e *kg.Entity) bool {
		return e.ID == t.Target || strings.HasPrefix(e.ID, t.Target+".")
	})
}

// Evidence returns the passages that state a suggestion in the selected reports, newest first.
func (s *Store) Evidence(ctx context.Context, triple Triple, q Query) ([]Quote, error) {
	return view(ctx, s, func(t tx) ([]Quote, error) {
		p, err := t.plan(q)
		if err != nil {
			return nil, err
		}
		return collect(t, func(q *Quote) []any { return append(q.Report.fields(), asJSON{&q.Evidence}) },
			"SELECT "+summaryColumns+", evidence FROM claims CROSS JOIN reports ON report = n WHERE "+p.where+
				" AND (head, relation, tail) = (?, ?, ?) ORDER BY date DESC, id LIMIT ? OFFSET ?",
			append(p.args, triple.Source, triple.Relation, triple.Target, cmp.Or(q.Limit, -1), q.Offset)...)
	})
}

// Decide records a decision on a suggestion. [Pending] withdraws it.
func (s *Store) Decide(ctx context.Context, triple Triple, d Decision) error {
	if err := d.check(); err != nil {
		return err
	}
	const which = " WHERE (head, relation, tail) = (?1, ?2, ?3)"
	key := []any{triple.Source, triple.Relation, triple.Target}
	return s.write(ctx, func(t tx) error {
		var known bool
		err := t.row("SELECT EXISTS (SELECT 1 FROM claims"+which+") OR EXISTS (SELECT 1 FROM decisions"+which+")", key...).Scan(&known)
		switch {
		case err != nil:
			return err
		case !known:
			return fmt.Errorf("the suggestion %s is %w", triple, ErrNotFound)
		case d == Pending:
			return t.exec("DELETE FROM decisions"+which, key...)
		}
		return t.exec("INSERT INTO decisions (head, relation, tail, decision) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET decision = ?4", append(key, d)...)
	})
}

// Complete returns a graph with the suggestions that analysts accepted. A new
// name keeps the id that it has in reports. Nil stands for the store's graph.
func (s *Store) Complete(ctx context.Context, g *kg.Graph) (*kg.Graph, error) {
	if g == nil {
		g = s.known.Load().graph()
	}
	accepted, err := s.Suggestions(ctx, Accepted, "")
	if err != nil || len(accepted) == 0 {
		return g, err
	}
	slices.SortFunc(accepted, func(a, b Suggestion) int { return cmp.Compare(a.String(), b.String()) })
	var (
		triples []kg.Triple
		names   = kg.Source{Name: "names-accepted"}
		release = sha256.New()
	)
	bringIn := func(id, name string) {
		if typ, ok := newType(id); ok && !slices.ContainsFunc(names.Entities, func(e kg.Entity) bool { return e.ID == id }) {
			names.Entities = append(names.Entities, kg.Entity{ID: id, Type: kg.Type(typ), Name: name})
			fmt.Fprintln(release, id)
		}
	}
	for _, a := range accepted {
		bringIn(a.Source, a.SourceName)
		bringIn(a.Target, a.TargetName)
		if a.Relation == ctimill.Targets {
			a.Target = a.TargetName
		}
		if a.Relation != IsA {
			triples = append(triples, kg.Triple{Head: a.Source, Relation: string(a.Relation), Tail: a.Target})
		}
	}
	if len(names.Entities) > 0 {
		names.Release = fmt.Sprintf("%.6x", release.Sum(nil))
		g = kg.New(append(slices.Clone(g.Sources()), names)...)
	}
	if len(triples) > 0 {
		g = g.Add("triples-accepted", triples...)
	}
	return g, nil
}
