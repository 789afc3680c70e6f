package bert

import (
	"cmp"
	"math"

	"github.com/ctimill/ctimill/tensor"
)

// A Param is a trained tensor. A caller's own heads can be Params too.
type Param struct {
	Name  string
	Value tensor.Matrix
	Grad  tensor.Matrix
	// Mean and Variance are AdamW's running moments of Grad. To resume training,
	// restore them, Value and [AdamW.Steps].
	Mean, Variance tensor.Matrix
	// RateScale multiplies the learning rate. Zero means 1.
	RateScale float32
}

// NewParam returns a parameter with that value, and zero gradient and moments.
func NewParam(name string, value tensor.Matrix) *Param {
	zeros := func() tensor.Matrix { return tensor.New(value.Rows, value.Cols) }
	return &Param{Name: name, Value: value, Grad: zeros(), Mean: zeros(), Variance: zeros()}
}

// AdamW is Adam with decoupled weight decay (Loshchilov and Hutter, 2019), with
// PyTorch's β₁ = 0.9, β₂ = 0.999 and ε = 1e-8.
type AdamW struct {
	Rate   float32 // the greatest learning rate; zero means 1e-3
	Decay  float32 // of weights; a parameter of one row, such as a bias, has none
	Clip   float32 // unless zero, the greatest norm of all gradients together
	Warmup int     // steps over which the rate rises to Rate
	Total  int     // unless zero, the step after which the rate has fallen, linearly, to zero

	Steps int // taken so far
}

// rate returns the learning rate of the current step.
func (o *AdamW) rate() float64 {
	rate := float64(cmp.Or(o.Rate, 1e-3))
	switch {
	case o.Steps <= o.Warmup:
		return rate * float64(o.Steps) / float64(o.Warmup)
	case o.Total > 0:
		return rate * max(0, float64(o.Total-o.Steps+1)/float64(max(1, o.Total-o.Warmup)))
	}
	return rate
}

// Step updates the parameters and clears their gradients. It returns the
// gradients' norm before clipping. If that is not finite, no value changes.
func (o *AdamW) Step(params []*Param) float64 {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	norm := gradientNorm(params)
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		for _, p := range params {
			p.Grad.Clear()
		}
		return norm
	}
	clip := float32(1)
	if o.Clip > 0 {
		clip = min(1, o.Clip/float32(norm+1e-6))
	}
	o.Steps++
	unbias1, unbias2 := 1-math.Pow(beta1, float64(o.Steps)), float32(1/math.Sqrt(1-math.Pow(beta2, float64(o.Steps))))

	inParallel(len(params), func(i int) {
		p := params[i]
		rate := o.rate() * float64(cmp.Or(p.RateScale, 1))
		step, keep := float32(rate/unbias1), float32(1)
		if p.Value.Rows > 1 {
			keep -= float32(rate) * o.Decay
		}
		inBlocks(p.Value.Rows, func(start, end int) {
			for row := start; row < end; row++ {
				value := p.Value.Row(row)
				grad, mean, variance := p.Grad.Row(row)[:len(value)], p.Mean.Row(row)[:len(value)], p.Variance.Row(row)[:len(value)]
				for j := range value {
					g := grad[j] * clip
					m, v := beta1*mean[j]+(1-beta1)*g, beta2*variance[j]+(1-beta2)*g*g
					if math.Float32bits(m)&^(1<<31) < math.Float32bits(1e-30) { // a rare word's mean would decay into slow, subnormal numbers
						m = 0
					}
					value[j] = value[j]*keep - step*m/(float32(math.Sqrt(float64(v)))*unbias2+epsilon)
					grad[j], mean[j], variance[j] = 0, m, v
				}
			}
		})
	})
	return norm
}

func gradientNorm(params []*Param) float64 {
	squares := make([]float64, len(params))
	inParallel(len(params), func(i int) {
		var sum float64
		for row := range params[i].Grad.Rows {
			for _, g := range params[i].Grad.Row(row) {
				sum += float64(g) * float64(g)
			}
		}
		squares[i] = sum
	})
	var sum float64
	for _, s := range squares {
		sum += s
	}
	return math.Sqrt(sum)
}
