package tensor

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func (g generator) attention() (a Attention, qkv Matrix) {
	n := g.size(40)
	if g.IntN(10) == 0 {
		n += maxWidth
	}
	a.Heads = 1 + g.IntN(2)
	if g.bool() {
		a.Window = g.IntN(10)
	}
	if g.bool() {
		a.Bias = g.matrix(a.Heads, 1+2*g.IntN(8), 1)
	}
	for i, soft := 0, g.bool(); soft && i < n; i++ {
		a.Positions = append(a.Positions, g.Int32N(30))
	}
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
				distance := key - i
				if a.Positions != nil {
					distance = int(a.Positions[key] - a.Positions[i])
				}
				if a.Window > 0 && max(distance, -distance) > a.Window {
					continue
				}
				var score float64
				if r := a.Bias.Cols / 2; a.Bias.Rows > 0 {
					// The bias moves in the direction of its own values.
					score = (1 + shift) * at(a.Bias, first/d, r+min(max(distance, -r), r), false) * math.Sqrt(float64(d))
				}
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
		tolerance := 1e-5
		if a.BFloat16 = g.bool(); a.BFloat16 && FastBFloat16() {
			tolerance = 2e-2
		}
		checkBoth(t, g.matrix(max(0, qkv.Rows-g.IntN(2)*g.IntN(9)), qkv.Cols/3, 1), tolerance,
			func(dst Matrix) { a.Forward(dst, qkv) }, func(i, j int) float64 { return want[i][j] })
	})
}

func TestAttentionBackwardEqualsFiniteDifferences(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		a, qkv := g.attention()
		grad, direction, dqkv := g.matrix(qkv.Rows, qkv.Cols/3, 1), g.matrix(qkv.Rows, qkv.Cols, 1), g.matrix(qkv.Rows, qkv.Cols, 1)
		a.BiasGrad = New(a.Bias.Rows, a.Bias.Cols)
		a.Backward(dqkv, grad, qkv)

		const h = 1e-5
		above, below := naiveAttention(a, qkv, direction, h), naiveAttention(a, qkv, direction, -h)
		var got, want float64
		for i, x := range a.BiasGrad.Data {
			got += float64(x) * at(a.Bias, i/a.Bias.Cols, i%a.Bias.Cols, false)
		}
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
