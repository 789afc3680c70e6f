package pdf

import (
	"cmp"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

// A composite is a font whose codes may have several bytes (9.7).
type composite struct {
	codes     *cmap             // splits strings, and maps codes to CIDs
	charset   encoding.Encoding // of the codes, under a predefined CMap
	toUnicode *cmap
	fromGlyph func(cid uint32) string // asks the font program
	widths    []codeRange             // by CID
	missing   float64
	vertical  bool
	pictorial bool
	known     map[uint32]char
}

func (f *File) loadComposite(font, glyphs types.Dict, toUnicode *cmap) *composite {
	name := f.name(font["Encoding"])
	c := &composite{
		toUnicode: toUnicode, missing: 1000, known: map[uint32]char{},
		vertical: strings.HasSuffix(name, "-V"), pictorial: isPictorial(f.name(font["BaseFont"])),
	}
	if name == "" {
		c.codes = f.loadCMap(font["Encoding"])
	} else {
		c.codes, c.charset = predefinedCMap(name)
	}
	if glyphs["DW"] != nil {
		c.missing = f.number(glyphs["DW"])
	}
	for w := f.array(f.needed(glyphs["W"])); len(w) >= 2 && len(c.widths) < maxMappings; {
		first := uint32(f.number(w[0]))
		if each := f.array(w[1]); each != nil || len(w) == 2 {
			for i, width := range each[:min(len(each), maxMappings)] {
				c.widths = append(c.widths, codeRange{lo: first + uint32(i), hi: first + uint32(i), number: f.number(width)})
			}
			w = w[2:]
		} else {
			c.widths = append(c.widths, codeRange{lo: first, hi: uint32(f.number(w[1])), number: f.number(w[2])})
			w = w[3:]
		}
	}
	f.charge(32 * len(c.widths))
	sortRanges(c.widths)

	var runes map[uint32]rune
	var glyphOf []byte
	ordering := string(f.bytes(f.dict(glyphs["CIDSystemInfo"])["Ordering"]))
	c.fromGlyph = func(cid uint32) string {
		if containsAny(ordering, "Japan1", "GB1", "CNS1", "Korea1") && cid >= 1 && cid <= 95 {
			return string(rune(cid + 31)) // each of these collections starts with ASCII
		}
		if runes == nil {
			runes = map[uint32]rune{}
			if program := f.dict(glyphs["FontDescriptor"])["FontFile2"]; program != nil {
				trueTypeRunes(f.appendStream(nil, program), runes)
				f.charge(64 * len(runes))
			}
			if table, ok := f.resolve(glyphs["CIDToGIDMap"]).(types.StreamDict); ok {
				glyphOf = f.appendStream(nil, table)
			}
		}
		if i := 2 * int(cid&0xffff); i+2 <= len(glyphOf) {
			cid = code(glyphOf[i : i+2])
		}
		if r, ok := runes[cid]; ok {
			return string(r)
		}
		return ""
	}
	return c
}

// predefinedCMap returns the code spaces and the character set of a CMap that
// is given by name (9.7.5.2). Identity-H and Identity-V have neither.
func predefinedCMap(name string) (*cmap, encoding.Encoding) {
	mixed := &cmap{spaces: []codeSpace{{"\x00", "\x80"}}}
	switch {
	case containsAny(name, "UCS2", "UTF16"):
		return &cmap{spaces: []codeSpace{{"\xd8\x00\xdc\x00", "\xdb\xff\xdf\xff"}}}, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case strings.Contains(name, "RKSJ"):
		mixed.spaces = append(mixed.spaces, codeSpace{"\xa0", "\xdf"})
		return mixed, japanese.ShiftJIS
	case strings.HasPrefix(name, "EUC"):
		return mixed, japanese.EUCJP
	case strings.HasPrefix(name, "GB"):
		return mixed, simplifiedchinese.GBK
	case strings.Contains(name, "B5"):
		return mixed, traditionalchinese.Big5
	case strings.HasPrefix(name, "KSC"):
		return mixed, korean.EUCKR
	}
	return &cmap{}, nil
}

func (c *composite) next(s []byte) (char, int) {
	length := c.codes.codeLength(s)
	key := code(s[:length])
	ch, ok := c.known[key]
	if !ok {
		if ch = c.char(s[:length]); len(c.known) < 1<<13 {
			c.known[key] = ch
		}
	}
	return ch, length
}

func (c *composite) char(s []byte) char {
	key := code(s)
	cid, text, width := key, c.toUnicode.text(key), c.missing
	if r, ok := c.codes.find(key); ok {
		cid = uint32(r.number) + key - r.lo
	}
	if c.charset != nil {
		decoded, _ := c.charset.NewDecoder().Bytes(s)
		text = cmp.Or(text, string(decoded))
		// The CID is unknown, but for ASCII, which is half as wide as the rest.
		if cid = 1 << 31; key >= ' ' && key < 0x7f {
			cid, width = key-31, 500
		}
	}
	if r, ok := findRange(c.widths, cid); ok {
		width = r.number
	}
	if c.vertical {
		width = 1000
	}
	if c.pictorial && text != " " {
		text = bullet
	} else if text == "" {
		text = cmp.Or(c.fromGlyph(cid), Unknown)
	}
	return char{text, width / 1000}
}
