package tensor

import "math"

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
	for i := 0; i < x.Rows && x.Cols > 0; i += rowGroup {
		rows := dst.view().from(i, 0)
		w.normRows(rows, rows, x.view().from(i, 0), w.viewOrZeros(&residual, x.Cols).from(i, 0), min(rowGroup, x.Rows-i), n)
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

// rowGroup is how many rows take each step of a norm or a rounding together. Each
// step waits for a sum over the row, and the other rows fill that time.
const rowGroup = 4

// normRows sets sum = x + residual and dst = n(sum), for up to rowGroup rows.
func (w *worker) normRows(dst, sum, x, residual view, rows int, n *Norm) {
	var means, scales [rowGroup]float32
	cols := len(n.Gain)
	for i := range rows {
		means[i] = w.addRow(sum.row(i, cols), x.row(i, cols), residual.row(i, cols)) / float32(cols)
	}
	for i := range rows {
		scales[i] = w.inverseDeviation(sum.row(i, cols), means[i], n.Epsilon)
	}
	for i := range rows {
		w.affineRow(dst.row(i, cols), sum.row(i, cols), means[i], scales[i], n.Gain, n.Bias)
	}
}

func (w *worker) inverseDeviation(x []float32, mean, epsilon float32) float32 {
	w.p.a, w.p.x, w.p.n = x, mean, len(x)
	w.pick(w.deviation, deviationGo)(&w.p)
	return float32(1 / math.Sqrt(float64(w.p.y/float32(len(x))+epsilon)))
}

// Backward turns grad, the gradient dy at the norm's output, into that at its input x:
//
//	(g − mean(g) − x̂·mean(g·x̂))/σ,  where g = dy·Gain and x̂ = (x − mean(x))/σ.
//
// Unless own is nil, it adds the gradients at Gain and Bias to own's.
func (n *Norm) Backward(grad, x Matrix, own *Norm) {
	grad.mustBe(x.shape(false))
	n.check(x, Matrix{})
	if own != nil {
		own.check(x, Matrix{})
	}
	w := newWorker(active())
	w.grad.Resize(3, x.Cols)
	normed, scratch, ones, zeros, size := w.grad.Row(0), w.grad.Row(1), w.grad.Row(2), w.zeros(x.Cols), float32(x.Cols)
	fill(ones, 1)
	for i := range x.Rows {
		g := grad.Row(i)
		mean := w.addRow(normed, x.Row(i), zeros) / size
		scale := w.inverseDeviation(normed, mean, n.Epsilon)
		w.affineRow(normed, normed, mean, scale, ones, zeros)
		if own != nil {
			w.affineRow(own.Gain, g, 0, 1, normed, own.Gain)
			w.addRow(own.Bias, own.Bias, g)
		}
		w.affineRow(g, g, 0, 1, n.Gain, zeros)
		w.affineRow(scratch, g, 0, 1, normed, zeros)
		meanG, slope := w.addRow(g, g, zeros)/size, w.addRow(scratch, scratch, zeros)/size
		w.affineRow(g, g, meanG, scale, ones, zeros)
		w.affineRow(g, normed, 0, -slope*scale, ones, g)
	}
	w.release()
}
