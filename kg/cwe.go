package kg

import (
	"cmp"
	"regexp"
	"strings"
)

// cweWeakness is an item of the CWE API's answer to /cwe/weakness/all.
type cweWeakness struct {
	ID, Name, Status, Description string
	AlternateTerms                []struct{ Term string }
	RelatedWeaknesses             []struct{ Nature, CweID, ViewID string }
	RelatedAttackPatterns         []string
	ContentHistory                []struct{ ModificationDate string }
}

// cweResearchView is the one hierarchy that holds every weakness.
const cweResearchView = "1000"

// cweShortName finds the common name in "Improper ... ('SQL Injection')".
var cweShortName = regexp.MustCompile(`\('(.+)'\)$`)

func readCWE(weaknesses []cweWeakness, release string) Source {
	s := Source{Name: "cwe"}
	modified := ""
	for _, w := range weaknesses {
		id := "CWE-" + w.ID
		var names []string
		if m := cweShortName.FindStringSubmatch(w.Name); m != nil {
			names = append(names, m[1])
		}
		for _, alternate := range w.AlternateTerms {
			names = append(names, strings.Split(alternate.Term, " / ")...)
		}
		s.Entities = append(s.Entities, Entity{
			ID: id, Type: Weakness, Name: w.Name, Aliases: otherNames(w.Name, names...),
			Retired: w.Status == "Deprecated", Description: plain(w.Description),
		})
		for _, related := range w.RelatedWeaknesses {
			if related.Nature == "ChildOf" && related.ViewID == cweResearchView {
				s.Triples = append(s.Triples, Triple{id, IsA, "CWE-" + related.CweID})
			}
		}
		for _, pattern := range w.RelatedAttackPatterns {
			s.Triples = append(s.Triples, Triple{"CAPEC-" + pattern, Exploits, id})
		}
		for _, change := range w.ContentHistory {
			modified = max(modified, change.ModificationDate)
		}
	}
	s.Release = cmp.Or(release, modified)
	s.sort()
	s.weigh()
	return s
}
