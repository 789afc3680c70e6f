package tensor

import (
	"math"
	"unsafe"
)

// MulInt8 sets c to a·b and applies the epilogue, whose Quantize may not be a.
func MulInt8(c Matrix, a *Quantized, b *PackedInt8, e Epilogue) {
	if a.kernels != b.kernels || a == e.Quantize {
		panic("tensor: int8 operands made for different kernels, or one that is also the result")
	}
	product{kernels: b.kernels, c: c, a8: a, b8: b, Epilogue: e}.start()
}

// Quantized is the left operand of an int8 product. Each row is rounded to 255
// even steps from its least to its greatest value, with zero among them. The
// zero value is ready for Set.
type Quantized struct {
	kernels    *kernels
	rows, cols int
	stride     int
	data       []byte
	scales     []float32 // for each row a step and an offset: a value is byte·step + offset
}

// Set rounds x into q, for a product with b. It reuses q's memory.
func (q *Quantized) Set(x Matrix, b *PackedInt8) {
	k := b.kernels
	rows, cols := x.shape(false)
	q.resize(k, rows, cols)
	w := newWorker(k)
	for first := 0; first < rows && cols > 0; first += rowGroup {
		w.quantizeRows(q, first, min(rowGroup, rows-first), x.view().from(first, 0))
	}
	w.release()
}

func (q *Quantized) resize(k *kernels, rows, cols int) {
	stride := k.int8Layout(cols).depth
	*q = Quantized{k, rows, cols, stride, grow(q.data, rows*stride), grow(q.scales, 2*rows)}
}

// quantizeRows rounds up to rowGroup rows into those of q from start on.
func (w *worker) quantizeRows(q *Quantized, start, rows int, x view) {
	p := &w.p
	p.n = q.cols
	var factors, zeros [rowGroup]float32
	for i := range rows {
		p.a = x.row(i, q.cols)
		w.pick(w.bounds, boundsGo)(p)
		// One step is left over, because both ends may round outwards.
		step := max((p.y-p.x)/254, 1e-30)
		factors[i], zeros[i] = 1/step, float32(math.Ceil(float64(-p.x/step)))
		if w.signed {
			zeros[i] -= 128
		}
		q.scales[2*(start+i)], q.scales[2*(start+i)+1] = step, -zeros[i]*step
	}
	for i := range rows {
		p.a, p.q, p.x, p.y = x.row(i, q.cols), q.data[(start+i)*q.stride:], factors[i], rounder+zeros[i]
		w.pick(w.quantize, quantizeGo)(p)
	}
}

// multiplyInt8 sets c = init + a·b, for some rows of a and some columns of b.
func (w *worker) multiplyInt8(c, init view, a *Quantized, b *PackedInt8, of, cols Range) {
	start, rows := of.Start, of.len()
	p, layout := &w.p, w.int8Layout(b.rows)
	p.n, p.cols, p.aStride = layout.depth, layout.width, 2
	steps := layout.depth / 4
	if w.grouped {
		steps /= groupSteps
	}
	p.aheadStep = uintptr(ceilDiv(layout.size(), max(1, steps*ceilDiv(rows, tileRows))))
	for col, panels := cols.Start, b.data[cols.Start/layout.width*layout.size():]; col < cols.End; col += layout.width {
		p.w, panels = panels[:layout.size()], panels[layout.size():]
		p.ahead = uintptr(unsafe.Pointer(unsafe.SliceData(p.w))) + uintptr(len(p.w))
		w.runTiles(&w.int8Tile, c.from(0, col), init.from(0, col), rows, min(layout.width, b.cols-col), a.scales[2*start:], a.data[start*a.stride:])
	}
}
