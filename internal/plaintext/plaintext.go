// Package plaintext reads text and tables as people save them: gzipped, with a
// byte-order mark, in a legacy encoding, or with any usual separator.
package plaintext

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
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

// ErrTooLarge is wrapped by the error of [ReadAll] for data past its limit.
var ErrTooLarge = errors.New("over the limit")

// ReadAll returns the bytes of r without gzip, if they are at most limit.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	r, err := Gunzip(r)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%w of %g MiB", ErrTooLarge, float64(limit)/(1<<20))
	}
	return data, err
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

// Lines returns a scanner of lines of up to limit bytes. Its time is linear,
// where a plain scanner searches a long line again after each short read.
func Lines(r io.Reader, limit int) *bufio.Scanner {
	lines, searched := bufio.NewScanner(r), 0
	lines.Buffer(nil, limit)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	})
	return lines
}

// Decode returns data as UTF-8 without a byte-order mark, read as a browser
// reads it. But UTF-8 is taken as such, also with a few stray bytes: a page
// keeps its old declaration when it is saved in UTF-8.
func Decode(data []byte, contentType string) (_ []byte, err error) {
	head := data
	if i := bytes.Index(data, []byte("charset=")); i > 900 && data[0] < 0xef { // a declaration after a long head
		head = data[max(0, bytes.LastIndexByte(data[:i], '<')):]
	}
	switch encoding, name, _ := charset.DetermineEncoding(head, contentType); {
	case utf8.Valid(data) && name != "iso-2022-jp" && !strings.HasPrefix(name, "utf-16"):
	case name == "utf-8" || name == "windows-1252" && mostlyUTF8(data):
		data = bytes.ToValidUTF8(data, []byte("\ufffd"))
	default:
		data, err = encoding.NewDecoder().Bytes(data)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

// mostlyUTF8 reports whether data has as many sound characters beyond ASCII as stray bytes.
func mostlyUTF8(data []byte) bool {
	balance := 0
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size > 1 {
			balance++
		} else if r == utf8.RuneError {
			balance--
		}
		data = data[size:]
	}
	return balance >= 0
}
