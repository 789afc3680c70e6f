package plaintext

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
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

func TestDecode(t *testing.T) {
	for _, saved := range []string{"café", "\ufeffcafé", utf16, "caf\xe9"} {
		if got, err := Decode([]byte(saved), ""); err != nil || string(got) != "café" {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
	if got, err := Decode([]byte("\xc4\xc1"), "text/plain; charset=koi8-r"); err != nil || string(got) != "да" {
		t.Errorf("KOI8-R gives %q, %v", got, err)
	}
}
