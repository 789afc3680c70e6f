package entity

import (
	"cmp"
	"slices"

	"github.com/ctimill/ctimill/document"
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
	denials  int // of those places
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

// The probabilities from which a claim is made. They are high because a false
// link in a shared graph costs more than a missing one. Links between two
// entities are few, and hold the graph together.
const (
	claimFrom       = 0.8
	entityClaimFrom = 0.65
)

func (c *candidateClaim) isLikely() bool {
	if isDenied := c.denials > 0 && c.denials == c.places; isDenied {
		return false
	}
	return c.p >= claimFrom || c.target.thing != nil && c.p >= entityClaimFrom
}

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
		if !c.isLikely() || made[pair] {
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
