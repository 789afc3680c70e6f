package heads

import (
	"iter"
	"slices"

	"github.com/ctimill/ctimill/action/internal/crf"
	"github.com/ctimill/ctimill/tensor"
)

// Ends gives the kinds of span that each type of relation links: subject to
// verb, verb to object, verb to modifier, and modifier to object.
var Ends = [...]struct{ From, To int }{{Entity, Action}, {Action, Entity}, {Action, Modifier}, {Modifier, Entity}}

// A Relation links two spans, given by their indexes.
type Relation struct{ Type, From, To int }

const (
	reach    = 16 // spans further apart are not related
	far      = 6  // distances from here on share a bucket
	maxVerbs = 2  // likewise for the number of verbs in between
	buckets  = (2*far + 1) * (maxVerbs + 1)
)

func bucket(distance, verbs int) int {
	return (far+max(-far, min(far, distance)))*(maxVerbs+1) + min(verbs, maxVerbs)
}

// A pair is a possible relation. Its logit is the product of one span's query
// and the other's key, plus a bias for the way in which they lie.
type pair struct {
	Relation
	bucket     int
	query, key int // where they start in the spans' vectors
	logit      float32
}

// vectors returns the mean of the outputs of each span's words.
func vectors(out tensor.Matrix, words []int, spans []crf.Span) tensor.Matrix {
	v := tensor.New(len(spans), firstClass)
	for i, s := range spans {
		for _, token := range words[s.Start:s.End] {
			for j, x := range out.Row(token)[:firstClass] {
				v.Row(i)[j] += x / float32(s.End-s.Start)
			}
		}
	}
	return v
}

func (h *Heads) pairs(v tensor.Matrix, spans []crf.Span) iter.Seq[pair] {
	return func(yield func(pair) bool) {
		verbsBefore := make([]int, len(spans)+1)
		for i, s := range spans {
			if verbsBefore[i+1] = verbsBefore[i]; s.Kind == Action {
				verbsBefore[i+1]++
			}
		}
		for from := range spans {
			for to := max(0, from-reach); to < min(len(spans), from+reach+1); to++ {
				t := slices.Index(Ends[:], struct{ From, To int }{spans[from].Kind, spans[to].Kind})
				if t < 0 {
					continue
				}
				p := pair{Relation: Relation{t, from, to}, query: tags + 2*t*keySize, key: tags + (2*t+1)*keySize}
				p.bucket = bucket(to-from, verbsBefore[max(from, to)]-verbsBefore[min(from, to)+1])
				p.logit = h.Distances.Row(t)[p.bucket]
				for j := range keySize {
					p.logit += v.Row(from)[p.query+j] * v.Row(to)[p.key+j]
				}
				if !yield(p) {
					return
				}
			}
		}
	}
}

// Relations returns the relations that are more probable than not. A verb keeps
// only its best subject.
func (h *Heads) Relations(out tensor.Matrix, words []int, spans []crf.Span) []Relation {
	var kept []pair
	for p := range h.pairs(vectors(out, words, spans), spans) {
		if p.logit <= 0 {
			continue
		}
		rival := slices.IndexFunc(kept, func(q pair) bool { return spans[p.To].Kind == Action && q.To == p.To })
		if rival < 0 {
			kept = append(kept, p)
		} else if p.logit > kept[rival].logit {
			kept[rival] = p
		}
	}
	relations := make([]Relation, len(kept))
	for i, p := range kept {
		relations[i] = p.Relation
	}
	return relations
}

// RelationLoss returns the binary cross-entropy of all possible relations, times
// weight, and adds its gradient to dOut and grad.
func (h *Heads) RelationLoss(out tensor.Matrix, words []int, spans []crf.Span, relations []Relation, weight float32, dOut tensor.Matrix, grad *Heads) float64 {
	v, dv := vectors(out, words, spans), tensor.New(len(spans), firstClass)
	var loss float64
	for p := range h.pairs(v, spans) {
		cost := -weight
		if slices.Contains(relations, p.Relation) {
			cost = weight
		}
		l, d := binary(p.logit, cost)
		loss += l
		grad.Distances.Row(p.Type)[p.bucket] += d
		for j := range keySize {
			dv.Row(p.From)[p.query+j] += d * v.Row(p.To)[p.key+j]
			dv.Row(p.To)[p.key+j] += d * v.Row(p.From)[p.query+j]
		}
	}
	for i, s := range spans {
		for _, token := range words[s.Start:s.End] {
			for j, d := range dv.Row(i) {
				dOut.Row(token)[j] += d / float32(s.End-s.Start)
			}
		}
	}
	return loss
}
