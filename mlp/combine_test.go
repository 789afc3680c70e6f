package mlp

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func TestCombine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, rows, n := rapid.IntRange(1, 50).Draw(t, "width"), rapid.IntRange(1, 6).Draw(t, "rows"), rapid.IntRange(0, 9).Draw(t, "n")
		numbers := func(n int) []float64 { return rapid.SliceOfN(rapid.Float64Range(-9, 9), n, n).Draw(t, "numbers") }
		matrix, v := numbers(rows*width), Vector{rapid.SliceOfN(rapid.IntRange(0, rows-1), n, n).Draw(t, "index"), numbers(n)}
		want := make([]float64, width)
		for j := range want {
			for k, i := range v.Index {
				want[j] += v.Value[k] * matrix[i*width+j]
			}
		}
		for _, f := range []func(dst, matrix []float64, v Vector){combine, combinePortable} {
			got := numbers(width)
			if f(got, matrix, v); !floats.EqualApprox(got, want, 1e-12) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func TestAComponentBeyondTheInputsPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	initial([]int{3, 20, 1}, ReLU, 1).Probabilities(Vector{[]int{3}, []float64{1}})
}
