package ioc

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/ascii"
)

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// skip returns the end of the run of bytes from i that satisfy in.
func skip(s string, i int, in func(byte) bool) int {
	for i < len(s) && in(s[i]) {
		i++
	}
	return i
}

func all(s string, in func(byte) bool) bool { return skip(s, 0, in) == len(s) }

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// listed reports whether word is in list, whose words each stand between two
// spaces.
func listed(list, word string) bool {
	return word != "" && len(word) < 24 && strings.Contains(list, " "+word+" ")
}

// nameEnd returns the end of the run of host-name characters from i. Scripts
// that are written without spaces end the run, since they are prose that
// touches the name far more often than they are part of it.
func nameEnd(s string, i int) int {
	for i < len(s) {
		c := s[i]
		if ascii.IsAlnum(c) || c == '.' || c == '-' || c == '_' {
			i++
			continue
		}
		if c < utf8.RuneSelf {
			break
		}
		r, n := utf8.DecodeRuneInString(s[i:])
		if !spacedScript(r) {
			break
		}
		i += n
	}
	return i
}

// spacedScript reports whether r is a letter of Latin, Greek, Cyrillic,
// Armenian, Hebrew or Arabic.
func spacedScript(r rune) bool {
	return (0xC0 <= r && r < 0x700 || 0x1E00 <= r && r < 0x1F00) && unicode.In(r, unicode.L, unicode.M)
}
