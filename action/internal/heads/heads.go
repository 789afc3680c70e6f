// Package heads turns the encoder's token states into spans, relations and
// scores of techniques, and gives the gradients of their losses.
//
// All heads share one linear map. For each token its outputs are, in order, the
// CRF's emissions, a query and a key for each type of relation, and a score for
// each class.
package heads

import (
	"math/rand/v2"

	"github.com/ctimill/ctimill/action/internal/crf"
	"github.com/ctimill/ctimill/tensor"
)

// The kinds of span.
const (
	Action = iota
	Entity
	Modifier
	kinds
)

const (
	tags       = 2*kinds + 1
	keySize    = 24
	firstClass = tags + 2*keySize*len(Ends)
)

// Heads are the parameters, or their gradients.
type Heads struct {
	Weight      tensor.Matrix // [outputs, hidden]
	Bias        tensor.Matrix // [1, outputs]
	Transitions tensor.Matrix // [tags, tags]
	Distances   tensor.Matrix // [types of relation, buckets]
}

// Zero returns heads whose parameters are all 0.
func Zero(hidden, classes int) *Heads {
	outputs := firstClass + classes
	return &Heads{
		Weight:      tensor.New(outputs, hidden),
		Bias:        tensor.New(1, outputs),
		Transitions: tensor.New(tags, tags),
		Distances:   tensor.New(len(Ends), buckets),
	}
}

// New returns heads to start training from. Each class starts as its row of
// classes, with the given bias, and each span is related to its neighbour.
func New(classes tensor.Matrix, bias []float32, random *rand.Rand) *Heads {
	h := Zero(classes.Cols, classes.Rows)
	for i := tags; i < firstClass; i++ {
		for j := range h.Weight.Cols {
			h.Weight.Row(i)[j] = 0.03 * float32(random.NormFloat64())
		}
	}
	for c := range classes.Rows {
		copy(h.Weight.Row(firstClass+c), classes.Row(c))
	}
	copy(h.Bias.Data[firstClass:], bias)
	for t, ends := range Ends {
		row := h.Distances.Row(t)
		for b := range row {
			row[b] = -3
		}
		row[bucket(1, 0)] = 2
		if ends.To == Modifier {
			row[bucket(2, 0)] = 2
		}
	}
	return h
}

// Named returns the parameters by the names under which they are stored.
func (h *Heads) Named() map[string]tensor.Matrix {
	return map[string]tensor.Matrix{"weight": h.Weight, "bias": h.Bias, "transitions": h.Transitions, "distances": h.Distances}
}

// Forward maps states [tokens, hidden] to outputs [tokens, outputs].
func (h *Heads) Forward(states tensor.Matrix) tensor.Matrix {
	out := tensor.New(states.Rows, h.Weight.Rows)
	for i := range out.Rows {
		copy(out.Row(i), h.Bias.Data)
	}
	tensor.Gemm(out, states, h.Weight, tensor.Op{TransB: true, Add: true})
	return out
}

// Backward adds to grad, and returns the gradient of the states.
func (h *Heads) Backward(states, dOut tensor.Matrix, grad *Heads) tensor.Matrix {
	for i := range dOut.Rows {
		for j, d := range dOut.Row(i) {
			grad.Bias.Data[j] += d
		}
	}
	tensor.Gemm(grad.Weight, dOut, states, tensor.Op{TransA: true, Add: true})
	dStates := tensor.New(states.Rows, states.Cols)
	tensor.Gemm(dStates, dOut, h.Weight, tensor.Op{})
	return dStates
}

func (h *Heads) chain() crf.Chain { return crf.Chain{Tags: tags, Transitions: h.Transitions.Data} }
