package logistic

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFitRecoversWeights(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var samples []Sample
	for range 20000 {
		x := r.NormFloat64()
		samples = append(samples, Sample{[]float64{1, x}, r.Float64() < Sigmoid(2*x-1), 1})
	}
	if w := Fit(samples, []float64{9, -9}, 0.01); math.Abs(w[0]+1) > 0.1 || math.Abs(w[1]-2) > 0.1 {
		t.Errorf("got %v, want [-1 2]", w)
	}
	if w := Fit(nil, []float64{3, 4}, 1); !slices.Equal(w, []float64{3, 4}) {
		t.Errorf("without samples got %v, want the prior", w)
	}
}
