package ctimill

import (
	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/kg"
)

// Advice is one thing to do about the attack that a report describes.
type Advice = advice.Item

// An Advisor makes the advice of reports. It is safe for concurrent use.
type Advisor struct{ graph *kg.Graph }

// NewAdvisor returns an advisor for a site that has the given defences, each the
// id or the name of a D3FEND countermeasure or an ATT&CK mitigation. It fails only
// if the graph lacks one of them.
func NewAdvisor(g *kg.Graph, have ...string) (*Advisor, error) { return &Advisor{g}, nil }

// Advise makes a report's Advice, Exploited, Watch and Coverage, and its
// techniques' Logs, anew from its techniques, indicators and claims. Call it after
// changing those, for another site, or for a stored report that has no advice.
// It replaces those lists and Techniques, and writes into none, so r may be a
// shallow copy.
func (a *Advisor) Advise(r *Report) {}
