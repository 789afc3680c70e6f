package dataset

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A squeezed is a text without its white space, that knows where each of its
// bytes came from.
type squeezed struct {
	text   string
	origin []int
}

// squeezeBytes gives origins as offsets in bytes.
func squeezeBytes(text string) squeezed {
	var b strings.Builder
	var origin []int
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if !unicode.IsSpace(r) {
			b.WriteString(text[i : i+size])
			for j := range size {
				origin = append(origin, i+j)
			}
		}
		i += size
	}
	return squeezed{b.String(), origin}
}

// find returns the first place of part from the given one on or, failing that,
// anywhere; or -1.
func (s squeezed) find(part string, from int) int {
	if i := strings.Index(s.text[from:], part); i >= 0 {
		return from + i
	}
	return strings.Index(s.text, part)
}

// runeOffsets returns the offset in bytes of each character, and of the end.
// The publishers' tools count characters.
func runeOffsets(text string) []int {
	offsets := make([]int, 0, len(text)+1)
	for i := range text {
		offsets = append(offsets, i)
	}
	return append(offsets, len(text))
}

// A run is the tokens from first to last, under one label.
type run struct {
	first, last int
	label       string
}

// runs reads BIO tags. An I- that continues nothing begins a run.
func runs(tags []string) []run {
	var found []run
	for i, tag := range tags {
		prefix, label, ok := strings.Cut(tag, "-")
		switch n := len(found); {
		case !ok:
		case prefix == "I" && n > 0 && found[n-1].last == i-1 && found[n-1].label == label:
			found[n-1].last = i
		default:
			found = append(found, run{i, i, label})
		}
	}
	return found
}
