package tensor

import "math"

// A bfloat16 is the upper half of a float32. The instruction that multiplies them
// takes two from each 32-bit lane, and adds both products to a float32. So this package
// keeps them in pairs, each pair in the place of one float32 of a Matrix. Such a
// matrix is half as deep, and is copied, transposed and tiled like any other.

// pairKernels are the bfloat16 kernels of one instruction set.
type pairKernels struct {
	tile                                [][tileRows]kernel
	pairColumns, pairRows, softmaxPairs kernel
}

// FastBFloat16 reports whether the kernels in use have bfloat16 products. If not,
// what asks for bfloat16 is computed in float32.
func FastBFloat16() bool { return active().pairs != nil }

// pairedColumns returns x with each two neighbouring columns in one. It uses dst's memory.
func (w *worker) pairedColumns(dst *Matrix, x Matrix) Matrix {
	cols := ceilDiv(x.Cols, 2)
	dst.Resize(x.Rows, roundUp(cols, w.lanes))
	p := &w.p
	p.a, p.aStride, p.c, p.cStride, p.rows, p.n = x.Data, x.Stride, dst.Data, dst.Stride, x.Rows, x.Cols
	if x.Cols > 0 {
		w.pairs.pairColumns(p)
	}
	return dst.Columns(0, cols)
}

// pairRows sets dst to x with each two neighbouring rows in one. It fills dst's
// rows up to whole vectors with zeros.
func (w *worker) pairRows(dst, x Matrix) {
	p := &w.p
	p.aStride, p.cStride, p.n = 2*x.Stride, dst.Stride, x.Cols
	if x.Rows > 1 {
		p.a, p.b, p.c, p.rows = x.Data, x.Data[x.Stride:], dst.Data, x.Rows/2
		w.pairs.pairRows(p)
	}
	if x.Rows%2 == 1 {
		p.a, p.b, p.c, p.rows = x.Row(x.Rows-1), w.zeros(x.Cols), dst.Row(x.Rows/2), 1
		w.pairs.pairRows(p)
	}
}

// pairTwins returns the Go twins of the bfloat16 kernels.
func pairTwins(lanes, vectors int) *pairKernels {
	return &pairKernels{
		tile: everyTile(vectors, pairTileGo),
		pairColumns: func(p *params) {
			for i := range p.rows {
				row := append(p.a[i*p.aStride:][:p.n:p.n], make([]float32, 2*lanes)...)
				for j := range roundUp(ceilDiv(p.n, 2), lanes) {
					p.c[i*p.cStride+j] = pair(row[2*j], row[2*j+1])
				}
			}
		},
		pairRows: func(p *params) {
			for i := range p.rows {
				row := p.c[i*p.cStride:][:roundUp(p.n, lanes)]
				clear(row)
				for j := range p.n {
					row[j] = pair(p.a[i*p.aStride+j], p.b[i*p.aStride+j])
				}
			}
		},
		softmaxPairs: func(p *params) {
			softmaxGo(p)
			for i := range p.n / 2 {
				for j := range p.cStride {
					p.c[i*p.cStride+j] = pair(p.c[2*i*p.cStride+j], p.c[(2*i+1)*p.cStride+j])
				}
			}
		},
	}
}

// pair rounds two numbers to the nearest bfloat16, ties to even.
func pair(first, second float32) float32 {
	round := func(x float32) uint32 {
		bits := math.Float32bits(x)
		return (bits + 0x7fff + bits>>16&1) >> 16
	}
	return math.Float32frombits(round(first) | round(second)<<16)
}

func unpair(x float32) (first, second float32) {
	bits := math.Float32bits(x)
	return math.Float32frombits(bits << 16), math.Float32frombits(bits &^ 0xffff)
}

// pairTileGo is tileGo for operands in pairs.
func pairTileGo(p *params) {
	for i := range p.rows {
		for j := range p.cols {
			sum := p.init[i*p.initStride+j]
			for k := range p.n {
				a0, a1 := unpair(p.a[i*p.aStride+k*p.aStep])
				b0, b1 := unpair(p.b[k*p.bStride+j])
				sum = sum + a1*b1 + a0*b0
			}
			p.c[i*p.cStride+j] = sum
		}
	}
}
