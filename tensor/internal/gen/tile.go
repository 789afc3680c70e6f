package main

import "slices"

// The general registers of a tile. The first two serve the set-up and the end.
const (
	rPointer gp = iota
	rStride
	rWeights
	rCount
	rStep
	rAhead
	rAheadStep
	rExtra
)

// tileRegisters assigns the vector registers of a tile: the accumulators, a
// row of the right operand, and two for the left.
type tileRegisters struct{ rows, vectors int }

func (t tileRegisters) acc(row, j int) vec { return vec(row*t.vectors + j) }
func (t tileRegisters) right(j int) vec    { return vec(tileRows*t.vectors + j) }
func (t tileRegisters) spare(i int) vec    { return t.right(t.vectors + i) }

// eachRow walks the rows of the matrix in two fields, with rPointer at the row.
func (t tileRegisters) eachRow(m machine, field string, body func(row int)) {
	m.field(rPointer, field)
	m.stride(rStride, field+"Stride")
	m.skipRows(rPointer, rStride)
	for row := range t.rows {
		if row > 0 {
			m.advanceBy(rPointer, rStride)
		}
		body(row)
	}
}

// loop runs over the shared dimension. Meanwhile it fetches a share of the next
// panel of weights, which would else come late from memory.
func (t tileRegisters) loop(m machine, weights string, step int, body func()) {
	m.skipRows(rPointer, rStride)
	m.openRows(t.rows)
	m.field(rWeights, weights)
	m.field(rAhead, "ahead")
	m.field(rAheadStep, "aheadStep")
	m.field(rCount, "n")
	m.repeat(rCount, step, func() {
		m.prefetch(rAhead)
		m.advanceBy(rAhead, rAheadStep)
		body()
	})
	m.saveField(rAhead, "ahead")
}

// step multiplies one row of the right operand by a column of the left.
func (t tileRegisters) step(m machine, index int, multiply func(acc, a, b vec)) {
	for j := range t.vectors {
		m.load(t.right(j), rWeights, (index*t.vectors+j)*m.out().size())
	}
	for row := range t.rows {
		m.splatRow(t.spare(0), row, 4*index)
		for j := range t.vectors {
			multiply(t.acc(row, j), t.spare(0), t.right(j))
		}
	}
}

func (t tileRegisters) store(m machine) {
	t.eachRow(m, "c", func(row int) {
		for j := range t.vectors {
			m.store(t.acc(row, j), rPointer, j*m.out().size())
		}
	})
}

// floatTile emits c = init + a·b, where multiply takes a lane of each.
func floatTile(m machine, rows, vectors int, multiply func(acc, a, b vec)) {
	t, size := tileRegisters{rows, vectors}, m.out().size()
	t.eachRow(m, "init", func(row int) {
		for j := range vectors {
			m.load(t.acc(row, j), rPointer, j*size)
		}
	})
	m.field(rPointer, "a")
	m.stride(rStride, "aStride")
	m.stride(rStep, "aStep")
	m.stride(rExtra, "bStride")
	t.loop(m, "b", 1, func() {
		t.step(m, 0, multiply)
		m.advanceBy(rWeights, rExtra)
		m.advanceRowsBy(rows, rStep)
	})
	t.store(m)
}

// dotTile emits the int8 product for machines with a dot-product instruction.
func dotTile(m machine, rows int) {
	t := tileRegisters{rows, m.out().vectors}
	for acc := range vec(rows * t.vectors) {
		m.do(xor, acc, acc, acc)
	}
	m.field(rPointer, "q")
	m.field(rStride, "n")
	t.loop(m, "w", 4, func() {
		t.step(m, 0, m.dot)
		m.advance(rWeights, t.vectors*m.out().size())
		m.advanceRows(rows, 4)
	})
	t.dequantize(m)
}

// groupedTile emits the int8 product for machines without one. It sums
// groupSteps steps in 16 bits, which the weights are rounded to allow, and only
// then widens the sums, times their group's multiplier, into params.sums.
func groupedTile(x *x86, rows int) {
	t, size := tileRegisters{rows, x.vectors}, x.size()
	x.field(rExtra, "sums")
	x.do(xor, 0, 0, 0)
	for acc := range rows * t.vectors {
		x.store(0, rExtra, acc*size)
	}
	x.field(rPointer, "q")
	x.field(rStride, "n")
	t.loop(x, "w", 4*groupSteps, func() {
		t.step(x, 0, func(acc, a, b vec) { x.three("VPMADDUBSW", acc, a, b) })
		for index := 1; index < groupSteps; index++ {
			t.step(x, index, func(acc, a, b vec) { t.addProducts(x, acc, a, b) })
		}
		for j := range t.vectors {
			x.load(t.right(j), rWeights, (groupSteps*t.vectors+j)*size)
		}
		together := 1
		if t.vectors == 2 {
			together = tileRows // as in addProducts
		}
		for accs := range slices.Chunk(banks(1, vec(rows*t.vectors))[0], together) {
			for _, acc := range accs {
				x.three("VPMADDWD", acc, acc, t.right(int(acc)%t.vectors))
			}
			for _, acc := range accs {
				x.emit("VPADDD %s, %s, %[2]s", x.at(rExtra, int(acc)*size), x.v(acc))
				x.store(acc, rExtra, int(acc)*size)
			}
		}
		x.advance(rWeights, (groupSteps+1)*t.vectors*size)
		x.advanceRows(rows, 4*groupSteps)
	})
	t.dequantize(x)
}

// addProducts emits acc += a·b in 16 bits, for each of a row's vectors in turn. Where
// there are two, both products go before both sums. Sums can run on the multipliers'
// ports, and in this order Zen 3 puts fewer of them there.
func (t tileRegisters) addProducts(x *x86, acc, a, b vec) {
	switch {
	case t.vectors != 2:
		x.three("VPMADDUBSW", t.spare(1), a, b)
		x.three("VPADDW", acc, acc, t.spare(1))
	case b == t.right(0):
		x.three("VPMADDUBSW", t.spare(1), a, b)
	default:
		x.three("VPMADDUBSW", a, a, b)
		x.three("VPADDW", acc-1, acc-1, t.spare(1))
		x.three("VPADDW", acc, acc, a)
	}
}

// dequantize emits c = init + acc·scale[column]·step[row] + sum[column]·offset[row].
// The scales and sums follow the panel's weights, where rWeights now points.
func (t tileRegisters) dequantize(m machine) {
	size := m.out().size()
	step, offset, value, column := t.spare(0), t.spare(1), t.right(0), t.right(1)
	m.field(rExtra, "a")
	m.stride(rStride, "aStride")
	m.skipRows(rExtra, rStride)
	t.eachRow(m, "init", func(row int) {
		m.splat(step, rExtra, 8*row)
		m.splat(offset, rExtra, 8*row+4)
		for j := range t.vectors {
			acc := t.acc(row, j)
			m.toFloat(acc)
			m.load(column, rWeights, j*size)
			m.do(mul, value, acc, column)
			m.load(acc, rPointer, j*size)
			m.fma(acc, value, step)
			m.load(column, rWeights, (t.vectors+j)*size)
			m.fma(acc, column, offset)
		}
	})
	t.store(m)
}
