package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// WriteJSON writes v on one line that is safe on a terminal.
func WriteJSON(out io.Writer, v any) error {
	encoder := json.NewEncoder(EscapeJSON(out))
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// EscapeJSON returns a writer that passes JSON on, with escapes for the characters
// that a terminal obeys and encoding/json lets through. No write may end inside a
// character.
func EscapeJSON(out io.Writer) io.Writer { return escapeControls{out} }

type escapeControls struct{ io.Writer }

func (w escapeControls) Write(p []byte) (int, error) {
	var escaped []byte
	rest := p
	for i := indexObeyed(rest); i >= 0; i = indexObeyed(rest) {
		r, size := utf8.DecodeRune(rest[i:])
		escaped = fmt.Appendf(append(escaped, rest[:i]...), `\u%04x`, r)
		rest = rest[i+size:]
	}
	if escaped != nil {
		rest = append(escaped, rest...)
	}
	if _, err := w.Writer.Write(rest); err != nil {
		return 0, err
	}
	return len(p), nil
}

// indexObeyed returns the offset of the first control that JSON leaves unescaped, or -1.
func indexObeyed(p []byte) int {
	for i, c := range p {
		if c < 0x7f || !utf8.RuneStart(c) {
			continue
		}
		if r, _ := utf8.DecodeRune(p[i:]); r <= 0x9f || unicode.Is(unicode.Bidi_Control, r) {
			return i
		}
	}
	return -1
}
