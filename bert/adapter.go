package bert

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// An Adapter is what training changed in an encoder. Under a [Param]'s name it
// holds either a tensor that replaces the encoder's, or one of the two LoRA
// factors of a linear map: NAME.lora_in (inputs × rank) and NAME.lora_out
// (outputs × rank, with alpha/rank multiplied in), which add out·inᵀ to its weight.
// It may also hold a table of feature embeddings: see [TrainConfig].
type Adapter struct {
	tensors map[string]tensor.Matrix
}

const (
	loraIn  = ".lora_in"
	loraOut = ".lora_out"
)

// NewAdapter returns the adapter whose [Adapter.Tensors] are given, in any
// floating-point type. It copies them.
func NewAdapter(tensors map[string]weights.Tensor) (*Adapter, error) {
	a := &Adapter{map[string]tensor.Matrix{}}
	for name, t := range tensors {
		m, err := toMatrix(t)
		if err != nil {
			return nil, fmt.Errorf("the adapter's %s: %w", name, err)
		}
		m.Data = slices.Clone(m.Data)
		a.tensors[name] = m
	}
	return a, nil
}

// Tensors returns a copy of the adapter, for [weights.Write].
func (a *Adapter) Tensors() map[string]weights.Tensor {
	tensors := map[string]weights.Tensor{}
	for name, m := range a.tensors {
		tensors[name] = weights.NewF32(m.Data, m.Rows, m.Cols)
	}
	return tensors
}

// fits checks the adapter, which may be nil, against an encoder.
func (a *Adapter) fits(c checkpoint) error {
	if a == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(a.tensors)) {
		m, ok := a.tensors[name], false
		if linear := strings.TrimSuffix(strings.TrimSuffix(name, loraIn), loraOut); c[linear+".weight"] != nil && linear != name {
			outputs, inputs := c.shape(linear + ".weight")
			in, out := a.tensors[linear+loraIn], a.tensors[linear+loraOut]
			ok = in.Rows == inputs && out.Rows == outputs && in.Cols == out.Cols
		} else if name == featureTable {
			ok = m.Cols == c.get(wordTable).Cols
		} else if c[name] != nil {
			rows, cols := c.shape(name)
			ok = (m.Rows == rows || firstSegmentOnly(name, m)) && m.Cols == cols
		}
		if !ok {
			return fmt.Errorf("the adapter is for another encoder: its %s (%d×%d) does not fit", name, m.Rows, m.Cols)
		}
	}
	return nil
}

// firstSegmentOnly reports whether m is a table of segments with the first alone,
// as the adapters in version 1 of the technique model have it.
func firstSegmentOnly(name string, m tensor.Matrix) bool { return name == typeTable && m.Rows == 1 }

// merged returns one of an encoder's tensors as the adapter, which may be nil,
// has it. It must not be modified.
func (a *Adapter) merged(c checkpoint, name string) tensor.Matrix {
	if a == nil {
		return c.get(name)
	}
	if m, ok := a.tensors[name]; ok {
		if firstSegmentOnly(name, m) {
			all := c.clone(name)
			copy(all.Data, m.Data)
			return all
		}
		return m
	}
	linear := strings.TrimSuffix(name, ".weight")
	in, ok := a.tensors[linear+loraIn]
	if !ok {
		return c.get(name)
	}
	m := c.clone(name)
	tensor.Gemm(m, a.tensors[linear+loraOut], in, tensor.Op{TransB: true, Add: true})
	return m
}
