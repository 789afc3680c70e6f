package export

import (
	"cmp"
	"slices"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/stix"
)

// unknownConfidence is that of a claim whose analysis gave none.
const unknownConfidence = 0.5

// addClaims adds a relationship for each claim. It starts at the report's date,
// which MITRE's own relationships between the same two things do not: OpenCTI
// therefore keeps them apart, and neither overwrites nor restricts MITRE's.
func (s *stixReport) addClaims() {
	r := *s.report
	r.Claims = view.Claims(&r)
	keys := r.Keys(origin(&r)).Claims
	type ends struct {
		kind           string
		source, target stix.ID
	}
	linked := map[ends]bool{}
	for i, c := range r.Claims {
		source, target := s.ids[c.Source], s.ids[c.Target]
		if source != "" && target == "" { // the ancestor of a variant need not be involved
			if j := slices.IndexFunc(r.Entities, func(n ctimill.Entity) bool { return n.ID == c.Target }); j >= 0 {
				target = s.addEntity(r.Entities[j])
			}
		}
		link := ends{stixRelation(c.Relation, source.Type(), target.Type(), s.version), source, target}
		if source == "" || target == "" || linked[link] {
			continue
		}
		linked[link] = true
		o := &stix.Relationship{Common: s.common(s.id(keys[i]), r.TLP), Kind: link.kind, Source: source, Target: target, Start: s.moment()}
		o.Confidence = percent(cmp.Or(c.Confidence, unknownConfidence))
		if o.Description = quotable(r.TLP, view.Quote(c.Evidence.Text)); c.Inferred {
			o.Labels, o.Description = []string{"inferred"}, "Not stated, but inferred from what the report is about."
		}
		s.found("", s.send(o, s.findingStamp()), c.Confidence)
	}
}

// stixRelation returns the nearest relationship that STIX defines between two types.
func stixRelation(relation ctimill.Relation, source, target stix.Type, v stix.Version) string {
	actor := source == stix.TypeIntrusionSet || source == stix.TypeCampaign
	malware, software := source == stix.TypeMalware, target == stix.TypeMalware || target == stix.TypeTool
	recent := v == stix.V21
	var defined bool
	switch relation {
	case ctimill.Indicates:
		defined = source == stix.TypeIndicator && target != stix.TypeVulnerability
	case ctimill.Targets:
		defined = !recent || !malware || target != stix.TypeVulnerability
	case ctimill.Exploits:
		if defined = malware && recent; !defined {
			return stixRelation(ctimill.Targets, source, target, v)
		}
	case ctimill.Drops, ctimill.Downloads:
		toolDrops := source == stix.TypeTool && target == stix.TypeMalware && relation == ctimill.Drops
		if defined = recent && (malware && software || toolDrops); !defined {
			return stixRelation(ctimill.Uses, source, target, v)
		}
	case ctimill.Uses:
		usable := software || target == stix.TypeAttackPattern
		defined = actor && usable || malware && usable && (recent || target != stix.TypeMalware)
	case ctimill.AttributedTo:
		defined = source == stix.TypeCampaign && target == stix.TypeIntrusionSet
	case ctimill.VariantOf:
		defined = malware && target == stix.TypeMalware
	}
	if !defined {
		return "related-to"
	}
	return string(relation)
}
