package mlp

import (
	"fmt"
	"io"
	"slices"

	"github.com/ctimill/ctimill/weights"
)

var format = weights.Format{Name: "perceptron", Version: 1, Prefix: "mlp."}

const activationKey = "mlp.activation"

// Save writes the network as a safetensors file, rounded to float32. Layer i,
// from 0, is the tensors "layers.i.weight", of shape [inputs, outputs], and
// "layers.i.bias". The metadata, which may be nil, is the caller's to fill, for
// instance with the names of the inputs; keys that start with "mlp." are taken.
func (n *Network) Save(w io.Writer, metadata map[string]string) error {
	tensors := make(map[string]weights.Tensor)
	for i, l := range split(n.params, n.sizes) {
		tensors[tensorName(i, "weight")] = weights.NewF32(narrow(l.weight), n.sizes[i], n.sizes[i+1])
		tensors[tensorName(i, "bias")] = weights.NewF32(narrow(l.bias))
	}
	all := format.Stamp(metadata)
	all[activationKey] = n.activation.String()
	return format.Write(w, tensors, all)
}

// Load returns the network that [Network.Save] wrote. It keeps no reference to
// the file.
func Load(file *weights.File) (*Network, error) {
	n, err := load(file)
	if err != nil {
		return nil, fmt.Errorf("mlp: %w", err)
	}
	return n, nil
}

func load(file *weights.File) (*Network, error) {
	if err := format.Check(file); err != nil {
		return nil, err
	}
	activation, err := parseActivation(file.Metadata()[activationKey])
	if err != nil {
		return nil, err
	}
	n := &Network{activation: activation}
	for i := range max(1, (len(file.Names())+1)/2) {
		weight, _ := file.Tensor(tensorName(i, "weight"))
		bias, _ := file.Tensor(tensorName(i, "bias"))
		if len(weight.Shape) != 2 || slices.Min(weight.Shape) < 1 || !slices.Equal(bias.Shape, weight.Shape[1:]) || i > 0 && weight.Shape[0] != n.sizes[i] {
			return nil, fmt.Errorf("layer %d is missing or has the wrong shape", i)
		}
		n.sizes = append(n.sizes[:i], weight.Shape...)
		for _, t := range []weights.Tensor{weight, bias} {
			values, err := t.Float32s()
			if err != nil {
				return nil, fmt.Errorf("layer %d: %w", i, err)
			}
			n.params = slices.Grow(n.params, len(values))
			for _, x := range values {
				if !finite(float64(x)) {
					return nil, fmt.Errorf("layer %d has a weight that is not finite", i)
				}
				n.params = append(n.params, float64(x))
			}
		}
	}
	return n, nil
}

func tensorName(layer int, part string) string { return fmt.Sprintf("layers.%d.%s", layer, part) }

func narrow(x []float64) []float32 {
	y := make([]float32, len(x))
	for i := range x {
		y[i] = float32(x[i])
	}
	return y
}
