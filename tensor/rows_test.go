package tensor

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func exactGELU(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 }

func TestGELU(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		x := g.matrix(g.size(5), g.size(200), math.Pow(10, float64(g.IntN(4)-1)))
		checkBoth(t, x, 3e-7, func(dst Matrix) { GELU(dst, dst) }, func(i, j int) float64 { return exactGELU(at(x, i, j, false)) })

		grad := g.matrix(x.Rows, x.Cols, 1)
		checkBoth(t, grad, 2e-5, func(dst Matrix) { GELUBackward(dst, x) }, func(i, j int) float64 {
			const h = 1e-5
			return at(grad, i, j, false) * (exactGELU(at(x, i, j, false)+h) - exactGELU(at(x, i, j, false)-h)) / (2 * h)
		})
	})
}

func TestNorm(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		rows, cols := g.size(5), g.size(200)
		x, norm := g.matrix(rows, cols, 3), Norm{g.vector(cols), g.vector(cols), 1e-2}
		var residual Matrix
		if g.bool() {
			residual = g.matrix(rows, cols, 1)
		}
		sum := func(i, j int) float64 {
			if residual.Rows == 0 {
				return at(x, i, j, false)
			}
			return at(x, i, j, false) + at(residual, i, j, false)
		}
		checkBoth(t, x, 1e-5, func(dst Matrix) { norm.Apply(dst, dst, residual) }, func(i, j int) float64 {
			var mean, square float64
			for k := range cols {
				mean, square = mean+sum(i, k)/float64(cols), square+sum(i, k)*sum(i, k)/float64(cols)
			}
			return (sum(i, j)-mean)/math.Sqrt(square-mean*mean+1e-2)*float64(norm.Gain[j]) + float64(norm.Bias[j])
		})
	})
}

func TestSoftmax(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		x := g.matrix(g.size(20), g.size(30), float64(1+g.IntN(50)))
		checkBoth(t, x, 1e-6, Softmax, func(i, j int) float64 {
			var sum float64
			for k := range x.Cols {
				sum += math.Exp(at(x, i, k, false) - at(x, i, j, false))
			}
			return 1 / sum
		})
	})
}
