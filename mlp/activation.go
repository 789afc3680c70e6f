package mlp

import (
	"fmt"
	"math"
	"slices"
)

// Activation is the function that the hidden layers apply.
type Activation int

// The activations.
const (
	ReLU Activation = iota
	Tanh
	Logistic
)

var activationNames = [...]string{ReLU: "relu", Tanh: "tanh", Logistic: "logistic"}

func (a Activation) valid() bool { return a >= 0 && int(a) < len(activationNames) }

// String returns "relu", "tanh" or "logistic".
func (a Activation) String() string {
	if !a.valid() {
		return fmt.Sprintf("Activation(%d)", int(a))
	}
	return activationNames[a]
}

func parseActivation(name string) (Activation, error) {
	i := slices.Index(activationNames[:], name)
	if i < 0 {
		return 0, fmt.Errorf("unknown activation %q", name)
	}
	return Activation(i), nil
}

func (a Activation) apply(z []float64) {
	for i, x := range z {
		switch a {
		case ReLU:
			z[i] = max(x, 0)
		case Tanh:
			z[i] = math.Tanh(x)
		case Logistic:
			z[i] = logistic(x)
		}
	}
}

// slope returns the derivative at the point where the function's value is y.
func (a Activation) slope(y float64) float64 {
	switch {
	case a == Tanh:
		return 1 - y*y
	case a == Logistic:
		return y * (1 - y)
	case y > 0:
		return 1
	}
	return 0
}

func logistic(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
