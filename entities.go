package ctimill

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
)

// mentions are the places where a text names a group, a campaign or software, in order.
type mentions []kg.Mention

// findMentions leaves out the names that are only part of an address, which the
// graph cannot tell if the address is defanged.
func findMentions(g *kg.Graph, text string) mentions {
	values := ioc.Scan(text)
	return slices.DeleteFunc(g.Find(text), func(m kg.Mention) bool {
		i := sort.Search(len(values), func(i int) bool { return values[i].End >= m.End })
		inAddress := i < len(values) && values[i].Type.Network() && values[i].Start <= m.Start && values[i].End-values[i].Start > m.End-m.Start
		return inAddress || !m.Entity.Type.IsNamed()
	})
}

// in returns the mentions that lie wholly in s.
func (all mentions) in(s document.Span) mentions {
	all = all[sort.Search(len(all), func(i int) bool { return all[i].Start >= s.Start }):]
	return all[:sort.Search(len(all), func(i int) bool { return all[i].End > s.End })]
}

// entities gathers the mentions of each entity, the most mentioned first.
func (all mentions) entities(d *document.Document, said statements) []Entity {
	entities := []Entity{}
	index := map[string]int{}
	for _, m := range all {
		span := document.Span{Start: m.Start, End: m.End}
		i, ok := index[m.Entity.ID]
		if !ok {
			i, index[m.Entity.ID] = len(entities), len(entities)
			entities = append(entities, Entity{
				ID: m.Entity.ID, Type: EntityType(m.Entity.Type), Name: m.Entity.Name, KnownAs: m.Entity.Name, Aliases: slices.Clone(m.Entity.Aliases),
				Evidence: d.Passage(said.around(span)),
			})
		}
		entities[i].Mentions = append(entities[i].Mentions, span)
	}
	slices.SortStableFunc(entities, func(a, b Entity) int { return cmp.Compare(len(b.Mentions), len(a.Mentions)) })
	return entities
}
