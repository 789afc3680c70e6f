package tensor

import (
	"math"
	"sync"
)

// Range is the half-open range of tokens [Start, End).
type Range struct{ Start, End int }

// Attention is multi-head self-attention over one sequence of n tokens. Each
// head takes its share of the columns, d in number, and computes
//
//	softmax(Q·Kᵀ/√d + bias)·V
//
// over the tokens that each token sees. That is 4n² operations a column, in memory
// that grows with n alone.
type Attention struct {
	Heads int
	// Visible[i] holds the tokens that token i sees, at least one. If Visible is
	// nil, each sees all.
	Visible [][]Range
	// Positions are what Window and Bias measure by. Nil stands for 0, 1, 2 and so on.
	Positions []int32
	// Window, unless zero, also hides the tokens that are more positions away.
	Window int
	// Bias, unless empty, has a row for each head, and a column for each distance
	// from a query to a key, from −r to r. Greater distances count as those.
	Bias Matrix
	// BiasGrad, unless empty, is where Backward adds the gradient at Bias.
	BiasGrad Matrix
	// BFloat16 lets Forward round the operands of its products, as [Op.BFloat16] does.
	BFloat16 bool
}

// Scores that get no weight. Unlike −∞, they can be subtracted from themselves. A token
// that sees nothing within its window falls back on the rest of what it sees.
const (
	hidden = -1e30
	tooFar = -1e20
)

// Forward sets dst, n×h, from qkv, n×3h: queries, keys and values side by side. If
// dst has fewer rows, it gets the first tokens' results.
func (a Attention) Forward(dst, qkv Matrix) { attending{Attention: a, out: dst, qkv: qkv}.start() }

// Backward sets dqkv, the gradient at the input qkv, from grad, that at the
// output. It computes the attention weights again, which costs less than keeping them.
func (a Attention) Backward(dqkv, grad, qkv Matrix) {
	dqkv.mustBe(qkv.shape(false))
	dqkv.Clear()
	attending{Attention: a, out: grad, qkv: qkv, dqkv: dqkv}.start()
}

// An attending is a pass of attention under way. Goroutines share out its heads. The
// scores are transposed, a key a row, and are made for one panel of queries at a time.
type attending struct {
	Attention
	out, qkv Matrix
	dqkv     Matrix // empty in the forward pass
	size     int    // of a head
	shares   int
}

var attendings = sync.Pool{New: func() any { return new(attending) }}

func (a attending) start() {
	queries, cols := a.out.shape(false)
	n := max(a.qkv.Rows, queries)
	a.qkv.mustBe(n, 3*cols)
	switch {
	case a.Heads <= 0 || cols == 0 || cols%a.Heads != 0:
		panic("tensor: the heads do not divide the columns")
	case a.Visible != nil && len(a.Visible) != n, a.Positions != nil && len(a.Positions) != n:
		panic("tensor: the mask or the positions do not fit the sequence")
	case queries == 0:
		return
	}
	a.size, a.shares = cols/a.Heads, min(a.Heads, shares(n, queries, 4*cols))
	shared := attendings.Get().(*attending)
	*shared = a
	Parallel(a.shares, shared)
	*shared = attending{}
	attendings.Put(shared)
}

// Run computes one share of the heads.
func (a *attending) Run(share int) {
	w, heads := newWorker(active()), Range{share * a.Heads / a.shares, (share + 1) * a.Heads / a.shares}
	if a.dqkv.Rows > 0 {
		a.backward(w, heads)
	} else {
		a.forward(w, heads)
	}
	w.release()
}

// columns returns those that belong to some heads, in each third of qkv.
func (a *attending) columns(qkv Matrix, heads Range) (q, k, v Matrix) {
	h, start, end := a.out.Cols, heads.Start*a.size, heads.End*a.size
	return qkv.Columns(start, end), qkv.Columns(h+start, h+end), qkv.Columns(2*h+start, 2*h+end)
}

func (a *attending) scale() float32 { return float32(1 / math.Sqrt(float64(a.size))) }

func (a *attending) forward(w *worker, heads Range) {
	q, k, v := a.columns(a.qkv, heads)
	out := a.out.Columns(heads.Start*a.size, heads.End*a.size)
	w.pack(&w.packed, q.Slice(0, out.Rows), Op{TransB: true, BFloat16: a.BFloat16 && a.size%2 == 0})
	paired, tiles, fold := w.packed.paired, w.tile, 1
	if paired {
		k, tiles, fold = w.pairedColumns(&w.left, k), w.pairs.tile, 2
	}
	v, depth := w.rightOperand(&w.operands[0], v, paired), a.size/fold

	for first := 0; first < out.Rows; first += w.width() {
		queries, panel := Range{first, min(first+w.width(), out.Rows)}, w.packed.panel(first)
		keys := a.reach(queries)
		mask, count := a.mask(w, queries, keys), keys.End-keys.Start
		w.scores.Resize(roundUp(count, fold), panel.Cols)
		scores, weights := w.scores.Slice(0, count), w.scores.window(0, 0, w.scores.Rows/fold, queries.End-first)
		for i := range heads.End - heads.Start {
			w.multiply(tiles, scores, a.biased(w, mask, heads.Start+i, queries, keys),
				k.window(keys.Start, i*depth, count, depth), false, panel.Slice(i*depth, (i+1)*depth))
			if paired {
				fill(w.scores.Data[len(scores.Data):], hidden) // the odd key's partner
				w.softmaxColumns(w.pairs.softmaxPairs, w.scores, a.scale())
			} else {
				w.softmaxColumns(w.softmax, scores, a.scale())
			}
			w.multiply(tiles, out.window(first, i*a.size, weights.Cols, a.size), Matrix{},
				weights, true, v.window(keys.Start/fold, i*a.size, weights.Rows, roundUp(a.size, w.lanes)))
		}
	}
}

func (a *attending) backward(w *worker, heads Range) {
	q, k, v := a.columns(a.qkv, heads)
	dq, dk, dv := a.columns(a.dqkv, heads)
	dout := a.out.Columns(heads.Start*a.size, heads.End*a.size)
	w.pack(&w.packed, q.Slice(0, dout.Rows), Op{TransB: true})
	w.pack(&w.packedGrad, dout, Op{TransB: true})
	q, k, dout = w.rightOperand(&w.operands[0], q, false), w.rightOperand(&w.operands[1], k, false), w.rightOperand(&w.operands[2], dout, false)

	for first := 0; first < dout.Rows; first += w.width() {
		queries := Range{first, min(first+w.width(), dout.Rows)}
		keys := a.reach(queries)
		mask, qT, doutT := a.mask(w, queries, keys), w.packed.panel(first), w.packedGrad.panel(first)
		w.scores.Resize(keys.End-keys.Start, qT.Cols)
		w.grad.Resize(keys.End-keys.Start, qT.Cols)
		weights, dscores := w.scores.Columns(0, queries.End-first), w.grad.Columns(0, queries.End-first)
		for i := range heads.End - heads.Start {
			start, end := i*a.size, (i+1)*a.size
			of := func(m Matrix, r Range) Matrix { return m.window(r.Start, start, r.End-r.Start, a.size) }
			padded := func(m Matrix, r Range) Matrix {
				return m.window(r.Start, start, r.End-r.Start, roundUp(a.size, w.lanes))
			}
			w.multiply(w.tile, w.scores, a.biased(w, mask, heads.Start+i, queries, keys), of(k, keys), false, qT.Slice(start, end))
			w.softmaxColumns(w.softmax, w.scores, a.scale())
			w.multiply(w.tile, of(dv, keys), of(dv, keys), weights, false, padded(dout, queries))

			w.multiply(w.tile, w.grad, Matrix{}, of(v, keys), false, doutT.Slice(start, end))
			w.p.a, w.p.c, w.p.cStride, w.p.n, w.p.x = w.scores.Data, w.grad.Data, w.grad.Stride, w.grad.Rows, a.scale()
			w.softmaxGrad(&w.p)
			a.addBiasGrad(heads.Start+i, dscores, queries, keys)
			w.multiply(w.tile, of(dq, queries), Matrix{}, dscores, true, padded(k, keys))
			w.multiply(w.tile, of(dk, keys), of(dk, keys), dscores, false, padded(q, queries))
		}
	}
}

// rightOperand returns a copy of x, in dst's memory, from which whole vectors can be
// read at any column. Its stride spreads the rows over the sets of the cache.
func (w *worker) rightOperand(dst *Matrix, x Matrix, paired bool) Matrix {
	const line = cacheLine / 4
	stride := (ceilDiv(x.Cols, line) + 1 | 1) * line
	if paired {
		dst.Resize(ceilDiv(x.Rows, 2), stride)
		w.pairRows(*dst, x)
	} else {
		dst.Resize(x.Rows, stride)
		dst.Columns(0, x.Cols).Copy(x)
	}
	return *dst
}
