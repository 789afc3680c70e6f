package pdf

import (
	"cmp"
	"math"
	"strings"

	corefont "github.com/pdfcpu/pdfcpu/pkg/font"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/text/encoding/charmap"
)

// A font turns the bytes of a string into characters and widths.
type font struct {
	simple               *[256]char
	composite            *composite
	height               float64 // of its em, in text space
	bold, mono, vertical bool
}

type char struct {
	text  string
	width float64 // in text space
}

// next returns the first character of s and the length of its code.
func (ft *font) next(s []byte) (char, int) {
	if ft.simple != nil {
		return ft.simple[s[0]], 1
	}
	return ft.composite.next(s)
}

// loadFont returns nil if o is no font.
func (f *File) loadFont(o types.Object) *font {
	ref, shared := o.(types.IndirectRef)
	if ft := f.fonts[ref]; ft != nil {
		return ft
	}
	dict := f.dict(o)
	if dict == nil {
		return nil
	}
	f.charge(8 << 10)
	damaged := f.page.Damaged
	f.page.Damaged = false
	var toUnicode *cmap
	if _, named := f.needed(dict["ToUnicode"]).(types.Name); !named && dict["ToUnicode"] != nil {
		toUnicode = f.loadCMap(dict["ToUnicode"])
	}
	ft, glyphs := &font{height: 1}, dict
	if descendants := f.array(f.needed(dict["DescendantFonts"])); len(descendants) > 0 {
		glyphs = f.dict(f.needed(descendants[0]))
		ft.composite = f.loadComposite(dict, glyphs, toUnicode)
		ft.vertical = ft.composite.vertical
	} else {
		f.page.Damaged = f.page.Damaged || f.name(dict["Subtype"]) == "Type0"
		f.loadSimple(ft, dict, toUnicode)
	}
	name, descriptor := strings.ToLower(f.name(glyphs["BaseFont"])), f.dict(glyphs["FontDescriptor"])
	ft.bold = containsAny(name, "bold", "black", "heavy", "demi", "-medi", "cmbx") || f.number(descriptor["FontWeight"]) >= 600
	ft.mono = containsAny(name, "courier", "mono", "consol", "menlo", "monaco", "typewriter", "cmtt", "sftt", "sourcecode")
	if shared && !f.page.Damaged { // so that each page that uses a damaged font is marked
		f.fonts[ref] = ft
	}
	f.page.Damaged = f.page.Damaged || damaged
	return ft
}

func (f *File) loadCMap(o types.Object) *cmap {
	m := parseCMap(f.appendStream(nil, o))
	f.charge(64 * (len(m.codes) + len(m.ranges)))
	return m
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// loadSimple reads a font with a byte for each glyph (9.6).
func (f *File) loadSimple(ft *font, dict types.Dict, toUnicode *cmap) {
	ft.simple = new([256]char)
	name, descriptor := f.name(dict["BaseFont"]), f.dict(dict["FontDescriptor"])
	widths, first := f.array(f.needed(dict["Widths"])), int(f.number(dict["FirstChar"]))
	missing, scale, type3 := f.number(descriptor["MissingWidth"]), 0.001, f.name(dict["Subtype"]) == "Type3"
	if type3 {
		scale = f.matrix(dict["FontMatrix"])[0]
	}
	texts, core := f.encoding(dict, descriptor, toUnicode != nil), coreFont(name)
	sum, count := 0.0, 0.0
	for i := range ft.simple {
		c := char{cmp.Or(toUnicode.text(uint32(i)), texts[i], Unknown), missing * scale}
		if j := i - first; j >= 0 && j < len(widths) {
			c.width = f.number(widths[j]) * scale
		} else if len(widths) == 0 {
			code, ok := charmap.Windows1252.EncodeRune([]rune(c.text)[0])
			if !ok {
				code = 'n'
			}
			width, _ := corefont.CharWidth(f.ctx, core, rune(code)) // fails only once the context has ended
			c.width = float64(width) * scale
		}
		if c.width != 0 {
			sum, count = sum+math.Abs(c.width), count+1
		}
		if isPictorial(name) && i != ' ' {
			c.text = bullet
		}
		ft.simple[i] = c
	}
	// A Type 3 font may have any scale. An average letter is half an em wide.
	if em := 2 * sum / count; type3 && count > 0 && (em < 0.5 || em > 2.5) {
		ft.height = em
	}
}

const bullet = "•"

// isPictorial reports whether a font has pictures for letters. In a report
// they are the bullets of lists.
func isPictorial(name string) bool {
	return containsAny(strings.ToLower(name), "wingdings", "dingbats", "webdings")
}

// coreFont returns the standard font whose widths stand in for those that a font omits.
func coreFont(name string) string {
	lower := strings.ToLower(name)
	switch bold := strings.Contains(lower, "bold"); {
	case corefont.IsCoreFont(name):
		return name
	case strings.Contains(lower, "courier"):
		return "Courier"
	case strings.Contains(lower, "times") && bold:
		return "Times-Bold"
	case strings.Contains(lower, "times"):
		return "Times-Roman"
	case bold:
		return "Helvetica-Bold"
	}
	return "Helvetica"
}
