package bert

import (
	"math/rand/v2"

	"github.com/ctimill/ctimill/tensor"
)

// A dropout zeroes a share of a matrix's values, and scales the rest up to keep
// the mean. Each block of rows takes its factors from a random place in one long
// table, which costs less than drawing them. The places follow from the seed, so
// the backward pass is the same operation and nothing is stored.
type dropout struct {
	factors []float32
	seed    uint64
}

// dropoutPlaces is how many places of the table a block may start at.
const dropoutPlaces = 1 << 16

func dropoutFactors(rate float32, hidden int, seed uint64) []float32 {
	factors, random := make([]float32, dropoutPlaces+blockRows*hidden), rand.New(rand.NewPCG(seed, 1))
	for i := range factors {
		if random.Float32() >= rate {
			factors[i] = 1 / (1 - rate)
		}
	}
	return factors
}

// dropout returns that of a place in the encoder, for the current pass.
func (t *Trainer) dropout(place int) dropout {
	return dropout{t.dropoutFactors, rand.NewPCG(t.config.Seed, t.Passes<<16|uint64(place)).Uint64()}
}

// apply sets dst = dropout(x) + residual. residual may be empty, and dst may be x.
func (d dropout) apply(dst, x, residual tensor.Matrix) {
	inBlocks(x.Rows, func(start, end int) {
		place := rand.NewPCG(d.seed, uint64(start)).Uint64() % dropoutPlaces
		factors, added := tensor.Matrix{Rows: end - start, Cols: x.Cols, Stride: x.Cols, Data: d.factors[place:]}, residual
		if residual.Rows > 0 {
			added = residual.Slice(start, end)
		}
		tensor.MulAdd(dst.Slice(start, end), x.Slice(start, end), factors, added)
	})
}
