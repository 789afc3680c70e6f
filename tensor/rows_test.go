package tensor

import (
	"math"
	"math/cmplx"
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

func TestRoughGELU(t *testing.T) {
	x, y := make([]float32, 1<<14), make([]float32, 1<<14)
	for i := range x {
		x[i] = float32(i-len(x)/2) / 1000
	}
	for _, k := range available {
		newWorker(k).geluRow(k.roughGELU, y, x)
		for i := range x {
			if want := exactGELU(float64(x[i])); !(math.Abs(float64(y[i])-want) <= 2e-4) {
				t.Fatalf("%s: at %v it is %v, want %v", k.name, x[i], y[i], want)
			}
		}
	}
}

func TestNormBackwardEqualsFiniteDifferences(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		cols := 4 + g.size(60)
		if g.bool() {
			cols = roundUp(cols, 16)
		}
		x, grad, norm := g.matrix(1, cols, 2), g.matrix(1, cols, 1), Norm{g.vector(cols), g.vector(cols), 0.1}
		normed := func(j, moved int, h float64) float64 {
			var mean, square float64
			values := make([]float64, cols)
			values[moved] = h
			for k := range values {
				values[k] += at(x, 0, k, false)
				mean, square = mean+values[k]/float64(cols), square+values[k]*values[k]/float64(cols)
			}
			return (values[j] - mean) / math.Sqrt(square-mean*mean+0.1)
		}
		got, own := clone(grad), New(2, cols)
		norm.Backward(got, x, &Norm{Gain: own.Row(0), Bias: own.Row(1)})
		check(t, "input", got, 1e-4, func(_, moved int) (slope float64) {
			for j, gain := range norm.Gain {
				slope += at(grad, 0, j, false) * float64(gain) * (normed(j, moved, 1e-5) - normed(j, moved, -1e-5)) / 2e-5
			}
			return slope
		})
		check(t, "gain and bias", own, 1e-5, func(i, j int) float64 { return at(grad, 0, j, false) * []float64{normed(j, 0, 0), 1}[i] })
	})
}

func TestElementwise(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		rows, cols := g.size(5), g.size(100)
		a, b, c := g.matrix(rows, cols, 1), g.matrix(rows, cols, 1), g.matrix(rows, cols, 1)
		checkBoth(t, c, 1e-6, func(dst Matrix) { MulAdd(dst, a, b, dst) }, func(i, j int) float64 {
			return at(a, i, j, false)*at(b, i, j, false) + at(c, i, j, false)
		})
		checkBoth(t, g.matrix(1, cols, 0), 1e-5, func(dst Matrix) { AddRows(dst.Row(0), a) }, func(_, j int) (sum float64) {
			for i := range rows {
				sum += at(a, i, j, false)
			}
			return sum
		})
		x := g.vector(g.size(10000))
		checkBoth(t, g.matrix(1, 1, 0), 1e-5, func(dst Matrix) { dst.Data[0] = float32(SumSquares(x)) }, func(_, _ int) (sum float64) {
			for _, v := range x {
				sum += float64(v * v)
			}
			return sum
		})
	})
}

func TestRotate(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		rows, half, back := g.size(5), max(1, g.size(40)), g.bool()
		x, turns := g.matrix(rows, 2*half*(1+g.IntN(3)), 1), g.matrix(rows, 2*half, 1)
		checkBoth(t, x, 1e-5, func(dst Matrix) { Rotate(dst, turns, back) }, func(i, j int) float64 {
			first := j - j%(2*half) + j%half
			turn := complex(at(turns, i, j%half, false), at(turns, i, half+j%half, false))
			if back {
				turn = cmplx.Conj(turn)
			}
			z := complex(at(x, i, first, false), at(x, i, first+half, false)) * turn
			return []float64{real(z), imag(z)}[(j-first)/half]
		})
	})
}

func TestAdamStep(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		s := AdamStep{GradScale: 0.5, Beta1: 0.8, Beta2: 0.9, Keep: 0.95, Rate: 0.1, Unbias: 2, Epsilon: 0.01}
		m := g.matrix(4, g.size(100), 1) // value, gradient, mean, variance
		MulAdd(m.Slice(3, 4), m.Slice(3, 4), m.Slice(3, 4), Matrix{})
		checkBoth(t, m, 1e-5, func(dst Matrix) { s.Apply(dst.Row(0), dst.Row(1), dst.Row(2), dst.Row(3)) }, func(i, j int) float64 {
			grad := 0.5 * at(m, 1, j, false)
			mean, variance := 0.8*at(m, 2, j, false)+0.2*grad, 0.9*at(m, 3, j, false)+0.1*grad*grad
			return []float64{0.95*at(m, 0, j, false) - 0.1*mean/(2*math.Sqrt(variance)+0.01), 0, mean, variance}[i]
		})
	})
}
