package tensor

import "math"

// pick returns a row kernel if the row, of w.p.n elements, is whole vectors, and
// else its twin.
func (w *worker) pick(fast, twin kernel) kernel {
	if w.p.n&(w.lanes-1) != 0 {
		return twin
	}
	return fast
}

// GELU sets dst to x·Φ(x), where Φ is the normal distribution function: the
// exact form, not the one with tanh, within 3e-7 of 1 or of x. dst may be x.
func GELU(dst, x Matrix) {
	dst.mustBe(x.shape(false))
	w := newWorker(active())
	for i := range x.Rows {
		w.geluRow(dst.Row(i), x.Row(i))
	}
	w.release()
}

func (w *worker) geluRow(dst, x []float32) {
	w.p.c, w.p.a, w.p.n = dst, x, len(x)
	w.pick(w.gelu, geluGo)(&w.p)
}

// GELUBackward turns grad, the gradient at the output of [GELU], into that at
// its input x.
func GELUBackward(grad, x Matrix) {
	grad.mustBe(x.shape(false))
	w := newWorker(active())
	for i := range x.Rows {
		w.p.c, w.p.b, w.p.a, w.p.n = grad.Row(i), grad.Row(i), x.Row(i), x.Cols
		w.pick(w.geluGrad, geluGradGo)(&w.p)
	}
	w.release()
}

// Norm is layer normalisation. It turns a row x into
//
//	(x − mean(x)) / √(variance(x) + Epsilon) · Gain + Bias.
type Norm struct {
	Gain, Bias []float32
	Epsilon    float32
}

// Apply sets each row of dst to the normalised sum of those of x and residual.
// residual may be empty, and dst may be either.
func (n *Norm) Apply(dst, x, residual Matrix) {
	dst.mustBe(x.shape(false))
	n.check(x, residual)
	w := newWorker(active())
	for i := range x.Rows {
		w.normRow(dst.Row(i), x.Row(i), residual, i, n)
	}
	w.release()
}

func (n *Norm) check(x, residual Matrix) {
	if len(n.Gain) != x.Cols || len(n.Bias) != x.Cols {
		panic("tensor: a norm of the wrong length")
	}
	if residual.Rows > 0 {
		residual.mustBe(x.Rows, x.Cols)
	}
}

func (w *worker) normRow(dst, x []float32, residual Matrix, row int, n *Norm) {
	p := &w.p
	p.c, p.a, p.n = dst, x, len(x)
	if residual.Rows > 0 {
		p.b = residual.Row(row)
	} else {
		w.zeroRow = grow(w.zeroRow, len(x))
		p.b = w.zeroRow
	}
	w.pick(w.addSum, addSumGo)(p)
	p.a, p.x = dst, p.x/float32(len(x))
	w.pick(w.deviation, deviationGo)(p)
	p.y = float32(1 / math.Sqrt(float64(p.y/float32(len(x))+n.Epsilon)))
	p.b, p.init = n.Gain, n.Bias
	w.pick(w.normalize, normalizeGo)(p)
}

// Softmax replaces each row of x by exp(x) / Σexp(x). What would be less than
// 2⁻⁶⁰ of a row's greatest value is zero.
func Softmax(x Matrix) {
	if rows, cols := x.shape(false); rows == 0 || cols == 0 {
		return
	}
	w := newWorker(active())
	for start := 0; start < x.Rows; start += w.lanes {
		part := x.Slice(start, min(start+w.lanes, x.Rows))
		w.scores.Resize(x.Cols, w.lanes)
		clear(w.scores.Data)
		w.copyTransposed(w.scores, part)
		w.softmaxColumns(w.scores, 1)
		w.copyTransposed(part, w.scores.Columns(0, part.Rows))
	}
	w.release()
}

// softmaxColumns takes the softmax of scale·x down each column, so that a lane
// is a column and nothing is summed across lanes. x is whole vectors wide.
func (w *worker) softmaxColumns(x Matrix, scale float32) {
	w.p.c, w.p.cStride, w.p.n, w.p.x = x.Data, x.Stride, x.Rows, scale*math.Log2E
	w.softmax(&w.p)
}
