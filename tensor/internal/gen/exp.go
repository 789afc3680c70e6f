package main

import "math"

// Polynomials, from the constant term up, fitted for the least greatest error.
var (
	// 2ˣ on [−½, ½], within 1e-7.
	exp2Polynomial = []float32{1, 0.693146978, 0.24022242, 0.0555073375, 0.00967151667, 0.00132647387}
	// log₂Φ(−x) on [0, 6], so that xΦ(−x) is within 2e-7. Φ is the normal distribution function.
	tailPolynomial = []float32{-1, -1.15112768, -0.459001826, -0.0531052189, 0.00788567809, -0.000711013481, 2.65735958e-05}
	// The eighth root of Φ(−x) on [0, roughEnd], so that xΦ(−x) is within 2e-4.
	rootPolynomial = []float32{0.916108891, -0.086355405, -0.0408143846, 0.00541334841}
)

const (
	rounder  = 3 << 22 // a float32 this large has no fraction
	tailEnd  = 6       // beyond it, Φ(−x) is below 1e-9
	roughEnd = 4.5     // beyond it, xΦ(−x) is below 2e-5
	exp2Zero = -60     // powers below it count as zero, which keeps subnormal numbers away
)

var (
	absMask  = math.Float32frombits(1<<31 - 1)
	signMask = math.Float32frombits(1 << 31)
)

// A bank is a register for each of the vectors that a kernel works on side by
// side, so that their long chains of operations overlap.
type bank []vec

// banks returns n banks of count registers, and leaves register 15 free.
func banks(n int, count vec) []bank {
	all := make([]bank, n)
	for i := range all {
		for j := range count {
			all[i] = append(all[i], vec(i)*count+j)
		}
	}
	return all
}

const temporary vec = 15

func (dst bank) do(m machine, o op, a, b bank) {
	for i := range dst {
		m.do(o, dst[i], a[i], b[i])
	}
}

func (dst bank) doConstant(m machine, o op, a bank, value float32) {
	m.constant(temporary, value)
	for i := range dst {
		if o == maximum || o == minimum {
			m.do(o, dst[i], temporary, a[i]) // x86 passes a NaN on only from the second operand
		} else {
			m.do(o, dst[i], a[i], temporary)
		}
	}
}

func (dst bank) load(m machine, r gp) {
	for i, v := range dst {
		m.load(v, r, at(m, vec(i)))
	}
}

// store writes the bank to c.
func (dst bank) store(m machine) {
	for i, v := range dst {
		m.store(v, rC, at(m, vec(i)))
	}
}

// polynomial evaluates at x by Horner's rule, into dst.
func polynomial(m machine, coefficients []float32, dst, x, scratch bank) {
	for degree := len(coefficients) - 1; degree >= 0; degree-- {
		now, before := dst, scratch
		if degree%2 == 1 {
			now, before = scratch, dst
		}
		for i := range now {
			m.constant(now[i], coefficients[degree])
			if degree < len(coefficients)-1 {
				m.fma(now[i], before[i], x[i])
			}
		}
	}
}

// exp2 sets dst to 2ˣ, for x from −126 to 0. It destroys x and both scratch banks.
func exp2(m machine, dst, x, whole, scratch bank) {
	whole.doConstant(m, add, x, rounder)
	dst.doConstant(m, sub, whole, rounder)
	x.do(m, sub, x, dst)
	polynomial(m, exp2Polynomial, dst, x, scratch)
	for _, v := range whole {
		m.toExponent(v)
	}
	dst.do(m, addInt, dst, whole)
}

// tail sets t to min(|a|, tailEnd) and dst to Φ(−t).
func tail(m machine, dst, t bank, scratch []bank) {
	t.load(m, rA)
	t.doConstant(m, and, t, absMask)
	t.doConstant(m, minimum, t, tailEnd)
	polynomial(m, tailPolynomial, scratch[0], t, dst)
	exp2(m, dst, scratch[0], scratch[1], scratch[2])
}

// gelu emits c = aΦ(a), as max(a, 0) − |a|Φ(−|a|).
func gelu(m machine) {
	eachVector(m, 3, "ac", func(count vec) {
		b := banks(5, count)
		phi, t, x := b[0], b[1], b[2]
		tail(m, phi, t, b[2:])
		phi.do(m, mul, phi, t)
		x.load(m, rA)
		x.doConstant(m, maximum, x, 0)
		x.do(m, sub, x, phi)
		x.store(m)
	})
}

// cubicGELU is gelu within 2e-4, with Φ(−t) as the eighth power of a cubic.
func cubicGELU(m machine) {
	eachVector(m, 3, "ac", func(count vec) {
		b := banks(4, count)
		phi, t, x := b[0], b[1], b[2]
		x.load(m, rA)
		t.doConstant(m, and, x, absMask)
		t.doConstant(m, minimum, t, roughEnd)
		polynomial(m, rootPolynomial, phi, t, b[3])
		for range 3 {
			phi.do(m, mul, phi, phi)
		}
		phi.do(m, mul, phi, t)
		x.doConstant(m, maximum, x, 0)
		x.do(m, sub, x, phi)
		x.store(m)
	})
}

// geluGrad emits c = b·(Φ(a) + aφ(a)), as b·(½ ± (½ − Φ(−t) + tφ(t))) with t = |a|.
func geluGrad(m machine) {
	eachVector(m, 2, "abc", func(count vec) {
		b := banks(6, count)
		phi, t, x, sum := b[0], b[1], b[2], b[3]
		tail(m, phi, t, b[2:])
		x.do(m, mul, t, t)
		x.doConstant(m, mul, x, -math.Log2E/2)
		exp2(m, sum, x, b[4], b[5])
		sum.do(m, mul, sum, t)
		sum.doConstant(m, mul, sum, 1/math.Sqrt2/math.SqrtPi)
		sum.do(m, sub, sum, phi)
		sum.doConstant(m, add, sum, 0.5)
		x.load(m, rA)
		x.doConstant(m, and, x, signMask)
		sum.do(m, xor, sum, x)
		sum.doConstant(m, add, sum, 0.5)
		x.load(m, rB)
		sum.do(m, mul, sum, x)
		sum.store(m)
	})
}

// softmax emits, down each column of the n rows of c, c = 2^(x·c) / Σ2^(x·c).
// There are cStride columns, a multiple of the lanes.
func softmax(m machine) {
	m.field(rOuter, "c")
	m.stride(rB, "cStride")
	m.field(rOther, "cStride")
	down := func(body func()) {
		m.move(rC, rOuter)
		m.field(rLeft, "n")
		m.repeat(rLeft, 1, func() {
			body()
			m.advanceBy(rC, rB)
		})
	}
	for _, count := range []vec{2, 1} {
		m.repeat(rOther, int(count)*m.out().lanes, func() {
			b := banks(6, count)
			top, sum, x, power := b[0], b[1], b[2], b[3]
			top.load(m, rOuter)
			down(func() {
				x.load(m, rC)
				top.do(m, maximum, top, x)
			})
			sum.do(m, xor, sum, sum)
			m.splatField(shared, "x")
			down(func() {
				x.load(m, rC)
				x.do(m, sub, x, top)
				x.do(m, mul, x, bank{shared, shared})
				x.doConstant(m, maximum, x, exp2Zero)
				exp2(m, power, x, b[4], b[5])
				power.doConstant(m, sub, power, float32(math.Exp2(exp2Zero)))
				power.store(m)
				sum.do(m, add, sum, power)
			})
			m.constant(shared, 1)
			sum.do(m, div, bank{shared, shared}, sum)
			down(func() {
				x.load(m, rC)
				x.do(m, mul, x, sum)
				x.store(m)
			})
			m.advance(rOuter, at(m, count))
		})
	}
}
