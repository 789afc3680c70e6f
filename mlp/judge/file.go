package judge

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/ctimill/ctimill/mlp"
	"github.com/ctimill/ctimill/weights"
)

// Tensors returns each judge's perceptron as one tensor, under the judge's name:
// the bytes that [mlp.Network.Save] writes.
func Tensors[Name ~string](judges map[Name]*Judge) (map[string]weights.Tensor, error) {
	tensors := make(map[string]weights.Tensor, len(judges))
	for name, j := range judges {
		var network bytes.Buffer
		if err := j.network.Save(&network, nil); err != nil {
			return nil, err
		}
		tensors[string(name)] = weights.Tensor{DType: weights.U8, Shape: []int{network.Len()}, Data: network.Bytes()}
	}
	return tensors, nil
}

// Load completes the named judges, which were decoded from JSON, from a file that
// has their [Tensors].
func Load[Name ~string](file *weights.File, judges map[Name]*Judge, names ...Name) error {
	for _, name := range names {
		tensor, ok := file.Tensor(string(name))
		if !ok || judges[name] == nil {
			return fmt.Errorf("the model has no judge %q", name)
		}
		if err := judges[name].load(tensor); err != nil {
			return fmt.Errorf("the judge %q: %w", name, err)
		}
	}
	return nil
}

func (j *Judge) load(t weights.Tensor) error {
	file, err := weights.Parse(t.Data)
	if err != nil {
		return err
	}
	if j.network, err = mlp.Load(file); err != nil {
		return err
	}
	if j.network.Inputs() != len(j.Features) || j.network.Classes() != len(j.Classes) {
		return errors.New("its network does not fit its features")
	}
	j.indexFeatures()
	return nil
}
