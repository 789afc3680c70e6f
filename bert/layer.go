package bert

import "github.com/ctimill/ctimill/tensor"

// A layer is a block of self-attention and a feed-forward block, laid out for
// inference. Its twin for training is [trainedLayer].
type layer struct {
	linears [linears]linear
	norms   [2]tensor.Norm
}

// A linear is the map x·weightᵀ + bias, in one of the precisions.
type linear struct {
	packed tensor.Packed
	int8   *tensor.PackedInt8
	bias   []float32
}

// An operand is a matrix, with its rounded copy if an int8 map is to read it.
type operand struct {
	tensor.Matrix
	rounded tensor.Quantized
}

// round prepares x for the map l.
func (x *operand) round(l *linear) {
	if l.int8 != nil {
		x.rounded.Set(x.Matrix, l.int8)
	}
}

// apply sets y to l(x) under the epilogue, and prepares it for the next map.
func (l *linear) apply(y, x *operand, e tensor.Epilogue, prepare bool) {
	e.Bias = l.bias
	if l.int8 == nil {
		tensor.Mul(y.Matrix, x.Matrix, &l.packed, e)
		return
	}
	if prepare {
		e.Quantize = &y.rounded
	}
	tensor.MulInt8(y.Matrix, &x.rounded, l.int8, e)
}

// A workspace holds the activations of a batch on its way through the layers.
type workspace struct {
	batch
	model  *Model
	layer  int   // the one at work
	wanted batch // the tokens that it has outputs for: at most the last leaves any out
	turns  turns

	state    operand       // tokens × hidden: a layer's input, then its output
	attended operand       // tokens × hidden
	middle   operand       // tokens × hidden
	wide     operand       // tokens × 3·hidden, then tokens × inner, or twice that with a gate
	stream   tensor.Matrix // tokens × hidden: the last sum, if the architecture keeps it
}

// forward turns w.state into the layer's output:
//
//	middle = norm(state + output(attention(qkv(state))))
//	state  = norm(middle + down(gelu(up(middle))))
//
// An architecture that keeps the sum adds each block to that, in place of its norm.
func (l *layer) forward(w *workspace) {
	c, arch, tokens := w.model.config, w.model.arch, w.wanted.tokens()
	w.wide.Resize(w.tokens(), 3*c.Hidden)
	l.linears[qkv].apply(&w.wide, &w.state, tensor.Epilogue{}, false)
	w.attended.Resize(tokens, c.Hidden)
	tensor.Parallel(len(w.seqs), w)
	w.attended.round(&l.linears[output])

	w.state.Matrix = w.gather(w.state.Matrix, &w.wanted)
	var stream tensor.Matrix
	if arch.keepsSum {
		stream = w.gather(w.stream, &w.wanted)
	}
	addAndNorm := func(x tensor.Matrix, norm *tensor.Norm) tensor.Epilogue {
		if arch.keepsSum {
			x = stream
		}
		return tensor.Epilogue{Residual: x, KeepSum: arch.keepsSum, Norm: norm}
	}
	w.middle.Resize(tokens, c.Hidden)
	l.linears[output].apply(&w.middle, &w.attended, addAndNorm(w.state.Matrix, &l.norms[0]), true)

	w.wide.Resize(tokens, arch.raised(c))
	l.linears[up].apply(&w.wide, &w.middle, tensor.Epilogue{GELU: true, Gated: arch.gated}, true)
	w.wide.Cols = c.Inner // without the gate
	l.linears[down].apply(&w.state, &w.wide, addAndNorm(w.middle.Matrix, &l.norms[1]), true)
}

// Run attends within one sequence.
func (w *workspace) Run(i int) {
	m := w.model
	w.turns.rotate(w.rows(w.wide.Matrix, i), m.arch, w.layer, w.starts[i], false)
	attention := m.attention(w.layer, w.seqs[i], m.relativeBias)
	attention.BFloat16 = m.Precision() != Float32
	attention.Forward(w.wanted.rows(w.attended.Matrix, i), w.rows(w.wide.Matrix, i))
}
