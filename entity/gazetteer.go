package entity

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/internal/segment"
)

// Each line of these lists has a target's value and then, after a tab, the words
// for it between semicolons. A country's first is its name, and a third column
// has the words for its people. The words only propose candidates.
var (
	//go:embed countries.tsv
	countryList string
	//go:embed sectors.tsv
	sectorList string
)

// A term is a way to speak of a sector or a country.
type term struct {
	kind           TargetType
	value, written string
	adjective      bool
	abbreviation   bool // it counts only in capitals
}

type targetList struct {
	terms   phrases[[]term]
	targets map[string]Target // by value, without evidence
}

var gazetteer = sync.OnceValue(func() *targetList {
	g := &targetList{targets: map[string]Target{}}
	g.read(Country, countryList)
	g.read(Sector, sectorList)
	return g
})

func (g *targetList) read(kind TargetType, list string) {
	for line := range strings.Lines(list) {
		columns := strings.Split(strings.TrimSpace(line), "\t")
		value := columns[0]
		name, _, _ := strings.Cut(columns[1], ";")
		if kind == Sector {
			name = strings.ToUpper(value[:1]) + strings.NewReplacer("-services", " services", "-leisure", " and leisure").Replace(value[1:])
		}
		g.targets[value] = Target{Type: kind, Value: value, Name: name}
		for i, column := range columns[1:] {
			for written := range strings.SplitSeq(column, ";") {
				t, key := term{kind, value, written, i == 1, written == strings.ToUpper(written)}, segment.Fold(written)
				g.terms.add(key, append(g.terms.values[key], t))
				if hasPlural := kind == Sector || t.adjective; hasPlural {
					g.terms.add(key+"s", append(g.terms.values[key+"s"], t))
				}
			}
		}
	}
}

// isCountry reports whether folded words are a country's name.
func isCountry(key string) bool {
	terms := gazetteer().terms.values[key]
	return terms != nil && terms[0].kind == Country && !terms[0].adjective && !terms[0].abbreviation
}

// LookupTarget returns the target, without evidence, that a person means by a
// country's code or English name, or by a word for a sector.
func LookupTarget(name string) (Target, bool) {
	g, name := gazetteer(), strings.TrimSpace(name)
	for _, value := range []string{strings.ToUpper(name), strings.ToLower(strings.Join(strings.Fields(name), "-"))} {
		if target, ok := g.targets[value]; ok {
			return target, true
		}
	}
	if terms := g.terms.values[segment.Fold(name)]; terms != nil {
		return g.targets[terms[0].value], true
	}
	return Target{}, false
}
