package mlp

import (
	"math"
	"slices"
	"testing"
)

func TestExplainMatchesDifferences(t *testing.T) {
	for _, sizes := range [][]int{{3, 1}, {3, 4}, {3, 5, 4}} {
		n, x := initial(sizes, Tanh, 1), Vector{Index: []int{2, 0}, Value: []float64{0.7, -1.2}}
		logOdds := func(x Vector) float64 { p := n.Probabilities(x)[1]; return math.Log(p / (1 - p)) }
		p, pulls := n.Explain(x, 1)
		if !slices.Equal(p, n.Probabilities(x)) {
			t.Errorf("%v: the probabilities differ", sizes)
		}
		for k, pull := range pulls {
			const step = 1e-6
			moved := Vector{x.Index, slices.Clone(x.Value)}
			moved.Value[k] *= 1 + step
			if want := (logOdds(moved) - logOdds(x)) / step; math.Abs(pull-want) > 1e-4 {
				t.Errorf("%v: pull %d is %g, want %g", sizes, k, pull, want)
			}
		}
	}
}

func TestFitStaysNearItsPrior(t *testing.T) {
	prior, known, added := initial([]int{2, 3}, ReLU, 1), Vector{Value: []float64{1}}, Vector{Value: []float64{0, 0, 5}}
	n, _, err := Fit(t.Context(), []Vector{added, added}, []int{2, 2}, Config{Prior: prior, Alpha: 1})
	if err != nil {
		t.Fatal(err)
	}
	if p := n.Probabilities(added)[2]; n.Inputs() != 3 || n.Classes() != 3 || p < 0.9 {
		t.Errorf("%d inputs, %d classes, and %g for the new samples", n.Inputs(), n.Classes(), p)
	}
	if before, after := prior.Probabilities(known)[0], n.Probabilities(known)[0]; math.Abs(before-after) > 0.05 {
		t.Errorf("an old input went from %g to %g", before, after)
	}
	stiff, _, _ := Fit(t.Context(), []Vector{known}, []int{2}, Config{Prior: prior, Alpha: 1, Stiffness: []float64{1e4}})
	if before, after := prior.Probabilities(known)[2], stiff.Probabilities(known)[2]; math.Abs(before-after) > 1e-3 {
		t.Errorf("a stiff input went from %g to %g", before, after)
	}
	if _, _, err := Fit(t.Context(), []Vector{known}, []int{3}, Config{Prior: prior}); err == nil {
		t.Error("a class that the prior lacks is accepted")
	}
}
