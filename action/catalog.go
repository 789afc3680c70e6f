package action

import (
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/action/internal/names"
	"github.com/ctimill/ctimill/kg"
)

// A catalog lists the techniques that a tagger can infer, and ties them to a
// model's classes. Everything is by the index in ids.
type catalog struct {
	graph      *kg.Graph
	ids        []string
	index      map[string]int
	class      []int // -1 for a technique that the model does not know
	techniques []link.Technique
	names      names.Index
}

func newCatalog(g *kg.Graph, domains []kg.Domain, mf *manifest) *catalog {
	// A class follows its technique to a successor, and stands in for its
	// namesake in another domain.
	byID, byTitle := make(map[string]int), make(map[string]int)
	for class, id := range mf.Classes {
		e := g.Entity(id)
		if e == nil {
			continue
		}
		if _, taken := byID[e.ID]; !taken || e.ID == id {
			byID[e.ID], byTitle[title(g, e)] = class, class
		}
	}
	c := &catalog{graph: g, index: make(map[string]int)}
	for i, e := range g.Techniques(domains...) {
		class, known := byID[e.ID]
		if !known {
			class, known = byTitle[title(g, e)]
		}
		t := link.Technique{Parent: -1, Known: known}
		if known {
			t.Prior = mf.Priors[class]
		} else {
			class = -1
		}
		if parent, ok := c.index[parentID(e.ID)]; ok {
			t.Parent = parent
		}
		c.ids, c.class, c.techniques, c.index[e.ID] = append(c.ids, e.ID), append(c.class, class), append(c.techniques, t), i
		c.names.Add(e.Name, i)
		for _, old := range g.Predecessors(e.ID) {
			c.names.Add(old.Name, i)
		}
	}
	return c
}

// byTechnique rearranges a model's scores of its classes.
func (c *catalog) byTechnique(scores []float32) []float32 {
	if scores == nil {
		return nil
	}
	arranged := make([]float32, len(c.ids))
	for i, class := range c.class {
		if class >= 0 {
			arranged[i] = scores[class]
		}
	}
	return arranged
}

// patterns returns the CAPEC patterns of a technique, or else of its parent.
func (c *catalog) patterns(t int) []string {
	entities := c.graph.Heads(c.ids[t], kg.MapsTo)
	if len(entities) == 0 {
		entities = c.graph.Heads(parentID(c.ids[t]), kg.MapsTo)
	}
	var ids []string
	for _, e := range entities {
		ids = append(ids, e.ID)
	}
	slices.Sort(ids)
	return ids
}

// parentID returns the id of a sub-technique's parent, and any other id as it is.
func parentID(id string) string {
	parent, _, _ := strings.Cut(id, ".")
	return parent
}

// resolve returns the current id of a technique, or id if the graph lacks it.
func resolve(g *kg.Graph, id string) string {
	if e := g.Entity(id); e != nil {
		return e.ID
	}
	return id
}

// title returns a technique's name, after its parent's if it has one.
func title(g *kg.Graph, e *kg.Entity) string {
	if parent := g.Entity(parentID(e.ID)); parent != nil && parent != e {
		return parent.Name + ": " + e.Name
	}
	return e.Name
}
