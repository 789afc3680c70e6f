package task

import (
	"math"
	"slices"

	"github.com/ctimill/ctimill/tensor"
)

func sigmoid(z float32) float64 { return 1 / (1 + math.Exp(-float64(z))) }

// binaryLoss returns the cross-entropy of a logit, and its derivative.
func binaryLoss(z float32, positive bool) (loss float64, derivative float32) {
	p := sigmoid(z)
	if positive {
		return -math.Log(max(p, 1e-300)), float32(p - 1)
	}
	return -math.Log(max(1-p, 1e-16)), float32(p)
}

func softmax(logits []float32) []float32 {
	p := slices.Clone(logits)
	tensor.Softmax(rowOf(p))
	return p
}

// softmaxLoss returns the cross-entropy of logits times scale, and adds its
// gradient to d.
func softmaxLoss(logits []float32, right int, scale float32, d []float32) float64 {
	p := softmax(logits)
	addScaled(d, scale, p)
	d[right] -= scale
	return -float64(scale) * math.Log(max(float64(p[right]), 1e-30))
}

func argmax(values []float32) int { return max(0, slices.Index(values, slices.Max(values))) }

func addScaled(dst []float32, scale float32, x []float32) {
	dst = dst[:len(x)]
	for i, v := range x {
		dst[i] += scale * v
	}
}

// addToRows adds scale times x to each row of m.
func addToRows(m tensor.Matrix, scale float32, x []float32) {
	for i := range m.Rows {
		addScaled(m.Row(i), scale, x)
	}
}

func meanRow(m tensor.Matrix) []float32 {
	mean := make([]float32, m.Cols)
	tensor.AddRows(mean, m)
	for j := range mean {
		mean[j] /= float32(max(1, m.Rows))
	}
	return mean
}

// rowOf returns values as a matrix of one row, which shares their memory.
func rowOf(values []float32) tensor.Matrix {
	return tensor.Matrix{Rows: 1, Cols: len(values), Stride: len(values), Data: values}
}
