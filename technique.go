package ctimill

import (
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/kg"
)

// LookupTechnique returns what a graph knows of a technique: its name, tactics
// and defences, with no score and no evidence. A revoked id gives its successor.
func LookupTechnique(g *kg.Graph, id string) (Technique, bool) {
	e := g.Entity(id)
	if e == nil || e.Type != kg.Technique {
		return Technique{}, false
	}
	t := Technique{
		ID: e.ID, Name: e.Name, Domain: string(e.Domain) + "-attack",
		Tactics: g.Tactics(e.ID), Evidence: []document.Passage{}, Countermeasures: []Defense{}, Mitigations: []Defense{},
	}
	for _, d := range g.Countermeasures(e.ID) {
		t.Countermeasures = append(t.Countermeasures, Defense{d.ID, d.Name, d.Tactic, d.Artifacts})
	}
	for _, m := range g.Heads(e.ID, kg.Mitigates) {
		t.Mitigations = append(t.Mitigations, Defense{ID: m.ID, Name: m.Name})
	}
	return t, true
}
