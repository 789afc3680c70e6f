//go:build !purego

package mlp

import "golang.org/x/sys/cpu"

// combine is [combinePortable], with the sums of two runs of 16 columns held in
// registers. The last run may overlap those before. The caller has checked v.
func combine(dst, matrix []float64, v Vector) {
	width := len(dst)
	if !cpu.X86.HasFMA || !cpu.X86.HasAVX || width < 16 || len(v.Index) == 0 {
		combinePortable(dst, matrix, v)
		return
	}
	for column := 0; column < width; column += 32 {
		first, second := min(column, width-16), min(column+16, width-16)
		combineRuns(&dst[first], &matrix[first], second-first, width, &v.Index[0], &v.Value[0], len(v.Index))
	}
}

//go:noescape
func combineRuns(dst, matrix *float64, gap, stride int, index *int, value *float64, n int)
