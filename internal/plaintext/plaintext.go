// Package plaintext reads text as people save it: gzipped, with a byte-order
// mark, or in a legacy encoding.
package plaintext

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Gunzip returns r without gzip, if it has any. The caller limits what it reads.
func Gunzip(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

// NewReader returns r without gzip and byte-order mark. UTF-16 that has the
// mark becomes UTF-8, and other bytes stay as they are.
func NewReader(r io.Reader) (*bufio.Reader, error) {
	r, err := Gunzip(r)
	if err != nil {
		return nil, err
	}
	return bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop))), nil
}

// Decode returns data as UTF-8 without a byte-order mark. Valid UTF-8 is taken
// as such, whatever is declared, and the rest is read as a browser reads it.
func Decode(data []byte, contentType string) (_ []byte, err error) {
	if !utf8.Valid(data) {
		encoding, _, _ := charset.DetermineEncoding(data, contentType)
		data, err = encoding.NewDecoder().Bytes(data)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}
