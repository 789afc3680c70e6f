package export

import (
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/stix"
)

// standInConfidence is "low" on STIX's scale. The objects of this file only stand
// in for those that a platform has from their owners, and must never overwrite them.
const standInConfidence = 15

func (e *stixEncoder) standIn(id stix.ID, marking document.TLP, references ...stix.Reference) stix.Common {
	c := e.common(id, marking)
	c.Confidence, c.References = standInConfidence, references
	return c
}

// named is standIn for a name that comes from the report, and so shares any restriction.
func (s *stixReport) named(t stix.Type, key string) stix.Common {
	if marking := s.report.TLP; Restricted(marking) {
		return s.standIn(stix.NewID(t, key, string(marking)), marking)
	}
	return s.standIn(stix.NewID(t, key), "")
}

func (e *stixEncoder) know(o stix.Object) stix.ID { return e.send(o, stamp{base: epoch}) }

func attackReferences(id string) []stix.Reference {
	if address := attackURL(id); address != "" {
		return []stix.Reference{{Source: "mitre-attack", ExternalID: id, URL: address}}
	}
	return nil
}

func (s *stixReport) addPublisher(name string) stix.ID {
	return s.know(&stix.Identity{Common: s.named(stix.TypeIdentity, "publisher:"+strings.ToLower(name)), Name: name, Class: "organization"})
}

func (s *stixReport) addVulnerability(cve string) stix.ID {
	return s.know(&stix.Vulnerability{Common: s.standIn(stix.NewID(stix.TypeVulnerability, cve), "", stix.Reference{Source: "cve", ExternalID: cve}), Name: cve})
}

func (s *stixReport) addEntity(n ctimill.Entity) stix.ID {
	common := func(t stix.Type) stix.Common {
		if isLocal(n) {
			return s.named(t, n.ID)
		}
		return s.standIn(stix.NewID(t, n.ID), "", attackReferences(n.ID)...)
	}
	name, aliases := terminal.Line(soundName(n)), soundAliases(n)
	switch n.Type {
	case ctimill.Group:
		return s.know(&stix.IntrusionSet{Common: common(stix.TypeIntrusionSet), Name: name, Aliases: aliases})
	case ctimill.Campaign:
		return s.know(&stix.Campaign{Common: common(stix.TypeCampaign), Name: name, Aliases: aliases})
	case ctimill.Tool:
		return s.know(&stix.Tool{Common: common(stix.TypeTool), Name: name, Aliases: aliases})
	}
	return s.know(&stix.Malware{Common: common(stix.TypeMalware), Name: name, Aliases: aliases, IsFamily: true})
}

func (s *stixReport) addTarget(t ctimill.Target) stix.ID {
	if t.Type == ctimill.Sector {
		return s.know(&stix.Identity{Common: s.standIn(stix.NewID(stix.TypeIdentity, "sector:"+t.Value), ""), Name: t.Name, Class: "class", Sectors: []string{t.Value}})
	}
	if s.version == stix.V20 {
		return ""
	}
	return s.know(&stix.Location{Common: s.standIn(stix.NewID(stix.TypeLocation, t.Value), ""), Name: t.Name, Country: t.Value})
}

func (s *stixReport) addTechnique(t ctimill.Technique) stix.ID {
	o := &stix.AttackPattern{Common: s.standIn(stix.NewID(stix.TypeAttackPattern, t.ID), "", attackReferences(t.ID)...), Name: t.Name}
	for _, tactic := range t.Tactics {
		o.Phases = append(o.Phases, stix.Phase{Chain: "mitre-" + strings.TrimPrefix(t.Domain, "enterprise-"), Name: tactic})
	}
	return s.know(o)
}

// addDefenses adds the advised defences, to which the report refers, and with
// [Options.All] the others.
func (s *stixReport) addDefenses() {
	for _, t := range s.report.Techniques {
		defenses := slices.Concat(t.Countermeasures, t.Mitigations)
		for _, item := range s.report.Advice {
			if isDefense(item) && slices.Contains(item.Techniques, t.ID) {
				d := ctimill.Defense{ID: item.ID, Name: item.Name}
				if i := slices.IndexFunc(defenses, func(d ctimill.Defense) bool { return d.ID == item.ID }); i >= 0 {
					d = defenses[i]
				}
				s.objects = append(s.objects, s.addDefense(d, t)...)
			}
		}
		if s.opts.All {
			for _, d := range defenses {
				s.addDefense(d, t)
			}
		}
	}
}

func isDefense(item ctimill.Advice) bool {
	return item.Kind == advice.Countermeasure || item.Kind == advice.Mitigation
}

// addDefense returns the ids of a defence and of its link to a technique.
func (s *stixReport) addDefense(d ctimill.Defense, t ctimill.Technique) []stix.ID {
	references := attackReferences(d.ID)
	if references == nil {
		references = []stix.Reference{{Source: "mitre-d3fend", ExternalID: d.ID}}
	}
	defense := s.know(&stix.CourseOfAction{Common: s.standIn(stix.NewID(stix.TypeCourseOfAction, d.ID), "", references...), Name: d.Name})
	link := &stix.Relationship{Common: s.standIn(stix.NewID(stix.TypeRelationship, "mitigates", d.ID, t.ID), ""), Kind: "mitigates", Source: defense, Target: s.ids[t.ID]}
	if len(d.Artifacts) > 0 {
		link.Description = view.Join(": ", d.Tactic, strings.Join(d.Artifacts, ", "))
	}
	return []stix.ID{defense, s.know(link)}
}
