package task

import (
	"cmp"
	"math"
	"slices"

	"github.com/ctimill/ctimill/tensor"
)

// An Index finds the vectors that are nearest to a query, by cosine. The search
// is exact, and takes one product with all vectors. It is safe for concurrent use.
type Index struct {
	centre  []float32
	size    int
	vectors tensor.Packed // of length 1
}

// NewIndex returns an index of vectors of one length, such as those of
// [bert.Model.Embed].
func NewIndex(vectors [][]float32) *Index { return newIndex(vectors, false) }

// NewCentredIndex is like [NewIndex], but measures every vector and query from
// the mean of the vectors. That tells texts on one subject apart better, since
// an encoder puts them all in a narrow cone.
func NewCentredIndex(vectors [][]float32) *Index { return newIndex(vectors, true) }

func newIndex(vectors [][]float32, centred bool) *Index {
	if len(vectors) == 0 {
		return &Index{}
	}
	x := &Index{centre: make([]float32, len(vectors[0])), size: len(vectors)}
	for i := 0; i < len(vectors) && centred; i++ {
		addScaled(x.centre, 1/float32(len(vectors)), vectors[i])
	}
	m := tensor.New(len(vectors), len(x.centre))
	for i, v := range vectors {
		copy(m.Row(i), x.Unit(v))
	}
	x.vectors.Pack(m, true)
	return x
}

// Unit returns a vector as the index compares it: from its centre, and of length
// 1. It panics if the vector's length is not that of the index's.
func (x *Index) Unit(vector []float32) []float32 {
	if len(vector) != len(x.centre) {
		panic("task: the vectors of an index and its queries must have one length")
	}
	unit, squares := slices.Clone(vector), float32(1e-12)
	addScaled(unit, -1, x.centre)
	for _, v := range unit {
		squares += v * v
	}
	scale := float32(1 / math.Sqrt(float64(squares)))
	for i := range unit {
		unit[i] *= scale
	}
	return unit
}

// Cosines returns the cosine of a query with each vector.
func (x *Index) Cosines(query []float32) []float32 {
	cosines := make([]float32, x.size)
	if x.size > 0 {
		tensor.Mul(rowOf(cosines), rowOf(x.Unit(query)), &x.vectors, tensor.Epilogue{})
	}
	return cosines
}

// A Neighbour is a vector of an [Index], by its place among those given.
type Neighbour struct {
	Index  int
	Cosine float32
}

// Nearest returns the k nearest vectors, nearest first.
func (x *Index) Nearest(query []float32, k int) []Neighbour {
	var best []Neighbour
	for i, c := range x.Cosines(query) {
		if len(best) < k || k > 0 && c > best[k-1].Cosine {
			at, _ := slices.BinarySearchFunc(best, c, func(n Neighbour, c float32) int { return cmp.Or(cmp.Compare(c, n.Cosine), -1) })
			best = slices.Insert(best, at, Neighbour{i, c})
			best = best[:min(k, len(best))]
		}
	}
	return best
}
