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

	packed, transposed tensor.Packed // the weight, for forward and for backward
	x                  tensor.Matrix // tokens × inputs
	low                tensor.Matrix // tokens × rank: scale·x·in
	lowGrad            tensor.Matrix
}

func (t *Trainer) newLinear(name string, random *rand.Rand) trainedLinear {
	l := trainedLinear{weight: t.param(name + ".weight"), bias: t.param(name + ".bias"), precision: t.config.Precision}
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
	l.pack()
	return l
}

func (l *trainedLinear) pack() {
	inParallel(2, func(part int) {
		if part == 0 {
			l.precision.pack(&l.packed, l.weight.Value, true)
		} else {
			l.precision.pack(&l.transposed, l.weight.Value, false)
		}
	})
}

// forward sets y (tokens × outputs) for x (tokens × inputs).
func (l *trainedLinear) forward(y *tensor.Matrix, x tensor.Matrix) {
	l.x = x
	if l.in == nil {
		l.pack() // it may have changed
	}
	y.Resize(x.Rows, l.weight.Value.Rows)
	tensor.Mul(*y, x, &l.packed, tensor.Epilogue{Bias: l.bias.Value.Data})
	if l.in != nil {
		l.low.Resize(x.Rows, l.in.Value.Cols)
		l.gemm(l.low, x, l.in.Value, tensor.Op{})
		scaleInto(l.low.Data, l.low.Data, l.scale)
		l.gemm(*y, l.low, l.out.Value, tensor.Op{TransB: true, Add: true})
	}
}

// backward takes dy (tokens × outputs). It adds to the parameters' gradients,
// and sets or adds to dx (tokens × inputs) unless that is empty.
func (l *trainedLinear) backward(dx, dy tensor.Matrix, addToDx bool) {
	if dx.Rows > 0 {
		tensor.Mul(dx, dy, &l.transposed, tensor.Epilogue{Add: addToDx})
	}
	overTokens := tensor.Op{TransA: true, Add: true}
	if l.in == nil {
		l.gemm(l.weight.Grad, dy, l.x, overTokens)
		l.bias.addGrads(dy)
		return
	}
	l.gemm(l.out.Grad, dy, l.low, overTokens)
	l.lowGrad.Resize(l.low.Rows, l.low.Cols)
	l.gemm(l.lowGrad, dy, l.out.Value, tensor.Op{})
	scaleInto(l.lowGrad.Data, l.lowGrad.Data, l.scale)
	l.gemm(l.in.Grad, l.x, l.lowGrad, overTokens)
	if dx.Rows > 0 {
		l.gemm(dx, l.lowGrad, l.in.Value, tensor.Op{TransB: true, Add: true})
	}
}

func (l *trainedLinear) gemm(c, a, b tensor.Matrix, op tensor.Op) {
	op.BFloat16 = l.precision == BFloat16
	tensor.Gemm(c, a, b, op)
}
