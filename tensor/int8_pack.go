package tensor

import (
	"encoding/binary"
	"fmt"
	"math"
)

// PackedInt8 is the right operand of an int8 product: weights rounded to eight
// bits, with a scale for each output channel.
//
// Without a dot-product instruction, x86 multiplies bytes into 16-bit sums that
// saturate. For those kernels each group of eight weights has a small whole
// multiplier too, chosen so that neither its positive nor its negative weights
// add up to more than 128. Times activations of at most 255, the whole group then
// fits in 16 bits, and the instruction that widens it applies the multiplier.
type PackedInt8 struct {
	kernels    *kernels
	rows, cols int // inputs and outputs
	data       []byte
}

// MaxInt8Inputs is the most inputs for which a sum is sure to fit in 32 bits.
const MaxInt8Inputs = 1 << 16

// PackInt8 rounds the weights of a linear layer, an output a row, for the
// kernels in use. It packs the transpose of w.
func PackInt8(w Matrix) *PackedInt8 {
	outputs, inputs := w.shape(false)
	if inputs > MaxInt8Inputs {
		panic("tensor: too many inputs for an int8 product")
	}
	p := &PackedInt8{kernels: active(), rows: inputs, cols: outputs}
	p.data = grow(p.data, p.size())
	layout := p.kernels.int8Layout(inputs)
	channel := make([]float32, layout.depth)
	for j := range outputs {
		copy(channel, w.Row(j))
		panel, col := p.panel(layout, j), j%layout.width
		round := layout.roundEvenly
		if layout.grouped {
			round = layout.roundInGroups
		}
		scale, total := round(panel, col, channel)
		binary.LittleEndian.PutUint32(panel[layout.scale(col):], math.Float32bits(scale))
		binary.LittleEndian.PutUint32(panel[layout.total(col):], math.Float32bits(scale*float32(total)))
	}
	return p
}

// Bytes returns p's memory, for a cache. Its layout is particular to the
// kernels and to [Int8Layout].
func (p *PackedInt8) Bytes() []byte { return p.data }

// Int8Layout names the layout that [PackInt8] gives with the kernels in use.
func Int8Layout() string { return Kernels() + "-1" }

// RestoreInt8 returns the weights whose Bytes, under the same [Int8Layout], are
// data. It does not copy them.
func RestoreInt8(outputs, inputs int, data []byte) (*PackedInt8, error) {
	p := &PackedInt8{active(), inputs, outputs, data}
	if min(inputs, outputs) < 0 || inputs > MaxInt8Inputs || outputs > len(data) || len(data) != p.size() {
		return nil, fmt.Errorf("%d bytes are not packed weights of %d×%d", len(data), outputs, inputs)
	}
	return p, nil
}

func (p *PackedInt8) size() int {
	layout := p.kernels.int8Layout(p.rows)
	return ceilDiv(p.cols, layout.width) * layout.size()
}

// panel returns the panel that holds a column.
func (p *PackedInt8) panel(layout int8Layout, col int) []byte {
	return p.data[col/layout.width*layout.size():][:layout.size()]
}

// groupSteps is how many steps of four inputs share a row of multipliers.
const groupSteps = 4

// int8Layout places things in a panel, which is rows of four bytes a column:
// the weights of four inputs; if grouped, after every groupSteps of those, two
// 16-bit multipliers, for the first and the last two inputs of each step; and at
// the end the channel's scale and its sum, as float32.
type int8Layout struct {
	width, depth int // columns; inputs, padded
	grouped      bool
}

func (k *kernels) int8Layout(inputs int) int8Layout {
	return int8Layout{k.width(), roundUp(inputs, 4*groupSteps), k.grouped}
}

func (l int8Layout) weight(input, col int) int {
	row := input / 4
	if l.grouped {
		row += row / groupSteps
	}
	return 4*(row*l.width+col) + input%4
}

func (l int8Layout) multiplier(input, col int) int {
	row := input/(4*groupSteps)*(groupSteps+1) + groupSteps
	return 4*(row*l.width+col) + input&2
}

func (l int8Layout) scale(col int) int { return l.weight(l.depth, col) }
func (l int8Layout) total(col int) int { return l.scale(col) + 4*l.width }
func (l int8Layout) size() int         { return l.total(l.width) }

// nearest rounds a small number. It is zero for one that is not a number.
func nearest(x float32) int {
	if x != x {
		return 0
	}
	return int(math.RoundToEven(float64(x)))
}

// roundEvenly writes a channel on one scale. It returns that and the sum in it.
func (l int8Layout) roundEvenly(panel []byte, col int, channel []float32) (scale float32, total int) {
	for _, x := range channel {
		scale = max(scale, x, -x)
	}
	scale = max(scale/127, 1e-30)
	for i, x := range channel {
		q := nearest(x / scale)
		panel[l.weight(i, col)] = byte(q)
		total += q
	}
	return scale, total
}

// roundInGroups is like roundEvenly, with a multiplier for each group.
func (l int8Layout) roundInGroups(panel []byte, col int, channel []float32) (scale float32, total int) {
	const (
		size  = 2 * groupSteps
		limit = 128 // 128·255 < 2¹⁵
	)
	input := func(group, i int) int { return group/2*2*size + group%2*2 + i/2*4 + i%2 }
	need := func(group int) float32 {
		var positive, negative float32
		for i := range size {
			x := channel[input(group, i)]
			positive, negative = positive+max(x, 0), negative+max(-x, 0)
		}
		return max(positive, negative)
	}

	groups := len(channel) / size
	for group := range groups {
		scale = max(scale, need(group))
	}
	largest := min(127, math.MaxInt32/(limit*255)/max(groups, 1))
	scale = max(scale/float32((limit-1-size/2)*largest), 1e-30) // rounding adds at most ½ a weight

	for group := range groups {
		for multiplier := max(1, nearest(need(group)/scale/limit)); ; multiplier++ {
			positive, negative, inverse := 0, 0, 1/(scale*float32(multiplier))
			for i := range size {
				q := nearest(channel[input(group, i)] * inverse)
				panel[l.weight(input(group, i), col)] = byte(q)
				positive, negative = positive+max(q, 0), negative+max(-q, 0)
			}
			if positive < limit && negative <= limit || multiplier >= largest {
				binary.LittleEndian.PutUint16(panel[l.multiplier(input(group, 0), col):], uint16(multiplier))
				total += (positive - negative) * multiplier
				break
			}
		}
	}
	return scale, total
}
