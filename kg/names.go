package kg

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/segment"
)

// nameKey is the [segment.Fold] of a name. What is too long to be a name has the
// key "", which nothing matches.
func nameKey(name string) string {
	const maxLength = 400 // bytes
	if len(name) > maxLength {
		return ""
	}
	return segment.Fold(name)
}

// signedKey is [nameKey], but keeps "C", "C++" and "C#" apart.
func signedKey(name string) string {
	if key := nameKey(name); key != "" {
		return key + signsOf(name)
	}
	return ""
}

const nameSigns = "+#"

func signsOf(name string) string { return name[len(strings.TrimRight(name, nameSigns)):] }

// shortName drops a last word that only says what the name is of: reports call
// "Sandworm Team" Sandworm, and "Dharma Ransomware" Dharma.
func shortName(name string) string {
	if i := strings.LastIndexByte(name, ' '); i > 3 {
		for _, noun := range []string{"team", "group", "ransomware", "rat"} {
			if strings.EqualFold(name[i+1:], noun) {
				return name[:i]
			}
		}
	}
	return name
}

// A nameEntry is one name of one entity.
type nameEntry struct {
	key, name string
	node      *node
	rank      int // the lower, the likelier that the name means this entity
}

// nameIndex holds the names of all active entities, sorted by key and rank.
type nameIndex struct{ entries []nameEntry }

// typeOrder ranks the types of entities that share a name.
var typeOrder = []Type{Group, Malware, Tool, Campaign, Tactic, Technique, Artifact, Pattern, Weakness, Concept, Countermeasure, Mitigation}

// The ranks of names, each of which is split by typeOrder.
const (
	rankName = iota * 16
	rankAlias
	rankGalaxyName
	rankGalaxyAlias
)

func (g *Graph) indexNames() *nameIndex {
	entries := make([]nameEntry, 0, 2*len(g.entities))
	for _, e := range g.entities {
		if e.Retired {
			continue
		}
		n := g.nodes[e.ID]
		galaxy := strings.HasPrefix(e.ID, galaxyPrefix)
		for i, name := range e.names() {
			rank := rankName
			switch {
			case galaxy && i == 0:
				rank = rankGalaxyName
			case galaxy || i > n.vouched:
				rank = rankGalaxyAlias
			case i > 0:
				rank = rankAlias
			}
			if key := signedKey(name); key != "" {
				entries = append(entries, nameEntry{key, name, n, rank + slices.Index(typeOrder, e.Type) + 1})
			}
		}
		if short := shortName(e.Name); short != e.Name && nameKey(short) != "" && e.Type.IsNamed() {
			rank := rankAlias
			if galaxy {
				rank = rankGalaxyName
			}
			entries = append(entries, nameEntry{nameKey(short), short, n, rank + len(typeOrder) + 1})
		}
	}
	slices.SortFunc(entries, func(a, b nameEntry) int {
		if c := strings.Compare(a.key, b.key); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(domainOrder(a.node), domainOrder(b.node)), strings.Compare(a.node.ID, b.node.ID))
	})
	return &nameIndex{entries}
}

func domainOrder(n *node) int { return slices.Index([]Domain{Enterprise, Mobile, ICS, ""}, n.Domain) }

// lookup returns the entries with a key, and whether a longer key begins with it.
func (x *nameIndex) lookup(key string) (found []nameEntry, longer bool) {
	start, _ := slices.BinarySearchFunc(x.entries, key, func(e nameEntry, key string) int { return strings.Compare(e.key, key) })
	end := start
	for end < len(x.entries) && x.entries[end].key == key {
		end++
	}
	return x.entries[start:end], end < len(x.entries) && strings.HasPrefix(x.entries[end].key, key)
}

// Named returns the entities that have the given id, name or alias, likeliest
// first. Letter case, accents, spaces and punctuation do not matter.
func (g *Graph) Named(name string) []*Entity {
	if e := g.Entity(strings.TrimSpace(name)); e != nil {
		return []*Entity{e}
	}
	var found []*Entity
	entries, _ := g.names().lookup(signedKey(name))
	for _, entry := range entries {
		if !slices.Contains(found, &entry.node.Entity) {
			found = append(found, &entry.node.Entity)
		}
	}
	return found
}
