package pdf

import (
	"fmt"
	"math"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// A matrix is the affine map [a b c d e f] (8.3.3).
type matrix [6]float64

var identity = matrix{1, 0, 0, 1, 0, 0}

// then returns the map that applies m and then n.
func (m matrix) then(n matrix) matrix {
	e, f := n.apply(m[4], m[5])
	return matrix{m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3], m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3], e, f}
}

func (m matrix) apply(x, y float64) (float64, float64) {
	return x*m[0] + y*m[2] + m[4], x*m[1] + y*m[3] + m[5]
}

// state is the part of the graphics state that places text (8.4, 9.3).
type state struct {
	ctm                                              matrix
	font                                             *font
	size, charSpace, wordSpace, scale, leading, rise float64
}

// An interpreter runs the content streams of one page.
type interpreter struct {
	*File
	state
	saved      []state
	text, line matrix
	path       path
	marks      []mark
	forms      []types.IndirectRef // that are running
	shown      int                 // strings so far
}

// A mark is an open sequence of marked content (14.6).
type mark struct {
	first    int // its first glyph
	replaced bool
	actual   string
}

const (
	maxOperands = 1 << 16
	maxSaved    = 1 << 12 // states and marks; some writers never close them
)

func newInterpreter(f *File) *interpreter {
	return &interpreter{File: f, state: state{ctm: matrix{1, 0, 0, -1, 0, 0}, scale: 1}, text: identity, line: identity}
}

func (in *interpreter) run(content []byte, resources types.Dict) {
	l := lexer{data: content}
	var operands []token
	for count, depth := 1, 0; in.err == nil; count++ {
		t := l.next()
		switch depth = t.nested(depth); {
		case t.kind == endToken:
			return
		case depth > in.limits.Nesting:
			in.err = in.limits.nestingError()
		case count%(1<<16) == 0 && in.ctx.Err() != nil:
			in.err = in.ctx.Err()
		case t.kind != wordToken && len(operands) == maxOperands:
			in.page.Damaged = true
		case t.kind != wordToken || t.isConstant():
			operands = append(operands, t)
		default:
			if string(t.text) == "ID" {
				l.skipImage()
			}
			in.do(t.text, operands, resources)
			operands, l.scratch = operands[:0], l.scratch[:0]
		}
	}
}

func (in *interpreter) do(operator []byte, operands []token, resources types.Dict) {
	var n matrix // the operands as numbers
	var first []byte
	for i := range operands[:min(len(operands), len(n))] {
		n[i] = operands[i].number
	}
	if len(operands) > 0 {
		first = operands[0].text
	}
	switch string(operator) {
	case "q":
		if len(in.saved) == maxSaved {
			in.saved = slices.Delete(in.saved, 0, maxSaved/2)
		}
		in.saved = append(in.saved, in.state)
	case "Q":
		if last := len(in.saved) - 1; last >= 0 {
			in.state, in.saved = in.saved[last], in.saved[:last]
		}
	case "cm":
		if len(operands) == len(n) {
			in.ctm = n.then(in.ctm)
		}
	case "gs":
		if font := in.array(in.dict(in.dict(resources["ExtGState"])[string(first)])["Font"]); len(font) == 2 {
			in.font, in.size = in.loadFont(font[0]), in.number(font[1])
		}
	case "Do":
		in.form(in.dict(resources["XObject"])[string(first)], resources)
	case "BMC", "BDC":
		in.beginMark(operands, resources)
	case "EMC":
		in.endMark()

	case "BT":
		in.text, in.line = identity, identity
	case "Tf":
		in.font, in.size = in.loadFont(in.dict(resources["Font"])[string(first)]), n[1]
	case "Tc":
		in.charSpace = n[0]
	case "Tw":
		in.wordSpace = n[0]
	case "Tz":
		in.scale = n[0] / 100
	case "TL":
		in.leading = n[0]
	case "Ts":
		in.rise = n[0]
	case "Tm":
		in.text, in.line = n, n
	case "TD":
		in.leading = -n[1]
		in.newLine(n[0], n[1])
	case "Td":
		in.newLine(n[0], n[1])
	case "T*":
		in.newLine(0, -in.leading)
	case "Tj", "TJ":
		in.show(operands)
	case "'":
		in.newLine(0, -in.leading)
		in.show(operands)
	case `"`:
		in.wordSpace, in.charSpace = n[0], n[1]
		in.newLine(0, -in.leading)
		in.show(operands[min(2, len(operands)):])

	case "m":
		in.path.moveTo(in.ctm.apply(n[0], n[1]))
	case "l":
		in.path.lineTo(in.ctm.apply(n[0], n[1]))
	case "c":
		in.path.moveTo(in.ctm.apply(n[4], n[5]))
	case "v", "y":
		in.path.moveTo(in.ctm.apply(n[2], n[3]))
	case "re":
		in.path.moveTo(in.ctm.apply(n[0], n[1]))
		in.path.lineTo(in.ctm.apply(n[0]+n[2], n[1]))
		in.path.lineTo(in.ctm.apply(n[0]+n[2], n[1]+n[3]))
		in.path.lineTo(in.ctm.apply(n[0], n[1]+n[3]))
		in.path.lineTo(in.ctm.apply(n[0], n[1]))
	case "S", "s", "f", "F", "f*", "B", "B*", "b", "b*":
		in.page.Rules = append(in.page.Rules, in.path.rules[:min(len(in.path.rules), maxRules-len(in.page.Rules))]...)
		fallthrough
	case "n":
		in.path.rules = in.path.rules[:0]
	}
}

// A path keeps the upright segments of the path that is being built.
type path struct {
	x, y  float64
	rules []Box
}

func (p *path) moveTo(x, y float64) { p.x, p.y = x, y }

func (p *path) lineTo(x, y float64) {
	switch dx, dy := math.Abs(x-p.x), math.Abs(y-p.y); {
	case len(p.rules) == maxRules:
	case dy < 0.5 && dx > 5:
		p.rules = append(p.rules, boxOf(p.x, y, x, y))
	case dx < 0.5 && dy > 5:
		p.rules = append(p.rules, boxOf(x, p.y, x, y))
	}
	p.moveTo(x, y)
}

// form runs a form XObject (8.10).
func (in *interpreter) form(o types.Object, resources types.Dict) {
	ref, _ := o.(types.IndirectRef)
	stream, ok := in.resolve(o).(types.StreamDict)
	kind := in.name(stream.Dict["Subtype"])
	switch {
	case kind == "Image" || kind == "PS" || in.textless[ref]:
		return
	case !ok || kind != "Form":
		in.page.Damaged = true
		return
	case slices.Contains(in.forms, ref):
		in.err = errCycle
		return
	case len(in.forms) == in.limits.Nesting:
		in.err = in.limits.nestingError()
		return
	}
	if own := in.dict(stream.Dict["Resources"]); own != nil {
		resources = own
	}
	inner := interpreter{File: in.File, state: in.state, text: identity, line: identity, forms: append(in.forms, ref)}
	inner.ctm = in.matrix(stream.Dict["Matrix"]).then(in.ctm)
	in.charge(1024)
	inner.run(in.appendStream(nil, stream), resources)
	in.shown += inner.shown
	in.textless[ref] = inner.shown == 0 && !in.page.Damaged
}

func (in *interpreter) beginMark(operands []token, resources types.Dict) {
	m := mark{first: len(in.page.Glyphs)}
	if len(operands) == 2 {
		if actual := in.dict(in.dict(resources["Properties"])[string(operands[1].text)])["ActualText"]; actual != nil {
			m.replaced, m.actual = true, textString(in.bytes(actual))
			in.charge(len(m.actual))
		}
	}
	for i := 1; i < len(operands); i++ {
		if operands[i].kind == stringToken && string(operands[i-1].text) == "ActualText" {
			m.replaced, m.actual = true, textString(operands[i].text)
		}
	}
	if len(in.marks) < maxSaved {
		in.marks = append(in.marks, m)
	}
}

// endMark puts the replacement text (14.9.4) of a few glyphs, such as a
// ligature, in their place. A longer one could hide what the page shows.
func (in *interpreter) endMark() {
	if len(in.marks) == 0 {
		return
	}
	m := in.marks[len(in.marks)-1]
	in.marks = in.marks[:len(in.marks)-1]
	glyphs := in.page.Glyphs[m.first:]
	if !m.replaced || len(glyphs) == 0 || len(glyphs) > 4 || len(m.actual) > 16 || glyphs[0].Text == bullet {
		return
	}
	if last := glyphs[len(glyphs)-1]; last.Y == glyphs[0].Y {
		glyphs[0].Text, glyphs[0].Width = m.actual, max(0, last.X+last.Width-glyphs[0].X)
		in.page.Glyphs = in.page.Glyphs[:m.first+1]
	}
}

func (in *interpreter) newLine(x, y float64) {
	in.line[4], in.line[5] = in.line.apply(x, y)
	in.text = in.line
}

// show places the strings of a text-showing operator (9.4.4).
func (in *interpreter) show(operands []token) {
	in.shown++
	font := in.font
	if font == nil {
		in.page.Damaged = true
		return
	}
	m := in.text.then(in.ctm)
	// The pen moves along (dx, dy) on the page for each unit of text space.
	dx, dy, scale := m[0], m[1], in.scale
	if font.vertical {
		dx, dy, scale = -m[2], -m[3], 1
	}
	sign, unit := math.Copysign(1, in.size*scale), math.Hypot(dx, dy)
	cos, sin := sign*dx/unit, sign*dy/unit
	size := math.Abs(in.size*(m[0]*m[3]-m[1]*m[2])/unit) * font.height
	angle := math.Round(math.Atan2(sin, cos) * 180 / math.Pi)
	if nearest := 90 * math.Round(angle/90); math.Abs(angle-nearest) <= 2 {
		angle = nearest
	}
	if angle == 0 {
		sin, cos = 0, 1
	} else {
		sin, cos = math.Sincos(angle * math.Pi / 180)
	}
	x0, y0 := m.apply(0, in.rise)
	box, pen := in.page.Box, 0.0
	for _, operand := range operands {
		pen -= operand.number / 1000 * in.size * scale
		for s := operand.text; operand.kind == stringToken && len(s) > 0; {
			c, length := font.next(s)
			x, y := x0+pen*dx, y0+pen*dy
			width := math.Abs(c.width * in.size * scale * unit)
			if pen += (c.width*in.size + in.charSpace) * scale; length == 1 && s[0] == ' ' {
				pen += in.wordSpace * scale
			}
			s = s[length:]
			// Written so that a NaN fails.
			if !(size > 0 && size < 1e5 && width < 1e5 && x+width >= float64(box.X0) && x <= float64(box.X1) && y >= float64(box.Y0) && y-size <= float64(box.Y1)) {
				continue
			}
			if len(in.page.Glyphs) == in.limits.Glyphs {
				in.err = LimitError(fmt.Sprintf("%d characters on a page", in.limits.Glyphs))
				return
			}
			in.charge(len(c.text))
			in.page.Glyphs = append(in.page.Glyphs, Glyph{
				c.text, float32(x*cos + y*sin), float32(y*cos - x*sin), float32(width), float32(size),
				int16(angle+360) % 360, font.bold, font.mono,
			})
		}
	}
	if font.vertical {
		in.text[4], in.text[5] = in.text.apply(0, -pen)
	} else {
		in.text[4], in.text[5] = in.text.apply(pen, 0)
	}
}
