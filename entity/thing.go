package entity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

// A thing is what one or more names stand for: a candidate for an [Entity].
type thing struct {
	names    []*name    // the most used first
	mentions []*mention // in order
	kind     Type
	known    *kg.Entity
	weight   float64 // its mentions, each by how likely it is a name

	named, involved float64 // the probabilities that it is an entity, and an involved one
	role            Role    // empty if it is none
	id              string
}

// gatherThings makes a thing of each set of names.
func (r *reading) gatherThings(sets *partition[*name]) {
	things := map[*name]*thing{}
	for _, n := range r.names {
		root := sets.find(n)
		if things[root] == nil {
			things[root] = new(thing)
			r.things = append(r.things, things[root])
		}
		n.thing = things[root]
		n.thing.names = append(n.thing.names, n)
	}
	for _, t := range r.things {
		r.complete(t)
	}
	slices.SortStableFunc(r.things, func(a, b *thing) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), a.mentions[0].Start-b.mentions[0].Start)
	})
}

// joinTwins makes one thing of those that are one entity of the graph and have one
// role. With two roles they stay apart, since the author does not equate them.
func (r *reading) joinTwins() {
	type twin struct {
		known *kg.Entity
		role  Role
	}
	first := map[twin]*thing{}
	r.things = slices.DeleteFunc(r.things, func(t *thing) bool {
		kept := first[twin{t.known, t.role}]
		if t.known == nil || t.role == "" || kept == nil {
			first[twin{t.known, t.role}] = t
			return false
		}
		for _, n := range t.names {
			n.thing = kept
		}
		kept.names = append(kept.names, t.names...)
		r.complete(kept)
		return true
	})
}

// complete derives a thing's fields from its names.
func (r *reading) complete(t *thing) {
	slices.SortStableFunc(t.names, func(a, b *name) int { return cmp.Compare(b.use(), a.use()) })
	t.mentions, t.known = nil, nil
	for _, n := range t.names {
		t.mentions = append(t.mentions, n.mentions...)
	}
	slices.SortStableFunc(t.mentions, func(a, b *mention) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	t.kind = typeOf(t.names...)
	for _, n := range t.names {
		if t.known == nil && n.known != nil && Type(n.known.Type).family() == t.kind.family() {
			t.known, t.kind = n.known, Type(n.known.Type)
		}
	}
	t.weight = float64(len(t.mentions))
	if r.Mentions {
		t.weight *= 0.05 + r.meanTagged(t.mentions)
	}
}

// meanTagged returns the tagger's mean probability over the mentions in prose,
// where it can tell, and over the others that it marked.
func (t *text) meanTagged(mentions []*mention) float64 {
	var sum, n float64
	for _, m := range mentions {
		if m.tagged > 0 || t.sentences[m.sentence].prose {
			sum, n = sum+m.tagged, n+1
		}
	}
	return ratio(sum, n)
}

// entities gives each thing with a role its id, and returns them as entities:
// the involved first, then by type, and then the most mentioned.
func (r *reading) entities() []Entity {
	entities, byID := []Entity{}, map[string]bool{}
	for _, role := range []Role{Involved, Mentioned} {
		for _, t := range r.things {
			if t.role != role {
				continue
			}
			e := Entity{ID: string(t.kind) + ":" + t.names[0].key, Type: t.kind, Name: r.spelling(t.names[0]), Role: role, Evidence: r.quote(r.bestSentence(t.mentions))}
			if t.known != nil && !byID[t.known.ID] {
				e.ID, e.KnownAs, e.Aliases = t.known.ID, t.known.Name, slices.Clone(t.known.Aliases)
			}
			for i, n := range t.names {
				isSpelling := func(earlier *name) bool {
					return strings.Contains(n.key, earlier.key) || strings.Contains(earlier.key, n.key)
				}
				if i > 0 && !slices.ContainsFunc(t.names[:i], isSpelling) {
					e.OtherNames = append(e.OtherNames, r.spelling(n))
				}
			}
			e.Confidence = judge.Rounded(t.involved)
			if role == Mentioned {
				e.Confidence = judge.Rounded(t.named - t.involved)
			}
			e.Mentions = spansOf(t.mentions)
			t.id, byID[e.ID], entities = e.ID, true, append(entities, e)
		}
	}
	slices.SortStableFunc(entities, func(a, b Entity) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), slices.Index(types, a.Type)-slices.Index(types, b.Type))
	})
	return entities
}

// spansOf returns the places of mentions that are in order, without those that overlap.
func spansOf(mentions []*mention) (spans []document.Span) {
	for _, m := range mentions {
		if len(spans) == 0 || spans[len(spans)-1].End <= m.Start {
			spans = append(spans, m.Span)
		}
	}
	return spans
}

// bestSentence returns the sentence to quote for some mentions: an early one of
// prose, in which the tagger is sure of them.
func (t *text) bestSentence(mentions []*mention) int {
	best, highest := mentions[0].sentence, -1.0
	for i, m := range mentions[:min(len(mentions), maxPlaces)] {
		s := &t.sentences[m.sentence]
		merit := m.tagged*(1+m.involved)/2 + 0.3*s.tags.Stance.Deed - 0.05*float64(i)
		if s.prose {
			merit++
		}
		if merit > highest {
			best, highest = m.sentence, merit
		}
	}
	return best
}

// A partition is a set of disjoint sets. In the zero value each value is alone.
type partition[T comparable] struct{ parent map[T]T }

func (p *partition[T]) find(x T) T {
	parent, ok := p.parent[x]
	if !ok {
		return x
	}
	p.parent[x] = p.find(parent)
	return p.parent[x]
}

// join unites the sets of a and b, and reports whether they were two.
func (p *partition[T]) join(a, b T) bool {
	if a, b = p.find(a), p.find(b); a == b {
		return false
	}
	if p.parent == nil {
		p.parent = map[T]T{}
	}
	p.parent[b] = a
	return true
}
