package kg

import (
	"cmp"
	"slices"
	"strings"
)

// stixObject holds what ATT&CK's and CAPEC's objects say, in STIX 2.0 or 2.1.
type stixObject struct {
	Type, ID, Name, Description, Modified string
	Aliases                               []string
	Revoked                               bool
	References                            []struct {
		Source           string `json:"source_name"`
		ID               string `json:"external_id"`
		Description, URL string
	} `json:"external_references"`
	Phases []struct {
		Chain string `json:"kill_chain_name"`
		Name  string `json:"phase_name"`
	} `json:"kill_chain_phases"`
	Relation string `json:"relationship_type"`
	From     string `json:"source_ref"`
	To       string `json:"target_ref"`

	Deprecated      bool     `json:"x_mitre_deprecated"`
	Domains         []string `json:"x_mitre_domains"`
	SoftwareAliases []string `json:"x_mitre_aliases"`
	ShortName       string   `json:"x_mitre_shortname"`
	Version         string   `json:"x_mitre_version"`
	Platforms       []string `json:"x_mitre_platforms"`
	Analytics       []string `json:"x_mitre_analytic_refs"`
	Logs            []struct {
		Name, Channel string
		Component     string `json:"x_mitre_data_component_ref"`
	} `json:"x_mitre_log_source_references"`

	CAPECVersion string   `json:"x_capec_version"`
	CAPECStatus  string   `json:"x_capec_status"`
	CAPECTerms   []string `json:"x_capec_alternate_terms"`
	CAPECParents []string `json:"x_capec_child_of_refs"`
}

var (
	attackTypes = map[string]Type{
		"attack-pattern": Technique, "x-mitre-tactic": Tactic, "course-of-action": Mitigation,
		"intrusion-set": Group, "campaign": Campaign, "malware": Malware, "tool": Tool,
	}
	// attackDomains has the names of the domains' kill chains and references.
	attackDomains   = map[string]Domain{"mitre-attack": Enterprise, "mitre-mobile-attack": Mobile, "mitre-ics-attack": ICS}
	attackRelations = []string{Uses, AttributedTo, SubtechniqueOf, Mitigates, RevokedBy}
)

func (o *stixObject) retired() bool { return o.Revoked || o.Deprecated }

func (o *stixObject) attackID() string {
	for _, ref := range o.References {
		if attackDomains[ref.Source] != "" && ref.ID != "" {
			return ref.ID
		}
	}
	return ""
}

// domain returns the matrix of a technique or a tactic, if the object says.
func (o *stixObject) domain() Domain {
	for _, phase := range o.Phases {
		if d := attackDomains[phase.Chain]; d != "" {
			return d
		}
	}
	if len(o.Domains) > 0 {
		return Domain(strings.TrimSuffix(o.Domains[0], "-attack"))
	}
	return ""
}

// readATTACK returns a source for each domain that has active techniques in the
// bundle. MITRE's own bundles have one each.
func readATTACK(objects []stixObject, release string) []Source {
	var domains []Domain
	modified := ""
	for _, o := range objects {
		modified = max(modified, o.Modified)
		if o.Type == "x-mitre-collection" {
			release = cmp.Or(o.Version, release)
		}
		if d := o.domain(); o.Type == "attack-pattern" && d != "" && !o.retired() && !slices.Contains(domains, d) {
			domains = append(domains, d)
		}
	}
	if len(domains) == 0 {
		domains = []Domain{Enterprise}
	}
	day, _, _ := strings.Cut(modified, "T")
	sources := make([]Source, len(domains))
	for i, domain := range domains {
		s := &sources[i]
		s.Name, s.Release = "attack-"+string(domain), cmp.Or(release, day)
		entities := s.addATTACKEntities(objects, domain)
		s.addATTACKEdges(objects, entities)
		s.addATTACKDetections(objects, entities)
		s.sort()
		s.weigh()
	}
	return sources
}

// addATTACKEntities returns the entities that it added, by their STIX ids.
func (s *Source) addATTACKEntities(objects []stixObject, domain Domain) map[string]Entity {
	added := make(map[string]Entity)
	for _, o := range objects {
		e := Entity{ID: o.attackID(), Type: attackTypes[o.Type], Name: strings.TrimSpace(o.Name), STIXID: o.ID, Retired: o.retired()}
		// Retired mitigations carry the ids of techniques.
		if e.ID == "" || e.Type == "" || e.Type == Mitigation && e.Retired {
			continue
		}
		if e.Type == Technique || e.Type == Tactic {
			if e.Domain = cmp.Or(o.domain(), domain); e.Domain != domain {
				continue
			}
		}
		e.Aliases = otherNames(e.Name, slices.Concat(o.Aliases, o.SoftwareAliases)...)
		e.Description = plain(o.Description)
		added[o.ID] = e
		s.Entities = append(s.Entities, e)
	}
	return added
}

func (s *Source) addATTACKEdges(objects []stixObject, entities map[string]Entity) {
	tactics := make(map[string]string)
	for _, o := range objects {
		if e := entities[o.ID]; e.Type == Tactic {
			tactics[o.ShortName] = e.ID
		}
	}
	for _, o := range objects {
		for _, phase := range o.Phases {
			if e, tactic := entities[o.ID], tactics[phase.Name]; e.ID != "" && tactic != "" {
				s.Triples = append(s.Triples, Triple{e.ID, Achieves, tactic})
			}
		}
		head, tail := entities[o.From], entities[o.To]
		if head.ID == "" || tail.ID == "" || !slices.Contains(attackRelations, o.Relation) {
			continue
		}
		if o.Relation != RevokedBy && o.retired() {
			continue
		}
		s.Triples = append(s.Triples, Triple{head.ID, o.Relation, tail.ID})
		if o.Relation != Uses || tail.Type != Technique || tail.Retired {
			continue
		}
		if p := (Procedure{Actor: head.ID, Technique: tail.ID, Text: plain(o.Description)}); p.Text != "" {
			for _, ref := range o.References {
				p.Citations = append(p.Citations, Citation{cmp.Or(ref.Description, ref.Source), ref.URL})
			}
			s.Procedures = append(s.Procedures, p)
		}
	}
}
