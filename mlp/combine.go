package mlp

import "gonum.org/v1/gonum/floats"

// combinePortable sets dst to the product of v and a matrix with len(dst)
// columns: the sum of the rows that v names, each times its value. Nearly all
// the time of a fit to sparse input goes here and into L-BFGS itself.
func combinePortable(dst, matrix []float64, v Vector) {
	clear(dst)
	for k, x := range v.Value {
		if x != 0 {
			floats.AddScaled(dst, x, matrix[v.index(k)*len(dst):][:len(dst)])
		}
	}
}
