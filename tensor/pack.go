package tensor

// Packed is the right operand of a product, laid out for the kernels: in panels
// a tile wide, each read from start to end. The zero value is ready for Pack.
type Packed struct {
	kernels    *kernels
	rows, cols int
	data       []float32
}

// Pack copies b, or its transpose, into p. It reuses p's memory. For the weights
// of a linear layer as PyTorch stores them, an output a row, transposed is true.
func (p *Packed) Pack(b Matrix, transposed bool) {
	w := newWorker(active())
	w.pack(p, b, transposed)
	w.release()
}

// panel returns the panel that starts at a column. The last may be narrower
// than a tile, and is padded with zeros to whole vectors.
func (p *Packed) panel(col int) Matrix {
	width := min(p.kernels.width(), roundUp(p.cols-col, p.kernels.lanes))
	return Matrix{p.rows, width, width, p.data[col*p.rows:][:p.rows*width]}
}

func (w *worker) pack(p *Packed, b Matrix, transposed bool) {
	rows, cols := b.shape(transposed)
	*p = Packed{w.kernels, rows, cols, grow(p.data, rows*roundUp(cols, w.lanes))}
	for col := 0; col < cols && rows > 0; col += w.width() {
		panel := p.panel(col)
		end := min(col+panel.Cols, cols)
		if end-col < panel.Cols {
			clear(panel.Data)
		}
		if transposed {
			w.copyTransposed(panel, b.Slice(col, end))
			continue
		}
		for i := range rows {
			copy(panel.Data[i*panel.Stride:], b.Data[i*b.Stride+col:i*b.Stride+end])
		}
	}
}

// copyTransposed writes the transpose of src into the first columns of dst.
func (w *worker) copyTransposed(dst, src Matrix) {
	p := &w.p
	p.n, p.aStride, p.cStride = src.Cols&^3, src.Stride, dst.Stride
	for i := range src.Rows {
		done := 0
		if i < src.Rows&^3 {
			done = p.n
			if i%4 == 0 {
				p.a, p.c = src.Data[i*src.Stride:], dst.Data[i:]
				w.transpose(p)
			}
		}
		for j := done; j < src.Cols; j++ {
			dst.Data[j*dst.Stride+i] = src.Data[i*src.Stride+j]
		}
	}
}
