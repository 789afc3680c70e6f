package judge

import (
	"bytes"
	"errors"

	"github.com/ctimill/ctimill/mlp"
	"github.com/ctimill/ctimill/weights"
)

// Tensor returns the judge's perceptron as one tensor: the bytes that
// [mlp.Network.Save] writes.
func (j *Judge) Tensor() (weights.Tensor, error) {
	var network bytes.Buffer
	err := j.network.Save(&network, nil)
	return weights.Tensor{DType: weights.U8, Shape: []int{network.Len()}, Data: network.Bytes()}, err
}

// Load completes a judge that was decoded from JSON with its [Judge.Tensor].
func (j *Judge) Load(t weights.Tensor) error {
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
