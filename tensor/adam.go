package tensor

import "math"

// An AdamStep is the arithmetic of one step of Adam, in one pass over memory:
//
//	g        = GradScale·grad
//	mean     = Beta1·mean + (1 − Beta1)·g
//	variance = Beta2·variance + (1 − Beta2)·g²
//	value    = Keep·value − Rate·mean / (Unbias·√variance + Epsilon)
//	grad     = 0
type AdamStep struct {
	GradScale, Beta1, Beta2, Keep, Rate, Unbias, Epsilon float64
}

// The floors that keep subnormal numbers, which are slow, out of the moments.
const (
	meanGrain     = 1e-22 // added to the mean and taken off again
	leastVariance = 1e-30
)

// Apply takes the step for slices of one length.
func (s AdamStep) Apply(value, grad, mean, variance []float32) {
	n := len(value)
	if len(grad) != n || len(mean) != n || len(variance) != n {
		panic("tensor: a gradient or a moment of the wrong length")
	}
	w := newWorker(active())
	p := &w.p
	p.a = w.edge[:0]
	for _, x := range [...]float64{s.Beta1, (1 - s.Beta1) * s.GradScale, s.Beta2, (1 - s.Beta2) * s.GradScale * s.GradScale, s.Unbias, s.Epsilon, s.Rate, s.Keep} {
		p.a = append(p.a, float32(x))
	}
	whole := n &^ (w.lanes - 1)
	p.c, p.b, p.init, p.d, p.n = value, grad, mean, variance, whole
	w.adam(p)
	p.c, p.b, p.init, p.d, p.n = value[whole:], grad[whole:], mean[whole:], variance[whole:], n-whole
	adamGo(p)
	w.release()
}

func adamGo(p *params) {
	beta1, gain1, beta2, gain2, unbias, epsilon, rate, keep := p.a[0], p.a[1], p.a[2], p.a[3], p.a[4], p.a[5], p.a[6], p.a[7]
	for i, g := range p.b[:p.n] {
		mean, variance := float32(beta1*p.init[i]+gain1*g+meanGrain)-meanGrain, max(beta2*p.d[i]+gain2*g*g, leastVariance)
		p.c[i] = keep*p.c[i] - rate*mean/(unbias*float32(math.Sqrt(float64(variance)))+epsilon)
		p.b[i], p.init[i], p.d[i] = 0, mean, variance
	}
}

// SumSquares returns the sum of the squares of x.
func SumSquares(x []float32) (sum float64) {
	const span = 1 << 12 // summed in float32
	w := newWorker(active())
	for ; len(x) > 0; x = x[w.p.n:] {
		w.p.a, w.p.x, w.p.n = x, 0, min(len(x), span)
		w.pick(w.deviation, deviationGo)(&w.p)
		sum += float64(w.p.y)
	}
	w.release()
	return sum
}
