package bert

import (
	"math"

	"github.com/ctimill/ctimill/tensor"
)

// A trainedNorm is the layer norm y = x̂·gain + bias, where x̂ = (x − μ)/σ in each row.
type trainedNorm struct {
	gain, bias *Param
	epsilon    float32
	input      tensor.Matrix // x (tokens × hidden), which the caller sets
	terms      tensor.Matrix // dy·x̂
}

func (t *Trainer) newNorm(name string) trainedNorm {
	return trainedNorm{gain: t.param(name + ".gain"), bias: t.param(name + ".bias"), epsilon: t.model.config.epsilon()}
}

func (n *trainedNorm) forward(y tensor.Matrix) {
	norm := tensor.Norm{Gain: n.gain.Value.Data, Bias: n.bias.Value.Data, Epsilon: n.epsilon}
	inBlocks(y.Rows, func(start, end int) {
		norm.Apply(y.Slice(start, end), n.input.Slice(start, end), tensor.Matrix{})
	})
}

// backward turns dy into dx = (g − mean(g) − x̂·mean(g·x̂))/σ, where g = dy·gain.
func (n *trainedNorm) backward(grad tensor.Matrix) {
	trained := n.gain.Grad.Rows > 0
	if trained {
		n.terms.Resize(grad.Rows, grad.Cols)
		for i := range grad.Rows {
			add(n.bias.Grad.Data, grad.Row(i))
		}
	}
	inBlocks(grad.Rows, func(start, end int) {
		for i := start; i < end; i++ {
			x := n.input.Row(i)
			dy, gain, size := grad.Row(i)[:len(x)], n.gain.Value.Data[:len(x)], float64(len(x))
			var sum, squares, sumG, sumGX float64
			for j, v := range x {
				v, g := float64(v), float64(dy[j]*gain[j])
				sum, squares, sumG, sumGX = sum+v, squares+v*v, sumG+g, sumGX+g*v
			}
			mu := sum / size
			inverse := 1 / math.Sqrt(max(squares/size-mu*mu, 0)+float64(n.epsilon))
			mean, scale := float32(mu), float32(inverse)
			meanG, slope := float32(sumG/size), float32((sumGX-mu*sumG)/size*inverse*inverse)
			if trained {
				for j, terms := 0, n.terms.Row(i); j < len(x); j++ {
					terms[j] = dy[j] * (x[j] - mean) * scale
				}
			}
			for j, v := range x {
				dy[j] = (dy[j]*gain[j] - meanG - (v-mean)*slope) * scale
			}
		}
	})
	for i := 0; trained && i < grad.Rows; i++ {
		add(n.gain.Grad.Data, n.terms.Row(i))
	}
}
