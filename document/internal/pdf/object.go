package pdf

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/text/encoding/unicode"
)

// resolve follows a reference. An object that the file lists but that cannot
// be parsed marks the page as damaged. The typed accessors below return a zero
// value for an object of another type.
func (f *File) resolve(o types.Object) types.Object {
	for range f.limits.Nesting {
		ref, ok := o.(types.IndirectRef)
		if !ok {
			return o
		}
		var err error
		if o, err = f.xref.Dereference(ref); err != nil {
			f.page.Damaged = true
		}
	}
	f.err = cmp.Or(f.err, errCycle)
	return nil
}

var errCycle = errors.New("its references have a cycle")

// needed is resolve for an object without which text is lost or wrong.
func (f *File) needed(o types.Object) types.Object {
	resolved := f.resolve(o)
	f.page.Damaged = f.page.Damaged || o != nil && resolved == nil
	return resolved
}

func (f *File) dict(o types.Object) types.Dict {
	d, _ := f.resolve(o).(types.Dict)
	return d
}

func (f *File) array(o types.Object) types.Array {
	a, _ := f.resolve(o).(types.Array)
	f.charge(len(a))
	return a
}

func (f *File) name(o types.Object) string {
	n, _ := f.resolve(o).(types.Name)
	return string(n)
}

func (f *File) number(o types.Object) float64 {
	switch n := f.resolve(o).(type) {
	case types.Integer:
		return float64(n)
	case types.Float:
		return float64(n)
	}
	return 0
}

func (f *File) bytes(o types.Object) (b []byte) {
	switch s := f.resolve(o).(type) {
	case types.StringLiteral:
		b, _ = types.Unescape(string(s))
	case types.HexLiteral:
		b, _ = s.Bytes()
	}
	return b
}

func (f *File) box(a types.Array) Box {
	if len(a) != 4 {
		return Box{}
	}
	return boxOf(f.number(a[0]), -f.number(a[1]), f.number(a[2]), -f.number(a[3]))
}

func boxOf(x0, y0, x1, y1 float64) Box {
	return Box{float32(min(x0, x1)), float32(min(y0, y1)), float32(max(x0, x1)), float32(max(y0, y1))}
}

func (f *File) matrix(o types.Object) matrix {
	m := identity
	if a := f.array(o); len(a) == len(m) {
		for i := range m {
			m[i] = f.number(a[i])
		}
	}
	return m
}

// textString decodes a string that is meant for people (7.9.2.2).
func textString(b []byte) string {
	if rest, ok := bytes.CutPrefix(b, []byte("\xef\xbb\xbf")); ok {
		return strings.ToValidUTF8(string(rest), "")
	}
	if bytes.HasPrefix(b, []byte("\xfe\xff")) || bytes.HasPrefix(b, []byte("\xff\xfe")) {
		text, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(b)
		return string(text)
	}
	text := make([]rune, len(b))
	for i, c := range b {
		if text[i] = rune(c); c >= 0x80 && c <= 0xa0 {
			text[i] = docEncodingHigh[c-0x80]
		}
	}
	return string(text)
}

// docEncodingHigh is PDFDocEncoding from 0x80 on, as far as it is not Latin-1.
var docEncodingHigh = []rune("•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\ufffd€")
