package tensor

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// BLAS is gonum's float32 BLAS with this package's Sgemm:
//
//	blas32.Use(tensor.BLAS{})
type BLAS struct{ gonum.Implementation }

// Sgemm sets c to alpha·a·b + beta·c, where a is m×k and b is k×n after any
// transposition.
func (BLAS) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	op := Op{TransA: isTransposed(tA), TransB: isTransposed(tB), Add: beta != 0}
	left, right, result := Matrix{m, k, lda, a}, Matrix{k, n, ldb, b}, Matrix{m, n, ldc, c}
	if op.TransA {
		left.Rows, left.Cols = k, m
	}
	if op.TransB {
		right.Rows, right.Cols = n, k
	}
	if result.mustBe(m, n); m == 0 || n == 0 {
		return
	}
	if alpha == 0 { // a and b are not to be read
		left, right, op.TransA, op.TransB = Matrix{Rows: m}, Matrix{Cols: n}, false, false
	}
	w := newWorker(active())
	w.pack(&w.packed, right, op)
	scale(w.packed.data, alpha)
	for i := 0; i < m && op.Add; i++ {
		scale(result.Row(i), beta)
	}
	product{kernels: w.kernels, c: result, a: left, transA: op.TransA, b: &w.packed, Epilogue: Epilogue{Add: op.Add}}.start()
	w.release()
}

func isTransposed(t blas.Transpose) bool {
	if t != blas.NoTrans && t != blas.Trans && t != blas.ConjTrans {
		panic("tensor: illegal transpose")
	}
	return t != blas.NoTrans
}

func scale(x []float32, by float32) {
	if by != 1 {
		gonum.Implementation{}.Sscal(len(x), by, x, 1)
	}
}
