package spool

import (
	"bytes"
	"os"
	"testing"
)

func TestBufferGivesBackWhatItGot(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	for _, size := range []int{0, 100, inMemory, inMemory + 70001} {
		var b Buffer
		var want, got bytes.Buffer
		for i := 0; want.Len() < size; i++ {
			piece := bytes.Repeat([]byte{byte(i)}, min(50000, size-want.Len()))
			want.Write(piece)
			if _, err := b.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := b.WriteTo(&got); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) || len(b.memory) > inMemory {
			t.Errorf("%d bytes came back as %d: %v", size, got.Len(), err)
		}
		b.Close()
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("left %v", left)
		}
	}
}
