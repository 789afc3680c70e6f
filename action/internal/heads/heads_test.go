package heads

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ctimill/ctimill/action/internal/crf"
	"github.com/ctimill/ctimill/tensor"
)

var (
	words = []int{1, 2, 4, 5, 6}
	spans = []crf.Span{{Start: 0, End: 1, Kind: Entity}, {Start: 1, End: 2, Kind: Action}, {Start: 2, End: 3, Kind: Modifier}, {Start: 3, End: 5, Kind: Entity}}
)

func TestGradientsEqualFiniteDifferences(t *testing.T) {
	const hidden, classes = 6, 3
	random := rand.New(rand.NewPCG(1, 1))
	h, states := Zero(hidden, classes), tensor.New(8, hidden)
	values := []tensor.Matrix{states, h.Weight, h.Bias, h.Transitions, h.Distances}
	for _, m := range values {
		for i := range m.Data {
			m.Data[i] = float32(random.NormFloat64()) / 2
		}
	}
	loss := func() (float64, []tensor.Matrix) {
		out, grad := h.Forward(states), Zero(hidden, classes)
		dOut := tensor.New(out.Rows, out.Cols)
		l := ClassLoss(out, []float32{2, -0.5, 0}, dOut) + h.SpanLoss(out, words, spans, 0.7, dOut, grad) +
			h.RelationLoss(out, words, spans, []Relation{{0, 0, 1}, {3, 2, 3}}, 0.4, dOut, grad)
		return l, []tensor.Matrix{h.Backward(states, dOut, grad), grad.Weight, grad.Bias, grad.Transitions, grad.Distances}
	}
	_, grads := loss()
	for n, m := range values {
		for i, v := range m.Data {
			const step = 2e-3
			m.Data[i] = v + step
			above, _ := loss()
			m.Data[i] = v - step
			below, _ := loss()
			m.Data[i] = v
			if want := (above - below) / (2 * step); math.Abs(want-float64(grads[n].Data[i])) > 3e-3 {
				t.Fatalf("matrix %d, element %d: gradient %v, want %v", n, i, grads[n].Data[i], want)
			}
		}
	}
}

func TestUntrainedHeadsRelateNeighbours(t *testing.T) {
	h := New(tensor.New(1, 4), []float32{0}, rand.New(rand.NewPCG(1, 1)))
	got := h.Relations(h.Forward(tensor.New(8, 4)), words, spans)
	if want := []Relation{{0, 0, 1}, {2, 1, 2}, {3, 2, 3}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
