package main

import (
	"fmt"
	"math"
)

// This file has the kernels that need AVX-512: those of bfloat16, and an
// approximation that is good enough beside rounded products.

// evex emits a 512-bit instruction on three registers from opcode map 0F38, for
// those that Go's assembler lacks. prefix is the pp field.
func (x *x86) evex(name string, prefix, opcode int, dst, a, b vec) {
	d, v, m := int(dst), int(a), int(b)
	x.emit("BYTE $0x62; LONG $0x%02x%02x%02x%02x; BYTE $0x%02x // %s Z%d, Z%d, Z%d",
		opcode, 0x40|^v>>4&1<<3, ^v&15<<3|4|prefix, ^d>>3&1<<7|^m>>3&3<<5|^d>>4&1<<4|2,
		0xc0|d&7<<3|m&7, name, m, v, d)
}

// dotPairs emits acc += the dot product of the two bfloat16 of each lane.
func (x *x86) dotPairs(acc, a, b vec) { x.evex("VDPBF16PS", 2, 0x52, acc, a, b) }

// narrowTwo rounds two vectors to bfloat16, and puts one after the other.
func (x *x86) narrowTwo(dst, first, second vec) {
	x.evex("VCVTNE2PS2BF16", 3, 0x72, dst, second, first)
}

// alternation is the register with the order that pairLanes needs.
const alternation vec = 31

func (x *x86) loadAlternation() {
	var order []uint32
	for lane := range uint32(x.lanes) {
		order = append(order, lane|(lane+uint32(x.lanes))<<16)
	}
	x.table(alternation, order)
}

// pairLanes rounds two vectors to bfloat16, and puts each two lanes into one.
func (x *x86) pairLanes(dst, first, second vec) {
	x.narrowTwo(dst, first, second)
	x.three("VPERMW", dst, alternation, dst)
}

// roundRows runs over the rows of a (and b), n long, and of c, which is whole vectors.
// It makes each vector of c from step values of a row, by round. Before that, load
// fetches them, under the mask K1 at a row's end.
func (x *x86) roundRows(step int, load func(masked bool), round func()) {
	x.emit("MOVQ params_n(DI), CX")
	x.emit("ANDQ $%d, CX", step-1)
	x.emit("MOVQ $1, AX")
	x.emit("SHLQ CX, AX")
	x.emit("DECQ AX")
	x.emit("KMOVD AX, K1")
	x.emit("KSHIFTRD $16, K1, K2")
	x.emit("MOVQ params_a(DI), R11")
	x.emit("MOVQ params_b(DI), R12")
	x.emit("MOVQ params_c(DI), R13")
	x.stride(rInit, "aStride")
	x.stride(rOther, "cStride")
	x.field(rOuter, "rows")
	x.repeat(rOuter, 1, func() {
		x.emit("MOVQ R11, AX")
		x.emit("MOVQ R12, BX")
		x.emit("MOVQ R13, CX")
		x.field(rLeft, "n")
		x.repeat(rLeft, step, func() {
			load(false)
			round()
			x.store(0, rC, 0)
			x.advance(rA, 4*step)
			x.advance(rB, 4*step)
			x.advance(rC, x.size())
		})
		whole := x.newLabel()
		x.emit("JEQ %s", whole) // repeat has just set the count to what is left
		load(true)
		round()
		x.store(0, rC, 0)
		x.label(whole)
		x.emit("ADDQ DX, R11")
		x.emit("ADDQ DX, R12")
		x.emit("ADDQ R8, R13")
	})
}

func (x *x86) loadUnder(masked bool, mask string, v vec, r gp, offset int) {
	if masked {
		x.emit("VMOVUPS.Z %s, %s, %s", x.at(r, offset), mask, x.v(v))
	} else {
		x.load(v, r, offset)
	}
}

// pairColumns emits c[i][j] = the pair of a[i][2j] and a[i][2j+1].
func pairColumns(x *x86) {
	x.roundRows(2*x.lanes, func(masked bool) {
		x.loadUnder(masked, "K1", 0, rA, 0)
		x.loadUnder(masked, "K2", 1, rA, x.size())
	}, func() { x.narrowTwo(0, 0, 1) })
}

// pairRows emits c[i][j] = the pair of a[i][j] and b[i][j].
func pairRows(x *x86) {
	x.loadAlternation()
	x.roundRows(x.lanes, func(masked bool) {
		x.loadUnder(masked, "K1", 0, rA, 0)
		x.loadUnder(masked, "K1", 1, rB, 0)
	}, func() { x.pairLanes(0, 0, 1) })
}

// roughExp2 is 2ˣ on [0, 1], from the constant term up, within 1e-4.
var roughExp2 = []float32{0.9999252, 0.6958335, 0.2260672, 0.0780245}

// softmaxPairs is softmax for an even n and at most a tile's columns. It leaves the
// rows in pairs, in the first half of c.
func softmaxPairs(x *x86) {
	const scale, floor, one, coefficients vec = 24, 25, 26, 27
	x.loadAlternation()
	x.splatField(scale, "x")
	x.constant(floor, exp2Zero)
	x.constant(one, 1)
	for i, c := range roughExp2 {
		x.constant(coefficients+vec(i), c)
	}
	x.field(rOther, "cStride")
	for count := vec(x.vectors); count > 0; count-- {
		down := func(rows int, body func()) {
			x.field(rC, "c")
			x.field(rLeft, "n")
			x.repeat(rLeft, rows, func() {
				body()
				x.advance(rC, rows*at(x, count))
			})
		}
		x.repeat(rOther, int(count)*x.lanes, func() {
			b := banks(5, count)
			top, sum, value, fraction, power := b[0], b[1], b[2], b[3], b[4]
			x.field(rA, "c")
			top.load(x, rA)
			down(1, func() {
				value.load(x, rC)
				top.do(x, maximum, top, value)
			})
			sum.do(x, xor, sum, sum)
			down(1, func() {
				value.load(x, rC)
				for i, v := range value {
					x.do(sub, v, v, top[i])
					x.do(mul, v, v, scale)
					x.do(maximum, v, floor, v)
					x.emit("VREDUCEPS $9, %s, %s", x.v(v), x.v(fraction[i])) // v − ⌊v⌋
					x.emit("VMOVAPS %s, %s", x.v(coefficients+3), x.v(power[i]))
					for degree := vec(2); degree >= 0; degree-- {
						x.three("VFMADD213PS", power[i], fraction[i], coefficients+degree)
					}
					x.three("VSCALEFPS", power[i], power[i], v)
				}
				power.store(x)
				sum.do(x, add, sum, power)
			})
			sum.do(x, div, bank{one, one, one, one}, sum)
			down(2, func() {
				for i, v := range value {
					x.load(v, rC, at(x, vec(i)))
					x.load(power[i], rC, at(x, count+vec(i)))
					x.do(mul, v, v, sum[i])
					x.do(mul, power[i], power[i], sum[i])
					x.pairLanes(v, v, power[i])
					x.store(v, rA, at(x, vec(i)))
				}
				x.advance(rA, at(x, count))
			})
		})
	}
}

// roughGELU emits c = aΦ(a) within 2e-4, as max(a, 0) − tΦ(−t) with t = |a|. The last
// term is a parabola for each third of a unit, which a permutation looks up.
func roughGELU(x *x86) {
	const perUnit = 3
	const zero, end, steps, round, coefficients vec = 24, 25, 26, 27, 28
	var tables [3][]uint32
	for piece := range x.lanes {
		f := func(t float64) float64 { return t * math.Erfc(t/math.Sqrt2) / 2 }
		for degree, c := range parabola(f, max(0, float64(piece)-0.5)/perUnit, (float64(piece)+0.5)/perUnit) {
			tables[degree] = append(tables[degree], math.Float32bits(float32(c)))
		}
	}
	for degree, table := range tables {
		x.table(coefficients+vec(degree), table)
	}
	x.do(xor, zero, zero, zero)
	x.constant(end, float32(x.lanes-1)/perUnit)
	x.constant(steps, perUnit)
	x.constant(round, rounder)
	eachVector(x, unroll, "ac", func(count vec) {
		b := banks(5, count)
		b[0].load(x, rA)
		for i := range count {
			value, t, piece, sum, term := b[0][i], b[1][i], b[2][i], b[3][i], b[4][i]
			x.emit("VRANGEPS $10, %s, %s, %s", x.v(end), x.v(value), x.v(t)) // min(|value|, end)
			x.emit("VMOVAPS %s, %s", x.v(round), x.v(piece))
			x.fma(piece, t, steps)
			x.three("VPERMPS", sum, piece, coefficients+2)
			for degree := vec(1); degree >= 0; degree-- {
				x.three("VPERMPS", term, piece, coefficients+degree)
				x.three("VFMADD213PS", sum, t, term)
			}
			x.do(maximum, value, zero, value)
			x.do(sub, value, value, sum)
		}
		b[0].store(x)
	})
}

// parabola returns the coefficients of the one that meets f at the Chebyshev nodes of an interval.
func parabola(f func(float64) float64, start, end float64) [3]float64 {
	middle, h := (start+end)/2, (end-start)*math.Sqrt(3)/4
	slope, bend := (f(middle+h)-f(middle-h))/(2*h), (f(middle+h)-2*f(middle)+f(middle-h))/(2*h*h)
	return [3]float64{f(middle) - slope*middle + bend*middle*middle, slope - 2*bend*middle, bend}
}

// table loads a vector whose lanes differ.
func (x *x86) table(v vec, lanes []uint32) {
	name := fmt.Sprint("table", len(x.tables))
	x.tables = append(x.tables, lanes)
	x.emit("VMOVUPS %s<>(SB), %s", name, x.v(v))
}
