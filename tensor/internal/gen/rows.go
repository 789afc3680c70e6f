package main

import "slices"

// The general registers of a kernel over one row. Each but the count points at
// the field of its name.
const (
	rA gp = iota
	rB
	rC
	rInit
	rLeft
	rOther
	rOuter
)

// unroll is how many vectors a row kernel works on side by side. Each has
// registers i, i+unroll, …; those from shared on hold what is common.
const (
	unroll     = 4
	shared vec = 3 * unroll
)

// eachVector runs body over params.n elements, a multiple of the lanes, of the
// rows in the named fields. It is told how many vectors to work on at once.
func eachVector(m machine, width int, fields string, body func(count vec)) {
	registers := map[rune]gp{'a': rA, 'b': rB, 'c': rC, 'd': rOther, 'i': rInit, 'q': rC}
	for _, f := range fields {
		m.field(registers[f], map[rune]string{'a': "a", 'b': "b", 'c': "c", 'd': "d", 'i': "init", 'q': "q"}[f])
	}
	m.field(rLeft, "n")
	for _, count := range slices.Compact([]int{width, 1}) {
		m.repeat(rLeft, count*m.out().lanes, func() {
			body(vec(count))
			for _, f := range fields {
				if f == 'q' {
					m.advance(rC, count*m.out().lanes)
				} else {
					m.advance(registers[f], count*m.out().size())
				}
			}
		})
	}
}

func at(m machine, i vec) int { return int(i) * m.out().size() }

// gather folds the unroll accumulators from first on into a field.
func gather(m machine, o op, first vec, field string) {
	for i := vec(1); i < unroll; i++ {
		m.do(o, first, first, first+i)
	}
	m.reduce(o, first, first+1)
	m.storeField(first, field)
}

func zeroAccumulators(m machine) {
	for i := range vec(unroll) {
		m.do(xor, i, i, i)
	}
}

// addSum emits c = a + b, and x = Σc.
func addSum(m machine) {
	zeroAccumulators(m)
	eachVector(m, unroll, "abc", func(count vec) {
		for i := range count {
			m.load(shared, rA, at(m, i))
			m.load(shared+1, rB, at(m, i))
			m.do(add, shared, shared, shared+1)
			m.store(shared, rC, at(m, i))
			m.do(add, i, i, shared)
		}
	})
	gather(m, add, 0, "x")
}

// deviation emits y = Σ(a − x)².
func deviation(m machine) {
	zeroAccumulators(m)
	m.splatField(shared, "x")
	eachVector(m, unroll, "a", func(count vec) {
		for i := range count {
			m.load(shared+1, rA, at(m, i))
			m.do(sub, shared+1, shared+1, shared)
			m.fma(i, shared+1, shared+1)
		}
	})
	gather(m, add, 0, "y")
}

// normalize emits c = (a − x)·y·b + init.
func normalize(m machine) {
	m.splatField(shared, "x")
	m.splatField(shared+1, "y")
	eachVector(m, unroll, "abci", func(count vec) {
		for i := range count {
			m.load(0, rA, at(m, i))
			m.do(sub, 0, 0, shared)
			m.do(mul, 0, 0, shared+1)
			m.load(1, rB, at(m, i))
			m.load(2, rInit, at(m, i))
			m.fma(2, 0, 1)
			m.store(2, rC, at(m, i))
		}
	})
}

// bounds emits x = min(0, a…) and y = max(0, a…).
func bounds(m machine) {
	for i := range vec(2 * unroll) {
		m.do(xor, i, i, i)
	}
	eachVector(m, unroll, "a", func(count vec) {
		for i := range count {
			m.load(shared, rA, at(m, i))
			m.do(minimum, i, i, shared)
			m.do(maximum, unroll+i, unroll+i, shared)
		}
	})
	gather(m, minimum, 0, "x")
	gather(m, maximum, unroll, "y")
}

// quantize emits q = the lowest byte of a·x + y, where y is so large that the
// sum is a whole number.
func quantize(m machine) {
	m.splatField(shared, "x")
	eachVector(m, unroll, "aq", func(count vec) {
		for i := range count {
			m.load(0, rA, at(m, i))
			m.splatField(1, "y")
			m.fma(1, 0, shared)
			m.storeBytes(1, 0, rC, int(i)*m.out().lanes)
		}
	})
}

// transpose emits c = aᵀ for four rows of a, each of n elements, a multiple of four.
func transpose(m machine) {
	m.field(rA, "a")
	m.stride(rB, "aStride")
	m.field(rC, "c")
	m.stride(rInit, "cStride")
	m.field(rLeft, "n")
	m.repeat(rLeft, 4, func() {
		m.move(rOther, rA)
		m.transpose4(rC, rInit, rOther, rB)
		m.advance(rA, 16)
	})
}

// rotate emits a turn of each of the rows of c, which are 2n long and follow each
// other: element j with element n+j, by the angle with the cosine a[j] and the sine x·b[j].
func rotate(m machine) {
	const cos, sin, first, second, t, u vec = 0, 1, 2, 3, 4, 5
	m.splatField(shared, "x")
	m.field(rC, "c")
	m.field(rOuter, "rows")
	m.stride(rOther, "n")
	m.repeat(rOuter, 1, func() {
		m.move(rInit, rC)
		m.advanceBy(rInit, rOther)
		eachVector(m, 1, "ab", func(vec) {
			m.load(cos, rA, 0)
			m.load(sin, rB, 0)
			m.do(mul, sin, sin, shared)
			m.load(first, rC, 0)
			m.load(second, rInit, 0)
			m.do(mul, t, first, cos)
			m.do(mul, u, second, sin)
			m.do(sub, t, t, u)
			m.store(t, rC, 0)
			m.do(mul, t, second, cos)
			m.fma(t, first, sin)
			m.store(t, rInit, 0)
			m.advance(rC, at(m, 1))
			m.advance(rInit, at(m, 1))
		})
		m.move(rC, rInit)
	})
}
