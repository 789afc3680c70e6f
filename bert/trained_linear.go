package bert

import (
	"math"
	"math/rand/v2"

	"github.com/ctimill/ctimill/tensor"
)

// A trainedLinear is the map y = x·weightᵀ + bias, to which LoRA (Hu et al.,
// 2021) adds scale·(x·in)·outᵀ. Either weight and bias are trained, or in and out.
type trainedLinear struct {
	weight, bias *Param // outputs × inputs, 1 × outputs
	in, out      *Param // inputs × rank, outputs × rank; nil without LoRA
	scale        float32
	precision    Precision

	frozen, frozenBack linear        // with LoRA: the weight, for forward and for backward
	x                  tensor.Matrix // tokens × inputs
	low                tensor.Matrix // tokens × rank: scale·x·in
	scratch            *linearScratch
}

// linearScratch is the memory that a trainer's maps use in turn, so that it stays in the cache.
type linearScratch struct {
	packed  tensor.Packed // a weight that is trained
	operand operand       // of a frozen weight
	lowGrad tensor.Matrix // tokens × rank
}

func (t *Trainer) newLinear(name string, random *rand.Rand) trainedLinear {
	l := trainedLinear{weight: t.param(name + ".weight"), bias: t.param(name + ".bias"), precision: t.config.Precision, scratch: &t.scratch}
	if t.config.Rank == 0 {
		return l
	}
	outputs, inputs := l.weight.Value.Rows, l.weight.Value.Cols
	l.in = NewParam(name+loraIn, tensor.New(inputs, t.config.Rank))
	l.out = NewParam(name+loraOut, tensor.New(outputs, t.config.Rank))
	l.scale = t.scale(l.out.Name)
	for i := range l.in.Value.Data {
		l.in.Value.Data[i] = float32((2*random.Float64() - 1) / math.Sqrt(float64(inputs)))
	}
	t.params = append(t.params, l.in, l.out)
	l.freeze()
	return l
}

// freeze lays out a weight that will not change, for both passes.
func (l *trainedLinear) freeze() {
	weight := l.weight.Value
	l.frozen.bias = l.bias.Value.Data
	if l.precision != Int8 {
		l.precision.pack(&l.frozen.packed, weight, true)
		l.precision.pack(&l.frozenBack.packed, weight, false)
		return
	}
	together(
		func() { l.frozen.int8 = tensor.PackInt8(weight) },
		func() { l.frozenBack.int8 = tensor.PackInt8(transpose(weight)) },
	)
}

// multiplyFrozen sets y to f(x), or adds that.
func (l *trainedLinear) multiplyFrozen(y, x tensor.Matrix, f *linear, add bool) {
	in := &l.scratch.operand
	in.Matrix = x
	in.round(f)
	f.apply(&operand{Matrix: y}, in, tensor.Epilogue{Add: add}, false)
}

// forward sets y (tokens × outputs) for x (tokens × inputs).
func (l *trainedLinear) forward(y *tensor.Matrix, x tensor.Matrix) {
	l.x = x
	y.Resize(x.Rows, l.weight.Value.Rows)
	if l.in == nil {
		l.precision.pack(&l.scratch.packed, l.weight.Value, true)
		tensor.Mul(*y, x, &l.scratch.packed, tensor.Epilogue{Bias: l.bias.Value.Data})
		return
	}
	together(
		func() { l.multiplyFrozen(*y, x, &l.frozen, false) },
		func() { l.narrow(&l.low, x, l.in) },
	)
	l.gemm(*y, l.low, l.out.Value, tensor.Op{TransB: true, Add: true})
}

// backward takes dy (tokens × outputs). It adds to the parameters' gradients,
// and sets or adds to dx (tokens × inputs) unless that is empty.
func (l *trainedLinear) backward(dx, dy tensor.Matrix, addToDx bool) {
	throughWeight := func() {
		switch {
		case dx.Rows == 0:
		case l.in == nil:
			l.gemm(dx, dy, l.weight.Value, tensor.Op{Add: addToDx})
		default:
			l.multiplyFrozen(dx, dy, &l.frozenBack, addToDx)
		}
	}
	overTokens := tensor.Op{TransA: true, Add: true}
	if l.in == nil {
		together(throughWeight, func() {
			l.bias.addGrads(dy)
			l.gemm(l.weight.Grad, dy, l.x, overTokens)
		})
		return
	}
	lowGrad := &l.scratch.lowGrad
	together(throughWeight, func() {
		l.gemm(l.out.Grad, dy, l.low, overTokens)
		l.narrow(lowGrad, dy, l.out)
		l.gemm(l.in.Grad, l.x, *lowGrad, overTokens)
	})
	if dx.Rows > 0 {
		l.gemm(dx, *lowGrad, l.in.Value, tensor.Op{TransB: true, Add: true})
	}
}

// narrow sets dst (tokens × rank) = scale·x·factor.
func (l *trainedLinear) narrow(dst *tensor.Matrix, x tensor.Matrix, factor *Param) {
	dst.Resize(x.Rows, factor.Value.Cols)
	l.gemm(*dst, x, factor.Value, tensor.Op{})
	scaleInto(dst.Data, dst.Data, l.scale)
}

func (l *trainedLinear) gemm(c, a, b tensor.Matrix, op tensor.Op) {
	op.BFloat16 = l.precision != Float32
	tensor.Gemm(c, a, b, op)
}

// together runs steps that do not depend on each other, so that one's serial parts leave no thread idle.
func together(steps ...func()) { inParallel(len(steps), func(i int) { steps[i]() }) }

func transpose(m tensor.Matrix) tensor.Matrix {
	t := tensor.New(m.Cols, m.Rows)
	for i := range m.Rows {
		for j, x := range m.Row(i) {
			t.Data[j*t.Stride+i] = x
		}
	}
	return t
}
