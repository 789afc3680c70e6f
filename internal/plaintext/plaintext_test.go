package plaintext

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

const utf16 = "\xff\xfec\x00a\x00f\x00\xe9\x00"

func TestNewReader(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := io.WriteString(w, utf16); errors.Join(err, w.Close()) != nil {
		t.Fatal("gzip failed")
	}
	for _, saved := range []string{"café", "\ufeffcafé", utf16, zipped.String()} {
		r, err := NewReader(strings.NewReader(saved))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(r); err != nil || string(got) != "café" {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
	if _, err := NewReader(strings.NewReader("\x1f\x8b")); err == nil {
		t.Error("half a gzip header is no error")
	}
}

func TestReadAllStopsAtItsLimit(t *testing.T) {
	if got, err := ReadAll(strings.NewReader("four"), 4); err != nil || string(got) != "four" {
		t.Error(got, err)
	}
	if _, err := ReadAll(strings.NewReader("four"), 3); !errors.Is(err, ErrTooLarge) {
		t.Error(err)
	}
}

func TestDecode(t *testing.T) {
	for _, saved := range []string{"café", "\ufeffcafé", utf16, "caf\xe9"} {
		if got, err := Decode([]byte(saved), ""); err != nil || string(got) != "café" {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
	for _, before := range []string{"", strings.Repeat(" ", 2000)} {
		if got, err := Decode([]byte(before+"\x92 café"), ""); err != nil || string(got) != before+"\ufffd café" {
			t.Errorf("UTF-8 with a stray byte gives %q, %v", got[len(before):], err)
		}
	}
	if got, err := Decode([]byte("\xc4\xc1"), "text/plain; charset=koi8-r"); err != nil || string(got) != "да" {
		t.Errorf("KOI8-R gives %q, %v", got, err)
	}
}

func TestLinesAreThoseOfAPlainScanner(t *testing.T) {
	all := func(s *bufio.Scanner) (lines []string) {
		for s.Scan() {
			lines = append(lines, s.Text())
		}
		return append(lines, fmt.Sprint(s.Err()))
	}
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.StringOf(rapid.SampledFrom([]rune("aaa\r\n"))).Draw(t, "text"), rapid.IntRange(2, 20).Draw(t, "limit")
		plain := bufio.NewScanner(strings.NewReader(text))
		plain.Buffer(nil, limit)
		if got, want := all(Lines(iotest.OneByteReader(strings.NewReader(text)), limit)), all(plain); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
