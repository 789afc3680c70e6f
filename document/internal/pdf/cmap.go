package pdf

import (
	"cmp"
	"slices"
	"sort"
	"unicode/utf16"
)

// A cmap maps the codes of a string to characters (9.10.3) or to CIDs (9.7.5).
type cmap struct {
	spaces []codeSpace
	codes  map[uint32]codeRange // single codes, which win over ranges
	ranges []codeRange          // sorted
}

// A codeSpace holds the codes whose every byte is between those of lo and hi.
type codeSpace struct{ lo, hi string }

// A codeRange maps its codes to consecutive values, from text or number on.
type codeRange struct {
	lo, hi uint32
	text   string // UTF-16
	number float64
}

const (
	maxMappings    = 1 << 17
	maxCodeSpaces  = 100
	maxMappedBytes = 64
)

func code(b []byte) (c uint32) {
	for _, x := range b {
		c = c<<8 | uint32(x)
	}
	return c
}

func parseCMap(data []byte) *cmap {
	m := &cmap{codes: map[uint32]codeRange{}}
	l := lexer{data: data}
	add := func(lo, hi uint32, to token) {
		r := codeRange{lo, hi, string(to.text[:min(len(to.text), maxMappedBytes)]), to.number}
		switch {
		case to.kind == nameToken || len(m.codes)+len(m.ranges) == maxMappings:
		case lo == hi:
			m.codes[lo] = r
		default:
			m.ranges = append(m.ranges, r)
		}
	}
	var section string
	for t := l.next(); t.kind != endToken; t, l.scratch = l.next(), l.scratch[:0] {
		if t.kind == wordToken {
			section = string(t.text)
		}
		if t.kind != stringToken {
			continue
		}
		first, lo := string(t.text), code(t.text)
		switch section {
		case "begincodespacerange":
			if hi := l.next().text; len(hi) == len(first) && len(hi) > 0 && len(hi) <= 4 && len(m.spaces) < maxCodeSpaces {
				m.spaces = append(m.spaces, codeSpace{first, string(hi)})
			}
		case "beginbfchar", "begincidchar":
			add(lo, lo, l.next())
		case "beginbfrange", "begincidrange":
			hi := code(l.next().text)
			to := l.next()
			if to.kind != openToken {
				add(lo, hi, to)
				continue
			}
			for to = l.next(); to.kind == stringToken; to, lo = l.next(), lo+1 {
				add(lo, lo, to)
			}
		}
	}
	sortRanges(m.ranges)
	return m
}

func sortRanges(ranges []codeRange) {
	slices.SortStableFunc(ranges, func(a, b codeRange) int { return cmp.Compare(a.lo, b.lo) })
}

func findRange(ranges []codeRange, c uint32) (codeRange, bool) {
	i := sort.Search(len(ranges), func(i int) bool { return ranges[i].lo > c }) - 1
	if i < 0 || c > ranges[i].hi {
		return codeRange{}, false
	}
	return ranges[i], true
}

func (m *cmap) find(c uint32) (codeRange, bool) {
	if m == nil {
		return codeRange{}, false
	}
	if r, ok := m.codes[c]; ok {
		return r, true
	}
	return findRange(m.ranges, c)
}

// text returns the characters of a code, or "".
func (m *cmap) text(c uint32) string {
	r, _ := m.find(c)
	if len(r.text) == 1 {
		r.text = "\x00" + r.text
	}
	units := make([]uint16, len(r.text)/2)
	for i := range units {
		units[i] = uint16(r.text[2*i])<<8 | uint16(r.text[2*i+1])
	}
	if len(units) > 0 {
		units[len(units)-1] += uint16(c - r.lo)
	}
	if text := string(utf16.Decode(units)); text != "\x00" && text != Unknown {
		return text
	}
	return ""
}

// codeLength returns the length of the code that s starts with.
func (m *cmap) codeLength(s []byte) int {
	for _, space := range m.spaces {
		n := 0
		for n < min(len(s), len(space.lo)) && s[n] >= space.lo[n] && s[n] <= space.hi[n] {
			n++
		}
		if n == len(space.lo) {
			return n
		}
	}
	return min(2, len(s))
}
