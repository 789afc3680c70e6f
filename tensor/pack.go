package tensor

import "sync"

// Packed is the right operand of a product, laid out for the kernels: in panels
// a tile wide, each read from start to end. The zero value is ready for Pack.
type Packed struct {
	kernels    *kernels
	rows, cols int
	paired     bool // the rows are bfloat16, in pairs
	data       []float32
}

// Pack copies b, or its transpose, into p. It reuses p's memory. For the weights
// of a linear layer as PyTorch stores them, an output a row, transposed is true.
func (p *Packed) Pack(b Matrix, transposed bool) { p.pack(b, Op{TransB: transposed}) }

// PackBFloat16 is like Pack, but makes p's products those of [Op.BFloat16].
func (p *Packed) PackBFloat16(b Matrix, transposed bool) {
	p.pack(b, Op{TransB: transposed, BFloat16: true})
}

// pack shares the panels of a large matrix out among the goroutines.
func (p *Packed) pack(b Matrix, op Op) {
	const copyCost = 16 // multiplications, for each element
	p.resize(active(), b, op)
	shared := packings.Get().(*packing)
	*shared = packing{p, b, op.TransB, shares(p.rows, p.cols, copyCost)}
	Parallel(shared.shares, shared)
	*shared = packing{}
	packings.Put(shared)
}

// A packing is a call of pack under way.
type packing struct {
	dst        *Packed
	src        Matrix
	transposed bool
	shares     int
}

var packings = sync.Pool{New: func() any { return new(packing) }}

// Run fills one share of the panels.
func (p *packing) Run(part int) {
	w := newWorker(p.dst.kernels)
	w.fillPanels(p.dst, p.src, p.transposed, share(part, p.shares, p.dst.cols, w.width()))
	w.release()
}

// depth returns the rows of a panel.
func (p *Packed) depth() int {
	if p.paired {
		return ceilDiv(p.rows, 2)
	}
	return p.rows
}

// panel returns the panel that starts at a column. The last may be narrower
// than a tile, and is padded with zeros to whole vectors.
func (p *Packed) panel(col int) Matrix {
	depth, width := p.depth(), min(p.kernels.width(), roundUp(p.cols-col, p.kernels.lanes))
	return Matrix{depth, width, width, p.data[col*depth:][:depth*width]}
}

func (p *Packed) resize(k *kernels, b Matrix, op Op) {
	p.rows, p.cols = b.shape(op.TransB)
	p.kernels, p.paired = k, op.BFloat16 && k.pairs != nil
	p.data = grow(p.data, p.depth()*roundUp(p.cols, k.lanes))
}

// pack is [Packed.pack] on this goroutine.
func (w *worker) pack(p *Packed, b Matrix, op Op) {
	p.resize(w.kernels, b, op)
	w.fillPanels(p, b, op.TransB, Range{0, p.cols})
}

// fillPanels copies some columns of b, or of its transpose, into p.
func (w *worker) fillPanels(p *Packed, b Matrix, transposed bool, cols Range) {
	for col := cols.Start; col < cols.End && p.rows > 0; col += w.width() {
		panel := p.panel(col)
		end := min(col+panel.Cols, cols.End)
		if end-col < panel.Cols {
			clear(panel.Data)
		}
		switch {
		case transposed && p.paired:
			w.copyTransposed(panel, w.pairedColumns(&w.left, b.Slice(col, end)))
		case transposed:
			w.copyTransposed(panel, b.Slice(col, end))
		case p.paired:
			w.pairRows(panel, b.Columns(col, end))
		default:
			panel.Columns(0, end-col).Copy(b.Columns(col, end))
		}
	}
}

// copyTransposed writes the transpose of src into the first columns of dst.
func (w *worker) copyTransposed(dst, src Matrix) {
	p, done := &w.p, 0
	if src.Rows >= 4 && src.Cols >= 4 {
		done = src.Cols &^ 3
		p.n, p.aStride, p.cStride = done, src.Stride, dst.Stride
		for i := 0; i < src.Rows; i += 4 {
			first := min(i, src.Rows-4) // the last four may overlap those before
			p.a, p.c = src.Data[first*src.Stride:], dst.Data[first:]
			w.transpose(p)
		}
	}
	for j := done; j < src.Cols; j++ {
		for i := range src.Rows {
			dst.Data[j*dst.Stride+i] = src.Data[i*src.Stride+j]
		}
	}
}
