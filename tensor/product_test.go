package tensor

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"pgregory.net/rapid"
)

func (g generator) operand(rows, cols int, transposed bool, deviation float64) Matrix {
	if transposed {
		rows, cols = cols, rows
	}
	return g.matrix(rows, cols, deviation)
}

func (g generator) shape() (m, k, n int) {
	if g.IntN(10) == 0 {
		return g.size(20), blockDepth + g.size(900), g.size(20)
	}
	return g.size(30), g.size(50), g.size(150)
}

func dotAt(a, b Matrix, op Op, depth, i, j int) (sum float64) {
	for k := range depth {
		x, y := float32(at(a, i, k, op.TransA)), float32(at(b, k, j, op.TransB))
		if op.BFloat16 && FastBFloat16() {
			x, y = unpair(pair(x, y))
		}
		sum += float64(x) * float64(y)
	}
	return sum
}

func TestGemm(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		m, k, n := g.shape()
		op := Op{g.bool(), g.bool(), g.bool(), g.bool()}
		a, b, c := g.operand(m, k, op.TransA, 1), g.operand(k, n, op.TransB, 0.1), g.matrix(m, n, 1)
		checkBoth(t, c, 1e-5, func(dst Matrix) { Gemm(dst, a, b, op) }, func(i, j int) float64 {
			if op.Add {
				return at(c, i, j, false) + dotAt(a, b, op, k, i, j)
			}
			return dotAt(a, b, op, k, i, j)
		})
	})
}

func TestEpilogueEqualsItsSteps(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		m, k, n := g.shape()
		a, b, got := g.matrix(m, k, 1), g.matrix(n, k, 0.1), g.matrix(m, n, 1)
		e := Epilogue{
			Bias: g.vector(n), GELU: true, Residual: g.matrix(m, n, 1),
			Norm: &Norm{g.vector(n), g.vector(n), 1e-5}, Quantize: new(Quantized),
		}
		var packed Packed
		packed.Pack(b, true)
		Mul(got, a, &packed, e)

		want := New(m, n)
		for i := range m {
			copy(want.Row(i), e.Bias)
		}
		Gemm(want, a, b, Op{TransB: true, Add: true})
		GELU(want, want)
		e.Norm.Apply(want, want, e.Residual)
		check(t, "fused", got, 0, func(i, j int) float64 { return at(want, i, j, false) })
		check(t, "quantised", got, 1e-6, func(i, j int) float64 {
			x, rounded := at(got, i, j, false), e.Quantize.at(i, j)
			if step := float64(e.Quantize.scales[2*i]); math.Abs(x-rounded) <= 0.501*step {
				return x
			}
			return rounded
		})
	})
}

func TestGateAndKeptSum(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		m, k, n := g.shape()
		a, b, got, sum := g.matrix(m, k, 1), g.matrix(2*n, k, 0.1), g.matrix(m, 2*n, 1), g.matrix(m, n, 1)
		before, norm, op := clone(sum), &Norm{g.vector(n), g.vector(n), 1e-5}, Op{TransB: true, BFloat16: true}
		var packed Packed
		packed.PackBFloat16(b, true)
		Mul(got, a, &packed, Epilogue{GELU: true, Gated: true, Norm: norm, Residual: sum, KeepSum: true})
		check(t, "sum", sum, 2e-3, func(i, j int) float64 {
			return at(before, i, j, false) + exactGELU(dotAt(a, b, op, k, i, j))*dotAt(a, b, op, k, i, n+j)
		})
		norm.Apply(sum, sum, Matrix{})
		check(t, "norm", sum, 0, func(i, j int) float64 { return at(got, i, j, false) })
	})
}

func TestSgemmEqualsGonum(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		m, k, n := g.shape()
		trans := []blas.Transpose{blas.NoTrans, blas.Trans, blas.ConjTrans}
		tA, tB := trans[g.IntN(3)], trans[g.IntN(3)]
		factors := []float32{0, 1, -0.5}
		alpha, beta := factors[g.IntN(3)], factors[g.IntN(3)]
		a, b := g.operand(m, k+1, tA != blas.NoTrans, 1), g.operand(k+1, n, tB != blas.NoTrans, 0.1)
		got := g.matrix(m, n, 1)
		want := clone(got)
		run := func(impl blas.Float32, c Matrix) {
			impl.Sgemm(tA, tB, m, n, k, alpha, a.Data, max(1, a.Stride), b.Data, max(1, b.Stride), beta, c.Data, max(1, c.Stride))
		}
		run(BLAS{}, got)
		run(gonum.Implementation{}, want)
		check(t, "Sgemm", got, 1e-5, func(i, j int) float64 { return at(want, i, j, false) })
	})
}

func TestRowsDependOnNothingElse(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	g := generator{rand.New(rand.NewPCG(1, 2))}
	a, b := g.matrix(203, 400, 1), g.matrix(210, 400, 1)
	var q Quantized
	b8 := PackInt8(b)
	for name, multiply := range map[string]func(c, a Matrix){
		"float32":  func(c, a Matrix) { Gemm(c, a, b, Op{TransB: true}) },
		"bfloat16": func(c, a Matrix) { Gemm(c, a, b, Op{TransB: true, BFloat16: true}) },
		"int8":     func(c, a Matrix) { q.Set(a, b8); MulInt8(c, &q, b8, Epilogue{}) },
	} {
		want := New(a.Rows, b.Rows)
		for i := range a.Rows {
			multiply(want.Slice(i, i+1), a.Slice(i, i+1))
		}
		for _, threads := range []int{1, 2, 7} {
			runtime.GOMAXPROCS(threads)
			for _, rows := range []int{fewRows, a.Rows} {
				got := New(rows, b.Rows)
				if multiply(got, a.Slice(0, rows)); !slices.Equal(got.Data, want.Slice(0, rows).Data) {
					t.Errorf("%s of %d rows on %d threads differs from a row at a time", name, rows, threads)
				}
			}
		}
	}
}

func TestWrongShapesPanic(t *testing.T) {
	short := Matrix{4, 4, 4, make([]float32, 15)}
	for name, f := range map[string]func(){
		"inner size": func() { Gemm(New(2, 2), New(2, 3), New(4, 2), Op{}) },
		"result":     func() { Gemm(New(2, 3), New(2, 3), New(3, 2), Op{}) },
		"short a":    func() { Gemm(New(4, 4), short, New(4, 4), Op{}) },
		"short b":    func() { Gemm(New(4, 4), New(4, 4), short, Op{}) },
		"short c":    func() { Gemm(short, New(4, 4), New(4, 4), Op{}) },
		"stride":     func() { GELU(New(2, 4), Matrix{2, 4, 1 << 30, make([]float32, 8)}) },
		"norm":       func() { new(Norm).Apply(New(1, 16), New(1, 16), Matrix{}) },
		"heads":      func() { Attention{Heads: 3}.Forward(New(2, 16), New(2, 48)) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s: no panic", name)
				}
			}()
			f()
		}()
	}
}

type taskFunc func(int)

func (f taskFunc) Run(part int) { f(part) }

func TestParallelRunsEachPartOnceForManyCallers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for n := range 30 {
				runs := make([]atomic.Int32, n*n)
				Parallel(n, taskFunc(func(i int) {
					Parallel(n, taskFunc(func(j int) { runtime.Gosched(); runs[i*n+j].Add(1) }))
				}))
				for i := range runs {
					if got := runs[i].Load(); got != 1 {
						t.Errorf("part %d of %d ran %d times", i, n*n, got)
					}
				}
			}
		})
	}
	callers.Wait()
}

func TestUnknownKernelsAreRefused(t *testing.T) {
	before := Kernels()
	if err := UseKernels("mmx"); err == nil || Kernels() != before {
		t.Errorf("UseKernels: %v, and now %s", err, Kernels())
	}
}
