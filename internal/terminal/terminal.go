// Package terminal makes hostile text safe to print.
package terminal

import (
	"strings"
	"unicode"
)

// Text replaces the characters that a terminal would obey, or that reorder
// what it shows, with U+FFFD. Line feeds and tabs stay.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Line is [Text] on one line, with each run of white space made one space.
func Line(s string) string {
	return Text(strings.Join(strings.Fields(s), " "))
}
