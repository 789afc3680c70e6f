package mlp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/optimize"
)

// Config describes a network and how to fit it. The zero value is logistic
// regression with no penalty.
type Config struct {
	// Inputs is the number of components of an input. The default is as many
	// as the samples use.
	Inputs int
	// Hidden holds the size of each hidden layer.
	Hidden []int
	// Activation is that of the hidden layers. The default is ReLU.
	Activation Activation
	// Alpha is the strength of the L2 penalty on the weights.
	Alpha float64
	// Iterations limits the steps of L-BFGS. The default is 200.
	Iterations int
	// Tolerance ends the fit when no component of the gradient is larger. The
	// default is 1e-4.
	Tolerance float64
	// Seed chooses the initial weights.
	Seed uint64
	// Prior is a network to adapt. The fit starts from it, takes its layers,
	// activation and classes, which need not all occur, and penalises the distance
	// of every parameter from it. Inputs beyond its own start with weights of zero.
	Prior *Network
	// Stiffness multiplies that penalty for the weights of each input, as far as
	// it has an entry. The other layers and the biases get its greatest. The default is 1.
	Stiffness []float64
}

// Stats tells how a fit went.
type Stats struct {
	Iterations  int     // steps of L-BFGS
	Evaluations int     // of the loss and its gradient
	Loss        float64 // at the end
}

// maxParameters is far above the networks that L-BFGS suits: the method keeps
// some twenty copies of the parameters.
const maxParameters = 1 << 24

// maxValue bounds what is fitted, so that the gradient's norm cannot overflow.
const maxValue = 1e30

// Fit finds the network that minimises
//
//	(Σ −log P(y[i] | x[i]) + α/2 · Σ w²) / len(x)
//
// where w are the weights, without the biases. Classes are numbered from 0, and
// each must occur. The same arguments give the same network.
//
// An iteration costs about 4·h operations for each non-zero value in x, where h
// is the size of the first layer, and 50 for each parameter. Fit uses one core.
func Fit(ctx context.Context, x []Vector, y []int, config Config) (*Network, Stats, error) {
	sizes, err := config.sizes(x, y)
	if err != nil {
		return nil, Stats{}, fmt.Errorf("mlp: %w", err)
	}
	n := initial(sizes, config.Activation, config.Seed)
	o := newObjective(n, x, y, config.Alpha)
	if prior := config.Prior; prior != nil {
		known := prior.sizes[0] * sizes[1]
		o.prior = slices.Concat(prior.params[:known], make([]float64, sizes[0]*sizes[1]-known), prior.params[known:])
		o.stiffness = slices.Repeat([]float64{slices.Max(append([]float64{1}, config.Stiffness...))}, len(o.prior))
		for i := range sizes[0] * sizes[1] {
			if o.stiffness[i] = 1; i/sizes[1] < len(config.Stiffness) {
				o.stiffness[i] = config.Stiffness[i/sizes[1]]
			}
		}
		n.activation, n.params = prior.activation, slices.Clone(o.prior)
	}
	iterations := min(cmp.Or(config.Iterations, 200), math.MaxInt32/32)
	result, err := optimize.Minimize(
		optimize.Problem{
			Func: func(params []float64) float64 { o.moveTo(params); return o.loss },
			Grad: func(grad, params []float64) { o.moveTo(params); copy(grad, o.grad) },
			Status: func() (optimize.Status, error) {
				return optimize.NotTerminated, ctx.Err()
			},
		},
		n.params,
		&optimize.Settings{
			MajorIterations: iterations + 1,      // gonum counts the starting point
			FuncEvaluations: 20*iterations + 100, // its line search has no limit of its own
			Converger:       &converger{optimize.FunctionConverge{Relative: 1e-9, Iterations: 5}, cmp.Or(config.Tolerance, 1e-4)},
		},
		// Each step in the store costs four passes over the parameters.
		&optimize.LBFGS{Store: 6, GradStopThreshold: math.NaN(), Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-3, CurvatureFactor: 0.9}},
	)
	if ctx.Err() != nil {
		return nil, Stats{}, ctx.Err()
	}
	// A line search fails at a kink of ReLU, or where rounding hides any
	// progress. The best point so far is then the answer.
	if result == nil || !finite(result.F) {
		return nil, Stats{}, fmt.Errorf("mlp: the loss is not finite (scale the inputs): %w", err)
	}
	n.params = result.X
	return n, Stats{Iterations: result.MajorIterations - 1, Evaluations: o.evaluations, Loss: result.F}, nil
}

// A converger ends a fit whose loss stands still or whose gradient is small.
// gonum's own test of the gradient reads all of it at every step, slowly.
type converger struct {
	optimize.FunctionConverge
	tolerance float64
}

func (c *converger) Converged(at *optimize.Location) optimize.Status {
	if !slices.ContainsFunc(at.Gradient, func(g float64) bool { return math.Abs(g) > c.tolerance }) {
		return optimize.GradientThreshold
	}
	return c.FunctionConverge.Converged(at)
}

// sizes checks the arguments of Fit, and returns the size of every layer.
func (c Config) sizes(x []Vector, y []int) ([]int, error) {
	switch {
	case len(x) != len(y):
		return nil, fmt.Errorf("%d samples but %d labels", len(x), len(y))
	case !c.Activation.valid():
		return nil, fmt.Errorf("unknown activation %d", c.Activation)
	case !(c.Alpha >= 0 && c.Tolerance >= 0 && c.Alpha <= maxValue) || c.Iterations < 0:
		return nil, errors.New("alpha, tolerance and iterations must be finite and not negative")
	}
	classes := slices.Compact(slices.Sorted(slices.Values(y)))
	inputs := c.Inputs
	if c.Prior != nil {
		if len(y) == 0 || classes[0] < 0 || classes[len(classes)-1] >= c.Prior.Classes() {
			return nil, fmt.Errorf("there must be samples, each of one of the prior's %d classes", c.Prior.Classes())
		}
		classes, inputs = make([]int, c.Prior.Classes()), max(inputs, c.Prior.Inputs())
		c.Hidden, classes[len(classes)-1] = c.Prior.sizes[1:len(c.Prior.sizes)-1], len(classes)-1
	}
	if len(classes) < 2 {
		return nil, errors.New("the samples must be of two or more classes")
	}
	if classes[0] != 0 || classes[len(classes)-1] != len(classes)-1 {
		return nil, fmt.Errorf("the %d classes must be numbered from 0 to %d", len(classes), len(classes)-1)
	}
	for i, v := range x {
		if err := v.checkIndex(cmp.Or(c.Inputs, maxParameters)); err != nil {
			return nil, fmt.Errorf("sample %d: %w", i, err)
		}
		for k, value := range v.Value {
			if !(math.Abs(value) <= maxValue) {
				return nil, fmt.Errorf("sample %d: the value %g is not a number within ±%g", i, value, maxValue)
			}
			inputs = max(inputs, v.index(k)+1)
		}
	}
	outputs := len(classes)
	if outputs == 2 {
		outputs = 1
	}
	sizes := slices.Concat([]int{inputs}, c.Hidden, []int{outputs})
	if slices.Min(sizes) < 1 {
		return nil, fmt.Errorf("the layers' sizes %v are not all positive", sizes)
	}
	if parameters(sizes) > maxParameters {
		return nil, fmt.Errorf("layers of sizes %v have over %d parameters", sizes, maxParameters)
	}
	return sizes, nil
}

// parameters counts in floating point, which cannot overflow.
func parameters(sizes []int) (n float64) {
	for i, out := range sizes[1:] {
		n += (float64(sizes[i]) + 1) * float64(out)
	}
	return n
}

// initial returns a network with Glorot's uniform weights.
func initial(sizes []int, activation Activation, seed uint64) *Network {
	n := &Network{activation: activation, sizes: sizes, params: make([]float64, int(parameters(sizes)))}
	random := rand.New(rand.NewPCG(seed, 0))
	factor := 6.0
	if activation == Logistic {
		factor = 2
	}
	for i, l := range split(n.params, sizes) {
		bound := math.Sqrt(factor / float64(sizes[i]+sizes[i+1]))
		for _, part := range [][]float64{l.weight, l.bias} {
			for j := range part {
				part[j] = bound * (2*random.Float64() - 1)
			}
		}
	}
	return n
}
