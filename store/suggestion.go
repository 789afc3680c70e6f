package store

import (
	"context"
	"fmt"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
)

// A Triple is a fact for the knowledge graph, between two ids.
type Triple struct {
	Source   string           `json:"source"`
	Relation ctimill.Relation `json:"relation"`
	Target   string           `json:"target"`
}

// Decision is an analyst's answer to a suggestion.
type Decision string

// The decisions.
const (
	Pending  Decision = "pending"
	Accepted Decision = "accepted"
	Declined Decision = "rejected"
)

// A Suggestion is a triple that reports state.
type Suggestion struct {
	Triple
	SourceName string `json:"source_name"`
	TargetName string `json:"target_name"`
	Reports    int    `json:"reports"` // that state it
}

// A Quote is a passage with the report that it comes from.
type Quote struct {
	Report   Summary          `json:"report"`
	Evidence document.Passage `json:"evidence"`
}

// Suggestions returns the triples that have a decision, those of most reports
// first. A triple that was decided stays when its reports are gone.
func (s *Store) Suggestions(ctx context.Context, d Decision) ([]Suggestion, error) {
	query := `SELECT head, relation, tail, coalesce(min(head_name), head), coalesce(min(tail_name), tail), count(report)
		FROM decisions LEFT JOIN claims USING (head, relation, tail) WHERE decision = ?`
	if d == Pending {
		query = `SELECT head, relation, tail, min(head_name), min(tail_name), count(*)
			FROM claims LEFT JOIN decisions USING (head, relation, tail) WHERE coalesce(decision, ?1) = ?1`
	}
	return view(ctx, s, func(t tx) ([]Suggestion, error) {
		return collect(t, func(g *Suggestion) []any {
			return []any{&g.Source, &g.Relation, &g.Target, &g.SourceName, &g.TargetName, &g.Reports}
		}, query+" GROUP BY 1, 2, 3 ORDER BY 6 DESC, 1, 2, 3", d)
	})
}

// Evidence returns up to limit passages that state a triple, newest first.
func (s *Store) Evidence(ctx context.Context, triple Triple, limit int) ([]Quote, error) {
	return view(ctx, s, func(t tx) ([]Quote, error) {
		return collect(t, func(q *Quote) []any { return append(q.Report.fields(), asJSON{&q.Evidence}) },
			"SELECT "+summaryColumns+`, evidence FROM claims JOIN reports ON report = n
			WHERE (head, relation, tail) = (?, ?, ?) ORDER BY date DESC, id LIMIT ?`,
			triple.Source, triple.Relation, triple.Target, limit)
	})
}

// Decide records a decision on a suggested triple. [Pending] withdraws it.
func (s *Store) Decide(ctx context.Context, triple Triple, d Decision) error {
	if d != Pending && d != Accepted && d != Declined {
		return fmt.Errorf("%w decision %q: use %s, %s or %s", ErrInvalid, d, Accepted, Declined, Pending)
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
			return fmt.Errorf("the suggestion %s %s %s is %w", triple.Source, triple.Relation, triple.Target, ErrNotFound)
		case d == Pending:
			return t.exec("DELETE FROM decisions"+which, key...)
		}
		return t.exec("INSERT OR REPLACE INTO decisions VALUES (?, ?, ?, ?)", append(key, d)...)
	})
}
