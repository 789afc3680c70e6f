package terminal

import "testing"

func TestControlsAreReplaced(t *testing.T) {
	const hostile = "a\x1b[2J\u009b\u202eb\r\n\tc\xff"
	if got, want := Text(hostile), "a\ufffd[2J\ufffd\ufffdb\ufffd\n\tc\ufffd"; got != want {
		t.Errorf("Text = %q, want %q", got, want)
	}
	if got, want := Line(hostile), "a\ufffd[2J\ufffd\ufffdb c\ufffd"; got != want {
		t.Errorf("Line = %q, want %q", got, want)
	}
}
