package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

type (
	vec int // a vector register
	gp  int // a general register, from 0 to 7
)

// op is an operation on each 32-bit lane of two vectors.
type op int

const (
	add op = iota
	sub
	mul
	div
	maximum
	minimum
	and
	xor
	addInt
)

// A machine emits vector code for one instruction set. Offsets and strides are
// in bytes, and a field is one of tensor's params, a kernel's only argument.
type machine interface {
	out() *output
	function(name string, body func())

	field(r gp, name string)
	stride(r gp, name string) // loads a field that counts 32-bit elements, as bytes
	move(dst, src gp)
	advance(r gp, bytes int)
	advanceBy(r, by gp)
	repeat(count gp, step int, body func()) // while count ≥ step: body, count -= step
	prefetch(r gp)

	load(v vec, r gp, offset int)
	store(v vec, r gp, offset int)
	storeBytes(v, scratch vec, r gp, offset int) // the lowest byte of each lane; destroys v
	splat(v vec, r gp, offset int)
	splatField(v vec, name string)
	storeField(v vec, name string) // the first lane
	constant(v vec, value float32)

	do(o op, dst, a, b vec)
	fma(acc, a, b vec) // acc += a·b
	dot(acc, a, b vec) // acc += the dot product of the four bytes of each lane
	root(v vec)
	toFloat(v vec)
	toExponent(v vec)            // shifts left by 23
	reduce(o op, v, scratch vec) // over all lanes, into the first
	// transpose4 copies a 4×4 block, transposed. It moves src and dst on by four rows.
	transpose4(dst, dstStride, src, srcStride gp)

	// downRows runs body with params.row at 0, height, 2·height and so on, below params.rows.
	downRows(height int, body func())
	skipRows(r, stride gp) // advances r by params.row strides
	saveField(r gp, name string)
	// A tile reads its left operand through a cursor over up to tileRows rows.
	openRows(rows int) // at field a or q, which is in register 0, with the row stride in register 1
	splatRow(v vec, row, offset int)
	advanceRows(rows, bytes int)
	advanceRowsBy(rows int, by gp)
}

// output collects one assembly file.
type output struct {
	name      string
	lanes     int // 32-bit lanes in a vector
	vectors   int // across a full tile
	text      strings.Builder
	constants []uint32   // each is stored four times over
	tables    [][]uint32 // whole vectors
	labels    int
}

func (o *output) out() *output { return o }

// size returns the bytes in a vector.
func (o *output) size() int { return 4 * o.lanes }

func (o *output) emit(format string, args ...any) { fmt.Fprintf(&o.text, "\t"+format+"\n", args...) }

func (o *output) open(name string) {
	o.labels = 0
	fmt.Fprintf(&o.text, "\n// func %s(p *params)\nTEXT ·%[1]s(SB), NOSPLIT, $0-8\n", name)
}

func (o *output) newLabel() string {
	o.labels++
	return fmt.Sprint("l", o.labels)
}

func (o *output) label(name string) { fmt.Fprintf(&o.text, "%s:\n", name) }

// offsetOf returns the place of a value in the file's table of constants.
func (o *output) offsetOf(value float32) int {
	bits := math.Float32bits(value)
	if !slices.Contains(o.constants, bits) {
		o.constants = append(o.constants, bits)
	}
	return 16 * slices.Index(o.constants, bits)
}

func (o *output) assembly() string {
	var b strings.Builder
	b.WriteString("#include \"textflag.h\"\n#include \"go_asm.h\"\n" + o.text.String() + "\n")
	for i, bits := range o.constants {
		for half := range 2 {
			fmt.Fprintf(&b, "DATA constants<>+%d(SB)/8, $0x%08x%08[2]x\n", 16*i+8*half, bits)
		}
	}
	fmt.Fprintf(&b, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 16*len(o.constants))
	for i, lanes := range o.tables {
		for lane, bits := range lanes {
			fmt.Fprintf(&b, "DATA table%d<>+%d(SB)/4, $0x%08x\n", i, 4*lane, bits)
		}
		fmt.Fprintf(&b, "GLOBL table%d<>(SB), RODATA|NOPTR, $%d\n", i, 4*len(lanes))
	}
	return b.String()
}
