package tensor

import (
	"runtime"
	"sync"
)

const (
	// blockRows is how many rows of a product a goroutine finishes at a time, so
	// that they are still in its cache for the epilogue.
	blockRows = 16 * tileRows
	// blockDepth is how many rows of a panel are used at a time, so that they stay
	// in the nearest cache while the block's tiles pass.
	blockDepth = 384
	// With so few rows, reading the right operand is most of the work. Goroutines then
	// share its columns, so that each is read once.
	fewRows = 6 * tileRows
	// minShare is the number of multiplications worth waking a goroutine for.
	minShare = 1 << 20
)

// Op says which product [Gemm] computes. The zero value is c = a·b.
type Op struct {
	TransA, TransB bool // use the operand's transpose
	Add            bool // add the product to c
	// BFloat16 rounds the operands to 8 significant bits, which is twice as fast, if
	// the machine has [FastBFloat16]. The sums are float32.
	BFloat16 bool
}

// Gemm sets c to the product of a and b, neither of which may overlap it. For
// m×k by k×n it costs 2mkn operations, and one copy of b.
func Gemm(c, a, b Matrix, op Op) {
	w := newWorker(active())
	w.packed.pack(b, op)
	product{kernels: w.packed.kernels, c: c, a: a, transA: op.TransA, b: &w.packed, Epilogue: Epilogue{Add: op.Add}}.start()
	w.release()
}

// Mul sets c to a·b and applies the epilogue. c may not overlap a.
func Mul(c, a Matrix, b *Packed, e Epilogue) {
	product{kernels: b.kernels, c: c, a: a, b: b, Epilogue: e}.start()
}

// An Epilogue is what happens to a product, in the order of the fields, while
// its rows are still in the cache. The zero value does nothing.
type Epilogue struct {
	Add  bool      // add what c held before
	Bias []float32 // add this to each row; not together with Add
	// GELU is [GELU], or after an int8 or bfloat16 product within 2e-4 of it.
	GELU bool
	// Gated multiplies the first half of each row, after GELU, by the second half,
	// which gets none. The result is then c's first half.
	Gated bool

	// Norm, unless nil, normalises each row after adding that of Residual, which
	// may be empty and may not overlap c.
	Norm     *Norm
	Residual Matrix
	KeepSum  bool // sets Residual to the sum before the norm

	Quantize *Quantized // unless nil, is set to the result too
}

// A product is a float32 or an int8 product under way.
type product struct {
	kernels *kernels
	c       Matrix
	Epilogue

	a      Matrix
	transA bool
	b      *Packed

	a8 *Quantized
	b8 *PackedInt8

	blocks    int
	byColumns bool // the blocks are of columns, and get no epilogue
}

var products = sync.Pool{New: func() any { return new(product) }}

// start checks the product and computes it, a block at a time.
func (m product) start() {
	var rows, depth, bRows, cols int
	if m.b8 != nil {
		rows, depth, bRows, cols = m.a8.rows, m.a8.cols, m.b8.rows, m.b8.cols
	} else {
		rows, depth = m.a.shape(m.transA)
		bRows, cols = m.b.rows, m.b.cols
	}
	m.c.mustBe(rows, cols)
	switch {
	case depth != bRows:
		panic("tensor: the operands' inner sizes differ")
	case m.Bias != nil && (len(m.Bias) != cols || m.Add):
		panic("tensor: a bias of the wrong length, or together with Add")
	case m.Gated && cols%2 != 0, m.KeepSum && m.Residual.Rows != rows:
		panic("tensor: a gate for an odd number of columns, or no residual to keep the sum in")
	case m.Norm != nil:
		m.Norm.check(m.c.Columns(0, m.resultCols()), m.Residual)
	}
	if m.Quantize != nil {
		m.Quantize.resize(m.kernels, rows, m.resultCols())
	}
	if rows == 0 || cols == 0 {
		return
	}
	wanted := shares(rows, depth, cols)
	m.blocks = min(roundUp(ceilDiv(rows, blockRows), wanted), ceilDiv(rows, tileRows))
	if m.byColumns = wanted > 1 && rows <= fewRows; m.byColumns {
		m.blocks = min(wanted, ceilDiv(cols, m.kernels.width()))
	}

	shared := products.Get().(*product)
	*shared = m
	Parallel(m.blocks, shared)
	if m.byColumns {
		w := newWorker(m.kernels)
		shared.finish(w, Range{0, rows})
		w.release()
	}
	*shared = product{}
	products.Put(shared)
}

// shares returns how many goroutines a product of this size is worth.
func shares(rows, depth, cols int) int {
	return int(min(float64(runtime.GOMAXPROCS(0)), 1+float64(rows)*float64(depth)*float64(cols)/minShare))
}

// share returns one of so many even parts of n things. Each starts at a multiple of unit.
func share(part, parts, n, unit int) Range {
	units := ceilDiv(n, unit)
	return Range{part * units / parts * unit, min((part+1)*units/parts*unit, n)}
}

// resultCols returns how many columns of c are left after the gate.
func (m *product) resultCols() int {
	if m.Gated {
		return m.c.Cols / 2
	}
	return m.c.Cols
}

// Run computes one block.
func (m *product) Run(block int) {
	rows, cols := share(block, m.blocks, m.c.Rows, tileRows), Range{0, m.c.Cols}
	if m.byColumns {
		rows, cols = Range{0, m.c.Rows}, share(block, m.blocks, m.c.Cols, m.kernels.width())
	}
	c, init := m.c.view().from(rows.Start, 0), view{data: m.Bias}
	if m.Add {
		init = c
	}

	w := newWorker(m.kernels)
	if m.b8 != nil {
		w.multiplyInt8(c, init, m.a8, m.b8, rows, cols)
	} else {
		a, transA := m.left(w, rows.Start, rows.End)
		w.multiplyPacked(c, init, a.view(), rows.len(), transA, m.b, cols)
	}
	if !m.byColumns {
		m.finish(w, rows)
	}
	w.release()
}

// left returns some rows of the left operand as the kernels read them best.
func (m *product) left(w *worker, start, end int) (a Matrix, transposed bool) {
	switch {
	case m.transA && m.b.paired:
		w.left.Resize(m.b.depth(), roundUp(end-start, w.lanes))
		w.pairRows(w.left, m.a.Columns(start, end))
		return w.left, true
	case m.transA:
		// Read in place, the columns of a large matrix would crowd a few sets of the cache.
		w.left.Resize(end-start, m.a.Rows)
		w.copyTransposed(w.left, m.a.Columns(start, end))
		return w.left, false
	case m.b.paired:
		return w.pairedColumns(&w.left, m.a.Slice(start, end)), false
	}
	return m.a.Slice(start, end), false
}

// finish applies the epilogue.
func (m *product) finish(w *worker, rows Range) {
	for first := rows.Start; first < rows.End; first += rowGroup {
		m.finishGroup(w, first, min(rowGroup, rows.End-first))
	}
}

func (m *product) finishGroup(w *worker, start, rows int) {
	c, cols, gelu := m.c.view().from(start, 0), m.resultCols(), w.gelu
	if rounded := m.b8 != nil || m.b.paired; rounded {
		gelu = w.roughGELU
	}
	for i := range rows {
		row := c.row(i, m.c.Cols)
		if m.GELU {
			w.geluRow(gelu, row, row[:cols])
		}
		if m.Gated {
			w.affineRow(row, row[:cols], 0, 1, row[cols:], w.zeros(cols))
		}
	}
	if m.Norm != nil {
		sum, residual := c, w.viewOrZeros(&m.Residual, cols).from(start, 0)
		if m.KeepSum {
			sum = residual
		}
		w.normRows(c, sum, c, residual, rows, m.Norm)
	}
	if m.Quantize != nil {
		w.quantizeRows(m.Quantize, start, rows, c)
	}
}
