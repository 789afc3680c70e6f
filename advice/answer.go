package advice

import (
	"math"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
	"github.com/ctimill/ctimill/tfidf"
)

// An answer is a defence that MITRE links to a technique.
type answer struct {
	defense     *kg.Entity
	family      string
	tactic      string  // of a countermeasure
	works       float64 // the probability that it is worth having against the technique
	specificity float64
}

// eachAnswer describes each mitigation and countermeasure of a technique.
func eachAnswer(g *kg.Graph, technique *kg.Entity, do func(answer, judge.Features)) {
	parent, _, _ := strings.Cut(technique.ID, ".")
	tactics := g.Tails(technique.ID, kg.Achieves)
	describe := func(a answer, links []kg.Link) {
		id, kind := a.defense.ID, string(a.defense.Type)+a.tactic
		a.family = familyOf(id)
		f := judge.Features{}
		for _, name := range []string{kind, id, "family " + a.family, id + " " + technique.ID, a.family + " for " + parent, kind + " " + parent} {
			f.Flag(name, true)
		}
		for _, tactic := range tactics {
			f.Set(a.family+" in "+tactic.Name, 1/math.Sqrt(float64(len(tactics))))
			f.Set(kind+" in "+tactic.Name, 1/math.Sqrt(float64(len(tactics))))
		}
		for _, link := range links {
			f.Flag("#same artifact", link.Artifact == link.Defended)
			f.Set(id+" on "+link.Artifact, 0.5)
			f.Set(link.Defense+" what "+link.Attack, 0.5)
		}
		for word := range tfidf.Words(a.defense.Name) {
			f.Flag("#term", slices.ContainsFunc(technique.Terms, func(t tfidf.Weight) bool { return t.Term == word }))
		}
		do(a, f)
	}
	for _, m := range g.Heads(technique.ID, kg.Mitigates) {
		describe(answer{defense: m}, nil)
	}
	for _, c := range g.Countermeasures(technique.ID) {
		describe(answer{defense: g.Entity(c.ID), tactic: c.Tactic}, c.Links)
	}
}

// breadthPenalty halves the weight of a defence that answers a hundred techniques,
// against one that answers a single one.
const breadthPenalty = 0.18

// answers returns the defences that are likely to work against a technique.
func (p *Planner) answers(technique *kg.Entity) []answer {
	if known, ok := p.known.Load(technique); ok {
		return known.([]answer)
	}
	var all []answer
	eachAnswer(p.graph, technique, func(a answer, f judge.Features) {
		if a.works = p.model.probability(works, f); a.works >= likely {
			a.specificity = math.Pow(float64(1+p.graph.Breadth(a.defense.ID)), -breadthPenalty)
			all = append(all, a)
		}
	})
	p.known.Store(technique, all)
	return all
}
