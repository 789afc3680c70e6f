package tensor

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

func (p *Packed) pack(b Matrix, op Op) {
	w := newWorker(active())
	w.pack(p, b, op)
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

func (w *worker) pack(p *Packed, b Matrix, op Op) {
	rows, cols := b.shape(op.TransB)
	p.kernels, p.rows, p.cols, p.paired = w.kernels, rows, cols, op.BFloat16 && w.pairs != nil
	p.data = grow(p.data, p.depth()*roundUp(cols, w.lanes))
	for col := 0; col < cols && rows > 0; col += w.width() {
		panel := p.panel(col)
		end := min(col+panel.Cols, cols)
		if end-col < panel.Cols {
			clear(panel.Data)
		}
		switch {
		case op.TransB && p.paired:
			w.copyTransposed(panel, w.pairedColumns(&w.left, b.Slice(col, end)))
		case op.TransB:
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
