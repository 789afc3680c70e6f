// Package logistic fits the small logistic regressions that turn scores into
// probabilities.
package logistic

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Sigmoid returns 1 / (1 + exp(-x)).
func Sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// Softplus returns ln(1 + exp(x)), the loss of a negative example with logit x.
func Softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

// A Sample is a vector of features with its outcome.
type Sample struct {
	Features []float64
	Positive bool
	Weight   float64
}

// Fit returns the weights w that minimise the samples' weighted log loss plus
// |w - prior|² × strength / 2, by Newton's method. Few samples thus leave the
// weights near the prior, and none leave them at it.
func Fit(samples []Sample, prior []float64, strength float64) []float64 {
	n := len(prior)
	objective := func(w []float64) float64 {
		d := floats.Distance(w, prior, 2)
		sum := strength * d * d / 2
		for _, s := range samples {
			z := floats.Dot(w, s.Features)
			if s.Positive {
				z = -z
			}
			sum += s.Weight * Softplus(z)
		}
		return sum
	}
	w, next := append([]float64(nil), prior...), make([]float64, n)
	value := objective(w)
	for range 50 {
		gradient, hessian := make([]float64, n), make([]float64, n*n)
		for i := range n {
			gradient[i], hessian[i*n+i] = strength*(w[i]-prior[i]), strength
		}
		for _, s := range samples {
			p := Sigmoid(floats.Dot(w, s.Features))
			curve := s.Weight * p * (1 - p)
			if s.Positive {
				p--
			}
			for i, x := range s.Features {
				gradient[i] += s.Weight * p * x
				floats.AddScaled(hessian[i*n:(i+1)*n], curve*x, s.Features)
			}
		}
		var step mat.VecDense
		if step.SolveVec(mat.NewDense(n, n, hessian), mat.NewVecDense(n, gradient)) != nil {
			break // too ill-conditioned to improve on w
		}
		gain := 0.0
		for rate := 1.0; rate > 1e-4 && gain <= 0; rate /= 2 {
			gain = value - objective(floats.AddScaledTo(next, w, -rate, step.RawVector().Data))
		}
		if !(gain > 1e-7) {
			break
		}
		w, next, value = next, w, value-gain
	}
	return w
}
