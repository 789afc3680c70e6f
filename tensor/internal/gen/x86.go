package main

import (
	"fmt"
	"math"
)

// x86 is the machine for AVX2 with FMA, and for AVX-512 F, BW and DQ. DI holds
// the params, and R11 to R13 are the cursor over a tile's rows.
type x86 struct{ output }

func newX86(name string, lanes, vectors int) *x86 {
	return &x86{output{name: name, lanes: lanes, vectors: vectors}}
}

var (
	x86Registers = [...]string{"AX", "BX", "CX", "DX", "SI", "R8", "R9", "R10"}
	x86Ops       = map[op]string{
		add: "VADDPS", sub: "VSUBPS", mul: "VMULPS", div: "VDIVPS", maximum: "VMAXPS", minimum: "VMINPS",
		and: "VANDPS", xor: "VXORPS", addInt: "VPADDD",
	}
)

func (x *x86) v(v vec) string {
	if x.lanes == 16 {
		return fmt.Sprint("Z", int(v))
	}
	return fmt.Sprint("Y", int(v))
}

func (x *x86) at(r gp, offset int) string { return fmt.Sprintf("%d(%s)", offset, x86Registers[r]) }

func (x *x86) function(name string, body func()) {
	x.open(name)
	x.emit("MOVQ p+0(FP), DI")
	body()
	x.emit("VZEROUPPER")
	x.emit("RET")
}

func (x *x86) field(r gp, name string) { x.emit("MOVQ params_%s(DI), %s", name, x86Registers[r]) }

func (x *x86) stride(r gp, name string) {
	x.field(r, name)
	x.emit("SHLQ $2, %s", x86Registers[r])
}

func (x *x86) move(dst, src gp)        { x.emit("MOVQ %s, %s", x86Registers[src], x86Registers[dst]) }
func (x *x86) advance(r gp, bytes int) { x.emit("ADDQ $%d, %s", bytes, x86Registers[r]) }
func (x *x86) advanceBy(r, by gp)      { x.emit("ADDQ %s, %s", x86Registers[by], x86Registers[r]) }
func (x *x86) prefetch(r gp)           { x.emit("PREFETCHT1 %s", x.at(r, 0)) }

func (x *x86) repeat(count gp, step int, body func()) {
	top, end, r := x.newLabel(), x.newLabel(), x86Registers[count]
	x.emit("SUBQ $%d, %s", step, r)
	x.emit("JLT %s", end)
	x.emit("PCALIGN $32")
	x.label(top)
	body()
	x.emit("SUBQ $%d, %s", step, r)
	x.emit("JGE %s", top)
	x.label(end)
	x.advance(count, step)
}

func (x *x86) load(v vec, r gp, offset int)  { x.emit("VMOVUPS %s, %s", x.at(r, offset), x.v(v)) }
func (x *x86) store(v vec, r gp, offset int) { x.emit("VMOVUPS %s, %s", x.v(v), x.at(r, offset)) }
func (x *x86) splat(v vec, r gp, offset int) { x.emit("VBROADCASTSS %s, %s", x.at(r, offset), x.v(v)) }
func (x *x86) splatField(v vec, name string) { x.emit("VBROADCASTSS params_%s(DI), %s", name, x.v(v)) }
func (x *x86) storeField(v vec, name string) { x.emit("VMOVSS X%d, params_%s(DI)", v, name) }

func (x *x86) constant(v vec, value float32) {
	x.emit("VBROADCASTSS constants<>+%d(SB), %s", x.offsetOf(value), x.v(v))
}

func (x *x86) storeBytes(v, scratch vec, r gp, offset int) {
	if x.lanes == 16 {
		x.emit("VPMOVDB %s, %s", x.v(v), x.at(r, offset))
		return
	}
	x.constant(scratch, math.Float32frombits(0x0c080400)) // picks each lane's first byte
	x.emit("VPSHUFB Y%d, Y%d, Y%[2]d", scratch, v)
	x.emit("VEXTRACTI128 $1, Y%d, X%d", v, scratch)
	x.emit("VPUNPCKLDQ X%d, X%d, X%[2]d", scratch, v)
	x.emit("VMOVQ X%d, %s", v, x.at(r, offset))
}

// three emits an instruction with the operands in Intel's order.
func (x *x86) three(name string, dst, a, b vec) {
	x.emit("%s %s, %s, %s", name, x.v(b), x.v(a), x.v(dst))
}

func (x *x86) do(o op, dst, a, b vec) { x.three(x86Ops[o], dst, a, b) }
func (x *x86) fma(acc, a, b vec)      { x.three("VFMADD231PS", acc, a, b) }
func (x *x86) root(v vec)             { x.emit("VSQRTPS %s, %[1]s", x.v(v)) }
func (x *x86) toFloat(v vec)          { x.emit("VCVTDQ2PS %s, %[1]s", x.v(v)) }
func (x *x86) toExponent(v vec)       { x.emit("VPSLLD $23, %s, %[1]s", x.v(v)) }

func (x *x86) dot(acc, a, b vec) {
	if x.lanes == 16 {
		x.three("VPDPBUSD", acc, a, b)
		return
	}
	// Go's assembler knows only the EVEX form, which AVX-VNNI lacks.
	d, v, m := int(acc), int(a), int(b)
	x.emit("LONG $0x50%02x%02xc4; BYTE $0x%02x // {vex} VPDPBUSD Y%d, Y%d, Y%d", ^v&15<<3|5, ^d>>3&1<<7|0x40|^m>>3&1<<5|2, 0xc0|d&7<<3|m&7, m, v, d)
}

func (x *x86) reduce(o op, v, scratch vec) {
	fold := func(size string) { x.emit("%s %s%d, %[2]s%[4]d, %[2]s%[4]d", x86Ops[o], size, scratch, v) }
	if x.lanes == 16 {
		x.emit("VEXTRACTF64X4 $1, Z%d, Y%d", v, scratch)
		fold("Y")
	}
	x.emit("VEXTRACTF128 $1, Y%d, X%d", v, scratch)
	fold("X")
	for _, order := range []int{0x4e, 0xb1} {
		x.emit("VPERMILPS $%#x, X%d, X%d", order, v, scratch)
		fold("X")
	}
}

func (x *x86) transpose4(dst, dstStride, src, srcStride gp) {
	for i := range 4 {
		x.emit("VMOVUPS %s, X%d", x.at(src, 0), i)
		x.advanceBy(src, srcStride)
	}
	for i := 0; i < 4; i += 2 {
		x.emit("VUNPCKLPS X%d, X%d, X%d", i+1, i, 4+i)
		x.emit("VUNPCKHPS X%d, X%d, X%d", i+1, i, 5+i)
	}
	for i := range 4 {
		x.emit("VUNPCK%cPD X%d, X%d, X0", "LH"[i%2], 6+i/2, 4+i/2)
		x.emit("VMOVUPS X0, %s", x.at(dst, 0))
		x.advanceBy(dst, dstStride)
	}
}

func (x *x86) downRows(height int, body func()) {
	top := x.newLabel()
	x.emit("XORQ AX, AX")
	x.label(top)
	x.emit("MOVQ AX, params_row(DI)")
	body()
	x.emit("MOVQ params_row(DI), AX")
	x.emit("ADDQ $%d, AX", height)
	x.emit("CMPQ AX, params_rows(DI)")
	x.emit("JLT %s", top)
}

func (x *x86) skipRows(r, stride gp) {
	x.emit("MOVQ params_row(DI), R11")
	x.emit("IMULQ %s, R11", x86Registers[stride])
	x.emit("ADDQ R11, %s", x86Registers[r])
}

func (x *x86) saveField(r gp, name string) { x.emit("MOVQ %s, params_%s(DI)", x86Registers[r], name) }

func (x *x86) openRows(rows int) {
	x.emit("MOVQ AX, R12")
	x.emit("MOVQ BX, R11")
	if rows > 3 {
		x.emit("LEAQ (AX)(BX*2), R13")
		x.emit("ADDQ BX, R13")
	}
}

func (x *x86) splatRow(v vec, row, offset int) {
	index := [...]string{"", "(R11*1)", "(R11*2)"}[row%3]
	x.emit("VBROADCASTSS %d(R%d)%s, %s", offset, 12+row/3, index, x.v(v))
}

func (x *x86) advanceRows(rows, bytes int)   { x.addToRows(rows, fmt.Sprint("$", bytes)) }
func (x *x86) advanceRowsBy(rows int, by gp) { x.addToRows(rows, x86Registers[by]) }

func (x *x86) addToRows(rows int, operand string) {
	for third := 0; 3*third < rows; third++ {
		x.emit("ADDQ %s, R%d", operand, 12+third)
	}
}
