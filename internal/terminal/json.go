package terminal

import (
	"bytes"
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
	obeyed := func(r rune) bool { return r >= 0x7f && (r <= 0x9f || unicode.Is(unicode.Bidi_Control, r)) }
	var escaped []byte
	rest := p
	for i := bytes.IndexFunc(rest, obeyed); i >= 0; i = bytes.IndexFunc(rest, obeyed) {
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
