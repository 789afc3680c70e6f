package main

// The floors that keep subnormal numbers, which are slow, out of Adam's moments.
// They must equal the constants of these names in package tensor.
const (
	meanGrain     = 1e-22
	leastVariance = 1e-30
)

// adam emits a step for the values c, with the gradient b, which it clears, and the
// moments init and d. The eight factors are in a, in the order of the names here.
func adam(m machine) {
	const value, grad, mean, variance, t, u vec = 0, 1, 2, 3, 4, 5
	const beta1, gain1, beta2, gain2, unbias, epsilon, rate, keep vec = 8, 9, 10, 11, 12, 13, 14, 15
	m.field(rA, "a")
	for i := range vec(8) {
		m.splat(beta1+i, rA, 4*int(i))
	}
	eachVector(m, 1, "bcid", func(vec) {
		m.load(grad, rB, 0)
		m.load(mean, rInit, 0)
		m.do(mul, mean, mean, beta1)
		m.fma(mean, grad, gain1)
		m.constant(t, meanGrain)
		m.do(add, mean, mean, t)
		m.do(sub, mean, mean, t)
		m.store(mean, rInit, 0)

		m.load(variance, rOther, 0)
		m.do(mul, variance, variance, beta2)
		m.do(mul, t, grad, gain2)
		m.fma(variance, t, grad)
		m.constant(t, leastVariance)
		m.do(maximum, variance, variance, t)
		m.store(variance, rOther, 0)

		m.root(variance)
		m.do(mul, t, variance, unbias)
		m.do(add, t, t, epsilon)
		m.do(mul, u, mean, rate)
		m.do(div, u, u, t)
		m.load(value, rC, 0)
		m.do(mul, value, value, keep)
		m.do(sub, value, value, u)
		m.store(value, rC, 0)
		m.do(xor, grad, grad, grad)
		m.store(grad, rB, 0)
	})
}

// softmaxGrad emits c = x·a·(c − Σa·c), with the sums down each column of the n rows.
// There are cStride columns, a multiple of the lanes.
func softmaxGrad(m machine) {
	const sum, weight, grad vec = 0, 1, 2
	m.field(rOuter, "c")
	m.field(rInit, "a")
	m.stride(rB, "cStride")
	m.field(rOther, "cStride")
	m.splatField(shared, "x")
	down := func(body func()) {
		m.move(rC, rOuter)
		m.move(rA, rInit)
		m.field(rLeft, "n")
		m.repeat(rLeft, 1, func() {
			m.load(weight, rA, 0)
			m.load(grad, rC, 0)
			body()
			m.advanceBy(rA, rB)
			m.advanceBy(rC, rB)
		})
	}
	m.repeat(rOther, m.out().lanes, func() {
		m.do(xor, sum, sum, sum)
		down(func() { m.fma(sum, weight, grad) })
		down(func() {
			m.do(sub, grad, grad, sum)
			m.do(mul, grad, grad, weight)
			m.do(mul, grad, grad, shared)
			m.store(grad, rC, 0)
		})
		m.advance(rOuter, at(m, 1))
		m.advance(rInit, at(m, 1))
	})
}
