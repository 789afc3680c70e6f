package pdf

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
	"golang.org/x/text/encoding/charmap"
)

// encoding returns the characters of a simple font's codes (9.6.6). The font
// program is opened only if nothing else names them.
func (f *File) encoding(font, descriptor types.Dict, mapped bool) (texts [256]string) {
	encoding := f.needed(font["Encoding"])
	base := f.name(encoding)
	if dict := f.dict(encoding); dict != nil {
		base = f.name(dict["BaseEncoding"])
	}
	table := standardEncoding
	if strings.HasSuffix(strings.TrimSuffix(f.name(font["BaseFont"]), "MT"), "Symbol") {
		table, base = symbolEncoding, ""
	} else if base == "" && f.name(font["Subtype"]) == "TrueType" {
		base = "WinAnsiEncoding"
	}
	switch base {
	case "WinAnsiEncoding", "MacRomanEncoding":
		charset := charmap.Windows1252
		if base == "MacRomanEncoding" {
			charset = charmap.Macintosh
		}
		for i := ' '; i < 256; i++ {
			texts[i] = string(charset.DecodeByte(byte(i)))
		}
		texts[0x7f], texts['\t'], texts['\n'], texts['\r'] = "•", " ", " ", " "
		if base == "WinAnsiEncoding" {
			texts[0xad] = "-"
		}
	default:
		for i, r := range []rune(table) {
			if r != 0 {
				texts[' '+i] = string(r)
			}
		}
		if !mapped && descriptor["FontFile"] != nil {
			type1Encoding(f.appendStream(nil, descriptor["FontFile"]), &texts)
		} else if !mapped && descriptor["FontFile3"] != nil {
			cffEncoding(f.appendStream(nil, descriptor["FontFile3"]), &texts)
		}
	}
	next := 0
	for _, o := range f.array(f.needed(f.dict(encoding)["Differences"])) {
		name := f.name(o)
		if name == "" {
			next = int(f.number(o))
			continue
		}
		if next >= 0 && next < len(texts) {
			// Some writers name a glyph after its code: "a65", "G41", "65".
			digits := strings.TrimLeft(name, "aCcG")
			if text := glyphText(name); text != "" || digits != strconv.Itoa(next) && !strings.EqualFold(name[1:], strconv.FormatInt(int64(next), 16)) {
				texts[next] = text
			}
		}
		next++
	}
	return texts
}

// glyphList is the Adobe Glyph List 2.0 without its comments. Its terms are in
// the file GLYPHLIST-LICENSE.
//
//go:embed glyphlist.txt
var glyphList string

var glyphCodes = sync.OnceValue(func() map[string]string {
	codes := make(map[string]string, 4300)
	for line := range strings.Lines(glyphList) {
		name, code, _ := strings.Cut(strings.TrimSpace(line), ";")
		codes[name] = code
	}
	return codes
})

// glyphText returns the characters that a glyph's name stands for, by the
// rules of the Adobe Glyph List, or "".
func glyphText(name string) string {
	name, _, _ = strings.Cut(name[:min(len(name), 127)], ".")
	var text []rune
	for part := range strings.SplitSeq(name, "_") {
		codes := strings.Fields(glyphCodes()[part])
		switch {
		case len(codes) > 0:
		case strings.HasPrefix(part, "uni") && len(part)%4 == 3:
			for i := 3; i < len(part); i += 4 {
				codes = append(codes, part[i:i+4])
			}
		case strings.HasPrefix(part, "u") && len(part) >= 5 && len(part) <= 7:
			codes = []string{part[1:]}
		}
		for _, code := range codes {
			if r, err := strconv.ParseUint(code, 16, 21); err == nil {
				text = append(text, rune(r))
			}
		}
	}
	return string(text)
}
