package tensor

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func (g generator) attention() (a Attention, qkv Matrix) {
	n := g.size(40)
	a.Heads = 1 + g.IntN(2)
	if g.bool() {
		a.Visible = make([][]Range, n)
		for i := range n {
			start := g.IntN(n)
			a.Visible[i] = []Range{{i, i + 1}, {start, start + g.IntN(n-start+1)}}
		}
	}
	return a, g.matrix(n, 3*a.Heads*(1+g.IntN(18)), 1)
}

// naiveAttention returns the output for qkv + shift·direction.
func naiveAttention(a Attention, qkv, direction Matrix, shift float64) [][]float64 {
	value := func(i, j int) float64 { return at(qkv, i, j, false) + shift*at(direction, i, j, false) }
	h := qkv.Cols / 3
	d := h / a.Heads
	out := make([][]float64, qkv.Rows)
	for i := range out {
		out[i] = make([]float64, h)
		for first := 0; first < h; first += d {
			var total float64
			for key := range qkv.Rows {
				if a.Visible != nil && !slices.ContainsFunc(a.Visible[i], func(r Range) bool { return r.Start <= key && key < r.End }) {
					continue
				}
				var score float64
				for j := first; j < first+d; j++ {
					score += value(i, j) * value(key, h+j)
				}
				weight := math.Exp(score / math.Sqrt(float64(d)))
				total += weight
				for j := first; j < first+d; j++ {
					out[i][j] += weight * value(key, 2*h+j)
				}
			}
			for j := first; j < first+d; j++ {
				out[i][j] /= total
			}
		}
	}
	return out
}

func TestAttention(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		a, qkv := g.attention()
		want := naiveAttention(a, qkv, qkv, 0)
		checkBoth(t, g.matrix(qkv.Rows, qkv.Cols/3, 1), 1e-5,
			func(dst Matrix) { a.Forward(dst, qkv) }, func(i, j int) float64 { return want[i][j] })
	})
}

func TestAttentionBackwardEqualsFiniteDifferences(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		a, qkv := g.attention()
		grad, direction, dqkv := g.matrix(qkv.Rows, qkv.Cols/3, 1), g.matrix(qkv.Rows, qkv.Cols, 1), g.matrix(qkv.Rows, qkv.Cols, 1)
		a.Backward(dqkv, grad, qkv)

		const h = 1e-5
		above, below := naiveAttention(a, qkv, direction, h), naiveAttention(a, qkv, direction, -h)
		var got, want float64
		for i := range qkv.Rows {
			for j := range grad.Cols {
				want += at(grad, i, j, false) * (above[i][j] - below[i][j]) / (2 * h)
			}
			for j := range qkv.Cols {
				got += at(dqkv, i, j, false) * at(direction, i, j, false)
			}
		}
		if !(math.Abs(got-want) <= 1e-3) {
			t.Fatalf("the derivative along a direction is %v, want %v", got, want)
		}
	})
}
