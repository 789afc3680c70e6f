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
	float32 tensor.Packed
	int8    *tensor.PackedInt8
	bias    []float32
}

// An activation is a matrix, with its rounded copy if an int8 map is to read it.
type activation struct {
	tensor.Matrix
	rounded tensor.Quantized
}

// round prepares x for the map l.
func (x *activation) round(l *linear) {
	if l.int8 != nil {
		x.rounded.Set(x.Matrix, l.int8)
	}
}

// apply sets y to l(x) under the epilogue, and prepares it for the next map.
func (l *linear) apply(y, x *activation, e tensor.Epilogue, prepare bool) {
	e.Bias = l.bias
	if l.int8 == nil {
		tensor.Mul(y.Matrix, x.Matrix, &l.float32, e)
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
	heads int

	state    activation // tokens × hidden: a layer's input, then its output
	attended activation // tokens × hidden
	middle   activation // tokens × hidden
	wide     activation // tokens × 3·hidden, then tokens × inner
}

// forward turns w.state into the layer's output:
//
//	middle = norm(state + output(attention(qkv(state))))
//	state  = norm(middle + down(gelu(up(middle))))
func (l *layer) forward(w *workspace, c Config) {
	w.wide.Resize(w.tokens(), 3*c.Hidden)
	l.linears[qkv].apply(&w.wide, &w.state, tensor.Epilogue{}, false)
	tensor.Parallel(len(w.seqs), w)
	w.attended.round(&l.linears[output])
	l.linears[output].apply(&w.middle, &w.attended, tensor.Epilogue{Residual: w.state.Matrix, Norm: &l.norms[0]}, true)

	w.wide.Resize(w.tokens(), c.Inner)
	l.linears[up].apply(&w.wide, &w.middle, tensor.Epilogue{GELU: true}, true)
	l.linears[down].apply(&w.state, &w.wide, tensor.Epilogue{Residual: w.middle.Matrix, Norm: &l.norms[1]}, true)
}

// Run attends within one sequence.
func (w *workspace) Run(i int) {
	tensor.Attention{Heads: w.heads, Visible: w.seqs[i].Mask}.Forward(w.rows(w.attended.Matrix, i), w.rows(w.wide.Matrix, i))
}
