package pdf

import "bytes"

// This file reads, from embedded font programs, only which characters their
// glyphs are. What cannot be read is left as it was.

// type1Encoding reads the lines "dup 65 /A put" of a Type 1 font.
func type1Encoding(program []byte, texts *[256]string) {
	program, _, _ = bytes.Cut(program, []byte("eexec"))
	_, program, _ = bytes.Cut(program, []byte("/Encoding"))
	l := lexer{data: program}
	for t := l.next(); t.kind != endToken && string(t.text) != "def"; t = l.next() {
		if string(t.text) == "dup" {
			if code, name := l.next(), l.next(); name.kind == nameToken && code.number >= 0 && code.number < 256 {
				texts[int(code.number)] = glyphText(string(name.text))
			}
		}
	}
}

// A table is binary data in which all past the end reads as zero.
type table []byte

// uint returns the big-endian number of size bytes at offset.
func (t table) uint(offset, size int) int {
	return int(code(t.slice(offset, offset+size)) & 0x7fffffff)
}

func (t table) slice(start, end int) table {
	if start < 0 || start > end || end > len(t) {
		return nil
	}
	return t[start:end]
}

// index returns the items of the INDEX of a compact font at offset, and its end.
func (t table) index(offset int) (items []table, end int) {
	count, size := t.uint(offset, 2), t.uint(offset+2, 1)
	base := offset + 2 + (count+1)*size
	end = offset + 2
	for i := range count {
		end = base + t.uint(offset+3+(i+1)*size, size)
		items = append(items, t.slice(base+t.uint(offset+3+i*size, size), end))
	}
	return items, end
}

// cffEncoding reads the custom encoding of a compact font (Adobe Technical Note 5176).
func cffEncoding(font table, texts *[256]string) {
	_, end := font.index(font.uint(2, 1))
	tops, end := font.index(end)
	names, _ := font.index(end)
	if len(tops) == 0 {
		return
	}
	offsets := cffDict(tops[0])
	charset, encoding := offsets[15], offsets[16]
	if encoding <= 1 {
		return
	}
	ids := cffRuns(font, charset+1, font.uint(charset, 1), 2, 255) // of the glyphs' names
	format, count := font.uint(encoding, 1)&0x7f, font.uint(encoding+1, 1)
	standard := []rune(cffStrings)
	for i, code := range cffRuns(font, encoding+2, format, 1, count) {
		id := i + 1 // in the ISOAdobe charset
		if charset > 2 && i < len(ids) {
			id = ids[i]
		}
		switch {
		case code > 255:
		case id >= 1 && id <= len(standard):
			texts[code] = string(standard[id-1])
		case id >= 266 && id <= 268:
			texts[code] = [...]string{"ff", "ffi", "ffl"}[id-266]
		case id >= 391 && id-391 < len(names):
			texts[code] = glyphText(string(names[id-391]))
		}
	}
}

// cffRuns expands count runs, each a first value of size bytes and then the
// number of further values in extra bytes. It stops at 256 values.
func cffRuns(font table, offset, extra, size, count int) (values []int) {
	for i := range count {
		at := offset + i*(size+extra)
		for j := 0; j <= font.uint(at+size, extra) && len(values) < 256; j++ {
			values = append(values, font.uint(at, size)+j)
		}
	}
	return values
}

// cffDict returns the last operand of each one-byte operator, if it is a positive integer.
func cffDict(dict table) (operands [22]int) {
	for i, last := 0, 0; i < len(dict); i++ {
		switch b := int(dict[i]); {
		case b == 12:
			i++
		case b < len(operands):
			operands[b] = last
		case b == 28:
			last, i = dict.uint(i+1, 2), i+2
		case b == 29:
			last, i = dict.uint(i+1, 4), i+4
		case b == 30:
			for i++; i < len(dict) && dict[i]&0xf != 0xf; {
				i++
			}
		case b <= 246:
			last = b - 139
		default:
			last, i = (b-247)<<8+dict.uint(i+1, 1)+108, i+1
		}
	}
	return operands
}

// trueTypeRunes adds the character of each glyph that a TrueType font's
// Unicode table of format 4 maps.
func trueTypeRunes(font table, runes map[uint32]rune) {
	var cmaps, sub table
	for i := range font.uint(4, 2) {
		if entry := 12 + 16*i; string(font.slice(entry, entry+4)) == "cmap" {
			cmaps = font.slice(font.uint(entry+8, 4), len(font))
		}
	}
	for i := range cmaps.uint(2, 2) {
		platform, t := cmaps.uint(4+8*i, 4), cmaps.slice(cmaps.uint(8+8*i, 4), len(cmaps))
		if t.uint(0, 2) == 4 && (platform == 3<<16|1 || platform>>16 == 0) {
			sub = t
		}
	}
	size := sub.uint(6, 2) // of each of the four arrays
	for i, r := 0, 0; i < size; i += 2 {
		start, delta, indirect := sub.uint(16+size+i, 2), sub.uint(16+2*size+i, 2), sub.uint(16+3*size+i, 2)
		for r = max(r, start); r <= sub.uint(14+i, 2); r++ {
			glyph := r
			if indirect != 0 {
				if glyph = sub.uint(16+3*size+i+indirect+2*(r-start), 2); glyph == 0 {
					continue
				}
			}
			if id := uint32(glyph+delta) & 0xffff; id != 0 && runes[id] < ' ' {
				runes[id] = rune(r)
			}
		}
	}
}
