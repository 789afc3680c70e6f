// Package weights reads and writes model weights in the safetensors format: a
// length, a JSON header that places each tensor, and the tensors' bytes.
//
// [Open] maps a file and [Parse] reads one that is in memory. Neither copies a
// tensor, and both check every offset first. [Write] makes a file, and a
// [Format] gives it a name, a version and a checksum.
package weights

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/edsrzf/mmap-go"
)

const (
	lengthSize  = 8        // the header's length is a little-endian uint64
	maxHeader   = 16 << 20 // room for 100,000 tensors; BERT has 200
	metadataKey = "__metadata__"
)

// entry is a tensor's place in the header.
type entry struct {
	DType   DType   `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

// File is a set of named tensors. It is safe for concurrent reading.
type File struct {
	tensors  map[string]Tensor
	metadata map[string]string
	mapping  mmap.MMap
}

// Open maps the file at path into memory, read-only. Its tensors are valid
// until [File.Close].
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	if info.Size() == 0 {
		return nil, fmt.Errorf("%s: empty file", path)
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	mapping, err := mmap.Map(handle, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f, err := Parse(mapping)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), mapping.Unmap())
	}
	f.mapping = mapping
	return f, nil
}

// Parse reads a file that is in memory, at any alignment. Its tensors share
// data's bytes.
func Parse(data []byte) (*File, error) {
	header, body, err := split(data)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(header, &fields); err != nil {
		return nil, fmt.Errorf("damaged safetensors header: %w", err)
	}
	f := &File{tensors: make(map[string]Tensor, len(fields))}
	extents := make([]extent, 0, len(fields))
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name == metadataKey {
			if err := json.Unmarshal(fields[name], &f.metadata); err != nil {
				return nil, fmt.Errorf("damaged safetensors metadata: %w", err)
			}
			continue
		}
		t, e, err := place(fields[name], body)
		if err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		f.tensors[name] = t
		extents = append(extents, e)
	}
	if err := checkCover(extents, int64(len(body))); err != nil {
		return nil, err
	}
	return f, nil
}

// split parts the header from the tensors' bytes.
func split(data []byte) (header, body []byte, err error) {
	if bytes.HasPrefix(data, []byte("version https://git-lfs")) {
		return nil, nil, errors.New(`a Git LFS pointer, not the weights: run "git lfs pull"`)
	}
	if len(data) <= lengthSize || data[lengthSize] != '{' {
		return nil, nil, errors.New("not a safetensors file")
	}
	size, rest := binary.LittleEndian.Uint64(data), data[lengthSize:]
	if size > maxHeader {
		return nil, nil, fmt.Errorf("safetensors header of %d bytes is over the limit of %d", size, maxHeader)
	}
	if size > uint64(len(rest)) {
		return nil, nil, errors.New("the file is cut short in its header")
	}
	return rest[:size], rest[size:], nil
}

type extent struct{ start, end int64 }

// place finds in body the tensor that a field of the header describes.
func place(field json.RawMessage, body []byte) (Tensor, extent, error) {
	var e entry
	if err := json.Unmarshal(field, &e); err != nil {
		return Tensor{}, extent{}, err
	}
	if len(e.Offsets) != 2 || e.Offsets[0] < 0 || e.Offsets[0] > e.Offsets[1] {
		return Tensor{}, extent{}, errors.New("its offsets are not a start and an end")
	}
	start, end := e.Offsets[0], e.Offsets[1]
	if end > int64(len(body)) {
		return Tensor{}, extent{}, fmt.Errorf("the file is cut short: the tensor ends at byte %d of %d", end, len(body))
	}
	t := Tensor{DType: e.DType, Shape: e.Shape, Data: body[start:end:end]}
	return t, extent{start, end}, t.check()
}

// checkCover holds a file to the format's rule that each byte after the header
// belongs to exactly one tensor.
func checkCover(extents []extent, size int64) error {
	slices.SortFunc(extents, func(a, b extent) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
	var at int64
	for _, e := range extents {
		if e.start != at {
			return fmt.Errorf("tensors overlap or leave a gap at byte %d", at)
		}
		at = e.end
	}
	if at != size {
		return fmt.Errorf("%d stray bytes after the last tensor", size-at)
	}
	return nil
}

// Names returns the names of the tensors, sorted.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.tensors)) }

// Tensors returns all tensors by name. They must not be modified.
func (f *File) Tensors() map[string]Tensor { return maps.Clone(f.tensors) }

// Metadata returns a copy of the file's free-form notes.
func (f *File) Metadata() map[string]string { return maps.Clone(f.metadata) }

// Tensor returns the tensor of that name, if there is one. It must not be
// modified.
func (f *File) Tensor(name string) (Tensor, bool) {
	t, ok := f.tensors[name]
	return t, ok
}

// Close releases a mapped file. Its tensors, and slices that share their
// bytes, must not be used afterwards. Closing twice does no harm.
func (f *File) Close() error {
	f.tensors = nil
	if f.mapping == nil {
		return nil
	}
	return f.mapping.Unmap()
}
