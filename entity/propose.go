package entity

import (
	"slices"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

// candidateClaims returns what the text's links and actions state, and what
// follows from the report's subject.
func (r *reading) candidateClaims() []*candidateClaim {
	set := &claimSet{byKey: map[claimKey]*candidateClaim{}}
	for _, l := range r.links {
		r.proposeLink(set, l)
	}
	if r.Tags != nil {
		for _, t := range r.Tags.Techniques {
			r.proposeTechnique(set, t)
		}
	}
	r.proposeInferred(set)
	for _, c := range set.all {
		r.describeClaim(c)
	}
	return set.all
}

func (r *reading) proposeLink(set *claimSet, l *link) {
	relation := Relation(l.kind)
	var targets []referent
	switch {
	case l.kind == action.Alias:
		return
	case relation == Targets && l.to.target != nil && l.to.target.p >= targetFrom:
		targets = []referent{{end: end{value: l.to.target.value}, how: byName}}
	case relation == Exploits && l.to.cve != "":
		targets = []referent{{end: end{value: l.to.cve}, how: byName}}
	case relation != Targets && relation != Exploits:
		targets = r.referents(l.to)
	}
	for _, source := range r.referents(l.from) {
		for _, target := range targets {
			merit := r.strength(l) * source.merit() * target.merit()
			if c := set.propose(source.thing, relation, target.end, l.from.sentence, merit); c != nil {
				source.describe(c.features, "source")
				target.describe(c.features, "target")
				r.describeLink(c, l, merit)
				if r.isDenied(l) {
					c.denials++
				}
			}
		}
	}
}

func (r *reading) describeLink(c *candidateClaim, l *link, merit float64) {
	f, s, relation := c.features, &r.sentences[l.from.sentence], string(c.relation)
	for _, prefix := range []string{"link", relation} {
		f.Set(prefix+" by words", l.lexical)
		f.Set(prefix+" by tags", l.tagged)
		f.Set(prefix+" by both", l.lexical*l.tagged)
		f.Set(prefix+" merit", merit)
	}
	f.Set("link in a deed", s.tags.Stance.Deed)
	f.Set("link in an advice or a denial", s.tags.Stance.Advice+s.tags.Stance.Denial)
	f.Flag("link in prose", s.prose)
	if merit < c.merit {
		return
	}
	if l.to.Start < l.from.Start {
		relation += backwards
	}
	f.Flag(relation, true)
	for name, value := range r.wordingOf(l) {
		f.Set("wording "+name, nearWord*value)
		f.Set(relation+" "+name, nearWord*value)
	}
}

// proposeTechnique offers a technique to the subject of each action that shows
// it. Where there is none, it is offered to whom the passage is about.
func (r *reading) proposeTechnique(set *claimSet, t action.Technique) {
	const mostEvidence = 5
	for _, i := range t.Evidence[:min(len(t.Evidence), mostEvidence)] {
		s := &r.sentences[i]
		var subjects []referent
		for _, a := range s.tags.Actions {
			if slices.Contains(a.Techniques, t.ID) {
				for _, m := range s.within(s.place(a.Subject), (*mention).canAct) {
					subjects = append(subjects, r.referents(m)...)
				}
			}
		}
		if subjects == nil {
			subjects = r.topics(i)
		}
		for _, subject := range subjects {
			if c := set.propose(subject.thing, Uses, end{value: t.ID}, i, subject.merit()); c != nil {
				subject.describe(c.features, "doer")
				c.features.Flag("technique", true)
				c.features.Flag("written id", t.Stated)
				c.features.Set("technique score", logOdds(t.Score))
				c.features.Set("technique "+t.ID, nearWord)
				c.features.Flag("best evidence", i == t.Evidence[0])
				c.features.Flag("technique in prose", s.prose)
				c.features.Set("deed", s.tags.Stance.Deed)
				c.features.Count("evidence", float64(len(t.Evidence)))
			}
		}
	}
}

// proposeInferred offers the report's software, targets and CVEs to its subject.
func (r *reading) proposeInferred(set *claimSet) {
	infer := func(source *thing, relation Relation, target end, mentions []*mention) {
		if c := set.propose(source, relation, target, r.bestSentence(mentions), 0); c != nil {
			c.features.Flag("follows "+string(relation), true)
		}
	}
	group, campaign, subject := r.lead(Group), r.lead(Campaign), r.subject()
	if subject == nil {
		return
	}
	if group != nil && campaign != nil {
		infer(campaign, AttributedTo, end{thing: group}, campaign.mentions)
	}
	for _, t := range r.things {
		if t.role == Involved && !subject.kind.isSoftware() {
			infer(subject, Uses, end{thing: t}, t.mentions)
		}
	}
	for _, c := range r.candidateTargets {
		if c.p >= targetFrom {
			infer(subject, Targets, end{value: c.value}, c.mentions)
		}
	}
	for i := range r.sentences {
		for _, m := range r.sentences[i].mentions {
			if m.cve != "" {
				infer(subject, Exploits, end{value: m.cve}, []*mention{m})
				f := set.byKey[claimKey{subject, Exploits, end{value: m.cve}}].features
				f.Set("CVE in a deed", r.sentences[i].tags.Stance.Deed)
				f.Set("CVE early", r.earliness(i))
				r.describeContext(f, []*mention{m})
			}
		}
	}
}

func (r *reading) describeClaim(c *candidateClaim) {
	f, kind := c.features, string(c.relation)
	if f["technique"] > 0 {
		kind = "technique"
	}
	f.Flag(kind+" by "+string(c.source.kind), true)
	f.Flag(kind+" stated "+judge.ClassOf(c.merit > 0), true)
	f.Set("merit", c.merit)
	f.Count("places", 3*float64(c.places))
	f.Set("source named", c.source.named)
	f.Set("source involved", logOdds(c.source.involved))
	f.Set("sure of the source's kind", c.source.names[0].kinds[c.source.kind.family()])
	f.Flag("short text", r.prose < shortText)
	f.Count("involved names", float64(len(r.involved)))
	f.Flag("source leads", c.source == r.lead(c.source.kind))
	rivals := 0.0
	for _, t := range r.involved {
		if t != c.source && t.kind == c.source.kind {
			rivals += t.weight
		}
	}
	f.Set(kind+" source alone", ratio(c.source.weight, c.source.weight+rivals))
	f.Flag("no rival", rivals == 0)

	far := 1.0
	target := c.target.value
	if t := c.target.thing; t != nil {
		far, target = t.named, ""
		if c.merit == 0 {
			far = t.involved
		}
		if t.known != nil {
			target = t.known.ID
		}
		f.Set(kind+" target involved", t.involved)
		f.Flag(kind+" of the lead", t == r.lead(t.kind))
		f.Flag(kind+" from the more named", c.source.weight > t.weight)
	} else if i := slices.IndexFunc(r.candidateTargets, func(t *candidateTarget) bool { return t.value == target }); i >= 0 {
		far = r.candidateTargets[i].p
	}
	f.Set("far end", far)
	f.Set(kind+" far end", logOdds(far))
	f.Set("both ends", far*c.source.involved)
	if known := c.source.known; known != nil {
		f.Flag("in the graph", slices.ContainsFunc(r.graph.Tails(known.ID, kg.Uses), func(e *kg.Entity) bool { return e.ID == target }))
	}
}
