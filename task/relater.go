package task

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

// A Relater links spans that are at most 16 spans apart. The logit of a relation
// is the product of a query from one span and a key from the other, plus a bias
// for how they lie. It learns from [Annotation.Relations].
type Relater struct {
	Name  string         `json:"name,omitempty"` // in metrics and tensors' names
	Types []RelationType `json:"types"`          // nil takes them from the training examples
	// Divider, unless empty, is a label whose spans part the others, as verbs do.
	// The bias then depends on how many of them lie between two spans.
	Divider string `json:"divider,omitempty"`

	keys      *linear // for each type, a query and a key
	distances *bert.Param
}

// A RelationType is a kind of relation.
type RelationType struct {
	Name string `json:"name"`
	// From and To are the labels that its ends may have; nil allows any.
	From []string `json:"from,omitempty"`
	To   []string `json:"to,omitempty"`
	// OneSource keeps only the best relation of this type that leads to a span.
	OneSource bool `json:"one_source,omitempty"`
	// Neighbours is the number of following spans to which a span is related
	// until examples teach otherwise.
	Neighbours int `json:"neighbours,omitempty"`
}

func (t *RelationType) allows(from, to string) bool {
	return (t.From == nil || slices.Contains(t.From, from)) && (t.To == nil || slices.Contains(t.To, to))
}

const (
	keySize     = 24
	reach       = 16
	far         = 6 // distances from here on share a bucket
	maxDividers = 2 // likewise for the dividers in between
	buckets     = (2*far + 1) * (maxDividers + 1)
)

func bucket(distance, dividers int) int {
	return (far+max(-far, min(far, distance)))*(maxDividers+1) + min(dividers, maxDividers)
}

func (r *Relater) name() string { return r.Name }

func (r *Relater) adopt(all []Annotation) error {
	var known, used []string
	for _, t := range r.Types {
		known = append(known, t.Name)
	}
	for _, a := range all {
		for _, relation := range a.Relations {
			if used = append(used, relation.Type); min(relation.From, relation.To) < 0 || max(relation.From, relation.To) >= len(a.Spans) {
				return fmt.Errorf("a relation links spans %d and %d, and its example has %d", relation.From, relation.To, len(a.Spans))
			}
		}
	}
	names, err := adoptLabels(known, used)
	for _, name := range names[len(known):] {
		r.Types = append(r.Types, RelationType{Name: name})
	}
	return err
}

func (r *Relater) allocate(encoder *bert.Model, random *rand.Rand) {
	const unlikely, likely = -3, 2
	r.keys = newLinear("", randomLinear(2*keySize*len(r.Types), encoder.Config().Hidden, 0.02, random))
	r.distances = &bert.Param{Name: "distances", Value: tensor.New(len(r.Types), buckets)}
	for i, t := range r.Types {
		row := r.distances.Value.Row(i)
		for b := range row {
			row[b] = unlikely
		}
		for distance := range t.Neighbours {
			row[bucket(distance+1, 0)] = likely
		}
	}
}

func (r *Relater) params() []*bert.Param {
	if r.keys == nil {
		return nil
	}
	return append(r.keys.params(), r.distances)
}

func (r *Relater) pack(bert.Precision) { r.keys.pack(bert.Float32) }

// spanStates returns for each span the mean state of its words' first tokens.
func spanStates(e *Encoding, spans []Span) tensor.Matrix {
	states := tensor.New(len(spans), e.States.Cols)
	for i, s := range spans {
		words := e.wordsOf(s.Start, s.End)
		for _, w := range e.words[words.Start:words.End] {
			addScaled(states.Row(i), 1/float32(words.End-words.Start), e.States.Row(w.rows.Start))
		}
	}
	return states
}

// A pair is a possible relation.
type pair struct {
	kind, from, to, bucket int
	logit                  float32
}

// vectors returns a pair's query and key.
func (p pair) vectors(keys tensor.Matrix) (query, key []float32) {
	return keys.Row(p.from)[2*p.kind*keySize:][:keySize], keys.Row(p.to)[(2*p.kind+1)*keySize:][:keySize]
}

// pairs yields the possible relations. Spans that overlap have one place.
func (r *Relater) pairs(keys tensor.Matrix, spans []Span) iter.Seq[pair] {
	order, place, dividers := make([]int, len(spans)), make([]int, len(spans)), []int{0}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(spans[a].Start, spans[b].Start) })
	end := 0
	for n, i := range order {
		if n == 0 || spans[i].Start >= end {
			dividers = append(dividers, dividers[len(dividers)-1])
		}
		if place[i], end = len(dividers)-2, max(end, spans[i].End); r.Divider != "" && spans[i].Label == r.Divider {
			dividers[place[i]+1]++
		}
	}
	return func(yield func(pair) bool) {
		for n, from := range order {
			for _, to := range order[max(0, n-reach):min(len(order), n+reach+1)] {
				a, b := place[from], place[to]
				for kind := range r.Types {
					if a == b || !r.Types[kind].allows(spans[from].Label, spans[to].Label) {
						continue
					}
					p := pair{kind: kind, from: from, to: to, bucket: bucket(b-a, dividers[max(a, b)]-dividers[min(a, b)+1])}
					p.logit = r.distances.Value.Row(kind)[p.bucket]
					query, key := p.vectors(keys)
					for j, q := range query {
						p.logit += q * key[j]
					}
					if !yield(p) {
						return
					}
				}
			}
		}
	}
}

// Relations returns the relations between spans that have at least the given
// probability.
func (r *Relater) Relations(e *Encoding, spans []Span, least float64) []Relation {
	if len(spans) < 2 {
		return nil
	}
	var found []Relation
	best := make(map[[2]int]int) // of the relations of one type to one span
	for p := range r.pairs(r.keys.forward(spanStates(e, spans)), spans) {
		relation := Relation{r.Types[p.kind].Name, p.from, p.to, sigmoid(p.logit)}
		rival, contested := best[[2]int{p.kind, p.to}]
		switch {
		case relation.Probability < least:
		case !contested || !r.Types[p.kind].OneSource:
			best[[2]int{p.kind, p.to}], found = len(found), append(found, relation)
		case relation.Probability > found[rival].Probability:
			found[rival] = relation
		}
	}
	return found
}

func (r *Relater) predict(e *Encoding, p *Prediction) {
	p.Relations = append(p.Relations, r.Relations(e, p.Spans, 0.5)...)
}

func (r *Relater) annotates(a Annotation) bool { return a.Relations != nil && len(a.Spans) > 1 }

func (r *Relater) loss(e *Encoding, a Annotation, scale float32, dStates tensor.Matrix) (loss float64) {
	states, wanted := spanStates(e, a.Spans), withoutProbabilities(a.Relations)
	keys := r.keys.forward(states)
	dKeys := tensor.New(keys.Rows, keys.Cols)
	for p := range r.pairs(keys, a.Spans) {
		l, d := binaryLoss(p.logit, slices.Contains(wanted, Relation{Type: r.Types[p.kind].Name, From: p.from, To: p.to}))
		loss += float64(scale) * l
		r.distances.Grad.Row(p.kind)[p.bucket] += scale * d
		query, key := p.vectors(keys)
		dQuery, dKey := p.vectors(dKeys)
		addScaled(dQuery, scale*d, key)
		addScaled(dKey, scale*d, query)
	}
	d := r.keys.backward(states, dKeys)
	for i, s := range a.Spans {
		words := e.wordsOf(s.Start, s.End)
		for _, w := range e.words[words.Start:words.End] {
			addScaled(dStates.Row(w.rows.Start), 1/float32(words.End-words.Start), d.Row(i))
		}
	}
	return loss
}

func withoutProbabilities(relations []Relation) []Relation {
	relations = slices.Clone(relations)
	for i := range relations {
		relations[i].Probability = 0
	}
	return relations
}

func (r *Relater) compare(e *Encoding, a Annotation) tally {
	return tally{Counts: Count(withoutProbabilities(a.Relations), withoutProbabilities(r.Relations(e, a.Spans, 0.5)))}
}

func (r *Relater) metric(t tally) Metric { return Metric{Name: "relation F1", Value: t.F1()} }
