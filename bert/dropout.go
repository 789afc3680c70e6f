package bert

import (
	"math/rand/v2"

	"github.com/ctimill/ctimill/tensor"
)

// A dropout zeroes a share of a matrix's values, and scales the rest up to keep
// the mean. Its choice follows from its seed, so the backward pass is the same
// operation and nothing is stored.
type dropout struct {
	rate float32
	seed uint64
}

// dropout returns that of a place in the encoder, for the current pass.
func (t *Trainer) dropout(place int) dropout {
	return dropout{t.config.Dropout, rand.NewPCG(t.config.Seed, t.Passes<<16|uint64(place)).Uint64()}
}

// apply sets dst = dropout(x) + residual. residual may be empty, and dst may be x.
func (d dropout) apply(dst, x, residual tensor.Matrix) {
	// Each value is decided by 16 random bits.
	threshold := uint64(d.rate * (1 << 16))
	factors := [2]float32{(1 << 16) / float32(1<<16-threshold), 0}
	inBlocks(x.Rows, func(start, end int) {
		var random rand.PCG
		random.Seed(d.seed, uint64(start))
		for i := start; i < end; i++ {
			out := dst.Row(i)
			var bits uint64
			for j, v := range x.Row(i)[:len(out)] {
				if bits >>= 16; j%4 == 0 {
					bits = random.Uint64()
				}
				out[j] = v * factors[(bits&0xffff-threshold)>>63]
			}
			if residual.Rows > 0 {
				add(out, residual.Row(i))
			}
		}
	})
}
