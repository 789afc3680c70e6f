package entity

import (
	"cmp"
	"slices"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

// An end is the far end of a candidate for a claim: a thing, or else the value of
// a target, a CVE or a technique.
type end struct {
	thing *thing
	value string
}

func (e end) id() string {
	if e.thing != nil {
		return e.thing.id
	}
	return e.value
}

type claimKey struct {
	source   *thing
	relation Relation
	target   end
}

// A candidateClaim pools all that speaks for one claim.
type candidateClaim struct {
	claimKey
	features features
	sentence int     // its best evidence
	merit    float64 // of that evidence; 0 if the claim is only inferred
	places   int
	p        float64
}

// A claimSet gathers candidates in the order in which they come up.
type claimSet struct {
	all   []*candidateClaim
	byKey map[claimKey]*candidateClaim
}

// propose returns the candidate for a claim, or nil if STIX has no such claim.
func (s *claimSet) propose(source *thing, relation Relation, target end, sentence int, merit float64) *candidateClaim {
	if !source.kind.isSoftware() && (relation == Drops || relation == Downloads) {
		relation = Uses
	}
	key := claimKey{source, relation, target}
	if !key.isSound() {
		return nil
	}
	c := s.byKey[key]
	if c == nil {
		c = &candidateClaim{claimKey: key, features: features{}, sentence: sentence}
		s.byKey[key], s.all = c, append(s.all, c)
	}
	if merit > 0 {
		c.places++
	}
	if merit > c.merit {
		c.sentence, c.merit = sentence, merit
	}
	return c
}

func (k claimKey) isSound() bool {
	target := k.target.thing
	switch k.relation {
	case Uses:
		return target == nil || target != k.source && target.kind.isSoftware()
	case Drops, Downloads, VariantOf:
		return target != nil && target != k.source && target.kind.isSoftware() && k.source.kind.isSoftware()
	case AttributedTo:
		return target != nil && target != k.source && target.kind == Group && !k.source.kind.isSoftware()
	}
	return target == nil
}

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
	for name, value := range l.wording {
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

// claimFrom is the probability from which a claim is made. It is high because a
// false link in a shared graph costs more than a missing one.
const claimFrom = 0.8

// chooseClaims returns the claims between entities and to what they use, target
// and exploit: the stated first, and then the likeliest.
func (r *reading) chooseClaims(j *judge.Judge) []Claim {
	claims := []Claim{}
	var linked partition[*thing]
	made := map[[2]string]bool{}
	candidates := r.candidateClaims()
	for _, c := range candidates {
		c.p = j.Decide(c.features).Of(judge.Yes)
	}
	slices.SortStableFunc(candidates, func(a, b *candidateClaim) int { return cmp.Compare(b.p, a.p) })
	for _, c := range candidates {
		pair := [2]string{c.source.id, c.target.id()}
		if c.p < claimFrom || made[pair] {
			continue
		}
		made[pair] = true
		claims = append(claims, Claim{
			Source: pair[0], Relation: c.relation, Target: pair[1],
			Inferred: c.merit == 0, Confidence: judge.Rounded(c.p), Evidence: r.quote(c.sentence),
		})
		if c.target.thing != nil {
			linked.join(c.source, c.target.thing)
		}
	}
	subject := r.subject()
	for _, t := range r.involved {
		if linked.join(subject, t) {
			claims = append(claims, Claim{
				Source: t.id, Relation: RelatedTo, Target: subject.id,
				Inferred: true, Confidence: judge.Rounded(t.involved * subject.involved), Evidence: r.quote(r.bestSentence(t.mentions)),
			})
		}
	}
	slices.SortStableFunc(claims, func(a, b Claim) int { return cmp.Compare(judge.ClassOf(a.Inferred), judge.ClassOf(b.Inferred)) })
	return claims
}

// longestQuote is the length in bytes past which a line of values is not quoted whole.
const longestQuote = 500

// quoteAround returns the sentence that holds a span or, if that is long, the span.
func (t *text) quoteAround(sentence int, span document.Span) document.Passage {
	if s := t.sentences[sentence]; s.End-s.Start <= longestQuote {
		span = s.Span
	}
	return t.Document.Passage(span)
}
