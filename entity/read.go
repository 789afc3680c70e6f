package entity

import (
	"github.com/ctimill/ctimill/kg"

	"github.com/ctimill/ctimill/mlp/judge"
)

// A Model holds the fitted judgements. It is safe for concurrent use.
type Model struct {
	system programs
	judges map[judgement]*judge.Judge
	id     string
}

// A judgement is a question that a judge answers. The last five each have two
// judges: one for a tagger that finds mentions, and one for words alone.
type judgement string

const (
	linkWording   judgement = "links"        // what do the words between two mentions state?
	targetWording judgement = "target words" // does this sentence word it as a target?
	identities    judgement = "identities"   // does a name mean this entity of the graph?
	roles         judgement = "roles"        // is it a name, and is it involved?
	targets       judgement = "targets"      // does the activity aim at it?
	claims        judgement = "claims"       // does the report bear the claim out?
	indications   judgement = "indications"  // is the indicator this software's?
)

// with returns the judgement for an input that has mentions, or has none.
func (j judgement) with(mentions bool) judgement {
	if mentions {
		return j + " with mentions"
	}
	return j
}

// A reading is the work on one text. Each step fills in what the next ones use.
type reading struct {
	*text
	graph  *kg.Graph
	system programs

	names            []*name
	byKey            map[string]*name
	candidateTargets []*candidateTarget
	links            []*link
	things           []*thing // the most mentioned first
	involved         []*thing
	involvedMentions map[Type][]*mention // in order
}

// Read returns the brief of a report. Known names get their identity from g.
// Time is linear in the length of the text.
func (m *Model) Read(g *kg.Graph, in Input) Brief {
	judgeOf := func(j judgement) *judge.Judge { return m.judges[j.with(in.Mentions)] }
	r := m.begin(g, in)
	r.identify(judgeOf(identities))
	r.assignRoles(judgeOf(roles))
	brief := Brief{Entities: r.entities(), Targets: r.chooseTargets(judgeOf(targets))}
	brief.Claims = append(r.chooseClaims(judgeOf(claims)), r.chooseIndications(judgeOf(indications))...)
	return brief
}

// begin finds the candidates, and judges what needs only their own sentences.
func (m *Model) begin(g *kg.Graph, in Input) *reading {
	r := &reading{text: newText(in), graph: g, system: m.system, byKey: map[string]*name{}}
	r.names = r.findNames(g)
	for _, n := range r.names {
		r.byKey[n.key] = n
	}
	r.candidateTargets = r.findTargets()
	r.eachTargetPlace(r.candidateTargets, func(place *mention, f features) { place.worded = m.judges[targetWording].Decide(f).Of(judge.Yes) })
	r.placeOthers()
	r.findLinks(m.judges[linkWording])
	return r
}
