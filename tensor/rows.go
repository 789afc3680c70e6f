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
		w.geluRow(w.gelu, dst.Row(i), x.Row(i))
	}
	w.release()
}

func (w *worker) geluRow(gelu kernel, dst, x []float32) {
	w.p.c, w.p.a, w.p.n = dst, x, len(x)
	w.pick(gelu, geluGo)(&w.p)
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

// AddRows adds each row of x to sum.
func AddRows(sum []float32, x Matrix) {
	x.mustBe(x.Rows, len(sum))
	w := newWorker(active())
	for i := range x.Rows {
		w.addRow(sum, sum, x.view().row(i, len(sum)))
	}
	w.release()
}

// addRow sets dst = a + b, and returns its sum.
func (w *worker) addRow(dst, a, b []float32) float32 {
	whole := len(a) &^ (w.lanes - 1)
	w.p.c, w.p.a, w.p.b, w.p.n = dst, a, b, whole
	w.addSum(&w.p)
	sum := w.p.x
	for i := whole; i < len(a); i++ {
		dst[i] = a[i] + b[i]
		sum += dst[i]
	}
	return sum
}

// MulAdd sets dst = a·b + c, element by element. c may be empty, and dst may be any of them.
func MulAdd(dst, a, b, c Matrix) {
	rows, cols := dst.shape(false)
	a.mustBe(rows, cols)
	b.mustBe(rows, cols)
	if c.Rows > 0 {
		c.mustBe(rows, cols)
	}
	w := newWorker(active())
	for i := range rows {
		w.affineRow(dst.view().row(i, cols), a.view().row(i, cols), 0, 1, b.view().row(i, cols), w.viewOrZeros(&c, cols).row(i, cols))
	}
	w.release()
}

// affineRow sets dst = (x − shift)·scale·gain + bias.
func (w *worker) affineRow(dst, x []float32, shift, scale float32, gain, bias []float32) {
	p := &w.p
	p.c, p.a, p.x, p.y, p.b, p.init, p.n = dst, x, shift, scale, gain, bias, len(x)
	w.pick(w.normalize, normalizeGo)(p)
}

func (w *worker) viewOrZeros(m *Matrix, cols int) view {
	if m.Rows == 0 {
		return view{data: w.zeros(cols)}
	}
	return m.view()
}

// Rotate applies rotary position embeddings (Su et al., 2021) to x. Row i of turns
// has the cosines and then the sines of token i's angles, and is as long as a head.
// In each head, element j of the first half turns with element j of the second. With
// back, they turn the other way, which is also the backward pass.
func Rotate(x, turns Matrix, back bool) {
	rows, cols := x.shape(false)
	if turns.mustBe(rows, turns.Cols); turns.Cols == 0 || turns.Cols%2 != 0 || cols%turns.Cols != 0 {
		panic("tensor: the angles do not fit the heads")
	}
	w := newWorker(active())
	p := &w.p
	p.n, p.rows, p.x = turns.Cols/2, cols/turns.Cols, 1
	if back {
		p.x = -1
	}
	for i := range rows {
		p.c, p.a, p.b = x.Row(i), turns.Row(i), turns.Row(i)[p.n:]
		w.pick(w.rotate, rotateGo)(p)
	}
	w.release()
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
		w.softmaxColumns(w.softmax, &w.scores, 1)
		w.copyTransposed(part, w.scores.Columns(0, part.Rows))
	}
	w.release()
}

// softmaxColumns takes the softmax of scale·x down each column, so that a lane
// is a column and nothing is summed across lanes. x is whole vectors wide.
func (w *worker) softmaxColumns(softmax kernel, x *Matrix, scale float32) {
	w.p.c, w.p.cStride, w.p.n, w.p.x = x.Data, x.Stride, x.Rows, scale*math.Log2E
	softmax(&w.p)
}
