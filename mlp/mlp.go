// Package mlp is a multi-layer perceptron for classification, fitted by L-BFGS.
//
// [Fit] makes a [Network] from labelled vectors, and [Network.Probabilities]
// applies it. The model, its loss and its initial weights' distribution are
// those of scikit-learn's MLPClassifier with solver="lbfgs": two classes share
// one logistic output, and more classes get a softmax.
package mlp

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Vector is one input. If Index is nil it is dense: Value holds its first
// components. Otherwise it is sparse: Value[k] is component Index[k]. The
// components that are not given are zero.
type Vector struct {
	Index []int
	Value []float64
}

// index returns the component that Value[k] belongs to.
func (v Vector) index(k int) int {
	if v.Index == nil {
		return k
	}
	return v.Index[k]
}

// checkIndex reports whether v is a vector of the given width.
func (v Vector) checkIndex(width int) error {
	if v.Index != nil && len(v.Index) != len(v.Value) {
		return fmt.Errorf("%d indices for %d values", len(v.Index), len(v.Value))
	}
	for k := range v.Value {
		if i := v.index(k); i < 0 || i >= width {
			return fmt.Errorf("component %d is outside the %d inputs", i, width)
		}
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// A Network is a fitted perceptron. It is safe for concurrent use.
type Network struct {
	activation Activation
	sizes      []int     // of the input, each hidden layer and the output
	params     []float64 // each layer's weights, then its biases
}

// A layer is a view of one layer's part of a vector of parameters.
type layer struct {
	weight []float64 // [inputs, outputs], so that a sparse input reads whole rows
	bias   []float64 // [outputs]
}

func (l layer) row(i int) []float64 { return l.weight[i*len(l.bias):][:len(l.bias)] }

// split cuts parameters, or their gradient, into layers of the given sizes.
func split(params []float64, sizes []int) []layer {
	layers := make([]layer, len(sizes)-1)
	for i := range layers {
		n, out := sizes[i]*sizes[i+1], sizes[i+1]
		layers[i] = layer{weight: params[:n], bias: params[n : n+out]}
		params = params[n+out:]
	}
	return layers
}

// Inputs returns the number of components of an input.
func (n *Network) Inputs() int { return n.sizes[0] }

// Classes returns the number of classes.
func (n *Network) Classes() int { return max(2, n.sizes[len(n.sizes)-1]) }

// Probabilities returns the probability of each class for x. Its cost follows
// the values that x holds, not the number of inputs. It panics if x has a
// component beyond [Network.Inputs].
func (n *Network) Probabilities(x Vector) []float64 {
	return probabilities(n.logits(split(n.params, n.sizes), x, n.outputs()))
}

// Explain returns what [Network.Probabilities] does, and how far each value of x
// pulls towards the class: the value times the derivative, by it, of the class's
// log-odds. Without hidden layers and with two classes, the pulls and the bias sum to those.
func (n *Network) Explain(x Vector, class int) (p, pulls []float64) {
	layers, out, delta := split(n.params, n.sizes), n.outputs(), n.outputs()
	z, last := n.logits(layers, x, out), delta[len(delta)-1]
	if len(z) == 1 {
		last[0] = float64(2*class - 1)
	} else {
		// The log-odds are z[class] less the log-sum-exp of the others.
		copy(last, z)
		last[class] = math.Inf(-1)
		floats.Scale(-1, probabilities(last))
		last[class] = 1
	}
	n.backward(layers, out, delta)
	pulls = make([]float64, len(x.Value))
	for k, value := range x.Value {
		pulls[k] = value * floats.Dot(layers[0].row(x.index(k)), delta[0])
	}
	return probabilities(z), pulls
}

// outputs returns room for the output of each layer.
func (n *Network) outputs() [][]float64 {
	out := make([][]float64, len(n.sizes)-1)
	for i := range out {
		out[i] = make([]float64, n.sizes[i+1])
	}
	return out
}

// logits is forward for an input that has not been checked.
func (n *Network) logits(layers []layer, x Vector, out [][]float64) []float64 {
	if err := x.checkIndex(n.Inputs()); err != nil {
		panic("mlp: " + err.Error())
	}
	return n.forward(layers, x, out)
}

// probabilities returns those of the logits z, in place if there are several.
func probabilities(z []float64) []float64 {
	if len(z) == 1 {
		return []float64{logistic(-z[0]), logistic(z[0])}
	}
	norm := floats.LogSumExp(z)
	for i := range z {
		z[i] = math.Exp(z[i] - norm)
	}
	return z
}

// forward fills out with each layer's output, and returns the last: the logits.
func (n *Network) forward(layers []layer, x Vector, out [][]float64) []float64 {
	for i, l := range layers {
		combine(out[i], l.weight, x)
		floats.Add(out[i], l.bias)
		if i < len(layers)-1 {
			n.activation.apply(out[i])
		}
		x = Vector{Value: out[i]}
	}
	return x.Value
}

// backward fills delta with the derivatives of one sample's loss by each layer's
// sums, given the last. out is as forward left it.
func (n *Network) backward(layers []layer, out, delta [][]float64) {
	for i := len(layers) - 1; i > 0; i-- {
		for j, a := range out[i-1] {
			d := n.activation.slope(a)
			if d != 0 {
				d *= floats.Dot(layers[i].row(j), delta[i])
			}
			delta[i-1][j] = d
		}
	}
}
