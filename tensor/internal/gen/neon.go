package main

// neon is the machine for arm64. R16 and R17 are free to the linker only across
// calls, so here R16 holds the params and R17 the constants; R8 to R13 are the
// cursor over a tile's rows, and R14 is scratch. Go's assembler lacks most
// vector arithmetic, which is therefore emitted as words.
type neon struct{ output }

func newNEON() *neon { return &neon{output{name: "NEON", lanes: 4, vectors: 4}} }

type encoding struct {
	name string
	bits uint32
}

var (
	neonOps = map[op]encoding{
		add: {"fadd", 0x4e20d400}, sub: {"fsub", 0x4ea0d400}, mul: {"fmul", 0x6e20dc00}, div: {"fdiv", 0x6e20fc00},
		maximum: {"fmax", 0x4e20f400}, minimum: {"fmin", 0x4ea0f400},
		and: {"and", 0x4e201c00}, xor: {"eor", 0x6e201c00}, addInt: {"add", 0x4ea08400},
	}
	neonPairwise = map[op]encoding{
		add: {"faddp", 0x6e20d400}, maximum: {"fmaxp", 0x6e20f400}, minimum: {"fminp", 0x6ea0f400},
	}
)

func (n *neon) three(e encoding, dst, a, b vec) {
	n.emit("WORD $0x%08x // %s v%d, v%d, v%d", e.bits|uint32(b<<16|a<<5|dst), e.name, dst, a, b)
}

func (n *neon) inPlace(e encoding, v vec) {
	n.emit("WORD $0x%08x // %s v%d, v%[3]d", e.bits|uint32(v<<5|v), e.name, v)
}

func (n *neon) function(name string, body func()) {
	n.open(name)
	n.emit("MOVD p+0(FP), R16")
	n.emit("MOVD $constants<>(SB), R17")
	body()
	n.emit("RET")
}

func (n *neon) field(r gp, name string) { n.emit("MOVD params_%s(R16), R%d", name, r) }

func (n *neon) stride(r gp, name string) {
	n.field(r, name)
	n.emit("LSL $2, R%d", r)
}

func (n *neon) move(dst, src gp)        { n.emit("MOVD R%d, R%d", src, dst) }
func (n *neon) advance(r gp, bytes int) { n.emit("ADD $%d, R%d", bytes, r) }
func (n *neon) advanceBy(r, by gp)      { n.emit("ADD R%d, R%d", by, r) }
func (n *neon) prefetch(r gp)           { n.emit("PRFM (R%d), PLDL2KEEP", r) }

func (n *neon) repeat(count gp, step int, body func()) {
	top, end := n.newLabel(), n.newLabel()
	n.emit("SUBS $%d, R%d", step, count)
	n.emit("BLT %s", end)
	n.label(top)
	body()
	n.emit("SUBS $%d, R%d", step, count)
	n.emit("BGE %s", top)
	n.label(end)
	n.advance(count, step)
}

func (n *neon) load(v vec, r gp, offset int)  { n.emit("FMOVQ %d(R%d), F%d", offset, r, v) }
func (n *neon) store(v vec, r gp, offset int) { n.emit("FMOVQ F%d, %d(R%d)", v, offset, r) }
func (n *neon) storeField(v vec, name string) { n.emit("FMOVS F%d, params_%s(R16)", v, name) }
func (n *neon) constant(v vec, value float32) { n.emit("FMOVQ %d(R17), F%d", n.offsetOf(value), v) }

func (n *neon) splat(v vec, r gp, offset int) {
	if offset != 0 {
		n.emit("ADD $%d, R%d, R14", offset, r)
		r = 14
	}
	n.emit("VLD1R (R%d), [V%d.S4]", r, v)
}

func (n *neon) splatField(v vec, name string) {
	n.emit("ADD $params_%s, R16, R14", name)
	n.splat(v, 14, 0)
}

func (n *neon) storeBytes(v, _ vec, r gp, offset int) {
	n.inPlace(encoding{"xtn.4h", 0x0e612800}, v)
	n.inPlace(encoding{"xtn.8b", 0x0e212800}, v)
	n.emit("FMOVS F%d, %d(R%d)", v, offset, r)
}

func (n *neon) do(o op, dst, a, b vec) { n.three(neonOps[o], dst, a, b) }
func (n *neon) fma(acc, a, b vec)      { n.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, acc) }
func (n *neon) dot(acc, a, b vec)      { n.three(encoding{"sdot", 0x4e809400}, acc, a, b) }
func (n *neon) root(v vec)             { n.inPlace(encoding{"fsqrt", 0x6ea1f800}, v) }
func (n *neon) toFloat(v vec)          { n.inPlace(encoding{"scvtf", 0x4e21d800}, v) }
func (n *neon) toExponent(v vec)       { n.emit("VSHL $23, V%d.S4, V%[1]d.S4", v) }

func (n *neon) reduce(o op, v, _ vec) {
	n.three(neonPairwise[o], v, v, v)
	n.three(neonPairwise[o], v, v, v)
}

func (n *neon) transpose4(dst, dstStride, src, srcStride gp) {
	for i := range vec(4) {
		n.load(i, src, 0)
		n.advanceBy(src, srcStride)
	}
	for i := 0; i < 4; i += 2 {
		n.emit("VZIP1 V%d.S4, V%d.S4, V%d.S4", i+1, i, 4+i)
		n.emit("VZIP2 V%d.S4, V%d.S4, V%d.S4", i+1, i, 5+i)
	}
	for i := range 4 {
		n.emit("VZIP%d V%d.D2, V%d.D2, V0.D2", 1+i%2, 6+i/2, 4+i/2)
		n.store(0, dst, 0)
		n.advanceBy(dst, dstStride)
	}
}

func (n *neon) downRows(height int, body func()) {
	top := n.newLabel()
	n.emit("MOVD $0, R0")
	n.label(top)
	n.saveField(0, "row")
	body()
	n.field(0, "row")
	n.field(1, "rows")
	n.advance(0, height)
	n.emit("CMP R1, R0")
	n.emit("BLT %s", top)
}

func (n *neon) skipRows(r, stride gp) {
	n.field(14, "row")
	n.emit("MUL R%d, R14", stride)
	n.advanceBy(r, 14)
}

func (n *neon) saveField(r gp, name string) { n.emit("MOVD R%d, params_%s(R16)", r, name) }

func (n *neon) openRows(rows int) {
	n.move(8, 0)
	for row := 1; row < rows; row++ {
		n.emit("ADD R1, R%d, R%d", 7+row, 8+row)
	}
}

func (n *neon) splatRow(v vec, row, offset int) { n.splat(v, gp(8+row), offset) }

func (n *neon) advanceRows(rows, bytes int) {
	for row := range gp(rows) {
		n.advance(8+row, bytes)
	}
}

func (n *neon) advanceRowsBy(rows int, by gp) {
	for row := range gp(rows) {
		n.advanceBy(8+row, by)
	}
}
