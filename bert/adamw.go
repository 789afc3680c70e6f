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
	// Used, unless nil, marks the rows that have a gradient. A step passes over the
	// others, as PyTorch's SparseAdam does, and clears the marks. A [Trainer] has it
	// for the table of words, of which a batch uses few; set it to nil there to step all.
	Used []bool
}

func (p *Param) trained() bool { return p.Grad.Rows > 0 }

// addGrads adds the rows of x to the gradient of a vector, if it is trained.
func (p *Param) addGrads(x tensor.Matrix) {
	if p.trained() {
		tensor.AddRows(p.Grad.Data, x)
	}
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
	spans := spansOf(params)
	defer func() {
		for _, p := range params {
			clear(p.Used)
		}
	}()
	norm := gradientNorm(spans)
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		for _, s := range spans {
			clear(s.of(s.Grad))
		}
		return norm
	}
	o.Steps++
	step := tensor.AdamStep{GradScale: 1, Beta1: beta1, Beta2: beta2, Keep: 1, Epsilon: epsilon}
	if o.Clip > 0 {
		step.GradScale = min(1, float64(o.Clip)/(norm+1e-6))
	}
	unbiasMean := 1 / (1 - math.Pow(beta1, float64(o.Steps)))
	step.Unbias = 1 / math.Sqrt(1-math.Pow(beta2, float64(o.Steps)))

	inParallel(len(spans), func(i int) {
		s, step := spans[i], step
		rate := o.rate() * float64(cmp.Or(s.RateScale, 1))
		step.Rate = rate * unbiasMean
		if s.Value.Rows > 1 {
			step.Keep -= rate * float64(o.Decay)
		}
		step.Apply(s.of(s.Value), s.of(s.Grad), s.of(s.Mean), s.of(s.Variance))
	})
	return norm
}

// A span is rows of a parameter that lie together in memory.
type span struct {
	*Param
	start, end int
}

func (s span) of(m tensor.Matrix) []float32 { return m.Slice(s.start, s.end).Data }

// spansOf returns the rows that have gradients, in pieces for the threads to share.
func spansOf(params []*Param) (spans []span) {
	const size = 1 << 16 // values
	for _, p := range params {
		rows := 1
		if max(p.Value.Stride, p.Grad.Stride, p.Mean.Stride, p.Variance.Stride) == p.Value.Cols && p.Used == nil {
			rows = size/max(p.Value.Cols, 1) + 1
		}
		for start := 0; start < p.Value.Rows; start += rows {
			if p.Used == nil || p.Used[start] {
				spans = append(spans, span{p, start, min(start+rows, p.Value.Rows)})
			}
		}
	}
	return spans
}

func gradientNorm(spans []span) float64 {
	squares := make([]float64, len(spans))
	inParallel(len(spans), func(i int) { squares[i] = tensor.SumSquares(spans[i].of(spans[i].Grad)) })
	var sum float64
	for _, s := range squares {
		sum += s
	}
	return math.Sqrt(sum)
}
