package action

import (
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
)

// An example is a sentence with the labels that all data sets give it.
type example struct {
	Row           // its ids are current
	layers layers // what its set annotates
	scope  *scope // nil unless Techniques are annotated
	origin origin
}

type origin int

const (
	fromReport origin = iota
	fromProcedure
	fromDescription
	fromLongDescription // past its first sentences, which only the lexical model reads
)

// A scope is the list of techniques that annotators chose from; nil means all.
type scope struct{ listed map[string]bool }

func newScope(g *kg.Graph, list []string) *scope {
	if list == nil {
		return &scope{}
	}
	s := &scope{make(map[string]bool)}
	for _, id := range list {
		s.listed[resolve(g, id)] = true
	}
	return s
}

// truth returns what the example's labels say about a technique. A
// sub-technique implies its parent, and a parent leaves its sub-techniques open.
func (e *example) truth(id string) link.Truth {
	if e.scope == nil {
		return link.Open
	}
	parent, truth := parentID(id), link.Absent
	for _, label := range e.Techniques {
		if label == id || parentID(label) == id {
			return link.Present
		}
		if label == parent {
			truth = link.Open
		}
	}
	if !e.scope.covers(id) {
		return link.Open
	}
	return truth
}

func (s *scope) covers(id string) bool {
	return s.listed == nil || s.listed[id] || s.listed[parentID(id)]
}

// cost returns the weight of an error on a technique: above 0 if the example
// has it, below if not.
func (e *example) cost(id string) float32 {
	// Most sentences lack a technique that nobody looked for, too.
	const unlisted = 0.1
	truth := e.truth(id)
	switch {
	case truth != link.Open || e.scope == nil:
	case !e.scope.covers(id) && !slices.Contains(e.Techniques, parentID(id)):
		return -unlisted
	}
	return float32(truth)
}

// informative reports whether the example has anything for the encoder to find.
func (e *example) informative() bool {
	return len(e.Techniques) > 0 || e.has(LabelAction) || e.has(nameLabels...) || e.layers&targetLayer != 0 && e.has(targetLabels...)
}

// examples returns the rows of a set, one for one. An id that the author wrote
// counts as a label, since annotators often pass over tables of techniques.
func (d Dataset) examples(g *kg.Graph) []example {
	all, scope, has := make([]example, len(d.Rows)), newScope(g, d.list()), d.layers()
	current := func(id string) string { return resolve(g, id) }
	for i, row := range d.Rows {
		e := example{Row: row, layers: has}
		if e.Spans = slices.Clone(row.Spans); row.Spans == nil {
			e.layers &= stanceLayer
		}
		for n, s := range e.Spans {
			e.Spans[n].Techniques = classes(s.Techniques, current)
		}
		if row.Techniques != nil {
			e.scope, e.Techniques = scope, classes(slices.Concat(row.Techniques, statedIDs(g, []Input{{Text: row.Text}})[0]), current)
		}
		all[i] = e
	}
	return all
}

// A corpus is the training data, each sentence once.
type corpus struct {
	examples []example
	classes  []string // the techniques that some example has, sorted
	priors   []float32
	layers   layers
	leaks    int // procedure examples left out for citing a held-out report
}

func newCorpus(g *kg.Graph, sets []Dataset, held heldOut) *corpus {
	c, open := &corpus{}, &scope{}
	var all []example
	banned, cites, described := make(map[string]bool), make(map[kg.Citation]bool), false
	for _, d := range sets {
		all, c.layers = append(all, d.examples(g)...), c.layers|d.layers()
		for _, p := range d.Procedures {
			described = true
			all = append(all, example{Row{Text: p.Text, Techniques: []string{resolve(g, p.Technique)}}, 0, open, fromProcedure})
			if slices.ContainsFunc(p.Citations, func(citation kg.Citation) bool {
				if _, ok := cites[citation]; !ok {
					cites[citation] = held.matches(citation)
				}
				return cites[citation]
			}) {
				banned[segment.Fold(p.Text)] = true
				c.leaks++
			}
		}
	}
	c.examples = merge(all, banned)

	domains, present := make(map[kg.Domain]bool), make(map[string]bool)
	for _, e := range c.examples {
		for _, id := range e.Techniques {
			if t := g.Entity(id); t != nil && !t.Retired {
				present[id], present[parentID(id)] = true, true
				domains[t.Domain] = domains[t.Domain] || e.origin == fromProcedure
			}
		}
	}
	for _, t := range g.Techniques(kg.Enterprise, kg.Mobile, kg.ICS) {
		if described && domains[t.Domain] {
			c.examples, present[t.ID] = append(c.examples, descriptions(g, t, open)...), true
		}
	}
	c.classes = slices.Sorted(maps.Keys(present))
	c.priors = priors(g, sets, c.classes)
	return c
}

// merge joins the examples that have the same words, but for those banned.
func merge(all []example, banned map[string]bool) []example {
	var merged []example
	index := make(map[string]int)
	for _, e := range all {
		key := segment.Fold(e.Text)
		if key == "" || banned[key] || e.scope == nil && e.layers == 0 {
			continue
		}
		n, seen := index[key]
		if !seen {
			index[key], merged = len(merged), append(merged, e)
			continue
		}
		m := &merged[n]
		if bits.OnesCount(uint(e.layers)) > bits.OnesCount(uint(m.layers)) {
			m.layers, m.Text, m.Kind, m.Stance, m.Spans, m.Relations = e.layers, e.Text, e.Kind, e.Stance, e.Spans, e.Relations
		}
		if m.scope == nil {
			m.scope, m.origin = e.scope, e.origin
		}
		m.Techniques = classes(slices.Concat(m.Techniques, e.Techniques), func(id string) string { return id })
	}
	return merged
}

// descriptions returns a technique's title and the sentences about it.
func descriptions(g *kg.Graph, t *kg.Entity, open *scope) []example {
	const first = 2
	one := func(text string, o origin) example {
		return example{Row{Text: text, Techniques: []string{t.ID}}, 0, open, o}
	}
	all := []example{one(title(g, t), fromDescription)}
	if t.Description == "" {
		return append(all, one(describe(g, t.ID), fromDescription))
	}
	for i, s := range slices.Collect(segment.Sentences(t.Description)) {
		o := fromDescription
		if i >= first {
			o = fromLongDescription
		}
		all = append(all, one(t.Description[s.Start:s.End], o))
	}
	return all
}

// priors returns for each class the log odds that a report has it, among the
// reports whose labels say.
func priors(g *kg.Graph, sets []Dataset, classes []string) []float32 {
	with, without := make([]float64, len(classes)), make([]float64, len(classes))
	for _, d := range sets {
		// A set of examples alone, such as of detection rules, holds no reports.
		if !slices.ContainsFunc(d.Rows, func(r Row) bool { return len(r.Techniques) == 0 }) {
			continue
		}
		examples := d.examples(g)
		for _, report := range reports(d.Rows) {
			var whole example
			for _, e := range pick(examples, report) {
				if e.scope != nil {
					whole.scope, whole.Techniques = e.scope, append(whole.Techniques, e.Techniques...)
				}
			}
			for class, id := range classes {
				switch truth := whole.truth(id); {
				case truth == link.Open:
				case truth == link.Absent:
					without[class]++
				case whole.scope.covers(id):
					with[class]++
				}
			}
		}
	}
	odds := make([]float32, len(classes))
	for class := range odds {
		odds[class] = float32(math.Log((with[class] + 0.5) / (without[class] + 10)))
	}
	return odds
}
