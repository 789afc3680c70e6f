// Package spool holds an output until it is complete, without filling memory.
package spool

import (
	"bufio"
	"bytes"
	"io"
	"os"
)

// inMemory is the size in bytes beyond which a Buffer moves to a file.
const inMemory = 8 << 20

// A Buffer takes writes, and then gives them back. A large one lives in a
// temporary file that only its owner can read. The zero value is ready to use.
type Buffer struct {
	memory []byte
	file   *os.File
	out    *bufio.Writer
	size   int64
}

// Write appends p.
func (b *Buffer) Write(p []byte) (n int, err error) {
	if b.file == nil && len(b.memory)+len(p) <= inMemory {
		b.memory, b.size = append(b.memory, p...), b.size+int64(len(p))
		return len(p), nil
	}
	if b.file == nil {
		if b.file, err = os.CreateTemp("", "ctimill-"); err != nil {
			return 0, err
		}
		_ = os.Remove(b.file.Name()) // so that a crash leaves nothing; on Windows it fails, and Close does it
		b.out = bufio.NewWriterSize(b.file, 1<<16)
		_, _ = b.out.Write(b.memory) // the next write returns its error
		b.memory = nil
	}
	n, err = b.out.Write(p)
	b.size += int64(n)
	return n, err
}

// Len returns the number of bytes written.
func (b *Buffer) Len() int64 { return b.size }

// Reader returns what has been written. It is valid until Close.
func (b *Buffer) Reader() (*io.SectionReader, error) {
	if b.file == nil {
		return io.NewSectionReader(bytes.NewReader(b.memory), 0, b.size), nil
	}
	return io.NewSectionReader(b.file, 0, b.size), b.out.Flush()
}

// WriteTo copies what has been written to w.
func (b *Buffer) WriteTo(w io.Writer) (int64, error) {
	r, err := b.Reader()
	if err != nil {
		return 0, err
	}
	return io.Copy(w, r)
}

// Close discards the content.
func (b *Buffer) Close() {
	if b.file != nil {
		_ = b.file.Close()
		_ = os.Remove(b.file.Name())
	}
	*b = Buffer{}
}
