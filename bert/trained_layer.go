package bert

import "github.com/ctimill/ctimill/tensor"

// A trainedLayer is a [layer] that keeps what its backward pass needs.
type trainedLayer struct {
	linears [linears]trainedLinear
	norms   [2]trainedNorm

	qkv       tensor.Matrix // tokens × 3·hidden
	attended  tensor.Matrix // tokens × hidden
	middle    tensor.Matrix // tokens × hidden
	raised    tensor.Matrix // tokens × inner, before GELU
	activated tensor.Matrix // tokens × inner
	out       tensor.Matrix // tokens × hidden
}

// gradients is the memory of the backward pass, which the layers use in turn.
type gradients struct {
	state    tensor.Matrix // tokens × hidden: at a layer's output, then at its input
	branch   tensor.Matrix // tokens × hidden
	attended tensor.Matrix // tokens × hidden
	wide     tensor.Matrix // tokens × inner, then tokens × 3·hidden
}

// forward returns the output of trained layer i for x (tokens × hidden).
func (l *trainedLayer) forward(t *Trainer, i int, x tensor.Matrix) tensor.Matrix {
	l.linears[qkv].forward(&l.qkv, x)
	l.attended.Resize(x.Rows, x.Cols)
	inParallel(len(t.seqs), func(s int) {
		t.attention(s).Forward(t.rows(l.attended, s), t.rows(l.qkv, s))
	})
	sum := &l.norms[0].input
	l.linears[output].forward(sum, l.attended)
	t.dropout(1+2*i).apply(*sum, *sum, x)
	l.middle.Resize(x.Rows, x.Cols)
	l.norms[0].forward(l.middle)

	l.linears[up].forward(&l.raised, l.middle)
	l.activated.Resize(l.raised.Rows, l.raised.Cols)
	inBlocks(x.Rows, func(start, end int) { tensor.GELU(l.activated.Slice(start, end), l.raised.Slice(start, end)) })
	sum = &l.norms[1].input
	l.linears[down].forward(sum, l.activated)
	t.dropout(2+2*i).apply(*sum, *sum, l.middle)
	l.out.Resize(x.Rows, x.Cols)
	l.norms[1].forward(l.out)
	return l.out
}

// backward undoes forward, line by line from the last. It turns t.grads.state,
// at the output, into the gradient at the input, if anything below wants that.
// A residual connection needs no step: its gradient stays in the state.
func (l *trainedLayer) backward(t *Trainer, i int, wanted bool) {
	g := &t.grads
	rows, hidden := g.state.Rows, g.state.Cols
	g.branch.Resize(rows, hidden)
	g.attended.Resize(rows, hidden)

	l.norms[1].backward(g.state)
	t.dropout(2+2*i).apply(g.branch, g.state, tensor.Matrix{})
	g.wide.Resize(rows, l.raised.Cols)
	l.linears[down].backward(g.wide, g.branch, false)
	inBlocks(rows, func(start, end int) { tensor.GELUBackward(g.wide.Slice(start, end), l.raised.Slice(start, end)) })
	l.linears[up].backward(g.state, g.wide, true)

	l.norms[0].backward(g.state)
	t.dropout(1+2*i).apply(g.branch, g.state, tensor.Matrix{})
	l.linears[output].backward(g.attended, g.branch, false)
	g.wide.Resize(rows, 3*hidden)
	inParallel(len(t.seqs), func(s int) {
		t.attention(s).Backward(t.rows(g.wide, s), t.rows(g.attended, s), t.rows(l.qkv, s))
	})
	if wanted {
		l.linears[qkv].backward(g.state, g.wide, true)
	} else {
		l.linears[qkv].backward(tensor.Matrix{}, g.wide, false)
	}
}

func (t *Trainer) attention(seq int) tensor.Attention {
	return tensor.Attention{Heads: t.model.config.Heads, Visible: t.seqs[seq].Mask}
}

// inBlocks shares rows out among the threads.
func inBlocks(rows int, f func(start, end int)) {
	const size = 64
	inParallel((rows+size-1)/size, func(block int) { f(block*size, min((block+1)*size, rows)) })
}
