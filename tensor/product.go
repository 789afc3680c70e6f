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
}

// Gemm sets c to the product of a and b, neither of which may overlap it. For
// m×k by k×n it costs 2mkn operations, and one copy of b.
func Gemm(c, a, b Matrix, op Op) {
	w := newWorker(active())
	w.pack(&w.packed, b, op.TransB)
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
	GELU bool

	// Norm, unless nil, normalises each row after adding that of Residual, which
	// may be empty and may not overlap c.
	Norm     *Norm
	Residual Matrix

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
	case m.Norm != nil:
		m.Norm.check(m.c, m.Residual)
	}
	if m.Quantize != nil {
		m.Quantize.resize(m.kernels, rows, cols)
	}
	if rows == 0 || cols == 0 {
		return
	}
	shares := min(runtime.GOMAXPROCS(0), 1+int(float64(rows)*float64(depth)*float64(cols)/minShare))
	m.blocks = min(roundUp(ceilDiv(rows, blockRows), shares), ceilDiv(rows, tileRows))

	shared := products.Get().(*product)
	*shared = m
	Parallel(m.blocks, shared)
	*shared = product{}
	products.Put(shared)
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
	case m.transA:
		// Read in place, the columns of a large matrix would crowd a few sets of the cache.
		w.left.Resize(c.Rows, m.a.Rows)
		w.copyTransposed(w.left, m.a.Columns(start, end))
		w.multiply(c, init, w.left, false, m.b)
	default:
		w.multiply(c, init, m.a.Slice(start, end), false, m.b)
	}
	for i := start; i < end; i++ {
		row := m.c.Row(i)
		if m.GELU {
			w.geluRow(row, row)
		}
		if m.Norm != nil {
			w.normRow(row, row, m.Residual, i, m.Norm)
		}
		if m.Quantize != nil {
			w.quantizeRow(m.Quantize, i, row)
		}
	}
	w.release()
}

// multiply sets c = init + a·b on this goroutine. With no Data init is zero, and
// with no Stride it is one row for all. c may have b's padding as columns.
func (w *worker) multiply(c, init, a Matrix, transA bool, b *Packed) {
	p := &w.p
	p.aStride, p.aStep = a.Stride, 1
	if transA {
		p.aStride, p.aStep = 1, a.Stride
	}
	tiles := ceilDiv(c.Rows, tileRows)
	for col := 0; col < b.cols; col += w.width() {
		panel := b.panel(col)
		tile := &w.tile[panel.Cols/w.lanes-1]
		p.cols = panel.Cols
		for k, init := 0, init; k == 0 || k < b.rows; k, init = k+blockDepth, c {
			p.n = min(blockDepth, b.rows-k)
			p.b = panel.Data[k*panel.Cols:][:p.n*panel.Cols]
			p.ahead = uintptr(unsafe.Pointer(unsafe.SliceData(p.b))) + uintptr(4*len(p.b))
			p.aheadStep = uintptr(ceilDiv(4*panel.Cols, tiles))
			w.runTiles(tile, &c, &init, col, p.n, func(row int) {
				if p.n > 0 {
					p.a = a.Data[row*p.aStride+k*p.aStep:]
				}
			})
		}
	}
}

// runTiles runs the tiles of w.p.cols columns from col on, down the rows of c.
// Each prefetches in so many steps, and before each, left sets its left operand.
func (w *worker) runTiles(tile *[tileRows]kernel, c, init *Matrix, col, steps int, left func(row int)) {
	p := &w.p
	for row := 0; row < c.Rows; row += tileRows {
		left(row)
		p.rows = min(tileRows, c.Rows-row)
		p.c, p.cStride = c.Data[row*c.Stride+col:], c.Stride
		p.init, p.initStride = zeros[:], 0
		if init.Data != nil {
			p.init, p.initStride = init.Data[row*init.Stride+col:], init.Stride
		}
		if c.Cols-col >= p.cols {
			tile[p.rows-1](p)
		} else {
			w.runEdge(tile[p.rows-1], c.Cols-col)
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
