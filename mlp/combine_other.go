//go:build !amd64 || purego

package mlp

func combine(dst, matrix []float64, v Vector) { combinePortable(dst, matrix, v) }
