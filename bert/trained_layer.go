package bert

import "github.com/ctimill/ctimill/tensor"

// A trainedLayer is a [layer] that keeps what its backward pass needs.
type trainedLayer struct {
	number  int // in the encoder
	linears [linears]trainedLinear
	norms   [2]trainedNorm

	qkv       tensor.Matrix // tokens × 3·hidden
	attended  tensor.Matrix // tokens × hidden
	middle    tensor.Matrix // tokens × hidden
	raised    tensor.Matrix // tokens × inner, before GELU; then as many columns of the gate, if any
	activated tensor.Matrix // tokens × inner
	out       tensor.Matrix // tokens × hidden
}

// gradients is the memory of the backward pass, which the layers use in turn.
type gradients struct {
	state    tensor.Matrix   // tokens × hidden: at a layer's output, then at its input
	stream   tensor.Matrix   // tokens × hidden: at the sum, if the architecture keeps it
	branch   tensor.Matrix   // tokens × hidden
	attended tensor.Matrix   // tokens × hidden
	wide     tensor.Matrix   // as raised, then tokens × 3·hidden
	biases   []tensor.Matrix // for each sequence, at the relative bias
}

// forward returns the layer's output for x (tokens × hidden), and what the next
// block is added to. residual is what its own first block is added to.
func (l *trainedLayer) forward(t *Trainer, x, residual tensor.Matrix) (out, next tensor.Matrix) {
	l.linears[qkv].forward(&l.qkv, x)
	l.attended.Resize(x.Rows, x.Cols)
	inParallel(len(t.seqs), func(s int) {
		t.turns.rotate(t.rows(l.qkv, s), t.model.arch, l.number, t.starts[s], false)
		l.attention(t, s).Forward(t.rows(l.attended, s), t.rows(l.qkv, s))
	})
	l.linears[output].forward(&l.norms[0].input, l.attended)
	residual = l.addAndNorm(t, 0, &l.middle, residual)

	l.linears[up].forward(&l.raised, l.middle)
	l.activate(t.model.config.Inner)
	l.linears[down].forward(&l.norms[1].input, l.activated)
	residual = l.addAndNorm(t, 1, &l.out, residual)
	return l.out, residual
}

// backward undoes forward, line by line from the last. It turns t.grads, at the
// output, into those at the input, if anything below wants them. Unless the sum is
// kept, a residual connection needs no step: its gradient stays in the state.
func (l *trainedLayer) backward(t *Trainer, wanted bool) {
	g, joins := &t.grads, !t.model.arch.keepsSum
	rows, hidden := g.state.Rows, g.state.Cols

	l.addAndNormBackward(t, 1)
	g.wide.Resize(rows, l.raised.Cols)
	l.linears[down].backward(g.wide.Columns(0, l.activated.Cols), g.branch, false)
	l.activateBackward(g.wide)
	l.linears[up].backward(g.state, g.wide, joins)

	l.addAndNormBackward(t, 0)
	g.attended.Resize(rows, hidden)
	l.linears[output].backward(g.attended, g.branch, false)
	g.wide.Resize(rows, 3*hidden)
	inParallel(len(t.seqs), func(s int) {
		attention := l.attention(t, s)
		attention.BiasGrad = g.biases[s]
		attention.Backward(t.rows(g.wide, s), t.rows(g.attended, s), t.rows(l.qkv, s))
		t.turns.rotate(t.rows(g.wide, s), t.model.arch, l.number, t.starts[s], true)
	})
	if wanted {
		l.linears[qkv].backward(g.state, g.wide, joins)
	} else {
		l.linears[qkv].backward(tensor.Matrix{}, g.wide, false)
	}
}

func (l *trainedLayer) attention(t *Trainer, seq int) tensor.Attention {
	a := t.model.attention(l.number, t.seqs[seq], t.relativeBias)
	a.BFloat16 = t.config.Precision != Float32
	return a
}

// addAndNorm ends a block, whose result is its norm's input: out = norm(dropout(input) +
// residual). It returns what the next block is added to.
func (l *trainedLayer) addAndNorm(t *Trainer, block int, out *tensor.Matrix, residual tensor.Matrix) tensor.Matrix {
	norm := &l.norms[block]
	t.dropout(1+2*l.number+block).apply(norm.input, norm.input, residual)
	norm.forward(out)
	if t.model.arch.keepsSum {
		return norm.input
	}
	return *out
}

// addAndNormBackward sets t.grads.branch to the gradient at the block's result.
func (l *trainedLayer) addAndNormBackward(t *Trainer, block int) {
	g := &t.grads
	l.norms[block].backward(g.state)
	sum := g.state
	if t.model.arch.keepsSum {
		sum = g.stream
		add(sum.Data, g.state.Data)
	}
	g.branch.Resize(sum.Rows, sum.Cols)
	t.dropout(1+2*l.number+block).apply(g.branch, sum, tensor.Matrix{})
}

// activate sets activated = gelu(raised), times the gate if there is one.
func (l *trainedLayer) activate(inner int) {
	l.activated.Resize(l.raised.Rows, inner)
	inBlocks(l.raised.Rows, func(start, end int) {
		x, y := l.raised.Slice(start, end), l.activated.Slice(start, end)
		tensor.GELU(y, x.Columns(0, inner))
		if x.Cols > inner {
			tensor.MulAdd(y, y, x.Columns(inner, x.Cols), tensor.Matrix{})
		}
	})
}

// activateBackward turns the first columns of grad, at activated, into all, at raised.
func (l *trainedLayer) activateBackward(grad tensor.Matrix) {
	inner := l.activated.Cols
	inBlocks(grad.Rows, func(start, end int) {
		x, all := l.raised.Slice(start, end), grad.Slice(start, end)
		dy := all.Columns(0, inner)
		if x.Cols > inner {
			dgate := all.Columns(inner, x.Cols)
			tensor.GELU(dgate, x.Columns(0, inner))
			tensor.MulAdd(dgate, dgate, dy, tensor.Matrix{})
			tensor.MulAdd(dy, dy, x.Columns(inner, x.Cols), tensor.Matrix{})
		}
		tensor.GELUBackward(dy, x.Columns(0, inner))
	})
}

// blockRows is how many rows inBlocks gives a thread at a time.
const blockRows = 64

// inBlocks shares rows out among the threads.
func inBlocks(rows int, f func(start, end int)) {
	inParallel(blocks(rows), func(block int) { f(block*blockRows, min((block+1)*blockRows, rows)) })
}

func blocks(rows int) int { return (rows + blockRows - 1) / blockRows }
