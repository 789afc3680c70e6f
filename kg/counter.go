package kg

import (
	"cmp"
	"slices"
	"strings"
)

// A Defense is a D3FEND countermeasure, with the reasons why it meets a technique.
type Defense struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Tactic string `json:"tactic,omitempty"` // Model, Harden, Detect, Isolate, Deceive, Evict or Restore
	// Artifacts are the names of the technique's digital artifacts that the
	// countermeasure acts on, sorted.
	Artifacts []string `json:"artifacts"`
	Links     []Link   `json:"links"`
}

// A Link is one path from a technique to a countermeasure: the technique
// "accesses" a Process, and the countermeasure "analyzes" that or a more general
// artifact. Artifacts are given by name.
type Link struct {
	Attack   string `json:"attack"`
	Artifact string `json:"artifact"`
	Defense  string `json:"defense"`
	Defended string `json:"defended"`
}

// Countermeasures infers the D3FEND countermeasures of a technique, as MITRE's
// own site does. A technique has the digital artifacts of its own edges, its
// parent's and its sub-techniques'; a countermeasure meets it if it has an edge
// to one of these or to a more general artifact. A technique without edges of
// its own also has the artifacts of the revoked techniques that it replaces,
// since D3FEND lags behind ATT&CK.
//
// Those that act on the very artifact come first, then those that act on ever
// more general ones.
func (g *Graph) Countermeasures(technique string) []Defense {
	n := g.current(technique)
	if n == nil || n.Type != Technique {
		return nil
	}
	links := make(map[*node][]Link)
	distance := make(map[*node]int)
	for _, attack := range attackEdges(n) {
		for artifact, steps := range ancestors(attack.other) {
			for _, defense := range artifact.in {
				c := defense.other
				if c.Type != Countermeasure {
					continue
				}
				if d, ok := distance[c]; !ok || steps < d {
					distance[c] = steps
				}
				links[c] = append(links[c], Link{attack.relation, attack.other.Name, defense.relation, artifact.Name})
			}
		}
	}
	defenses := make([]Defense, 0, len(links))
	for c, paths := range links {
		defenses = append(defenses, newDefense(c, paths))
	}
	slices.SortFunc(defenses, func(a, b Defense) int {
		return cmp.Or(cmp.Compare(distance[g.nodes[a.ID]], distance[g.nodes[b.ID]]), strings.Compare(a.ID, b.ID))
	})
	return defenses
}

func attackEdges(technique *node) []edge {
	own := []*node{technique}
	if len(artifactEdges(technique)) == 0 {
		own = lineage(technique)
	}
	var edges []edge
	for _, n := range own {
		for _, relative := range slices.Concat([]*node{n}, follow(n.out, SubtechniqueOf), follow(n.in, SubtechniqueOf)) {
			edges = append(edges, artifactEdges(relative)...)
		}
	}
	return edges
}

func artifactEdges(n *node) []edge {
	return slices.DeleteFunc(slices.Clone(n.out), func(e edge) bool { return e.other.Type != Artifact })
}

func parents(n *node) []*node { return follow(n.out, IsA) }

// ancestors returns n and all that it is a kind of, each with its distance.
func ancestors(n *node) map[*node]int {
	steps := map[*node]int{n: 0}
	for _, child := range reach(n, parents) {
		for _, parent := range parents(child) {
			if _, ok := steps[parent]; !ok {
				steps[parent] = steps[child] + 1
			}
		}
	}
	return steps
}

func newDefense(c *node, links []Link) Defense {
	slices.SortFunc(links, func(a, b Link) int {
		return slices.Compare([]string{a.Artifact, a.Attack, a.Defended, a.Defense}, []string{b.Artifact, b.Attack, b.Defended, b.Defense})
	})
	d := Defense{ID: c.ID, Name: c.Name, Links: slices.Compact(links)}
	for _, link := range d.Links {
		d.Artifacts = append(d.Artifacts, link.Artifact)
	}
	d.Artifacts = slices.Compact(d.Artifacts)
	for _, class := range reach(c, parents) {
		if tactics := follow(class.out, Enables); len(tactics) > 0 {
			d.Tactic = tactics[0].Name
			break
		}
	}
	return d
}

// Breadth counts the active techniques that a mitigation mitigates, or that have
// an edge of their own to an artifact that a countermeasure acts on. The fewer they
// are, the more specific the defence is to each.
func (g *Graph) Breadth(defense string) int {
	n := g.current(defense)
	if n == nil {
		return 0
	}
	reached := follow(n.out, Mitigates)
	for _, e := range artifactEdges(n) {
		for _, artifact := range reach(e.other, func(n *node) []*node { return follow(n.in, IsA) }) {
			for _, in := range artifact.in {
				reached = append(reached, in.other)
			}
		}
	}
	techniques := make(map[*node]bool)
	for _, t := range reached {
		if t.Type == Technique && !t.Retired {
			techniques[t] = true
		}
	}
	return len(techniques)
}
