package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

// Complete returns a graph with the suggested triples that analysts accepted.
// Nil stands for the built-in graph.
func (s *Store) Complete(ctx context.Context, g *kg.Graph) (*kg.Graph, error) {
	if g == nil {
		g = builtin.Graph()
	}
	accepted, err := s.Suggestions(ctx, Accepted)
	if err != nil || len(accepted) == 0 {
		return g, err
	}
	triples := make([]kg.Triple, len(accepted))
	for i, t := range accepted {
		triples[i] = kg.Triple{Head: t.Source, Relation: string(t.Relation), Tail: t.Target}
	}
	slices.SortFunc(triples, func(a, b kg.Triple) int { return cmp.Or(cmp.Compare(a.Head, b.Head), cmp.Compare(a.Tail, b.Tail)) })
	return g.Add("triples-accepted", triples...), nil
}
