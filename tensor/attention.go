package tensor

import "math"

// Range is the half-open range of tokens [Start, End).
type Range struct{ Start, End int }

// Attention is multi-head self-attention over one sequence of n tokens. Each
// head takes its share of the columns, d in number, and computes
//
//	softmax(Q·Kᵀ/√d)·V
//
// over the tokens that each token sees. That is 4n² operations a column, on the
// calling goroutine.
type Attention struct {
	Heads int
	// Visible[i] holds the tokens that token i sees, at least one. If Visible is
	// nil, each sees all.
	Visible [][]Range
}

// hidden is a score that gets no weight. Unlike −∞, it can be subtracted from itself.
const hidden = -1e30

// Forward sets dst, n×h, from qkv, n×3h: queries, keys and values side by side.
func (a Attention) Forward(dst, qkv Matrix) {
	w := newWorker(active())
	mask := a.prepare(w, dst, qkv)
	for head := 0; head < a.Heads && dst.Rows > 0; head++ {
		q, k, v := a.split(qkv, head)
		weights := w.attend(q, k, mask)
		w.gemm(dst.Columns(head*q.Cols, (head+1)*q.Cols), Matrix{}, weights, true, v, false)
	}
	w.release()
}

// Backward sets dqkv, the gradient at the input qkv, from grad, that at the
// output. It computes the attention weights again, which costs less than keeping them.
func (a Attention) Backward(dqkv, grad, qkv Matrix) {
	dqkv.mustBe(qkv.shape(false))
	w := newWorker(active())
	mask := a.prepare(w, grad, qkv)
	for head := 0; head < a.Heads && grad.Rows > 0; head++ {
		q, k, v := a.split(qkv, head)
		dq, dk, dv := a.split(dqkv, head)
		dout := grad.Columns(head*q.Cols, (head+1)*q.Cols)
		weights := w.attend(q, k, mask)
		w.gemm(dv, Matrix{}, weights, false, dout, false)

		// Through the softmax: dscore = weight·(dweight − Σ weight·dweight), down each column.
		n := q.Rows
		w.grad.Resize(n+1, weights.Stride)
		w.gemm(w.grad.Slice(0, n), Matrix{}, v, false, dout, true)
		dscores, sums, scale := w.grad.window(0, 0, n, n), w.grad.Row(n)[:n], scoreScale(q)
		clear(sums)
		for key := range n {
			weight, d := weights.Row(key)[:n], dscores.Row(key)[:n]
			for i := range sums {
				sums[i] += weight[i] * d[i]
			}
		}
		for key := range n {
			weight, d := weights.Row(key)[:n], dscores.Row(key)[:n]
			for i, sum := range sums {
				d[i] = weight[i] * (d[i] - sum) * scale
			}
		}
		w.gemm(dq, Matrix{}, dscores, true, k, false)
		w.gemm(dk, Matrix{}, dscores, false, q, false)
	}
	w.release()
}

// prepare checks the shapes and returns what to add to the scores, a key a row.
func (a Attention) prepare(w *worker, out, qkv Matrix) Matrix {
	n, cols := out.shape(false)
	qkv.mustBe(n, 3*cols)
	if a.Heads <= 0 || cols == 0 || cols%a.Heads != 0 || a.Visible != nil && len(a.Visible) != n {
		panic("tensor: the heads or the mask do not fit the sequence")
	}
	if a.Visible == nil {
		return Matrix{}
	}
	w.mask.Resize(n, roundUp(n, w.lanes))
	for i := range w.mask.Data {
		w.mask.Data[i] = hidden
	}
	for query, ranges := range a.Visible {
		for _, r := range ranges {
			for key := r.Start; key < r.End; key++ {
				w.mask.Data[key*w.mask.Stride+query] = 0
			}
		}
	}
	return w.mask
}

func (a Attention) split(qkv Matrix, head int) (q, k, v Matrix) {
	h := qkv.Cols / 3
	d := h / a.Heads
	return qkv.window(0, head*d, qkv.Rows, d), qkv.window(0, h+head*d, qkv.Rows, d), qkv.window(0, 2*h+head*d, qkv.Rows, d)
}

func scoreScale(q Matrix) float32 { return float32(1 / math.Sqrt(float64(q.Cols))) }

// attend returns the attention weights, transposed: a key a row.
func (w *worker) attend(q, k, mask Matrix) Matrix {
	w.scores.Resize(k.Rows, roundUp(q.Rows, w.lanes))
	w.gemm(w.scores, mask, k, false, q, true)
	w.softmaxColumns(w.scores, scoreScale(q))
	return w.scores.Columns(0, q.Rows)
}

// gemm is multiply for a right operand that is not packed yet.
func (w *worker) gemm(c, init, a Matrix, transA bool, b Matrix, transB bool) {
	w.pack(&w.packed, b, transB)
	w.multiply(c, init, a, transA, &w.packed)
}
