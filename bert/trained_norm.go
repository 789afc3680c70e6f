package bert

import "github.com/ctimill/ctimill/tensor"

// A trainedNorm is a layer norm that keeps its input.
type trainedNorm struct {
	tensor.Norm
	gain, bias *Param
	input      tensor.Matrix // tokens × hidden, which the caller sets
	// For each block of tokens the gradients at gain and bias, so that they are
	// summed in one order on any number of threads.
	gainGrads, biasGrads tensor.Matrix
}

func (t *Trainer) newNorm(name string) trainedNorm {
	n := trainedNorm{gain: t.param(name + ".gain"), bias: t.param(name + ".bias")}
	n.Norm = t.model.newNorm(n.gain.Value, n.bias.Value)
	return n
}

func (n *trainedNorm) forward(y *tensor.Matrix) {
	y.Resize(n.input.Rows, n.input.Cols)
	inBlocks(y.Rows, func(start, end int) { n.Apply(y.Slice(start, end), n.input.Slice(start, end), tensor.Matrix{}) })
}

// backward turns the gradient at the output into that at the input.
func (n *trainedNorm) backward(grad tensor.Matrix) {
	for _, m := range []*tensor.Matrix{&n.gainGrads, &n.biasGrads} {
		m.Resize(blocks(grad.Rows), grad.Cols)
		m.Clear()
	}
	inBlocks(grad.Rows, func(start, end int) {
		var own *tensor.Norm
		if n.gain.trained() {
			own = &tensor.Norm{Gain: n.gainGrads.Row(start / blockRows), Bias: n.biasGrads.Row(start / blockRows)}
		}
		n.Backward(grad.Slice(start, end), n.input.Slice(start, end), own)
	})
	n.gain.addGrads(n.gainGrads)
	n.bias.addGrads(n.biasGrads)
}
