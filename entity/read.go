package entity

import (
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

// A Model holds the fitted judgements. It is safe for concurrent use.
type Model struct {
	lexicon *phrases[tally]
	judges  map[judgement]*judge.Judge
	id      string
}

// A judgement is a question that a judge answers. All but the first two have two
// judges: one for a tagger that finds mentions, and one for words alone.
type judgement string

const (
	linkWording   judgement = "links"        // what do the words between two mentions state?
	targetWording judgement = "target words" // does this sentence word it as a target?
	kinds         judgement = "kinds"        // is the name a group's, a campaign's or software's?
	identities    judgement = "identities"   // does a name mean this entity of the graph?
	aliases       judgement = "aliases"      // are two names one thing?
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
	graph       *kg.Graph
	lexicon     *phrases[tally]
	own         lexicon // in fitting, what this report gave to the lexicon
	linkWording *judge.Judge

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
	r := m.begin(g, in, nil)
	r.assignKinds(judgeOf(kinds))
	r.identify(judgeOf(identities))
	r.joinAliases(judgeOf(aliases))
	r.assignRoles(judgeOf(roles))
	brief := Brief{Entities: r.entities(), Targets: r.chooseTargets(judgeOf(targets))}
	brief.Claims = append(r.chooseClaims(judgeOf(claims)), r.chooseIndications(judgeOf(indications))...)
	return brief
}

// begin finds the candidates, and judges what needs only their own sentences.
func (m *Model) begin(g *kg.Graph, in Input, own lexicon) *reading {
	r := &reading{text: newText(in), graph: g, lexicon: m.lexicon, own: own, linkWording: m.judges[linkWording], byKey: map[string]*name{}}
	r.names = r.findNames()
	for _, n := range r.names {
		r.byKey[n.key] = n
	}
	r.candidateTargets = r.findTargets()
	r.eachTargetPlace(r.candidateTargets, func(place *mention, f features) { place.worded = m.judges[targetWording].Decide(f).Of(judge.Yes) })
	r.placeOthers()
	return r
}
