package advice

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
)

// Families returns the everyday names that stand for several defences in
// [Config.Have], such as "MFA" and "backups".
func Families() []string {
	names := make(map[string]bool)
	for _, g := range glosses() {
		names[g.family] = true
	}
	delete(names, "")
	return slices.SortedFunc(maps.Keys(names), func(a, b string) int { return strings.Compare(segment.Fold(a), segment.Fold(b)) })
}

// familiesOf returns the families of the defences that a site names.
func familiesOf(g *kg.Graph, have []string) (map[string]bool, error) {
	if len(have) == 0 {
		return nil, nil
	}
	known := make(map[string][]string)
	for _, e := range g.Entities(kg.Countermeasure, kg.Mitigation) {
		for _, name := range slices.Concat([]string{e.ID, e.Name, e.ID + e.Name, e.Name + e.ID, familyOf(e.ID)}, e.Aliases) {
			known[segment.Fold(name)] = append(known[segment.Fold(name)], familyOf(e.ID))
		}
	}
	families := make(map[string]bool)
	for _, name := range have {
		found := known[segment.Fold(name)]
		if len(found) == 0 {
			return nil, fmt.Errorf("unknown defence %q: give the id or the name of a D3FEND countermeasure or an ATT&CK mitigation, or one of %s",
				name, strings.Join(Families(), ", "))
		}
		for _, family := range found {
			families[family] = true
		}
	}
	return families, nil
}

// coverage returns nil if the site has named no defence.
func (p *Planner) coverage(steps []*step) *Coverage {
	if p.have == nil {
		return nil
	}
	c := &Coverage{Covered: []Covered{}, Uncovered: []string{}}
	for _, s := range steps {
		var by []string
		for _, a := range s.answers {
			if p.have[a.family] {
				by = append(by, a.defense.ID)
			}
		}
		if by == nil {
			c.Uncovered = append(c.Uncovered, s.ID)
		} else {
			c.Covered = append(c.Covered, Covered{s.ID, by})
		}
	}
	return c
}
