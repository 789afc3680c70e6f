package tensor

import "unsafe"

// A view is the values and the stride of a matrix whose shape has been checked. Unlike
// a Matrix it is small enough to stay in registers, which counts where products are small.
type view struct {
	data   []float32
	stride int
}

func (m *Matrix) view() view { return view{m.Data, m.Stride} }

// from returns the view whose first element is that of a row and a column. An empty view stays so.
func (v view) from(row, col int) view {
	if v.data == nil {
		return v
	}
	return view{v.data[row*v.stride+col:], v.stride}
}

func (v view) row(i, cols int) []float32 { return v.data[i*v.stride:][:cols] }

// size is the shape of a product: rows×depth by depth×cols.
type size struct {
	rows, depth, cols int
	transA            bool // the left operand is stored depth×rows
}

// multiplyPacked sets some columns of c = init + a·b on this goroutine. An empty init
// is zero, and one with no stride is one row for all.
func (w *worker) multiplyPacked(c, init, a view, rows int, transA bool, b *Packed, cols Range) {
	tiles := w.tile
	if b.paired {
		tiles = w.pairs.tile
	}
	for col := cols.Start; col < cols.End; col += w.width() {
		panel := b.panel(col)
		w.multiply(tiles, c.from(0, col), init.from(0, col), a, panel.view(), size{rows, panel.Rows, min(panel.Cols, b.cols-col), transA})
	}
}

// multiply is multiplyPacked for a plain b, whose rows can be read up to whole vectors.
func (w *worker) multiply(tiles [][tileRows]kernel, c, init, a, b view, s size) {
	p := &w.p
	p.aStride, p.aStep, p.bStride = a.stride, 1, b.stride
	if s.transA {
		p.aStride, p.aStep = 1, a.stride
	}
	if s.depth == 0 {
		p.aStride, b.data = 0, nil
	}
	p.aheadStep = uintptr(ceilDiv(4*b.stride, ceilDiv(s.rows, tileRows)))
	for col := 0; col < s.cols; col += w.width() {
		cols := min(w.width(), s.cols-col)
		vectors := ceilDiv(cols, w.lanes)
		p.cols = vectors * w.lanes
		c, init := c.from(0, col), init.from(0, col)
		for k := 0; k == 0 || k < s.depth; k, init = k+blockDepth, c {
			p.n, p.b = min(blockDepth, s.depth-k), b.from(k, col).data
			p.ahead = uintptr(unsafe.Pointer(unsafe.SliceData(p.b))) + uintptr(4*p.n*b.stride)
			w.runTiles(&tiles[vectors-1], c, init, s.rows, cols, a.data[k*p.aStep:], nil)
		}
	}
}

// runTiles runs the tiles of c's first columns, down its rows. The left operand is a, and
// in an int8 product q too.
func (w *worker) runTiles(tile *[tileRows]kernel, c, init view, rows, cols int, a []float32, q []byte) {
	p := &w.p
	if init.data == nil {
		init = view{w.zeroRow, 0}
	}
	for row := 0; row < rows; row += p.rows {
		height := min(tileRows, rows-row)
		p.a, p.c, p.cStride, p.init, p.initStride = a[row*p.aStride:], c.data[row*c.stride:], c.stride, init.data[row*init.stride:], init.stride
		if q != nil {
			p.q = q[row*p.n:]
		}
		switch p.rows = height; {
		case cols < p.cols:
			w.runEdge(tile[height-1], cols)
		case height == tileRows:
			p.rows = (rows - row) / tileRows * tileRows // in one call
			fallthrough
		default:
			tile[height-1](p)
		}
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
