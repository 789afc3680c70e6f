package kg

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Graph is a set of sources joined into one. It never changes, and is safe for
// concurrent use. Make one with [New], [Open] or [Load].
type Graph struct {
	sources  []Source
	entities []*Entity // in the order of their sources' authority
	nodes    map[string]*node

	names     func() *nameIndex
	factCache sync.Map // from *node to its []fact
}

// A node is an entity with its edges.
type node struct {
	Entity
	source     string
	out, in    []edge
	detections []Detection
	// vouched counts the leading aliases that come from the entity's own
	// source; the rest were merged in from a galaxy.
	vouched int
}

type edge struct {
	relation string
	other    *node
}

// Sources returns what the graph was made of. To replace one or add one, pass
// them to [New] with the new one last.
func (g *Graph) Sources() []Source { return slices.Clone(g.sources) }

// Releases returns the release of each source, by name. A user's triples have
// none, and a digest of them stands in.
func (g *Graph) Releases() map[string]string {
	releases := make(map[string]string, len(g.sources))
	for _, s := range g.sources {
		releases[s.Name] = s.Release
		if s.Release == "" && len(s.Entities) == 0 {
			digest := sha256.Sum256(fmt.Appendf(nil, "%q", s.Triples))
			releases[s.Name] = hex.EncodeToString(digest[:6])
		}
	}
	return releases
}

// Add returns a graph that also holds a user's triples, in the source of the
// given name, after those that this source has already.
func (g *Graph) Add(source string, triples ...Triple) *Graph {
	added := Source{Name: source}
	if i := slices.IndexFunc(g.sources, func(s Source) bool { return s.Name == source }); i >= 0 {
		added = g.sources[i]
	}
	added.Triples = slices.Concat(added.Triples, triples)
	return New(append(g.Sources(), added)...)
}

// Facts returns the graph without its publishers' prose: no descriptions and no
// procedures.
func (g *Graph) Facts() *Graph {
	sources := g.Sources()
	for i := range sources {
		s := &sources[i]
		s.Procedures, s.Entities, s.Detections = nil, slices.Clone(s.Entities), withoutProse(s.Detections)
		for j := range s.Entities {
			s.Entities[j].Description = ""
		}
	}
	return New(sources...)
}

// Entity returns the entity with the given id, in any letter case, or nil. A
// revoked id gives its successor; without one, the entity itself, as Retired.
func (g *Graph) Entity(id string) *Entity {
	if n := g.current(id); n != nil {
		return &n.Entity
	}
	return nil
}

func (g *Graph) node(id string) *node {
	if n, ok := g.nodes[id]; ok {
		return n
	}
	return g.nodes[strings.ToUpper(id)]
}

// maxRevocations ends a chain of successors that runs in a circle.
const maxRevocations = 16

func (g *Graph) current(id string) *node {
	n := g.node(id)
	for i := 0; n != nil && n.Retired && i < maxRevocations; i++ {
		next := follow(n.out, RevokedBy)
		if len(next) == 0 {
			break
		}
		n = next[0]
	}
	return n
}

// Entities returns the entities of the given types, or of all types, that are
// not retired, sorted by id.
func (g *Graph) Entities(types ...Type) []*Entity {
	var found []*Entity
	for _, e := range g.entities {
		if !e.Retired && (len(types) == 0 || slices.Contains(types, e.Type)) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, byID)
	return found
}

// Techniques returns the active techniques of the given domains, sorted by id.
func (g *Graph) Techniques(domains ...Domain) []*Entity {
	return slices.DeleteFunc(g.Entities(Technique), func(e *Entity) bool { return !slices.Contains(domains, e.Domain) })
}

var catalogueID = regexp.MustCompile(`(?i)^((T|TA|G|S|C|M)\d{4}(\.\d+)?|(CAPEC|CWE)-\d+)$`)

// Unresolved returns what a user's triples name by a catalogue's id that no
// source has: a slip of the pen, or a source that is absent.
func (g *Graph) Unresolved() []*Entity {
	return slices.DeleteFunc(g.Entities(Concept), func(e *Entity) bool { return !catalogueID.MatchString(e.ID) })
}

// Procedures returns ATT&CK's procedure examples. A graph of [Graph.Facts] has none.
func (g *Graph) Procedures() []Procedure {
	var all []Procedure
	for _, s := range g.sources {
		all = append(all, s.Procedures...)
	}
	return all
}

// SourceOf returns the name of the [Source] that an entity comes from, or "" if
// the graph has no such id.
func (g *Graph) SourceOf(id string) string {
	if n := g.nodes[id]; n != nil {
		return n.source
	}
	return ""
}

// Triples returns the triples that have an entity as their head, and then those
// that have it as their tail.
func (g *Graph) Triples(id string) []Triple {
	n := g.current(id)
	if n == nil {
		return nil
	}
	triples := make([]Triple, 0, len(n.out)+len(n.in))
	for _, e := range n.out {
		triples = append(triples, Triple{n.ID, e.relation, e.other.ID})
	}
	for _, e := range n.in {
		triples = append(triples, Triple{e.other.ID, e.relation, n.ID})
	}
	return triples
}

// Tails returns the entities that a relation leads to from the given one:
// Tails("T1059", Achieves) are a technique's tactics. Retired ones are left out.
func (g *Graph) Tails(id, relation string) []*Entity {
	if n := g.current(id); n != nil {
		return active(follow(n.out, relation))
	}
	return nil
}

// Heads returns the entities from which a relation leads to the given one:
// Heads("T1566", MapsTo) are a technique's CAPEC patterns, and
// Heads("T1566", Mitigates) its mitigations. Retired ones are left out.
func (g *Graph) Heads(id, relation string) []*Entity {
	if n := g.current(id); n != nil {
		return active(follow(n.in, relation))
	}
	return nil
}

// Predecessors returns the revoked entities that the given one replaces,
// directly or through others, sorted by id.
func (g *Graph) Predecessors(id string) []*Entity {
	n := g.current(id)
	if n == nil {
		return nil
	}
	var found []*Entity
	for _, old := range lineage(n)[1:] {
		found = append(found, &old.Entity)
	}
	slices.SortFunc(found, byID)
	return found
}

// lineage returns n and then all that it replaces.
func lineage(n *node) []*node {
	return reach(n, func(n *node) []*node { return follow(n.in, RevokedBy) })
}

func follow(edges []edge, relation string) []*node {
	var found []*node
	for _, e := range edges {
		if e.relation == relation {
			found = append(found, e.other)
		}
	}
	return found
}

func active(nodes []*node) []*Entity {
	var found []*Entity
	for _, n := range nodes {
		if !n.Retired {
			found = append(found, &n.Entity)
		}
	}
	slices.SortFunc(found, byID)
	return found
}

func byID(a, b *Entity) int { return strings.Compare(a.ID, b.ID) }
