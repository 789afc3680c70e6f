package action

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill/kg"
)

// A namePool holds names by their label, to put in the place of a row's own. A
// tagger that has seen each name in one context only learns the names by heart.
type namePool map[Label][]string

func newNamePool(g *kg.Graph, examples []example) namePool {
	pool := make(namePool)
	add := func(label Label, name string) {
		if slices.Contains(nameLabels, label) && len(name) < 30 && strings.Count(name, " ") < 3 {
			pool[label] = append(pool[label], name)
		}
	}
	for _, e := range g.Entities(kg.Group, kg.Campaign, kg.Malware, kg.Tool) {
		if !strings.Contains(e.Name, " ") || e.Type != kg.Malware { // not "Foo Ransomware"
			add(Label(e.Type), e.Name)
		}
	}
	for _, e := range examples {
		for _, s := range e.Spans {
			add(s.Label, e.Text[s.Start:s.End])
		}
	}
	for label, names := range pool {
		slices.Sort(names)
		pool[label] = slices.Compact(names)
	}
	return pool
}

// draw returns a name of a label, or makes one up from two.
func (p namePool) draw(label Label, random *rand.Rand) string {
	names := p[label]
	name, other := names[random.IntN(len(names))], names[random.IntN(len(names))]
	if made := name[:(len(name)+1)/2] + other[len(other)/2:]; random.IntN(4) == 0 && utf8.ValidString(made) {
		name = made
	}
	if random.IntN(10) == 0 {
		return strings.ToUpper(name)
	}
	return name
}

// swap returns a row with other names. One name gets one replacement.
func (p namePool) swap(row Row, random *rand.Rand) Row {
	row.Spans = slices.Clone(row.Spans)
	replacements := make(map[string]string)
	for i := range row.Spans {
		name := row.Spans[i]
		old := row.Text[name.Start:name.End]
		cuts := func(s Span) bool {
			return name.Start < s.Start && s.Start < name.End || name.Start < s.End && s.End < name.End
		}
		if len(p[name.Label]) == 0 || slices.ContainsFunc(row.Spans, cuts) {
			continue
		}
		if replacements[old] == "" {
			replacements[old] = p.draw(name.Label, random)
		}
		row.Text = row.Text[:name.Start] + replacements[old] + row.Text[name.End:]
		for j := range row.Spans {
			for _, at := range []*int{&row.Spans[j].Start, &row.Spans[j].End} {
				if *at >= name.End {
					*at += len(replacements[old]) - len(old)
				}
			}
		}
	}
	return row
}
