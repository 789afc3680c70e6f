package tensor

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

// tileRows is the height of a tile: the part of a product that a kernel
// computes at a time, in registers.
const tileRows = 6

// params is the argument of every kernel. What a field means to each is plain
// from its Go twin in portable.go. Strides count elements.
type params struct {
	a, b, c, d, init []float32
	q, w             []byte
	sums             []int32

	n                                            int
	rows, cols                                   int // of tiles, one below the other; an assembly kernel is made for one shape
	row                                          int //nolint:unused // where an assembly kernel is among them
	aStride, aStep, bStride, cStride, initStride int
	x, y                                         float32

	// A tile prefetches from the address ahead, and aheadStep bytes on in each step.
	ahead, aheadStep uintptr
}

type kernel func(*params)

// floatKernels are the float32 kernels of one instruction set. Those over a
// row want its length to be a multiple of lanes.
type floatKernels struct {
	lanes int
	tile  [][tileRows]kernel // by vectors and rows, less one each

	gelu, geluGrad, softmax, softmaxGrad, addSum, deviation, normalize kernel
	rotate, adam, bounds, quantize, transpose                          kernel

	roughGELU kernel // within 2e-4
}

// width returns the columns of a full tile.
func (k *floatKernels) width() int { return k.lanes * len(k.tile) }

// kernels is one instruction set's way of doing everything.
type kernels struct {
	name string
	floatKernels
	pairs *pairKernels // nil without bfloat16

	int8Tile [tileRows]kernel // by rows, less one
	grouped  bool             // weights are rounded in groups: see [PackedInt8]
	signed   bool             // activations are int8 and not uint8
	slowInt8 bool             // int8Tile is a Go twin
}

var (
	available = append(nativeKernels(), portableKernels("portable", 16, 4)) // best first
	chosen    atomic.Pointer[kernels]
)

func active() *kernels {
	if k := chosen.Load(); k != nil {
		return k
	}
	return available[0]
}

// Kernels returns the name of the kernels in use.
func Kernels() string { return active().name }

// AvailableKernels returns the names of the kernels that this machine can run,
// best first, out of "avx512bf16", "avx512vnni", "avx512", "avxvnni", "avx2",
// "neon-dot", "neon" and "portable". The first is the default.
func AvailableKernels() []string {
	names := make([]string, len(available))
	for i, k := range available {
		names[i] = k.name
	}
	return names
}

// UseKernels chooses one of [AvailableKernels] for the whole process. Weights
// that are packed already keep the kernels that they were packed for.
func UseKernels(name string) error {
	for _, k := range available {
		if k.name == name {
			chosen.Store(k)
			return nil
		}
	}
	return fmt.Errorf("this machine has no kernels %q, only %s", name, strings.Join(AvailableKernels(), ", "))
}

// FastInt8 reports whether [MulInt8] is vectorised in the kernels in use. If
// not, it is slower than [Mul].
func FastInt8() bool { return !active().slowInt8 }

// A worker runs kernels on one goroutine, and holds the memory that they need.
type worker struct {
	*kernels
	p params

	edge                     []float32 // a tile, for columns that do not fill one
	zeroRow                  []float32 // never written
	packed, packedGrad       Packed
	operands                 [3]Matrix
	left, scores, mask, grad Matrix
}

// maxWidth is the greatest width of a tile.
const maxWidth = 64

var workers = sync.Pool{New: func() any {
	return &worker{
		p:       params{sums: grow[int32](nil, tileRows*maxWidth)},
		edge:    grow[float32](nil, tileRows*maxWidth),
		zeroRow: grow[float32](nil, maxWidth),
	}
}}

func newWorker(k *kernels) *worker {
	w := workers.Get().(*worker)
	w.kernels = k
	return w
}

// zeros returns a row of zeros, which must not be written.
func (w *worker) zeros(n int) []float32 {
	w.zeroRow = grow(w.zeroRow, max(n, maxWidth))
	return w.zeroRow[:n]
}

func (w *worker) release() {
	w.p = params{sums: w.p.sums}
	workers.Put(w)
}
