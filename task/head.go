package task

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

// A Head is a [*Classifier], a [*Tagger] or a [*Relater]. Its methods need
// weights, which it has after [Load], [Model.Train] or [Model.Restore].
type Head interface {
	name() string
	// adopt takes the labels of an annotation, if the head was given none, and
	// else checks them.
	adopt(all []Annotation) error
	// allocate gives the head its first weights.
	allocate(encoder *bert.Model, random *rand.Rand)
	params() []*bert.Param // nil before allocate
	// pack readies the weights for the kernels, after each change.
	pack(bert.Precision)

	annotates(Annotation) bool
	// loss returns the loss times scale, and adds its gradient to dStates and to
	// those of the parameters.
	loss(e *Encoding, a Annotation, scale float32, dStates tensor.Matrix) float64
	predict(*Encoding, *Prediction)
	compare(*Encoding, Annotation) tally
	metric(tally) Metric
}

// nameOf returns the name of a model's i-th head, which is its index by default.
func (m *Model) nameOf(i int) string { return cmp.Or(m.Heads[i].name(), strconv.Itoa(i)) }

// A linear is the map x·Wᵀ + b.
type linear struct {
	weight, bias *bert.Param // bias may be nil
	packed       tensor.Packed
	rounded      *tensor.PackedInt8
}

func newLinear(prefix string, l bert.Linear) *linear {
	made := &linear{weight: &bert.Param{Name: prefix + "weight", Value: l.Weight}}
	if l.Bias != nil {
		made.bias = &bert.Param{Name: prefix + "bias", Value: rowOf(l.Bias)}
	}
	return made
}

// randomLinear draws its weights from a normal distribution.
func randomLinear(outputs, inputs int, deviation float64, random *rand.Rand) bert.Linear {
	l := bert.Linear{Weight: tensor.New(outputs, inputs), Bias: make([]float32, outputs)}
	for i := range l.Weight.Data {
		l.Weight.Data[i] = float32(deviation * random.NormFloat64())
	}
	return l
}

func (l *linear) params() []*bert.Param {
	switch {
	case l == nil:
		return nil
	case l.bias == nil:
		return []*bert.Param{l.weight}
	}
	return []*bert.Param{l.weight, l.bias}
}

func (l *linear) pack(precision bert.Precision) {
	const wide = 256 // fewer outputs cost too little to be worth rounding
	if l.rounded = nil; precision == bert.Int8 && l.weight.Value.Rows >= wide {
		l.rounded = tensor.PackInt8(l.weight.Value)
	} else {
		l.packed.Pack(l.weight.Value, true)
	}
}

// forward maps [n, inputs] to [n, outputs].
func (l *linear) forward(x tensor.Matrix) tensor.Matrix {
	y := tensor.New(x.Rows, l.weight.Value.Rows)
	var epilogue tensor.Epilogue
	if l.bias != nil {
		epilogue.Bias = l.bias.Value.Data
	}
	switch {
	case x.Rows == 0:
	case l.rounded != nil:
		var q tensor.Quantized
		q.Set(x, l.rounded)
		tensor.MulInt8(y, &q, l.rounded, epilogue)
	default:
		tensor.Mul(y, x, &l.packed, epilogue)
	}
	return y
}

// backward adds to the parameters' gradients, and returns that of x.
func (l *linear) backward(x, dy tensor.Matrix) tensor.Matrix {
	if l.bias != nil {
		tensor.AddRows(l.bias.Grad.Data, dy)
	}
	tensor.Gemm(l.weight.Grad, dy, x, tensor.Op{TransA: true, Add: true})
	dx := tensor.New(x.Rows, x.Cols)
	tensor.Gemm(dx, dy, l.weight.Value, tensor.Op{})
	return dx
}

// A projection turns states into logits, as the heads of transformers do:
// out(norm(activation(dense(x)))), where all but out may be missing. Its
// parameters share the memory of form.
type projection struct {
	form       *bert.Head
	dense, out *linear
}

func newProjection(form *bert.Head) projection {
	p := projection{form: form, out: newLinear("", form.Classifier)}
	if form.Dense != nil {
		p.dense = newLinear("dense.", *form.Dense)
	}
	return p
}

func (p *projection) params() []*bert.Param { return slices.Concat(p.dense.params(), p.out.params()) }

func (p *projection) pack(precision bert.Precision) {
	if p.dense != nil {
		p.dense.pack(bert.Float32)
	}
	p.out.pack(precision)
}

// forward returns the logits of each row of x, and the function that takes their
// gradient back to x.
func (p *projection) forward(x tensor.Matrix) (logits tensor.Matrix, backward func(tensor.Matrix) tensor.Matrix) {
	if p.dense == nil || x.Rows == 0 {
		return p.out.forward(x), func(d tensor.Matrix) tensor.Matrix { return p.out.backward(x, d) }
	}
	before := p.dense.forward(x)
	active := activate(p.form.Activation, before)
	normal := active
	if p.form.Norm != nil {
		normal = tensor.New(x.Rows, active.Cols)
		p.form.Norm.Apply(normal, active, tensor.Matrix{})
	}
	return p.out.forward(normal), func(d tensor.Matrix) tensor.Matrix {
		if d = p.out.backward(normal, d); p.form.Norm != nil {
			p.form.Norm.Backward(d, active, nil)
		}
		activateBackward(p.form.Activation, d, before, active)
		return p.dense.backward(x, d)
	}
}

func activate(f bert.Activation, x tensor.Matrix) tensor.Matrix {
	y := tensor.New(x.Rows, x.Cols)
	if f == bert.GELU {
		tensor.GELU(y, x)
		return y
	}
	for i, v := range x.Data {
		if y.Data[i] = max(0, v); f == bert.Tanh {
			y.Data[i] = float32(math.Tanh(float64(v)))
		}
	}
	return y
}

// activateBackward turns grad, the gradient at y = f(x), into that at x.
func activateBackward(f bert.Activation, grad, x, y tensor.Matrix) {
	if f == bert.GELU {
		tensor.GELUBackward(grad, x)
		return
	}
	for i, v := range y.Data {
		if f == bert.Tanh {
			grad.Data[i] *= 1 - v*v
		} else if v == 0 {
			grad.Data[i] = 0
		}
	}
}
