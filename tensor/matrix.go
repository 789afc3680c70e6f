// Package tensor has the float32, bfloat16 and int8 arithmetic of a transformer: matrix
// products, softmax, layer normalisation, GELU and attention, on all cores.
//
// Most users need [Gemm], or [Mul] where the right operand is used again and
// again. [Op.BFloat16] and [MulInt8] trade a little accuracy for speed, and
// [BLAS] brings the products to gonum.
//
// The kernels are Go assembly for AVX2, AVX-512 and NEON, chosen at run time.
// Other machines, and the build tag purego, get portable ones on gonum. With
// one set of kernels, a row of a result depends only on that row of the input:
// not on the other rows, nor on the number of threads.
//
// Functions panic when shapes disagree, and do not allocate in the steady state.
package tensor

import (
	"fmt"
	"unsafe"
)

//go:generate go run ./internal/gen

// Matrix is a view of float32 values in row-major order: element (i, j) is
// Data[i*Stride+j]. The zero value is an empty matrix.
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float32
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix {
	var m Matrix
	m.Resize(rows, cols)
	return m
}

// Resize gives m a new shape, with no gap between rows. It keeps m's memory if
// that is large enough, and leaves the values undefined.
func (m *Matrix) Resize(rows, cols int) {
	*m = Matrix{rows, cols, cols, grow(m.Data, rows*cols)}
}

// Row returns row i. It shares m's memory.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols:m.Cols] }

// Slice returns the rows from start up to end. They share m's memory.
func (m Matrix) Slice(start, end int) Matrix { return m.window(start, 0, end-start, m.Cols) }

// Columns returns the columns from start up to end. They share m's memory.
func (m Matrix) Columns(start, end int) Matrix { return m.window(0, start, m.Rows, end-start) }

func (m Matrix) window(row, col, rows, cols int) Matrix {
	if min(row, col, rows, cols) < 0 || row+rows > m.Rows || col+cols > m.Cols {
		panic("tensor: slice out of range")
	}
	if rows == 0 || m.Cols == 0 {
		return Matrix{Rows: rows, Cols: cols}
	}
	size := (rows-1)*m.Stride + cols
	return Matrix{rows, cols, m.Stride, m.Data[row*m.Stride+col:][:size:size]}
}

// Copy sets m's values to those of src.
func (m Matrix) Copy(src Matrix) {
	src.mustBe(m.Rows, m.Cols)
	for i := range m.Rows {
		copy(m.view().row(i, m.Cols), src.view().row(i, m.Cols))
	}
}

// Clear sets m's values to zero.
func (m Matrix) Clear() {
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// mustBe checks m's shape, and that its Data holds it. The kernels check nothing.
func (m Matrix) mustBe(rows, cols int) {
	if m.Rows != rows || m.Cols != cols {
		panic(fmt.Sprintf("tensor: a matrix is %d×%d, want %d×%d", m.Rows, m.Cols, rows, cols))
	}
	if rows < 0 || cols < 0 || rows > 0 && cols > 0 &&
		(m.Stride < cols || len(m.Data) < cols || (len(m.Data)-cols)/m.Stride < rows-1) {
		panic(fmt.Sprintf("tensor: %d values with stride %d are no %d×%d matrix", len(m.Data), m.Stride, rows, cols))
	}
}

// shape returns m's rows and columns, or those of its transpose.
func (m Matrix) shape(transposed bool) (rows, cols int) {
	m.mustBe(m.Rows, m.Cols)
	if transposed {
		return m.Cols, m.Rows
	}
	return m.Rows, m.Cols
}

const cacheLine = 64

// grow returns s with length n, or if it is too small a new slice that starts a
// cache line.
func grow[T float32 | int32 | byte](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	size := int(unsafe.Sizeof(T(0)))
	s = make([]T, max(n, cap(s)+cap(s)/4)+cacheLine/size)
	return s[int(-uintptr(unsafe.Pointer(&s[0]))%cacheLine)/size:][:n]
}

func ceilDiv(n, by int) int { return (n + by - 1) / by }
func roundUp(n, to int) int { return ceilDiv(n, to) * to }
