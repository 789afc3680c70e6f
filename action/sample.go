package action

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ctimill/ctimill/action/internal/crf"
	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/action/internal/heads"
	"github.com/ctimill/ctimill/tensor"
)

// A sample is an example as the encoder and the heads take it. Of a sentence
// with several windows, only the first is used.
type sample struct {
	*example
	window    window
	spans     []crf.Span // in words
	relations []heads.Relation
	chance    float64 // of being drawn in an epoch
}

func newSamples(p planter, examples []example, s Settings) []sample {
	procedures := make(map[string]float64)
	for _, e := range examples {
		if e.origin == fromProcedure {
			for _, id := range e.Techniques {
				procedures[id]++
			}
		}
	}
	var samples []sample
	for i := range examples {
		e := &examples[i]
		if e.origin == fromLongDescription {
			continue
		}
		windows := p.windows(general.Rewrite(e.Text))
		if len(windows) == 0 {
			continue
		}
		one := sample{example: e, window: windows[0], chance: 1}
		switch {
		case e.origin == fromProcedure:
			one.chance = 0
			for _, id := range e.Techniques {
				one.chance = max(one.chance, math.Sqrt(float64(s.Procedures)/procedures[id]))
			}
		case e.origin == fromDescription:
			one.chance = 0.5
		case len(e.Techniques) == 0 && !e.hasAction():
			one.chance = s.Negatives
		}
		one.align()
		samples = append(samples, one)
	}
	return samples
}

// align turns the example's spans into spans of words. Of two that share a word,
// the later goes.
func (s *sample) align() {
	order := make([]int, len(s.Spans))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return s.Spans[a].Start - s.Spans[b].Start })
	index, free := make(map[int]int), 0
	for _, i := range order {
		if span := s.window.wordsOf(s.Spans[i]); span.Kind >= 0 && span.Start >= free && span.Start < span.End {
			index[i], s.spans, free = len(s.spans), append(s.spans, span), span.End
		}
	}
	for _, r := range s.Relations {
		from, hasFrom := index[r.From]
		to, hasTo := index[r.To]
		if hasFrom && hasTo {
			kind := slices.IndexFunc(relationKinds, func(k relationKind) bool { return k.name == r.Type })
			s.relations = append(s.relations, heads.Relation{Type: kind, From: from, To: to})
		}
	}
}

// draw returns the indexes of one epoch's samples, shuffled.
func draw(samples []sample, random *rand.Rand) []int {
	var drawn []int
	for _, i := range random.Perm(len(samples)) {
		if random.Float64() < samples[i].chance {
			drawn = append(drawn, i)
		}
	}
	return drawn
}

func windowsOf(samples []sample) []window {
	windows := make([]window, len(samples))
	for i, s := range samples {
		windows[i] = s.window
	}
	return windows
}

// The weights of the losses, beside 1 for a technique that a sentence lacks.
const (
	presentWeight  = 2
	spanWeight     = 0.3
	relationWeight = 0.3
)

// loss returns the sample's loss times weight, and adds its gradient to dOut and
// grads. The last class is the gate: whether the sentence has actions. Spans are
// learnt only from sentences that have, so the tagger learns grammar and the
// gate what is an attack.
func (s sample) loss(h *heads.Heads, classes []string, out tensor.Matrix, weight float32, dOut tensor.Matrix, grads *heads.Heads) float64 {
	costs := make([]float32, len(classes)+1)
	for class, id := range classes {
		if costs[class] = weight * s.cost(id); costs[class] > 0 {
			costs[class] *= presentWeight
		}
	}
	if s.Spans != nil {
		costs[len(classes)] = -weight
	}
	if !s.hasAction() {
		return heads.ClassLoss(out, costs, dOut)
	}
	costs[len(classes)] = weight
	loss := heads.ClassLoss(out, costs, dOut) + h.SpanLoss(out, s.window.firsts, s.spans, weight*spanWeight, dOut, grads)
	if s.Relations != nil {
		loss += h.RelationLoss(out, s.window.firsts, s.spans, s.relations, weight*relationWeight, dOut, grads)
	}
	return loss
}
