package bert

import (
	"math"
	"math/bits"

	"github.com/ctimill/ctimill/tensor"
)

// This file has the ways in which positions reach attention. All go by soft positions.

// attention returns that of a layer for a sequence.
func (s *source) attention(layer int, seq Sequence, relativeBias tensor.Matrix) tensor.Attention {
	a := tensor.Attention{Heads: s.config.Heads, Visible: seq.Mask, Positions: seq.Positions, Bias: relativeBias}
	if r := s.arch.rotary; r != nil && r.kinds[layer] == localLayer {
		a.Window = r.window
	}
	return a
}

// The kinds of ModernBERT's layers.
const (
	globalLayer = iota
	localLayer
	layerKinds
)

// rotary is how ModernBERT turns queries and keys by their positions.
type rotary struct {
	kinds  []int               // of each layer
	bases  [layerKinds]float64 // θ: the pair j of a head of size d turns by θ^(−2j/d) a position
	window int                 // positions to each side that a local layer sees
}

// turns holds, for each kind of layer, the cosines and sines of a batch's tokens.
type turns [layerKinds]tensor.Matrix

func (t *turns) set(s *source, b *batch) {
	if s.arch.rotary == nil {
		return
	}
	half := s.config.Hidden / s.config.Heads / 2
	for kind, base := range s.arch.rotary.bases {
		t[kind].Resize(b.tokens(), 2*half)
		for j := range half {
			// The angles are rounded as PyTorch rounds them.
			frequency := 1 / float32(math.Pow(base, float64(float32(j)/float32(half))))
			for n, seq := range b.seqs {
				for i := range seq.IDs {
					sin, cos := math.Sincos(float64(float32(float32(seq.position(i)) * frequency)))
					row := t[kind].Row(b.starts[n] + i)
					row[j], row[half+j] = float32(cos), float32(sin)
				}
			}
		}
	}
}

// rotate turns the queries and keys of the tokens from first on, if the architecture does.
func (t *turns) rotate(qkv tensor.Matrix, arch *architecture, layer, first int, back bool) {
	if arch.rotary != nil {
		tensor.Rotate(qkv.Columns(0, qkv.Cols/3*2), t[arch.rotary.kinds[layer]].Slice(first, first+qkv.Rows), back)
	}
}

// MPNet adds to each score a weight of its head, chosen by the bucket that the
// distance from query to key falls in (Raffel et al., 2020).
const (
	relativeTable   = "attention.relative" // buckets × heads
	relativeBuckets = 32
	relativeReach   = 128 // from here on, all distances share a bucket
)

// bucket has one for each distance below 8, then two for each doubling, in each direction.
func bucket(distance int) int {
	const exact, half = relativeBuckets / 4, relativeBuckets / 2
	n := max(distance, -distance)
	if n >= exact {
		n = min(exact+bits.Len(uint(n*n/(exact*exact)))-1, half-1)
	}
	if distance > 0 {
		return half + n
	}
	return n
}

// biasByDistance returns a table of buckets, which may be empty, as [tensor.Attention] wants it.
func biasByDistance(table tensor.Matrix) tensor.Matrix {
	bias := tensor.New(table.Cols, 2*relativeReach+1)
	for head := range bias.Rows {
		for i := range bias.Cols {
			bias.Row(head)[i] = table.Row(bucket(i - relativeReach))[head]
		}
	}
	return bias
}

// biasByDistanceBackward adds the gradient at the bias to that at the table.
func biasByDistanceBackward(table, bias tensor.Matrix) {
	for head := range bias.Rows {
		for i, g := range bias.Row(head) {
			table.Row(bucket(i - relativeReach))[head] += g
		}
	}
}
