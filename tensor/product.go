package tensor

import (
	"runtime"
	"sync"
	"unsafe"
)

const (
	// blockRows is how many rows of a product a goroutine finishes at a time, so
	// that they are still in its cache for the epilogue.
	blockRows = 16 * tileRows
	// blockDepth is how many rows of a panel are used at a time, so that they stay
	// in the nearest cache while the block's tiles pass.
	blockDepth = 384
	// minShare is the number of multiplications worth waking a goroutine for.
	minShare = 1 << 21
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
	w.pack(&w.packed, b, op)
	product{kernels: w.kernels, c: c, a: a, transA: op.TransA, b: &w.packed, Epilogue: Epilogue{Add: op.Add}}.start()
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

	blocks int
}

var products = sync.Pool{New: func() any { return new(product) }}

// start checks the product and computes it, a block of rows at a time.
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
		m.Norm.check(m.result(m.c), m.Residual)
	}
	if m.Quantize != nil {
		m.Quantize.resize(m.kernels, rows, m.result(m.c).Cols)
	}
	if rows == 0 || cols == 0 {
		return
	}
	m.blocks = min(roundUp(ceilDiv(rows, blockRows), shares(rows, depth, cols)), ceilDiv(rows, tileRows))

	shared := products.Get().(*product)
	*shared = m
	Parallel(m.blocks, shared)
	*shared = product{}
	products.Put(shared)
}

// shares returns how many goroutines a product of this size is worth.
func shares(rows, depth, cols int) int {
	return int(min(float64(runtime.GOMAXPROCS(0)), 1+float64(rows)*float64(depth)*float64(cols)/minShare))
}

// result returns the columns of c that are left after the gate.
func (e *Epilogue) result(c Matrix) Matrix {
	if e.Gated {
		return c.Columns(0, c.Cols/2)
	}
	return c
}

// Run computes one block of rows.
func (m *product) Run(block int) {
	tiles := ceilDiv(m.c.Rows, tileRows)
	start, end := block*tiles/m.blocks*tileRows, min((block+1)*tiles/m.blocks*tileRows, m.c.Rows)
	c := m.c.Slice(start, end)
	var init Matrix
	if m.Add {
		init = c
	} else if m.Bias != nil {
		init.Data = m.Bias
	}

	w := newWorker(m.kernels)
	switch {
	case m.b8 != nil:
		w.multiplyInt8(c, init, m.a8, start, m.b8)
	case m.transA && m.b.paired:
		w.left.Resize(m.b.depth(), roundUp(c.Rows, w.lanes))
		w.pairRows(w.left, m.a.Columns(start, end))
		w.multiplyPacked(c, init, w.left, true, m.b)
	case m.transA:
		// Read in place, the columns of a large matrix would crowd a few sets of the cache.
		w.left.Resize(c.Rows, m.a.Rows)
		w.copyTransposed(w.left, m.a.Columns(start, end))
		w.multiplyPacked(c, init, w.left, false, m.b)
	case m.b.paired:
		w.multiplyPacked(c, init, w.pairedColumns(&w.left, m.a.Slice(start, end)), false, m.b)
	default:
		w.multiplyPacked(c, init, m.a.Slice(start, end), false, m.b)
	}
	for first := start; first < end; first += rowGroup {
		m.finish(w, first, min(first+rowGroup, end))
	}
	w.release()
}

// finish applies the epilogue to a few rows.
func (m *product) finish(w *worker, start, end int) {
	if !m.GELU && !m.Gated && m.Norm == nil && m.Quantize == nil {
		return
	}
	c, gelu := m.result(m.c.Slice(start, end)), w.gelu
	if rounded := m.b8 != nil || m.b.paired; rounded {
		gelu = w.quickestGELU()
	}
	for i := range c.Rows {
		if m.GELU {
			w.geluRow(gelu, c.Row(i), c.Row(i))
		}
		if m.Gated {
			w.affineRow(c.Row(i), c.Row(i), 0, 1, m.c.Row(start + i)[c.Cols:], w.zeros(c.Cols))
		}
	}
	if m.Norm != nil {
		sum, residual := c, Matrix{}
		if m.Residual.Rows > 0 {
			residual = m.Residual.Slice(start, end)
		}
		if m.KeepSum {
			sum = residual
		}
		w.normRows(c, sum, c, residual, m.Norm)
	}
	if m.Quantize != nil {
		w.quantizeRows(m.Quantize, start, c)
	}
}

// multiplyPacked sets c = init + a·b on this goroutine. With no Data init is zero,
// and with no Stride it is one row for all.
func (w *worker) multiplyPacked(c, init, a Matrix, transA bool, b *Packed) {
	tiles := w.tile
	if b.paired {
		tiles = w.pairs.tile
	}
	for col := 0; col < b.cols; col += w.width() {
		w.multiply(tiles, c.from(col), init.from(col), a, transA, b.panel(col))
	}
}

// from returns m without its first columns. Unlike Columns, it takes an init too.
func (m Matrix) from(col int) Matrix {
	if m.Data != nil {
		m.Cols, m.Data = m.Cols-col, m.Data[col:]
	}
	return m
}

// multiply is multiplyPacked for a plain b that is whole vectors wide. c may be
// narrower, and of a wider one only so many columns are set.
func (w *worker) multiply(tiles [][tileRows]kernel, c, init, a Matrix, transA bool, b Matrix) {
	p := &w.p
	p.aStride, p.aStep, p.bStride = a.Stride, 1, b.Stride
	if transA {
		p.aStride, p.aStep = 1, a.Stride
	}
	if b.Rows == 0 {
		p.aStride = 0
	}
	p.aheadStep = uintptr(ceilDiv(4*b.Stride, ceilDiv(c.Rows, tileRows)))
	for col := 0; col < b.Cols; col += w.width() {
		p.cols = min(w.width(), b.Cols-col)
		c, init := c.from(col), init.from(col)
		for k := 0; k == 0 || k < b.Rows; k, init = k+blockDepth, c {
			p.n, p.b = min(blockDepth, b.Rows-k), b.Data[k*b.Stride+col:]
			p.ahead = uintptr(unsafe.Pointer(unsafe.SliceData(p.b))) + uintptr(4*p.n*b.Stride)
			w.runTiles(&tiles[p.cols/w.lanes-1], &c, &init, p.n, a.Data[k*p.aStep:], nil)
		}
	}
}

// runTiles runs the tiles of c's first w.p.cols columns, down its rows. Each prefetches in
// so many steps. The left operand is a, and in an int8 product q too.
func (w *worker) runTiles(tile *[tileRows]kernel, c, init *Matrix, steps int, a []float32, q []byte) {
	p := &w.p
	from, fromStride, qStride := w.zeroRow, 0, 0
	if init.Data != nil {
		from, fromStride = init.Data, init.Stride
	}
	if q != nil {
		qStride = p.n
	}
	for row := 0; row < c.Rows; row += tileRows {
		p.rows, p.a, p.q = min(tileRows, c.Rows-row), a[row*p.aStride:], q[row*qStride:]
		p.c, p.cStride, p.init, p.initStride = c.Data[row*c.Stride:], c.Stride, from[row*fromStride:], fromStride
		if c.Cols >= p.cols {
			tile[p.rows-1](p)
		} else {
			w.runEdge(tile[p.rows-1], c.Cols)
		}
		p.ahead += p.aheadStep * uintptr(steps)
	}
}

// runEdge runs a tile of which c has only the first columns, on a copy.
func (w *worker) runEdge(tile kernel, cols int) {
	p := &w.p
	for i := range p.rows {
		edge := w.edge[i*maxWidth:][:p.cols]
		clear(edge[copy(edge[:cols], p.init[i*p.initStride:]):])
	}
	c, stride := p.c, p.cStride
	p.c, p.cStride, p.init, p.initStride = w.edge, maxWidth, w.edge, maxWidth
	tile(p)
	for i := range p.rows {
		copy(c[i*stride:][:cols], w.edge[i*maxWidth:])
	}
}
