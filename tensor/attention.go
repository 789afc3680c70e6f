package tensor

import (
	"math"
	"sync"
)

// Range is the half-open range of tokens [Start, End).
type Range struct{ Start, End int }

func (r Range) len() int { return r.End - r.Start }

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
	w.pack(&w.packed, q.Slice(0, a.out.Rows), Op{TransB: true, BFloat16: a.BFloat16 && a.size%2 == 0})
	tiles, softmax, fold := w.tile, w.softmax, 1 // fold is how many values an element holds
	if w.packed.paired {
		k, tiles, softmax, fold = w.pairedColumns(&w.left, k), w.pairs.tile, w.pairs.softmaxPairs, 2
	}
	values, depth := w.rightOperand(&w.operands[0], v, w.packed.paired), a.size/fold

	for first := 0; first < a.out.Rows; first += w.width() {
		queries, qT := Range{first, min(first+w.width(), a.out.Rows)}, w.packed.panel(first)
		keys := a.reach(queries)
		w.scores.Resize(roundUp(keys.len(), fold), qT.Cols)
		mask, scores := a.mask(w, queries, keys), w.scores.view()
		for i := range heads.len() {
			head := heads.Start + i
			w.multiply(tiles, scores, a.biased(w, mask, head, queries, keys),
				k.view().from(keys.Start, i*depth), qT.view().from(i*depth, 0), size{keys.len(), depth, qT.Cols, false})
			fill(scores.data[keys.len()*scores.stride:], hidden) // an odd key's partner
			w.softmaxColumns(softmax, &w.scores, a.scale())
			w.multiply(tiles, a.out.view().from(first, head*a.size), view{},
				scores, values.from(keys.Start/fold, i*a.size), size{queries.len(), w.scores.Rows / fold, a.size, true})
		}
	}
}

func (a *attending) backward(w *worker, heads Range) {
	q, k, v := a.columns(a.qkv, heads)
	dq, dk, dv := a.columns(a.dqkv, heads)
	dout := a.out.Columns(heads.Start*a.size, heads.End*a.size)
	w.pack(&w.packed, q.Slice(0, dout.Rows), Op{TransB: true})
	w.pack(&w.packedGrad, dout, Op{TransB: true})
	rightQ, rightK, rightDout := w.rightOperand(&w.operands[0], q, false), w.rightOperand(&w.operands[1], k, false), w.rightOperand(&w.operands[2], dout, false)

	for first := 0; first < dout.Rows; first += w.width() {
		queries := Range{first, min(first+w.width(), dout.Rows)}
		keys := a.reach(queries)
		mask, qT, doutT := a.mask(w, queries, keys), w.packed.panel(first), w.packedGrad.panel(first)
		w.scores.Resize(keys.len(), qT.Cols)
		w.grad.Resize(keys.len(), qT.Cols)
		weights, dscores := w.scores.view(), w.grad.view()
		toScores, toKeys := size{keys.len(), a.size, qT.Cols, false}, size{keys.len(), queries.len(), a.size, false}
		for i := range heads.len() {
			head, col := heads.Start+i, i*a.size
			w.multiply(w.tile, weights, a.biased(w, mask, head, queries, keys), k.view().from(keys.Start, col), qT.view().from(col, 0), toScores)
			w.softmaxColumns(w.softmax, &w.scores, a.scale())
			sum := dv.view().from(keys.Start, col)
			w.multiply(w.tile, sum, sum, weights, rightDout.from(first, col), toKeys)

			w.multiply(w.tile, dscores, view{}, v.view().from(keys.Start, col), doutT.view().from(col, 0), toScores)
			w.p.a, w.p.c, w.p.cStride, w.p.n, w.p.x = weights.data, dscores.data, dscores.stride, keys.len(), a.scale()
			w.softmaxGrad(&w.p)
			a.addBiasGrad(head, dscores, queries, keys)
			w.multiply(w.tile, dq.view().from(first, col), view{}, dscores, rightK.from(keys.Start, col), size{queries.len(), keys.len(), a.size, true})
			sum = dk.view().from(keys.Start, col)
			w.multiply(w.tile, sum, sum, dscores, rightQ.from(first, col), toKeys)
		}
	}
}

// rightOperand returns a copy of x, in dst's memory, from which whole vectors can be
// read at any column. Its stride spreads the rows over the sets of the cache.
func (w *worker) rightOperand(dst *Matrix, x Matrix, paired bool) view {
	const line = cacheLine / 4
	stride := (ceilDiv(x.Cols, line) + 1 | 1) * line
	if paired {
		dst.Resize(ceilDiv(x.Rows, 2), stride)
		w.pairRows(*dst, x)
	} else {
		dst.Resize(x.Rows, stride)
		dst.Columns(0, x.Cols).Copy(x)
	}
	return dst.view()
}
