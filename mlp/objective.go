package mlp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An objective holds the loss and its gradient at the last point asked for.
// gonum asks for the two apart, and one pass over the samples gives both.
type objective struct {
	network   *Network
	x         []Vector
	y         []int
	alpha     float64
	prior     []float64 // the parameters that the penalty pulls towards, or nil for weights of zero
	stiffness []float64 // multiplies the penalty of each of those

	// The gradient of a layer's weights is its inputs, transposed, times its
	// deltas: inputs[l][j] holds input j of layer l over the samples, and
	// deltas[l] has a row for each sample.
	inputs [][]Vector
	deltas [][]float64

	at, grad    []float64
	loss        float64
	evaluations int
}

func newObjective(n *Network, x []Vector, y []int, alpha float64) *objective {
	o := &objective{network: n, y: y, alpha: alpha, grad: make([]float64, len(n.params))}
	for l, size := range n.sizes[1:] {
		o.inputs, o.deltas = append(o.inputs, make([]Vector, n.sizes[l])), append(o.deltas, make([]float64, len(x)*size))
	}
	counts, all, total := make([]int, n.Inputs()), make([]int, n.Inputs()), 0
	for _, v := range x {
		total += len(v.Value)
		for k := range v.Value {
			counts[v.index(k)]++
		}
	}
	room := Vector{make([]int, total), make([]float64, total)} // in one piece, to be read as a stream
	for j, count := range counts {
		o.inputs[0][j], all[j] = Vector{room.Index[:0], room.Value[:0]}, j
		room = Vector{room.Index[count:], room.Value[count:]}
	}
	for i, v := range x {
		if v.Index == nil {
			v.Index = all[:len(v.Value)]
		}
		for k, value := range v.Value {
			o.inputs[0][v.Index[k]].add(i, value)
		}
		o.x = append(o.x, v)
	}
	return o
}

// add gives a sparse vector a component, unless that is zero.
func (v *Vector) add(index int, value float64) {
	if value != 0 {
		v.Index, v.Value = append(v.Index, index), append(v.Value, value)
	}
}

func (o *objective) moveTo(params []float64) {
	if slices.Equal(o.at, params) {
		return
	}
	o.at = append(o.at[:0], params...)
	o.evaluations++

	n, share := o.network, 1/float64(len(o.x))
	layers, grad := split(params, n.sizes), split(o.grad, n.sizes)
	out, delta := make([][]float64, len(layers)), make([][]float64, len(layers))
	for l := range layers {
		out[l] = make([]float64, n.sizes[l+1])
		clear(grad[l].bias)
	}
	for _, hidden := range o.inputs[1:] {
		for j, v := range hidden {
			hidden[j] = Vector{v.Index[:0], v.Value[:0]}
		}
	}
	o.loss = 0
	for i, x := range o.x {
		for l := range delta {
			delta[l] = o.deltas[l][i*len(out[l]):][:len(out[l])]
		}
		last := delta[len(delta)-1]
		o.loss += share * crossEntropy(last, n.forward(layers, x, out), o.y[i])
		floats.Scale(share, last)
		n.backward(layers, out, delta)
		for l := range layers {
			floats.Add(grad[l].bias, delta[l])
		}
		for l, hidden := range o.inputs[1:] {
			for j, value := range out[l] {
				hidden[j].add(i, value)
			}
		}
	}
	for l, layer := range layers {
		for j, input := range o.inputs[l] {
			combine(grad[l].row(j), o.deltas[l], input)
		}
		if o.prior == nil {
			o.loss += share * o.alpha / 2 * floats.Dot(layer.weight, layer.weight)
			floats.AddScaled(grad[l].weight, share*o.alpha, layer.weight)
		}
	}
	for i, prior := range o.prior {
		pull := share * o.alpha * o.stiffness[i] * (params[i] - prior)
		o.loss += pull / 2 * (params[i] - prior)
		o.grad[i] += pull
	}
}

// crossEntropy returns −log P(class), and sets delta to its derivative by the
// logits z.
func crossEntropy(delta, z []float64, class int) float64 {
	if len(z) == 1 {
		y := float64(class)
		delta[0] = logistic(z[0]) - y
		return max(z[0], 0) - y*z[0] + math.Log1p(math.Exp(-math.Abs(z[0])))
	}
	norm := floats.LogSumExp(z)
	for i := range z {
		delta[i] = math.Exp(z[i] - norm)
	}
	delta[class]--
	return norm - z[class]
}
