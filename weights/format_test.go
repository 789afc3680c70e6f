package weights_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/weights"
)

func TestFormat(t *testing.T) {
	for _, prefix := range []string{"", "toy."} {
		format := weights.Format{Name: "toy", Version: 2, Prefix: prefix}
		write := func(f weights.Format, value float32) []byte {
			var b bytes.Buffer
			if err := f.Write(&b, map[string]weights.Tensor{"x": weights.NewF32([]float32{value})}, map[string]string{"note": "kept"}); err != nil {
				t.Fatal(err)
			}
			return b.Bytes()
		}
		file, err := format.Parse(write(weights.Format{Name: "toy", Version: 1, Prefix: prefix}, 1))
		if err != nil || format.VersionOf(file) != 1 || file.Metadata()["note"] != "kept" {
			t.Fatalf("an earlier version: %v", err)
		}
		one, _ := format.Parse(write(format, 1))
		two, _ := format.Parse(write(format, 2))
		if len(format.ID(one)) != 12 || format.ID(one) == format.ID(two) {
			t.Errorf("the ids are %q and %q", format.ID(one), format.ID(two))
		}

		whole := write(format, 1)
		for _, data := range [][]byte{bytes.Replace(whole, []byte("kept"), []byte("lost"), 1), append(whole[:len(whole)-1:len(whole)-1], 0)} {
			if _, err := format.Parse(data); !errors.Is(err, weights.ErrDamaged) {
				t.Errorf("a changed byte: %v", err)
			}
		}
		for want, other := range map[string]weights.Format{
			"holds no toy":    {Name: "game", Version: 2},
			"upgrade ctimill": {Name: "toy", Version: 3, Prefix: prefix},
		} {
			if _, err := format.Parse(write(other, 1)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
