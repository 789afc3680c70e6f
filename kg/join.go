package kg

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// New joins sources into a graph, which keeps and never changes them. Of
// several sources with one name the last counts; otherwise their order does not
// matter.
//
// An entity that several sources hold is ATT&CK's. A galaxy's entry for a group
// or software that the graph already has only adds its aliases. A publisher's
// triple about an entity of a source that is absent is left out.
func New(sources ...Source) *Graph {
	g := &Graph{}
	size := 0
	for _, s := range slices.Backward(sources) {
		if !slices.ContainsFunc(g.sources, func(kept Source) bool { return kept.Name == s.Name }) {
			g.sources = append(g.sources, s)
			size += len(s.Entities)
		}
	}
	slices.SortFunc(g.sources, func(a, b Source) int {
		return cmp.Or(cmp.Compare(authority(a), authority(b)), strings.Compare(a.Name, b.Name))
	})
	g.nodes = make(map[string]*node, size)
	g.entities = make([]*Entity, 0, size)
	g.names = sync.OnceValue(g.indexNames)

	j := joiner{Graph: g, proper: make(map[properName]*node, size)}
	for _, s := range g.sources {
		j.source = s.Name
		for _, e := range s.Entities {
			j.addEntity(e)
		}
	}
	for _, s := range g.sources {
		if len(s.Entities) == 0 {
			j.source = s.Name
			j.addUserTriples(s.Triples)
			continue
		}
		for _, t := range s.Triples {
			tail := g.nodes[t.Tail]
			if t.Relation == MapsTo { // CAPEC cites techniques by their ids of years ago
				tail = g.current(t.Tail)
			}
			link(g.nodes[t.Head], t.Relation, tail)
		}
		for _, d := range s.Detections {
			if n := g.nodes[d.Technique]; n != nil {
				n.detections = append(n.detections, d)
			}
		}
	}
	j.finishEdges()
	return g
}

// authority ranks sources: the lower one is believed where two disagree.
func authority(s Source) int {
	order := []string{"attack-enterprise", "attack-", "capec", "cwe", "d3fend", "misp-threat-actor", "misp-"}
	if len(s.Entities) == 0 {
		return len(order) + 1
	}
	if i := slices.IndexFunc(order, func(prefix string) bool { return strings.HasPrefix(s.Name, prefix) }); i >= 0 {
		return i
	}
	return len(order)
}

type joiner struct {
	*Graph
	source string               // the one being added
	proper map[properName]*node // the first owner of each name of a group or software
	known  map[string]*node     // the same for all names, once a user's triples need it
}

// properName keeps a group apart from software of the same name.
type properName struct {
	software bool
	key      string
}

func (j *joiner) insert(e Entity) *node {
	n := &node{Entity: e, source: j.source, vouched: len(e.Aliases)}
	n.Aliases = slices.Clip(n.Aliases) // so that appending leaves the source's alone
	j.nodes[e.ID] = n
	j.entities = append(j.entities, &n.Entity)
	return n
}

func (j *joiner) addEntity(e Entity) {
	if j.nodes[e.ID] != nil {
		return
	}
	if !e.Type.IsNamed() || e.Retired {
		j.insert(e)
		return
	}
	software := e.Type == Malware || e.Type == Tool
	var n *node
	if strings.HasPrefix(e.ID, galaxyPrefix) {
		n = j.sameAs(e, software)
	}
	merged := n != nil
	if merged {
		j.nodes[e.ID] = n
	} else {
		n = j.insert(e)
	}
	for _, name := range e.names() {
		if key := (properName{software, nameKey(name)}); key.key != "" && j.proper[key] == nil {
			j.proper[key] = n
			if merged {
				n.Aliases = append(n.Aliases, name)
			}
		}
	}
	if key := (properName{software, nameKey(shortName(e.Name))}); key.key != "" && j.proper[key] == nil {
		j.proper[key] = n
	}
}

// sameAs returns the entity that a galaxy's entry is about: the one that has
// its name, or else the only one whose main name is among its aliases. A shared
// alias is not enough, as vendors draw their groups' borders differently.
func (j *joiner) sameAs(e Entity, software bool) *node {
	if n := j.proper[properName{software, nameKey(e.Name)}]; n != nil {
		return n
	}
	if n := j.proper[properName{software, nameKey(shortName(e.Name))}]; n != nil {
		return n
	}
	var same *node
	for _, alias := range e.Aliases {
		key := nameKey(alias)
		if n := j.proper[properName{software, key}]; n != nil && n != same && nameKey(n.Name) == key {
			if same != nil {
				return nil
			}
			same = n
		}
	}
	return same
}

func (e *Entity) names() []string { return append([]string{e.Name}, e.Aliases...) }

func link(head *node, relation string, tail *node) {
	if head != nil && tail != nil && head != tail {
		head.out = append(head.out, edge{relation, tail})
	}
}

// finishEdges drops the edges that several sources state, and adds the reverse
// of each.
func (j *joiner) finishEdges() {
	for _, e := range j.entities {
		n := j.nodes[e.ID]
		slices.SortFunc(n.out, func(a, b edge) int {
			if c := strings.Compare(a.relation, b.relation); c != 0 {
				return c
			}
			return strings.Compare(a.other.ID, b.other.ID)
		})
		n.out = slices.Compact(n.out)
		for _, out := range n.out {
			out.other.in = append(out.other.in, edge{out.relation, n})
		}
	}
}
