package tensor

import (
	"encoding/binary"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// This file has the Go twin of each assembly kernel, but for those in adam.go and bfloat16.go.

// portableKernels returns the twins, for tiles of the given geometry.
func portableKernels(name string, lanes, vectors int) *kernels {
	k := &kernels{name: name, floatKernels: floatKernels{
		lanes: lanes, tile: everyTile(vectors, tileGo),
		gelu: geluGo, roughGELU: geluGo, geluGrad: geluGradGo, softmax: softmaxGo, softmaxGrad: softmaxGradGo,
		addSum: addSumGo, deviation: deviationGo, normalize: normalizeGo, rotate: rotateGo, adam: adamGo,
		bounds: boundsGo, quantize: quantizeGo, transpose: transposeGo,
	}}
	k.useInt8Twin()
	return k
}

// everyTile returns a table that has one kernel for tiles of all shapes.
func everyTile(vectors int, tile kernel) [][tileRows]kernel {
	table := make([][tileRows]kernel, vectors)
	for i := range vectors * tileRows {
		table[i/tileRows][i%tileRows] = tile
	}
	return table
}

func (k *kernels) useInt8Twin() {
	k.slowInt8 = true
	for i := range k.int8Tile {
		k.int8Tile[i] = k.int8TileGo
	}
}

// tileGo sets c = init + a·b, where b has n rows.
func tileGo(p *params) {
	for i := range p.rows {
		copy(p.c[i*p.cStride:][:p.cols], p.init[i*p.initStride:])
	}
	if p.n == 0 {
		return
	}
	trans, stride := blas.NoTrans, max(p.aStride, p.n)
	if p.aStep != 1 {
		trans, stride = blas.Trans, p.aStep
	}
	gonum.Implementation{}.Sgemm(trans, blas.NoTrans, p.rows, p.cols, p.n, 1, p.a, stride, p.b, p.bStride, 1, p.c, max(p.cStride, p.cols))
}

// int8TileGo sets c = init + q·w, for rows of n bytes in q, their steps and
// offsets in a, and a panel w of a [PackedInt8].
func (k *kernels) int8TileGo(p *params) {
	layout := k.int8Layout(p.n)
	for i := range p.rows {
		row := p.q[i*p.n:][:p.n]
		for j := range p.cols {
			var sum int32
			for at, q := range row {
				x := int32(q)
				if k.signed {
					x = int32(int8(q))
				}
				if k.grouped {
					x *= int32(binary.LittleEndian.Uint16(p.w[layout.multiplier(at, j):]))
				}
				sum += x * int32(int8(p.w[layout.weight(at, j)]))
			}
			scale := math.Float32frombits(binary.LittleEndian.Uint32(p.w[layout.scale(j):]))
			total := math.Float32frombits(binary.LittleEndian.Uint32(p.w[layout.total(j):]))
			p.c[i*p.cStride+j] = p.init[i*p.initStride+j] + float32(sum)*scale*p.a[2*i] + total*p.a[2*i+1]
		}
	}
}

// normal is Φ, the normal distribution function.
func normal(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

func geluGo(p *params) {
	for i, x := range p.a[:p.n] {
		p.c[i] = x * float32(normal(float64(x)))
	}
}

func geluGradGo(p *params) {
	for i, a := range p.a[:p.n] {
		x := float64(a)
		p.c[i] = p.b[i] * float32(normal(x)+x*math.Exp(-x*x/2)/math.Sqrt2/math.SqrtPi)
	}
}

// softmaxGo works down the cStride columns of the n rows of c, in powers of two
// and with the scale x.
func softmaxGo(p *params) {
	c := p.c[:p.n*p.cStride]
	for j := range p.cStride {
		top, sum := c[j], float32(0)
		for i := j; i < len(c); i += p.cStride {
			top = max(top, c[i])
		}
		for i := j; i < len(c); i += p.cStride {
			c[i] = float32(math.Exp2(float64(max((c[i]-top)*p.x, -60))) - 0x1p-60)
			sum += c[i]
		}
		for i := j; i < len(c); i += p.cStride {
			c[i] /= sum
		}
	}
}

// softmaxGradGo turns c, the gradient at the softmax a, into x times that at its input.
func softmaxGradGo(p *params) {
	for j := range p.cStride {
		var sum float32
		for i := j; i < p.n*p.cStride; i += p.cStride {
			sum += p.a[i] * p.c[i]
		}
		for i := j; i < p.n*p.cStride; i += p.cStride {
			p.c[i] = (p.c[i] - sum) * p.a[i] * p.x
		}
	}
}

// rotateGo turns each of c's rows, 2n long, by the cosines a and the sines x·b.
func rotateGo(p *params) {
	for i := range p.rows {
		first, second := p.c[2*i*p.n:], p.c[(2*i+1)*p.n:]
		for j, cos := range p.a[:p.n] {
			sin := p.x * p.b[j]
			first[j], second[j] = first[j]*cos-second[j]*sin, second[j]*cos+first[j]*sin
		}
	}
}

func addSumGo(p *params) {
	p.x = 0
	for i, x := range p.a[:p.n] {
		p.c[i] = x + p.b[i]
		p.x += p.c[i]
	}
}

func deviationGo(p *params) {
	p.y = 0
	for _, x := range p.a[:p.n] {
		p.y += (x - p.x) * (x - p.x)
	}
}

func normalizeGo(p *params) {
	for i, x := range p.a[:p.n] {
		p.c[i] = (x-p.x)*p.y*p.b[i] + p.init[i]
	}
}

func boundsGo(p *params) {
	p.x, p.y = 0, 0
	for _, x := range p.a[:p.n] {
		p.x, p.y = min(p.x, x), max(p.y, x)
	}
}

// rounder is so large that a float32 near it has no fraction, and its lowest
// bits count from it.
const rounder = 3 << 22

func quantizeGo(p *params) {
	for i, x := range p.a[:p.n] {
		p.q[i] = byte(math.Float32bits(float32(float64(x)*float64(p.x) + float64(p.y))))
	}
}

// transposeGo turns four rows of a, n long, into four columns of c.
func transposeGo(p *params) {
	for i := range 4 {
		for j, x := range p.a[i*p.aStride:][:p.n] {
			p.c[j*p.cStride+i] = x
		}
	}
}
