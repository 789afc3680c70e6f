package kg

import "strings"

func readCAPEC(objects []stixObject) Source {
	s := Source{Name: "capec"}
	ids := make(map[string]string)
	for _, o := range objects {
		for _, ref := range o.References {
			if o.Type == "attack-pattern" && ref.Source == "capec" {
				ids[o.ID] = ref.ID
			}
		}
	}
	for _, o := range objects {
		id := ids[o.ID]
		if id == "" {
			continue
		}
		s.Release = max(s.Release, o.CAPECVersion)
		s.Entities = append(s.Entities, Entity{
			ID: id, Type: Pattern, Name: strings.TrimSpace(o.Name), Aliases: otherNames(o.Name, o.CAPECTerms...), STIXID: o.ID,
			Retired: o.Revoked || o.CAPECStatus == "Deprecated", Description: plain(o.Description),
		})
		for _, parent := range o.CAPECParents {
			s.Triples = append(s.Triples, Triple{id, IsA, ids[parent]})
		}
		for _, ref := range o.References {
			switch ref.Source {
			case "ATTACK":
				s.Triples = append(s.Triples, Triple{id, MapsTo, ref.ID})
			case "cwe":
				s.Triples = append(s.Triples, Triple{id, Exploits, ref.ID})
			}
		}
	}
	s.sort()
	s.weigh()
	return s
}
