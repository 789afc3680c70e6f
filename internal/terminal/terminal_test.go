package terminal

import (
	"strings"
	"testing"
)

func TestControlsAreReplaced(t *testing.T) {
	const hostile = "a\x1b[2J\u009b\u202eb\r\n\tc\xff"
	if got, want := Text(hostile), "a\ufffd[2J\ufffd\ufffdb\ufffd\n\tc\ufffd"; got != want {
		t.Errorf("Text = %q, want %q", got, want)
	}
	if got, want := Line(hostile), "a\ufffd[2J\ufffd\ufffdb c\ufffd"; got != want {
		t.Errorf("Line = %q, want %q", got, want)
	}
}

func TestJSONEscapesControls(t *testing.T) {
	var out strings.Builder
	if err := WriteJSON(&out, "<é\x1b\u009b\u202e>"); err != nil || out.String() != `"<é\u001b\u009b\u202e>"`+"\n" {
		t.Errorf("%q, %v", out.String(), err)
	}
}
