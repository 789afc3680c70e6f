package ioc

import (
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/ascii"
)

// A Candidate is one occurrence of a value in a text.
type Candidate struct {
	Type Type
	// Value is refanged. Schemes, hosts, e-mail addresses and hashes are in
	// lower case, and international names in Punycode. A URL that was written
	// without a scheme has none.
	Value string
	// Start and End delimit the bytes of the value as written.
	Start, End int
	// Defanged reports whether the author made the value harmless to click.
	Defanged bool
	// Host is the domain or IP address that a network value names.
	Host string
	// Port is the port written after the host, or 0.
	Port int
}

// Scan returns the values in text, in order. They do not overlap: the host of
// a URL is not listed again. It takes time linear in the length of text.
func Scan(text string) []Candidate {
	sc := scanner{refanged: refang(text)}
	s := sc.text
	for i := 0; i < len(s); {
		// Most of a text is plain words.
		j := i
		for j < len(s) && ascii.IsLetter(s[j]) {
			j++
		}
		ends := at(s, j) == ' ' || oneOf(at(s, j), ",.") && at(s, j+1) <= ' '
		if ends && j-i < 32 && !hasPrefixFold(s[i:j], "cve") {
			i = j + 1
			continue
		}
		i = sc.next(i)
	}
	return sc.found
}

// A scanner reads a refanged text. Its methods that read a value take the
// offset of its start, and return that of its end, or 0 if there is none.
type scanner struct {
	refanged
	found []Candidate
	end   int // of the last value
}

// add records c, which stands at [start, end) of the refanged text.
func (sc *scanner) add(c Candidate, start, end int) int {
	c.Start, c.End, c.Defanged = sc.source(start, end)
	sc.found, sc.end = append(sc.found, c), end
	return end
}

func (sc *scanner) defanged(start, end int) bool {
	_, _, defanged := sc.source(start, end)
	return defanged
}

// next reads what stands at i and returns the offset at which to go on.
func (sc *scanner) next(i int) int {
	s := sc.text
	end := nameEnd(s, i)
	if end == i {
		if s[i] == '%' && listed(" 2F 2f 3D 3d 20 40 ", s[i+1:min(i+3, len(s))]) {
			return i + 3 // an encoded separator is no part of the name after it
		}
		if sc.escapedBreak(i) {
			return i + 2
		}
		if oneOf(s[i], `%/~$<[{\`) {
			return max(sc.path(i), i+1)
		}
		_, n := utf8.DecodeRuneInString(s[i:])
		return i + n
	}
	n := 0
	switch at(s, end) {
	case ':':
		if strings.HasPrefix(s[end:], "://") {
			start := schemeStart(s, i, end)
			sc.words(i, start)
			return max(sc.url(start, end+3), end+3)
		}
		if n = sc.path(i); n == 0 {
			n = sc.ipv6(i)
		}
		if n == 0 {
			n = sc.certificate(i)
		}
	case '\\', '/':
		n = sc.path(i)
	case '@', '+':
		n = sc.email(i)
	}
	if n > 0 {
		return n
	}
	return max(sc.words(i, end), end)
}

// escapedBreak reports whether a line break is written at i as programs write it,
// after a colon, a comma or an address. Elsewhere a backslash begins a folder's name.
func (sc *scanner) escapedBreak(i int) bool {
	s := sc.text
	if s[i] != '\\' || !oneOf(at(s, i+1), "nr") || hasExtension(s[i:nameEnd(s[:min(i+256, len(s))], i+1)]) {
		return false
	}
	return oneOf(at(s, i-1), ":,") || i == sc.end || strings.HasSuffix(s[:i], `\r`)
}

// words reads the values in a run of host-name characters. The last of them
// may reach beyond the run.
func (sc *scanner) words(i, end int) int {
	s := sc.text
	for i < end {
		for i < end && oneOf(s[i], ".-_") && (s[i] != '_' || !ascii.IsLetter(at(s, i+1)) || s[end-1] == '_') {
			i++
		}
		stop := end
		if n := strings.Index(s[i:end], ".."); n >= 0 {
			stop = i + n
		}
		last := stop
		for last > i && oneOf(s[last-1], ".-_") {
			last--
		}
		n := 0
		if strings.IndexByte(s[i:last], '.') > 0 {
			n = sc.dotted(i, last)
		}
		if n == 0 {
			n = sc.identifiers(i, last)
		}
		i = max(n, stop)
	}
	return i
}

// dotted reads the address or file name that is the word at [i, end).
func (sc *scanner) dotted(i, end int) int {
	if n := sc.domain(i, end); n > 0 {
		return n
	}
	if n := sc.fileName(i, end); n > 0 {
		return n
	}
	return sc.ipv4s(i, end)
}
