package bert

import (
	"slices"

	"github.com/ctimill/ctimill/tensor"
)

// Pooling is how the states of a sequence become one vector.
type Pooling string

// The kinds of pooling.
const (
	MeanPooling Pooling = "mean" // of all tokens, the special ones included
	CLSPooling  Pooling = "cls"  // the first token's state
	MaxPooling  Pooling = "max"  // the greatest value in each column
)

// Pool returns the vector for states, which have at least one row. The zero
// Pooling takes the mean.
func (p Pooling) Pool(states tensor.Matrix) []float32 {
	vector := slices.Clone(states.Row(0))
	switch p {
	case CLSPooling:
	case MaxPooling:
		for i := 1; i < states.Rows; i++ {
			for j, v := range states.Row(i) {
				vector[j] = max(vector[j], v)
			}
		}
	default:
		for i := 1; i < states.Rows; i++ {
			add(vector, states.Row(i))
		}
		scaleInto(vector, vector, 1/float32(states.Rows))
	}
	return vector
}
